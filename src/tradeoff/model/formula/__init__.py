"""A model written out: one tree, which a predictor builds, and a printer for each language."""

from tradeoff.model.formula.formula import STYLES
from tradeoff.model.formula.polynomial import PolynomialFormula as Formula

__all__ = ["STYLES", "Formula"]
