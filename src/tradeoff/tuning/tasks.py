"""The steps of a search that need the data themselves, and so run as tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Arrays, Bools, Params
from tradeoff.families.family import Family
from tradeoff.runtime.seeds import stream
from tradeoff.search.gradient import continuous, descend
from tradeoff.search.space import Space
from tradeoff.validation.stage import Stage


def tuning_units(stage: Stage, half: int | None) -> Bools:
    """The units whose loss a search may see: all, or one of two halves."""
    count = len(stage.units.weights)
    if half is None:
        return np.ones(count, dtype=bool)
    tested = np.flatnonzero(stage.units.weights)
    return np.isin(
        np.arange(count), stream(stage.setting.seed, "halves").permutation(tested)[half::2]
    )


@dataclass(frozen=True)
class Descend:
    """Follow the gradient of the validation loss. The result has a row for each point visited."""

    stage: int
    family: Family
    space: Space
    start: Params
    budget: int
    half: int | None

    def __call__(self, stages: Sequence[Stage]) -> Arrays:
        stage = stages[self.stage]
        data = stage.data()
        scored = tuning_units(stage, self.half)[stage.units.of_row].astype(float)
        path = self.family.path(data, [self.start], stage.setting)

        def objective(point: Params) -> tuple[float, Params]:
            return path.moved_to(self.family, point).gradient(stage.folds, scored)

        visited = descend(objective, self.space, self.start, self.budget)
        names = continuous(self.space)
        return {"points": np.array([[point[name] for name in names] for point in visited])}


@dataclass(frozen=True)
class Propose:
    """Ask a family for its own estimate of the hyperparameters that it does not sweep."""

    stage: int
    family: Family

    def __call__(self, stages: Sequence[Stage]) -> Arrays:
        stage = stages[self.stage]
        points = self.family.propose(stage.data(), stage.setting.seed)
        values = [list(point.values()) for point in points]
        return {"names": np.array(list(points[0])), "values": np.array(values)}
