import datetime
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import dose_responses, plane, wave
from scipy.stats import linregress

from tradeoff import Curve, Polynomial, Ridge, Spline, TradeoffError, fit, select

EXCEL = {
    "IF": lambda test, a, b: a if test else b,
    "ISBLANK": pd.isna,
    "ISNUMBER": lambda cell: type(cell) in (int, float),
    "ISLOGICAL": lambda cell: type(cell) is bool,
    "EXACT": lambda a, b: str(a) == b,
    "NOT": np.logical_not,
    "OR": lambda *tests: any(tests),
    "NA": lambda: np.nan,
    "TRIM": lambda cell: str(cell).strip(),
    "ROUND": round,
    "INT": np.floor,
    "MOD": np.mod,
    "LN": np.log,
    "EXP": np.exp,
    "SIN": np.sin,
    "COS": np.cos,
    "PI": lambda: np.pi,
    "MONTH": lambda day: (datetime.date(1899, 12, 30) + datetime.timedelta(day)).month,
    "TRUE": True,
    "FALSE": False,
}


def evaluated(model, style, row):
    """The printed formula at one row of numbers and texts."""
    text = model.formula(style)
    if style == "python":
        exec(text, scope := {})
        return scope["predict"](*row.values())
    if style == "text":
        return eval(text.splitlines()[0].partition(" = ")[2].replace("^", "**"), dict(row))
    scope = {f"{letter}2": value for letter, value in zip("ABCDE", row.values(), strict=False)}
    scope = {cell: 0 if pd.isna(value) else value for cell, value in scope.items()} | {"_": scope}
    text = re.sub(r"ISBLANK\((\w+)\)", r"ISBLANK(_['\1'])", text.removeprefix("="))
    text = re.sub(
        r"(?:(?<=[A-E]2)|(?<=\)))=(?=[-0-9TF])", "==", text.replace("^", "**").replace('""', r"\"")
    )
    return eval(text, scope | EXCEL)


@pytest.mark.parametrize("style", ["text", "python", "excel"])
@pytest.mark.parametrize(
    "family",
    [Polynomial(7), Polynomial(7, 1e-3), Polynomial(3, intercept="none"), Ridge(2)],
    ids=str,
)
@pytest.mark.parametrize("unit", [(0, 1), (2005, 15), (1.7e9, 1e7)])
def test_the_printed_formula_evaluates_to_predict(style, family, unit):
    t, y = wave()
    x = unit[0] + unit[1] * t
    model = fit(x, y, family)
    assert_allclose([evaluated(model, style, {"x": v}) for v in x], model.predict(x), atol=1e-9)


@pytest.mark.parametrize("style", ["python", "excel"])
@pytest.mark.parametrize("family", [Polynomial(2), Ridge(1)], ids=str)
def test_categories_empty_cells_and_odd_names_stay_text(style, family):
    Z, y = plane()
    X = pd.DataFrame(Z[:, :2], columns=["class", "2nd\n) or quit("]).mask(Z[:, :2] > 1)
    X["kind"], X["flag"] = ['say "x"', "it's", "=1+1"] * 10, Z[:, 2] > 0
    model = fit(X, y, family)
    assert_allclose(
        [evaluated(model, style, row) for row in X.to_dict("records")], model.predict(X)
    )


def test_excel_gets_its_own_day_numbers():
    days = pd.date_range("2020-01-01", periods=5)
    model = fit(days, [0, 1, 2, 3, 4], Polynomial(1))
    assert evaluated(model, "excel", {"day": 43_833}) == pytest.approx(2)  # 3 January 2020


def test_standard_errors_are_those_of_least_squares_and_absent_under_a_penalty():
    t, y = wave()
    line = linregress(2005 + 15 * t, y)
    rows = [row.split() for row in fit(2005 + 15 * t, y, Polynomial(1)).formula().splitlines()]
    printed = {row[0]: float(row[2]) for row in rows if len(row) == 3 and row[0] != "term"}
    assert printed == pytest.approx({"intercept": line.intercept_stderr, "x": line.stderr}, 1e-5)
    assert "standard error" not in fit(t, y, Ridge(1)).formula()
    grouped = select(t, y, Polynomial(1), groups=np.arange(31) // 4)
    assert "standard error" not in grouped.model.formula()


def test_a_formula_that_cannot_be_given_is_refused():
    with pytest.raises(TradeoffError, match="Only polynomial, ridge, lasso and curve"):
        fit(*wave(), Spline(4)).formula()
    X = np.random.default_rng(0).normal(size=(10, 500))
    with pytest.raises(TradeoffError, match="Excel takes 8,192"):
        fit(X, X[:, 0], Ridge(1)).formula("excel")


@pytest.mark.parametrize("style", ["python", "excel"])
@pytest.mark.parametrize(
    ("trained", "cells"),
    [
        (pd.Categorical([True, False]), [True, False]),
        (pd.Categorical([0, 2, 5]), [0, 2.0, "5"]),
        (pd.Categorical(["1.0", "2.5"]), [1, 2.5]),
        (["a ", "b ", None], ["a ", "b", None]),
    ],
    ids=str,
)
def test_a_formula_knows_each_category_in_the_form_of_its_cells(style, trained, cells):
    X = pd.DataFrame({"kind": trained}).sample(30, replace=True, random_state=0)
    model = fit(X, 10.0 * X.index, Polynomial(1))
    found = [evaluated(model, style, {"kind": cell}) for cell in cells]
    assert_allclose(found, 10 * np.arange(len(cells)), atol=1e-9)


@pytest.mark.parametrize("row", [(1, "new"), (1, None), (np.nan, "b")], ids=str)
def test_a_formula_gives_no_number_for_a_cell_that_it_does_not_cover(row):
    X = pd.DataFrame({"x": range(6), "kind": list("ababab")})
    model, cells = fit(X, [1, 5, 2, 7, 3, 8], Polynomial(1)), dict(zip(X, row, strict=True))
    assert np.isnan(evaluated(model, "excel", cells))
    if row[0] == 1:
        with pytest.raises(ValueError, match="unknown kind"):
            evaluated(model, "python", cells)
    assert "kind must be one of 'a', 'b'." in model.formula()


def test_nor_for_a_weekday_that_it_never_saw():
    days = pd.bdate_range("1970-01-05", periods=60)
    y = days.day_of_week + np.random.default_rng(0).normal(0, 0.1, 60)
    model = fit(pd.DataFrame({"at": days}), y, Polynomial(1).with_calendar())
    friday, saturday = 8, 9
    assert evaluated(model, "excel", {"at": 25569 + friday}) == pytest.approx(4, abs=0.2)
    assert np.isnan(evaluated(model, "excel", {"at": 25569 + saturday}))
    with pytest.raises(ValueError, match="unknown weekday of at"):
        evaluated(model, "python", {"at": saturday})


@pytest.mark.parametrize(("style", "epoch"), [("python", 0), ("excel", 25569)])
@pytest.mark.parametrize("season", ["month", "yearly sine"])
def test_calendar_terms_evaluate_to_predict(style, epoch, season):
    moments = pd.date_range("1968-06-01", periods=1500, freq="17h")
    days = ((moments - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(copy=True)
    yearly = moments.month == 12 if season == "month" else np.sin(days / 58.13)
    y = 3 * yearly + (moments.hour == 13) + (moments.day_of_week == 5) + days / 900
    y += np.random.default_rng(0).normal(0, 0.1, 1500)
    X = pd.DataFrame({"at": moments})
    X.loc[7, "at"], days[7] = pd.NaT, np.nan
    model = fit(X, y, Polynomial(2).with_calendar())
    assert all(word in model.formula() for word in (f"{season} 1", "hour 13", "on Saturday"))
    written = [evaluated(model, style, {"at": day + epoch}) for day in days[::7].tolist()]
    assert_allclose(written, model.predict(X[::7]), atol=1e-8)


@pytest.mark.parametrize("style", ["text", "python", "excel"])
@pytest.mark.parametrize(
    "logs", [{"log_x": True, "log_y": True}, {"log_x": "dose"}, {"log_y": True}], ids=str
)
def test_a_formula_on_logarithms_evaluates_to_predict(style, logs):
    Z, y = plane()
    X = pd.DataFrame(np.exp(Z[:, :2]), columns=["dose", "math"])
    if style != "text":
        X.loc[:5, "dose"] = np.nan
    model, functions = fit(X, np.exp(y), Polynomial(2), **logs), {"log": np.log, "exp": np.exp}
    rows = [row | (functions if style == "text" else {}) for row in X.to_dict("records")]
    assert_allclose([evaluated(model, style, row) for row in rows], model.predict(X), rtol=1e-8)


def test_a_column_called_round_does_not_hide_the_function_that_a_calendar_needs():
    days = pd.date_range("2021-01-04", periods=200)
    X = pd.DataFrame({"day": days, "round": np.arange(200.0) % 9})
    model = fit(X, 10.0 * (days.day_of_week == 2) + X["round"], Polynomial(1).with_calendar())
    row = {"day": (days[2] - pd.Timestamp(0)).days, "round": 2}
    assert evaluated(model, "python", row) == pytest.approx(12)


@pytest.mark.parametrize("style", ["python", "excel"])
def test_each_condition_has_its_formula_and_a_new_one_has_none(style):
    X, y = dose_responses([0.01, 0.05, 0.1])
    model = fit(X.assign(dose=X.dose.mask(X.dose < 1e-3, 0)), y, Curve("4pl", shared=["top"]))
    lazy = "IF(A2=0" in model.formula(style)  # the stand-in for Excel works out both branches
    for row in {"dose": 0.2, "drug": "d0"}, {"dose": 0.03 * lazy, "drug": "d2"}:
        assert evaluated(model, style, row) == pytest.approx(model.predict(row)[0])
    assert "y[d1] = " in model.formula()
    if style == "excel":
        assert np.isnan(evaluated(model, style, {"dose": 0.2, "drug": "d3"}))
    else:
        with pytest.raises(ValueError, match="unknown drug"):
            evaluated(model, style, {"dose": 0.2, "drug": "d3"})
