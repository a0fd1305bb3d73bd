"""A formula: a predictor builds its tree, and a printer writes that in each style."""

from abc import ABC, abstractmethod

from tradeoff.model.formula.excel import ExcelPrinter
from tradeoff.model.formula.python import PythonPrinter
from tradeoff.model.formula.text import TextPrinter
from tradeoff.model.formula.tree import Equations

STYLES = ("text", "python", "excel")


class Formula(ABC):
    @abstractmethod
    def equations(self) -> Equations: ...

    def text(self) -> str:
        return TextPrinter(self.equations()).formula()

    def python(self) -> str:
        return PythonPrinter(self.equations()).formula()

    def excel(self, addresses: dict[str, str] | None = None, epoch: str | None = None) -> str:
        """`epoch` is the sheet's number for 1970-01-01, if it is known."""
        return ExcelPrinter(self.equations(), addresses, epoch).formula()
