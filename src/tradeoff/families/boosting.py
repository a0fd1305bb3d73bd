"""Gradient-boosted trees."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.types import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.hyper import Hyper, Values
from tradeoff.families.path import Setting
from tradeoff.families.trees import Tree, TreesPath, TreesPredictor, rounded
from tradeoff.runtime.seeds import small_seed
from tradeoff.search.space import Space

ROUNDS = Hyper("rounds", least=1, most=100_000, integer=True, points=30)
LEARNING_RATE = Hyper("learning_rate", positive=True, most=1, points=5)
LEAVES = Hyper("leaves", least=2, most=10_000, integer=True, points=5)
MIN_LEAF = Hyper("min_leaf", least=1, integer=True, points=5)


@dataclass(frozen=True, repr=False)
class Boosting(Family):
    """A sum of `rounds` trees, each of at most `leaves` leaves of at least `min_leaf` rows."""

    kind: ClassVar[str] = "boosting"
    hypers: ClassVar[tuple[Hyper, ...]] = (ROUNDS, LEARNING_RATE, LEAVES, MIN_LEAF)
    complexity: ClassVar[str] = "rounds"
    swept: ClassVar[tuple[str, ...]] = ("rounds",)

    rounds: Values = None
    learning_rate: Values = None
    leaves: Values = None
    min_leaf: Values = None

    def dimensions(self, data: Dataset) -> Space:
        rows = len(data)
        rounds = (5, 10, 15, 20, 30, 45, 70, 100, 140, 200, 300)
        return (
            ROUNDS.space(self.rounds, rounds[: 9 if rows < 500 else None], complete=True)
            | LEARNING_RATE.space(self.learning_rate, 0.1 if rows < 500 else 0.15)
            | LEAVES.space(self.leaves, int(np.clip(np.sqrt(rows) / 4, 4, 31)))
            | MIN_LEAF.space(self.min_leaf, int(np.clip(rows // 100, 5, 20)))
        )

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "BoostingPath":
        return BoostingPath(data, candidates, setting)


class BoostingPath(TreesPath):
    """The fit with the most rounds holds all the shorter ones."""

    def grow(self, X: Floats, y: Floats, weights: Floats | None) -> "BoostingFits":
        from sklearn.ensemble import HistGradientBoostingRegressor

        settings = {
            "max_iter": int(self.values_of("rounds").max()),
            "learning_rate": self.candidates[0]["learning_rate"],
            "max_leaf_nodes": self.candidates[0]["leaves"],
            "min_samples_leaf": self.candidates[0]["min_leaf"],
            "max_features": 0.5 if X.shape[1] > 3 else 1.0,
            "early_stopping": False,
            "random_state": small_seed(self.setting.seed),
        }
        with self.threads():
            grown = [HistGradientBoostingRegressor(**settings).fit(X, t, weights) for t in y.T]
        return BoostingFits(self, grown)


@dataclass(frozen=True)
class BoostingFits:
    path: BoostingPath
    regressors: list[Any]  # one for each target

    def predict(self, X: Floats) -> Floats:
        path, rounds = self.path, self.path.values_of("rounds")
        out = np.empty((len(X), len(rounds), len(self.regressors)))
        with path.threads():
            for target, regressor in enumerate(self.regressors):
                for done, sums in enumerate(regressor.staged_predict(rounded(path.scaling, X)), 1):
                    out[:, np.flatnonzero(rounds == done), target] = sums[:, None]
        return out * path.unit + path.offset

    def predictor(self, candidate: int) -> TreesPredictor:
        path, trees = self.path, list[Tree]()
        for unit, regressor in zip(np.eye(len(self.regressors)), self.regressors, strict=True):
            for [tree] in regressor._predictors[: path.candidates[candidate]["rounds"]]:
                nodes = tree.nodes
                features = np.where(nodes["is_leaf"], -1, nodes["feature_idx"].astype(int))
                values = np.outer(nodes["value"], unit * path.unit)
                trees.append(
                    (features, nodes["num_threshold"], nodes["left"], nodes["right"], values)
                )
        starts = np.array([each._baseline_prediction.item() for each in self.regressors])
        return TreesPredictor.of(path.scaling, trees, path.offset + starts * path.unit)
