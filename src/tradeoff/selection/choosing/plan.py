"""What a selection compares and how, as `select` was asked."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import Splitting
from tradeoff.families.blend import Blend
from tradeoff.families.family import Family
from tradeoff.search.protocol import DEFAULT_BUDGET
from tradeoff.tuning.rules import Rule
from tradeoff.tuning.strategy import SearchName, Strategy, plan_search
from tradeoff.validation.resampling import Resampling

Effort = Literal["quick", "normal", "thorough"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)

_BUDGETS = {"quick": DEFAULT_BUDGET // 4, "thorough": DEFAULT_BUDGET * 3}


@dataclass(frozen=True)
class Plan:
    families: list[Family]
    cv: Splitting = None
    outer: Splitting = None
    search: SearchName = "auto"
    budget: int | None = None
    rule: Rule = "paired"
    effort: Effort = "normal"
    default: bool = False  # whether the families are the default ones, which may be blended
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by the family's name
    reserves: list[Family] = field(default_factory=list)  # compared only if there is little noise

    def is_thrifty(self, data: Dataset) -> bool:
        """Whether it may spare folds that would change little. Under time, no two are alike."""
        return self.default and self.cv is None and self.effort != "thorough" and data.time is None

    def strategy(self, family: Family, resampling: Resampling) -> Strategy:
        """The effort sets the budget of a search that samples, unless one was given."""
        data, folds = resampling.data(), resampling.folds
        strategy = plan_search(family, data, folds, self.search, self.budget)
        if self.budget is None and self.effort in _BUDGETS and strategy.method != "grid":
            return plan_search(family, data, folds, self.search, _BUDGETS[self.effort])
        return strategy

    def strategies(self, resampling: Resampling) -> list[Strategy]:
        """Of every family that is sure to be searched, with blends as their members."""
        return [self.strategy(family, resampling) for family in unblended(self.families)]


def unblended(families: list[Family]) -> list[Family]:
    parts = (unblended(each.members) if isinstance(each, Blend) else [each] for each in families)
    return [family for part in parts for family in part]
