"""The shares of a blend's members that give some rows the least loss."""

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.runtime.seeds import stream

_HALVINGS = 10  # each gives two sets of shares; their mean is steady to about 0.03
_SCORING_STEPS, _STEP_SIZES = 4, (1, 0.5, 0.1, 0)  # enough to settle the shares to about 0.01


def random_halves(units: Ints, seed: int) -> list[Bools]:
    """Halves of the rows that keep these units whole, each followed by the other half.

    A lone unit has none.
    """
    units = np.unique(units, return_inverse=True)[1]
    rng, count = stream(seed, "blend"), int(units.max()) + 1
    firsts = [rng.permutation(count)[units] < count // 2 for _ in range(_HALVINGS * (count > 1))]
    return [half for first in firsts for half in (first, ~first)]


def best_shares(loss: Loss, y: Floats, predictions: Floats, weights: Floats) -> Floats:
    """Non-negative shares that add up to 1 and minimise the loss.

    `predictions` is (members, rows, outputs). Under any loss but squared error this is least
    squares, reweighted at the blend so far.
    """
    if loss == SQUARED:
        return _least_squares_shares(y, predictions, weights[:, None])
    shares = np.full(len(predictions), 1 / len(predictions))
    blend = predictions.mean(axis=0)
    for _ in range(_SCORING_STEPS):
        goal = _least_squares_shares(
            y, predictions, weights[:, None] * loss.residual_weights(y, blend)
        )
        tried = shares + np.outer(_STEP_SIZES, goal - shares)
        blends = np.tensordot(tried, predictions, 1)
        best = int((loss.of(y, blends) @ weights).argmin())
        shares, blend = tried[best], blends[best]
    return shares


def _least_squares_shares(y: Floats, predictions: Floats, weights: Floats) -> Floats:
    residuals = ((predictions - y) * np.sqrt(weights)).reshape(len(predictions), -1)
    return simplex_minimum(residuals.T)


def simplex_minimum(residuals: Floats) -> Floats:
    """The shares w that minimise ‖Rw‖, where R has a column for each member.

    The non-negative w that minimises ‖Rw‖² + (Σw − 1)² is a multiple of them.
    """
    from scipy.optimize import nnls

    sizes = np.linalg.norm(residuals, axis=0)
    if not sizes.all():
        return np.eye(len(sizes))[sizes.argmin()]
    # With columns of unit length, a wild member does not cost the others their digits.
    scales = sizes.min() / sizes
    system = np.vstack([np.linalg.qr(residuals / sizes, mode="r"), scales])
    shares = nnls(system, np.eye(len(system))[-1], maxiter=100 * len(sizes))[0] * scales
    return shares / shares.sum()
