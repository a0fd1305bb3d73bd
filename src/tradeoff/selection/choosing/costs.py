"""Saying how much work a selection is, before it starts."""

from dataclasses import dataclass

from tradeoff.base.errors import counted
from tradeoff.families.abilities import SharesFolds
from tradeoff.runtime.progress import NOTABLE_FITS
from tradeoff.runtime.run import Run
from tradeoff.search.gradient import GRADIENT_BUDGET
from tradeoff.search.protocol import DEFAULT_BUDGET
from tradeoff.search.space import grid_size
from tradeoff.selection.choosing.plan import Plan
from tradeoff.tuning.strategy import Strategy
from tradeoff.validation.resampling import Resampling

_NOTABLE_PATHS = 20  # a grid with more is announced, however few its fits
_LATER_TASKS = 3  # an outer fold's final fit and further rounds take about as long as so many
_NOTABLE_ROWS = 5_000_000  # fits × rows; so many take minutes, however few the fits


@dataclass(frozen=True)
class _Cost:
    """One family's work in all selections."""

    text: str
    tasks: int
    notable: bool


def announce_costs(resamplings: list[Resampling], plan: Plan, run: Run) -> None:
    """Count the fits of each costly family. The time follows once a task has been timed."""
    costs = [_cost(each, resamplings, plan) for each in plan.strategies(resamplings[0])]
    notable = [cost for cost in costs if cost.notable]
    for cost in notable:
        run.progress.note(cost.text)
    # Default families stop early and differ in cost, so their time is estimated batch by batch.
    if plan.default:
        run.progress.allow_for((len(resamplings) - 1) * _LATER_TASKS)
    elif notable:
        run.progress.plan(sum(cost.tasks for cost in costs))


def _paths(strategy: Strategy) -> int:
    """How many points the search tries, each with a whole sweep."""
    if strategy.method == "grid":
        return grid_size(strategy.searched)
    if strategy.method == "evidence":
        return 1
    return strategy.budget or (GRADIENT_BUDGET if strategy.method == "gradient" else DEFAULT_BUDGET)


def _cost(strategy: Strategy, resamplings: list[Resampling], plan: Plan) -> _Cost:
    first, paths, family = resamplings[0], _paths(strategy), strategy.family
    folds, grid = first.folds, strategy.method == "grid"
    notable = grid and (plan.search == "grid" or paths > _NOTABLE_PATHS)
    if folds.criterion or (family.offers(SharesFolds, first) and not folds.rebuild):
        count, work = paths * len(resamplings), "passes over the data"
    else:
        count, work = paths * sum(len(each.folds) for each in resamplings), "fits"
        notable = notable or count * folds.rows >= _NOTABLE_ROWS
    bound = "" if grid else "about "
    if grid:
        search = f"Grid for {family.name}: {counted(grid_size(strategy.space), 'candidate')}"
    else:
        search = f"Search for {family.name}: {counted(paths, 'evaluation')}"
    text = (
        f"{search}, {counted(len(folds), 'split')}, {counted(len(resamplings), 'selection')}: "
        f"{bound}{count:,} {work}."
    )
    return _Cost(text, count, notable or count >= NOTABLE_FITS)
