"""A model as the report's calculator reads it: the parts of its file, and a few tables made here.

The scripts in `present/report/templates/calculator` repeat the steps of `ModelDetails`. Intervals
are reduced to their quantiles at a few levels, so no residual travels with the page.
"""

import ast
from typing import Any

import numpy as np

from tradeoff.base.arithmetic import CONSTANTS, operands, operation
from tradeoff.base.deferred import resolved
from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.column import Column
from tradeoff.data.encoding.calendar import CalendarTerm
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.families.curve.equation import parsed
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.model.curves.along import Along
from tradeoff.model.curves.inverse import Trace, feature_of
from tradeoff.model.details import ModelDetails
from tradeoff.model.file.inline import InlinePacker, NotInPageError
from tradeoff.model.file.packing import holds_rows
from tradeoff.model.predictive.blanks import Blanks
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.shapes import StudentT
from tradeoff.model.shapley import route_of

Plain = dict[str, Any]

LEVELS = 0.5, 0.8, 0.9, 0.95, 0.99  # the interval levels that the page offers
USUAL_LEVEL = 0.9
MOST_INPUTS = 100  # nobody types more
MOST_CHOICES = 2_000  # in all the lists of categories together; more would swell the page


def portable(model: ModelDetails, typical_exposure: float) -> Plain:
    """See `InlinePacker.document`. By a few `trials`, the page checks its own arithmetic."""
    if not model.encoder:
        raise NotInPageError("Your own estimator cannot run inside a page.")
    _refuse_unwieldy(model.encoder)
    target, distributions = model.target, resolved(model.predictive) or ()
    return _ModelPacker().document(
        {
            "predictor": model.predictor,
            "columns": _columns(model),
            "ranges": model.ranges,
            "encoder": _encoder(model.encoder),
            "targets": target.names,
            "classes": [str(label) for label in target.classes],
            "costs": target.costs,
            "exposure": target.scale.exposure_column,
            "typical_exposure": typical_exposure,
            "log_y": target.scale.log,
            "predictive": [_predictive(each) for each in distributions],
            "classical": any(isinstance(each.shape, StudentT) for each in distributions),
            "level": USUAL_LEVEL,
            "route": route_of(model)._asdict() if len(model.schema.columns) > 1 else None,
            "inverse": _inverse(model),
            "trials": _trials(model),
        }
    )


class _ModelPacker(InlinePacker):
    def pack(self, value: Any) -> Any:
        if holds_rows(value):
            raise NotInPageError(
                "This model predicts from its training rows, and a page must not hold those. "
                "The default comparison's models do without them, as do trees with min_leaf=3 "
                "and KernelRidge(keep_rows=False)."
            )
        packed = super().pack(value)
        return packed | {"tree": _tree(value)} if isinstance(value, CurvePredictor) else packed


def _tree(fitted: CurvePredictor) -> Plain:
    """The formula, parsed, so that the page runs no text as code."""
    formula = parsed(fitted.formula)

    def tree(node: ast.expr) -> Plain:
        if function := operation(node):
            return {"call": function.__name__, "on": [tree(each) for each in operands(node)]}
        if not isinstance(node, ast.Name):
            return {"number": ast.literal_eval(node)}
        if (name := formula.name_of(node)) in fitted.parameters:
            return {"parameter": fitted.parameters.index(name)}
        if name in fitted.features:
            return {"column": int(fitted.columns[fitted.features.index(name)])}
        return {"number": CONSTANTS[name]}

    return tree(formula.tree)


def _refuse_unwieldy(encoder: Encoder) -> None:
    columns = encoder.schema.columns
    if len(columns) > MOST_INPUTS:
        raise NotInPageError(
            f"This model has {len(columns):,} inputs, and the page takes up to {MOST_INPUTS}."
        )
    if (choices := sum(len(c.levels) + len(c.pooled) for c in columns)) > MOST_CHOICES:
        raise NotInPageError(
            f"This model knows {choices:,} categories, and the page lists up to {MOST_CHOICES:,}."
        )


def _columns(model: ModelDetails) -> list[Plain]:
    extent, columns = model.extent, model.schema.columns
    never_empty = model.new_blanks(np.full((1, len(columns)), np.nan))[0]
    return [
        {
            "name": column.name,
            "kind": column.kind,
            "choices": _choices(column),
            "common": len(column.levels),  # the rest share one indicator
            "timed": column.kind == "date" and _timed(model, index),
            "zone": column.zone,
            "log": column.log,
            "conditions": column.conditions,
            "ahead": extent.ahead[index],
            "typical": extent.typical[index],
            "never_empty": never_empty[index],
        }
        for index, column in enumerate(columns)
    ]


def _choices(column: Column) -> list[tuple[int, str]]:
    """Each category's code and label, in the order to list them."""
    codes = range(len(column.levels) + len(column.pooled))
    return [(code, column.level_name(code)) for code in column.in_order(codes)]


def _timed(model: ModelDetails, column: int) -> bool:
    """Whether a date seems to carry a time of day."""
    assert model.encoder
    extent, terms = model.extent, model.encoder.derived
    days = np.array([extent.lows[column], extent.typical[column], extent.highs[column]])
    hourly = any(isinstance(term, CalendarTerm) and term.unit == "hour" for term in terms)
    return hourly or bool((days % 1).any())


def _encoder(encoder: Encoder) -> list[Plain]:
    """An entry for each column of the matrix."""
    derived = encoder.derived_by_index
    entries = zip(encoder.sources, encoder.roles, encoder.fills, encoder.bases, strict=True)
    return [
        {"source": source, "role": role, "fill": fill, "base": base, "term": derived.get(index)}
        for index, (source, role, fill, base) in enumerate(entries)
    ]


def _predictive(predictive: Predictive) -> Plain:
    blanks = resolved(predictive.blanks)
    by_level = {
        str(level): predictive.shape.quantiles((1 - level) / 2, for_interval=True)._asdict()
        | {"blanks": blanks and _blanks(blanks, level)}
        for level in LEVELS
    }
    return {"scale": predictive.scale, "levels": by_level, "support": predictive.support}


def _blanks(blanks: Blanks, level: float) -> Plain:
    return {
        "blocks": blanks.blocks,
        "added": blanks.added(np.eye(len(blanks.blocks), dtype=bool), level),
        "filled": blanks.filled.size(level),
        "most": blanks.all_emptied and blanks.all_emptied.size(level),
    }


def _inverse(model: ModelDetails) -> Plain | None:
    """How far `invert` looks for x in each condition. None if it would refuse them all."""
    try:
        place = feature_of(model)
    except TradeoffError:
        return None
    conditions = range(model.ranges.shape[1])
    traces = [_trace(Along(model, place, condition)) for condition in conditions]
    return {"place": place, "traces": traces} if any("reach" in each for each in traces) else None


def _trace(along: Along) -> Plain:
    try:
        trace = Trace.of(along, USUAL_LEVEL if along.model.predictive else None)
        trace.refuse_turns()
    except TradeoffError as error:
        return {"refusal": str(error)}
    return {"reach": trace.grid[[0, -1]]}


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
