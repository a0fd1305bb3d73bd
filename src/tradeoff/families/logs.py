"""A family fitted to the logarithm of a positive target, and predicting in the target's units."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import StopsEarly
from tradeoff.families.family import Problem
from tradeoff.families.path import FitOptions, Fits, Path, Predictor
from tradeoff.families.wrapped import Wrapped
from tradeoff.search.space import Space

# A far-out row would be exponentiated to many times its value. So the logs that a fit predicts may
# pass those it was trained on by only this share of their range.
_MARGIN = 0.05
_FACTOR_ROWS = 300  # enough to set one factor to about a percent


@dataclass(frozen=True, repr=False)
class OnLogs(Wrapped):
    """The default comparison's members for a skewed target. It is scored like any other."""

    kind: ClassVar[str] = "on-logs"

    @property
    def default_name(self) -> str:
        return f"{self.family.name} on logs"

    def dimensions(self, data: Dataset) -> Space:
        return self.family.dimensions(_logged(data))

    def path_class(self, problem: Problem) -> type[Path]:
        return StoppingLogsPath if self.family.offers(StopsEarly, problem) else LogsPath

    def unsuited_to(self, data: Dataset) -> str | None:
        return self.family.unsuited_to(data)

    def cautions(self, data: Dataset) -> list[Finding]:
        return self.family.cautions(data)

    def call(self) -> str:
        return f"on_logs(family={self.family!r}, y=True, mean=True)"


def _logged(data: Dataset) -> Dataset:
    data.target.need_squared("A fit to the target's logarithm")
    if not (data.y > 0).all():
        raise TradeoffError(
            "This family is fitted to the logarithm of the target, which must be above 0, but it "
            f"reaches {data.y.min():g}. Select again on these rows."
        )
    return data.with_target(np.log(data.y))


@dataclass(frozen=True, eq=False)
class FromLogs:
    """`factors` × exp(the bounded prediction of `logs`). It serves as a predictor or as `Fits`.

    The exponential of a mean log is a median, and the factor raises it to a mean.
    """

    logs: Any
    lows: Floats  # (targets,)
    highs: Floats
    factors: Floats  # (targets,), or (candidates, targets)

    def predict(self, X: Floats) -> Floats:
        return np.exp(np.clip(self.logs.predict(X), self.lows, self.highs)) * self.factors

    def predictor(self, candidate: int) -> Predictor:
        return replace(self, logs=self.logs.predictor(candidate), factors=self.factors[candidate])


class LogsPath(Path):
    def __init__(
        self, family: OnLogs, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.inner = family.family.path(_logged(data), candidates, options)
        self.failures = self.inner.failures

    def fit(self, rows: Ints | None = None) -> FromLogs:
        return self._exponentiated(self.inner.fit(rows), rows)

    def _exponentiated(self, fits: Fits, rows: Ints | None) -> FromLogs:
        """The factor is the training rows' mean of exp(residual): Duan's smearing estimate."""
        data, rows = self.inner.data, np.arange(len(self.data)) if rows is None else rows
        lows, highs = data.y[rows].min(axis=0), data.y[rows].max(axis=0)
        lows, highs = lows - _MARGIN * (highs - lows), highs + _MARGIN * (highs - lows)
        some = rows[:: max(1, len(rows) // _FACTOR_ROWS)]
        residuals = data.y[some, None] - np.clip(fits.predict(data.matrix[some]), lows, highs)
        # These rows' own mean residual is the sample's luck, since a fit's is near zero.
        residuals -= np.average(residuals, axis=0, weights=data.weights[some])
        factors = np.average(np.exp(residuals), axis=0, weights=data.weights[some])
        return FromLogs(fits, lows, highs, factors)


class StoppingLogsPath(LogsPath):
    """For a family whose own path StopsEarly, which it then does on the logs."""

    def fit_watching(
        self, rows: Ints | None, watched: list[Dataset], least: int
    ) -> tuple[Fits, list[int]]:
        assert isinstance(self.inner, StopsEarly)
        fits, reached = self.inner.fit_watching(rows, [_logged(each) for each in watched], least)
        return self._exponentiated(fits, rows), reached
