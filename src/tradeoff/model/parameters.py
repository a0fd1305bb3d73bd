"""A model's coefficients and their standard errors, as labelled tables."""

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.losses.loss import Deviance
from tradeoff.model.coefficients import term_name
from tradeoff.model.details import ModelDetails
from tradeoff.model.formula.curve import NO_NOISE
from tradeoff.model.formula.link_scale import LinkScale


class NoCoefficientsError(TradeoffError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "coefficients")` answers."""


def has_coefficients(model: ModelDetails) -> bool:
    return bool(model.expansion) or isinstance(model.predictor, CurvePredictor)


def need_coefficients(model: ModelDetails, family: str) -> None:
    if not has_coefficients(model):
        raise NoCoefficientsError(
            "Only polynomial, ridge, lasso and curve models have coefficients and a formula, "
            f"and this one is {family}. Select among those families to get one."
        )


def coefficients(model: ModelDetails, family: str) -> pd.Series | pd.DataFrame:
    """As `Model.coefficients` describes."""
    need_coefficients(model, family)
    target, columns = model.target, pd.Index(model.target.names)
    if isinstance(curve := model.predictor, CurvePredictor):
        values, index = curve.values, curve.names
    else:
        assert model.expansion
        assert model.encoder
        values = model.expansion.values
        index = [term_name(term, model.encoder.names) for term in model.expansion.terms]
        if len(target.classes) > 2:
            columns = pd.Index(target.classes[1:], name=f"log odds against {target.classes[0]!r}")
        elif link := LinkScale.of(target):
            columns = pd.Index(link.names)
    table = pd.DataFrame(values.copy(), index, columns)
    return table.iloc[:, 0] if len(columns) == 1 else table


def standard_errors(model: ModelDetails, family: str) -> pd.Series | pd.DataFrame:
    """In the shape of the `coefficients`."""
    refusal = f"This {family} model has no standard errors"
    fitted = model.predictor if isinstance(model.predictor, CurvePredictor) else model.expansion
    if fitted is None:
        raise NoCoefficientsError(
            f"{refusal}, since it has no coefficients. Use a Curve, or an unpenalised Polynomial."
        )
    if not isinstance(loss := model.target.loss, Deviance):
        raise NoCoefficientsError(
            f"{refusal}: they need a likelihood, and loss='{loss.name}' has none."
        )
    if fitted.errors is None:
        raise NoCoefficientsError(
            f"{refusal}: a penalty biases its coefficients, or the data do not determine them all "
            "(see its findings). Use a Polynomial with no penalty, on columns that do not repeat "
            "each other."
        )
    if np.isnan(fitted.noise_sd if isinstance(fitted, CurvePredictor) else fitted.errors).all():
        raise NoCoefficientsError(
            f"{refusal}: {NO_NOISE}. Fit one row for each group, or add rows."
        )
    table = coefficients(model, family)
    table[:] = fitted.errors.reshape(table.shape)
    return table
