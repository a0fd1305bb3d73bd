"""The values that a target can take, which are all that its intervals may hold."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.losses.loss import Loss

_ROUNDING = 1e-12  # a count that was divided by its exposure comes back within this share


@dataclass(frozen=True)
class Support:
    """A target that was never negative, and may look like a proportion or a count as well.

    A bound is firm if several targets lie on it, or kept to it though predicted beyond it. Any
    other is only a guess, which does not hold for a row that is predicted to lie beyond it.
    """

    proportion: bool
    whole: bool
    firm_floor: bool = True
    firm_ceiling: bool = True

    @classmethod
    def of(cls, y: Floats, predictions: Floats, loss: Loss) -> "Support | None":
        """From a target's values and held-out predictions. None if any number is possible."""
        if y.min() < 0:
            return None
        whole = bool(np.allclose(y, y.round(), rtol=_ROUNDING, atol=0))
        if loss.linked:
            return cls(proportion=False, whole=whole and not loss.positive)
        floor = bool(max((y == 0).sum(), (predictions < 0).sum()) > 1)
        ceiling = bool(max((y == 1).sum(), (predictions > 1).sum()) > 1)
        # Whole numbers far from 0 are as likely to be rounded measurements as counts.
        return cls(bool(y.max() <= 1), whole and bool(y.min() <= 1), floor, ceiling)

    def nearest(self, values: Floats, means: Floats) -> Floats:
        """The possible values that are nearest to these, for rows with such predictions."""
        floors = np.where(self.firm_floor | (means >= 0), 0, -np.inf)
        ceilings = np.where(self.proportion & (self.firm_ceiling | (means <= 1)), 1, np.inf)
        values = np.clip(values, floors, ceilings)
        return values.round() if self.whole else values
