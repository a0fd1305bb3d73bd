"""Random forests."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.types import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.boosting import MIN_LEAF
from tradeoff.families.family import Family
from tradeoff.families.hyper import Hyper, Values
from tradeoff.families.path import Setting
from tradeoff.families.trees import TreesPath, TreesPredictor, rounded
from tradeoff.runtime.seeds import small_seed
from tradeoff.search.space import Space

TREES = Hyper("trees", least=1, most=10_000, integer=True, points=10)
MAX_FEATURES = Hyper("max_features", positive=True, most=1, points=4)
FULL_SIZE, COMPARING_SIZE = 100, 25


@dataclass(frozen=True, repr=False)
class Forest(Family):
    """The mean of `trees` trees, whose splits each see the share `max_features` of the columns.

    Left out, `trees` is 100; `select` compares smaller forests, and then grows the full one.
    """

    kind: ClassVar[str] = "forest"
    hypers: ClassVar[tuple[Hyper, ...]] = (TREES, MIN_LEAF, MAX_FEATURES)
    complexity: ClassVar[str] = "min_leaf"
    swept: ClassVar[tuple[str, ...]] = ("trees",)

    trees: Values = None
    min_leaf: Values = None
    max_features: Values = None

    def dimensions(self, data: Dataset) -> Space:
        return (
            (TREES.space(self.trees) if self.trees else {})
            | MIN_LEAF.space(self.min_leaf, (1, 5, 20), complete=True)
            | MAX_FEATURES.space(self.max_features, 0.5)
        )

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "ForestPath":
        return ForestPath(data, candidates, setting)


class ForestPath(TreesPath):
    """The largest forest holds all the smaller ones."""

    def grow(self, X: Floats, y: Floats, weights: Floats | None) -> "ForestFits":
        from sklearn.ensemble import RandomForestRegressor

        default = COMPARING_SIZE if self.setting.comparing else FULL_SIZE
        sizes = [candidate.get("trees", default) for candidate in self.candidates]
        forest = RandomForestRegressor(
            max(sizes),
            min_samples_leaf=self.candidates[0]["min_leaf"],
            max_features=math.ceil(self.candidates[0]["max_features"] * X.shape[1]),
            random_state=small_seed(self.setting.seed),
            n_jobs=1,
        )
        with self.threads():
            forest.fit(X, y if y.shape[1] > 1 else y[:, 0], weights)
        return ForestFits(self, [each.tree_ for each in forest.estimators_], np.array(sizes))


@dataclass(frozen=True)
class ForestFits:
    path: ForestPath
    trees: list[Any]
    sizes: Floats

    def predict(self, X: Floats) -> Floats:
        path = self.path
        cells = np.ascontiguousarray(rounded(path.scaling, X))
        total = np.zeros((len(X), 1, len(path.offset)))
        out = np.empty((len(X), len(self.sizes), len(path.offset)))
        for done, tree in enumerate(self.trees, 1):
            total += tree.predict(cells).reshape(total.shape)
            out[:, np.flatnonzero(self.sizes == done)] = total / done
        return out * path.unit + path.offset

    def predictor(self, candidate: int) -> TreesPredictor:
        path, size = self.path, self.sizes[candidate]
        trees = [
            (
                np.maximum(tree.feature, -1),
                tree.threshold,
                tree.children_left,
                tree.children_right,
                tree.value[:, :, 0] * (path.unit / size),
            )
            for tree in self.trees[:size]
        ]
        return TreesPredictor.of(path.scaling, trees, path.offset)
