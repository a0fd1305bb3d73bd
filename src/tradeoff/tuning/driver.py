"""The upper level of the bi-level problem: a search proposes, and paths solve the fits exactly."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from tradeoff.base.estimate import mean_error
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.runtime.describe import describe
from tradeoff.runtime.jobs import Job, together
from tradeoff.search.gradient import GRADIENT_BUDGET, coarse_sweep, continuous
from tradeoff.search.space import grid_points
from tradeoff.tuning.strategy import METHODS, Strategy
from tradeoff.tuning.tasks import Descend, Propose, tuning_units
from tradeoff.validation.scores import Scores, joined, score
from tradeoff.validation.stage import Stage

MOST_UNCORRECTED = 3  # hyperparameters that a search may tune on the loss that also scores it


@dataclass(frozen=True, eq=False)
class Tuned:
    """Everything that one family's search scored. A sweep along a path is one evaluation.

    `fair` is what competes with other families: `scores` itself, unless it had to be corrected.
    """

    strategy: Strategy
    scores: Scores
    evaluations: Ints
    fair: Scores


@dataclass
class _Trials:
    """One search's record. It hears only the loss of the units in `half`."""

    stage: Stage
    strategy: Strategy
    half: int | None
    parts: list[Scores] = field(default_factory=list)
    evaluations: list[int] = field(default_factory=list)
    heard: dict[str, float] = field(default_factory=dict)

    def losses(self, scores: Scores) -> Floats:
        if self.half is None:
            return scores.cv_mse
        return scores.losses[tuning_units(self.stage, self.half)].sum(axis=0) + 0 * scores.cv_mse

    def best(self) -> Scores:
        scores = joined(self.parts)
        return scores.take([int(np.nan_to_num(self.losses(scores), nan=np.inf).argmin())])

    def evaluate(self, points: list[Params], sweep: list[Params]) -> Job[list[float]]:
        """Each point's lowest loss along the sweep. A repeated point is not scored again."""
        keys = [describe(point) for point in points]
        new = {key: point for key, point in zip(keys, points, strict=True) if key not in self.heard}
        order = dict.fromkeys(self.strategy.space)
        candidates = [order | point | swept for point in new.values() for swept in sweep]
        if candidates:
            self.parts.append((yield from score(self.stage, self.strategy.family, candidates)))
            lowest = np.fmin.reduce(self.losses(self.parts[-1]).reshape(len(new), -1), axis=1)
            self.evaluations += np.repeat(
                np.arange(len(new)) + len(self.heard), len(sweep)
            ).tolist()
            self.heard.update(zip(new, lowest.tolist(), strict=True))
        return [self.heard[key] for key in keys]


def _search(stage: Stage, strategy: Strategy, half: int | None = None) -> Job[_Trials]:
    trials, sweep = _Trials(stage, strategy, half), grid_points(strategy.swept)
    if strategy.method == "evidence":
        [found] = yield [Propose(stage.number, strategy.family)]
        names = found["names"].tolist()
        yield from trials.evaluate(
            [{}], [dict(zip(names, row, strict=True)) for row in found["values"].tolist()]
        )
    elif strategy.method == "gradient":
        budget, names = strategy.budget or GRADIENT_BUDGET, continuous(strategy.space)
        yield from trials.evaluate(coarse_sweep(strategy.searched, budget), sweep)
        start, left = trials.best(), budget - len(trials.heard)
        if names and left > 0 and math.isfinite(start.cv_mse[0]):
            [origin] = start.candidates
            [found] = yield [
                Descend(stage.number, strategy.family, strategy.space, origin, left, half)
            ]
            points = [
                origin | dict(zip(names, row, strict=True)) for row in found["points"].tolist()
            ]
            yield from trials.evaluate(points, [{}])
    else:
        proposals = METHODS[strategy.method](strategy.searched, strategy.budget, stage.setting.seed)
        batch: list[Params] | None = next(proposals)
        while batch:
            losses = yield from trials.evaluate(batch, sweep)
            try:
                batch = proposals.send(losses)
            except StopIteration:
                batch = None
    return trials


def tune(stage: Stage, strategy: Strategy, competing: bool) -> Job[Tuned]:
    many = sum(dimension.varies for dimension in strategy.searched.values()) > MOST_UNCORRECTED
    splits_in_two = np.count_nonzero(stage.units.weights) > 1
    corrected = competing and many and splits_in_two and strategy.method != "evidence"
    adaptive = corrected and strategy.method not in ("grid", "random")
    halves = [None, 0, 1] if adaptive else [None]
    whole, *others = yield from together([_search(stage, strategy, half) for half in halves])
    scores = fair = joined(whole.parts)
    if corrected and not np.isnan(scores.cv_mse).all():
        fair = _cross_fitted(stage, scores, others or [replace(whole, half=h) for h in (0, 1)])
    if competing and strategy.method == "evidence":
        # The likelihood saw the scored rows too. Akaike's allowance for each value that it tuned:
        factor = 1 + 2 * len(strategy.searched) / stage.folds.rows
        fair = replace(scores, cv_mse=scores.cv_mse * factor, losses=scores.losses * factor)
    return Tuned(strategy, scores, np.array(whole.evaluations), fair)


def _cross_fitted(stage: Stage, scores: Scores, halves: list[_Trials]) -> Scores:
    """Only the search's best competes, with losses from searches that never saw them."""
    first, second = (trials.best().losses[:, 0] for trials in halves)
    honest = np.where(tuning_units(stage, 0), second, first)
    best, weights = int(np.nanargmin(scores.cv_mse)), stage.units.weights
    cv_mse, cv_se = np.full((2, len(scores.edf)), np.nan)
    cv_mse[best], cv_se[best] = honest.sum() / weights.sum(), mean_error(honest, weights)
    losses = scores.losses.copy()
    losses[:, best] = honest
    return replace(scores, cv_mse=cv_mse, cv_se=cv_se, losses=losses)
