"""A study of selection criteria from start to finish."""

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.errors import TradeoffError, listing, whole_number
from tradeoff.base.findings import Finding
from tradeoff.base.words import model_name
from tradeoff.families.family import Family
from tradeoff.families.hyperparameter import gathered
from tradeoff.runtime.run import Run
from tradeoff.simulation.criteria.catalogue import Criteria, choosers_of
from tradeoff.simulation.criteria.result import SelectionSimulation, Trials
from tradeoff.simulation.criteria.scores import CriteriaScores
from tradeoff.simulation.engines.replicates import LEAST_REPLICATES, REPLICATES, Failures
from tradeoff.simulation.experiment import Experiment
from tradeoff.validation.result import whole_grid

# The default for a stack; it gives each share of picks to 1 point in 100.
_STACKED_REPLICATES = 2_000
_MOST_SCORES = 20_000_000  # replicates × criteria × candidates, which are all kept
_MOST_FITS = 5_000_000  # this many separate fits take hours, at a few milliseconds each
_SAME_SCORE = 1e-10  # relative: scores this close differ only by the order of their sums


def run_criteria(
    experiment: Experiment, family: Family, criteria: Criteria, replicates: int | None, run: Run
) -> SelectionSimulation:
    candidates = whole_grid(family, family.dimensions(experiment.pilot))
    if len(candidates) < 2:
        raise TradeoffError(
            f"{family.name} has one candidate here, so there is nothing to choose. Give several "
            "values, such as Polynomial(range(10)) (--degree 0:9)."
        )
    choosers = choosers_of(criteria, family, experiment.pilot)
    engine = CriteriaScores(experiment, family, candidates, choosers)
    if replicates is None:
        replicates = _STACKED_REPLICATES if engine.stack else REPLICATES
    replicates = whole_number("replicates", replicates, LEAST_REPLICATES)
    fits = 0 if engine.stack else replicates * engine.fits_a_set
    _refuse_too_large(replicates, len(choosers) * len(candidates), fits)
    noise = float(experiment.noise_at @ experiment.at_weights)

    scored, failures = engine.run(replicates, run)
    excess, scores, starts = map(np.concatenate, zip(*scored, strict=True))
    excess[~np.isfinite(excess)] = np.nan
    floor = experiment.pilot.rounding_floor()
    excess[excess < floor] = 0
    findings = _failures(family, candidates, excess, failures)
    scores = np.where(np.isnan(excess)[:, None], np.nan, scores)
    names = tuple(each.name for each in choosers)
    picks = _picks(scores, names, family, candidates, floor)
    shuffles = starts.cumsum() - 1
    trials = Trials(experiment, family, candidates, names, noise, excess, scores, picks, shuffles)
    return SelectionSimulation((*findings, *_heavy_tails(trials)), trials)


def _refuse_too_large(replicates: int, scores_a_set: int, fits: int) -> None:
    if replicates * scores_a_set > _MOST_SCORES:
        raise TradeoffError(
            f"{replicates:,} replicates is past the limit, which is "
            f"{_MOST_SCORES // scores_a_set:,} for these criteria and candidates. Ask for fewer."
        )
    if fits > _MOST_FITS:
        raise TradeoffError(
            f"This would take {fits:,} fits, past the limit of {_MOST_FITS:,}. Ask for fewer "
            "replicates, or fewer folds."
        )


def _picks(
    scores: Floats, names: tuple[str, ...], family: Family, candidates: list[Params], floor: float
) -> Ints:
    """The candidate with the lowest score, (sets, criteria). Of equals, the simplest."""
    least = np.fmin.reduce(scores, axis=2, keepdims=True)
    if len(stuck := np.flatnonzero(np.isnan(least).any(axis=(0, 2)))):
        raise TradeoffError(
            f"On some training sets, {listing(names[k] for k in stuck)} could score no candidate: "
            "each one failed or passed through every row. Add simpler candidates, or raise n."
        )
    order = np.array(
        sorted(range(len(candidates)), key=lambda k: family.flexibility(candidates[k]))
    )
    tied = scores <= least * (1 + _SAME_SCORE) + floor
    return order[tied[:, :, order].argmax(axis=2)]


def _failures(
    family: Family, candidates: list[Params], excess: Floats, causes: Failures
) -> list[Finding]:
    failed = np.flatnonzero(np.isnan(excess).any(axis=0))
    if not len(failed):
        return []
    first = model_name(family.name, gathered(candidates[failed[0]]))
    cause = causes.get(failed[0], "its predictions are not finite numbers")
    if len(failed) == len(candidates):
        raise TradeoffError(f"Every candidate failed. The first was {first}: {cause}")
    message = (
        f"{len(failed):,} of {len(candidates):,} candidates failed on some training sets, where "
        f"they could not be picked. The first was {first}: {cause}"
    )
    return [Finding("failed-candidates", message)]


def _heavy_tails(trials: Trials) -> list[Finding]:
    unsettled = [name for name, ok in zip(trials.criteria, trials.settled, strict=True) if not ok]
    if not unsettled:
        return []
    message = (
        f"For {listing(unsettled, most=len(unsettled))}, a few wild fits make up much of the mean "
        "risk. That mean and its standard error will change with the seed: read the median and "
        "risk_q95 beside it."
    )
    return [Finding("heavy-tails", message)]
