"""The mean of the k nearest neighbours."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params, blocks
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.abilities import SmootherRows
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.output import shrunk_to_constant
from tradeoff.families.path import FitOptions, Fits, HeldOut, Path
from tradeoff.families.scaling import Scaling, middle
from tradeoff.losses.loss import Deviance
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import allowed_threads
from tradeoff.search.space import Range, Space

MOST_PAIRS = 500_000_000  # rows × k
K = Hyperparameter("k", least=1, integer=True, points=100, by_ratio=True, stiffens=True)
_MOST_DEFAULT_K = 100
_TIE_BREAK = 1e-6  # the jitter that breaks ties, as a share of the typical distance between rows
_THREADED_ROWS = 500  # in a smaller query, threads cost more than they save
_LEAST_BLOCK = 64  # rows; each may have very many neighbours


@dataclass(frozen=True, repr=False)
class Neighbors(Family):
    """The weighted mean of the nearest rows. The seed orders rows that are equally near.

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    k
        How many rows are averaged.
    standardize
        Whether distances count standard deviations, rather than each feature's own units.

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit([0, 1, 5], [2, 4, 9], Neighbors(k=2)).predict([0.4])
    array([3.])
    """

    kind: ClassVar[str] = "neighbors"
    losses: ClassVar[type] = Deviance
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (K,)
    main_hyperparameter: ClassVar[str] = "k"
    swept: ClassVar[tuple[str, ...]] = ("k",)

    k: Values = None
    _: KW_ONLY
    standardize: bool = True

    def dimensions(self, data: Dataset) -> Space:
        space = K.space(self.k, Range(1, int(np.clip(len(data) // 3, 1, _MOST_DEFAULT_K))))
        if (top := min(max(space["k"].grid), len(data))) * len(data) > MOST_PAIRS:
            raise TradeoffError(
                f"{top:,} neighbours for each of {len(data):,} rows is past the limit of "
                f"{MOST_PAIRS:,} pairs. Lower k."
            )
        return space

    def path_class(self, problem: Problem) -> type[Path]:
        return ShrunkNeighborsPath if problem.target.linked else NeighborsPath


@dataclass(frozen=True, eq=False)
class NeighborsPredictor:
    """The `points` have one extra coordinate, too small to do more than break ties."""

    scaling: Scaling
    points: Floats
    y: Floats  # less the offset
    weights: Floats
    offset: Floats
    ks: Ints  # one for each candidate, or a single number

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, leafsize=32)

    def nearest(self, X: Floats, count: int) -> Ints:
        """(rows, count), nearest first."""
        count, places = min(count, len(self.points)), np.pad(self.scaling(X), ((0, 0), (0, 1)))
        found = self._tree.query(
            places, count, workers=allowed_threads() if len(X) > _THREADED_ROWS else 1
        )[1]
        return found.reshape(len(X), count).astype(np.int32)

    def means(self, near: Ints) -> Floats:
        """NaN where k is more than the rows."""
        last = np.minimum(self.ks, near.shape[1]) - 1
        weights = self.weights[near]
        sums = (self.y[near] * weights[:, :, None]).cumsum(axis=1)[:, last]
        means = sums / weights.cumsum(axis=1)[:, last][..., None] + self.offset
        return np.where((self.ks > near.shape[1])[..., None], np.nan, means)

    def predict(self, X: Floats) -> Floats:
        top = int(self.ks.max())
        spans = list(blocks(len(X), top * self.y.shape[1], _LEAST_BLOCK)) or [slice(0)]
        return np.concatenate([self.means(self.nearest(X[span], top)) for span in spans])

    def predictor(self, candidate: int) -> "NeighborsPredictor":
        return replace(self, ks=np.array(self.ks[candidate]))


class NeighborsPath(Path):
    """One query, a little deeper than the largest k, serves the whole fit and every fold."""

    def __init__(
        self, family: Neighbors, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        scaling, ks = Scaling.of(data, family.standardize), self.values_of("k").astype(int)
        points, offset = scaling(data.matrix), middle(data.y)
        spreads = points.std(axis=0)
        crowding = min(1, 1000 / len(data)) ** (1 / len(spreads))  # many rows lie closer together
        spacing = spreads[spreads > 0].min(initial=1) * crowding
        ties = _TIE_BREAK * spacing * np.sqrt(stream(options.seed, "ties").random((len(data), 1)))
        self.whole = NeighborsPredictor(
            scaling, np.hstack([points, ties]), data.y - offset, data.weights, offset, ks
        )
        self._refuse_past(len(data))

    def _refuse_past(self, rows: int) -> None:
        for index in np.flatnonzero(self.whole.ks > rows).tolist():
            self.failures[index] = f"k is more than the {rows:,} rows to train on"

    def fit(self, rows: Ints | None = None) -> NeighborsPredictor:
        if rows is None:
            return self.whole
        self._refuse_past(len(rows))
        whole = self.whole
        return replace(
            whole, points=whole.points[rows], y=whole.y[rows], weights=whole.weights[rows]
        )

    @cached_property
    def near(self) -> Ints:
        """Each row's nearest rows, with enough to spare for those that its fold holds out."""
        depth, X = int(self.whole.ks.max() * 1.2) + 5, self.data.matrix
        return np.vstack([self.whole.nearest(X[span], depth) for span in blocks(len(X), 4)])

    def _spans(self, rows: int) -> Iterator[slice]:
        return blocks(rows, self.near.shape[1] * self.data.y.shape[1], _LEAST_BLOCK)

    def edf(self) -> Floats:
        weights, last = self.data.weights, np.minimum(self.whole.ks, len(self.data)) - 1
        trace = np.zeros(self.near.shape[1])
        for span in self._spans(len(weights)):
            near = self.near[span]
            own = np.logical_or.accumulate(
                near == np.arange(span.start, span.stop)[:, None], axis=1
            )
            trace += weights[span] @ (own / weights[near].cumsum(axis=1))
        return trace[last]

    def row_space(self) -> None:
        return None

    def smoother_rows(self, at: Dataset) -> Iterator[SmootherRows]:
        from scipy.sparse import csr_array

        X, top = self.inputs(at), min(int(self.whole.ks.max()), len(self.data))
        for span in blocks(len(X), top, _LEAST_BLOCK):
            near = self.whole.nearest(X[span], top)
            weights = self.data.weights[near]
            for candidate, k in enumerate(self.whole.ks.tolist()):
                if k <= top:
                    shares = weights[:, :k] / weights[:, :k].sum(axis=1, keepdims=True)
                    parts = shares.ravel(), near[:, :k].ravel(), k * np.arange(len(near) + 1)
                    matrix = csr_array(parts, shape=(len(near), len(self.data)))
                    yield SmootherRows(candidate, span, matrix)

    def complexity(self) -> Floats:
        return len(self.data) / self.values_of("k")

    def training_predictions(self) -> Iterator[tuple[Ints, Floats]]:
        for span in self._spans(len(self.data)):
            yield np.arange(span.start, span.stop), self.whole.means(self.near[span])

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if folds.trains is not None:
            yield from self.refit_folds(folds)
            return
        data, homes = self.data, np.arange(len(self.data))  # each row's fold
        if not folds.one_by_one:
            for fold, test in enumerate(folds.tests):
                homes[test] = fold
        for fold, test in enumerate([np.arange(len(data))] if folds.one_by_one else folds.tests):
            trained = len(data) - (1 if folds.one_by_one else len(test))
            self._refuse_past(trained)
            top, short = min(int(self.whole.ks.max()), trained), []
            for span in self._spans(len(test)):
                rows = test[span]
                near = self.near[rows]
                usable = homes[near] != homes[rows, None]
                ranks = usable.cumsum(axis=1)
                enough = ranks[:, -1] >= top
                kept = near[usable & (ranks <= top) & enough[:, None]].reshape(-1, top)
                yield HeldOut(fold, rows[enough], self.whole.means(kept))
                short.append(rows[~enough])
            # Rows with too few neighbours outside their own fold need a query of their own.
            if len(rest := np.concatenate(short)):
                for piece in self.predict_in_blocks(self.fit(folds.train(fold)), data, rest):
                    yield HeldOut(fold, *piece)


class ShrunkNeighborsPath(Path):
    """For classes and counts. It is no linear smoother, and refits every fold."""

    def __init__(
        self, family: Neighbors, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.plain = NeighborsPath(family, data, candidates, options)
        self.failures = self.plain.failures

    def complexity(self) -> Floats:
        return self.plain.complexity()

    def fit(self, rows: Ints | None = None) -> Fits:
        return shrunk_to_constant(self.plain.fit(rows), self.data, rows, self.values_of("k"))
