"""What a program sees through the public names. `5c69b6f.json` holds that release's answers.

The stored answers are never regenerated: a later release must still give them.
"""

import inspect

import numpy as np
import pandas as pd
import typer
from sklearn.linear_model import HuberRegressor

import tradeoff as t
from tradeoff.cli.main import app

CALLS = (
    "fit validate select diagnose simulate preset read_table load AutoRegressor Polynomial Ridge "
    "GaussianBasis Spline KernelRidge Neighbors Boosting Forest Estimator Range LinearTruth "
    "Estimate Finding AutoRegressor.fit AutoRegressor.predict LinearTruth.excess_risk "
    "Model.predict Model.interval Model.extrapolated Model.save Model.formula Model.plot "
    "Selection.diagnose Selection.report Selection.plot Validation.plot Diagnosis.forecast "
    "Diagnosis.plot Simulation.report Simulation.plot"
)

FAMILIES = {
    "polynomial": t.Polynomial([1, 2, 3]),
    "penalised polynomial": t.Polynomial(3, [0.1, 10], intercept="penalized"),
    "ridge": t.Ridge([0, 1, 100]),
    "ridge by feature": t.Ridge({"a": 1, "b": 30, "kind": [0.1, 50]}, standardize=False),
    "gaussian-basis": t.GaussianBasis(6, 0.3, alpha_per_row=[0.001, 0.1]),
    "spline": t.Spline([2, 4, 7], knots=12),
    "kernel-ridge": t.KernelRidge(2, [0.01, 1], linear=0.5),
    "neighbors": t.Neighbors([2, 5]),
    "forest": t.Forest([3, 10], 4, 0.7),
    "boosting": t.Boosting([5, 30], 0.2, 4, 5),
    "estimator": t.Estimator(HuberRegressor(), {"alpha": [0.01, 100]}),
}


def signature(name):
    """Each parameter's name, kind and default."""
    call = t
    for part in name.split("."):
        call = getattr(call, part)
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(call).parameters.values()
    ]


def flags():
    """For each command, its arguments and options, and whether each is a switch or required."""
    return {
        name: {
            spelling: [bool(getattr(each, "is_flag", False)), each.required]
            for each in command.params
            for spelling in each.opts
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def problem(name="ridge"):
    rng = np.random.default_rng(5)
    X = pd.DataFrame({"a": rng.uniform(size=80), "b": rng.normal(size=80)})
    X["kind"] = rng.choice(list("pqr"), 80)
    y = np.sin(4 * X.a) + 0.5 * X.b + (X.kind == "q") + 0.2 * rng.normal(size=80)
    columns = {"gaussian-basis": ["a"], "estimator": ["a", "b"]}.get(name, list(X))
    return X[columns], y.rename("y"), rng.uniform(0.5, 2, 80)


def results():
    X, y, _ = problem()
    several = [t.Polynomial([1, 2]), t.Spline([3, 5])]
    return {
        "Model": t.fit(X, y, t.Polynomial(2)),
        "Validation": t.validate(X, y, t.Ridge([1, 10])),
        "Selection": t.select(X, y, several, cv=4, outer=3),
        "Diagnosis": t.diagnose(X, y, t.Polynomial(1)),
        "exact": t.simulate(np.sin, t.Polynomial([1, 2]), n=12, design="fixed"),
        "sampled": t.simulate(np.sin, t.Neighbors(2), n=12, method="monte-carlo", replicates=9),
        "preset": t.preset("overfitting"),
    }


def keys(value, path=""):
    """Every path of keys in a `to_dict()`, but those that are a choice's name."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if not isinstance(value, dict) or path.endswith(("wins", "params", "best")):
        return set()
    paths = {name: f"{path}/{name}" for name in value}
    return {*paths.values(), *(key for name in value for key in keys(value[name], paths[name]))}


def shapes():
    return {
        name: {
            "keys": sorted(keys(result.to_dict())),
            "table": list(getattr(result, "table", [])),
            "pointwise": list(getattr(result, "pointwise", [])),
        }
        for name, result in results().items()
    }


def ends(estimate):
    return [estimate.value, estimate.low, estimate.high]


def numbers(name):
    """Of one named family with fixed values, through every call."""
    family, (X, y, w) = FAMILIES[name], problem(name)
    ways = {
        "folds": {"cv": 4},
        "weights": {"cv": 0.25, "weights": w},
        "groups": {"cv": 3, "groups": np.arange(80) // 4},
        "time": {"cv": 3, "time": np.arange(80)},
    }
    if name not in ("forest", "boosting", "estimator"):
        ways |= {"loo": {"cv": "loo"}, "gcv": {"cv": "gcv"}}
    found = {}
    for way, options in ways.items():
        table = t.validate(X, y, family, **options).table
        found[way] = table[["edf", "train_mse", "cv_mse", "cv_se"]].fillna(-1).to_numpy().tolist()
    chosen = t.select(X, y, family, cv=4, outer=3, rule="min")
    found["mse"] = ends(chosen.mse)
    found["out_of_fold"] = chosen.out_of_fold[:8].tolist()
    found["interval"] = np.array(chosen.model.interval(X[:8])).tolist()
    found["predict"] = t.fit(X, y, chosen.best, weights=w).predict(X[:8]).tolist()
    if name != "ridge by feature":
        truth = t.simulate(np.exp, family, n=25, noise_sd=0.3, design="fixed", replicates=12)
        found["simulate"] = truth.table[["bias2", "variance", "risk"]].to_numpy().tolist()
    return found


def assert_intervals_agree(found, expected):
    """To 2% of the width. Each is (lows, highs)."""
    found, expected = np.array(found), np.array(expected)
    assert found.shape == expected.shape
    assert (abs(found - expected) <= 0.02 * (expected[1] - expected[0])).all(), (found, expected)
