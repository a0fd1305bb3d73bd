"""Which members a blend of a larger table needs. Each one costs fits, so it must repay them."""

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Bools, Floats
from tradeoff.data.dataset import Dataset
from tradeoff.tuning.shares import best_shares, simplex_minimum


def needed_members(rows: Dataset, predictions: Floats, halves: list[Bools]) -> list[int]:
    """Drops the member that is missed least, until each would be missed by `MEMBER_GAIN`.

    `predictions` is (members, rows, outputs). What a member gains is averaged over random `halves`
    of the rows, so that one wild row cannot hide it. Few rows flatter every member, and keep more.
    """
    loss = rows.target.loss
    blend = np.tensordot(best_shares(loss, rows.y, predictions, rows.weights), predictions, 1)
    # Near that blend, a change in the deviance is one in this weighted sum of squares.
    roots = np.sqrt(rows.weights[:, None] * loss.residual_weights(rows.y, blend))
    residuals = (predictions - rows.y) * roots
    factors = [
        np.asarray(np.linalg.qr(residuals[:, half].reshape(len(residuals), -1).T, "r"))
        for half in halves
    ]
    deviances = loss.deviance_factor * rows.weights * loss.of(rows.y, blend)
    totals = np.array([deviances[half].sum() for half in halves])

    def least_squares(members: list[int]) -> Floats:
        owns = (factor[:, members] for factor in factors)
        return np.array([np.square(own @ simplex_minimum(own)).sum() for own in owns])

    kept = list(range(len(predictions)))
    while len(kept) > 1 and halves and totals.all():
        without = np.array([least_squares([k for k in kept if k != each]) for each in kept])
        gains = ((without - least_squares(kept)) / totals).mean(axis=1)
        if gains.min() >= tuned.MEMBER_GAIN:
            break
        del kept[int(gains.argmin())]
    return kept
