"""The public calls: check the arguments, hand over."""

from collections.abc import Mapping
from typing import cast

from tradeoff.base.errors import TradeoffError, one_of, whole_number
from tradeoff.base.files import PathLike
from tradeoff.base.inputs import NoiseSD, PerRow, Table
from tradeoff.data.audit import audit
from tradeoff.data.intake import intake
from tradeoff.data.logs import LogColumns
from tradeoff.data.splits import Splitting, make_folds, settled
from tradeoff.diagnosis.result import Diagnosis, Subject, noise_variance, run_diagnosis
from tradeoff.families.catalogue import Families, FamilyLike, as_families, as_family
from tradeoff.families.family import columns_wanted
from tradeoff.families.reweighting import with_shared_weights
from tradeoff.losses.catalogue import as_loss
from tradeoff.model.fitting import fit_model, only_candidate
from tradeoff.model.model import Model
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.run import Run
from tradeoff.selection.defaults import with_defaults
from tradeoff.selection.plan import EFFORTS, Effort, Plan
from tradeoff.selection.procedure import run_selection
from tradeoff.selection.result import Selection
from tradeoff.selection.settling import has_choices, is_open_blend, settle, validate_blend
from tradeoff.simulation.criteria import Criteria
from tradeoff.simulation.criteria_procedure import run_criteria
from tradeoff.simulation.criteria_result import SelectionSimulation
from tradeoff.simulation.experiment import (
    Domain,
    Exposure,
    Inputs,
    NoiseSampler,
    NoiseScale,
    Sizes,
    Truth,
    make_experiment,
    sharing_rows,
    sizes_of,
    under_loss,
)
from tradeoff.simulation.procedure import run_sweep
from tradeoff.simulation.result import Simulation, Swept
from tradeoff.tuning.rules import RULES, Rule
from tradeoff.tuning.strategy import SEARCHES, SearchName
from tradeoff.validation.result import Validation, validate_grid


def fit(
    X: Table,
    y: Table,
    family: FamilyLike,
    *,
    weights: PerRow | str | None = None,
    loss: str | None = None,
    exposure: PerRow | None = None,
    log_x: LogColumns = False,
    log_y: bool = False,
    seed: int = 0,
) -> Model:
    """Fit a family in which every hyperparameter has one value.

    Parameters
    ----------
    X
        The features: an array, a list, or a pandas or Polars frame. Columns may hold numbers,
        categories, dates and empty cells.
    y
        The target, (rows,) or (rows, targets). Rows pair up with X by position.
    family
        A family such as `Polynomial(degree=2)`, or a scikit-learn regressor. A `Blend` may leave
        values open, since its weights are chosen on held-out rows anyway.
    weights
        How much each row counts, in fitting and in scoring. A weight of 0 drops the row.
        For noise that grows along a calibration, give "1/x", "1/x^2", "1/y", "1/y^2", or
        "replicates" to learn it from repeated rows. There y is the fitted value, and intervals
        widen with the noise.
    loss
        "squared" for numbers, "log" for classes, "poisson" for counts, "gamma" for positive
        amounts, "tweedie" for amounts that may be 0. By default text is classes, and all else
        numbers.
    exposure
        For counts and amounts, what multiplies each row's mean, such as the time observed.
    log_x
        True fits on the logarithm of every column of numbers, and a list on those of the columns
        that it names. New rows are still given in their own units.
    log_y
        Fit and score on the target's natural logarithm, so that errors are relative ones: 0.1 is
        about 10%. Predictions and intervals stay in its own units, and a prediction is a median.
    seed
        Sets everything that is random, so that the same call gives the same answer.

    Returns
    -------
    Model
        It predicts and can be saved. A smooth curve in one feature also has intervals; for those
        of any other model, use `select`.

    Examples
    --------
    >>> from tradeoff import Polynomial
    >>> model = fit([0, 1, 2, 3], [1, 2, 5, 10], Polynomial(degree=2))
    >>> model.predict([4]).round(9)
    array([17.])
    """
    family, seed = as_family(family), whole_number("seed", seed, 0)
    data, findings = intake(
        X,
        y,
        weights=weights,
        loss=loss,
        exposure=exposure,
        log_x=log_x,
        log_y=log_y,
        encoded=family.encoded,
        calendar=family.calendar,
        wanted=columns_wanted([family]),
    )
    if is_open_blend(family, data):
        family = settle(with_shared_weights(data), family, Run(seed))[0].family
    return fit_model(data, family, only_candidate(family, data), seed, findings)


def validate(
    X: Table,
    y: Table,
    family: FamilyLike,
    *,
    cv: Splitting = None,
    groups: PerRow | None = None,
    time: PerRow | None = None,
    weights: PerRow | str | None = None,
    loss: str | None = None,
    exposure: PerRow | None = None,
    log_x: LogColumns = False,
    log_y: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Validation:
    """Score every candidate of one family on held-out rows. Nothing is chosen.

    Parameters
    ----------
    X
        The features: an array, a list, or a pandas or Polars frame. Columns may hold numbers,
        categories, dates and empty cells.
    y
        The target, (rows,) or (rows, targets). Rows pair up with X by position.
    family
        A family, its name, or a scikit-learn regressor. Every point of its grid is scored.
    cv
        A number of shuffled folds, a fraction to hold out, "loo", a scikit-learn splitter or a
        list of (train, test) row numbers. By default it follows the number of rows. "gcv", "aic",
        "bic" and "cp" hold nothing out, and correct the training error by the fit's `edf`.
    groups
        A label for each row. A group is never split, so the error is that on new groups.
    time
        A time for each row. Every split then trains on the past and tests on what follows.
    weights
        How much each row counts, in fitting and in scoring. A weight of 0 drops the row.
        For noise that grows along a calibration, give "1/x", "1/x^2", "1/y", "1/y^2", or
        "replicates" to learn it from repeated rows. There y is the fitted value, and intervals
        widen with the noise.
    loss
        "squared" for numbers, "log" for classes, "poisson" for counts, "gamma" for positive
        amounts, "tweedie" for amounts that may be 0. By default text is classes, and all else
        numbers.
    exposure
        For counts and amounts, what multiplies each row's mean, such as the time observed.
    log_x
        True fits on the logarithm of every column of numbers, and a list on those of the columns
        that it names. New rows are still given in their own units.
    log_y
        Fit and score on the target's natural logarithm, so that errors are relative ones: 0.1 is
        about 10%. Predictions and intervals stay in its own units, and a prediction is a median.
    seed
        Sets everything that is random, so that the same call gives the same answer.
    n_jobs
        The number of workers, or -1 for all cores. By default, all cores if the work is heavy.

    Returns
    -------
    Validation
        Its `table` has a row for each candidate, with the training and held-out errors.

    Examples
    --------
    >>> from tradeoff import Polynomial
    >>> scored = validate([0, 1, 2, 3, 4], [0, 1, 4, 9, 16], Polynomial([0, 1, 2]), cv="loo")
    >>> scored.table.cv_mse.round(2).tolist()
    [54.38, 12.07, 0.0]
    """
    family, run = as_family(family), Run(seed, n_jobs)
    data, findings = intake(
        X,
        y,
        groups=groups,
        time=time,
        weights=weights,
        loss=loss,
        exposure=exposure,
        log_x=log_x,
        log_y=log_y,
        encoded=family.encoded,
        calendar=family.calendar,
        wanted=columns_wanted([family]),
    )
    data = with_shared_weights(data)
    if is_open_blend(family, data):
        return validate_blend(data, family, settled(cv), run, findings + audit(data))
    folds = make_folds(data, settled(cv), run.seed)
    return validate_grid(data, family, folds, run, findings + audit(data))


def select(
    X: Table,
    y: Table,
    families: Families = None,
    *,
    cv: Splitting = None,
    outer: Splitting = 5,
    search: SearchName = "auto",
    budget: int | None = None,
    rule: Rule = "paired",
    effort: Effort = "normal",
    groups: PerRow | None = None,
    time: PerRow | None = None,
    weights: PerRow | str | None = None,
    loss: str | None = None,
    exposure: PerRow | None = None,
    log_x: LogColumns = False,
    log_y: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
) -> Selection:
    """Choose a model and its complexity, fit it, and estimate its error on new rows.

    The error comes from nested cross-validation: the whole choice is repeated without each outer
    fold, and is then tested on that fold.

    From about 10,000 rows the default comparison runs only its first folds, as many as measure
    the error to about 1%. Naming `families`, or giving `cv`, `time` or effort="thorough", runs
    them all. A few replicated levels of one feature are split so that no fit extrapolates.

    Parameters
    ----------
    X
        The features: an array, a list, or a pandas or Polars frame. Columns may hold numbers,
        categories, dates and empty cells.
    y
        The target, (rows,) or (rows, targets). Rows pair up with X by position.
    families
        One family, name or scikit-learn regressor; a list of them; or a dict of them by the names
        that the result should use. By default the table decides.
    cv
        A number of shuffled folds, a fraction to hold out, "loo", a scikit-learn splitter or a
        list of (train, test) row numbers. By default it follows the number of rows. "gcv", "aic",
        "bic" and "cp" hold nothing out, and correct the training error by the fit's `edf`.
    outer
        The outer folds, in any form of `cv` that holds rows out. None skips them, and the error.
    search
        How a family's values are tried: "auto", "grid", "random", "bayes", "evolution" or
        "gradient".
    budget
        The most evaluations that one family's search gets. A sweep along a path counts as one.
    rule
        "paired" takes the simplest candidate that cannot be told from the best, row by row.
        "1se" takes the simplest within one standard error of the best, and "min" the best.
    effort
        "quick", "normal" or "thorough": how many default families are compared, and how long a
        search is. It is an amount of work, never of time, so the answer repeats.
    groups
        A label for each row. A group is never split, so the error is that on new groups.
    time
        A time for each row. Every split then trains on the past and tests on what follows.
    weights
        How much each row counts, in fitting and in scoring. A weight of 0 drops the row.
        For noise that grows along a calibration, give "1/x", "1/x^2", "1/y", "1/y^2", or
        "replicates" to learn it from repeated rows. There y is the fitted value, and intervals
        widen with the noise.
    loss
        "squared" for numbers, "log" for classes, "poisson" for counts, "gamma" for positive
        amounts, "tweedie" for amounts that may be 0. By default text is classes, and all else
        numbers.
    exposure
        For counts and amounts, what multiplies each row's mean, such as the time observed.
    log_x
        True fits on the logarithm of every column of numbers, and a list on those of the columns
        that it names. New rows are still given in their own units.
    log_y
        Fit and score on the target's natural logarithm, so that errors are relative ones: 0.1 is
        about 10%. Predictions and intervals stay in its own units, and a prediction is a median.
    seed
        Sets everything that is random, so that the same call gives the same answer.
    n_jobs
        The number of workers, or -1 for all cores. By default, all cores if the work is heavy.
    checkpoint
        A file that keeps finished work, so that the same call resumes after an interruption.
    progress
        Whether to show progress on standard error. By default, only on a terminal.

    Returns
    -------
    Selection
        The fitted `model`, its `rmse` on new rows, and every candidate's score in `table`.

    Examples
    --------
    >>> import numpy as np
    >>> from tradeoff import Polynomial
    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(-1, 1, 200)
    >>> chosen = select(x, 3 * x**2 + rng.normal(0, 0.5, 200), Polynomial(range(8)))
    >>> chosen.params, round(chosen.rmse.value, 1)
    ({'degree': 2}, 0.5)
    """
    run = Run(seed, n_jobs, Progress("Comparing models", progress), checkpoint)
    search, rule = one_of("search", search, SEARCHES), one_of("rule", rule, RULES)
    budget = None if budget is None else whole_number("budget", budget, 1)
    named = None if families is None else as_families(families)
    encoded = named is None or any(family.encoded for family in named)
    data, findings = intake(
        X,
        y,
        groups=groups,
        time=time,
        weights=weights,
        loss=loss,
        exposure=exposure,
        log_x=log_x,
        log_y=log_y,
        encoded=encoded,
        calendar=named is None or any(family.calendar for family in named),
        wanted=columns_wanted(named or []),
        keep=True,
    )
    data = with_shared_weights(data)
    cv, outer = settled(cv), settled(outer)
    plan = Plan(named or [], cv, outer, search, budget, rule, one_of("effort", effort, EFFORTS))
    plan = with_defaults(plan, data)
    with run.progress:
        return run_selection(data, plan, run, findings + audit(data))


def diagnose(
    X: Table,
    y: Table,
    family: FamilyLike,
    *,
    noise_sd: NoiseSD = None,
    groups: PerRow | None = None,
    time: PerRow | None = None,
    weights: PerRow | str | None = None,
    loss: str | None = None,
    exposure: PerRow | None = None,
    log_x: LogColumns = False,
    log_y: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Diagnosis:
    """Split a model's error on new rows into bias², variance and noise, from this one table.

    It compares fits to disjoint halves and quarters of the rows, and takes at most 120 fits.

    Parameters
    ----------
    X
        The features: an array, a list, or a pandas or Polars frame. Columns may hold numbers,
        categories, dates and empty cells.
    y
        The target, (rows,) or (rows, targets). Rows pair up with X by position.
    family
        A family, its name, or a scikit-learn regressor. Values left open are selected first,
        and the risk is then the error that `select` gives.
    noise_sd
        The standard deviation of the measurement noise, if you know it: one, or one a target.
        Only under squared error.
    groups
        A label for each row. A group is never split, so the error is that on new groups.
    time
        A time for each row. Every split then trains on the past and tests on what follows.
    weights
        How much each row counts, in fitting and in scoring. A weight of 0 drops the row.
        For noise that grows along a calibration, give "1/x", "1/x^2", "1/y", "1/y^2", or
        "replicates" to learn it from repeated rows. There y is the fitted value, and intervals
        widen with the noise.
    loss
        "squared" for numbers, "log" for classes, "poisson" for counts, "gamma" for positive
        amounts, "tweedie" for amounts that may be 0. By default text is classes, and all else
        numbers.
    exposure
        For counts and amounts, what multiplies each row's mean, such as the time observed.
    log_x
        True fits on the logarithm of every column of numbers, and a list on those of the columns
        that it names. New rows are still given in their own units.
    log_y
        Fit and score on the target's natural logarithm, so that errors are relative ones: 0.1 is
        about 10%. Predictions and intervals stay in its own units, and a prediction is a median.
    seed
        Sets everything that is random, so that the same call gives the same answer.
    n_jobs
        The number of workers, or -1 for all cores. By default, all cores if the work is heavy.
    progress
        Whether to show progress on standard error. By default, only on a terminal.

    Returns
    -------
    Diagnosis
        The three parts with their ranges, a `verdict`, and a `forecast` for more rows.

    Examples
    --------
    >>> import numpy as np
    >>> from tradeoff import Polynomial
    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(-1, 1, 100)
    >>> diagnose(x, 3 * x**2 + rng.normal(0, 0.3, 100), Polynomial(1)).verdict
    'bias'
    """
    family, run = as_family(family), Run(seed, n_jobs, Progress("Diagnosing", progress))
    data, findings = intake(
        X,
        y,
        groups=groups,
        time=time,
        weights=weights,
        loss=loss,
        exposure=exposure,
        log_x=log_x,
        log_y=log_y,
        encoded=family.encoded,
        calendar=family.calendar,
        wanted=columns_wanted([family]),
        keep=True,
    )
    data = with_shared_weights(data)
    noise_variance(noise_sd, data)
    with run.progress:
        if has_choices(family, data):
            chosen = run_selection(data, with_defaults(Plan([family], outer=5), data), run, [])
            subject = chosen.details.subject()
            findings += chosen.details.choice.findings()
        else:
            subject = Subject(data, family, only_candidate(family, data))
        return run_diagnosis(subject, noise_sd, run, findings + audit(data))


def simulate(
    truth: Truth,
    family: Families = None,
    *,
    families: Families = None,
    n: Sizes = None,
    noise_sd: NoiseScale = 1.0,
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
        "tweedie" it is that of a target whose mean is 1. Classes and counts take none.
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
    swept: tuple[Swept, ...] = ("n",) if sizes else ()
    if families is not None or isinstance(given, Mapping | list | tuple):
        swept = ("family", *swept)
    plain = [
        make_experiment(truth, rows, noise_sd, noise_sampler, design, domain, at, run.seed)
        for rows in ([cast(int | None, n)] if sizes is None else sizes)
    ]
    experiments = [under_loss(each, as_loss(loss), exposure) for each in sharing_rows(plain)]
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
    if isinstance(family, Mapping | list | tuple) or sizes_of(n) is not None:
        raise TradeoffError(
            "Criteria are compared on one family and one n at a time. Run this once for each."
        )
    family, run = as_family(family), Run(seed, n_jobs, Progress("Fitting replicates", progress))
    experiment = make_experiment(truth, n, noise_sd, noise_sampler, design, domain, at, run.seed)
    experiment = under_loss(experiment, as_loss(loss), exposure)
    with run.progress:
        return run_criteria(experiment, family, criteria, replicates, run)
