"""The effects of a model without its rows: the other features stand at their typical values."""

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.model import date_parts
from tradeoff.model.details import ModelDetails
from tradeoff.model.effects import (
    AVERAGED_DATES,
    FINE_GRID,
    MOST_TRIED,
    SHOWN_LEVELS,
    as_effect,
    date_curves,
    effect_over,
    mean_curves,
    strength_of,
    strongest,
)
from tradeoff.present.summaries.model import Effect

_SCREENED_POINTS = 4  # of each feature, where there are too many to try
_CELLS_AT_ONCE = 2_000_000


def typical_effects(model: ModelDetails, only: int | None = None) -> list[Effect]:
    """The strongest, or those of the column at the place `only`."""
    if model.review and model.schema.conditions is None:
        return [effect_over(model, model.review)]
    effects = []
    for column in _screened(model) if only is None else [only]:
        if date_parts.parts_of(model, column):
            cells = date_parts.likely_dates(model, column)
            base = _typical_rows(model, column, cells[:AVERAGED_DATES])
            found, shares = date_curves(model, column, base, cells), np.ones(len(cells))
        else:
            grid, cells, shares = _typical_grid(model, column)
            values = _typical_rows(model, column, grid)
            predictions = model.predict_table(model.schema.table(values))
            found = [mean_curves(model, column, grid, values, predictions)]
        for curves in found:
            strength = strength_of(model, curves, cells, shares)
            effects.append(as_effect(model, curves, alone=False)._replace(strength=strength))
    return strongest(effects)


def _typical_rows(model: ModelDetails, column: int, cells: Floats) -> Floats:
    values = np.tile(model.extent.typical, (len(cells), 1))
    values[:, column] = cells
    return values


def _typical_grid(model: ModelDetails, column: int) -> tuple[Floats, Floats, Floats]:
    """A grid, then cells that the column had and their shares. An older file knows only a range."""
    extent, kind = model.extent, model.schema.columns[column].kind
    low, high = extent.lows[column], extent.highs[column]
    levelled = kind in ("category", "boolean")
    grid = np.arange(low, high + 1) if levelled else np.linspace(low, high, FINE_GRID)
    cells, shares = extent.marginals[column][:2] if extent.marginals else (grid, np.ones(len(grid)))
    if levelled:
        common = np.array([shares[cells == level].sum() for level in grid])
        grid = grid[np.sort(np.argsort(-common, kind="stable")[:SHOWN_LEVELS])]
    return grid, cells, shares


def _screened(model: ModelDetails) -> list[int]:
    """All columns or, if they are very many, those whose range moves the prediction most."""
    count, extent = len(model.schema.columns), model.extent
    if count <= MOST_TRIED:
        return list(range(count))
    points = np.linspace(extent.lows, extent.highs, _SCREENED_POINTS)
    points = np.where(model.schema.categories, points.round(), points)
    swings = []
    for some in np.array_split(np.arange(count), 1 + points.size * count // _CELLS_AT_ONCE):
        values = np.vstack([_typical_rows(model, column, points[:, column]) for column in some])
        heights = model.predict_values(values).reshape(len(some), _SCREENED_POINTS, -1)
        swings.append(np.ptp(heights, axis=1)[:, : None if model.target.classes else 1].sum(axis=1))
    return sorted(np.argsort(-np.concatenate(swings), kind="stable")[:MOST_TRIED].tolist())
