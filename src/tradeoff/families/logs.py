"""A family that is fitted on logarithms, but scored in the caller's units like any other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.data.logs import take_logs
from tradeoff.data.splits.folds import Folds
from tradeoff.families.abilities import Iterative, SharesFolds, Smoother, StopsEarly, Watched
from tradeoff.families.family import Family, Problem
from tradeoff.families.output import Logged, Output
from tradeoff.families.path import FitOptions, Fits, HeldOut, Path
from tradeoff.losses.links import LOG
from tradeoff.losses.loss import Loss
from tradeoff.search.profile import Roles
from tradeoff.search.space import Space

# A far-out row would be exponentiated to many times its value. So the logs that a fit for the mean
# predicts may pass those it was trained on by only this share of their range.
_MARGIN = 0.05
_FACTOR_ROWS = 300  # enough to set one factor to about a percent


@dataclass(frozen=True, repr=False)
class OnLogs(Family):
    """`family` on the logarithm of a lone feature, of the target, or of both. See `take_logs`.

    Without `mean`, its model is the one that `log_x` and `log_y` give, and predicts the median.
    Its hyperparameters are those of the family inside it.
    """

    kind: ClassVar[str] = "on-logs"

    family: Family
    x: bool = False
    y: bool = False
    mean: bool = False

    @property
    def default_name(self) -> str:
        axes = " and ".join(name for name, on in (("log x", self.x), ("log y", self.y)) if on)
        return f"{self.family.name} on {'logs' if self.mean else axes}"

    @property
    def readable(self) -> bool:  # type: ignore[override]
        return self.family.readable and not self.mean

    @property
    def swept(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.family.swept

    @property
    def main_hyperparameter(self) -> str:  # type: ignore[override]
        return self.family.main_hyperparameter

    def rows(self, data: Dataset) -> Dataset:
        """As the inner family sees them."""
        if obstacle := self.obstacle(data):
            raise TradeoffError(f"{self.name} does not suit these rows: {obstacle}.")
        logged = take_logs(data, [0] if self.x else [], self.y)
        # A model for the mean keeps the encoding of the rows as they were given.
        return logged.encoded_as(data) if self.mean else logged

    def obstacle(self, data: Dataset) -> str | None:
        columns, target = data.schema.columns, data.target
        if not self.mean and [column.kind for column in columns] != ["number"]:
            return "it is for one feature of numbers"
        if self.y and not target.squared:
            return (
                f"the logarithm of the target is for squared error, not loss='{target.loss.name}'"
            )
        if (self.x and columns[0].log) or (self.y and target.scale.log):
            return "already on a log scale"
        if self.x and (data.values <= 0).any():
            return f"'{columns[0].name}' is not always above 0"
        if self.y and (data.y <= 0).any():
            return f"the target must be above 0, but reaches {data.y.min():g}"
        return None

    def unsuited_to(self, data: Dataset) -> str | None:
        return self.obstacle(data) or self.family.unsuited_to(self.rows(data))

    def dimensions(self, data: Dataset) -> Space:
        return self.family.dimensions(self.rows(data))

    def cautions(self, data: Dataset) -> list[Finding]:
        return self.family.cautions(self.rows(data))

    def path_class(self, problem: Problem) -> type[Path]:
        inner = self.family.path_class(problem)
        if issubclass(inner, StopsEarly):
            return _StoppingPath
        shares = issubclass(inner, SharesFolds) and issubclass(inner, Smoother | Iterative)
        return _SharingPath if shares and not self.mean else LogsPath

    def fits(self, loss: Loss) -> bool:
        return self.family.fits(loss)

    def params(self, candidate: Params) -> Params:
        return self.family.params(candidate)

    def flexibility(self, candidate: Params) -> list[float]:
        return self.family.flexibility(candidate)

    def roles(self) -> Roles:
        return self.family.roles()

    def given(self) -> Params:
        return self.family.given()

    def with_values(self, values: Params) -> Self:
        return replace(self, family=self.family.with_values(values))

    def call(self) -> str:
        return self.call_of("on_logs")


def on_log_axes(family: Family) -> OnLogs | None:
    """The family, if its model is one that `log_x` or `log_y` gives."""
    return family if isinstance(family, OnLogs) and not family.mean else None


class LogsPath(Path):
    family: OnLogs

    def __init__(
        self, family: OnLogs, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        logged = family.rows(data)
        if options.train_weight:  # the logarithm of the target may have set the weights aside
            share = logged.weights.sum() / data.weights.sum()
            options = replace(options, train_weight=options.train_weight * share)
        self.inner = family.family.path(logged, candidates, options)
        self.failures = self.inner.failures

    def fit(self, rows: Ints | None = None) -> Fits:
        return self.in_own_units(self.inner.fit(rows), rows)

    def in_own_units(self, fits: Fits, rows: Ints | None) -> Fits:
        """For the mean, the factor is the rows' mean of exp(residual): Duan's smearing estimate."""
        if not self.family.mean:
            fits = Logged(fits, (0,)) if self.family.x else fits
            return Output(fits, LOG.name) if self.family.y else fits
        data, rows = self.inner.data, np.arange(len(self.data)) if rows is None else rows
        lows, highs = data.y[rows].min(axis=0), data.y[rows].max(axis=0)
        lows, highs = lows - _MARGIN * (highs - lows), highs + _MARGIN * (highs - lows)
        some = rows[:: max(1, len(rows) // _FACTOR_ROWS)]
        residuals = data.y[some, None] - np.clip(fits.predict(data.matrix[some]), lows, highs)
        # These rows' own mean residual is the sample's luck, since a fit's is near zero.
        residuals -= np.average(residuals, axis=0, weights=data.weights[some])
        factors = np.average(np.exp(residuals), axis=0, weights=data.weights[some])
        return Output(fits, LOG.name, lows, highs, factor=factors)

    def complexity(self) -> Floats:
        """Unknown for the mean, which is never read as a formula. That spares a fit to all rows."""
        return super().complexity() if self.family.mean else self.inner.complexity()

    def deficient(self) -> Bools:
        return self.inner.deficient()


class _SharingPath(LogsPath):
    """It SharesFolds as the inner path does. It is Iterative, as exp is no linear smoother."""

    def working_edf(self) -> Floats:
        if isinstance(self.inner, Smoother):
            return self.inner.edf()
        assert isinstance(self.inner, Iterative)
        return self.inner.working_edf()

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        assert isinstance(self.inner, SharesFolds)
        for piece in self.inner.held_out(folds):
            own = LOG.inverse(piece.predictions) if self.family.y else piece.predictions
            yield piece._replace(predictions=own)


class _StoppingPath(LogsPath):
    """It StopsEarly, by the errors on the logarithms."""

    def fit_watching(
        self, rows: Ints | None, watched: list[Dataset], least: int
    ) -> tuple[Fits, list[Watched]]:
        assert isinstance(self.inner, StopsEarly)
        logged = [take_logs(each, [0] if self.family.x else [], self.family.y) for each in watched]
        inner, seen = self.inner.fit_watching(rows, logged, least)
        fits = self.in_own_units(inner, rows)
        if isinstance(fits, Output):
            seen = [each._replace(predictions=fits.of(each.predictions)) for each in seen]
        return fits, seen
