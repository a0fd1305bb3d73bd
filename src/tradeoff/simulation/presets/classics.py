"""The settings of the classic experiments. A function's parameters are what a user may override."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError, real_number, whole_number
from tradeoff.families.family import Family
from tradeoff.families.linear.gaussian_basis import GaussianBasis
from tradeoff.families.linear.lasso import Lasso
from tradeoff.families.linear.polynomial import Polynomial
from tradeoff.families.linear.ridge import Ridge
from tradeoff.families.linear.spline import Spline
from tradeoff.losses.catalogue import as_loss
from tradeoff.present.summaries.preset import BaggingSummary
from tradeoff.runtime.run import Run
from tradeoff.simulation.arguments import Inputs, Sizes, make_experiment, sizes_of, under_loss
from tradeoff.simulation.criteria.procedure import run_criteria
from tradeoff.simulation.criteria.result import SelectionSimulation
from tradeoff.simulation.experiment import Experiment, NoiseScale, interval_text
from tradeoff.simulation.expression import Expression
from tradeoff.simulation.presets.bagging import run_bagging
from tradeoff.simulation.presets.least_norm import LeadingFeatures, least_norm_risk
from tradeoff.simulation.presets.searches import Searches, run_searches
from tradeoff.simulation.procedure import run_sweep
from tradeoff.simulation.result import Simulation
from tradeoff.simulation.truth import LinearTruth
from tradeoff.simulation.user_functions import named


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a preset computed. It is not part of the interface."""

    settings: dict[str, Any]  # enough to repeat the run
    simulations: tuple[Simulation, ...] = ()
    table: pd.DataFrame | None = None  # if it is more than the simulations' own tables
    study: BaggingSummary | Searches | SelectionSimulation | None = None  # in place of simulations


_WAVE, _SINE = "10 + 5*x^2*sin(2*pi*x)", "sin(2*pi*x)"
# The midpoints of 200 equal steps. Overfitting shows between the training points, not at them.
_BETWEEN = (np.arange(200) + 0.5) / 200


def _curve(
    truth: str,
    n: int,
    noise_sd: NoiseScale,
    seed: int,
    design: Inputs = "random",
    at: Floats | None = None,
    over: str = interval_text(0, 1),
) -> Experiment:
    """An experiment on a formula in x, from 0 to 1. `over` says what `at` stands for."""
    experiment = make_experiment(Expression(truth), n, noise_sd, None, design, (0, 1), at, seed)
    return experiment if at is None else replace(experiment, averaged_over=over)


def _standard_normal(features: int, rng: np.random.Generator, rows: int) -> Floats:
    return rng.standard_normal((rows, features))


def _plane(theta: Floats, n: int, noise_sd: NoiseScale, seed: int) -> Experiment:
    """An experiment on a linear truth in standard normal features.

    The points ±√p on each axis have those features' mean and covariance, so a linear fit's mean
    squared error over them is its risk exactly.
    """
    if callable(noise_sd):
        raise TradeoffError("This preset has many features, so its noise_sd must be a number.")
    noise_sd = real_number("noise_sd", noise_sd, 0)
    axes = math.sqrt(len(theta)) * np.eye(len(theta))
    design, at = partial(_standard_normal, len(theta)), np.vstack([axes, -axes])
    experiment = make_experiment(LinearTruth(theta), n, noise_sd, None, design, (0, 1), at, seed)
    return replace(experiment, averaged_over="new inputs from the design")


def _simulated(
    experiment: Experiment,
    family: Family,
    replicates: int | None = None,
    label: str = "",
    shown: tuple[float, ...] = (),
) -> Simulation:
    """`shown` are the values of the last hyperparameter whose fits are drawn."""
    result = run_sweep([experiment], [family], (), "auto", replicates, Run(n_jobs=1))
    swept = [list(candidate.values())[-1] for candidate in result.details.candidates]
    rows = tuple(swept.index(value) for value in shown if value in swept)
    label = label or str(named(experiment.truth))
    return replace(result, details=replace(result.details, label=label, shown=rows))


def _settings(experiment: Experiment, replicates: int | None = None) -> dict[str, Any]:
    settings: dict[str, Any] = {"n": experiment.rows, "replicates": replicates}
    if experiment.distribution.dispersed:
        settings["noise_sd"] = named(experiment.noise_sd)
    settings["seed"] = experiment.seed
    return {name: value for name, value in settings.items() if value is not None}


def _outcome(*simulations: Simulation) -> Outcome:
    last = simulations[-1].details
    return Outcome(_settings(last.experiment, last.replicates), simulations)


def degrees(
    seed: int, n: int = 20, noise_sd: NoiseScale = 1, replicates: int | None = None
) -> Outcome:
    """Both designs are measured at the fixed one's inputs, where its variance has a closed form."""
    inputs = _curve(_WAVE, n, noise_sd, seed, "fixed").at
    fixed, random = (
        _curve(_WAVE, n, noise_sd, seed, design, inputs, f"{len(inputs):,} evenly spaced points")
        for design in ("fixed", "random")
    )
    family = Polynomial(range(min(15, fixed.rows)))  # n rows determine no degree above n - 1
    run = partial(_simulated, family=family, replicates=replicates, shown=(1, 4, 10))
    return _outcome(run(fixed), run(random))


def overfitting(seed: int, n: int = 10, noise_sd: NoiseScale = 0.3) -> Outcome:
    experiment = _curve(_SINE, n, noise_sd, seed, "fixed", _BETWEEN)
    highest = min(9, experiment.rows - 1)
    shown = tuple(sorted({1, min(3, highest), highest}))
    return _outcome(_simulated(experiment, Polynomial(range(highest + 1)), shown=shown))


def regularization(
    seed: int, n: int = 25, noise_sd: NoiseScale = 0.3, replicates: int | None = None
) -> Outcome:
    # Penalties that are too strong, about right and too weak. They join a grid of ln(alpha) from -3
    # to 3 in quarters, less -0.25, which would crowd -0.31.
    shown = tuple(math.exp(log) for log in (2.6, -0.31, -2.4))
    alphas = sorted({*shown, *(math.exp(step / 4) for step in range(-12, 13) if step != -1)})
    centers = [k / 23 for k in range(24)]
    bumps = GaussianBasis(24, 0.05, alphas, intercept="penalized", centers=centers)
    return _outcome(_simulated(_curve(_SINE, n, noise_sd, seed), bumps, replicates, shown=shown))


def flexibility(seed: int, n: int = 50, noise_sd: NoiseScale = 1) -> Outcome:
    def run(label: str, truth: str, shown: tuple[float, ...]) -> Simulation:
        experiment = _curve(truth, n, noise_sd, seed, "fixed")
        dfs = 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 19, 22, 25
        splines = Spline([df for df in dfs if df <= experiment.rows])
        return _simulated(experiment, splines, label=label, shown=shown)

    return _outcome(
        run("Gently curved", "5 + 4*x + 2*sin(5.5*x)", (2, 5, 25)),
        run("Nearly linear", "2 + 8*x + 1.5*x^2", (2, 5, 25)),
        run("Strongly non-linear", "6*sin(11*x) + 9*x^2", (2, 12, 25)),
    )


def learning_curves(
    seed: int,
    n: Sizes = (12, 16, 24, 32, 48, 64, 100, 150, 250, 500, 1000),
    noise_sd: NoiseScale = 2,
) -> Outcome:
    sizes = sizes_of(n) or []
    if len(sizes) < 2:
        raise TradeoffError(f"A learning curve needs several n, such as 20, 50 and 200, not {n}.")
    experiments = [_curve(_WAVE, rows, noise_sd, seed, "fixed", _BETWEEN) for rows in sizes]
    degrees = {"line": 1, "cubic": 3, "octic": 8}
    families = [Polynomial(degree).named(name) for name, degree in degrees.items()]
    result = run_sweep(experiments, families, ("family", "n"), "auto", None, Run(n_jobs=1))
    return Outcome(_settings(experiments[0]) | {"n": sizes}, (result,), result.table)


_SIGNAL = 4  # ‖θ‖², the variance of a linear truth
_LEAST_DESCENT_ROWS = 3  # with fewer, no fit before the peak has a finite risk
_MOST_DESCENT_ROWS = 200  # the work grows as their cube
# The features that are fitted, as multiples of the rows. They crowd about 1, where the peak is.
_FEATURES_A_ROW = (
    *(0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
    *(1.1, 1.2, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 5),
)


def double_descent(
    seed: int, n: int = 40, noise_sd: NoiseScale = 0.5, replicates: int = 400
) -> Outcome:
    """The j-th feature's share of the signal falls as 1/j, so the first few repay fitting."""
    rows = whole_number("n, the rows of a training set,", n, _LEAST_DESCENT_ROWS)
    if rows > _MOST_DESCENT_ROWS:
        raise TradeoffError(f"n is {rows:,}, past this preset's limit of {_MOST_DESCENT_ROWS}.")
    counts = sorted({max(1, round(share * rows)) for share in _FEATURES_A_ROW})
    shares = 1 / np.arange(1, counts[-1] + 1)
    theta = np.sqrt(_SIGNAL * shares / shares.sum())
    experiment = _plane(theta, rows, noise_sd, seed)
    ridge = LeadingFeatures(counts, alpha=rows / 2).named("ridge")  # near the best at the peak
    least = _simulated(experiment, LeadingFeatures(counts), replicates, "No penalty")
    penalised = _simulated(experiment, ridge, replicates, f"Penalty {ridge.alpha:g}")
    noise = float(experiment.noise_at[0])
    table = least.table.assign(
        closed_form=[least_norm_risk(theta, count, rows, noise) for count in counts],
        ridge_risk=penalised.table.risk,
    )
    # Where the mean is infinite the replicates' average estimates nothing, and has no error.
    infinite = np.isinf(table.closed_form)
    table.loc[infinite, ["variance", "excess_risk", "risk", "test_mse"]] = np.inf
    table.loc[infinite, ["bias2", *table.filter(like="_se")]] = np.nan
    return replace(_outcome(least, penalised), table=table)


_PAST_BEST = 25  # a penalty this many times weaker than the best overfits visibly
_WEAKEST_PENALTY = 1e-4, 1e-2  # the bounds of the weakest; the lasso is slow below the first


def sparsity(seed: int, n: int = 40, noise_sd: NoiseScale = 1, replicates: int = 100) -> Outcome:
    """Two truths of the same strength. Each has its lasso and then its ridge, on the same rows."""
    features, simulations = 40, []
    for word, active in (("Sparse", 3), ("Dense", features)):
        theta = np.where(np.arange(features) < active, math.sqrt(_SIGNAL / active), 0)
        experiment = _plane(theta, n, noise_sd, seed)
        # Ridge's best penalty is about this, so the range follows it down.
        best = experiment.noise_at[0] * features / (experiment.rows * _SIGNAL)
        weakest = float(np.clip(best / _PAST_BEST, *_WEAKEST_PENALTY))
        families = (
            Lasso(np.geomspace(weakest, 2, 19)),
            Ridge(alpha_per_row=np.geomspace(weakest, 30, 19)),
        )
        label = f"{word}: {active} of {features} features matter"
        simulations += [_simulated(experiment, family, replicates, label) for family in families]
    return _outcome(*simulations)


def bagging(seed: int, n: int = 50, noise_sd: NoiseScale = 0.3, replicates: int = 80) -> Outcome:
    experiment = _curve(_SINE, n, noise_sd, seed, at=_BETWEEN)
    study = run_bagging(experiment, replicates)
    return Outcome(_settings(experiment, replicates), table=study.table, study=study)


def classes(seed: int, n: int = 100, replicates: int = 100) -> Outcome:
    experiment = _curve("1/(1 + exp(-2*sin(2*pi*x)))", n, 1, seed)
    experiment = under_loss(experiment, as_loss("log"), None)
    splines = Spline([df for df in (2, 3, 4, 5, 6, 8, 10, 12, 15, 20) if df <= experiment.rows])
    return _outcome(_simulated(experiment, splines, replicates, shown=(2, 5, 20)))


def criteria(seed: int, n: int = 40, noise_sd: NoiseScale = 1, replicates: int = 5_000) -> Outcome:
    """The inputs are evenly spaced, since on random ones few of the means would settle."""
    experiment = _curve(_WAVE, n, noise_sd, seed, "fixed", _BETWEEN)
    degrees = range(min(13, max(2, experiment.rows // 2)))
    study = run_criteria(experiment, Polynomial(degrees), None, replicates, Run(n_jobs=1))
    return Outcome(_settings(experiment, replicates), table=study.table, study=study)


def searches(seed: int, n: int = 60, noise_sd: NoiseScale = 0.3, replicates: int = 9) -> Outcome:
    experiment = _curve("sin(2*pi*x) + 0.5*sin(6*pi*x)", n, noise_sd, seed)
    study = run_searches(experiment, replicates)
    return Outcome(_settings(experiment, replicates), table=study.table, study=study)
