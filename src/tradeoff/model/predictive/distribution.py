"""The predictive distribution: prediction + local scale × shape, within the possible values.

The scale follows the noise and the fit's own error. The shape is that of held-out errors over their
scales (conformal prediction), or Student's t.
`present/report/templates/calculator/interval.js` repeats this.
"""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.deferred import Deferred, resolved
from tradeoff.model.predictive.blanks import Blanks
from tradeoff.model.predictive.scale import Dispersion, LocalScale, PredictedRows
from tradeoff.model.predictive.shapes import Quantiles, Shape
from tradeoff.model.predictive.support import Support

REACH = 3  # the shape of a count or an amount is trusted for means within this factor of a window's


@dataclass(frozen=True, eq=False)
class Predictive:
    """For one target, on the scale of the fit. Levels and shares lie between 0 and 1."""

    scale: LocalScale
    shape: Shape
    support: Support | None = None  # None if any number is possible
    blanks: Blanks | Deferred[Blanks] | None = None  # what an unknown cell adds

    def quantile(self, rows: PredictedRows, share: float) -> Floats:
        """The value that this share of such rows' targets do not exceed."""
        tail = min(share, 1 - share)
        ends, zeros = self._ends(rows, self.shape.quantiles(tail))
        return self.possible(rows, np.where(zeros >= share, 0, ends[int(share >= 0.5)]))

    def interval(self, rows: PredictedRows, level: float) -> Floats:
        """The lows and the highs, (2, rows), before they are made `possible`."""
        return self._ends(rows, self.shape.quantiles((1 - level) / 2, for_interval=True))[0]

    def possible(self, rows: PredictedRows, values: Floats) -> Floats:
        """The nearest values that these rows' targets can take."""
        return self.support.nearest(values, rows.means) if self.support else values

    def _ends(self, rows: PredictedRows, table: Quantiles) -> tuple[Floats, Floats]:
        """The quantiles at the table's two tails, and the chance that a target is exactly 0."""
        means, scales = rows.means, self.scale.at(rows)
        below, above, zeros = (
            np.interp(means, table.knots, each) for each in (table.below, table.above, table.zeros)
        )
        low = np.where(zeros >= table.tail, 0, means + scales * below)
        ends = np.array([low, means + scales * above])
        if isinstance(dispersion := self.scale.variance, Dispersion):
            ends, zeros = _positive(ends, zeros, rows, scales, dispersion, table)
        if self.blanks and rows.unknown.any():
            lost = self.scale.follows(rows.unknown)
            ends = resolved(self.blanks).widened(ends, rows, lost, 1 - 2 * table.tail)
        return ends, zeros


def _positive(
    ends: Floats,
    zeros: Floats,
    rows: PredictedRows,
    scales: Floats,
    dispersion: Dispersion,
    table: Quantiles,
) -> tuple[Floats, Floats]:
    """For counts and amounts.

    Far from the held-out means, as at another exposure, the shape turns to that of a gamma
    distribution with the row's own variance. The chance of 0 changes as a Poisson process's does.
    """
    from scipy.special import gammaincinv

    ends = np.maximum(ends, dispersion.least_ratio * rows.means)
    # A rate below the offset may be too small, which raises the high but not the low.
    means = np.maximum(dispersion.rates(rows), dispersion.offset) * rows.exposure
    with np.errstate(divide="ignore"):  # a curve through the origin has held-out means of 0
        trust = REACH * np.minimum(means / table.knots[0], table.knots[-1] / means)
    far = trust < 1
    means, trust = means[far], trust[far]
    mean_square = np.maximum(np.interp(means, table.knots, table.mean_squares), np.finfo(float).eps)
    shapes = np.square(means / scales[far]) / mean_square
    gamma = gammaincinv(shapes, [[table.tail], [1 - table.tail]]) / shapes * means
    ends[:, far] = gamma + trust * (ends[:, far] - gamma)
    zeros[far] **= means / means.clip(table.knots[0], table.knots[-1])
    ends[0] = np.where(zeros >= table.tail, 0, np.minimum(ends[0], rows.means))
    return ends, zeros
