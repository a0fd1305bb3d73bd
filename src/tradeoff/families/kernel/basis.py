"""A kernel as a basis: one bump at each of some points."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, lapack

from tradeoff.base.arrays import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.families.hyperparameter import Hyperparameter
from tradeoff.families.scaling import Scaling
from tradeoff.solvers.kernels.radial import Shape, radial

LENGTH_SCALE = Hyperparameter(
    "length_scale", positive=True, by_feature=True, points=9, stiffens=True
)


def rough_targets(data: Dataset) -> Floats:
    """Targets for the least-squares fits that only show which features matter."""
    if data.target.classes:
        return data.y[:, 1:] if len(data.target.classes) == 2 else data.y
    if data.target.linked:  # near the link scale, and finite at 0
        return np.log(data.y + data.target.loss.best_constant(data.y, data.weights) / 2)
    return data.y


@dataclass(frozen=True, eq=False)
class KernelBasis:
    """The constant, a bump at each of the `points`, and the features times √`slope` if any."""

    scaling: Scaling
    lengths: Floats
    points: Floats  # scaled, and divided by the lengths
    slope: float
    shape: Shape = "gaussian"
    at_rows: bool = True  # whether the points are training rows

    @property
    def width(self) -> int:
        return 1 + len(self.points) + (len(self.lengths) if self.slope else 0)

    def lines(self, points: Floats) -> Floats:
        return points * (self.lengths * np.sqrt(self.slope)) if self.slope else points[:, :0]

    def rows(self, X: Floats) -> Floats:
        points = self.scaling(X) / self.lengths
        return np.hstack(
            [np.ones((len(X), 1)), radial(self.shape, points, self.points), self.lines(points)]
        )

    def matrix(self) -> Floats:
        """The kernel between the points."""
        kernel, lines = radial(self.shape, self.points, self.points), self.lines(self.points)
        if self.slope:
            kernel += lines @ lines.T
        return kernel

    def landmarks(self, most: int) -> tuple["KernelBasis", Floats]:
        """The basis on a few of its points, and the matrix that makes its penalty a plain ridge.

        They are the pivots of a Cholesky factorisation: each is the point that those before it
        explain least, and they stop when nothing is left to explain.
        """
        bumps = radial(self.shape, self.points, self.points)
        factor, pivots, rank, _ = lapack.dpstrf(bumps, tol=1e-10)
        rank = min(rank, most)
        fewer = replace(self, points=self.points[pivots[:rank] - 1])
        inverse = lapack.dtrtri(np.triu(factor[:rank, :rank]))[0]
        return fewer, block_diag(1, inverse, np.eye(fewer.width - rank - 1))
