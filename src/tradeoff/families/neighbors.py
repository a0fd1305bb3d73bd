"""The mean of the k nearest neighbours."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.blocks import blocks
from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.family import Family
from tradeoff.families.hyper import Hyper, Values
from tradeoff.families.path import HeldOut, Path, Setting, losses
from tradeoff.families.scaling import Scaling, middle
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import allowed_threads
from tradeoff.search.space import Range, Space

MOST_PAIRS = 500_000_000  # rows × k
K = Hyper("k", least=1, integer=True, points=100)


@dataclass(frozen=True, repr=False)
class Neighbors(Family):
    """The weighted mean of the `k` nearest rows. The seed orders rows that are equally near."""

    kind: ClassVar[str] = "neighbors"
    hypers: ClassVar[tuple[Hyper, ...]] = (K,)
    complexity: ClassVar[str] = "k"
    swept: ClassVar[tuple[str, ...]] = ("k",)
    smoother: ClassVar[bool] = True
    shares_folds: ClassVar[bool] = True
    leaves_one_out: ClassVar[bool] = True

    k: Values = None
    _: KW_ONLY
    standardize: bool = True

    def dimensions(self, data: Dataset) -> Space:
        space = K.space(self.k, Range(1, int(np.clip(len(data) // 3, 1, 100))))
        if (top := min(max(space["k"].grid), len(data))) * len(data) > MOST_PAIRS:
            raise TradeoffError(
                f"{top:,} neighbours for each of {len(data):,} rows is past the limit of "
                f"{MOST_PAIRS:,} pairs. Lower k."
            )
        return space

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "NeighborsPath":
        return NeighborsPath(self, data, candidates, setting)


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
        found = self._tree.query(places, count, workers=allowed_threads() if len(X) > 500 else 1)[1]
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
        spans = list(blocks(len(X), top * self.y.shape[1], 64)) or [slice(0)]
        return np.concatenate([self.means(self.nearest(X[span], top)) for span in spans])

    def predictor(self, candidate: int) -> "NeighborsPredictor":
        return replace(self, ks=np.array(self.ks[candidate]))


class NeighborsPath(Path):
    """One query, a little deeper than the largest k, serves the whole fit and every fold."""

    def __init__(
        self, family: Neighbors, data: Dataset, candidates: list[Params], setting: Setting
    ) -> None:
        super().__init__(data, candidates, setting)
        scaling, ks = Scaling.of(data, family.standardize), self.values_of("k").astype(int)
        points, offset = scaling(data.matrix), middle(data.y)
        spreads = points.std(axis=0)
        spacing = spreads[spreads > 0].min(initial=1) * min(1, 1000 / len(data)) ** (
            1 / len(spreads)
        )
        ties = 1e-6 * spacing * np.sqrt(stream(setting.seed, "ties").random((len(data), 1)))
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
        depth, X = int(self.whole.ks.max() * 1.2) + 5, self.data.matrix
        return np.vstack([self.whole.nearest(X[span], depth) for span in blocks(len(X), 4)])

    def _spans(self, rows: int) -> Iterator[slice]:
        return blocks(rows, self.near.shape[1] * self.data.y.shape[1], 64)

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

    def training_errors(self) -> Floats:
        data = self.data
        return sum(
            data.weights[span] @ losses(data.y[span, None] - self.whole.means(self.near[span]))
            for span in self._spans(len(data))
        ) + np.zeros(len(self.candidates))

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if folds.trains is not None:
            yield from super().held_out(folds)
            return
        data, homes = self.data, np.arange(len(self.data))
        for fold, test in enumerate([] if folds.one_by_one else folds.tests):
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
                yield HeldOut(
                    fold, rows[enough], data.y[rows[enough], None] - self.whole.means(kept)
                )
                short.append(rows[~enough])
            if len(rest := np.concatenate(short)):
                for piece in self.residuals(self.fit(folds.train(fold)), data, rest):
                    yield HeldOut(fold, *piece)
