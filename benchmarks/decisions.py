"""What follows from a model: its check on later rows, its costs, its quantiles and its reasons."""

import time
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from scipy.stats import gmean
from sklearn.datasets import make_friedman1
from sklearn.metrics import mean_pinball_loss

from benchmarks import peers
from benchmarks.measure import SPEED, goal, table, within
from benchmarks.practice import DECLARED
from benchmarks.practice_tables import LARGE, tables
from tradeoff import select
from tradeoff.model import shapley

ROWS, TRAININGS, CHECKS = 300, 6, 8
HALVES = {"tuning half": True, "other half": False}
QUANTILE, COST = 0.9, 5


def default_model(X, y, loss=None):
    """A column of numbers mixed with words is declared a category, as `select` asks."""
    declared = {
        name: kind
        for own in DECLARED.values()
        for name, kind in own.items()
        if name in X and X[name].dtype.kind not in "iuf"
    }
    return select(X.astype(declared), y, loss=loss, n_jobs=1, progress=False).model


def codes(check):
    return {finding.code for finding in check.findings} & {"error-grew", "drift", "inputs-shifted"}


def alarms(chosen, listed, loss, seed):
    """For each sample of later rows: as they are, with more error in two ways, and with a shift."""
    X, y = listed.rows()
    rng = np.random.default_rng(seed)
    train, rest = np.split(rng.permutation(len(X)), [ROWS])
    model, found = chosen(X.iloc[train], y.iloc[train], loss), []
    numbers = [name for name in X.select_dtypes("number") if name in model.details.schema.names]
    numbers = [name for name in numbers if X[name].nunique() > 1]
    if loss is None:
        rmse = np.sqrt(np.mean(np.square(y.iloc[rest] - model.predict(X.iloc[rest]))))
    for _ in range(CHECKS):
        rows = rng.choice(rest, ROWS, replace=False)
        new, truth = X.iloc[rows], y.iloc[rows]
        own = {"unchanged": bool(codes(model.check(new, truth)))}
        if loss is None:
            predicted = model.predict(new)
            scaled = predicted + 1.4 * (truth - predicted)
            noisy = truth + rng.normal(0, rmse * np.sqrt(1.4**2 - 1), ROWS)
            own["scaled"] = "error-grew" in codes(model.check(new, scaled))
            own["noisy"] = "error-grew" in codes(model.check(new, noisy))
        if numbers:
            name = rng.choice(numbers)
            moved = new.assign(**{name: new[name] + X[name].std()})
            own["moved"] = bool(model.check(moved).shift.shifted[name])
        found.append(own | {"table": str(listed), "tuned_on": listed.tuned_on})
    return found


def checks(chosen):
    kinds = {"number": None, "class": "log"}
    large = [(each, loss) for kind, loss in kinds.items() for each in tables(kind)]
    large = [(each, loss) for each, loss in large if len(each.rows()[0]) >= LARGE]
    jobs = (delayed(alarms)(chosen, *case, seed) for case in large for seed in range(TRAININGS))
    found = pd.DataFrame([row for rows in Parallel(-1)(jobs) for row in rows])
    cases = {
        "unchanged": ("any alarm on unchanged rows", None, 0.1),
        "scaled": ("`error-grew`, every miss 1.4 times as large", 0.9, None),
        "noisy": ("`error-grew`, 1.4 times the RMSE by added noise", 0.9, None),
        "moved": ("the shift of one column by one standard deviation", 0.9, None),
    }
    rows = []
    for key, (name, low, high) in cases.items():
        own = found.dropna(subset=key).astype({key: float})
        by_table, halves = own.groupby("table")[key].mean(), own.groupby("tuned_on")[key].mean()
        worst = by_table.idxmax() if high else by_table.idxmin()
        shares = [f"{halves[tuned]:.1%}" for tuned in HALVES.values()]
        last = f"{by_table[worst]:.0%} ({worst})", goal(halves[False], low, high, "{:.0%}")
        rows.append([name, len(by_table), *shares, *last])
    table(["check", "tables", *HALVES, "worst table", "goal"], rows)


def costs_on(listed):
    """The stated cost, and those on test rows with and without costs. The rarest class is dear."""
    totals = np.zeros(3)
    for split in listed.splits():
        chosen = select(split.X, split.y, loss="log", n_jobs=1, progress=False)
        dear = listed.rows()[1].value_counts().index[-1]
        priced, stakes = chosen.with_costs({dear: COST}), np.where(split.y_test == dear, COST, 1)
        paid = (
            np.mean(stakes * (each.predict(split.X_test) != split.y_test))
            for each in (priced, chosen)
        )
        totals += [priced.metrics["cost"].value, *paid]
    return totals


def costs():
    stated, paid, without = np.transpose(Parallel(-1)(map(delayed(costs_on), tables("class"))))
    gaps = np.abs(stated / paid - 1)
    saving = np.median(paid / np.maximum(without, 1e-9))  # one table has no mistakes
    figures = f"{np.median(gaps):.1%}", f"{gaps.max():.0%}", f"{saving:.2f}"
    header = ["tables", "median gap", "largest", "cost over that without costs", "goal"]
    table(header, [[len(gaps), *figures, goal(np.median(gaps), high=0.15, form="{:.0%}")]])


def quantiles_on(chosen, listed):
    found = []
    for split in listed.splits():
        ours = chosen(split.X, split.y).quantile(split.X_test, QUANTILE)
        theirs = peers.lightgbm_quantile(split, QUANTILE)
        losses = (mean_pinball_loss(split.y_test, each, alpha=QUANTILE) for each in (ours, theirs))
        found.append([np.mean(split.y_test <= ours), np.mean(split.y_test <= theirs), *losses])
    return np.mean(found, axis=0)


def quantiles(chosen):
    listed = tables("number")
    found = np.array(Parallel(-1)(delayed(quantiles_on)(chosen, each) for each in listed))
    rows = []
    for name, tuned in HALVES.items():
        below, peer, ours, theirs = found[[each.tuned_on == tuned for each in listed]].T
        ratio, share = gmean(ours / theirs), below.mean()
        shares = f"{share:.1%} ({below.min():.0%} to {below.max():.0%})", f"{peer.mean():.1%}"
        goals = f"{goal(share, 0.87, 0.93, '{:.0%}')}; {goal(ratio, high=0.95)}"
        rows.append([name, len(below), *shares, f"{ratio:.2f}", f"{max(ours / theirs):.2f}", goals])
    table(["tables", "count", "at or below", "LightGBM's", "pinball ratio", "worst", "goals"], rows)


def reasons():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 20))
    steps = 2 * (X[:, 0] > 0) + np.floor(X[:, 1]) * (X[:, 2] > 0) + np.sin(2 * X[:, 3])
    steps += 0.2 * X.sum(axis=1) + rng.normal(0, 0.3, len(X))
    cases = {
        "smooth": (*make_friedman1(1_000, 20, noise=1, random_state=0), None),
        "steps": (X, steps, None),
        "classes": (X, steps > 1, "log"),
    }
    rows = []
    for name, (X, y, loss) in cases.items():
        start = time.perf_counter()
        model = select(X, y, loss=loss, progress=False).model
        between = time.perf_counter()
        model.explain(X)
        case = f"explain 1,000 × 20, {name} ({model.family})"
        rows.append(within(case, "`select`", time.perf_counter() - between, between - start, 1))
    table(SPEED, rows)


def sampling_error(chosen, listed):
    """How far 20 rows' reasons are from those of far more walks, as a share of their size."""
    split = listed.splits()[0]
    model = chosen(split.X, split.y, "log" if listed in tables("class") else None)
    usual = model.explain(split.X_test[:20]).iloc[:, 1:]
    with mock.patch.multiple(shapley, _FEWEST_STARTS=100, _MOST_STARTS=100):
        precise = model.explain(split.X_test[:20]).iloc[:, 1:]
    return np.linalg.norm(usual - precise) / np.linalg.norm(precise)


def sampling_errors(chosen):
    rows = []
    for kind in "number", "class":
        listed = [each for each in tables(kind) if not each.tuned_on][:8]
        errors = Parallel(-1)(delayed(sampling_error)(chosen, each) for each in listed)
        rows.append([kind, len(errors), f"{np.median(errors):.1%}", f"{max(errors):.0%}"])
    table(["reasons' sampling error", "tables", "median", "largest"], rows)


def run(options):
    chosen = Memory(options.cache, verbose=0).cache(default_model)
    checks(chosen)
    costs()
    quantiles(chosen)
    sampling_errors(chosen)
    reasons()
