"""How predictions change along one feature (partial dependence)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.bins import bin_means, bins_of
from tradeoff.base.label_order import label_order
from tradeoff.data.columns.frames import with_column
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding.calendar import on_own_clock
from tradeoff.model import date_parts
from tradeoff.model.details import ModelDetails
from tradeoff.model.review import Review
from tradeoff.present.summaries.model import SHOWN_CLASSES, ClassCurve, Effect
from tradeoff.runtime.seeds import stream

_SHOWN_ROWS = 1_500  # drawn as dots; more only hide each other
_AVERAGED_ROWS = 60  # a curve is averaged over these, each predicted at every grid point
AVERAGED_DATES = 120  # as those, for one part of a date, whose other parts must even out
SHOWN_LEVELS = 12  # more of a category's labels do not fit on an axis
SHOWN_EFFECTS = 9  # a figure of three panels by three
FINE_GRID = 200  # points, where each costs one prediction
_COARSE_GRID = 40  # points, where each costs _AVERAGED_ROWS predictions
# The rows behind the observed shares or rates. Each is predicted for every feature.
_POOLED_ROWS = 5_000
_FEWEST_DILUTIONS = 4
_MOST_DILUTIONS = 24  # a plate has at most 24 wells in a row
_LEAST_DILUTION = 20  # if the top dose is a smaller multiple of the lowest, a linear axis shows all
# A log axis is used if the widest gap's share of it is under this multiple of its share of a linear
# one.
_CLEARLY_EVENER = 0.75
_CLEAR = 2  # standard errors; a part of a date that is weaker may be chance
MOST_TRIED = 40  # how many features' effects are computed, to find the strongest


class Curves(NamedTuple):
    """Mean predictions along a feature or a part of it, on the model's own scales."""

    column: int
    grid: Floats  # rising
    means: Floats  # (grid, outputs)
    band: Floats | None  # (2, grid)
    part: str = ""

    def at(self, x: Floats) -> Floats:
        return np.column_stack([np.interp(x, self.grid, curve) for curve in self.means.T])


def shown_rows(data: Dataset, most: int = _SHOWN_ROWS) -> Dataset:
    """All rows or, if there are too many, a sample that is the same at every call."""
    if len(data) <= most:
        return data
    return data.take(_some_places(len(data), most))


def _some_places(count: int, most: int) -> Ints:
    return np.sort(stream(0, "shown rows").choice(count, min(count, most), replace=False))


def sweep(data: Dataset, column: int) -> tuple[Floats, Dataset]:
    """A grid of one feature's values, and a few rows repeated at each point of it."""
    cells, described = data.values[:, column], data.schema.columns[column]
    alone = len(data.schema.columns) == 1
    filled = np.flatnonzero(~np.isnan(cells))
    grid, firsts, counts = np.unique(cells[filled], return_index=True, return_counts=True)
    points = FINE_GRID if alone else _COARSE_GRID
    if described.kind == "category":
        kept = np.sort(np.argsort(-counts, kind="stable")[:SHOWN_LEVELS])
    else:
        kept = np.unique(np.linspace(0, len(grid) - 1, points).round().astype(int))
    grid, donors = grid[kept], data.positions[filled[firsts[kept]]]
    spaced = described.kind == "number" and not described.as_text
    if spaced:
        grid = np.linspace(grid[0], grid[-1], points)

    base = shown_rows(data, 1 if alone else _AVERAGED_ROWS)
    rows = base.take(np.tile(np.arange(len(base)), len(grid)))
    rows.values[:, column] = np.repeat(grid, len(base))
    place = data.schema.given.index(described.name)
    new = described.cells(rows.values[:, column]) if spaced else None
    source = with_column(data.source, rows.positions, place, new, np.repeat(donors, len(base)))
    return grid, replace(rows, source=source, positions=np.arange(len(rows)))


def shown_output(classes: Sequence[object]) -> int:
    """The column that a single curve shows: the second of two classes, or else the first."""
    return 1 if len(classes) == 2 else 0


def quantity_name(model: ModelDetails, output: int | None = None) -> str:
    """What a curve shows. Of classes, the probability of this `output` or else of the shown one."""
    target = model.target.names[0]
    if classes := model.target.classes:
        label = classes[shown_output(classes) if output is None else output]
        return f"probability of {target} = {label}"
    return f"{target} per unit of exposure" if model.target.scale.exposed else target


def mean_curves(
    model: ModelDetails, column: int, grid: Floats, values: Floats, predictions: Floats
) -> Curves:
    """From rows that stand at each point of the grid in turn. A rate has no interval of its own."""
    means, band = predictions.reshape(len(grid), -1, model.target.outputs).mean(axis=1), None
    if model.predictive and not _is_pooled(model):
        band = model.bounds(values, predictions)[..., 0].reshape(2, len(grid), -1).mean(axis=2)
    trend = model.encoder and model.schema.columns[column].kind == "date"
    return Curves(column, grid, means, band, "trend" if trend else "")


def _is_pooled(model: ModelDetails) -> bool:
    return bool(model.target.classes) or model.target.scale.exposed


def date_curves(model: ModelDetails, column: int, base: Floats, days: Floats) -> list[Curves]:
    """One for each part of a date, averaged over the rows `base`. `days` are dates that occur."""
    found = []
    for part, own in date_parts.parts_of(model, column).items():
        if part == "trend":
            grid = np.linspace(days.min(), days.max(), _COARSE_GRID)
            dates = np.repeat(grid, len(base))
        else:
            places = date_parts.place_in(model, column, part, days)
            grid, dates = date_parts.dates_at(places, days, len(base))
        values = np.tile(base, (len(grid), 1))
        predictions = date_parts.predicted_with(model, values, column, own, dates.ravel())
        values[:, column] = dates.ravel()
        found.append(mean_curves(model, column, grid, values, predictions)._replace(part=part))
    return found


def _along(model: ModelDetails, curves: Curves, cells: Floats) -> Floats:
    """Where these cells of their column stand on the curves' grid."""
    if curves.part in date_parts.CYCLES:
        return date_parts.place_in(model, curves.column, curves.part, cells)
    return cells


def strength_of(model: ModelDetails, curves: Curves, cells: Floats, weights: Floats) -> float:
    """The standard deviation of the drawn curves over these cells."""
    x = _along(model, curves, cells)
    category = model.schema.columns[curves.column].kind == "category"
    kept = np.isin(x, curves.grid) if category else ~np.isnan(x)
    if not weights[kept].any():
        return 0.0
    heights = curves.at(x[kept])[:, : None if model.target.classes else 1]
    heights = heights - heights[0]  # so that a flat curve has exactly 0
    gaps = heights - np.average(heights, axis=0, weights=weights[kept])
    return float(np.sqrt(np.average(np.square(gaps), axis=0, weights=weights[kept])).sum())


def _levels(model: ModelDetails, curves: Curves) -> tuple[list[str], list[int]]:
    """The names of the grid's points, if they have any, and the order in which to show those."""
    column, codes = model.schema.columns[curves.column], range(len(curves.grid))
    if cycle := date_parts.CYCLES.get(curves.part):
        return [cycle.names[int(each)] for each in curves.grid], list(codes)
    if column.kind == "category":
        own = curves.grid.astype(int).tolist()
        return list(map(column.level_name, own)), column.in_order(own)
    return [str(bool(each)) for each in curves.grid if column.kind == "boolean"], list(codes)


def as_effect(
    model: ModelDetails, curves: Curves, alone: bool, points: tuple[Floats, Floats] | None = None
) -> Effect:
    """The `points` are an x along the grid, and a y for each output on the model's own scale."""
    column, shown = model.schema.columns[curves.column], shown_output(model.target.classes)
    x, y = points or (np.empty(0), np.empty((0, model.target.outputs)))
    (levels, order), from_fit = _levels(model, curves), model.target.scale.from_fit
    grid, means, kept = curves.grid, from_fit(curves.means[order]), ~np.isnan(x)
    if levels:
        kept, places = np.isin(x, grid), np.argsort(order)
        x, grid = places[np.searchsorted(grid, x[kept])], np.arange(len(grid))
    elif column.log:
        x, grid = column.cells(x[kept]), column.cells(grid)
    else:
        x, grid = on_own_clock(column, x[kept]), on_own_clock(column, grid)
    y, classes = from_fit(y[kept]), []
    if len(model.target.classes) > 2:
        likeliest = np.argsort(-means.max(axis=0), kind="stable")[:SHOWN_CLASSES]
        named = [
            ClassCurve(str(model.target.classes[k]), quantity_name(model, k), means[:, k], y[:, k])
            for k in likeliest
        ]
        classes = [named[k] for k in label_order([each.name for each in named])]
    return Effect(
        column.name,
        quantity_name(model),
        alone,
        grid,
        means[:, shown],
        x,
        y[:, shown],
        [levels[k] for k in order] if levels else [],
        column.kind,
        None if curves.band is None else from_fit(curves.band[:, order]),
        pooled=_is_pooled(model),
        classes=tuple(classes),
        log_x=column.log,
        log_y=model.target.scale.log,
        part=curves.part,
        unshown=max(len(column.levels) + len(column.pooled) - SHOWN_LEVELS, 0),
        zone=column.zone or "",
    )


def effects_of(data: Dataset, model: ModelDetails, column: int) -> list[Effect]:
    """One feature's effect on the first target, for a model from `select` and its data.

    A date in which the model reads a cycle has one for each part, the widest gap first.
    """
    if model.review:
        return [effect_over(model, model.review)]
    data, described = model.on_own_scales(data), model.schema.columns[column]
    alone, pooled = len(data.schema.columns) == 1, _is_pooled(model)
    if alone and not pooled and model.encoder and data.complete and described.kind == "number":
        doses = described.cells(data.values[:, 0])
        if _are_dilutions(np.unique(doses)):
            return [_over_rows(model, doses, model.target.scale.from_fit(data.y)[:, 0])]
    shown = shown_rows(data, _POOLED_ROWS if pooled else _SHOWN_ROWS)
    if date_parts.parts_of(model, column):
        days = data.values[~np.isnan(data.values[:, column]), column]
        base = shown_rows(data, AVERAGED_DATES).values
        alone, found = False, date_curves(model, column, base, days)
    else:
        grid, rows = sweep(data, column)
        found = [mean_curves(model, column, grid, rows.values, model.predict_rows(rows))]
    fitted, effects = shown.y if alone else model.predict_rows(shown), []
    for curves in found:
        x, y, own = _along(model, curves, shown.values[:, column]), shown.y, fitted
        chance = 0.0
        if curves.part:
            chance = _standard_error(shown, curves.at(x) if alone else fitted, len(data))
        if pooled:
            x, y, own = _pooled(shown, x, bool(_levels(model, curves)[0]), fitted)
        if not alone:
            y = _adjusted(model, y, own, curves.at(x))
        strength = strength_of(model, curves, shown.values[:, column], shown.importance())
        effect = as_effect(model, curves, alone, (x, y))
        effects.append(effect._replace(strength=strength, slight=strength < _CLEAR * chance))
    return sorted(effects, key=lambda each: -each.gap)


def _standard_error(sample: Dataset, fitted: Floats, rows: int) -> float:
    """Of the mean residual of so many rows, and so of a straight curve's strength."""
    weights = sample.weights[:, None] / sample.weights.sum()
    misses = (weights * (sample.y - fitted))[:, : None if sample.target.classes else 1]
    return float(np.sqrt(np.nansum(np.square(misses), axis=0) * len(sample) / rows).sum())


def effect_over(model: ModelDetails, review: Review) -> Effect:
    """A smooth curve in one feature over its own rows."""
    return _over_rows(model, review.x, review.y)


def _over_rows(model: ModelDetails, x: Floats, y: Floats) -> Effect:
    """The rows are in the caller's units."""
    logged = model.schema.columns[0].log
    grid, log_x, lowest_dose = dose_axis(np.unique(x), logged)
    values = np.log(grid[:, None]) if logged else grid[:, None]
    means = model.predict_values(values)
    band = model.bounds(values, means)[..., 0] if model.predictive else None
    bare = as_effect(model, Curves(0, values[:, 0], means, band), alone=True)
    shown = _some_places(len(x), _SHOWN_ROWS)
    return bare._replace(x=x[shown], y=y[shown], log_x=log_x, lowest_dose=lowest_dose)


def dose_axis(levels: Floats, logged: bool) -> tuple[Floats, bool, float]:
    """A grid over these sorted levels, then `Effect.log_x` and `lowest_dose`.

    A dilution series gets a log axis.
    """
    doses, dilutions = levels[levels > 0], _are_dilutions(levels)
    if not (dilutions or logged):
        return np.linspace(levels[0], levels[-1], FINE_GRID), False, 0.0
    below = np.linspace(0, doses[0], _COARSE_GRID if levels[0] == 0 else 0, endpoint=False)
    grid = np.concatenate([below, np.geomspace(doses[0], doses[-1], FINE_GRID)])
    return grid, True, float(doses[0]) if levels[0] == 0 else 0.0


def _are_dilutions(levels: Floats) -> bool:
    """Whether a few sorted levels, blanks aside, are spread more evenly in the logarithm."""
    doses = levels[levels > 0]
    if levels[0] < 0 or not _FEWEST_DILUTIONS <= len(doses) <= _MOST_DILUTIONS:
        return False
    linear, log = (np.diff(each).max() / np.ptp(each) for each in (doses, np.log(doses)))
    return bool(doses[-1] >= _LEAST_DILUTION * doses[0] and log < _CLEARLY_EVENER * linear)


def _pooled(
    data: Dataset, x: Floats, levels: bool, fitted: Floats
) -> tuple[Floats, Floats, Floats]:
    """The mean x, target and prediction in each bin of x, or at each of its `levels`."""
    filled = ~np.isnan(x)
    x, weights = x[filled], data.weights[filled]
    if levels:
        places, bins = np.unique(x, return_inverse=True)
    else:
        bins = bins_of(x)
        places = bin_means(bins, x, weights)
    observed, predicted = (
        np.column_stack([bin_means(bins, own, weights) for own in each[filled].T])
        for each in (data.y, fitted)
    )
    return places, observed, predicted


def _adjusted(model: ModelDetails, y: Floats, fitted: Floats, on_curves: Floats) -> Floats:
    """The curves moved by the residuals, in a way that keeps them to possible values."""
    if model.target.classes:
        return np.clip(y - fitted + on_curves, 0, 1)
    if model.target.loss.linked:
        return on_curves * y / np.where(fitted > 0, fitted, np.nan)
    return y - fitted + on_curves


def strongest(effects: list[Effect]) -> list[Effect]:
    """The few whose curves vary most over the data."""
    return sorted(effects, key=lambda each: -each.strength)[:SHOWN_EFFECTS]
