"""How one family will be searched, settled and checked before any fitting."""

from dataclasses import dataclass
from typing import Literal, get_args

from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import MOST_UNITS, Folds
from tradeoff.families.abilities import Differentiable
from tradeoff.families.family import Family
from tradeoff.families.hyperparameter import MOST_CANDIDATES
from tradeoff.families.kernel.kernel_ridge import EXACT_ROWS
from tradeoff.search.gradient import continuous
from tradeoff.search.grid import MOST_POINTS, grid, refuse_large_grid
from tradeoff.search.protocol import DEFAULT_BUDGET, Method
from tradeoff.search.random import random
from tradeoff.search.sampled import bayes, evolution
from tradeoff.search.space import Space, grid_size

METHODS: dict[str, Method] = {
    "grid": grid,
    "random": random,
    "bayes": bayes,
    "evolution": evolution,
}
SearchName = Literal["auto", "grid", "random", "bayes", "evolution", "gradient"]
SEARCHES: tuple[SearchName, ...] = get_args(SearchName)

_LISTED_POINTS = 500  # a grid that the user spelled out is run in full up to this size
_BAYES_DIMENSIONS = 8  # past which evolution finds more for the same budget
MOST_LOSSES = 50_000_000  # candidates × units, which the rules compare


@dataclass(frozen=True)
class Strategy:
    """`method` is a search, or "evidence" for the family's own estimate."""

    family: Family
    space: Space
    method: str
    budget: int | None

    @property
    def swept(self) -> Space:
        return {name: d for name, d in self.space.items() if name in self.family.swept}

    @property
    def searched(self) -> Space:
        return {name: d for name, d in self.space.items() if name not in self.family.swept}


def plan_search(
    family: Family, data: Dataset, folds: Folds, search: str, budget: int | None
) -> Strategy:
    if search == "gradient":
        _refuse_gradient(family, data, folds)
        family = family.for_gradient(data)
    strategy = Strategy(family, family.dimensions(data), search, budget)
    refuse_large_grid(strategy.swept, MOST_CANDIDATES)
    searched = strategy.searched
    points = grid_size(searched)
    listed = not any(dimension.interval and dimension.varies for dimension in searched.values())
    if search == "auto":
        search = _automatic(strategy, data, folds, listed)
    elif search != "gradient" and listed and points <= (budget or DEFAULT_BUDGET):
        search = "grid"  # the budget covers every point
    if search == "grid":
        refuse_large_grid(searched, min(budget or MOST_POINTS, MOST_POINTS))
    evaluations = {"grid": points, "evidence": 1}.get(search, budget or DEFAULT_BUDGET)
    _refuse_too_many(grid_size(strategy.swept) * evaluations, min(len(data), MOST_UNITS))
    return Strategy(family, strategy.space, search, budget)


def _refuse_too_many(candidates: int, units: int) -> None:
    most = min(MOST_CANDIDATES, MOST_LOSSES // units)
    if candidates > most:
        raise TradeoffError(
            f"The search would score {candidates:,} candidates, past the limit of {most:,} for "
            "this many rows. Give fewer values or a Range, or lower the budget."
        )


def _automatic(strategy: Strategy, data: Dataset, folds: Folds, listed: bool) -> str:
    searched = strategy.searched
    if strategy.family.proposes:
        return "evidence"
    by_feature = any(searched[name].per_feature_of for name in continuous(searched))
    follows_squares = data.target.squared and not folds.criterion
    if by_feature and follows_squares and strategy.family.offers(Differentiable, data):
        return "gradient"
    if grid_size(searched) <= (strategy.budget or (_LISTED_POINTS if listed else DEFAULT_BUDGET)):
        return "grid"
    return "bayes" if sum(d.varies for d in searched.values()) <= _BAYES_DIMENSIONS else "evolution"


def _refuse_gradient(family: Family, data: Dataset, folds: Folds) -> None:
    if folds.criterion:
        raise TradeoffError(
            f"search='gradient' follows a held-out loss. Use cv='loo', not '{folds.criterion}'."
        )
    data.target.need_squared("search='gradient'")
    if not family.offers(Differentiable, data):
        raise TradeoffError(
            f"search='gradient' cannot tune {family.name}: only ridge, spline and kernel-ridge "
            f"have gradients, and the exact kernel ends at {EXACT_ROWS:,} rows. Use search='auto' "
            "or 'bayes'."
        )
