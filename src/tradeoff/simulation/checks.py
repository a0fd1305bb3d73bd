"""The findings of a simulation."""

from collections.abc import Sequence

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.base.words import model_name
from tradeoff.families.family import sweeps_of
from tradeoff.families.hyperparameter import gathered
from tradeoff.families.path import FitOptions
from tradeoff.model.fitting import rank_deficient
from tradeoff.present.summaries.simulation import Condition, varied
from tradeoff.present.text.simulation import conditions_text
from tradeoff.simulation.cell import Cell
from tradeoff.validation.checks import edges


def findings_of(cells: Sequence[Cell]) -> tuple[Finding, ...]:
    """Over several conditions, a family's findings of one kind become one: that of the first."""
    names = varied([cell.experiment.condition for cell in cells])
    if not names:
        return tuple(finding for cell in cells for finding in _findings(cell))
    kinds: dict[tuple[str, str], dict[Condition, Finding]] = {}
    for cell in cells:
        for finding in _findings(cell):
            found = kinds.setdefault((cell.family.name, finding.code), {})
            found.setdefault(cell.experiment.condition, finding)
    merged = []
    for found in kinds.values():
        (condition, first), *others = found.items()
        also = f" Likewise at {conditions_text([c for c, _ in others], names)}." if others else ""
        where = conditions_text([condition], names)
        merged.append(Finding(first.code, f"At {where}: {first.message}{also}"))
    return tuple(merged)


def _findings(cell: Cell) -> list[Finding]:
    findings = _failures(cell) + _heavy_tails(cell)
    if cell.method == "exact":
        findings += _deficient(cell)
    excess = cell.moments.averaged["bias2"] + cell.moments.averaged["variance"]
    space = cell.family.dimensions(cell.experiment.pilot)
    return findings + edges(cell.family.name, space, cell.candidates[np.nanargmin(excess)])


def _name(cell: Cell, row: int) -> str:
    return model_name(cell.family.name, gathered(cell.candidates[row]))


def _deficient(cell: Cell) -> list[Finding]:
    """A finding for the first candidate that the design cannot determine."""
    for sweep in sweeps_of(cell.family, cell.candidates):
        chosen = [cell.candidates[index] for index in sweep]
        deficient = cell.family.path(cell.experiment.pilot, chosen, FitOptions()).deficient()
        if np.any(deficient):
            return [rank_deficient(_name(cell, sweep[int(np.argmax(deficient))]))]
    return []


def _failures(cell: Cell) -> list[Finding]:
    failed = np.flatnonzero(~np.isfinite(cell.moments.averaged["variance"]))
    count, rows = len(cell.candidates), cell.experiment.rows
    if not len(failed):
        return []
    first = _name(cell, failed[0])
    cause = cell.moments.failures.get(failed[0], "its predictions are not finite numbers")
    if len(failed) == count:
        raise TradeoffError(
            f"Every candidate failed on {rows:,} rows. The first was {first}: {cause}"
        )
    message = f"{len(failed):,} of {count:,} candidates failed, first {first}: {cause}"
    return [Finding("failed-candidates", message)]


def _heavy_tails(cell: Cell) -> list[Finding]:
    """A finding if a few replicates make up most of some candidate's risk."""
    heavy = ~cell.settled
    if not heavy.any():
        return []
    drawn = "designs" if cell.method == "designs" else "replicates"
    message = (
        f"For {heavy.sum():,} of {len(heavy):,} candidates, first "
        f"{_name(cell, int(heavy.argmax()))}, a few {drawn} make up much of the risk. Their means "
        "and standard errors will change with the seed: read risk_median and the quantiles instead."
    )
    return [Finding("heavy-tails", message)]
