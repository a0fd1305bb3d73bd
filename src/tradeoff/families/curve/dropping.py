"""Leaving out the conditions that a curve cannot be fitted to, so that the rest get theirs."""

from dataclasses import replace

import numpy as np

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.data.columns.describing import MOST_CONDITIONS
from tradeoff.data.dataset import Dataset
from tradeoff.families.curve.conditions.path import ConditionsPath
from tradeoff.families.curve.curve import Curve


def without_unfit(data: Dataset, curves: list[Curve]) -> tuple[Dataset, list[Finding]]:
    findings = []
    for curve in curves:
        while causes := _unfit(curve, data):
            findings.append(_left_out(data, causes))
            data = _without(data, list(causes))
    return data, findings


def _unfit(curve: Curve, data: Dataset) -> dict[int, str]:
    """Why this curve cannot be fitted to some conditions, by their codes.

    Among all the named curves, a condition has only to suit the simplest.
    """
    paths = [path for path in curve.first_paths(data) if isinstance(path, ConditionsPath)]
    return min(paths, key=lambda path: path.complexity()[0]).unfit() if paths else {}


def _left_out(data: Dataset, causes: dict[int, str]) -> Finding:
    column = data.schema.columns[data.schema.conditions or 0]
    by_cause = {
        cause: [column.levels[code] for code, own in causes.items() if own == cause]
        for cause in causes.values()
    }
    said = " ".join(
        f"For {listing(names, MOST_CONDITIONS)}, {cause}" for cause, names in by_cause.items()
    )
    if len(causes) == len(column.levels):
        raise TradeoffError(f"The curve fits no condition in '{column.name}'. {said}")
    message = (
        f"Some conditions in '{column.name}' get no curve, and their rows were left out. {said}"
    )
    return Finding("condition-dropped", message)


def _without(data: Dataset, codes: list[int]) -> Dataset:
    """The dataset as if these conditions had never been in it."""
    place, columns = data.schema.conditions or 0, list(data.schema.columns)
    rest = data.take(np.flatnonzero(~np.isin(data.conditions, codes)))
    kept, rest.values[:, place] = np.unique(rest.conditions, return_inverse=True)
    columns[place] = replace(columns[place], levels=tuple(columns[place].levels[k] for k in kept))
    return replace(rest, schema=replace(rest.schema, columns=tuple(columns)))
