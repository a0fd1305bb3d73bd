"""The public calls: check the arguments, hand over."""

from typing import Any

from tradeoff.base.errors import one_of, whole_number
from tradeoff.base.files import PathLike
from tradeoff.data.audit import audit
from tradeoff.data.intake import intake
from tradeoff.families.catalogue import as_families, as_family
from tradeoff.model.fitting import fit_model, only_candidate
from tradeoff.model.model import Model
from tradeoff.risk.diagnosis import Diagnosis, noise_variance, run_diagnosis
from tradeoff.risk.experiment import make_experiment
from tradeoff.risk.laboratory import run_simulation
from tradeoff.risk.simulation import Simulation
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.runner import Runner
from tradeoff.search.space import grid_points, grid_size
from tradeoff.selection.choice import Plan, choose
from tradeoff.selection.defaults import default_families
from tradeoff.selection.nested import make_stages
from tradeoff.selection.procedure import run_selection
from tradeoff.selection.result import Selection
from tradeoff.tuning.rules import RULES
from tradeoff.tuning.strategy import SEARCHES
from tradeoff.validation.result import Validation, validate_grid
from tradeoff.validation.splits import make_folds, settled


def fit(X: Any, y: Any, family: Any, *, weights: Any = None, seed: int = 0) -> Model:
    """Fit a family in which every hyperparameter has one value.

    >>> from tradeoff import Polynomial
    >>> model = fit([0, 1, 2, 3], [1, 2, 5, 10], Polynomial(degree=2))
    >>> model.predict([4]).round(9)
    array([17.])
    """
    family, seed = as_family(family), whole_number("seed", seed, 0)
    data, findings = intake(X, y, weights=weights, encoded=family.encoded)
    return fit_model(data, family, only_candidate(family, data), seed, findings)


def validate(
    X: Any,
    y: Any,
    family: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Validation:
    """Score every candidate of the family's grid. Nothing is chosen.

    `cv` is a number of shuffled folds, a fraction to hold out, "loo", "gcv", a scikit-learn
    splitter or a list of (train, test) index pairs. `groups` stay on one side of every split, and
    with `time` every split trains on the past only.
    """
    family, seed = as_family(family), whole_number("seed", seed, 0)
    data, findings = intake(X, y, groups=groups, time=time, weights=weights, encoded=family.encoded)
    folds = make_folds(data, settled(cv), seed)
    return validate_grid(data, family, folds, seed, Runner(n_jobs), findings + audit(data))


def select(
    X: Any,
    y: Any,
    families: Any = None,
    *,
    cv: Any = None,
    outer: Any = 5,
    search: str = "auto",
    budget: int | None = None,
    rule: str = "paired",
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
) -> Selection:
    """Choose a model and its complexity, fit it, and estimate its error on new rows.

    `families` is one family or scikit-learn regressor, or a list; by default the table's shape
    decides. Candidates are compared by `cv`, as in `validate`. The `outer` folds repeat the whole
    choice without the rows that then test it; None skips them. `budget` caps the evaluations
    that a family's `search` gets, and a run with a `checkpoint` file can be resumed.
    """
    seed = whole_number("seed", seed, 0)
    search, rule = one_of("search", search, SEARCHES), one_of("rule", rule, RULES)
    budget = None if budget is None else whole_number("budget", budget, 1)
    named = None if families is None else as_families(families)
    encoded = named is None or any(family.encoded for family in named)
    data, findings = intake(
        X, y, groups=groups, time=time, weights=weights, encoded=encoded, keep=True
    )
    cv, outer = settled(cv), settled(outer)
    compared, skipped = (named, {}) if named else default_families(data, cv, search)
    plan = Plan(compared, search, budget, rule, named is None, skipped)
    with Progress("Comparing models", progress) as shown:
        runner = Runner(n_jobs, shown)
        findings += audit(data)
        return run_selection(data, plan, cv, outer, seed, runner, checkpoint, findings)


def diagnose(
    X: Any,
    y: Any,
    family: Any,
    *,
    noise_sd: Any = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Diagnosis:
    """Split a model's error on new rows into bias², variance and noise, from this one table.

    It takes at most 120 fits. If the family has choices left, they are selected first. Give
    `noise_sd` if you know the standard deviation of the measurement noise.
    """
    family, seed = as_family(family), whole_number("seed", seed, 0)
    data, findings = intake(
        X, y, groups=groups, time=time, weights=weights, encoded=family.encoded, keep=True
    )
    noise_variance(noise_sd, data.y.shape[1])
    space = family.dimensions(data)
    with Progress("Diagnosing", progress) as shown:
        runner = Runner(n_jobs, shown)
        if tuned := grid_size(space) > 1:
            stages, _ = make_stages(data, None, None, seed)
            plan = Plan([family], "auto", None, "paired")
            choice = runner.run(choose(stages[0], plan), stages)
            candidate, findings = choice.candidate, findings + choice.findings()
        else:
            [candidate] = grid_points(space)
        return run_diagnosis(
            data, family, candidate, tuned, noise_sd, seed, runner, findings + audit(data)
        )


def simulate(
    truth: Any,
    family: Any,
    *,
    n: int | None = None,
    noise_sd: Any = 1.0,
    noise_sampler: Any = None,
    design: Any = "random",
    domain: Any = (0, 1),
    at: Any = None,
    method: str = "auto",
    replicates: int = 200,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Simulation:
    """Split every candidate's risk into bias², variance and noise, for a known `truth`.

    `design` is "fixed" (n evenly spaced inputs), the fixed inputs themselves, "random" (uniform on
    the `domain`) or a sampler (rng, n). Errors are averaged over `at`: by default the design's
    points, or its distribution. The result is exact for a linear smoother on a fixed design.

    >>> from tradeoff import Polynomial
    >>> line = simulate(lambda x: 10 + 2 * x, Polynomial(1), n=20, noise_sd=1, design="fixed")
    >>> line.table[["bias2", "variance", "noise"]].round(9)
       bias2  variance  noise
    0    0.0       0.1    1.0
    """
    family, seed = as_family(family), whole_number("seed", seed, 0)
    experiment = make_experiment(truth, n, noise_sd, noise_sampler, design, domain, at, seed)
    with Progress("Fitting replicates", progress) as shown:
        return run_simulation(experiment, family, method, replicates, Runner(n_jobs, shown))
