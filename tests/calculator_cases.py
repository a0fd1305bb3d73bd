"""Small tables and families that reach each part of the page's arithmetic."""

import numpy as np
import pandas as pd
from pages import NAME
from samples import dose_responses

from tradeoff import (
    Blend,
    Boosting,
    Curve,
    Forest,
    GaussianBasis,
    KernelRidge,
    Lasso,
    Network,
    Polynomial,
    Ridge,
    Spline,
)
from tradeoff.base.arithmetic import FUNCTIONS
from tradeoff.families.logs import OnLogs


def mixed(rows=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            NAME: rng.uniform(0, 2, rows),
            "year": rng.uniform(1990, 2020, rows),
            "gappy": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "kind": rng.choice(["</script>", "b", 'c"'], rows),
            "pair": rng.choice(["left", "right"], rows),
            "flag": rng.random(rows) < 0.5,
        }
    )
    signal = np.sin(2 * X[NAME]) + (X.year - 2005) / 30 + (X.kind == "b") + X.flag / 2
    return X, signal - X.gappy.fillna(1) / 3 + (X.pair == "left") / 4, rng


def numbers(family):
    X, signal, rng = mixed()
    return X, signal + rng.normal(size=len(X)) * (0.05 + X[NAME] ** 2 / 4), family, {}


def two_targets():
    X, y, family, _ = numbers(Ridge(1))
    return X, pd.DataFrame({"up": y, "down": 1e-9 * X.year - 1e-8 * y}), family, {}


def skewed(family):
    X, signal, rng = mixed(700)
    return X, np.exp(signal / 4) + rng.exponential(size=len(X)) ** 2, family, {}


def proportions():
    X, signal, _ = mixed()
    return X, np.clip(signal / 2, 0, 1), Polynomial(1), {}


def classes(count, family):
    X, signal, rng = mixed()
    labels = pd.qcut(signal + rng.normal(size=len(X)), count, ["<b>", "x", "y"][:count])
    return X, labels.astype(str), family, {}


def counts(family, loss="poisson"):
    X, signal, rng = mixed(700)
    hours = pd.Series(rng.uniform(1, 4, len(X)), name="hours")
    y = rng.poisson(hours * np.exp(signal - 1)) * (1 if loss == "poisson" else 2.5)
    return X, y, family, {"loss": loss, "exposure": hours}


def amounts():
    X, signal, rng = mixed()
    return X, rng.gamma(5, np.exp(signal)), Ridge(1), {"loss": "gamma"}


def one_feature(family):
    X, y, _, _ = numbers(family)
    return X[[NAME]], y, family, {}


def dates(step):
    rng = np.random.default_rng(0)
    day = pd.Series(pd.date_range("1968-01-01", periods=400, freq=step))
    y = 3 * (day.dt.day_of_week == 5) + 2 * np.sin(day.dt.day_of_year / 58) + 2 * (day.dt.hour == 0)
    X = pd.DataFrame({"day": day, "wait": pd.to_timedelta(rng.integers(1, 99, 400), "D")})
    return X, y + rng.normal(0, 0.3, 400), Ridge(0.1).with_calendar(), {}


def business_days():
    """`awkward` moves some of them to a weekend, and some past the last."""
    X, y, _, _ = dates("B")
    y += 2 * (X.day.dt.day_of_week == 4) + X.index / 20
    return X, y, Spline(4, bounded=True).with_calendar(), {}


def many_categories():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 150, 900)
    X = pd.DataFrame({"shop": pd.Categorical([f"s{k}" for k in codes]), "x": rng.normal(size=900)})
    return X, rng.normal(size=150)[codes] + X.x + rng.normal(0, 0.3, 900), Ridge(1), {}


def standards(family, repeats=3, blank=False, **options):
    """Eight doses, read with an error of 4%. Only a few repeats keep the classical band."""
    doses = np.repeat([0 if blank else 0.1, 0.3, 1, 2, 5, 10, 30, 70], repeats)
    noise = np.random.default_rng(0).normal(1, 0.04, len(doses))
    return pd.DataFrame({"dose": doses}), (0.2 + 3 * doses / (4 + doses)) * noise, family, options


def conditions():
    X, y = dose_responses([0.01, 0.05, 0.1])
    return X, y, Curve("4pl", shared=["hill"]), {}


def logs_among_others():
    X, y, family, _ = skewed(Ridge(1))
    return X, y, family, {"log_x": ["year"], "log_y": True}


def two_feature_curve():
    X, y, _, _ = numbers(None)
    return X[["gappy", "year"]].dropna(), y[X.gappy.notna()], Curve("a*gappy + b*sin(year/pi)"), {}


def every_operation():
    """Each with a parameter inside it, so that the band needs each derivative."""
    calls = [
        f"{name}({'b*x/99, .1' if f.nin == 2 else 'b*x/999 + .1'})" for name, f in FUNCTIONS.items()
    ]
    formula = f"a*(+x)^b - -(b*x % (-b - 7))/50 + ({' + '.join(calls)})/9"
    return standards(Curve(formula, start={"a": 1, "b": 0.3}, bounds={"b": (0.1, 1)}))


def zoned(zone):
    X, y, family, options = dates("6h")
    days = (X.day + pd.Timedelta(days=52 * 7 * 50)).dt.tz_localize(zone)
    return X.assign(day=days), y, family, options


def beside_a_huge_cell(family):
    X, y, _, _ = numbers(family)
    return X.assign(year=X.year.mask(X.index == 7, 1e13)), y, family, {}


def wide(family, columns):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, columns))).add_prefix("x")
    return X, X.x0 * X.x1 + X.x2, family, {}


def kernel(shape, **options):
    return KernelRidge(2, 0.1, kernel=shape, keep_rows=False, **options)


LEARNED = KernelRidge(alpha=0.1, kernel="matern", per_feature=True, linear=True, keep_rows=False)
TREES = Boosting(20, 0.3, 8, 5)
BLEND = Blend([TREES, LEARNED, Spline(4), Network(8, 20)], weights=[4, 3, 2, 1], bounded=True)
BANDS = {
    "line": lambda: standards(Polynomial(2), log_x=True),
    "log-log spline": lambda: standards(Spline(4), log_x=True, log_y=True),
    "log scale": lambda: standards(OnLogs(Polynomial(3), x=True, y=True)),
    "4pl with blanks": lambda: standards(Curve("4pl"), blank=True, weights="1/y^2"),
    "curve on logs": lambda: standards(Curve("4pl"), blank=True, log_y=True),
    "weighted logs": lambda: standards(Polynomial(3), log_x=True, weights="replicates"),
    "every operation": every_operation,
}
CASES = BANDS | {
    "many standards": lambda: standards(Curve("4pl"), 20, weights="1/x"),
    "monotone": lambda: standards(Spline(5, monotone="increasing")),
    "conditions": conditions,
    "two-feature curve": two_feature_curve,
    "logs among others": logs_among_others,
    "constant": lambda: numbers(Polynomial(0)),
    "cubic": lambda: numbers(Polynomial(3)),
    "lasso": lambda: numbers(Lasso(0.01)),
    "spline": lambda: numbers(Spline(5)),
    "bumps": lambda: one_feature(GaussianBasis(8, 0.3, 0.1)),
    "degree 12": lambda: one_feature(Polynomial(12)),
    "two targets": two_targets,
    "skewed": lambda: skewed(Ridge(1)),
    "on logs": lambda: skewed(OnLogs(Ridge(1), y=True, mean=True)),
    "proportions": proportions,
    "two classes": lambda: classes(2, Spline(4)),
    "three classes": lambda: classes(3, Ridge(1)),
    "counts": lambda: counts(Polynomial(1)),
    "costs": lambda: counts(Spline(4), "tweedie"),
    "amounts": amounts,
    "dates": lambda: dates("3D"),
    "business days": business_days,
    "hours": lambda: dates("6h"),
    "hours in New York": lambda: zoned("America/New_York"),
    "hours at an offset": lambda: zoned("UTC-03:30"),
    "many categories": many_categories,
    "blend": lambda: numbers(BLEND),
    "blend of classes": lambda: classes(3, BLEND),
    "blend of counts": lambda: counts(Blend([TREES, Ridge(1)], weights=[1, 1])),
    "forest of classes": lambda: classes(2, Forest(3, 3)),
    "forest of two targets": lambda: (*two_targets()[:2], Forest(3, 3), {}),
    "ranked trees": lambda: beside_a_huge_cell(TREES),
    "trees by category": lambda: (*many_categories()[:2], Boosting(20, 0.3, 16, 5), {}),
    "gaussian kernel": lambda: numbers(kernel("gaussian", linear=True)),
    "laplace kernel": lambda: one_feature(kernel("laplace")),
    "twelve columns": lambda: wide(LEARNED, 12),
}
