"""Random forests."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.output import shrunk_to_constant
from tradeoff.families.path import Fits, Path
from tradeoff.families.trees.boosting import MIN_LEAF
from tradeoff.families.trees.ensemble import (
    MAX_FEATURES,
    Tree,
    TreesPath,
    TreesPredictor,
    unsuited_to_trees,
)
from tradeoff.losses.loss import Deviance
from tradeoff.runtime.seeds import small_seed
from tradeoff.search.space import Space

TREES = Hyperparameter("trees", least=1, most=10_000, integer=True, points=10, averages=True)
FULL_SIZE = 100  # the trees of a final fit
COMPARING_SIZE = 25  # the trees of a fit that only ranks candidates
_MOST_DEFAULT_ROWS = 20_000  # with more, boosting is as good and far quicker


@dataclass(frozen=True, repr=False)
class Forest(Family):
    """A random forest: the mean of deep trees, each grown on a bootstrap sample of the rows.

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    trees
        Their number. Left out, it is 100: `select` compares smaller forests, then grows this one.
    min_leaf
        The fewest rows in a leaf. With 1, the training rows can be read from the model.
    max_features
        The share of the columns among which each split chooses.

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit(range(40), [0] * 20 + [8] * 20, Forest(20, 1)).predict([35]).round(3)
    array([8.])
    """

    kind: ClassVar[str] = "forest"
    losses: ClassVar[type] = Deviance
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (TREES, MIN_LEAF, MAX_FEATURES)
    main_hyperparameter: ClassVar[str] = "min_leaf"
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

    def unsuited_to(self, data: Dataset) -> str | None:
        too_many = f"over {_MOST_DEFAULT_ROWS:,} rows" if len(data) > _MOST_DEFAULT_ROWS else None
        return unsuited_to_trees(data) or too_many

    def path_class(self, problem: Problem) -> type[Path]:
        return ForestPath


class ForestPath(TreesPath):
    """The largest forest holds all the smaller ones."""

    def complexity(self) -> Floats:
        trees = [candidate.get("trees", FULL_SIZE) for candidate in self.candidates]
        return np.array(trees) * len(self.data) / self.values_of("min_leaf")

    def fit(self, rows: Ints | None = None) -> Fits:
        default = COMPARING_SIZE if self.options.comparing else FULL_SIZE
        sizes = [candidate.get("trees", default) for candidate in self.candidates]
        fits = ForestFits(self, self._grown(rows, max(sizes)), np.array(sizes))
        # Trees overlap, so a forest averages far fewer rows than trees × leaf size.
        return shrunk_to_constant(
            fits, self.data, rows, np.sqrt(sizes) * self.candidates[0]["min_leaf"] * 4
        )

    def _grown(self, rows: Ints | None, count: int) -> list[Any]:
        """Every row is as likely to be drawn, and weights count in the splits and the leaves.

        scikit-learn's own forest draws rows by weight, so its trees never see the light ones.
        """
        from sklearn.tree import DecisionTreeRegressor

        X, y, weights = self.scaled_rows(rows)
        seeds = np.random.RandomState(small_seed(self.options.seed)).randint(2**31 - 1, size=count)
        trees = []
        for seed in seeds.tolist():
            drawn = np.random.RandomState(seed).randint(len(X), size=len(X), dtype=np.int32)
            counts = np.bincount(drawn, minlength=len(X))
            tree = DecisionTreeRegressor(
                min_samples_leaf=self.candidates[0]["min_leaf"],
                max_features=math.ceil(self.candidates[0]["max_features"] * X.shape[1]),
                random_state=seed,
            )
            trees.append(tree.fit(X, y, counts if weights is None else counts * weights).tree_)
        return trees


@dataclass(frozen=True)
class ForestFits:
    path: ForestPath
    trees: list[Any]
    sizes: Floats

    def predict(self, X: Floats) -> Floats:
        path = self.path
        cells = np.ascontiguousarray(path.cells(X))
        total = np.zeros((len(X), 1, len(path.offset)))
        out = np.empty((len(X), len(self.sizes), len(path.offset)))
        for done, tree in enumerate(self.trees, 1):
            total += tree.predict(cells).reshape(total.shape)
            out[:, np.flatnonzero(self.sizes == done)] = total / done
        return out * path.unit + path.offset

    def predictor(self, candidate: int) -> TreesPredictor:
        path, size = self.path, self.sizes[candidate]
        trees = [
            Tree(
                np.maximum(tree.feature, -1),
                tree.threshold,
                tree.children_left,
                tree.children_right,
                tree.value[:, :, 0] * (path.unit / size),
                sets={},
            )
            for tree in self.trees[:size]
        ]
        return TreesPredictor.of(path, trees, path.offset)
