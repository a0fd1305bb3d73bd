"""How the risk changes with more rows.

Bias² and variance each go on falling as a power of the rows. But the noise is only what the best
model missed at this size, so for a learner that grows with the data it falls too. The constants
come from real learning curves: docs/benchmarks.md has the backtest.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import Estimate
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.assessment import Assessment
from tradeoff.diagnosis.noise.estimate import GIVEN
from tradeoff.diagnosis.parts import Decomposition
from tradeoff.families.family import Family

# Whose risk is forecast: one fixed model's, or that of choosing again with the new rows.
Scope = Literal["model", "selection"]

FORECAST_RANGE = 0.25, 4.0  # multiples of the data, as far as the benchmarks check

# The noise falls as the rows to the power −rate. The rate is this share of the log risk's fall for
# each doubling of the rows.
_NOISE_RATE_SHARE = 0.4
_STEEPEST_FALL = 0.3  # the cap on that fall
_FIXED_SIZE_RATE = 0.8  # a variance that falls faster, nearly as 1/n, is a fixed-size model's

# A growing learner's rate of bias² is drawn to the usual one, unless it is measured precisely.
_USUAL_BIAS_RATE = 0.4
_USUAL_BIAS_RATE_SD = 0.1

# The margins of the range at four times the rows, in logs. The lower margin grows with the share of
# the risk that more rows could remove, since a curve that is flat so far may yet fall. Each part's
# share is multiplied by one of the next three.
_LOWER_MARGIN_OF_SHRINKING = 0.5  # for the variance, and for a growing learner's bias²
_LOWER_MARGIN_OF_FIXED_BIAS = 0.2  # for the bias² of a model of fixed size
_LOWER_MARGIN_OF_NOISE = 0.1  # for the noise, in so far as it is in doubt
_UPPER_MARGIN = 0.5  # a multiple of the forecast's own fall
_LEAST_MARGIN = 0.02  # added on both sides
# The range also has so many bootstrap standard errors of the ratio, on either side.
_STANDARD_ERRORS_MORE_ROWS = 1.5
_STANDARD_ERRORS_FEWER_ROWS = 2.0


@dataclass(frozen=True, eq=False)
class Forecast:
    scope: Scope
    risk: float
    parts: Decomposition | None  # the estimate, then its resamples; None if the error is rounding
    grows: bool  # whether more rows let the learner fit finer structure
    noise_rate: float
    noise_doubt: float  # from 0 to 1: where the features explain much, "noise" is seldom noise
    widening: float  # a factor on the spread of the resamples

    @classmethod
    def of(cls, data: Dataset, family: Family, found: Assessment, scope: Scope) -> "Forecast":
        parts, constant = found.parts, data.constant_loss()
        grows = scope == "selection" or _grows(family, parts)
        explained = max(1 - found.risk.value / constant, 0) if constant > 0 else 0.0
        falls = grows and found.noise_method != GIVEN and found.noise.value > 0
        # Replicates prove a part of the noise, and that part cannot fall.
        open_share = 1 - found.noise.low / found.noise.value if falls else 0.0
        rate = _NOISE_RATE_SHARE * _fall_for_doubling(found) * open_share
        own = None if found.exact or parts.risk()[0] <= data.rounding_floor() else parts
        doubt = explained * open_share
        return cls(scope, found.risk.value, own, grows, rate, doubt, found.widening)

    def ratio(self, k: float) -> Estimate:
        """The mean loss with k times the data, over that with the data at hand."""
        if self.parts is None or k == 1:
            return Estimate(1.0, 1.0, 1.0)
        ratios = self._ratios(self.parts, k)
        value, distance = float(ratios[0]), abs(math.log(k, 4))
        change = abs(math.log(value))
        errors = _STANDARD_ERRORS_MORE_ROWS if k > 1 else _STANDARD_ERRORS_FEWER_ROWS
        resampled = errors * self.widening * float(np.log(ratios[1:]).std())
        flatter = math.hypot(_LEAST_MARGIN * distance + _UPPER_MARGIN * change, resampled)
        if k < 1:  # this side was measured, so the curve cannot surprise
            return Estimate(value, value / math.exp(flatter), value * math.exp(flatter))
        steeper = math.hypot((_LEAST_MARGIN + self._lower_margin(self.parts)) * distance, resampled)
        return Estimate(value, value / math.exp(steeper), value * math.exp(flatter))

    def _ratios(self, parts: Decomposition, k: float) -> Floats:
        if k < 1 or not self.grows:
            return parts.ratio(k)
        bias2, variance, noise = parts.at(1)
        trust = 1 / (1 + parts.bias_rate[1:].var() / _USUAL_BIAS_RATE_SD**2)
        bias_rate = trust * parts.bias_rate + (1 - trust) * _USUAL_BIAS_RATE
        later = bias2 * k**-bias_rate + variance * k**-parts.variance_rate
        later += noise * k**-self.noise_rate
        tiny = np.finfo(float).tiny
        return np.asarray((later + tiny) / (parts.risk() + tiny))

    def _lower_margin(self, parts: Decomposition) -> float:
        """How far the log risk may fall past the forecast at four times the rows."""
        bias2, variance, noise = (float(part[0] / parts.risk()[0]) for part in parts.at(1))
        return (
            _LOWER_MARGIN_OF_SHRINKING * variance
            + (_LOWER_MARGIN_OF_SHRINKING if self.grows else _LOWER_MARGIN_OF_FIXED_BIAS) * bias2
            + _LOWER_MARGIN_OF_NOISE * self.noise_doubt * noise
        )

    def multiple_for(self, error: float) -> Estimate:
        """The least multiple of the data whose risk is at most `error`; infinite if out of reach.

        The range's low end follows the hopeful end of the forecast, and its high end the other.
        """
        from scipy.optimize import brentq

        def needed(end: str) -> float:
            def excess(k: float) -> float:
                return float(self.risk * getattr(self.ratio(k), end) - error)

            # An end of the range need not fall steadily, so look for its first crossing.
            least, most = np.log2(FORECAST_RANGE)
            grid = 2 ** np.linspace(least, most, 17)  # powers of 2 hit 1 exactly
            grid = grid[grid <= 1] if error >= self.risk else grid[grid >= 1]
            reached = [excess(k) <= 0 for k in grid]
            if not any(reached):
                return math.inf
            first = reached.index(True)
            return float(brentq(excess, grid[first - 1], grid[first]) if first else grid[0])

        return Estimate(*map(needed, ("value", "low", "high")))


def _grows(family: Family, parts: Decomposition) -> bool:
    """Whether the learner grows with the data. A user's estimator shows it by its variance."""
    if family.encoded:
        return not family.readable
    return bool(parts.variance_rate[0] < _FIXED_SIZE_RATE)


def _fall_for_doubling(found: Assessment) -> float:
    """The log risk's fall for each doubling, over the training sizes that were measured."""
    least, most = min(found.measured), max(found.measured)
    small, large = found.measured[least].value, found.measured[most].value
    if not small > large > 0:
        return 0.0
    return min(math.log(small / large) / math.log2(most / least), _STEEPEST_FALL)
