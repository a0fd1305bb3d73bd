"""A fitted kernel, written again with its bumps between the training rows instead of on them.

Bumps on the rows give away every row's features, and their coefficients its target.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, solve_triangular

from tradeoff.base.arrays import Floats
from tradeoff.families.kernel.basis import KernelBasis
from tradeoff.families.linear.basis import Basis, LinearPredictor
from tradeoff.runtime.threads import one_thread
from tradeoff.solvers.kernels.radial import Shape, radial, squared_distances

# These were tuned on public tables of 400 and 1,000 rows: see docs/methods.md.
_MIXED_ROWS = 5  # a new centre is a random mean of the old one and its nearest neighbours
_OWN_WEIGHT = 4  # the old centre's mean weight, where each neighbour has 1
_JITTER = 0.35  # the centre is then moved by this share of those rows' spread
_NEAR_ROWS = 10  # this many nearest rows give the direction of that step
# Time grows as the cube of the centres, and only a fit that passes close to its rows needs many.
_ENOUGH_CENTRES = 600
_ENOUGH_IF_CLOSE = 4_000
_CLOSE = 0.05  # a fit is close if its residuals' spread is under this share of the target's
_NO_NEW_DIRECTION = 1e-14  # a pivot this small is rounding
_MATCHED_ROWS = 3_000  # the new function is matched to the old at this many rows
# The weight of their distance in the kernel's norm, where that at the rows has 1.
_PROJECTION_WEIGHT = 1e-4


@dataclass(frozen=True, eq=False)
class OffRows(LinearPredictor):
    """A kernel's fits, whose `predictor` moves the bumps off the training rows.

    `points` are training rows in the `kernel`'s coordinates, and `y` their `rough_targets`.
    `wrapped` makes the fits' own kind of basis from a kernel.
    """

    kernel: KernelBasis
    points: Floats
    y: Floats
    wrapped: Callable[[KernelBasis], Basis] = lambda kernel: kernel

    def predictor(self, candidate: int) -> LinearPredictor:
        old, rows, y = self.kernel, self.points[:_MATCHED_ROWS], self.y[:_MATCHED_ROWS]
        # The order of the targets is a seed that the file does not hold, in any units.
        rng = np.random.default_rng(np.argsort(y[:, -1], kind="stable"))
        constant, bumps, lines = np.split(self.coefficients[:, candidate], [1, 1 + len(old.points)])

        def function(at: Floats) -> Floats:
            return radial(old.shape, at, old.points) @ bumps

        with one_thread():
            at_rows = function(rows)
            residuals = y - at_rows - old.lines(rows) @ lines
            close = (residuals.std(axis=0) < _CLOSE * y.std(axis=0)).any()
            enough = _ENOUGH_IF_CLOSE if close else _ENOUGH_CENTRES
            centres = _centres(old.points, rows, enough, rng)
            centres, heights = _closest(old.shape, centres, function, rows, at_rows)
        basis = self.wrapped(replace(old, points=centres, at_rows=False))
        return LinearPredictor(basis, np.vstack([constant, heights, lines]), self.offset)


def _centres(points: Floats, rows: Floats, enough: int, rng: np.random.Generator) -> Floats:
    """One near each point, and a second until there are `enough`: random means of nearest rows."""
    rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    # In single precision, rows that are equally near stay so in other units.
    distances = squared_distances(points, rows).astype(np.float32)
    size = min(_NEAR_ROWS, len(rows))
    nearest = np.argpartition(distances, np.arange(size), axis=1)[:, :size]
    near = rows[np.tile(nearest, (2, 1))[: max(len(points), enough)]]
    mixed = near[:, :_MIXED_ROWS]
    weights = rng.exponential(size=mixed.shape[:2])
    weights[:, 0] *= _OWN_WEIGHT
    means = np.einsum("pm,pmc->pc", weights / weights.sum(axis=1, keepdims=True), mixed)
    # A random sum of rows is a direction that does not depend on the order of the columns.
    spans = near - near.mean(axis=1, keepdims=True)
    steps = np.einsum("pm,pmc->pc", rng.normal(size=near.shape[:2]), spans)
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    spreads = np.sqrt(mixed.var(axis=1).sum(axis=1, keepdims=True))
    return np.asarray(means + _JITTER * spreads * steps / np.where(lengths > 0, lengths, 1))


def _closest(
    shape: Shape,
    centres: Floats,
    function: Callable[[Floats], Floats],
    rows: Floats,
    at_rows: Floats,
) -> tuple[Floats, Floats]:
    """The centres that add anything, and the coefficients of their bumps.

    They give the function's projection on those bumps, corrected to its values `at_rows`.
    """
    bumps = radial(shape, centres, centres)
    factor, pivots, rank, _ = lapack.dpstrf(bumps.T, tol=_NO_NEW_DIRECTION, overwrite_a=True)
    centres, factor = centres[pivots[:rank] - 1], np.asfortranarray(factor[:rank, :rank])
    whitened = solve_triangular(factor, radial(shape, rows, centres).T, trans="T", overwrite_b=True)
    projection = solve_triangular(factor, function(centres), trans="T")
    gram = whitened @ whitened.T
    gram[np.diag_indices(rank)] += _PROJECTION_WEIGHT
    missed = at_rows - whitened.T @ projection
    correction = cho_solve(cho_factor(gram.T, overwrite_a=True), whitened @ missed)
    return centres, solve_triangular(factor, projection + correction)
