"""The values that a target can take, which are all that its intervals may hold."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.losses.loss import Loss

_ROUNDING = 1e-12  # a count that was divided by its exposure comes back within this share


@dataclass(frozen=True)
class Support:
    """A target that is never negative, and may be known to be a proportion or a count as well."""

    proportion: bool
    whole: bool

    @classmethod
    def of(cls, y: Floats, loss: Loss) -> "Support | None":
        """From one target's training values. None if any number is possible."""
        if y.min() < 0:
            return None
        whole = bool(np.allclose(y, y.round(), rtol=_ROUNDING, atol=0))
        if loss.linked:
            return cls(proportion=False, whole=whole and not loss.positive)
        # Whole numbers far from 0 are as likely to be rounded measurements as counts.
        return cls(proportion=bool(y.max() <= 1), whole=whole and bool(y.min() <= 1))

    def nearest(self, values: Floats) -> Floats:
        """The possible values that are nearest to these."""
        values = np.clip(values, 0, 1 if self.proportion else np.inf)
        return values.round() if self.whole else values
