"""Gradient-boosted trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.output import on_link
from tradeoff.families.path import FitOptions, Path, Predictor
from tradeoff.families.stopping import StoppingPath
from tradeoff.families.trees import lightgbm_engine
from tradeoff.families.trees.cells import coded_columns
from tradeoff.families.trees.ensemble import (
    MAX_FEATURES,
    Tree,
    TreesPath,
    TreesPredictor,
    unsuited_to_trees,
)
from tradeoff.families.trees.goals import Goal, goals_under_loss
from tradeoff.families.trees.lightgbm_engine import LightGBMBooster
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.search.space import Space

ROUNDS = Hyperparameter("rounds", least=1, most=100_000, integer=True, points=30)
LEARNING_RATE = Hyperparameter("learning_rate", positive=True, most=1, points=5)
LEAVES = Hyperparameter("leaves", least=2, most=10_000, integer=True, points=5)
MIN_LEAF = Hyperparameter("min_leaf", least=1, integer=True, points=5, by_ratio=True, stiffens=True)

_DEFAULT_ROUNDS = tuple(np.unique(np.geomspace(5, 2_000, 26).round().astype(int)).tolist())
_DEFAULT_RATE = 0.1


@dataclass(frozen=True, repr=False)
class Boosting(Family):
    """Gradient boosting: a sum of small trees, each fitted to what the earlier ones missed.

    LightGBM grows the trees, each on a sample of the rows and columns.
    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    rounds
        The number of trees. Left out, trees are added until the held-out error stops falling.
    learning_rate
        The share of each tree's correction that is taken.
    leaves
        The most leaves in a tree.
    min_leaf
        The fewest rows in a leaf, as LightGBM infers them from the weights. Where some rows
        have far less weight than the rest, it is about the fewest between two splits of a column.
    max_features
        The share of the columns that each tree sees. Left out, it is 0.6 of four or more.

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit(range(20), [0] * 10 + [8] * 10, Boosting(100, 0.3, 2, 5)).predict([15]).round(3)
    array([8.])
    """

    kind: ClassVar[str] = "boosting"
    losses: ClassVar[type] = Loss
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (
        ROUNDS,
        LEARNING_RATE,
        LEAVES,
        MIN_LEAF,
        MAX_FEATURES,
    )
    main_hyperparameter: ClassVar[str] = "rounds"
    swept: ClassVar[tuple[str, ...]] = ("rounds",)

    rounds: Values = None
    learning_rate: Values = None
    leaves: Values = None
    min_leaf: Values = None
    max_features: Values = None

    def dimensions(self, data: Dataset) -> Space:
        if cause := lightgbm_engine.load_failure():
            raise TradeoffError(
                f"Boosting needs LightGBM, which could not be loaded ({cause}). On macOS, run: "
                "brew install libomp"
            )
        rows = len(data)
        return (
            ROUNDS.space(self.rounds, _DEFAULT_ROUNDS, complete=True)
            | LEARNING_RATE.space(self.learning_rate, _DEFAULT_RATE)
            | LEAVES.space(self.leaves, usual_leaves(rows))
            | MIN_LEAF.space(self.min_leaf, int(np.clip(rows // 150, 3, 20)))
            | (MAX_FEATURES.space(self.max_features) if self.max_features else {})
        )

    def unsuited_to(self, data: Dataset) -> str | None:
        if lightgbm_engine.load_failure():
            return "LightGBM could not be loaded; on macOS, run: brew install libomp"
        return unsuited_to_trees(data)

    def path_class(self, problem: Problem) -> type[Path]:
        return StoppingBoostingPath if self.rounds is None else BoostingPath


def usual_leaves(rows: int) -> int:
    """More rows can fill larger trees."""
    return int(np.clip(np.sqrt(rows) / 5, 4, 63))


class BoostingPath(TreesPath):
    """The fit with the most rounds holds all the shorter ones."""

    def __init__(
        self, family: Boosting, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.lengths = self.values_of("rounds").astype(int)
        self.coded = coded_columns(data.encoder)

    def complexity(self) -> Floats:
        return self.lengths * self.values_of("leaves")

    def start(self, rows: Ints | None) -> "BoostingFits":
        """The fits to these rows, with no trees yet."""
        cells, y, weights = self.scaled_rows(rows)
        if self.data.target.squared:
            start, unit = self.offset, self.unit
            goals = [Goal(each, SQUARED.lightgbm(1)) for each in y.T]
        else:
            start, unit, goals = goals_under_loss(self.data, slice(None) if rows is None else rows)
        boosters = [LightGBMBooster(self, self.candidates[0], cells, g, weights) for g in goals]
        return BoostingFits(self, boosters, start, unit)

    def fit(self, rows: Ints | None = None) -> "BoostingFits":
        fits = self.start(rows)
        fits.grow_to(int(self.lengths.max()))
        return fits


class StoppingBoostingPath(BoostingPath, StoppingPath):
    """For rounds that are left open."""


@dataclass(frozen=True)
class BoostingFits:
    """On the link scale, a prediction is `offset` + `unit` × what the trees add up to."""

    path: BoostingPath
    boosters: list[LightGBMBooster]  # one for each target
    offset: Floats
    unit: float

    def grow_to(self, length: int) -> None:
        for booster in self.boosters:
            booster.grow_to(length)

    def from_scores(self, scores: Floats) -> Floats:
        return self.path.data.target.loss.link.inverse(scores * self.unit + self.offset)

    def in_turn(self, X: Floats) -> Iterator[Floats]:
        cells, scores, start = self.path.cells(X), np.zeros((len(X), len(self.offset))), 0
        for rounds in self.path.lengths.tolist():
            added = [each.added(cells, np.array([rounds]), start) for each in self.boosters]
            scores, start = scores + np.concatenate(added, axis=2)[:, 0], rounds
            yield self.from_scores(scores)

    def predict(self, X: Floats) -> Floats:
        cells = self.path.cells(X)
        rising, places = np.unique(self.path.lengths, return_inverse=True)
        scores = np.concatenate([booster.added(cells, rising) for booster in self.boosters], axis=2)
        return self.from_scores(scores[:, places])

    def predictor(self, candidate: int) -> Predictor:
        path, trees = self.path, list[Tree]()
        for scale, booster in zip(
            self.unit * np.eye(len(self.boosters)), self.boosters, strict=True
        ):
            own = booster.trees(int(path.lengths[candidate]))
            trees += [tree._replace(values=tree.values * scale) for tree in own]
        return on_link(TreesPredictor.of(path, trees, self.offset), path.data)
