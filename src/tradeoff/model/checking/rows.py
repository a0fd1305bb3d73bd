"""The caller's later rows as a dataset, read as the model's own training rows were."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError, counted
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import PerRow, Table
from tradeoff.base.message import message_of, renumbered
from tradeoff.base.names import matching
from tradeoff.base.timeline import Timeline
from tradeoff.data import roles
from tradeoff.data.columns.frames import as_frame, take_rows
from tradeoff.data.copies import find_copies
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding.calendar import on_own_clock
from tradeoff.data.logs import take_logs
from tradeoff.data.outcomes import read_like, with_exposure
from tradeoff.data.splits.folds import MIN_TIME_BLOCKS
from tradeoff.data.target import AS_GIVEN
from tradeoff.model.details import ModelDetails
from tradeoff.model.marginals import units_of_rows
from tradeoff.scoring.drift import time_steps

FEWEST_ROWS = 10  # fewer give an error only to within a factor of two
FEWEST_GROUPS = 3
_MOST_STEPS = 30  # enough to measure their spread


class LaterRows(NamedTuple):
    data: Dataset  # on the scale of the promise; without targets, its `y` is 0
    predictions: Floats | None  # of `data.y`; None without targets
    timeline: Timeline | None  # with a value for each row
    findings: list[Finding]
    reweighted: bool = False  # whether the only weights are those that undo a sample's rare classes

    @property
    def in_order(self) -> bool:
        """Whether their `units` are steps of time."""
        return self.data.time is not None and self.data.groups is None

    @property
    def units(self) -> Ints:
        """Each row's, for the tests. A few long blocks of time would take any change for noise."""
        if self.data.time is None or not self.in_order:
            return units_of_rows(self.data)
        return time_steps(self.data.time, _MOST_STEPS)

    def effect(self, own: float, in_training: float) -> float:
        """The design effect to use. Only groups show theirs in full, so training's is a floor."""
        return max(own, in_training) if self.data.groups is None else own


def later_rows(
    model: ModelDetails, X: Table, y: Table | None, given: dict[str, PerRow | float | None]
) -> LaterRows:
    """`given` has the arguments `groups`, `time`, `weights` and `exposure`."""
    table = model.schema.new_table(X)
    findings = roles.check_index_order(X, y=y, **given)
    cells = _role_cells(model, table, given, labelled=y is not None)
    weights = roles.read_weights(cells["weights"]) if "weights" in cells else np.ones(len(table))
    outputs = np.zeros((len(table), model.target.outputs))
    if y is not None:
        outputs = read_like(model.target, roles.as_columns(y, "y", len(table)), weights > 0)
    used = (weights > 0) & ~np.isnan(outputs).any(axis=1)
    findings += roles.usable_rows(used, weights > 0, FEWEST_ROWS)
    positions = np.flatnonzero(used)
    values, predictions = _predicted(model, table, positions)
    ranks, times = roles.read_time(cells["time"], used) if "time" in cells else (None, None)
    data = Dataset(
        schema=model.schema,
        values=values,
        y=outputs[used],
        weights=weights[used],
        groups=_groups(cells["groups"], used) if "groups" in cells else None,
        time=ranks,
        timeline=times,
        source=None,
        positions=positions,
        given_rows=len(table),
        target=replace(model.target, scale=AS_GIVEN),
        weighted="weights" in cells,
        complete=False,
    )
    if model.roles.groups and data.groups is None:
        message = (
            "The model was chosen with groups, and these rows have none. If they come in groups, "
            "the ranges are too narrow and an alarm may be false: give groups= (--group)."
        )
        findings.append(Finding("no-groups", message))
    timeline = _timeline(data)
    if data.time is not None and data.time.max() + 1 < MIN_TIME_BLOCKS:
        data = replace(data, time=None)
    if y is None:
        return LaterRows(data, None, timeline, findings)
    if "exposure" in cells:
        data = with_exposure(data, cells["exposure"])
    data = take_logs(data, [], model.promise.log_y if model.promise else model.target.scale.log)
    if model.target.scale.log and not data.target.scale.log:
        predictions = model.target.scale.from_fit(predictions)
    return LaterRows(replace(data, copies=find_copies(data)), predictions, timeline, findings)


def _role_cells(
    model: ModelDetails, table: Any, given: dict[str, PerRow | float | None], labelled: bool
) -> dict[str, pd.Series]:
    """Each role's column. Groups and time are also found in X, by their names in training.

    Weights and exposure are not: `1 / table.size` keeps the name of the column that it came from.
    """
    scale, frame = model.target.scale, as_frame(table, "X").reset_index(drop=True)
    if given["exposure"] is not None:
        model.target.need_exposure()
    if given["weights"] is not None and model.promise and model.promise.precision:
        raise TradeoffError("This model's rows are weighted by its own rule. Leave weights out.")
    names, found = vars(model.roles) | {"exposure": scale.exposure_name}, {}
    for role, value in given.items():
        if isinstance(value, int | float | np.number):
            value = np.full(len(table), value)
        elif (
            value is None
            and role in ("groups", "time")
            and names[role]
            and (name := matching(names[role], list(frame)))
        ):
            value = frame[name]
        if value is not None:
            found[role] = roles.as_column(value, role, len(table))
    needs = {"weights": bool(model.roles.weights), "exposure": scale.exposed and labelled}
    for role, option in ("weights", "--weight"), ("exposure", "--exposure"):
        if needs[role] and role not in found:
            source = f", from '{names[role]}'" if names[role] != role else ""
            raise TradeoffError(
                f"The model was fitted with {role}{source}, so its check needs the same. "
                f"Give {role}= ({option}), or {role}=1 ({option} none) if all rows are alike."
            )
    return found


def _predicted(model: ModelDetails, table: Any, positions: Ints) -> tuple[Floats, Floats]:
    """The values and predictions of these rows alone, as one that is left out may be unreadable."""
    rows = table if len(positions) == len(table) else take_rows(table, positions)
    try:
        return model.schema.read(rows), model.predict_table(rows)
    except TradeoffError as error:
        raise TradeoffError(renumbered(message_of(error), lambda k: positions[k] + 1)) from None


def _groups(cells: pd.Series, used: Floats) -> Ints:
    codes, labels = roles.read_groups(cells, used)
    if len(labels) < FEWEST_GROUPS:
        raise TradeoffError(
            f"These rows have only {counted(len(labels), 'group')} in '{cells.name}', too few to "
            f"judge by, since groups differ. Give at least {FEWEST_GROUPS}."
        )
    return codes


def _timeline(data: Dataset) -> Timeline | None:
    """Each row's given time or, without any, its cell in the model's first column of dates."""
    if data.timeline and data.time is not None:
        return data.timeline.at(data.time)
    for column, cells in zip(data.schema.columns, data.values.T, strict=True):
        if column.kind == "date":
            return Timeline(column.name, "date", on_own_clock(column, cells))
    return None
