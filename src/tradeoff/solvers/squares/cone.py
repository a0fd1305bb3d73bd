"""Penalised least squares under constraints of the form A·w ≥ 0."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from tradeoff.base.arrays import Floats

# Added to a diagonal of ones. It makes repeated columns solvable, and affects no others.
_JITTER = 1e-12
_STEPS_A_CONSTRAINT = 30


class Constrained(NamedTuple):
    coefficients: Floats
    inverse_root: Floats  # times its transpose, the inverse of the Gram matrix plus the penalty
    active: Floats  # the normals of the constraints that bind, (columns, some), times that root

    def edf(self, gram: Floats) -> float:
        """The trace of the smoother that holds the binding constraints as equalities."""
        hat = self.inverse_root.T @ gram @ self.inverse_root
        if not self.active.size:
            return float(np.trace(hat))
        lost = linalg.orth(self.active)
        return float(np.trace(hat) - np.trace(lost.T @ hat @ lost))


def constrained(
    gram: Floats, right: Floats, penalty: Floats, normals: Floats
) -> Constrained | None:
    """Minimises wᵀ(gram + diag(penalty))w − 2·rightᵀw, where normals·w ≥ 0.

    In coordinates that make the objective a plain distance, that is a projection on a cone, whose
    dual is non-negative least squares. An infinite penalty leaves its column out. None if it fails.
    """
    try:
        return _projected(gram, right, penalty, normals)
    except (RuntimeError, ValueError):  # how SciPy's solvers give up
        return None


def _projected(gram: Floats, right: Floats, penalty: Floats, normals: Floats) -> Constrained:
    from scipy.optimize import nnls

    used = np.flatnonzero(np.isfinite(penalty) & (gram.diagonal() + penalty > 0))
    system = gram[np.ix_(used, used)] + np.diag(penalty[used])
    scales = system.diagonal() ** -0.5
    factor = linalg.cholesky(system * np.outer(scales, scales) + _JITTER * np.eye(len(used)))
    root = np.zeros((len(gram), len(used)))
    root[used] = scales[:, None] * linalg.solve_triangular(factor, np.eye(len(used)))
    free, constraints = right @ root, (normals @ root).T
    lengths, size = np.linalg.norm(constraints, axis=0), np.linalg.norm(free)
    constraints = constraints[:, lengths > 0] / lengths[lengths > 0]
    if (free @ constraints >= 0).all():
        return Constrained(root @ free, root, constraints[:, :0])
    multipliers = (
        size * nnls(constraints, -free / size, maxiter=_STEPS_A_CONSTRAINT * len(normals))[0]
    )
    return Constrained(
        root @ (free + constraints @ multipliers), root, constraints[:, multipliers > 0]
    )
