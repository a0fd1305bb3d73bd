"""Tuning one family: a search proposes points, and paths score a sweep at each."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.estimate import standard_error_of_mean
from tradeoff.families.family import Family
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.runtime.jobs import Job, together
from tradeoff.search.gradient import GRADIENT_BUDGET, coarse_sweep, continuous
from tradeoff.search.space import grid_points
from tradeoff.tuning.strategy import METHODS, Strategy
from tradeoff.tuning.tasks import Descend, Propose, tuning_units
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.scores import Scores, joined, score
from tradeoff.validation.tally import Detail, lowest

MOST_UNCORRECTED = 3  # hyperparameters that a search may tune on the loss that also scores it
MOST_KEPT_LOSSES = 5_000_000  # candidates × units; a longer search keeps only its leaders' losses
LOSSES_AT_ONCE = 1_000_000  # candidates × units in each batch of such a search


@dataclass(frozen=True, eq=False)
class Tuned:
    """Everything that one family's search scored.

    A search that tuned many values flatters its own scores. `corrected` is what then competes with
    other families; otherwise it is `scores` itself.
    """

    strategy: Strategy
    scores: Scores
    corrected: Scores
    evaluations: Ints  # each candidate's step of the search; a whole sweep is one step
    held_out: Floats | None  # the best one's predictions (kept rows, targets); None if all failed
    penalty: float = 1.0  # the factor by which every loss was raised in `corrected`

    @property
    def family(self) -> Family:
        return self.strategy.family

    @property
    def best(self) -> Params:
        return self.scores.candidates[self.scores.best]


@dataclass
class _Trials:
    """One search's record. With a `half`, it hears only the loss of the units in that half."""

    resampling: Resampling
    strategy: Strategy
    half: int | None
    parts: list[Scores] = field(default_factory=list)
    evaluations: list[int] = field(default_factory=list)
    heard: dict[str, float] = field(default_factory=dict)  # by the fingerprint of the point

    def losses(self, scores: Scores) -> Floats:
        if self.half is None:
            return scores.cv_error
        units = tuning_units(self.resampling, self.half)
        totals = [each[units].sum() if len(each) else np.nan for each in scores.losses]
        return np.where(np.isnan(scores.cv_error), np.nan, totals)

    def best(self) -> Scores:
        scores = joined(self.parts)
        return scores.take([lowest(self.losses(scores))])

    def evaluate(self, points: list[Params], sweep: list[Params]) -> Job[list[float]]:
        """Each point's lowest loss along the sweep. A repeated point is not scored again."""
        keys = [fingerprint(point) for point in points]
        new = {key: point for key, point in zip(keys, points, strict=True) if key not in self.heard}
        order = dict.fromkeys(self.strategy.space)
        candidates = [order | point | swept for point in new.values() for swept in sweep]
        if candidates:
            losses = yield from self._score(candidates)
            steps = len(self.heard) + np.arange(len(new))
            self.evaluations += np.repeat(steps, len(sweep)).tolist()
            least = np.fmin.reduce(losses.reshape(len(new), -1), axis=1)
            self.heard.update(zip(new, least.tolist(), strict=True))
        return [self.heard[key] for key in keys]

    def _score(self, candidates: list[Params]) -> Job[Floats]:
        """Record these candidates' scores, and give the loss that the search hears for each."""
        cells = (len(self.evaluations) + len(candidates)) * len(self.resampling.units.weights)
        long = cells > MOST_KEPT_LOSSES
        size = batch_size(self.resampling) if long else len(candidates)
        detail = Detail.PREDICTIONS if self.half is None and not long else Detail.UNITS
        heard = []
        for start in range(0, len(candidates), size):
            batch = candidates[start : start + size]
            scores = yield from score(self.resampling, self.strategy.family, batch, detail)
            heard.append(self.losses(scores))
            if long:
                leaders = [lowest(replace(self, half=half).losses(scores)) for half in (None, 0, 1)]
                scores = scores.keeping_losses({0, *leaders})  # the first may be the constant
            self.parts.append(scores)
        return np.concatenate(heard)


def batch_size(resampling: Resampling) -> int:
    """How many candidates of a long search have their units' losses in memory together."""
    return max(1, LOSSES_AT_ONCE // len(resampling.units.weights))


def _by_evidence(trials: _Trials) -> Job[None]:
    """The family's own estimate of what it does not sweep."""
    [found] = yield [Propose(trials.resampling.number, trials.strategy.family)]
    names = found["names"].tolist()
    sweep = [dict(zip(names, row, strict=True)) for row in found["values"].tolist()]
    yield from trials.evaluate([{}], sweep)


def _by_gradient(trials: _Trials) -> Job[None]:
    """A coarse look for the best valley, and then a descent into it."""
    strategy = trials.strategy
    budget, names = strategy.budget or GRADIENT_BUDGET, continuous(strategy.space)
    yield from trials.evaluate(coarse_sweep(strategy.searched, budget), grid_points(strategy.swept))
    start, left = trials.best(), budget - len(trials.heard)
    if names and left > 0 and math.isfinite(start.cv_error[0]):
        [origin], number = start.candidates, trials.resampling.number
        [found] = yield [
            Descend(number, strategy.family, strategy.space, origin, left, trials.half)
        ]
        points = [origin | dict(zip(names, row, strict=True)) for row in found["points"].tolist()]
        yield from trials.evaluate(points, [{}])


def _by_proposals(trials: _Trials) -> Job[None]:
    """Any of the searches in `METHODS`."""
    strategy, seed = trials.strategy, trials.resampling.options.seed
    search = METHODS[strategy.method](strategy.searched, strategy.budget, seed)
    sweep, points = grid_points(strategy.swept), next(search)
    while points:
        losses = yield from trials.evaluate(points, sweep)
        try:
            points = search.send(losses)
        except StopIteration:
            return


def _search(resampling: Resampling, strategy: Strategy, half: int | None) -> Job[_Trials]:
    trials = _Trials(resampling, strategy, half)
    special = {"evidence": _by_evidence, "gradient": _by_gradient}
    yield from special.get(strategy.method, _by_proposals)(trials)
    return trials


def tune(resampling: Resampling, strategy: Strategy, competing: bool) -> Job[Tuned]:
    """Search one family. If it is `competing` with others, its scores must be fair to them."""
    many = sum(dimension.varies for dimension in strategy.searched.values()) > MOST_UNCORRECTED
    splits_in_two = np.count_nonzero(resampling.units.weights) > 1
    cross_fit = competing and many and splits_in_two and strategy.method != "evidence"
    # A grid or a random search proposes the same points whichever losses it hears.
    adaptive = strategy.method not in ("grid", "random")
    halves = [None, 0, 1] if cross_fit and adaptive else [None]
    whole, *others = yield from together([_search(resampling, strategy, half) for half in halves])
    scores = corrected = joined(whole.parts)
    if cross_fit and not np.isnan(scores.cv_error).all():
        by_half = others or [replace(whole, half=half) for half in (0, 1)]
        corrected = _cross_fitted(resampling, scores, by_half)
    factor = 1.0
    if competing and strategy.method == "evidence":
        # The likelihood saw the scored rows too. Akaike's allowance for each value that it tuned:
        factor = 1 + 2 * len(strategy.searched) / resampling.folds.rows
        corrected = replace(
            scores, cv_error=scores.cv_error * factor, losses=scores.losses * factor
        )
    held_out = yield from _held_out_of_best(resampling, strategy.family, scores)
    evaluations = np.array(whole.evaluations)
    if len(reached := scores.reached) < len(evaluations):
        same, scores, evaluations = corrected is scores, scores.take(reached), evaluations[reached]
        corrected = scores if same else corrected.take(reached)
    return Tuned(strategy, scores, corrected, evaluations, held_out, factor)


def _held_out_of_best(resampling: Resampling, family: Family, scores: Scores) -> Job[Floats | None]:
    """A sweep too long to keep its predictions has its best scored again, alone."""
    if np.isnan(scores.cv_error).all():
        return None
    if scores.held_out[scores.best] is None:
        best = [scores.candidates[scores.best]]
        scores = yield from score(resampling, family, best, Detail.PREDICTIONS)
    return scores.held_out[scores.best]


def _cross_fitted(resampling: Resampling, scores: Scores, halves: list[_Trials]) -> Scores:
    """Only the search's best competes, with losses from searches that never saw them."""
    first, second = (trials.best().losses[0] for trials in halves)
    honest = np.where(tuning_units(resampling, 0), second, first)
    best, weights = scores.best, resampling.units.weights
    cv_error, cv_se = np.full((2, len(scores.edf)), np.nan)
    cv_error[best], cv_se[best] = (
        honest.sum() / weights.sum(),
        standard_error_of_mean(honest, weights),
    )
    losses = scores.losses.copy()
    losses[best] = honest
    return replace(scores, cv_error=cv_error, cv_se=cv_se, losses=losses)
