"""A family of curves on log x, log y or both, which competes with others in the caller's units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.data.logs import on_logs
from tradeoff.families.abilities import Iterative, SharesFolds, Smoother
from tradeoff.families.family import Problem
from tradeoff.families.logged import Logged
from tradeoff.families.path import FitOptions, HeldOut, Path
from tradeoff.families.wrapped import Wrapped
from tradeoff.search.space import Space


@dataclass(frozen=True, repr=False)
class LogScale(Wrapped):
    """`family` fitted to the logarithm of a lone feature, of the target, or of both.

    Its model is the one that `log_x` and `log_y` give, with that formula and those intervals and
    axes, and predicts the median. But it is scored on the target itself, like any other family.
    `OnLogs` is for many features: it bounds its predictions and raises them to means.
    """

    kind: ClassVar[str] = "log-scale"

    x: bool = False
    y: bool = False

    @property
    def default_name(self) -> str:
        axes = {(True, False): "log x", (False, True): "log y", (True, True): "log x and log y"}
        return f"{self.family.name} on {axes[self.x, self.y]}"

    @property
    def readable(self) -> bool:  # type: ignore[override]
        return self.family.readable

    def on_logs(self, data: Dataset) -> Dataset:
        """The rows as the inner family sees them."""
        if obstacle := self._obstacle(data):
            raise TradeoffError(f"{self.name} does not suit these rows: {obstacle}.")
        return on_logs(data, [0] if self.x else [], self.y)

    def _obstacle(self, data: Dataset) -> str | None:
        columns = data.schema.columns
        if [column.kind for column in columns] != ["number"] or not self.family.encoded:
            return "it is for a built-in family and one feature of numbers"
        if self.y and data.target.linked:
            return f"loss='{data.target.loss.name}' has a logarithmic link already"
        if (self.x and columns[0].log) or (self.y and data.target.log):
            return "already on a log scale"
        if self.x and (data.values <= 0).any():
            return f"'{columns[0].name}' is not always above 0"
        if self.y and (data.y <= 0).any():
            return "the target is not always above 0"
        return None

    def unsuited_to(self, data: Dataset) -> str | None:
        return self._obstacle(data) or self.family.unsuited_to(self.on_logs(data))

    def dimensions(self, data: Dataset) -> Space:
        return self.family.dimensions(self.on_logs(data))

    def path_class(self, problem: Problem) -> type[Path]:
        has_edf = self.family.offers(Smoother, problem) or self.family.offers(Iterative, problem)
        shares = self.family.offers(SharesFolds, problem)
        return SharingLogScalePath if has_edf and shares else LogScalePath

    def cautions(self, data: Dataset) -> list[Finding]:
        return self.family.cautions(self.on_logs(data))

    def params(self, candidate: Params) -> Params:
        return self.family.params(candidate)


class LogScalePath(Path):
    family: LogScale

    def __init__(
        self, family: LogScale, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        logged = family.on_logs(data)
        if options.train_weight:  # the logarithm of the target may have set the weights aside
            share = logged.weights.sum() / data.weights.sum()
            options = replace(options, train_weight=options.train_weight * share)
        self.inner = family.family.path(logged, candidates, options)
        self.failures = self.inner.failures

    def fit(self, rows: Ints | None = None) -> Logged:
        return Logged(self.inner.fit(rows), (0,) if self.family.x else (), self.family.y)

    def complexity(self) -> Floats:
        return self.inner.complexity()

    def deficient(self) -> Bools:
        return self.inner.deficient()


class SharingLogScalePath(LogScalePath):
    """It SharesFolds as the inner path does. It is Iterative, as exp is no linear smoother."""

    def working_edf(self) -> Floats:
        if isinstance(self.inner, Smoother):
            return self.inner.edf()
        assert isinstance(self.inner, Iterative)
        return self.inner.working_edf()

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        assert isinstance(self.inner, SharesFolds)
        for piece in self.inner.held_out(folds):
            with np.errstate(over="ignore"):
                own = np.exp(piece.predictions) if self.family.y else piece.predictions
            yield piece._replace(predictions=own)
