"""What the families with a ridge penalty and a choice of intercept share."""

from dataclasses import dataclass, replace
from typing import ClassVar

from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.families.family import Family
from tradeoff.families.hyper import FeatureValues, Hyper
from tradeoff.search.space import Range

ALPHA = Hyper("alpha")
ALPHA_PER_ROW = replace(ALPHA, name="alpha_per_row")


@dataclass(frozen=True, repr=False, kw_only=True)
class Penalised(Family):
    smoother: ClassVar[bool] = True
    shares_folds: ClassVar[bool] = True
    leaves_one_out: ClassVar[bool] = True

    alpha_per_row: FeatureValues = None
    intercept: str = "free"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("intercept", self.intercept, ("free", "penalized", "none"))
        if self.alpha_per_row is not None and getattr(self, "alpha", None) is not None:
            raise TradeoffError("alpha and alpha_per_row are one penalty in two units. Give one.")

    @property
    def penalty(self) -> Hyper:
        """The form in which the penalty was given."""
        name = "alpha" if self.alpha_per_row is None else "alpha_per_row"
        return next(hyper for hyper in self.hypers if hyper.name == name)


def default_alphas(least_square: float, most_square: float) -> Range:
    """From no visible shrinkage to nearly all, for columns with these sums of squares."""
    return Range(1e-8 * least_square, 1e3 * most_square, log=True)
