"""How predictions change along one feature (partial dependence)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tradeoff.base.types import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.data.frames import with_column
from tradeoff.runtime.seeds import stream
from tradeoff.views.effect import Effect

_SHOWN_ROWS, _AVERAGED_ROWS, _SHOWN_LEVELS = 1_500, 60, 12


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


def effect_of(data: Dataset, predict: Callable[[Dataset], Floats], column: int) -> Effect:
    """On the first target. `predict` gives (rows, targets)."""
    described, alone = data.schema.columns[column], len(data.schema.columns) == 1
    grid, rows = sweep(data, column)
    curve = predict(rows)[:, 0].reshape(len(grid), -1).mean(axis=1)
    shown = some_rows(data)
    x, y = shown.values[:, column], shown.y[:, 0]
    if not alone:
        y = y - predict(shown)[:, 0] + np.interp(x, grid, curve)
    levels: list[str] = []
    kept = ~np.isnan(x)
    if described.kind in ("category", "boolean"):
        name = (
            described.level_name if described.kind == "category" else lambda code: str(bool(code))
        )
        levels, kept = [name(int(code)) for code in grid], np.isin(x, grid)
        x, grid = np.searchsorted(grid, x), np.arange(len(grid))
    dates = described.kind == "date"
    return Effect(
        described.name, data.targets[0], alone, grid, curve, x[kept], y[kept], levels, dates
    )
