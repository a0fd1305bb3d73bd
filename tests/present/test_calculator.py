"""The report's calculator, typed into in a browser, against the model's own methods."""

import base64
import json
import re
import warnings
import zlib

import numpy as np
import pandas as pd
import pytest
from calculator_cases import BANDS, BLEND, CASES, TREES, numbers, wide
from numpy.testing import assert_allclose
from pages import loaded, opened, ready
from samples import FAMILIES

import tradeoff
from tradeoff import (
    Boosting,
    Forest,
    Polynomial,
    Ridge,
)
from tradeoff.model import portable
from tradeoff.model.file import inline
from tradeoff.model.predictive.shapes import Skewed, StudentT

pytestmark = pytest.mark.usefixtures("undrawn")

# Sets each field by its label as typing would, and reads the answer back.
TYPE = """([rows, level]) => Array.fromAsync(rows, async row => {
  const form = document.querySelector("#calculator");
  for (const label of form.querySelectorAll(".field label")) {
    const field = label.control, text = row[label.textContent], options = [...field.options ?? []];
    const option = options.find(o => o.textContent === (text || "(empty)")) ?? options.at(-1);
    field.value = option ? option.value : text;
  }
  if (form.level) form.level.value = level;
  form.dispatchEvent(new Event("input"));
  while (form.querySelector("[aria-busy=true]")) await new Promise(done => setTimeout(done, 20));
  const read = (name) => [...form.querySelectorAll(`data.${name}`)].map(each => Number(each.value));
  const classes = [...form.querySelectorAll(".chance > :first-child")].map(c => c.textContent);
  const steps = [...form.querySelectorAll("li.reason")];
  const reasons = Object.fromEntries(steps.map(
    step => [step.firstChild.textContent.split(" = ")[0], Number(step.lastChild.value)]));
  return {reasons: {...reasons, baseline: read("baseline")[0]},
          rate: [...read("rate"), ...read("rate-low"), ...read("rate-high")],
          means: read("prediction"), low: read("low"), high: read("high"), classes,
          chances: read("probability"), flagged: form.querySelector("output .caution") !== null};
})"""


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


def assert_same_reasons(shown, model, new, given):
    """Each row lists its largest, and all add up to the prediction."""
    first = None if model.details.target.classes else model.details.target.names[0]
    expected = model.explain(new, of=first, **given)
    sizes = expected.abs().max(axis=1)
    assert_allclose((shown.sum(axis=1) - expected.sum(axis=1)) / sizes, 0, atol=1e-7)
    listed = shown.reindex(columns=expected.columns)
    assert (listed.count(axis=1) == min(expected.shape[1], 9)).all()
    assert (listed - expected).div(sizes, axis=0).abs().max(axis=None) < 1e-7


@pytest.mark.parametrize("case", CASES)
def test_it_gives_the_models_own_predictions_and_intervals(tab, tmp_path, case):
    X, y, family, options = CASES[case]()
    chosen = tradeoff.select(X, y, family, cv=2, outer=2, **options)
    chosen.report(tmp_path / "r.html", diagnose=False)
    page, model, new = ready(loaded(tab, tmp_path / "r.html")), chosen.model, awkward(X)
    typed, given = new.astype(object).map(as_typed), {}
    if "day" in new:
        assert model.details.encoder.has_calendar
        typed["day"] = typed.day.str[: 16 if "hours" in case else 10].str.replace(" ", "T")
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
    assert model.details.encoder.has_effects == (case in ("many categories", "trees by category"))
    assert bool(getattr(model.details.predictor, "ranked", ())) == (case == "ranked trees")

    for level in (0.5, 0.9, 0.99):
        found = pd.DataFrame(page.evaluate(TYPE, [typed.to_dict("records"), str(level)]))
        assert found.flagged.tolist() == model.extrapolated(new).tolist()
        if level == 0.9 and X.shape[1] > 1:
            assert_same_reasons(pd.DataFrame(found.reasons.tolist()), model, new, given)
        if given:
            long_run = np.divide(model.interval(new, level, exposure=1e12), 1e12)
            assert_allclose(found.rate.tolist(), np.c_[model.predict(new), *long_run], 1e-4)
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
    page, shown = ready(opened(browser, tmp_path / "r.html")), []
    for dose in "0.05", "0.75":
        page.evaluate(TYPE, [[{"dose": dose}], ""])
        shown.append(page.locator("#calculator .big").text_content())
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
    page = ready(opened(browser, tmp_path / "r.html"))
    at_first = page.inner_text("output")
    for key in ("Tab", "Tab", "Enter", "Tab"):  # to "Try it", and on to the first input
        page.keyboard.press(key)
    page.keyboard.type("12.5\n")
    [low], [high] = line.model.interval([12.5])
    assert f"{line.predict([12.5])[0]:.2f}" in page.inner_text("output")
    assert f"{low:.2f} to {high:.2f}" in page.inner_text("output")
    page.keyboard.type("e")
    assert page.inner_text("output") == "dose is not a number. Write it like 1234.5."
    page.keyboard.type("307")
    assert "too far" in page.inner_text("output")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("output") == at_first


def test_a_decimal_comma_is_read_unless_it_may_separate_thousands(tab, tmp_path, line):
    line.report(tmp_path / "r.html", diagnose=False)
    page = ready(loaded(tab, tmp_path / "r.html"))
    for text, value in {
        "12,5": 12.5,
        " 0,125": 0.125,
        "−1,5e-1": -0.15,
        "1234,567": 1234.567,
    }.items():
        page.fill("#input-0", "")
        page.keyboard.type(text)
        shown = float(page.get_attribute("data.prediction", "value"))
        assert shown == pytest.approx(line.predict([value])[0])
    for text in "1,250", "1,250.5", "0x10":
        page.fill("#input-0", text)
        assert page.inner_text("#calculator output").startswith("dose is not a number")


@pytest.mark.parametrize(
    ("family", "private"),
    [(BLEND, True), (Forest(5, 3), True), (Forest(5, 2), False), (Boosting(5, 0.1, 31, 1), False)],
)
def test_the_page_holds_no_targets_and_few_cells(tmp_path, family, private):
    X, y, _, _ = wide(family, 3)
    chosen = tradeoff.select(X, y, family, cv=2, outer=2)
    chosen.report(tmp_path / "r.html", diagnose=False)
    held = re.search('id="model-data">(.*?)</script>', (tmp_path / "r.html").read_text("utf-8"))
    assert bool(held) == private
    if held:
        numbers = np.frombuffer(zlib.decompress(base64.b64decode(json.loads(held[1])["numbers"])))
        leaves = 5 * numbers + y.mean()  # as a forest of five keeps them
        assert (abs(np.subtract.outer(y.values, [*numbers, *leaves])) < 1e-6).any(
            axis=1
        ).mean() < 0.05
        assert 0 < X.isin(numbers).mean(axis=None) < 0.25  # the quantiles that reasons start from


def test_a_logged_input_starts_in_the_users_units_and_must_be_above_0(browser, tmp_path):
    X, y, family, options = BANDS["log-log spline"]()
    tradeoff.select(X, y, family, **options).report(tmp_path / "r.html", diagnose=False)
    page = ready(opened(browser, tmp_path / "r.html"))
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
    page.get_by_text("does not reproduce the model's own answers").wait_for(timeout=10_000)
    assert page.locator("#calculator").is_hidden()


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_every_family_has_one_unless_its_file_holds_rows(tab, tmp_path, family):
    x = np.linspace(0, 3, 80)
    chosen = tradeoff.select(x, np.sin(2 * x) + np.cos(99 * x) / 9, family, cv=2, outer=2)
    chosen.report(tmp_path / "r.html", diagnose=False)
    with warnings.catch_warnings(record=True, action="always") as holds_rows:
        chosen.model.save(tmp_path / "m.tradeoff")
    page = loaded(tab, tmp_path / "r.html")
    if holds_rows:
        assert "predicts from its training rows" in page.inner_text("#try")
        assert not page.locator("#model-data").count()
    else:
        shown = ready(page).locator("data.prediction").get_attribute("value")
        assert float(shown) == pytest.approx(
            chosen.predict([float(page.input_value("#input-0"))])[0]
        )


def test_the_page_says_why_it_has_none(tmp_path, monkeypatch):
    def page(X, y, family):
        tradeoff.select(X, y, family, cv=2, outer=2).report(tmp_path / "r.html", diagnose=False)
        text = (tmp_path / "r.html").read_text("utf-8")
        assert "<form" not in text
        return text

    monkeypatch.setattr(inline, "MOST_BYTES", 1_000)
    assert "too large for a page, which allows it 0.001 MB" in page(*numbers(TREES)[:3])
    monkeypatch.setattr(portable, "MOST_CHOICES", 4)
    assert "knows 5 categories" in page(*numbers(Ridge(1))[:3])
    monkeypatch.setattr(portable, "MOST_INPUTS", 5)
    assert "has 6 inputs" in page(*numbers(Ridge(1))[:3])


READ_BACK = """([readings, level]) => readings.map(([reading, condition]) => {
  const form = document.querySelector("#inverse");
  form.reading.value = reading;
  form.level.value = level;
  if (form.condition) form.condition.value = condition;
  form.dispatchEvent(new Event("input"));
  const read = (name) => Number(form.querySelector(`data.${name}`)?.value ?? NaN);
  const text = form.querySelector("output").textContent;
  const end = (name, side) => RegExp(`no ${side} limit|anything`).test(text) ? side : read(name);
  return {x: read("x"), low: end("low", "lower"), high: end("high", "upper"),
          extrapolated: /outside|never/.test(text)};
})"""


@pytest.mark.filterwarnings("ignore:The curve is not monotone")
@pytest.mark.parametrize(
    "case",
    ["line", "log-log spline", "4pl with blanks", "many standards", "monotone", "conditions"],
)
def test_it_reads_a_calibration_backwards(tab, tmp_path, case):
    X, y, family, options = CASES[case]()
    y = -y if case == "line" else y
    chosen = tradeoff.select(X, y, family, cv=2, outer=2, **options)
    chosen.report(tmp_path / "r.html", diagnose=False)
    page = ready(loaded(tab, tmp_path / "r.html"))
    readings = np.linspace(1.2 * y.min() - 0.2 * y.max(), 1.4 * y.max() - 0.4 * y.min(), 60)
    codes = np.arange(60) % 3
    given = {"y": readings, "drug": [f"d{k}" for k in codes]} if "drug" in X else readings
    for level in 0.5, 0.99:
        found = page.evaluate(READ_BACK, [np.c_[readings, codes].tolist(), str(level)])
        found = pd.DataFrame(found).replace({"lower": -np.inf, "upper": np.inf}).astype(float)
        expected = chosen.model.invert(given, level).astype(float)
        assert 0 < expected.extrapolated.sum() < 60
        assert_allclose(found, expected, rtol=1e-6, atol=1e-12)


def test_both_forms_keep_to_one_condition(tab, tmp_path):
    X, y, family, _ = CASES["conditions"]()
    tradeoff.select(X, y, family, cv=2, outer=2).report(tmp_path / "r.html", diagnose=False)
    page = ready(loaded(tab, tmp_path / "r.html"))
    before = page.locator("output").all_inner_texts()
    page.select_option("#input-1", label="d2")
    assert page.input_value("#condition") == "2"
    assert not set(page.locator("output").all_inner_texts()) & set(before)
    page.select_option("#condition", label="d0")
    assert page.locator("output").all_inner_texts() == before
    page.fill("#reading", "200")
    assert page.inner_text("#inverse .big") == "Above the curve"


def test_a_curve_that_turns_is_not_read_backwards(tmp_path):
    x = np.linspace(-1, 1, 30)
    chosen = tradeoff.select(x, x**2 + np.cos(99 * x) / 99, Polynomial(2), cv=2, outer=2)
    chosen.report(tmp_path / "r.html", diagnose=False)
    text = (tmp_path / "r.html").read_text("utf-8")
    assert 'id="calculator"' in text
    assert 'id="inverse"' not in text
