"""The fitted model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.types import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding import Encoder
from tradeoff.data.frames import as_table
from tradeoff.families.linear import LinearPredictor
from tradeoff.families.monomials import NewtonBasis
from tradeoff.families.path import Predictor
from tradeoff.model.coefficients import Expansion, LeastSquares, expand, term_name
from tradeoff.views.shown import Shown
from tradeoff.views.text import model_text


class NoCoefficientsError(TradeoffError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "coefficients")` answers."""


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shown):
    """One fitted candidate: its `family`'s name and its `params`."""

    family: str
    params: Params
    findings: tuple[Finding, ...]
    _predictor: Predictor
    _encoder: Encoder | None  # None if the predictor reads the caller's columns as given
    _targets: tuple[str, ...]
    _flat: bool
    _rows: int
    _exact: LeastSquares | None = None

    def predict(self, X: Any) -> Floats:
        """Predictions in the shape of the training y. A frame's columns are matched by name."""
        table = as_table(X, "X")
        if self._encoder:
            table = self._encoder.encode(self._encoder.schema.read(table))
        predictions = self._predictor.predict(table)
        return predictions[:, 0] if self._flat else predictions

    def _predict_rows(self, rows: Dataset) -> Floats:
        """For rows of the dataset that it was fitted on, (rows, targets)."""
        inputs = self._encoder.encode(rows.values) if self._encoder else rows.as_given()
        return self._predictor.predict(inputs)

    @cached_property
    def _expansion(self) -> Expansion:
        fitted = self._predictor
        if not (isinstance(fitted, LinearPredictor) and isinstance(fitted.basis, NewtonBasis)):
            raise NoCoefficientsError(
                f"Only polynomial and ridge models have coefficients and a formula, and this one "
                f"is {self.family}. Select among those families to get one."
            )
        assert self._encoder
        return expand(fitted, self._encoder, self._exact)

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """In the data's own units: the intercept, then rising powers. A column for each target if
        there are several. Dates count days from 1970, and a category's first level is its zero.
        """
        values = self._expansion.values
        assert self._encoder
        names = self._encoder.names
        index = [term_name(term, names) for term in self._expansion.terms]
        table = pd.DataFrame(np.array(values), index=index, columns=list(self._targets))
        return table.iloc[:, 0] if len(self._targets) == 1 else table

    def to_dict(self) -> dict[str, Any]:
        """What the model is, in plain JSON types."""
        facts = {"family": self.family, "params": self.params, "rows": self._rows}
        return dict(plain(facts | {"targets": self._targets, "findings": self.findings}))

    def __str__(self) -> str:
        return model_text(self.to_dict())
