"""The calls on a known truth."""

from collections.abc import Mapping
from typing import cast

from tradeoff.base.errors import TradeoffError
from tradeoff.base.inputs import Table
from tradeoff.families.catalogue import Families, FamilyLike, as_families, as_family
from tradeoff.losses.catalogue import as_loss
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.run import Run
from tradeoff.simulation.arguments import (
    Domain,
    Inputs,
    NoiseScales,
    Sizes,
    make_experiment,
    noise_levels_of,
    sharing_rows,
    sizes_of,
    under_loss,
)
from tradeoff.simulation.criteria.catalogue import Criteria
from tradeoff.simulation.criteria.procedure import run_criteria
from tradeoff.simulation.criteria.result import SelectionSimulation
from tradeoff.simulation.details import Swept
from tradeoff.simulation.experiment import Exposure, NoiseSampler, NoiseScale, Truth
from tradeoff.simulation.procedure import run_sweep
from tradeoff.simulation.result import Simulation


def simulate(
    truth: Truth,
    family: Families = None,
    *,
    families: Families = None,
    n: Sizes = None,
    noise_sd: NoiseScales = 1.0,
    noise_sampler: NoiseSampler | None = None,
    design: Inputs = "random",
    domain: Domain = (0, 1),
    at: Table | None = None,
    loss: str | None = None,
    exposure: Exposure | None = None,
    method: str = "auto",
    replicates: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Simulation:
    """Split every candidate's risk into bias², variance and noise, for a known truth.

    Parameters
    ----------
    truth
        The mean of y, as a function of (n,) or (n, features) inputs, or a `LinearTruth`. Under
        log loss it gives probabilities: (n,) for the second of two classes, or (n, classes).
    family
        A family, its name, or a scikit-learn regressor. Every point of its grid is measured.
        A list of them, or a dict by name, gives the tables a column `family`.
    families
        Another name for `family`, as in `select`. All families see the same training sets.
    n
        The rows of a training set. A design that lists its inputs needs none. A list gives the
        tables a column `n`.
    noise_sd
        The noise's standard deviation: a number, or a function of the inputs. Under "gamma" and
        "tweedie" it is that of a target whose mean is 1. Classes and counts take none. A list of
        numbers gives the tables a column `noise_sd`. Gaussian noise is then drawn once, and scaled.
    noise_sampler
        A function (rng, shape) that draws the noise, which `noise_sd` scales. By default Gaussian.
    design
        "random" draws inputs uniformly on the `domain`, and "fixed" spaces them evenly. It may
        also be the fixed inputs themselves, or a function (rng, n) that draws them.
    domain
        (low, high), or a list of such for several features.
    at
        The points over which errors are averaged. By default the design's own, or its distribution.
    loss
        "squared" (the default) adds noise to the truth. "log", "poisson", "gamma" and "tweedie"
        draw the targets from the matching distribution, and fit and split that loss.
    exposure
        For counts and amounts: a number, or a function of the inputs, that multiplies the truth.
    method
        "monte-carlo" draws training sets and refits. A linear smoother needs no draws of noise:
        "exact" is for a fixed design, and "designs" draws only the inputs of a random one. "auto"
        takes those where it can, unless the designs would be slow.
    replicates
        How many training sets or designs to draw. By default 200 training sets, or as many designs
        as a few seconds' work allows: 200, 1,000 or 10,000, and 50,000 if the best needs them.
    seed
        Sets everything that is random, so that the same call gives the same answer.
    n_jobs
        The number of workers, or -1 for all cores. By default, all cores if the work is heavy.
    progress
        Whether to show progress on standard error. By default, only on a terminal.

    Returns
    -------
    Simulation
        Its `table` has each candidate's parts, and `pointwise` has them at every point.

    Examples
    --------
    >>> from tradeoff import Polynomial
    >>> line = simulate(lambda x: 10 + 2 * x, Polynomial(1), n=20, noise_sd=1, design="fixed")
    >>> line.table[["bias2", "variance", "noise"]].round(9)
       bias2  variance  noise
    0    0.0       0.1    1.0
    """
    if (family is None) == (families is None):
        raise TradeoffError("simulate needs either family or families, such as Polynomial([1, 3]).")
    given = families if family is None else family
    run, sizes = Run(seed, n_jobs, Progress("Fitting replicates", progress)), sizes_of(n)
    levels = noise_levels_of(noise_sd)
    several = families is not None or isinstance(given, Mapping | list | tuple)
    listed: dict[Swept, object] = {"family": several, "noise_sd": levels, "n": sizes}
    swept = tuple(name for name, values in listed.items() if values)
    experiments = []
    for level in cast(list[NoiseScale], levels or [noise_sd]):
        plain = [
            make_experiment(truth, rows, level, noise_sampler, design, domain, at, run.seed)
            for rows in cast(list[int | None], sizes or [n])
        ]
        experiments += [under_loss(each, as_loss(loss), exposure) for each in sharing_rows(plain)]
    with run.progress:
        return run_sweep(experiments, as_families(given), swept, method, replicates, run)


def simulate_selection(
    truth: Truth,
    family: FamilyLike,
    *,
    criteria: Criteria = None,
    n: int | None = None,
    noise_sd: NoiseScale = 1.0,
    noise_sampler: NoiseSampler | None = None,
    design: Inputs = "random",
    domain: Domain = (0, 1),
    at: Table | None = None,
    loss: str | None = None,
    exposure: Exposure | None = None,
    replicates: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> SelectionSimulation:
    """Measure how well criteria such as AIC and cross-validation choose, for a known truth.

    On each training set, every criterion picks the candidate that it scores lowest. That candidate
    is fitted to the whole set, and its risk is measured against the truth.

    Parameters
    ----------
    truth
        The mean of y as a function of the inputs, as in `simulate`.
    family
        One family, its name, or a scikit-learn regressor. The choice is among its whole grid.
    criteria
        A list of "training", "hold-out" (of 20%), "loo", "gcv", "aic", "bic" and "cp", numbers of
        folds such as 10 or "10-fold", and fractions to hold out. By default, five folds and all
        the named ones that suit the family.
    n
        The rows of a training set. A design that lists its inputs needs none.
    noise_sd, noise_sampler, design, domain, at, loss, exposure
        How the training sets are drawn and where the risk is measured, as in `simulate`.
    replicates
        How many training sets to draw. By default 2,000 for unpenalised polynomials, else 200.
    seed
        Sets everything that is random, so that the same call gives the same answer.
    n_jobs
        The number of workers, or -1 for all cores. By default, all cores if the work is heavy.
    progress
        Whether to show progress on standard error. By default, only on a terminal.

    Returns
    -------
    SelectionSimulation
        Its `table` has each criterion's `risk` and `regret`, and `curves` its scores and picks.

    Examples
    --------
    >>> from tradeoff import Polynomial
    >>> result = simulate_selection(
    ...     lambda x: 5 * x, Polynomial(range(6)), criteria=["aic", "bic"], n=50, design="fixed"
    ... )
    >>> result.table.picks_best.round(1).tolist()
    [0.7, 0.9]
    """
    if isinstance(family, Mapping | list | tuple) or sizes_of(n) or noise_levels_of(noise_sd):
        raise TradeoffError(
            "Criteria are compared on one family and one n at a time, at one noise_sd. Run this "
            "once for each."
        )
    family, run = as_family(family), Run(seed, n_jobs, Progress("Fitting replicates", progress))
    experiment = make_experiment(truth, n, noise_sd, noise_sampler, design, domain, at, run.seed)
    experiment = under_loss(experiment, as_loss(loss), exposure)
    with run.progress:
        return run_criteria(experiment, family, criteria, replicates, run)
