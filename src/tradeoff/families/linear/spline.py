"""Cubic smoothing splines, added up over the features."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import reduce
from operator import add
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.linalg import block_diag

from tradeoff.base.arrays import Floats, Ints, Params, blocks
from tradeoff.base.errors import TradeoffError, one_of, whole_number
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding.encoder import DERIVED, VALUE
from tradeoff.families.family import Problem
from tradeoff.families.hyperparameter import FeatureValues, Hyperparameter, by_column_name
from tradeoff.families.linear.design import Penalty, SufficientStats, TunableDesign, Unfit
from tradeoff.families.linear.family import LinearFamily
from tradeoff.families.linear.gradient import DifferentiablePath
from tradeoff.families.linear.likelihood import LikelihoodPath, information, linear_predictors
from tradeoff.families.linear.spline_basis import SplineBasis, place_knots
from tradeoff.families.linear.spline_monotone import MonotonePath, monotone_normals
from tradeoff.families.output import CappedPath
from tradeoff.families.path import FitOptions, Path
from tradeoff.families.scaling import count_distinct
from tradeoff.search.space import Dimension, Range, Space
from tradeoff.solvers.splines import penalty_for, unit_roughness
from tradeoff.solvers.squares.gram import Gram

MOST_KNOTS = 3_000  # the total over all features, at which each fold takes seconds to factorise
_LONE_KNOTS = 100  # for one feature: so many that the penalty alone sets the smoothness
_SHARED_KNOTS = 320  # the total for several features, which keeps each factorisation quick
_MOST_DEFAULT_FEATURES = 64  # at five knots each, they use up the default number of knots
# Under any loss but squared error the rows hold less information. Several features then get a grid
# that ends at this df, and has _GLM_POINTS values.
_GLM_DF = 8
_GLM_POINTS = 6
_MOST_DEFAULT_FITTED = 1_500  # with more coefficients over all classes, a path takes many seconds
_SPARSE_ROWS = 2_000  # with fewer, a dense product is quicker
# Each of several terms stays this far below its most df. The slight penalty keeps their sum
# identifiable.
_DF_SHORT_OF_ALL = 0.01
DF = Hyperparameter("df", least=2, by_feature=True, points=40)

Direction = Literal["increasing", "decreasing"]
_SIGNS = {"increasing": 1, "decreasing": -1}


@dataclass(frozen=True, repr=False)
class Spline(LinearFamily):
    """An additive model: a cubic smoothing spline for each numeric feature.

    Each is linear beyond the data, and categories enter linearly.

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    df
        The degrees of freedom of one feature's curve, intercept included, so that 2 is a straight
        line. A dict by column gives each feature its own.
    knots
        Their number for each feature, or "all" for one at every distinct value.
    monotone
        "increasing" or "decreasing" keeps the curve of every numeric feature from turning back,
        beyond the data too. A dict by column does so for those that it names. `df` is then what
        the curve would have without the constraint. For two classes it concerns the second.
    bounded
        Whether it stays near the range of the training targets, however far out a cell lies, as in
        the default comparison with several features. A trend in time still goes on.

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit([0, 1, 2, 3, 4], [0, 1, 4, 9, 16], Spline(df=2)).predict([2]).round(6)
    array([6.])
    """

    kind: ClassVar[str] = "spline"
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (DF,)
    main_hyperparameter: ClassVar[str] = "df"
    swept: ClassVar[tuple[str, ...]] = ("df",)

    df: FeatureValues = None
    _: KW_ONLY
    knots: int | str | None = None
    monotone: Direction | Mapping[Any, Direction] | None = None
    bounded: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.knots not in (None, "all"):
            whole_number("knots, unless it is 'all',", self.knots, 3)
        if isinstance(self.monotone, Mapping):
            for direction in self.monotone.values():
                one_of("direction for monotone", direction, list(_SIGNS))
            object.__setattr__(self, "monotone", dict(self.monotone) or None)
        elif self.monotone is not None:
            one_of("direction for monotone", self.monotone, list(_SIGNS))

    def columns_named(self) -> set[object]:
        named = self.monotone if isinstance(self.monotone, Mapping) else ()
        return super().columns_named() | set(named)

    def directions(self, data: Dataset) -> dict[int, int]:
        """1 or -1 for each column of the matrix along which it is monotone."""
        encoder, names = data.encoder, data.schema.names
        if len(data.target.classes) > 2:
            raise TradeoffError(
                f"monotone needs an order, and the {len(data.target.classes)} classes have none. "
                "Leave it out, or merge them into two."
            )
        if isinstance(self.monotone, Mapping):
            wanted = by_column_name("monotone", self.monotone, data.schema, names)
        else:
            wanted = {names[k]: self.monotone for k in encoder.sources[encoder.continuous]}
        if not wanted:
            raise TradeoffError(
                "monotone needs a numeric feature, and there is none. Leave it out."
            )
        found = {}
        for name, direction in wanted.items():
            if name not in names:  # it was left out, so nothing changes along it
                continue
            own = np.flatnonzero(encoder.sources == names.index(name))
            if encoder.roles[own[0]] != VALUE or DERIVED in encoder.roles[own]:
                raise TradeoffError(
                    f"A spline cannot be monotone in '{name}', which is a category or a date with "
                    "a calendar. Give it as numbers, or name only other columns in monotone."
                )
            found[int(own[0])] = _SIGNS[direction]
        return found

    def knot_count(self, data: Dataset) -> int:
        if self.knots == "all":
            return len(data)
        if self.knots:
            return int(self.knots)
        curved = int(data.curved.sum())
        shared = _SHARED_KNOTS // linear_predictors(data)
        return _LONE_KNOTS if curved < 2 else int(np.clip(shared // curved, 5, 20))

    def dimensions(self, data: Dataset) -> Space:
        if self.monotone:
            self.directions(data)
        count, curved = self.knot_count(data), np.flatnonzero(data.curved)
        distinct = [count_distinct(data.matrix[:, index], count + 1) for index in curved]
        if (total := sum(min(number, count) for number in distinct)) > MOST_KNOTS:
            raise TradeoffError(
                f"These splines need {total:,} knots in all, past the limit of {MOST_KNOTS:,}. "
                "Give fewer knots, or use fewer features."
            )
        most = min(count, max(distinct, default=2))
        # If the values are few and repeated, a curve through the mean at each is a fair fit.
        repeated = len(curved) == 1 and most < min(count, len(data) / 2)
        reach = most if repeated else 0.7 * most
        top = max(2.0, min(reach, 2 + 0.5 * len(data) / max(len(curved), 1), 50))
        if not data.target.squared:
            top = min(top, _GLM_DF if len(curved) > 1 else 3 * _GLM_DF)
        default = Range(2, top, log=True)
        if isinstance(self.df, dict):
            numeric = data.encoder.sources[data.encoder.continuous]
            names = [data.schema.names[source] for source in numeric]
            space = DF.space_by_feature(self.df, data.schema, names, default)
        elif self.df is None and (self.monotone or not data.target.squared):
            # Each df is a fit of its own.
            points = _GLM_POINTS if len(curved) > 1 else 2 * _GLM_POINTS
            space = Hyperparameter("df", least=2, points=points).space(None, default)
        elif self.df is None and len(curved) > 1:
            space = Hyperparameter("df", least=2, points=10).space(None, default)
        else:
            space = DF.space(self.df, default)
            if repeated:
                space["df"] = replace(space["df"], limits=(2, most))
        asked = max((max(dimension.grid) for dimension in space.values()), default=2)
        if asked > count and max(distinct, default=0) > count:
            raise TradeoffError(f"df {asked:g} needs more than {count} knots. Raise knots.")
        return space

    def unsuited_to(self, data: Dataset) -> str | None:
        curved = int(data.curved.sum())
        if not curved:
            return "no numeric feature"
        if curved > _MOST_DEFAULT_FEATURES:
            return f"over {_MOST_DEFAULT_FEATURES} numeric features"
        if (curved * 5 + len(data.encoder.sources)) * linear_predictors(
            data
        ) > _MOST_DEFAULT_FITTED and data.target.classes:
            return "too many features times classes"
        if len(data) < 2 * len(data.encoder.sources) + 2:
            return "under 2 rows a column"
        return None

    def for_gradient(self, data: Dataset) -> "Spline":
        """A range of df becomes one for each term."""
        interval = self.dimensions(data).get("df", Dimension((0,))).interval
        curved = data.encoder.sources[data.encoder.continuous]
        if interval is None or len(curved) < 2:
            return self
        return replace(self, df={data.schema.names[source]: interval for source in curved})

    def design(
        self, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> "SplineDesign":
        design = SplineDesign(data, self.knot_count(data))
        if self.monotone:
            design.normals = monotone_normals(design, self.directions(data))
        return design

    def path_class(self, problem: Problem) -> type[Path]:
        if not problem.target.squared:
            return _CappedLikelihoodPath if self.bounded else LikelihoodPath
        if self.monotone:
            return _CappedMonotonePath if self.bounded else MonotonePath
        return _CappedSquaresPath if self.bounded else DifferentiablePath


class _CappedSquaresPath(CappedPath, DifferentiablePath): ...


class _CappedLikelihoodPath(CappedPath, LikelihoodPath): ...


class _CappedMonotonePath(CappedPath, MonotonePath): ...


class SplineDesign(TunableDesign):
    """The constant and a line for each column, all free, and then each curved feature's bends.

    The bends are scaled so that their roughness is the sum of their squared coefficients.
    """

    basis: SplineBasis

    def __init__(self, data: Dataset, knot_count: int) -> None:
        X, encoder = data.matrix, data.encoder
        lows, spans = X.min(axis=0), np.ptp(X, axis=0)
        spans[spans == 0] = 1
        knots = {
            index: place_knots((X[:, index] - lows[index]) / spans[index], knot_count)
            for index in np.flatnonzero(data.curved)
        }
        knots = {index: places for index, places in knots.items() if len(places) > 2}
        self.names = [data.schema.names[encoder.sources[index]] for index in knots]

        lines = np.eye(1 + len(lows))
        lines[0, 1:] = np.where(data.curved, -(data.mean(X) - lows) / spans, 0)
        # For each column of the model, the number of its curved feature; -1 for the lines.
        counts = [len(lines), *(len(places) - 2 for places in knots.values())]
        self.owners = np.repeat(np.arange(-1, len(knots)), counts)
        discrete = np.zeros(len(self.owners), dtype=bool)
        discrete[: len(lines)] = np.append(True, ~data.curved)
        self._eigenvalues_of: tuple[SufficientStats, list[Floats]] | None = None
        super().__init__(
            data,
            SplineBasis(lows, spans, np.array([*knots], dtype=int), (*knots.values(),)),
            discrete,
            redundant=int(encoder.redundant.sum()),
            transform=block_diag(lines, *map(unit_roughness, knots.values())),
        )

    def quick_gram(self, rows: Ints, y: Floats, weights: Floats | None) -> Gram | None:
        """With many knots for few features, nearly all of a row is zero."""
        filled = 1 + len(self.basis.lows) + 5 * len(self.names)
        if self.basis.width < 10 * filled or len(rows) < _SPARSE_ROWS:
            return None
        roots = np.ones(len(rows)) if weights is None else np.sqrt(weights)
        spans = blocks(len(rows), filled)
        return reduce(add, (self._sparse_gram(rows[s], y[s], roots[s]) for s in spans))

    def _sparse_gram(self, rows: Ints, y: Floats, roots: Floats) -> Gram:
        columns = self.basis.sparse_rows(self.data.matrix[rows])
        columns.data *= np.repeat(roots, len(columns.data) // len(rows))
        y = y * roots[:, None]
        return Gram((columns.T @ columns).toarray(), columns.T @ y, np.square(y).sum(axis=0))

    def _eigenvalues(self, whole: SufficientStats) -> list[Floats]:
        """For each curved feature, the Demmler-Reinsch eigenvalues: data against penalty."""
        if self._eigenvalues_of is None or self._eigenvalues_of[0] is not whole:
            found = []
            for term, column in enumerate(self.basis.curved):
                columns = np.append([0, 1 + column], np.flatnonzero(self.owners == term))
                found.append(whole.eigenvalues(columns, free=2))
            self._eigenvalues_of = whole, found
        return self._eigenvalues_of[1]

    def _alphas(self, candidates: list[Params], whole: SufficientStats) -> Floats:
        """(candidates, curved features). A feature with few values gets the most df it can have."""
        dfs = np.array([DF.by_column(candidate, self.names) for candidate in candidates])
        short = _DF_SHORT_OF_ALL if len(self.names) > 1 else 0
        found = np.empty(dfs.shape)
        for term, eigenvalues in enumerate(self._eigenvalues(whole)):
            bends = np.minimum(dfs[:, term] - 2, len(eigenvalues) - short)
            found[:, term] = penalty_for(eigenvalues, bends)
        return found * information(self.data)

    def _by_column(self, alphas: Floats) -> Floats:
        """From an alpha for each curved feature to one for each column, with 0 for the lines."""
        return np.append(alphas, 0)[self.owners]

    def penalties(self, candidates: list[Params], whole: SufficientStats) -> list[Penalty | Unfit]:
        """With several curved features, each `df` weighs them differently against each other."""
        order, alphas = np.arange(len(candidates)), self._alphas(candidates, whole)
        if len(self.names) < 2:
            bends = np.where(self.owners >= 0, 1.0, 0.0)
            return [Penalty(order, bends, alphas[:, 0] if self.names else np.ones(len(order)))]
        return [
            Penalty(place, self._by_column(own), np.ones(1))
            for place, own in zip(order[:, None], alphas, strict=True)
        ]

    def diagonal(self, candidate: Params, whole: SufficientStats) -> Floats:
        """At df 2 the penalty is infinite and has no slope, so this stops just short of it."""
        inside = {name: max(df, 2 + 1e-6) for name, df in candidate.items()}
        return self._by_column(self._alphas([inside], whole)[0])

    def by_hyperparameter(
        self, slopes: Floats, candidate: Params, whole: SufficientStats
    ) -> Params:
        penalty = self.diagonal(candidate, whole)
        dfs, found = DF.by_column(candidate, self.names), np.zeros(len(self.names))
        for term, eigenvalues in enumerate(self._eigenvalues(whole)):
            own = self.owners == term
            shares = eigenvalues / (eigenvalues + penalty[own][0])
            if dfs[term] - 2 < len(eigenvalues) - _DF_SHORT_OF_ALL:  # past that, df is capped
                found[term] = -slopes[own].sum() * dfs[term] / (shares @ (1 - shares))
        return dict.fromkeys(candidate, 0.0) | DF.slopes_by_key(candidate, self.names, found)
