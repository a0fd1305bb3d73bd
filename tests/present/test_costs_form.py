"""The report's form for costs and a threshold, against `with_costs`."""

import numpy as np
import pytest
from calculator_cases import classes
from pages import loaded, ready

import tradeoff
from tradeoff import (
    Polynomial,
    Ridge,
)

pytestmark = pytest.mark.usefixtures("undrawn")


def counted(page):
    """By class: the rows caught, those missed, and the false alarms."""
    page.wait_for_selector("#costs")
    read = "all => all.map(each => Number(each.value))"
    names = "caught", "missed", "wrongly"
    return np.array([page.locator(f"data.{name}").evaluate_all(read) for name in names])


def counts_of(priced):
    table = priced.confusion.to_numpy()
    right = table.diagonal()
    return np.array([right, table.sum(axis=1) - right, table.sum(axis=0) - right])


@pytest.mark.parametrize(
    ("count", "options"),
    [(2, {}), (3, {"weights": 1 + np.arange(300) % 5}), (2, {"time": np.arange(300)})],
)
def test_the_readers_costs_give_the_counts_of_with_costs(tab, tmp_path, count, options):
    X, y, family, _ = classes(count, Ridge(1))
    chosen = tradeoff.select(X, y, family, cv=2, outer=3, **options)
    chosen.report(tmp_path / "r.html", diagnose=False)
    page = ready(loaded(tab, tmp_path / "r.html"))
    assert (counted(page) == counts_of(chosen)).all()
    page.fill("#cost-0", "0.5")
    page.fill("#cost-1", "400")
    priced = chosen.with_costs({"<b>": 0.5, "x": 400})
    assert (counted(page) == counts_of(priced)).all()
    assert (counts_of(priced) != counts_of(chosen)).any()
    cost = float(page.get_attribute("data.cost", "value"))
    assert cost == pytest.approx(priced.metrics["cost"].value)
    assert page.inner_text("#calculator .big") == "x"
    assert page.inner_text("#costs pre code").endswith("with_costs({'<b>': 0.5, 'x': 400})")
    page.fill("#cost-1", "1,000")
    assert page.inner_text("#costs output").startswith("A cost is not a number.")
    page.fill("#cost-1", "0")
    assert page.inner_text("#costs output") == "Each cost must be a number above 0."
    assert page.locator("data.caught").first.is_hidden()


def test_the_threshold_is_for_the_rarer_class_and_moves_by_keyboard(tab, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3_000)
    chosen = tradeoff.select(
        x, x + rng.normal(size=3_000) > 2.5, Polynomial(1), loss="log", cv=2, outer=2
    )
    monkeypatch.setattr("tradeoff.selection.held_out_chances.MOST_CHANCES", 1_000)
    chosen.report(tmp_path / "r.html", diagnose=False)
    page = ready(loaded(tab, tmp_path / "r.html"))
    assert "close and not exact" in page.inner_text("#decide")
    page.fill("#threshold", "19")
    page.press("#slider", "ArrowRight")
    assert [page.input_value(each) for each in ("#threshold", "#cost-0", "#cost-1")] == [
        "20",
        "1",
        "4",
    ]
    found, expected = counted(page), counts_of(chosen.with_costs({True: 4}))
    assert (found[:2, 1] == expected[:2, 1]).all()  # the rare class is whole
    assert abs(found - expected).max() <= 4  # half a run
    page.fill("#threshold", "100")
    assert page.inner_text("#costs output") == "The threshold lies between 0 and 100%."


def test_a_page_without_rows_holds_no_probabilities(tmp_path):
    X, y, family, _ = classes(2, Ridge(1))
    chosen = tradeoff.select(X, y, family, cv=2, outer=2)
    chosen.report(tmp_path / "r.html", diagnose=False, rows=False)
    assert "application/json" not in (tmp_path / "r.html").read_text("utf-8")
