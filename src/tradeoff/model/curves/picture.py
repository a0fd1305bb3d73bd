"""The curves of all the conditions, each with its points and its confidence band."""

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.model.curves.along import Along
from tradeoff.model.details import ModelDetails
from tradeoff.model.effects import dose_axis, quantity_name
from tradeoff.model.inference import LEVEL
from tradeoff.present.summaries.model import ConditionCurve, Effect


def conditions_effect(model: ModelDetails, data: Dataset | None = None) -> Effect | None:
    """For the first target; None unless the model is a curve for each condition.

    Of several features, x is the one that varies most within the conditions.
    """
    if not (isinstance(curves := model.predictor, ConditionCurves) and model.encoder):
        return None
    spans = np.ptp([curves.lows, curves.highs], axis=(0, 1))
    feature = int(((curves.highs - curves.lows) / np.where(spans, spans, 1)).sum(axis=0).argmax())
    place = int(model.encoder.sources[curves.columns[feature]])
    column, scale = model.schema.columns[place], model.target.scale
    x, y, codes = _points(model, data, place, feature)
    ends = np.array([curves.lows[:, feature], curves.highs[:, feature]])
    ends = np.exp(ends) if column.log else ends
    grid, log_x, lowest_dose = dose_axis(np.unique([*x, *ends.ravel()]), column.log)
    shown = []
    by = model.schema.columns[model.schema.conditions or 0]
    for code in by.in_order(range(len(curves.conditions))):
        label = curves.conditions[code]
        own = np.unique(grid.clip(*ends[:, code]))
        values = Along(model, place, code).values(np.log(own) if column.log else own)
        curve, band = _with_band(model, curves, model.encoder.encode(values))
        rows = codes == code
        shown.append(ConditionCurve(label, own, scale.from_fit(curve), band, x[rows], y[rows]))
    none, first = np.empty(0), shown[0]
    return Effect(
        column.name,
        quantity_name(model),
        True,
        grid,
        np.interp(grid, first.grid, first.curve),
        none,
        none,
        [],
        column.kind,
        log_x=log_x,
        log_y=scale.log,
        lowest_dose=lowest_dose,
        conditions=tuple(shown),
        by=by.name,
    )


def _points(
    model: ModelDetails, data: Dataset | None, place: int, feature: int
) -> tuple[Floats, Floats, Ints]:
    """x and y in the caller's units, and the conditions: of the rows, or else of their means."""
    if review := model.review:
        return review.x, review.y, review.conditions
    if data:
        x, y, codes = data.values[:, place], data.y[:, 0], data.conditions
    elif model.inference and model.inference.likelihoods:
        readings = model.inference.likelihoods[0].readings
        at = np.nonzero(readings.weights)
        x, y, codes = readings.x[..., feature][at], readings.y[at], at[0]
    else:
        return np.empty(0), np.empty(0), np.empty(0, int)
    return (
        np.exp(x) if model.schema.columns[place].log else x,
        model.target.scale.from_fit(y),
        codes,
    )


def _with_band(
    model: ModelDetails, curves: ConditionCurves, matrix: Floats
) -> tuple[Floats, Floats | None]:
    """The curve on the scale of the fit, and by the delta method its band in the caller's units."""
    from scipy.special import stdtrit

    curve, known = curves.predict(matrix)[:, 0], model.target.loss.fixed_dispersion
    if np.isnan(noise := curves.noise_sd[0]):
        return curve, None
    errors = noise * np.linalg.norm(curves.linearised(0)[0].rows(matrix), axis=1)
    reach = stdtrit(np.inf if known else curves.residual_df[0], (1 + LEVEL) / 2) * errors
    band = model.target.scale.from_fit(np.array([curve - reach, curve + reach]))
    return curve, np.maximum(band, 0) if model.target.linked else band
