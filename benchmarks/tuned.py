"""What each of the constants in `tradeoff/base/tuned.py` is worth, on the tables kept for tuning.

Each is set in turn to a value that switches its rule off, to half and to double. The default is
then chosen again and scored on test rows. Those of the choice reuse the families' validation and
take seconds each. Those of a fit repeat it, so they run only when named with --tuned. Those that
only larger tables feel are tried on the tuning half of these.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from unittest.mock import patch

import pandas as pd
from scipy.stats import gmean

from benchmarks.larger_tables import larger_split, larger_tables
from benchmarks.measure import table
from benchmarks.practice import DECLARED
from benchmarks.practice_tables import Split, tables
from tradeoff.base import tuned
from tradeoff.data.intake import intake
from tradeoff.model.fitting import fit_model
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.selection.choosing.choice import choose
from tradeoff.selection.choosing.defaults import with_defaults
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.outer.nested import make_resamplings

LOSSES = {"number": "squared", "class": "log", "count": "poisson", "amount": "tweedie"}
LONE_ROWS = 25, 80, 300
# For each constant of the choice, a value that switches its rule off.
OFF = {
    "READABLE_COST": math.inf,
    "ROWS_A_PLAIN_TERM": math.inf,
    "ROWS_A_READABLE_TERM": 1e-9,
    "LUCKY_LEAD": 0,
    "STEP_ERRORS": 0,
    "NEAR_ZERO": 0,
    "SKEWED_TARGET": math.inf,
    "LITTLE_NOISE": 0,
    "PRIOR_ROWS": 0,
    "LEAST_SHARE": 0,
}
OF_LARGER_TABLES = {
    *("ENOUGH_TO_CHOOSE", "MEMBER_GAIN", "DEEP_LEAVES", "STRETCH_ROUNDS"),
    *("HIDDEN_LAYERS", "UNITS_A_ROOT", "STEPS_A_PASS", "NETWORK_RATE"),
}
MOST = {"ROW_SHARE": 1, "COLUMN_SHARE": 1, "JOINT_SHARE": 1}


@dataclass
class Problem:
    name: str
    loss: str
    split: Split
    tasks: dict = field(default_factory=dict)  # results, by the task's fingerprint
    errors: dict = field(default_factory=dict)  # on the test rows, by the chosen model

    def __post_init__(self):
        self.data = intake(self.split.X, self.split.y, loss=self.loss, calendar=True)[0]

    def chosen(self):
        plan = with_defaults(Plan([]), self.data)
        resamplings, _ = make_resamplings(self.data, plan, seed=0)
        job, results = choose(resamplings[0], plan), None
        while True:
            try:
                asked = {k: (fingerprint(task), task) for k, task in enumerate(job.send(results))}
            except StopIteration as stop:
                return stop.value
            for key, task in asked.values():
                if key not in self.tasks:
                    self.tasks[key] = task(resamplings)
            results = [self.tasks[key] for key, _ in asked.values()]

    def outcome(self):
        """The chosen model, whether a person can read it, and its mean loss on the test rows."""
        choice = self.chosen()
        key = fingerprint([choice.family, choice.candidate])
        if key not in self.errors:
            model = fit_model(self.data, choice.family, choice.candidate, 0, [])
            X, y = self.split.X_test, self.split.y_test.to_numpy()[:, None]
            y = 1.0 * (y == model.classes) if self.loss == "log" else y
            predictions = model.details.target.scale.from_fit(model.details.predict_table(X))
            self.errors[key] = self.data.target.loss.of(y, predictions).mean()
        return key, choice.family.readable, self.errors[key]


def problems():
    """Each table's splits, and for a numeric target its strongest feature alone on fewer rows."""
    for kind, loss in LOSSES.items():
        for source in (each for each in tables(kind) if each.tuned_on):
            declared = DECLARED.get(str(source), {})
            for X, y, X_test, y_test in source.splits():
                X, X_test = X.astype(declared), X_test.astype(declared)
                yield Problem(str(source), loss, Split(X, y, X_test, y_test))
            numbers = X.select_dtypes("number").loc[:, X.notna().all() & (X.nunique() > 10)]
            if kind == "number" and numbers.shape[1]:
                lone = [numbers.corrwith(y, method="spearman").abs().idxmax()]
                for rows in LONE_ROWS:
                    split = Split(X[lone][:rows], y[:rows], X_test[lone], y_test)
                    yield Problem(f"{source}, one feature, {rows} rows", loss, split)


def larger_problems(uci):
    sources = [each for each in larger_tables("number", uci) if each.tuned_on]
    return [Problem(str(source), "squared", larger_split(source)) for source in sources]


def outcomes(all_problems):
    rows = [(each.name, *each.outcome()) for each in all_problems]
    return pd.DataFrame(rows, columns=["name", "model", "readable", "error"])


def compared(now, base):
    ratios = now.groupby("name").error.mean() / base.groupby("name").error.mean()
    changed = (now.model != base.model).sum()
    figures = f"{gmean(ratios):.4f}", f"{ratios.min():.3f}", f"{ratios.max():.3f}"
    return [changed, f"{now.readable.sum() - base.readable.sum():+}", *figures]


def run(options):
    names = options.tuned or OFF
    larger = OF_LARGER_TABLES.intersection(names)
    made = partial(larger_problems, options.uci) if larger else problems
    every = list(made())
    base, rows = outcomes(every), []
    for name in names:
        value = getattr(tuned, name)
        for trial in (
            OFF.get(name),
            type(value)(value / 2),
            min(2 * value, MOST.get(name, math.inf)),
        ):
            if trial is not None:
                # A constant of a fit changes the results of tasks, so none may be reused.
                tried = every if name in OFF else list(made())
                with patch.object(tuned, name, trial):
                    rows.append([name, value, f"{trial:g}", *compared(outcomes(tried), base)])
    print(f"{len(every)} choices, of which {base.readable.sum()} are readable models\n")
    header = ["constant", "today", "tried", "choices changed", "readable models"]
    table([*header, "test loss ÷ today's: geometric mean", "best", "worst"], rows)
