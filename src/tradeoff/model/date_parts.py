"""A date's weekday, season, hour and trend, each moved while the others stay.

No real date can do that. But a model reads each part through columns of its own in the encoded
matrix, and those can be taken from another date, whatever kind of model it is.
"""

from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.label_order import MONTHS, WEEKDAYS
from tradeoff.data.encoding.calendar import CalendarTerm, read_clock
from tradeoff.data.encoding.encoder import VALUE
from tradeoff.model.details import ModelDetails
from tradeoff.runtime.seeds import stream

_DRAWN_DATES = 2_000  # enough to meet every hour and month many times


class Cycle(NamedTuple):
    unit: str  # of the clock that it is drawn along
    names: dict[int, str]  # of that unit's values


CYCLES = {
    "weekday": Cycle("weekday", dict(enumerate(WEEKDAYS))),
    "season": Cycle("month", dict(enumerate(MONTHS, 1))),
    "hour": Cycle("hour", {hour: f"{hour}:00" for hour in range(24)}),
}


def parts_of(model: ModelDetails, column: int) -> dict[str, list[int]]:
    """The matrix's columns by the part that they hold; empty if the model reads no cycle in it."""
    parts: dict[str, list[int]] = {}
    if not (encoder := model.encoder):
        return parts
    for index, term in encoder.derived_by_index.items():
        if isinstance(term, CalendarTerm) and encoder.sources[index] == column:
            parts.setdefault(term.unit if term.unit in CYCLES else "season", []).append(index)
    trend = np.flatnonzero((encoder.sources == column) & (encoder.roles == VALUE)).tolist()
    return parts and parts | {"trend": trend}


def cyclic_columns(model: ModelDetails) -> list[int]:
    """The places of the dates in which it reads a weekday, season or hour."""
    dated = (k for k, column in enumerate(model.schema.columns) if column.kind == "date")
    return [column for column in dated if parts_of(model, column)]


def place_in(model: ModelDetails, column: int, cycle: str, days: Floats) -> Floats:
    """Each date's weekday, month or hour."""
    return read_clock(model.schema.columns[column], days)[CYCLES[cycle].unit]


def dates_at(places: Floats, days: Floats, count: int) -> tuple[Floats, Floats]:
    """The distinct `places` of these dates, and `count` dates spread over each: (places, count)."""
    grid = np.unique(places)
    own = (np.sort(days[places == each]) for each in grid)
    return grid, np.array([each[np.arange(count) * len(each) // count] for each in own])


def predicted_with(
    model: ModelDetails, values: Floats, column: int, part: list[int], days: Floats
) -> Floats:
    """For rows whose columns `part` of the matrix come from these dates, and not from their own."""
    assert model.encoder
    other = values.copy()
    other[:, column] = days
    matrix = model.encoder.encode(values)
    matrix[:, part] = model.encoder.encode(other)[:, part]
    with np.errstate(over="ignore", invalid="ignore"):
        return model.predictor.predict(matrix)


def likely_dates(model: ModelDetails, column: int) -> Floats:
    """For a model without its rows: dates in their range, on the days and hours that they had."""
    extent, rng = model.extent, stream(0, "likely dates")
    values = np.tile(extent.typical, (_DRAWN_DATES, 1))
    values[:, column] = rng.uniform(extent.lows[column], extent.highs[column], _DRAWN_DATES)
    return np.append(values[~model.unseen(values)[:, column], column], extent.typical[column])
