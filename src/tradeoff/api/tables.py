"""The calls on a table."""

from functools import partial

from tradeoff.base.errors import one_of, whole_number
from tradeoff.base.files import PathLike
from tradeoff.base.inputs import NoiseSD, PerRow, Table
from tradeoff.data.checks.audit import audit
from tradeoff.data.columns.frames import is_dask
from tradeoff.data.logs import LogColumns
from tradeoff.data.splits.splitting import Splitting, make_folds, reusable
from tradeoff.data.weighting import as_rule
from tradeoff.diagnosis.procedure import noise_variance, run_diagnosis
from tradeoff.diagnosis.result import Diagnosis, Subject
from tradeoff.families.catalogue import Families, FamilyLike, as_families, as_family
from tradeoff.families.needs import dataset_for
from tradeoff.families.reweighting import with_shared_weights
from tradeoff.model.fitting import fit_model, only_candidate
from tradeoff.model.model import Model
from tradeoff.partitions.arguments import large_table
from tradeoff.runtime.passes import Passes
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.run import Run
from tradeoff.selection.choosing.defaults import with_defaults
from tradeoff.selection.choosing.plan import EFFORTS, Effort, Plan
from tradeoff.selection.large.procedure import select_large
from tradeoff.selection.procedure import run_selection
from tradeoff.selection.result import Selection, with_diagnosis
from tradeoff.selection.settling import has_choices, is_open_blend, settle, validate_blend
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
    data, findings = dataset_for(
        [family],
        X,
        y,
        weights=weights,
        loss=loss,
        exposure=exposure,
        log_x=log_x,
        log_y=log_y,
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
    data, findings = dataset_for(
        [family],
        X,
        y,
        groups=groups,
        time=time,
        weights=weights,
        loss=loss,
        exposure=exposure,
        log_x=log_x,
        log_y=log_y,
    )
    data = with_shared_weights(data)
    if is_open_blend(family, data):
        return validate_blend(data, family, reusable(cv), run, findings + audit(data))
    folds = make_folds(data, reusable(cv), run.seed)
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

    A Dask frame may be larger than memory. The model is then chosen on a sample, fitted to every
    row if it is least squares and to a larger sample if not, and tested on other rows.

    Parameters
    ----------
    X
        The features: an array, a list, or a pandas or Polars frame. Columns may hold numbers,
        categories, dates and empty cells. Or a Dask frame, in which `y`, `groups`, `time`,
        `weights` and `exposure` name columns; all others, and the time, are the features.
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
        "quick", "normal" or "thorough": how many default families are compared, how long a
        search is, and how large a Dask frame's samples are. It is an amount of work, never of
        time, so the answer repeats.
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
    cv, outer = reusable(cv), reusable(outer)
    plan = Plan(named or [], cv, outer, search, budget, rule, one_of("effort", effort, EFFORTS))
    read = partial(dataset_for, named, loss=loss, log_x=log_x, log_y=log_y)
    roles = {"groups": groups, "time": time, "weights": weights, "exposure": exposure}
    if isinstance(weights, str) and as_rule(weights) and weights not in getattr(X, "columns", ()):
        read = partial(read, weights=roles.pop("weights"))
    if table := large_table(X, y, roles, Passes(n_jobs, progress)):
        chosen = select_large(table, read, loss, plan, run)
        sampled = chosen.details.sampled
        spare = sampled and sampled.rows.rest > 1 and time is None
        # Its summary says what the other rows would bring. The command diagnoses after saving.
        return with_diagnosis(chosen, progress=progress) if spare and is_dask(X) else chosen
    data, findings = read(X, y, keep=True, **roles)
    data = with_shared_weights(data)
    with run.progress:
        return run_selection(data, with_defaults(plan, data), run, findings + audit(data))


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
    data, findings = dataset_for(
        [family],
        X,
        y,
        groups=groups,
        time=time,
        weights=weights,
        loss=loss,
        exposure=exposure,
        log_x=log_x,
        log_y=log_y,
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
