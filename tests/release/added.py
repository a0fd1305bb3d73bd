"""What release 8b2f54b added, as a program sees it. `8b2f54b.json` holds that release's answers.

The stored answers are never regenerated: a later release must still give them. Numbers that this
release had wrong are not among them.
"""

import numpy as np
import pandas as pd
from release.observed import CALLS as FIRST_CALLS
from release.observed import ends, keys, problem

import tradeoff as t

CALLS = FIRST_CALLS + (
    " simulate_selection AutoClassifier Lasso Curve Blend AutoClassifier.fit "
    "AutoClassifier.predict AutoClassifier.predict_proba Ridge.with_calendar Model.predict_proba "
    "Model.invert Selection.predict Selection.compare Diagnosis.rows_for "
    "SelectionSimulation.plot SelectionSimulation.report"
)


def tables():
    """By name: X, y and the arguments that say how to fit them."""
    X, y, weights = problem()
    rng = np.random.default_rng(6)
    years, mean = rng.uniform(0.5, 2, 80), np.exp(1 + 0.6 * y.to_numpy())
    amounts, scores = mean * rng.gamma(9, 1 / 9, 80), y + 0.6 * rng.normal(size=80)
    counts = rng.poisson(mean * years)
    dose = pd.DataFrame({"dose": np.geomspace(0.5, 32, 48)})
    x, error = dose.dose.to_numpy(), 0.03 * rng.normal(size=48)
    standards = np.repeat([1.0, 2, 4, 8, 16, 32], 4)
    readings = (1 + 2 * standards) * (1 + error[:24])
    days = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=140)})
    sales = 3.0 * (days.day.dt.day_of_week > 4) + 0.3 * rng.normal(size=140)
    return {
        "plain": (X, y, {}),
        "weights": (X, y, {"weights": weights}),
        "groups": (X, y, {"groups": np.arange(80) // 4}),
        "time": (X, y, {"time": np.arange(80)}),
        "two classes": (X, np.where(scores > 0.5, "yes", "no"), {}),
        "three classes": (X, np.array(list("lmh"))[np.digitize(scores, [0, 1])], {}),
        "poisson": (X, counts, {"loss": "poisson"}),
        "exposure": (X, counts, {"loss": "poisson", "exposure": years}),
        "gamma": (X, amounts, {"loss": "gamma"}),
        "tweedie": (X, amounts * counts, {"loss": "tweedie", "exposure": years}),
        "log y": (X, amounts, {"log_y": True}),
        "logs": (dose, 2 * x**0.7 * np.exp(error), {"log_x": True, "log_y": True}),
        "sigmoid": (dose, 0.2 + 3 / (1 + (4 / x) ** 1.3) + error, {}),
        "log x": (dose, 0.2 + 3 / (1 + (4 / x) ** 1.3) + error, {"log_x": True}),
        "counted curve": (dose, rng.poisson(60 * x / (3 + x)), {"loss": "poisson"}),
        "calendar": (days, sales, {}),
    } | {rule: (standards, readings, {"weights": rule}) for rule in ("1/x", "1/x^2", "replicates")}


TABLES = tables()
LASSO, RISING = t.Lasso([0.01, 0.1], 0.7), t.Spline(4, knots=8, monotone="increasing")
BLEND = t.Blend([t.Ridge(1), t.Neighbors(5)], weights=[2, 1])
CURVES = "4pl 5pl michaelis-menten exponential saturation power logistic gompertz"
# By name, a table and a family. Those of SELECTED also go through `select`.
SELECTED = {
    "lasso": ("plain", LASSO),
    "blend": ("plain", BLEND),
    "4pl on log x": ("log x", t.Curve("4pl")),
    "logistic regression": ("two classes", t.Polynomial(1)),
    "multinomial ridge": ("three classes", t.Ridge([1, 30])),
    "poisson with exposure": ("exposure", t.Ridge([1, 30])),
    "gamma": ("gamma", t.Polynomial(1)),
    "log y": ("log y", t.Ridge([1, 30])),
    "weights 1/x^2": ("1/x^2", t.Polynomial(1)),
}
CASES = SELECTED | {
    "lasso with weights": ("weights", LASSO),
    "lasso with groups": ("groups", LASSO),
    "lasso with time": ("time", LASSO),
    "lasso for classes": ("two classes", LASSO),
    "lasso for counts": ("exposure", LASSO),
    "monotone spline": ("sigmoid", RISING),
    "monotone spline for counts": ("counted curve", RISING),
    "laplace kernel": ("plain", t.KernelRidge(2, [0.1, 1], kernel="laplace")),
    "matern kernel": ("plain", t.KernelRidge(2, [0.1, 1], kernel="matern", linear=0.5)),
    "kernel for classes": ("two classes", t.KernelRidge(2, 1)),
    "neighbors for classes": ("three classes", t.Neighbors([3, 9])),
    "boosting": ("plain", t.Boosting([5, 15], 0.2, 4, 5)),
    "poisson": ("poisson", t.Polynomial([0, 1])),
    "gamma spline": ("gamma", t.Spline(4, knots=6)),
    "tweedie": ("tweedie", t.Ridge([1, 30])),
    "log x and log y": ("logs", t.Polynomial([1, 2])),
    "typed curve": ("sigmoid", t.Curve("a + b*dose/(c + dose)", bounds={"a": (0, None)})),
    "typed curve on logs": ("logs", t.Curve("a + b*dose")),
    "curve for counts": ("counted curve", t.Curve("michaelis-menten")),
    "weights 1/x": ("1/x", t.Polynomial(1)),
    "weights from replicates": ("replicates", t.Polynomial(1)),
    "calendar": ("calendar", t.Ridge([0.1, 10]).with_calendar()),
    **{name: ("sigmoid", t.Curve(name)) for name in CURVES.split()},
}


def listed(frame):
    """The columns of numbers, with −1 for an empty cell."""
    numbers = frame.select_dtypes(["number", "bool"]).astype(float).fillna(-1)
    return {name: column.tolist() for name, column in numbers.items()}


def numbers(name):
    """Of one case: its numbers, and apart from those its intervals."""
    table, family = CASES[name]
    X, y, options = TABLES[table]
    found, intervals = listed(t.validate(X, y, family, cv=3, **options).table), {}
    outer = 3 if name in SELECTED else None
    chosen = t.select(X, y, family, cv=3, outer=outer, rule="min", **options)
    model, rows = chosen.model, X[:: len(X) // 4]
    classes = hasattr(model, "classes")
    found["predictions"] = (model.predict_proba(rows) if classes else model.predict(rows)).tolist()
    for part in ("coefficients", "standard_errors"):
        if hasattr(model, part):
            found[part] = getattr(model, part).to_numpy().tolist()
    if outer:
        found["error"], found["out_of_fold"] = ends(chosen.error), chosen.out_of_fold[:5].tolist()
        found |= {metric: estimate.value for metric, estimate in chosen.metrics.items()}
        found["importance"] = chosen.importance.importance.sort_index().tolist()
    if outer and not classes:
        intervals["predictions"] = np.array(model.interval(rows)).tolist()
    if outer and model.to_dict().get("checks"):
        inverse = model.invert(np.quantile(y, [0.3, 0.6]))
        found["inverse"] = inverse.x.tolist()
        intervals["inverse"] = [inverse.low.tolist(), inverse.high.tolist()]
    return found, intervals


def wave(x):
    return np.sin(2 * np.pi * x)


def simulated(truth, family, **options):
    """Without the quantiles, and without the bias and the variance where sampling hides them."""
    table = t.simulate(truth, family, replicates=12, **options).table
    parts = table.filter(regex="^(bias2|variance|noise|risk|risk_se|train_.*)$")
    return parts.where(table.bias2 > 0, axis=0)


def criteria():
    result = t.simulate_selection(wave, t.Polynomial(range(6)), n=25, noise_sd=0.3, replicates=30)
    return pd.concat([result.table, result.curves.add_prefix("curves ")], axis=1)


LINES = t.Polynomial([0, 1])
FRAMES = {
    "designs": lambda: simulated(wave, t.Polynomial([1, 3]), n=30),
    "sweep": lambda: simulated(wave, [LINES, t.Neighbors(9)], n=[15, 30], design="fixed"),
    "lasso": lambda: simulated(t.LinearTruth([3, 0]), t.Lasso(0.4), n=30),
    "log loss": lambda: simulated(lambda x: 0.5 + 0.4 * wave(x), LINES, n=60, loss="log"),
    "poisson": lambda: simulated(lambda x: 2 + wave(x), LINES, n=60, loss="poisson", exposure=3),
    "gamma": lambda: simulated(lambda x: 2 + wave(x), LINES, n=60, loss="gamma", noise_sd=0.3),
    "tweedie": lambda: simulated(lambda x: 2 + wave(x), LINES, n=60, loss="tweedie", noise_sd=0.5),
    "simulate_selection": criteria,
    "learning-curves": lambda: t.preset("learning-curves", n=[12, 24]).table,
    **{
        name: lambda name=name: t.validate(*problem()[:2], t.Ridge([0, 9]), cv=name).table
        for name in ("aic", "bic", "cp")
    },
}


def results():
    def selected(table, families):
        X, y, options = TABLES[table]
        return t.select(X, y, families, cv=2, outer=2, **options)

    (X, y, _), few = problem(), {"n": 12, "replicates": 6}
    calibration = selected("1/x^2", t.Polynomial(1))
    return {
        "named families": selected("plain", {"line": t.Polynomial(1), "lasso": t.Lasso(0.1)}),
        "classes": selected("two classes", t.Ridge(1)),
        "counts": selected("exposure", t.Ridge(1)),
        "calibration": calibration,
        "calibration's model": calibration.model,
        "validation of classes": t.validate(*TABLES["two classes"][:2], t.Ridge(1), cv=2),
        "diagnosis": t.diagnose(X[["a"]], y + 9 * (X.a > 0.85), t.Polynomial(1)),
        "diagnosis in time": t.diagnose(X, y, t.Polynomial(1), time=np.arange(80)),
        "sweep": t.simulate(wave, [LINES, t.Neighbors(3)], n=[12, 20], replicates=6),
        "counts simulated": t.simulate(np.exp, LINES, loss="poisson", **few),
        "criteria": t.simulate_selection(wave, LINES, **few),
        "double-descent": t.preset("double-descent", n=5, replicates=6),
    }


def shapes():
    """Each result's keys in `to_dict()`, and the columns of its frames."""
    frames = "table", "pointwise", "curves", "importance", "segments"
    return {
        name: {"keys": sorted(keys(result.to_dict()))}
        | {frame: list(getattr(result, frame)) for frame in frames if hasattr(result, frame)}
        for name, result in results().items()
    }
