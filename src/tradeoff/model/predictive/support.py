"""The values that a target can take, which are all that its intervals may hold."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.losses.loss import Loss

_ROUNDING = 1e-12  # a count that was divided by its exposure comes back within this share


@dataclass(frozen=True)
class Support:
    """A target that was never negative, and may look like a proportion or a count as well.

    A bound is certain if the loss demands it or several targets lie on it. Any other is a guess,
    which holds only for predictions from `lowest` to `highest`: twice as far beyond it as any
    held-out row's was.
    """

    proportion: bool
    whole: bool
    lowest: float | None = None
    highest: float | None = None

    @classmethod
    def of(cls, y: Floats, predictions: Floats, loss: Loss) -> "Support | None":
        """From a target's values and held-out predictions. None if any number is possible."""
        if y.min() < 0:
            return None
        whole = bool(np.allclose(y, y.round(), rtol=_ROUNDING, atol=0))
        if loss.linked:
            return cls(proportion=False, whole=whole and not loss.positive)
        lowest = None if (y == 0).sum() > 1 else 2 * float(predictions.min(initial=0))
        highest = None if (y == 1).sum() > 1 else 2 * float(predictions.max(initial=1)) - 1
        # Whole numbers far from 0 are as likely to be rounded measurements as counts.
        return cls(bool(y.max() <= 1), whole and bool(y.min() <= 1), lowest, highest)

    def nearest(self, values: Floats, means: Floats) -> Floats:
        """The possible values that are nearest to these, for rows with such predictions."""
        floored = self.lowest is None or means >= self.lowest
        capped = self.proportion and (self.highest is None or means <= self.highest)
        values = np.clip(values, np.where(floored, 0, -np.inf), np.where(capped, 1, np.inf))
        return values.round() if self.whole else values
