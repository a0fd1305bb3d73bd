"""A simulation from start to finish."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError, one_of, whole_number
from tradeoff.families.abilities import Smoother
from tradeoff.families.family import Family
from tradeoff.families.linear.spline import Spline
from tradeoff.runtime.run import Run
from tradeoff.simulation.cell import Cell
from tradeoff.simulation.checks import findings_of
from tradeoff.simulation.details import SimulationDetails, Swept
from tradeoff.simulation.engines.designs import RandomDesigns
from tradeoff.simulation.engines.exact import exact_moments
from tradeoff.simulation.engines.moments import Method, sampled_moments
from tradeoff.simulation.engines.monte_carlo import MonteCarlo
from tradeoff.simulation.engines.replicates import LEAST_REPLICATES, REPLICATES
from tradeoff.simulation.experiment import Experiment
from tradeoff.simulation.result import Simulation
from tradeoff.simulation.truth import LinearTruth
from tradeoff.validation.result import whole_grid

MOST_REPLICATES = 1_000_000
MOST_FITS = 50_000_000  # replicates × candidates, over a whole sweep
MOST_FAMILIES = 100
MOST_CONDITIONS = 1_000
MOST_CELLS = 1_000_000  # candidates × points × targets
MOST_EXACT_CELLS = 5_000_000
MOST_DESIGN_CELLS = 50_000_000  # numbers in the fits to one design, which are in memory together
# The default is the largest of these numbers of designs that fits in _DESIGN_WORK. If none does,
# Monte Carlo is quicker.
DESIGNS = (10_000, 1_000, REPLICATES)
# A few seconds' worth of multiplications. Counting work and not time makes answers repeat.
_DESIGN_WORK = 1e10
MORE_DESIGNS = 50_000  # for a second run, if the best is not resolved and the work allows


def _why_noise_is_drawn(experiment: Experiment, family: Family) -> str | None:
    if not experiment.distribution.additive:
        return f"its formulas hold for squared error, and the loss is '{experiment.loss.name}'"
    capped = isinstance(family, Spline) and family.bounded
    if capped or not family.offers(Smoother, experiment.pilot):
        return f"{family.name} is no linear smoother"
    if experiment.distribution.user_defined:
        return "the variance of a noise_sampler is not known"
    return None


def _choose_method(experiment: Experiment, family: Family, asked: str) -> Method:
    """What is possible. Under "auto", `_plan` may still find the designs too much work."""
    if one_of("method", asked, ("auto", *get_args(Method))) == "monte-carlo":
        return "monte-carlo"
    if obstacle := _why_noise_is_drawn(experiment, family):
        if asked == "auto":
            return "monte-carlo"
        raise TradeoffError(f"There is no exact answer, as {obstacle}. Use method='monte-carlo'.")
    if experiment.fixed is None and asked == "exact":
        raise TradeoffError(
            "There is no exact answer, as the design is random. Use method='designs', which draws "
            "the designs and treats the noise exactly."
        )
    if experiment.fixed is not None and asked == "designs":
        raise TradeoffError("The design is fixed, so there are none to draw. Use method='exact'.")
    return "designs" if experiment.fixed is None else "exact"


@dataclass(frozen=True)
class _CellPlan:
    """A cell that is checked, and not yet run."""

    experiment: Experiment
    family: Family
    candidates: list[Params]
    method: Method
    replicates: int
    linear: bool  # whether the truth and all the candidates are lines
    affordable: int  # how many designs keep within the default work
    engine: MonteCarlo | RandomDesigns | None  # None for the exact method


def run_sweep(
    experiments: Sequence[Experiment],
    families: Sequence[Family],
    swept: tuple[Swept, ...],
    method: str,
    replicates: int | None,
    run: Run,
) -> Simulation:
    """Every family in every experiment. All are checked before the first is run."""
    if replicates is not None:
        replicates = whole_number("replicates", replicates, LEAST_REPLICATES)
    if len(families) > MOST_FAMILIES:
        raise TradeoffError(
            f"{len(families):,} families is past the limit of {MOST_FAMILIES}. Give one family a "
            "list of values for each hyperparameter."
        )
    if len(experiments) > MOST_CONDITIONS:
        raise TradeoffError(
            f"{len(experiments):,} pairs of n and noise_sd is past the limit of "
            f"{MOST_CONDITIONS:,}. Give fewer values of either."
        )
    plans = [_plan(each, family, method, replicates) for family in families for each in experiments]
    for plan in plans:
        if taken := [name for name in swept if name in plan.candidates[0]]:
            raise TradeoffError(
                f"{plan.family.name} has a hyperparameter '{taken[0]}', and the table needs a "
                "column of that name. Put the estimator in a pipeline, which prefixes its names."
            )
    fits = sum(plan.replicates * len(plan.candidates) for plan in plans if plan.method != "exact")
    if fits > MOST_FITS:
        raise TradeoffError(
            f"This sweep takes {fits:,} fits, past the limit of {MOST_FITS:,}. Ask for fewer "
            "replicates, values of n or noise_sd, or candidates."
        )
    result = _simulation(plans, swept, run)
    first = plans[0]
    cheap = replicates is None and len(plans) == 1 and first.affordable >= MORE_DESIGNS
    if cheap and not result.details.best.resolved:
        return _simulation([replace(first, replicates=MORE_DESIGNS)], swept, run)
    return result


def _simulation(plans: Sequence[_CellPlan], swept: tuple[Swept, ...], run: Run) -> Simulation:
    cells = tuple(_run(plan, run) for plan in plans)
    common = min(filter(None, (cell.replicates for cell in cells)), default=None)
    return Simulation(findings_of(cells), SimulationDetails(cells, swept, common))


def _plan(experiment: Experiment, family: Family, asked: str, replicates: int | None) -> _CellPlan:
    method = _choose_method(experiment, family, asked)
    candidates = whole_grid(family, family.dimensions(experiment.pilot))
    linear = isinstance(experiment.truth, LinearTruth) and all(map(family.is_line, candidates))
    linear &= not experiment.loss.linked  # under a link, the fit's coefficients are not the truth's
    _refuse_too_large(experiment, len(candidates), method, replicates or REPLICATES)
    engine: MonteCarlo | RandomDesigns | None = None
    affordable = 0
    if method == "designs":
        engine = RandomDesigns(experiment, family, candidates, linear)
        affordable = min(int(_DESIGN_WORK / engine.work()), MOST_FITS // len(candidates))
        too_large = not engine.stack and engine.cells() > MOST_DESIGN_CELLS
        if asked == "auto" and (too_large or affordable < DESIGNS[-1]):
            method = "monte-carlo"
        elif too_large:
            raise TradeoffError(
                f"Exact noise for {family.name} on {experiment.rows:,} rows takes "
                f"{engine.cells():,} numbers a design, past the limit of {MOST_DESIGN_CELLS:,}. "
                "Use method='monte-carlo'."
            )
        elif replicates is None:
            replicates = next((count for count in DESIGNS if count <= affordable), DESIGNS[-1])
    if method == "monte-carlo":
        engine = MonteCarlo(experiment, family, candidates, linear)
    replicates = replicates or REPLICATES
    experiment.noise_at  # noqa: B018 (refuses bad noise before the long work)
    return _CellPlan(experiment, family, candidates, method, replicates, linear, affordable, engine)


def _run(plan: _CellPlan, run: Run) -> Cell:
    experiment, family, candidates = plan.experiment, plan.family, plan.candidates
    if plan.engine is None:
        moments = exact_moments(experiment, family, candidates, plan.linear)
    else:
        moments = sampled_moments(plan.engine, plan.replicates, run)
    moments = moments.without_rounding(experiment.pilot.rounding_floor())
    return Cell(experiment, family, candidates, plan.method, moments)


def _refuse_too_large(
    experiment: Experiment, candidates: int, method: Method, replicates: int
) -> None:
    points = len(experiment.at) * experiment.pilot.y.shape[1]
    limit = MOST_EXACT_CELLS if method == "exact" else MOST_CELLS
    if candidates * points > limit:
        raise TradeoffError(
            f"{candidates:,} candidates at {points:,} points is past the limit of "
            f"{limit:,} pairs. Give fewer candidates, or fewer points as at."
        )
    most = min(MOST_REPLICATES, MOST_FITS // candidates)
    if method != "exact" and replicates > most:
        raise TradeoffError(
            f"{replicates:,} replicates is past the limit, which is {most:,} for {candidates:,} "
            "candidates. Ask for fewer."
        )
