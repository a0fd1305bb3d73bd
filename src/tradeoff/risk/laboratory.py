"""A simulation from start to finish."""

import numpy as np

from tradeoff.base.errors import TradeoffError, one_of, whole_number
from tradeoff.base.findings import Finding
from tradeoff.base.types import Params
from tradeoff.families.family import Family
from tradeoff.families.hyper import gathered
from tradeoff.families.path import Setting
from tradeoff.model.fitting import rank_deficient
from tradeoff.risk.exact import exact_moments
from tradeoff.risk.experiment import Experiment
from tradeoff.risk.moments import Moments
from tradeoff.risk.monte_carlo import monte_carlo_moments
from tradeoff.risk.simulation import Simulation
from tradeoff.risk.truth import LinearTruth
from tradeoff.runtime.runner import Runner
from tradeoff.validation.checks import edges
from tradeoff.validation.result import whole_grid
from tradeoff.validation.scores import runs_of
from tradeoff.views.words import model_name

MOST_REPLICATES = 1_000_000
MOST_FITS = 50_000_000  # replicates × candidates
MOST_CELLS = {"exact": 5_000_000, "monte-carlo": 1_000_000}  # candidates × points × targets


def _method(experiment: Experiment, family: Family, asked: str) -> str:
    obstacles = {
        "the design is random": experiment.fixed is None,
        f"{family.name} is no linear smoother": not family.smoother,
        "the variance of a noise_sampler is not known": experiment.noise_sampler is not None,
    }
    obstacle = next((text for text, applies in obstacles.items() if applies), None)
    if one_of("method", asked, ("auto", "exact", "monte-carlo")) == "exact" and obstacle:
        raise TradeoffError(f"There is no exact answer, as {obstacle}. Use method='monte-carlo'.")
    return "monte-carlo" if obstacle or asked == "monte-carlo" else "exact"


def run_simulation(
    experiment: Experiment, family: Family, method: str, replicates: int, runner: Runner
) -> Simulation:
    method = _method(experiment, family, method)
    replicates = whole_number("replicates", replicates, 3)
    space = family.dimensions(experiment.pilot)
    candidates = whole_grid(family, space)
    _refuse_too_large(experiment, len(candidates), method, replicates)
    experiment.noise_variance  # noqa: B018 (refuses a bad sampler before the long work)
    linear = isinstance(experiment.truth, LinearTruth) and family.is_line(candidates)
    if method == "exact":
        moments = exact_moments(experiment, family, candidates, linear)
    else:
        moments = monte_carlo_moments(experiment, family, candidates, linear, replicates, runner)
    findings = _failures(family, candidates, moments) + _heavy_tails(family, candidates, moments)
    if method == "exact":
        findings += _deficient(experiment, family, candidates)
    excess = moments.averaged["bias2"] + moments.averaged["variance"]
    findings += edges(family.name, space, candidates[np.nanargmin(excess)])
    return Simulation(tuple(findings), experiment, family, candidates, moments)


def _refuse_too_large(
    experiment: Experiment, candidates: int, method: str, replicates: int
) -> None:
    points = len(experiment.at) * experiment.pilot.y.shape[1]
    if candidates * points > MOST_CELLS[method]:
        raise TradeoffError(
            f"{candidates:,} candidates at {points:,} points is past the limit of "
            f"{MOST_CELLS[method]:,} pairs. Give fewer candidates, or fewer points as at."
        )
    most = min(MOST_REPLICATES, MOST_FITS // candidates)
    if method != "exact" and replicates > most:
        raise TradeoffError(
            f"{replicates:,} replicates is past the limit, which is {most:,} for {candidates:,} "
            "candidates. Ask for fewer."
        )


def _deficient(experiment: Experiment, family: Family, candidates: list[Params]) -> list[Finding]:
    for run in runs_of(family, candidates):
        chosen = [candidates[index] for index in run]
        for index in np.flatnonzero(family.path(experiment.pilot, chosen, Setting()).deficient()):
            return [rank_deficient(model_name(family.name, gathered(chosen[index])))]
    return []


def _failures(family: Family, candidates: list[Params], moments: Moments) -> list[Finding]:
    failed = np.flatnonzero(~np.isfinite(moments.averaged["variance"]))
    if not len(failed):
        return []
    first = model_name(family.name, gathered(candidates[failed[0]]))
    cause = moments.failures.get(failed[0], "its predictions are not finite numbers")
    if len(failed) == len(candidates):
        raise TradeoffError(f"Every candidate failed. The first was {first}: {cause}")
    message = f"{len(failed):,} of {len(candidates):,} candidates failed, first {first}: {cause}"
    return [Finding("failed-candidates", message)]


def _heavy_tails(family: Family, candidates: list[Params], moments: Moments) -> list[Finding]:
    """For scale: a squared Gaussian has a spread of 1.4 means, and a mean of 2.2 medians."""
    if moments.excess is None:
        return []
    excess = moments.excess
    with np.errstate(over="ignore", invalid="ignore"):
        mean = excess.mean(axis=1)
        wild = (excess.std(axis=1) > 2.5 * mean) | (mean > 6 * np.median(excess, axis=1))
    wild &= mean > 1e-20 * np.square(moments.mean).mean(axis=(1, 2))
    if not wild.any():
        return []
    first = model_name(family.name, gathered(candidates[int(wild.argmax())]))
    message = (
        f"For {wild.sum():,} of {len(candidates):,} candidates, first {first}, a few replicates "
        "make up most of the risk. Their means and standard errors will change with the seed: "
        "read risk_median and the quantiles instead."
    )
    return [Finding("heavy-tails", message)]
