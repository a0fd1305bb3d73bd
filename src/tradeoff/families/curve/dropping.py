"""Leaving out the conditions that a curve cannot be fitted to, so that the rest get theirs."""

from dataclasses import replace

import numpy as np

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.data.columns.cells import spelled
from tradeoff.data.columns.column import UNSEEN
from tradeoff.data.columns.describing import MOST_CONDITIONS
from tradeoff.data.dataset import Dataset
from tradeoff.families.curve.conditions.path import ConditionsPath
from tradeoff.families.curve.curve import Curve


def without_unfit(data: Dataset, curves: list[Curve]) -> tuple[Dataset, list[Finding]]:
    findings = _without_rows(data)
    for curve in curves:
        while causes := _unfit(curve, data):
            findings.append(_left_out(data, causes))
            data = _without(data, list(causes))
    return data, findings


def _without_rows(data: Dataset) -> list[Finding]:
    """Conditions that the dataset never had, since none of their rows has a target and a weight."""
    if len(data) == data.given_rows:
        return []
    column = data.schema.columns[data.schema.conditions or 0]
    labels = spelled(data.schema.named_as_fitted(data.source)[column.name])[1]
    pairs = zip(labels, column.label_codes(labels), strict=True)
    if not (lost := [label for label, code in pairs if label and code == UNSEEN]):
        return []
    message = (
        f"No row of {listing(lost, MOST_CONDITIONS)} can be used, so there is no curve for that."
    )
    return [Finding("condition-dropped", message)]


def _unfit(curve: Curve, data: Dataset) -> dict[int, str]:
    """Why this curve cannot be fitted to some conditions, by their codes.

    Among all the named curves, the one that fits the most conditions decides.
    """
    paths = [path for path in curve.first_paths(data) if isinstance(path, ConditionsPath)]
    return min((path.unfit() for path in paths), key=len, default={})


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
