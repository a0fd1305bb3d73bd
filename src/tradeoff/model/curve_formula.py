"""The formula of a fitted curve."""

from tradeoff.model.formula.curve import CurveFormula

__all__ = ["CurveFormula"]
