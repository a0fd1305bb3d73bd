"""The formula that suits a model's predictor."""

from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.model.coefficients import linear_part
from tradeoff.model.details import ModelDetails
from tradeoff.model.formula.curve import CurveFormula
from tradeoff.model.formula.formula import Formula
from tradeoff.model.formula.link_scale import LinkScale
from tradeoff.model.formula.polynomial import PolynomialFormula


def formula_of(model: ModelDetails) -> Formula:
    """For a model that has coefficients."""
    target, encoder = model.target, model.encoder
    assert encoder
    if isinstance(curve := model.predictor, CurvePredictor):
        return CurveFormula(curve, encoder, target.names, target.scale.exposed, target.scale.log)
    fitted, raw = linear_part(model.predictor, bool(target.classes)), model.expansion
    assert fitted
    assert raw
    link = LinkScale.of(target)
    return PolynomialFormula.of(fitted, encoder, model.extent, raw, target.names, link)
