"""How the noise's variance changes from row to row, where the weights are its inverse."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats

RESPONSE = -1  # in place of a column: the variance follows the target

# The logarithms of the ratios tried between the variances at the two ends, out to a standard
# deviation that is 20,000 times as large. A step is 2.5% of that deviation.
_LOG_RATIOS = np.linspace(-20, 20, 801)
_MOST_POINTS = 1_000  # more hardly move two parameters

# Both are differences in log-likelihood. A plain law is kept unless a likelihood-ratio test at 5%
# rejects it. Of the others, the most even within one standard error is taken, since a weight that
# is too large does the more harm.
_CRITICAL_GAIN = 1.92
_ONE_STANDARD_ERROR = 0.5


@dataclass(frozen=True)
class Precision:
    """The variance is max(intercept + slope·u, least) ** power, up to a factor.

    u is a feature in the caller's units, or the target's level. The fields are part of the model
    file's format.
    """

    column: int  # of the schema, or RESPONSE
    logged: bool  # whether the column's values are logarithms, which are undone to give u
    intercept: float
    slope: float
    least: float
    power: float
    blank: float  # stands in for the u of an empty cell

    @property
    def follows_target(self) -> bool:
        return self.column == RESPONSE

    def variances(self, values: Floats, levels: Floats) -> Floats:
        """(rows,), from the rows' features and their observed or predicted targets."""
        along = levels if self.follows_target else values[:, self.column]
        along = np.exp(along) if self.logged else along
        along = np.where(np.isnan(along), self.blank, along)
        return np.asarray(np.maximum(self.intercept + self.slope * along, self.least) ** self.power)


def smooth_variance(column: int, along: Floats, variances: Floats, df: Floats) -> Precision:
    """A variance function for estimates that have `df` degrees of freedom.

    The standard deviation is a straight line in `along`, or else the variance is, as for counts.
    Each estimate is taken as a scaled chi-squared, which weighs a duplicate that happens to agree
    as the chance it is. Even or proportional noise is taken if the estimates allow it.
    """
    low, high = float(along.min()), float(along.max())
    if low == high:
        return Precision(column, False, 1.0, 0.0, 1.0, 1.0, high)
    kept = np.argsort(along)[:: 1 + len(along) // _MOST_POINTS]
    places, total = (along[kept] - low) / (high - low), df[kept].sum()
    # An option is a power, and the line's height at `high` where it is 1 at `low`.
    plain = [(2.0, 1.0), (2.0, high / low), (1.0, high / low)] if low > 0 else [(2.0, 1.0)]
    free = [(power, top) for power in (2.0, 1.0) for top in np.exp(_LOG_RATIOS / power)]
    powers, tops = np.array(plain + free).T
    shapes = (1 - places + np.outer(tops, places)) ** powers[:, None]
    factors = (variances[kept] / shapes) @ df[kept] / total
    costs = (np.log(shapes) @ df[kept] + total * np.log(factors)) / 2
    costs -= costs.min()
    best = int(costs[: len(plain)].argmin())
    if costs[best] > _CRITICAL_GAIN:
        unevenness = abs(powers * np.log(tops))
        best = int(np.where(costs <= _ONE_STANDARD_ERROR, unevenness, np.inf).argmin())
    power, top = float(powers[best]), float(tops[best])
    unit = float(factors[best]) ** (1 / power)
    slope, noisiest = unit * (top - 1) / (high - low), high if top > 1 else low
    return Precision(column, False, unit - slope * low, slope, unit * min(top, 1), power, noisiest)
