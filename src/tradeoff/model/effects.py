"""How predictions change along one feature (partial dependence)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tradeoff.base.types import Floats
from tradeoff.data.column import Column
from tradeoff.data.dataset import Dataset
from tradeoff.data.frames import with_column
from tradeoff.data.schema import Schema
from tradeoff.model.extent import Extent
from tradeoff.runtime.seeds import stream
from tradeoff.views.effect import Effect

_SHOWN_ROWS, _AVERAGED_ROWS, _SHOWN_LEVELS, _SHOWN_EFFECTS = 1_500, 60, 12, 9
MOST_TRIED = 40  # features whose effect is computed


def some_rows(data: Dataset, most: int = _SHOWN_ROWS) -> Dataset:
    if len(data) <= most:
        return data
    return data.take(np.sort(stream(0, "shown rows").choice(len(data), most, replace=False)))


def sweep(data: Dataset, column: int) -> tuple[Floats, Dataset]:
    """A grid of one feature's values, and a few rows repeated at each point of it."""
    cells, described = data.values[:, column], data.schema.columns[column]
    alone = len(data.schema.columns) == 1
    filled = np.flatnonzero(~np.isnan(cells))
    grid, firsts, counts = np.unique(cells[filled], return_index=True, return_counts=True)
    points = 200 if alone else 40
    if described.kind == "category":
        kept = np.sort(np.argsort(-counts, kind="stable")[:_SHOWN_LEVELS])
    else:
        kept = np.unique(np.linspace(0, len(grid) - 1, points).round().astype(int))
    grid, donors = grid[kept], data.positions[filled[firsts[kept]]]
    spaced = described.kind == "number"
    if spaced:
        grid = np.linspace(grid[0], grid[-1], points)

    base = some_rows(data, 1 if alone else _AVERAGED_ROWS)
    rows = base.take(np.tile(np.arange(len(base)), len(grid)))
    rows.values[:, column] = np.repeat(grid, len(base))
    place = data.schema.given.index(described.name)
    new = rows.values[:, column] if spaced else None
    source = with_column(data.source, rows.positions, place, new, np.repeat(donors, len(base)))
    return grid, replace(rows, source=source, positions=np.arange(len(rows)))


def _effect(
    column: Column,
    target: str,
    alone: bool,
    grid: Floats,
    curve: Floats,
    x: Floats,
    y: Floats,
    band: Floats | None,
) -> Effect:
    levels: list[str] = []
    kept = ~np.isnan(x)
    if column.kind in ("category", "boolean"):
        category = column.kind == "category"
        levels = [column.level_name(int(code)) if category else str(bool(code)) for code in grid]
        kept, x, grid = np.isin(x, grid), np.searchsorted(grid, x), np.arange(len(grid))
    return Effect(
        column.name,
        target,
        alone,
        grid,
        curve,
        x[kept],
        y[kept],
        levels,
        column.kind == "date",
        band,
    )


def effect_of(
    data: Dataset,
    predict: Callable[[Dataset], Floats],
    column: int,
    half_widths: Callable[[Floats, Floats], Floats] | None = None,
) -> Effect:
    """On the first target. Both functions give (rows, targets)."""
    alone = len(data.schema.columns) == 1
    grid, rows = sweep(data, column)
    predictions, band = predict(rows), None
    curve = predictions[:, 0].reshape(len(grid), -1).mean(axis=1)
    if half_widths:
        widths = half_widths(rows.values, predictions)[:, 0].reshape(len(grid), -1).mean(axis=1)
        band = np.array([curve - widths, curve + widths])
    shown = some_rows(data)
    x, y = shown.values[:, column], shown.y[:, 0]
    if not alone:
        y = y - predict(shown)[:, 0] + np.interp(x, grid, curve)
    return _effect(data.schema.columns[column], data.targets[0], alone, grid, curve, x, y, band)


def strongest(effects: list[Effect]) -> list[Effect]:
    """The few whose curves vary most over the data."""

    def strength(effect: Effect) -> float:
        at = effect.x if len(effect.x) else effect.grid
        return float(np.interp(at, effect.grid, effect.curve).std())

    return sorted(effects, key=strength, reverse=True)[:_SHOWN_EFFECTS]


def typical_effects(
    schema: Schema,
    extent: Extent,
    target: str,
    predict: Callable[[Any], Floats],
    interval: Callable[[Any], tuple[Floats, Floats]] | None,
) -> list[Effect]:
    """For a model without its data. The functions take a table."""
    effects, none = [], np.empty(0)
    for index, column in enumerate(schema.columns[:MOST_TRIED]):
        low, high = extent.lows[index], extent.highs[index]
        steps = column.kind in ("category", "boolean")
        grid = np.arange(low, high + 1)[:_SHOWN_LEVELS] if steps else np.linspace(low, high, 200)
        values = np.tile(extent.typical, (len(grid), 1))
        values[:, index] = grid
        table = schema.table(values)
        curve = predict(table).reshape(len(grid), -1)[:, 0]
        band = np.reshape(interval(table), (2, len(grid), -1))[:, :, 0] if interval else None
        effects.append(_effect(column, target, False, grid, curve, none, none, band))
    return strongest(effects)
