"""The formula of a model that takes the logarithm of some features."""

from tradeoff.model.formula.polynomial import PolynomialFormula as LogFormula

__all__ = ["LogFormula"]
