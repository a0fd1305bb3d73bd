"""The caller's table as a dataset, read as the families in one call need it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import Table
from tradeoff.data.dataset import Dataset
from tradeoff.data.intake import intake
from tradeoff.families.blend import Blend
from tradeoff.families.curve.curve import Curve
from tradeoff.families.curve.dropping import without_unfit
from tradeoff.families.family import Family
from tradeoff.families.logs import OnLogs


def dataset_for(
    families: list[Family] | None, X: Table, y: Table, **given: Any
) -> tuple[Dataset, list[Finding]]:
    """None stands for the default families. What is `given` goes to `intake`."""
    if families is None:
        return intake(X, y, calendar=True, **given)
    named = {column for family in families for column in family.columns_named()}
    read = partial(
        intake,
        X,
        y,
        encoded=any(family.encoded for family in families),
        calendar=any(family.calendar for family in families),
        wanted=named if all(family.encoded for family in families) else None,
        **given,
    )
    curves = list(_curves_among(families))
    if len(by := {curve.by for curve in curves if curve.by is not None}) > 1:
        raise TradeoffError(
            f"The curves take their conditions from {listing(sorted(by))}, and one call has one "
            "such column. Join them into one, or compare the curves in separate calls."
        )
    data, findings = read(by=min(by, default=None))
    labels = None if by or all(curve.typed for curve in curves) else _lone_labels(data)
    if labels is not None and labels not in named:
        data, findings = read(by=labels)
    if data.schema.conditions is None:
        return data, findings
    _refuse_new_conditions_as_groups(data)
    data, dropped = without_unfit(data, curves)
    return data, findings + dropped


def _curves_among(families: list[Family]) -> Iterator[Curve]:
    for family in families:
        if isinstance(family, Curve):
            yield family
        elif isinstance(family, Blend):
            yield from _curves_among(family.members)
        elif isinstance(family, OnLogs):
            yield from _curves_among([family.family])


def _lone_labels(data: Dataset) -> str | None:
    """The name of the column of labels, if there is one beside one other."""
    labels = [each.name for each in data.schema.columns if each.kind in ("category", "boolean")]
    return labels[0] if len(labels) == 1 and len(data.schema.columns) == 2 else None


def _refuse_new_conditions_as_groups(data: Dataset) -> None:
    if data.groups is None:
        return
    pairs = np.unique(np.column_stack([data.conditions, data.groups]), axis=0)
    if np.bincount(pairs[:, 0]).max() == 1 and len(np.unique(data.groups)) > 1:
        raise TradeoffError(
            "Each condition lies within one group, so holding a group out leaves it no curve. "
            "Give the column as by= (--by) for a curve for each, or as groups (--group) for one "
            "curve that serves new groups, and not as both."
        )
