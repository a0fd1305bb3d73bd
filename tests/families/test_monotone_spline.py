"""Splines that may not turn back."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import codes, sine
from scipy.optimize import LinearConstraint, minimize
from sklearn.isotonic import IsotonicRegression

from tradeoff import Spline, TradeoffError, diagnose, fit, load, select, simulate, validate
from tradeoff.data.intake import intake
from tradeoff.families.path import FitOptions

GRID = np.linspace(-1, 2, 3001)
x, wavy = sine()
y = wavy / 3 + x


@pytest.mark.parametrize(("direction", "sign"), [("increasing", 1), ("decreasing", -1)])
@pytest.mark.parametrize("df", [2, 5, 25])
def test_it_never_turns_back_even_beyond_the_data(direction, sign, df):
    steps = np.diff(fit(x, sign * y, Spline(df, monotone=direction)).predict(GRID))
    assert (sign * steps > -1e-10).all()
    assert sign * steps.sum() > 0.3


def test_a_line_that_would_go_the_wrong_way_is_the_mean():
    model = fit(x, y, Spline(2, monotone="decreasing"))
    assert_allclose(model.predict(GRID), y.mean())
    assert validate(x, y, Spline(2, monotone="decreasing")).table.edf[0] == pytest.approx(1)


@pytest.mark.parametrize("loss", ["squared", "poisson", "gamma", "tweedie", "log"])
def test_where_no_constraint_binds_it_is_the_plain_spline(loss):
    rng = np.random.default_rng(0)
    t, w = rng.uniform(size=400), rng.uniform(0.5, 2, 400)
    target = rng.random(400) < 0.1 + 0.8 * t if loss == "log" else 1 + rng.poisson(20 * t)
    options = {"weights": w, "loss": loss} | ({"exposure": w**0.1} if loss == "poisson" else {})
    plain, held = (
        validate(t, target, Spline(3, knots=12, monotone=each), cv=2, **options).table
        for each in (None, "increasing")
    )
    assert_allclose(held, plain, rtol=1e-4)


def test_the_fit_is_the_constrained_minimum():
    data, family = intake(x, y)[0], Spline(8, knots=12, monotone="increasing")
    path = family.path(data, [{"df": 8}], FitOptions())
    columns, [penalty] = path._columns(np.arange(60)), path._penalties
    columns, normals = columns / np.sqrt(1 + penalty), path.design.normals / np.sqrt(1 + penalty)
    best = minimize(
        lambda w: np.square(columns @ w - y).sum() + penalty / (1 + penalty) @ w**2,
        np.zeros(len(penalty)),
        method="SLSQP",
        constraints=LinearConstraint(normals, 0),
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    assert_allclose(fit(x, y, family).predict(x), columns @ best.x, atol=2e-4)
    assert np.diff(fit(x, y, Spline(8, knots=12)).predict(x)).min() < -0.01


def test_with_many_df_it_nears_isotonic_regression_from_above():
    ours = np.square(fit(x, y, Spline(55, monotone="increasing")).predict(x) - y).sum()
    least = np.square(IsotonicRegression().fit_transform(x, y) - y).sum()
    assert least <= ours < 1.1 * least


def test_units_and_offsets_change_nothing():
    family = Spline(6, monotone="increasing")
    moved = fit(1.7e9 + 1e7 * x, 1e6 + y / 100, family).predict(1.7e9 + 1e7 * GRID)
    assert_allclose((moved - 1e6) * 100, fit(x, y, family).predict(GRID), atol=1e-6)


def test_a_dict_holds_only_the_columns_that_it_names(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(120, 3)), columns=["up", "down", "free"])
    X["kind"] = rng.choice(list("pqr"), 120)
    target = np.sin(5 * X.up) + 2 * X.up + np.cos(5 * X.down) + np.sin(6 * X.free)
    family = Spline(monotone={"up": "increasing", 1: "decreasing"})
    select(X, target, family, cv=2, outer=2, groups=np.arange(120) // 3).model.save(tmp_path / "m")
    model, rows = load(tmp_path / "m"), X.iloc[[0] * len(GRID)]
    up, down, free = (np.diff(model.predict(rows.assign(**{c: GRID}))) for c in X.columns[:3])
    assert up.min() > -1e-10 < -down.max()
    assert free.min() < -1e-3 < 1e-3 < free.max()


def test_probabilities_and_counts_are_monotone():
    chances = fit(x, wavy < 0, Spline(6, monotone="increasing"), loss="log").predict_proba(GRID)
    assert np.diff(chances[:, 1]).min() > -1e-10
    counts = np.random.default_rng(0).poisson(np.exp(1 - wavy))
    rates = fit(x, counts, Spline(6, monotone="increasing"), loss="poisson").predict(GRID)
    assert np.diff(rates).min() > -1e-8 < 1 < np.ptp(rates)
    split = fit(x, x > 0.5, Spline(3, monotone="increasing"), loss="log")
    assert "separation" in codes(split)


def test_it_is_diagnosed_and_simulated():
    found = diagnose(x, y, Spline(4, knots=10, monotone="increasing"))
    assert 0.005 < found.noise.value < found.risk.value
    families = {"free": Spline(10), "held": Spline(10, monotone="increasing")}
    table = simulate(np.exp, families, n=30, noise_sd=1, replicates=30, design="fixed").table
    free, held = table.set_index("family").variance[["free", "held"]]
    assert held < 0.6 * free


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Spline(monotone="up"), "Choose from 'increasing'"),
        (lambda: Spline(monotone={"a": 1}), "Unknown direction"),
        (lambda: fit(x, y, Spline(3, monotone={"z": "increasing"})), "'z', which is no column"),
        (
            lambda: fit({"k": ["a", "b"] * 30}, y, Spline(3, monotone={"k": "increasing"})),
            "category",
        ),
        (lambda: fit(x, ["a", "b", "c"] * 20, Spline(3, monotone="increasing")), "have none"),
        (lambda: validate(x, y, Spline(3, monotone="increasing"), cv="gcv"), "linear smoother"),
    ],
)
def test_refusals_say_why(call, words):
    with pytest.raises(TradeoffError, match=words):
        call()
