"""A readable model as plain data, from which a report's calculator predicts in the browser.

`present/report/templates/predict.js` reads it, and repeats the steps of `ModelDetails`. Intervals
are reduced to their quantiles at a few levels, so no residual travels with the page.
"""

import ast
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from tradeoff.base.arithmetic import CONSTANTS, operands, operation
from tradeoff.base.deferred import resolved
from tradeoff.base.errors import TradeoffError
from tradeoff.data.encoding.calendar import CalendarTerm
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.families.curve.equation import parsed
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.gaussian_basis import BumpBasis
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.families.linear.spline_basis import SplineBasis
from tradeoff.families.output import Output
from tradeoff.model.details import ModelDetails
from tradeoff.model.predictive.blanks import Blanks
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.shapes import StudentT

Plain = dict[str, Any]

LEVELS = 0.5, 0.8, 0.9, 0.95, 0.99  # the interval levels that the page offers
USUAL_LEVEL = 0.9
MOST_INPUTS = 100  # nobody types more
MOST_CHOICES = 2_000  # in all the lists of categories together; more would swell the page


class NotPortableError(TradeoffError):
    """Says why a model cannot run in a page."""


def portable(model: ModelDetails) -> Plain:
    """The model in JSON types, with a few `trials` by which the page checks its own arithmetic."""
    predictor = _predictor(model.predictor)
    assert model.encoder  # only the user's own estimator has none
    _refuse_unwieldy(model.encoder)
    target, distributions = model.target, resolved(model.predictive) or ()
    return _listed(
        {
            "columns": _columns(model),
            "encoder": _encoder(model.encoder),
            "predictor": predictor,
            "targets": target.names,
            "classes": [str(label) for label in target.classes],
            "costs": target.costs,
            "exposure": (target.scale.exposure_name or "exposure")
            if target.scale.exposed
            else None,
            "log_y": target.scale.log,
            "predictive": [_predictive(each) for each in distributions],
            "classical": any(isinstance(each.shape, StudentT) for each in distributions),
            "level": USUAL_LEVEL,
            "trials": _trials(model),
        }
    )


def _listed(value: Any) -> Any:
    """The value with lists for arrays, and None for numbers that are not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _listed(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_listed(each) for each in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _refuse_unwieldy(encoder: Encoder) -> None:
    columns = encoder.schema.columns
    if len(columns) > MOST_INPUTS:
        raise NotPortableError(
            f"This model has {len(columns):,} inputs, and the page takes up to {MOST_INPUTS}."
        )
    if (choices := sum(len(c.levels) + len(c.pooled) for c in columns)) > MOST_CHOICES:
        raise NotPortableError(
            f"This model knows {choices:,} categories, and the page lists up to {MOST_CHOICES:,}."
        )
    for index, term in encoder.derived_by_index.items():
        column = columns[encoder.sources[index]]
        if isinstance(term, CalendarTerm) and column.zone not in (None, "", "UTC"):
            raise NotPortableError(
                f"This model reads the calendar of '{column.name}' in the zone {column.zone}, "
                "which the page cannot follow."
            )


def _columns(model: ModelDetails) -> list[Plain]:
    extent, columns = model.extent, model.schema.columns
    never_empty = model.new_blanks(np.full((1, len(columns)), np.nan))[0]
    return [
        {
            "name": column.name,
            "kind": column.kind,
            "labels": [*column.levels, *column.pooled],
            "common": len(column.levels),  # the rest share one indicator
            "timed": column.kind == "date" and _timed(model, index),
            "zoned": bool(column.zone),
            "log": column.log,
            "conditions": column.conditions,
            "low": extent.lows[index],
            "high": extent.highs[index],
            "ahead": extent.ahead[index],
            "typical": extent.typical[index],
            "never_empty": never_empty[index],
        }
        for index, column in enumerate(columns)
    ]


def _timed(model: ModelDetails, column: int) -> bool:
    """Whether a date seems to carry a time of day."""
    assert model.encoder
    extent, terms = model.extent, model.encoder.derived
    days = np.array([extent.lows[column], extent.typical[column], extent.highs[column]])
    hourly = any(isinstance(term, CalendarTerm) and term.unit == "hour" for term in terms)
    return hourly or bool((days % 1).any())


def _encoder(encoder: Encoder) -> list[Plain]:
    """An entry for each column of the matrix."""
    derived = {index: asdict(term) for index, term in encoder.derived_by_index.items()}
    entries = zip(encoder.sources, encoder.roles, encoder.fills, encoder.bases, strict=True)
    return [
        {"source": source, "role": role, "fill": fill, "base": base, "term": derived.get(index)}
        for index, (source, role, fill, base) in enumerate(entries)
    ]


def _linear(fitted: LinearPredictor) -> Plain:
    basis = _described(fitted.basis, _BASES)
    return {"basis": basis, "coefficients": fitted.coefficients, "offset": fitted.offset}


def _curve(fitted: CurvePredictor) -> Plain:
    """The formula as a tree, so that the page runs no text as code."""
    formula = parsed(fitted.formula)

    def tree(node: ast.expr) -> Plain:
        if function := operation(node):
            return {"call": function.__name__, "on": [tree(each) for each in operands(node)]}
        if not isinstance(node, ast.Name):
            return {"number": ast.literal_eval(node)}
        if (name := formula.name_of(node)) in fitted.parameters:
            return {"parameter": fitted.parameters.index(name)}
        if name in fitted.features:
            return {"column": fitted.columns[fitted.features.index(name)]}
        return {"number": CONSTANTS[name]}

    return {"tree": tree(formula.tree), "values": fitted.values.T}


def _conditions(fitted: ConditionCurves) -> Plain:
    values = fitted.values[fitted.slots].swapaxes(1, 2)  # (conditions, targets, parameters)
    return _curve(fitted) | {
        "values": values,
        "roots": fitted.roots[0],
        "indicators": fitted.indicators,
    }


def _output(fitted: Output) -> Plain:
    return vars(fitted) | {"inner": _predictor(fitted.inner)}


# Each type's name in predict.js, and its fields there.
Descriptions = dict[type, tuple[str, Callable[[Any], Plain]]]
_BASES: Descriptions = {
    NewtonBasis: ("newton", lambda b: {"terms": b.terms, "nodes": b.nodes, "steps": b.steps}),
    SplineBasis: ("spline", asdict),
    BumpBasis: ("bumps", asdict),
    CurvePredictor: ("gradient", _curve),
    ConditionCurves: ("conditions", _conditions),
}
_PREDICTORS: Descriptions = {
    LinearPredictor: ("linear", _linear),
    CurvePredictor: ("curve", _curve),
    ConditionCurves: ("conditions", _conditions),
    Output: ("output", _output),
}


def _predictor(fitted: object) -> Plain:
    return _described(fitted, _PREDICTORS)


def _described(part: object, known: Descriptions) -> Plain:
    if type(part) not in known:
        raise NotPortableError("This kind of model is too intricate to run inside a page.")
    name, fields = known[type(part)]
    return fields(part) | {"type": name}


def _predictive(predictive: Predictive) -> Plain:
    scale, support, blanks = predictive.scale, predictive.support, resolved(predictive.blanks)
    fit = scale.fit and vars(scale.fit) | {"basis": _described(scale.fit.basis, _BASES)}
    by_level = {
        str(level): predictive.shape.quantiles((1 - level) / 2, for_interval=True)._asdict()
        | {"blanks": blanks and _blanks(blanks, level)}
        for level in LEVELS
    }
    return {
        "scale": asdict(replace(scale, fit=None)) | {"fit": fit},
        "levels": by_level,
        "support": support and asdict(support),
    }


def _blanks(blanks: Blanks, level: float) -> Plain:
    return {
        "blocks": blanks.blocks,
        "added": blanks.added(np.eye(len(blanks.blocks), dtype=bool), level),
        "filled": blanks.filled.size(level),
        "most": blanks.all_emptied and blanks.all_emptied.size(level),
    }


def _trials(model: ModelDetails) -> list[Plain]:
    """The typical row, the lowest, the highest and an empty one, with the model's own answers."""
    extent = model.extent
    values = np.array([extent.typical, extent.lows, extent.highs, model.unknown_row()])
    if (place := model.schema.conditions) is not None:  # the page offers no other
        values[-1, place] = extent.typical[place]
    with np.errstate(all="ignore"):  # a corner of the ranges may lie far from every row
        means = model.predict_values(values)
        bounds = model.bounds(values, means, USUAL_LEVEL) if model.predictive else None
    return [
        {"values": row, "means": means[k], "bounds": None if bounds is None else bounds[:, k].T}
        for k, row in enumerate(values)
    ]
