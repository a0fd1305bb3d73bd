"""Cubic smoothing splines, added up over the features."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import ClassVar

import numpy as np
from scipy.linalg import block_diag

from tradeoff.base.blocks import blocks
from tradeoff.base.errors import TradeoffError, whole_number
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, by_feature
from tradeoff.families.hyper import FeatureValues, Hyper
from tradeoff.families.linear import Run, Summary
from tradeoff.families.path import Setting, by_name
from tradeoff.families.penalty_gradient import DifferentiablePath
from tradeoff.families.scaling import count_distinct
from tradeoff.families.spline_basis import SplineBasis, place_knots
from tradeoff.linalg.gram import Gram
from tradeoff.linalg.splines import penalty_for, unit_roughness
from tradeoff.search.space import Dimension, Range, Space

MOST_KNOTS = 3_000
DF = Hyper("df", least=2, by_feature=True, points=40)


@dataclass(frozen=True, repr=False)
class Spline(Family):
    """A smoothing spline for each numeric feature, linear beyond the data, and linear terms for
    categories.

    `df` is the trace of one feature's own smoother, intercept included, so 2 is a straight line.
    `knots` is their number for each feature, or "all" for one at every distinct value.
    """

    kind: ClassVar[str] = "spline"
    hypers: ClassVar[tuple[Hyper, ...]] = (DF,)
    complexity: ClassVar[str] = "df"
    swept: ClassVar[tuple[str, ...]] = ("df",)
    smoother: ClassVar[bool] = True
    shares_folds: ClassVar[bool] = True
    leaves_one_out: ClassVar[bool] = True

    df: FeatureValues = None
    _: KW_ONLY
    knots: int | str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.knots not in (None, "all"):
            whole_number("knots, unless it is 'all',", self.knots, 3)

    def knot_count(self, data: Dataset) -> int:
        if self.knots == "all":
            return len(data)
        curved = int(data.encoder.continuous.sum())
        return int(self.knots or (100 if curved < 2 else np.clip(320 // curved, 5, 20)))

    def dimensions(self, data: Dataset) -> Space:
        count, curved = self.knot_count(data), np.flatnonzero(data.encoder.continuous)
        distinct = [count_distinct(data.matrix[:, index], count + 1) for index in curved]
        if (total := sum(min(number, count) for number in distinct)) > MOST_KNOTS:
            raise TradeoffError(
                f"These splines need {total:,} knots in all, past the limit of {MOST_KNOTS:,}. "
                "Give fewer knots, or use fewer features."
            )
        most = min(count, max(distinct, default=2))
        # Through the mean at each value is a fair fit, if the values are few and repeated.
        repeated = len(curved) == 1 and most < min(count, len(data) / 2)
        reach = most if repeated else 0.7 * most
        top = max(2.0, min(reach, 2 + 0.5 * len(data) / max(len(curved), 1), 50))
        default = Range(2, top, log=True)
        if by_feature(self, DF):
            names = [data.schema.names[source] for source in data.encoder.sources[curved]]
            space = DF.space_by_feature(self.df, data.schema, names, default)
        elif self.df is None and len(curved) > 1:
            space = Hyper("df", least=2, points=10).space(None, default)
        else:
            space = DF.space(self.df, default)
            if repeated:
                space["df"] = replace(space["df"], limits=(2, most))
        asked = max((max(dimension.grid) for dimension in space.values()), default=2)
        if asked > count and max(distinct, default=0) > count:
            raise TradeoffError(f"df {asked:g} needs more than {count} knots. Raise knots.")
        return space

    def gradient_obstacle(self, data: Dataset) -> None:
        return None

    def for_gradient(self, data: Dataset) -> "Spline":
        """A range of df becomes one for each term."""
        interval = self.dimensions(data).get("df", Dimension((0,))).interval
        curved = data.encoder.sources[data.encoder.continuous]
        if interval is None or len(curved) < 2:
            return self
        return replace(self, df={data.schema.names[source]: interval for source in curved})

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "SplinePath":
        return SplinePath(self, data, candidates, setting)


class SplinePath(DifferentiablePath):
    """One feature has all its penalties from one factorisation. With several, a `df` weighs them
    differently, so each takes a small Cholesky factorisation of the same summary.
    """

    def __init__(
        self, family: Spline, data: Dataset, candidates: list[Params], setting: Setting
    ) -> None:
        X, encoder = data.matrix, data.encoder
        lows, spans = X.min(axis=0), np.ptp(X, axis=0)
        spans[spans == 0] = 1
        knots = {
            index: place_knots((X[:, index] - lows[index]) / spans[index], family.knot_count(data))
            for index in np.flatnonzero(encoder.continuous)
        }
        knots = {index: places for index, places in knots.items() if len(places) > 2}
        self.spline = SplineBasis(lows, spans, np.array([*knots], dtype=int), (*knots.values(),))
        self.names = [data.schema.names[encoder.sources[index]] for index in knots]

        lines = np.eye(1 + len(lows))
        lines[0, 1:] = -(data.mean(X) - lows) / spans * encoder.continuous
        transform = block_diag(lines, *map(unit_roughness, knots.values()))
        # For each column of the model, the number of its curved feature; -1 for the lines.
        counts = [len(lines), *(len(places) - 2 for places in knots.values())]
        self.owners = np.repeat(np.arange(-1, len(knots)), counts)
        discrete = np.zeros(len(self.owners), dtype=bool)
        discrete[: len(lines)] = np.append(True, ~encoder.continuous)
        redundant = int(encoder.redundant.sum())
        super().__init__(
            data,
            candidates,
            setting,
            self.spline,
            discrete,
            redundant=redundant,
            transform=transform,
        )

    def summarise(self, rows: Ints, kind: type[Summary] | None = None) -> Summary:
        """With many knots for few features, nearly all of a row is zero."""
        filled = 1 + len(self.spline.lows) + 5 * len(self.names)
        if (kind or self.kind) is not Gram or self.spline.width < 10 * filled or len(rows) < 2_000:
            return super().summarise(rows, kind)
        assert self.transform is not None
        pieces = (self._sparse_gram(rows[block]) for block in blocks(len(rows), filled))
        return reduce(add, pieces).transformed(self.transform)

    def _sparse_gram(self, rows: Ints) -> Gram:
        design, roots = (
            self.spline.sparse_rows(self.data.matrix[rows]),
            np.sqrt(self.data.weights[rows]),
        )
        design.data *= np.repeat(roots, len(design.data) // len(rows))
        y = (self.data.y[rows] - self.offset) * roots[:, None]
        return Gram((design.T @ design).toarray(), design.T @ y, np.square(y).sum(axis=0))

    @cached_property
    def strengths(self) -> list[Floats]:
        """For each curved feature, how strongly the data hold each bend against the penalty."""
        found = []
        for term, column in enumerate(self.spline.curved):
            columns = np.append([0, 1 + column], np.flatnonzero(self.owners == term))
            found.append(self.whole.strengths(columns, free=2))
        return found

    def penalties(self, candidates: list[Params]) -> Floats:
        """(candidates, curved features). A feature with few values gets the most df it can have."""
        dfs = np.array([DF.by_column(candidate, self.names) for candidate in candidates])
        slack = 0.01 if len(self.names) > 1 else 0  # keeps a sum of terms determined
        found = np.empty(dfs.shape)
        for term, strengths in enumerate(self.strengths):
            freedom = np.minimum(dfs[:, term] - 2, len(strengths) - slack)
            found[:, term] = penalty_for(strengths, freedom)
        return found

    def use_roots(self) -> None:
        super().use_roots()
        self.__dict__.pop("strengths", None)

    def forget_fits(self) -> None:
        super().forget_fits()
        self.__dict__.pop("_penalties", None)

    def penalty(self) -> Floats:
        """At df 2 the penalty is infinite and has no slope, so this stops just short of it."""
        [candidate] = self.candidates
        inside = {name: max(df, 2 + 1e-6) for name, df in candidate.items()}
        return np.append(self.penalties([inside])[0], 0)[self.owners]

    def by_hyperparameter(self, slopes: Floats) -> Params:
        [candidate], penalty = self.candidates, self.penalty()
        dfs, found = DF.by_column(candidate, self.names), np.zeros(len(self.names))
        for term, strengths in enumerate(self.strengths):
            own = self.owners == term
            shares = strengths / (strengths + penalty[own][0])
            if dfs[term] - 2 < len(strengths) - 0.01:  # past that, df is capped
                found[term] = -slopes[own].sum() * dfs[term] / (shares @ (1 - shares))
        return dict.fromkeys(candidate, 0.0) | by_name("df", self.names, found, candidate)

    @cached_property
    def _penalties(self) -> Floats:
        return self.penalties(self.candidates)

    def solve(self, summary: Summary) -> list[Run]:
        order = np.arange(len(self.candidates))
        if len(self.names) < 2:
            alphas = self._penalties[:, 0] if self.names else np.ones(len(order))
            return self.penalised(summary, order, self.owners + 1.0, alphas)
        return [
            run
            for index, each in zip(order[:, None], self._penalties, strict=True)
            for run in self.penalised(summary, index, np.append(each, 0)[self.owners], np.ones(1))
        ]
