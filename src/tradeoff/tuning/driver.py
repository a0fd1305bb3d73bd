"""The upper level of the bi-level problem: a search proposes, and paths solve the fits exactly."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Ints
from tradeoff.families.family import Family
from tradeoff.families.hyper import MOST_CANDIDATES
from tradeoff.runtime.jobs import Job
from tradeoff.search.grid import grid, refuse_large_grid
from tradeoff.search.protocol import Method
from tradeoff.search.space import Space, grid_points
from tradeoff.validation.scores import Scores, joined, score
from tradeoff.validation.stage import Stage

METHODS: dict[str, Method] = {"grid": grid}
SEARCHES = ("auto", *METHODS)


@dataclass(frozen=True, eq=False)
class Tuned:
    """Everything that one family's search scored. A sweep along a path is one evaluation."""

    family: Family
    space: Space
    scores: Scores
    evaluations: Ints


def tune(stage: Stage, family: Family, search: str, budget: int | None) -> Job[Tuned]:
    space = family.dimensions(stage.data())
    swept = {name: space[name] for name in space if name in family.swept}
    searched = {name: space[name] for name in space if name not in swept}
    refuse_large_grid(swept, MOST_CANDIDATES)
    sweep = grid_points(swept)
    proposals = METHODS["grid" if search == "auto" else search](
        searched, budget, stage.setting.seed
    )
    parts = []
    points = next(proposals)
    while True:
        candidates = [{name: (p | s)[name] for name in space} for p in points for s in sweep]
        parts.append((yield from score(stage, family, candidates)))
        lowest = np.fmin.reduce(parts[-1].cv_mse.reshape(len(points), -1), axis=1)
        try:
            points = proposals.send(lowest.tolist())
        except StopIteration:
            scores = joined(parts)
            return Tuned(family, space, scores, np.arange(len(scores.edf)) // len(sweep))
