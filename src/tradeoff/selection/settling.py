"""Choosing a family's open values, for the calls that work with one model."""

from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import Splitting
from tradeoff.families.blend import Blend
from tradeoff.families.family import Family
from tradeoff.runtime.run import Run
from tradeoff.search.space import grid_size
from tradeoff.selection.choosing.choice import Choice, choose
from tradeoff.selection.choosing.costs import announce_costs
from tradeoff.selection.choosing.defaults import with_defaults
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.outer.nested import make_resamplings
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.result import Validation, validation_of


def is_open_blend(family: Family, data: Dataset) -> bool:
    return isinstance(family, Blend) and family.is_open(data)


def has_choices(family: Family, data: Dataset) -> bool:
    return is_open_blend(family, data) or grid_size(family.dimensions(data)) > 1


def settle(
    data: Dataset, family: Family, run: Run, cv: Splitting = None
) -> tuple[Choice, Resampling]:
    """The choice that `select` would make within this family, and the folds it was made on."""
    plan = with_defaults(Plan([family], cv), data)
    resamplings, _ = make_resamplings(data, plan, run.seed)
    announce_costs(resamplings, plan, run)
    return run.perform(choose(resamplings[0], plan), resamplings), resamplings[0]


def validate_blend(
    data: Dataset, blend: Family, cv: Splitting, run: Run, findings: list[Finding]
) -> Validation:
    """An open blend has one row: its members at their best, under weights from other rows."""
    choice, resampling = settle(data, blend, run, cv)
    return validation_of(choice.family, choice.scores, resampling, findings)
