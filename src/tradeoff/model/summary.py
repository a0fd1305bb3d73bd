"""What a model hands over to be shown."""

from contextlib import suppress
from typing import Any, cast

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.deferred import resolved
from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.data.columns.schema import Schema
from tradeoff.data.target import Target
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.model.coefficients import linear_part
from tradeoff.model.curves.picture import conditions_effect
from tradeoff.model.curves.recovery import check_exhibits
from tradeoff.model.curves.table import conditions_of
from tradeoff.model.details import ModelDetails
from tradeoff.model.formula.curve import CurveFormula
from tradeoff.model.formula.of_model import formula_of
from tradeoff.model.inference import LEVEL
from tradeoff.model.parameters import coefficients, has_coefficients, standard_errors
from tradeoff.model.typical_effects import typical_effects
from tradeoff.present.summaries.checks import Checks
from tradeoff.present.summaries.model import (
    Effect,
    ModelSummary,
    Problem,
    Residuals,
    Scatter,
)
from tradeoff.present.summaries.parameters import Parameter, ShortFormula

_MOST_TERMS = 8  # nobody reads the coefficients of a longer polynomial


def problem_of(target: Target, schema: Schema, rows: int) -> Problem:
    return Problem(
        targets=list(target.names),
        classes=plain(target.classes),
        costs=list(target.costs),
        features=list(schema.names),
        rows=rows,
        loss=target.loss,
        exposure=target.scale.exposed,
        log_x=[schema.names[index] for index in schema.logged],
        log_y=target.scale.log,
        weight_rule=target.scale.rule,
    )


def summarised(
    model: ModelDetails, name: str, findings: tuple[Finding, ...], entry: dict[str, Any] | None
) -> ModelSummary:
    """`entry` is the `checks` of its `to_dict()`."""
    checks = Checks.read(entry) if entry else None

    def residuals() -> Residuals:
        review, fit = check_exhibits(model)
        assert checks
        places = np.argsort(_condition_order(model))  # among the fit's, whose looks they take
        against_x = Scatter(review.x, review.scores, review.rows, places[review.conditions])
        *normal, codes = review.normal_plot()
        return Residuals(against_x, Scatter._make([*normal, places[codes]]), fit, checks)

    def effects(only: int | None) -> list[Effect]:
        picture = conditions_effect(model)
        if picture and (only is None or model.schema.names[only] == picture.feature):
            return [picture]
        return typical_effects(model, only)

    return ModelSummary(
        name=name,
        problem=problem_of(model.target, model.schema, model.rows),
        formula=_short_formula(model, name),
        checks=checks,
        findings=findings,
        coefficients=lambda: coefficients(model, name) if has_coefficients(model) else None,
        effects=effects,
        residuals=residuals,
    )


def _condition_order(model: ModelDetails) -> list[int]:
    if (place := model.schema.conditions) is None:
        return [0]
    column = model.schema.columns[place]
    return column.in_order(range(len(column.levels)))


def _short_formula(model: ModelDetails, name: str) -> ShortFormula | None:
    """For a curve, and for a short polynomial in one feature."""
    text = errors = None
    if isinstance(model.predictor, CurvePredictor):
        text = cast(CurveFormula, formula_of(model)).in_symbols()
    elif _is_short_polynomial(model):
        with suppress(TradeoffError):  # written out, it would lose its digits
            text = formula_of(model).text().split("\n\n")[0]
    if not text:
        return None
    with suppress(TradeoffError):
        errors = pd.DataFrame(standard_errors(model, name)).to_numpy()
    table = pd.DataFrame(coefficients(model, name))
    ends = _interval_ends(model, table.to_numpy(), errors)
    rows = [
        Parameter(
            *plain([target, term, value, None if errors is None else errors[row, column]]),
            *((None, None) if ends is None else ends[:, row, column].tolist()),
        )
        for column, (target, own) in enumerate(table.items())
        for row, (term, value) in enumerate(own.items())
    ]
    leads = model.inference is not None and model.inference.named
    if conditions := conditions_of(model):
        conditions = conditions._replace(
            labels=[conditions.labels[code] for code in _condition_order(model)]
        )
    return ShortFormula(text, rows, leads, conditions)


def _interval_ends(model: ModelDetails, values: Floats, errors: Floats | None) -> Floats | None:
    """(2, terms, targets). For least squares, a polynomial's profile interval is Student's."""
    from scipy.special import stdtrit

    if isinstance(model.predictor, CurvePredictor):
        table = resolved(model.inference.estimates) if model.inference else None
        return None if table is None else table[1:]
    if errors is None or not model.target.squared:
        return None
    reach = stdtrit(model.rows - len(values), (1 + LEVEL) / 2) * errors
    return np.array([values - reach, values + reach])


def _is_short_polynomial(model: ModelDetails) -> bool:
    """Whether it is one in a single feature of numbers, for a single target that is no class."""
    lone = [column.kind for column in model.schema.columns] == ["number"]
    if not lone or model.target.outputs > 1:
        return False
    fitted = linear_part(model.predictor, classes=False)
    if fitted is None or len(fitted.coefficients) > _MOST_TERMS:
        return False
    return any(cast(NewtonBasis, fitted.basis).terms)  # the intercept's term is empty
