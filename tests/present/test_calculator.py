"""The report's calculator, typed into in a browser, against `predict` and `interval`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pages import NAME, loaded, opened
from samples import dose_responses

import tradeoff
from tradeoff import Curve, GaussianBasis, Lasso, Polynomial, Ridge, Spline
from tradeoff.base.arithmetic import FUNCTIONS
from tradeoff.families.logs import OnLogs
from tradeoff.model import portable
from tradeoff.model.predictive.shapes import Skewed, StudentT

pytestmark = pytest.mark.usefixtures("undrawn")

# Sets each field by its label as typing would, and reads the answer back.
TYPE = """([rows, level]) => rows.map(row => {
  const form = document.querySelector("form");
  for (const label of form.querySelectorAll(".field label")) {
    const field = label.control, text = row[label.textContent], options = [...field.options ?? []];
    const option = options.find(o => o.textContent === (text || "(empty)")) ?? options.at(-1);
    field.value = option ? option.value : text;
  }
  if (form.level) form.level.value = level;
  form.dispatchEvent(new Event("input"));
  const read = (name) => [...form.querySelectorAll(`data.${name}`)].map(each => Number(each.value));
  const classes = [...form.querySelectorAll(".chance > :first-child")].map(c => c.textContent);
  return {means: read("prediction"), low: read("low"), high: read("high"), classes,
          chances: read("probability"), flagged: form.querySelector(".caution") !== null};
})"""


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
    "many categories": many_categories,
}


def awkward(X):
    """Some rows as they are, and others with cells that are empty, unseen or out of range."""
    rng = np.random.default_rng(1)
    new = X.sample(40, replace=True, random_state=0).reset_index(drop=True)
    for name, cells in new.drop(columns="drug", errors="ignore").items():  # it holds conditions
        if cells.dtype.kind == "f":
            new[name] = cells.mask(rng.random(40) < 0.1, cells + 1.5 * cells.std())
        elif cells.dtype.kind == "M":
            new[name] = cells + pd.to_timedelta(rng.choice([0, 2, 2_000], 40), "D")
        elif cells.dtype.kind == "b":
            new[name] = cells.astype("boolean")
        elif cells.dtype.kind == "O":
            new[name] = cells.astype(object).mask(rng.random(40) < 0.1, "never seen")
        new[name] = new[name].mask(rng.random(40) < 0.1)
    return new


def as_typed(cell):
    if pd.isna(cell):
        return ""
    if isinstance(cell, pd.Timedelta):
        return str(cell.days)
    return str(cell)


@pytest.fixture(scope="module")
def tab(browser):
    """Opening a new one takes longer than a case does."""
    page = browser.new_page()
    yield page
    page.close()


@pytest.mark.parametrize("case", CASES)
def test_it_gives_the_models_own_predictions_and_intervals(tab, tmp_path, case):
    X, y, family, options = CASES[case]()
    chosen = tradeoff.select(X, y, family, cv=2, outer=2, **options)
    chosen.report(tmp_path / "r.html", diagnose=False)
    page, model, new = loaded(tab, tmp_path / "r.html"), chosen.model, awkward(X)
    assert page.locator("form").is_visible()
    typed, given = new.astype(object).map(as_typed), {}
    if "day" in new:
        assert model.details.encoder.has_calendar
        typed["day"] = typed.day.str[: 16 if case == "hours" else 10].str.replace(" ", "T")
    if "exposure" in options:  # far beyond the table's too, where another distribution takes over
        given = {"exposure": np.geomspace(1e-3, 1e7, len(new))}
        typed["hours"] = given["exposure"].astype(str)
    if case == "skewed":
        assert isinstance(model.details.distributions()[0].shape, Skewed)
    if case in BANDS or case == "many standards":
        predictive = model.details.distributions()[0]
        assert (
            isinstance(predictive.shape, StudentT) if case in BANDS else predictive.scale.variance
        )
    assert model.details.encoder.has_effects == (case == "many categories")

    for level in (0.5, 0.9, 0.99):
        found = pd.DataFrame(page.evaluate(TYPE, [typed.to_dict("records"), str(level)]))
        assert found.flagged.tolist() == model.extrapolated(new).tolist()
        if model.details.target.classes:
            assert found.classes.str[0].tolist() == model.predict(new).tolist()
            by_class = [
                dict(zip(*row, strict=True)) for row in found[["classes", "chances"]].values
            ]
            assert_allclose(pd.DataFrame(by_class)[model.classes], model.predict_proba(new), 1e-9)
            continue
        expected = model.predict(new, **given), *model.interval(new, level, **given)
        for name, own in zip(("means", "low", "high"), expected, strict=True):
            assert_allclose(
                np.reshape(found[name].tolist(), own.shape), own, rtol=1e-7, atol=1e-300
            )


def test_it_decides_by_the_costs(browser, tmp_path):
    x = pd.DataFrame({"dose": np.linspace(0, 1, 200)})
    y = np.where(np.random.default_rng(0).random(200) < x.dose / 2, "bad", "good")
    priced = tradeoff.select(x, y, Polynomial(1), cv=2, outer=2).with_costs({"bad": 4})
    priced.report(tmp_path / "r.html", diagnose=False)
    page, shown = opened(browser, tmp_path / "r.html"), []
    for dose in "0.05", "0.75":
        page.evaluate(TYPE, [[{"dose": dose}], ""])
        shown.append(page.locator("form .big").text_content())
    assert shown == priced.predict([0.05, 0.75]).tolist() == ["good", "bad"]
    assert priced.model.predict_proba([0.75])[0, 0] < 0.5
    page.close()


@pytest.fixture(scope="module")
def line():
    x = pd.DataFrame({"dose": np.arange(30.0)})
    y = pd.Series(2 * x.dose + np.random.default_rng(0).normal(size=30), name="response")
    return tradeoff.select(x, y, Polynomial(1))


def test_it_works_by_keyboard_and_says_what_it_cannot_read(browser, tmp_path, line):
    line.report(tmp_path / "r.html", diagnose=False)
    page = opened(browser, tmp_path / "r.html")
    at_first = page.inner_text("output")
    for key in ("Tab", "Tab", "Enter", "Tab"):  # to "Try it", and on to the first input
        page.keyboard.press(key)
    page.keyboard.type("12.5\n")
    [low], [high] = line.model.interval([12.5])
    assert f"{line.predict([12.5])[0]:.2f}" in page.inner_text("output")
    assert f"{low:.2f} to {high:.2f}" in page.inner_text("output")
    page.keyboard.type("e")
    assert page.inner_text("output") == "dose is not a number."
    page.keyboard.type("307")
    assert "too far" in page.inner_text("output")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("output") == at_first


def test_a_logged_input_starts_in_the_users_units_and_must_be_above_0(browser, tmp_path):
    X, y, family, options = BANDS["log-log spline"]()
    tradeoff.select(X, y, family, **options).report(tmp_path / "r.html", diagnose=False)
    page = opened(browser, tmp_path / "r.html")
    assert page.inner_text("#range-0") == "0.1 to 70"
    assert 2 <= float(page.input_value("#input-0")) <= 5
    page.fill("#input-0", "0")
    assert page.inner_text("output").startswith("dose must be above 0")


def test_it_stays_shut_if_its_arithmetic_differs_from_the_models(
    browser, tmp_path, line, monkeypatch
):
    described = portable._predictive
    doubled = {"size": 2.0, "factors": [], "variance": None, "fit": None, "blank": None}
    monkeypatch.setattr(portable, "_predictive", lambda own: described(own) | {"scale": doubled})
    line.report(tmp_path / "r.html", diagnose=False)
    page = opened(browser, tmp_path / "r.html")
    assert page.locator("form").is_hidden()
    assert "cannot run here" in page.inner_text("#try")


def test_the_page_says_why_it_has_none(tmp_path, monkeypatch):
    def page(X, y, family):
        tradeoff.select(X, y, family, cv=2, outer=2).report(tmp_path / "r.html", diagnose=False)
        text = (tmp_path / "r.html").read_text("utf-8")
        assert "<form" not in text
        return text

    assert "too intricate" in page(*numbers(tradeoff.Neighbors(5))[:3])
    X, y, family, _ = dates("3D")
    assert "zone Asia/Tokyo" in page(X.assign(day=X.day.dt.tz_localize("Asia/Tokyo")), y, family)
    monkeypatch.setattr(portable, "MOST_CHOICES", 4)
    assert "knows 5 categories" in page(*numbers(Ridge(1))[:3])
    monkeypatch.setattr(portable, "MOST_INPUTS", 5)
    assert "has 6 inputs" in page(*numbers(Ridge(1))[:3])
