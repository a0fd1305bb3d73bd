"""How predictions change along one feature (partial dependence)."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.bins import bin_means, bins_of
from tradeoff.base.inputs import Table
from tradeoff.data.columns.frames import with_column
from tradeoff.data.dataset import Dataset
from tradeoff.model.details import ModelDetails
from tradeoff.model.review import Review
from tradeoff.present.summaries.model import SHOWN_CLASSES, ClassCurve, Effect
from tradeoff.runtime.seeds import stream

_SHOWN_ROWS = 1_500  # drawn as dots; more only hide each other
_AVERAGED_ROWS = 60  # a curve is averaged over these, each predicted at every grid point
_SHOWN_LEVELS = 12  # more of a category's labels do not fit on an axis
_SHOWN_EFFECTS = 9  # a figure of three panels by three
_FINE_GRID = 200  # points, where each costs one prediction
_COARSE_GRID = 40  # points, where each costs _AVERAGED_ROWS predictions
# The rows behind the observed shares or rates. Each is predicted for every feature.
_POOLED_ROWS = 5_000
_FEWEST_DILUTIONS = 4
_MOST_DILUTIONS = 24  # a plate has at most 24 wells in a row
_LEAST_DILUTION = 20  # if the top dose is a smaller multiple of the lowest, a linear axis shows all
# A log axis is used if the widest gap's share of it is under this multiple of its share of a linear
# one.
_CLEARLY_EVENER = 0.75
MOST_TRIED = 40  # how many features' effects are computed, to find the strongest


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
    points = _FINE_GRID if alone else _COARSE_GRID
    if described.kind == "category":
        kept = np.sort(np.argsort(-counts, kind="stable")[:_SHOWN_LEVELS])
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


def quantity_name(model: ModelDetails) -> str:
    target = model.target.names[0]
    if model.target.classes:
        return (
            f"probability of {target} = {model.target.classes[shown_output(model.target.classes)]}"
        )
    return f"{target} per unit of exposure" if model.target.scale.exposed else target


def _effect(
    model: ModelDetails,
    index: int,
    alone: bool,
    grid: Floats,
    curves: Floats,
    x: Floats,
    y: Floats,
    band: Floats | None,
) -> Effect:
    """`curves` and `y` have a column for each output. All are on the model's own scales."""
    column, shown = model.schema.columns[index], shown_output(model.target.classes)
    if column.log:
        grid, x = column.cells(grid), column.cells(x)
    curves, y = model.target.scale.from_fit(curves), model.target.scale.from_fit(y)
    band = None if band is None else model.target.scale.from_fit(band)
    levels: list[str] = []
    kept = ~np.isnan(x)
    if column.kind in ("category", "boolean"):
        category = column.kind == "category"
        levels = [column.level_name(int(code)) if category else str(bool(code)) for code in grid]
        kept, x, grid = np.isin(x, grid), np.searchsorted(grid, x), np.arange(len(grid))
    classes = []
    if len(model.target.classes) > 2:
        likeliest = np.sort(np.argsort(-curves.max(axis=0), kind="stable")[:SHOWN_CLASSES])
        classes = [
            ClassCurve(str(model.target.classes[k]), curves[:, k], y[kept, k]) for k in likeliest
        ]
    return Effect(
        column.name,
        quantity_name(model),
        alone,
        grid,
        curves[:, shown],
        x[kept],
        y[kept, shown],
        levels,
        column.kind == "date",
        band,
        pooled=bool(model.target.classes) or model.target.scale.exposed,
        classes=tuple(classes),
        log_x=column.log,
        log_y=model.target.scale.log,
    )


def effect_of(data: Dataset, model: ModelDetails, column: int) -> Effect:
    """One feature's effect on the first target, for a model from `select` and its data."""
    if model.review:
        return effect_over(model, model.review)
    data = model.on_own_scales(data)
    alone, pooled = (
        len(data.schema.columns) == 1,
        bool(model.target.classes) or model.target.scale.exposed,
    )
    described = data.schema.columns[column]
    if alone and not pooled and model.encoder and data.complete and described.kind == "number":
        doses = described.cells(data.values[:, 0])
        if _are_dilutions(np.unique(doses)):
            return _over_rows(model, doses, model.target.scale.from_fit(data.y)[:, 0])
    grid, rows = sweep(data, column)
    predictions = model.predict_rows(rows)
    curves = predictions.reshape(len(grid), -1, model.target.outputs).mean(axis=1)
    band = None
    if not pooled and model.predictive:
        bounds = model.bounds(rows.values, predictions)[..., 0]
        band = bounds.reshape(2, len(grid), -1).mean(axis=2)
    shown = shown_rows(data, _POOLED_ROWS if pooled else _SHOWN_ROWS)
    x, y = shown.values[:, column], shown.y
    fitted = y if alone else model.predict_rows(shown)
    if pooled:
        x, y, fitted = _pooled(shown, column, fitted)
    if not alone:
        on_curves = np.column_stack([np.interp(x, grid, curve) for curve in curves.T])
        y = _adjusted(model, y, fitted, on_curves)
    return _effect(model, column, alone, grid, curves, x, y, band)


def effect_over(model: ModelDetails, review: Review) -> Effect:
    """A smooth curve in one feature over its own rows."""
    return _over_rows(model, review.x, review.y)


def _over_rows(model: ModelDetails, x: Floats, y: Floats) -> Effect:
    """The rows are in the caller's units."""
    logged = model.schema.columns[0].log
    grid, log_x, lowest_dose = dose_axis(np.unique(x), logged)
    values = np.log(grid[:, None]) if logged else grid[:, None]
    curves = model.predict_values(values)
    band = model.bounds(values, curves)[..., 0] if model.predictive else None
    bare = _effect(model, 0, True, values[:, 0], curves, np.empty(0), np.empty((0, 1)), band)
    shown = _some_places(len(x), _SHOWN_ROWS)
    return bare._replace(x=x[shown], y=y[shown], log_x=log_x, lowest_dose=lowest_dose)


def dose_axis(levels: Floats, logged: bool) -> tuple[Floats, bool, float]:
    """A grid over these sorted levels, then `Effect.log_x` and `lowest_dose`.

    A dilution series gets a log axis.
    """
    doses, dilutions = levels[levels > 0], _are_dilutions(levels)
    if not (dilutions or logged):
        return np.linspace(levels[0], levels[-1], _FINE_GRID), False, 0.0
    below = np.linspace(0, doses[0], _COARSE_GRID if levels[0] == 0 else 0, endpoint=False)
    grid = np.concatenate([below, np.geomspace(doses[0], doses[-1], _FINE_GRID)])
    return grid, True, float(doses[0]) if levels[0] == 0 else 0.0


def _are_dilutions(levels: Floats) -> bool:
    """Whether a few sorted levels, blanks aside, are spread more evenly in the logarithm."""
    doses = levels[levels > 0]
    if levels[0] < 0 or not _FEWEST_DILUTIONS <= len(doses) <= _MOST_DILUTIONS:
        return False
    linear, log = (np.diff(each).max() / np.ptp(each) for each in (doses, np.log(doses)))
    return bool(doses[-1] >= _LEAST_DILUTION * doses[0] and log < _CLEARLY_EVENER * linear)


def _pooled(data: Dataset, column: int, fitted: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean feature, target and prediction in each bin of a feature, or at each level."""
    filled = ~np.isnan(data.values[:, column])
    x, weights = data.values[filled, column], data.weights[filled]
    if data.schema.columns[column].kind in ("category", "boolean"):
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

    def strength(effect: Effect) -> float:
        at = effect.x if len(effect.x) else effect.grid
        curves = [each.curve for each in effect.classes] or [effect.curve]
        if effect.log_y:
            curves = [np.log(np.maximum(effect.curve, np.finfo(float).tiny))]
        return sum(float(np.interp(at, effect.grid, curve).std()) for curve in curves)

    return sorted(effects, key=strength, reverse=True)[:_SHOWN_EFFECTS]


def typical_effects(
    model: ModelDetails,
    predict: Callable[[Table], Floats],
    only: int | None = None,
) -> list[Effect]:
    """For a model without its data: the other features stand at their typical values.

    `predict` gives probabilities for classes, and logarithms if the model was fitted to those.
    `only` is the place of the one column wanted.
    """
    if model.review and model.schema.conditions is None:
        return [effect_over(model, model.review)]
    schema, extent = model.schema, model.extent
    effects, no_x, no_y = [], np.empty(0), np.empty((0, model.target.outputs))
    for index in range(len(schema.columns))[:MOST_TRIED] if only is None else [only]:
        column = schema.columns[index]
        low, high = extent.lows[index], extent.highs[index]
        if column.kind in ("category", "boolean"):
            grid = np.arange(low, high + 1)[:_SHOWN_LEVELS]
        else:
            grid = np.linspace(low, high, _FINE_GRID)
        values = np.tile(extent.typical, (len(grid), 1))
        values[:, index] = grid
        table = schema.table(values)
        curves = predict(table).reshape(len(grid), -1)
        band = None
        if not model.target.scale.exposed and model.predictive:  # a rate has no interval of its own
            band = model.bounds(values, curves)[..., 0]
        effects.append(_effect(model, index, False, grid, curves, no_x, no_y, band))
    return strongest(effects)
