"""The learning curve, from which the shares, the forecast and `rows_for` are all read.

With k times the data, the risk is  noise + bias²·k^−a + variance·k^−b.

Each of the five numbers is an array: the estimate, and then draws of what it might be instead. So
the arrays hold many curves, and every range is a pair of quantiles over those same curves.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import Estimate
from tradeoff.diagnosis.variance import MOST_RATE, TINY, log2_ratio

PARTS = "bias2", "variance", "noise"
REACH = 0.25, 16.0  # multiples of the data, as far as the benchmarks check
_STEPS_A_DOUBLING = 4  # in the search for the rows that an error needs


def spread_of(draws: Floats) -> Estimate:
    """The first of the `draws`, with the middle 90% of the others, widened to include it."""
    low, high = np.quantile(draws[1:], [0.05, 0.95])
    return Estimate(float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0])))


@dataclass(frozen=True, eq=False)
class LearningCurve:
    bias2: Floats
    variance: Floats
    noise: Floats
    bias_rate: Floats
    variance_rate: Floats

    @classmethod
    def measured(
        cls, risk: Floats, variance: Floats, noise: Floats, half: Floats, halves: Floats
    ) -> "LearningCurve":
        """Bias² is the rest of the `risk`. The rates come from fits to half as many rows.

        Those have the risk `half` and the variance `halves`.
        """
        variance = np.minimum(variance, risk)
        bias2 = np.maximum(risk - variance - noise, 0)
        bias_rate = np.clip(log2_ratio(half - halves - noise, bias2), 0, MOST_RATE)
        variance_rate = np.clip(log2_ratio(halves, variance), 0, MOST_RATE)
        return cls(bias2, variance, noise, bias_rate, variance_rate)

    def at(self, k: float) -> "LearningCurve":
        """The same curve, seen from k times the data."""
        bias2, variance = self.bias2 * k**-self.bias_rate, self.variance * k**-self.variance_rate
        return replace(self, bias2=bias2, variance=variance)

    @property
    def risk(self) -> Floats:
        return self.bias2 + self.variance + self.noise

    def shares(self) -> dict[str, Estimate]:
        return {part: spread_of(getattr(self, part) / (self.risk + TINY)) for part in PARTS}

    def ratio(self, k: float) -> Estimate:
        """The risk with k times the data, over today's.

        No real curve is quite of this form, so the range has a margin that grows with the reach.
        """
        found = spread_of((self.at(k).risk + TINY) / (self.risk + TINY))
        margin = math.exp(tuned.FORECAST_MARGIN * abs(math.log2(k)))
        return Estimate(found.value, found.low / margin, found.high * margin)

    def multiple_for(self, ratio: float) -> Estimate:
        """The least multiple of the data that brings the risk to this `ratio` of today's.

        It is infinite if out of reach. The range's low end follows the hopeful end of the forecast.
        """
        from scipy.optimize import brentq

        least, most = np.log2(REACH)
        grid = 2 ** np.linspace(least, most, int(most - least) * _STEPS_A_DOUBLING + 1)
        grid = grid[grid <= 1] if ratio >= 1 else grid[grid >= 1]

        def needed(end: str) -> float:
            def excess(k: float) -> float:
                return float(getattr(self.ratio(k), end) - ratio)

            # An end of the range need not fall steadily, so look for its first crossing.
            reached = [excess(k) <= 0 for k in grid]
            if not any(reached):
                return math.inf
            first = reached.index(True)
            return float(brentq(excess, grid[first - 1], grid[first]) if first else grid[0])

        return Estimate(*map(needed, ("value", "low", "high")))
