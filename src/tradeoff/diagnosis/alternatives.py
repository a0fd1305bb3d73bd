"""Other models, and what each would gain over the diagnosed one on the same held-out rows."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Floats, Params
from tradeoff.base.estimate import ERRORS_FOR_90, Estimate
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.bootstrap import Bootstrap
from tradeoff.diagnosis.complexity import neighbours
from tradeoff.diagnosis.noise.references import Reference
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import Refits, Split, make_splits
from tradeoff.families.blend import Blend
from tradeoff.families.family import Family
from tradeoff.families.kernel.kernel_ridge import KernelRidge
from tradeoff.families.linear.ridge import Ridge
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.families.trees.boosting import Boosting
from tradeoff.families.trees.forest import Forest
from tradeoff.runtime.jobs import Job
from tradeoff.runtime.seeds import stream

Kind = Literal["flexible", "simpler", "averaged", "different"]
_OPPOSED = {"flexible", "simpler"}, {"flexible", "averaged"}

# The families that come nearest to the references, by their names. `select` sets what is open.
REFERENCE_FAMILIES = {
    family.kind: family
    for family in (
        Ridge(),
        KernelRidge(per_feature=True, linear=True),
        Forest(min_leaf=3),
        Boosting(rounds=200),
    )
}

# Neighbours are fitted on this share of the splits, which adds at most a fifth to their cost.
_SHARE_OF_SPLITS = 0.3
_ENOUGH_HELD_OUT = 5_000  # rows; a large table reaches it with fewer splits
_FEWEST_ROWS = 5  # two models are compared on at least this many
# This cap on a ratio of errors keeps its logarithm finite beside an exact or a wild fit.
_LARGEST_RATIO = 1e12


class Alternative(NamedTuple):
    """Its `loss` and the diagnosed model's `own` are (rows,), with NaN where not measured."""

    kind: Kind
    call: str | None  # constructs it; None for an average of fits
    words: str
    loss: Floats
    own: Floats


class Change(NamedTuple):
    """An alternative, with its mean loss over that of the diagnosed model."""

    kind: Kind
    call: str | None
    words: str
    ratio: Estimate


@dataclass(frozen=True, eq=False)
class Compared:
    """What validation has already weighed against the diagnosed model."""

    families: tuple[Family, ...] = ()
    everything: bool = False  # the default comparison, which stands for every family

    def of_kind(self, kind: str) -> list[Family]:
        """Members of a blend count too."""
        found = [m for f in self.families for m in (f.members if isinstance(f, Blend) else [f])]
        return [family for family in found if family.kind == kind]

    def covers(self, data: Dataset, kind: str, name: str, value: float) -> bool:
        """Whether this value of a hyperparameter lies among those compared."""
        spaces = [family.dimensions(data) for family in self.of_kind(kind)]
        tried = [each for space in spaces if name in space for each in space[name].grid]
        return bool(tried) and min(tried) <= value <= max(tried)


@dataclass(frozen=True, eq=False)
class FitNeighbours:
    """The task that gives the neighbouring candidates' losses on one split's held-out rows."""

    family: Family
    candidates: list[Params]
    split: Split
    seed: int

    def __call__(self, data: Dataset) -> Arrays:
        train, test = data.take(self.split.train), data.take(self.split.test)
        fit = fit_and_predict(self.family, self.candidates, train, test, FitOptions(self.seed))
        with np.errstate(over="ignore", invalid="ignore"):
            return {"loss": data.target.loss.by_candidate(test.y, fit.values)}


class Nearby(NamedTuple):
    """Candidates that differ from the diagnosed one in the hyperparameter `name`."""

    name: str
    candidates: list[Params]
    losses: Floats  # (rows, candidates), from splits of the first repeat; NaN on the other rows


def fit_nearby(
    data: Dataset, family: Family, candidate: Params, compared: Compared, seed: int
) -> Job[Nearby]:
    """Fit the simpler and more flexible neighbours that validation has not compared."""
    name, values = ("", []) if compared.everything else neighbours(family, data, candidate)
    steps = [
        candidate | {name: v} for v in values if not compared.covers(data, family.kind, name, v)
    ]
    losses = np.full((len(data), len(steps)), np.nan)
    if not steps:
        return Nearby(name, steps, losses)
    every, _ = make_splits(data, seed, family)
    share = _SHARE_OF_SPLITS if data.time is None else 1  # each period has errors of its own
    count = min(share * len(every), _ENOUGH_HELD_OUT / len(every[0].test))
    splits = [split for split in every if split.repeat == 0][-math.ceil(count) :]
    seeds = stream(seed, "neighbours").integers(2**31, size=len(splits)).tolist()
    results = yield [
        FitNeighbours(family, steps, *pair) for pair in zip(splits, seeds, strict=True)
    ]
    failed = np.zeros(len(steps), dtype=bool)
    for split, result in zip(splits, results, strict=True):
        losses[split.test] = result["loss"]
        failed |= ~np.isfinite(result["loss"]).all(axis=0)
    losses[:, failed] = np.nan
    return Nearby(name, steps, losses)


def measure_changes(
    data: Dataset,
    family: Family,
    candidate: Params,
    compared: Compared,
    fitted: tuple[Refits, list[Reference], Nearby],
    held_out: OutOfFold,
    biased: bool,
    seed: int,
) -> list[Change]:
    """The best change of all; and if that leaves the family, also the best one that does not.

    The second is left out where it pulls the other way. `biased` says whether the model's bias
    exceeds its variance. Nothing is fitted here.
    """
    refits, references, nearby = fitted
    loss = refits.columns["whole"][:, 0]
    bootstrap = Bootstrap(data, loss, seed)
    own = _own_alternatives(data, family, candidate, refits, nearby)
    line = family.is_line(candidate)
    others = _other_families(references, held_out, compared, line, biased)
    best = best_change([*own, *others.values()], bootstrap)
    if best is None:
        return []
    if best.call not in [each.call for kind, each in others.items() if kind != family.kind]:
        return [best]
    second = best_change(own, bootstrap)
    if second is None or {best.kind, second.kind} in _OPPOSED:
        return [best]
    return [best, second]


def _own_alternatives(
    data: Dataset, family: Family, candidate: Params, refits: Refits, nearby: Nearby
) -> list[Alternative]:
    """The mean of the model's fits to halves, and its neighbours."""
    loss, name = data.target.loss, nearby.name
    pairs = refits.mean_of_halves[:, :, 0]
    twice = ", do that twice," if len(pairs) > 1 else ""
    words = f"fit this model to both halves of a random split{twice} and take the fits' mean"
    with np.errstate(over="ignore", invalid="ignore"):
        averaged = loss.of(data.y, pairs.mean(axis=0))
        first = loss.of(data.y, refits.wholes[0, :, 0])
    found = [Alternative("averaged", None, words, averaged, refits.columns["whole"][:, 0])]
    for step, losses in zip(nearby.candidates, nearby.losses.T, strict=True):
        simpler = family.flexibility(step) < family.flexibility(candidate)
        words = f"{name}={step[name]:g} in place of {candidate[name]:g}"
        call = repr(family.fixed(step).as_fitted_to(data))
        found.append(Alternative("simpler" if simpler else "flexible", call, words, losses, first))
    return found


def _other_families(
    found: list[Reference], held_out: OutOfFold, compared: Compared, line: bool, biased: bool
) -> dict[str, Alternative]:
    """The references of families that were not compared, by kind. `line`: the model is linear."""
    if compared.everything:
        return {}
    alternatives = {}
    for reference in found:
        if reference.name not in REFERENCE_FAMILIES or compared.of_kind(reference.name):
            continue
        kind: Kind = "different"
        if reference.name != "ridge" and (line or biased):
            kind = "flexible"
        elif reference.name == "ridge" and not (line or biased):
            kind = "simpler"
        call = repr(REFERENCE_FAMILIES[reference.name].as_fitted_to(held_out.data))
        words = f"select with {call}"
        alternatives[reference.name] = Alternative(
            kind, call, words, reference.error, held_out.losses
        )
    return alternatives


def best_change(alternatives: list[Alternative], bootstrap: Bootstrap) -> Change | None:
    """The alternative with the least error, and its ratio without the winner's curse.

    A resample's estimates and their mirror image about the data's own have uncorrelated errors. So
    each resample picks a winner, its mirror image scores that winner, and the scores are averaged.
    """
    scored = [(each, logs) for each in alternatives if len(logs := _log_ratios(each, bootstrap))]
    if not scored:
        return None
    table = np.array([logs for _, logs in scored])  # (alternatives, 1 + resamples)
    picks = table.argmin(axis=0)
    mirrored = table[:, :1] - (table[:, 1:] - table[:, 1:].mean(axis=1, keepdims=True))
    centre = np.take_along_axis(mirrored, picks[None, 1:], axis=0).mean()
    winner, logs = scored[picks[0]]
    centre, half_width = max(centre, logs[0]), ERRORS_FOR_90 * bootstrap.error(logs)
    ratio = Estimate(*np.exp([centre, centre - half_width, centre + half_width]).tolist())
    return Change(winner.kind, winner.call, winner.words, ratio)


def _log_ratios(alternative: Alternative, bootstrap: Bootstrap) -> Floats:
    """The log ratio of the mean losses on rows with both, and its resamples. Empty if too few."""
    both = np.isfinite(alternative.loss) & np.isfinite(alternative.own)
    if both.sum() < _FEWEST_ROWS:
        return np.empty(0)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        theirs = bootstrap.mean(np.where(both, alternative.loss, np.nan))
        ratios = theirs / bootstrap.mean(np.where(both, alternative.own, np.nan))
    if not np.isfinite(ratios).all():
        return np.empty(0)
    return np.log(np.clip(ratios, 1 / _LARGEST_RATIO, _LARGEST_RATIO))
