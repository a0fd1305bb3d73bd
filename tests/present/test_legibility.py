"""Axes, tables and bands as a reader meets them: on a phone, on paper and in the dark."""

import io
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from pages import UNFOLD, loaded, table

import tradeoff
from tradeoff.present.plots import style
from tradeoff.present.plots.fit import effect_panel
from tradeoff.present.report import selection as report
from tradeoff.present.report.page import image
from tradeoff.present.summaries.model import Effect

DESK = {"width": 1280, "height": 720}
PHONE = {"width": 375, "height": 700}
PAPER = {"width": 688, "height": 1000}  # A4 within its margins
# The words in tables that a line break divides, and the tables that reach past their frame.
FAULTS = """() => {
  const faults = [];
  for (const table of document.querySelectorAll("table:not(.settings)")) {
    const frame = table.parentNode;
    if (table.scrollWidth > frame.clientWidth + 1) faults.push(frame.ariaLabel);
    const texts = document.createTreeWalker(table.tBodies[0], NodeFilter.SHOW_TEXT);
    const heads = document.createTreeWalker(table.tHead, NodeFilter.SHOW_TEXT);
    for (const walker of [texts, heads]) while (walker.nextNode()) {
      for (const word of walker.currentNode.data.matchAll(/\\S+/g)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) faults.push(word[0]);
      }
    }
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def visit(browser):
    """Opens a file in one tab, since a new one takes longer than a case does."""
    page = browser.new_page(device_scale_factor=2)

    def opened(path, viewport=DESK, media="screen", theme="light"):
        page.set_viewport_size(viewport)
        page.emulate_media(media=media, color_scheme=theme)
        return loaded(page, path)

    yield opened
    page.close()


def value_of(text):
    size = {"k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}.get(text[-1], 1)
    return size * float(text.rstrip("kMBT").replace(",", "").replace("−", "-"))


@pytest.mark.parametrize(
    "ends",
    [(0, 9e4), (-8e5, 8e5), (0, 3e9), (1.7e9, 1.7e9 + 40), (1e6, 1e6 + 0.5), (0, 4e-7), (0, 2e18)],
)
def test_each_label_tells_its_own_value_and_none_meets_the_next(ends):
    figure = style.Picture(style.PANEL, layout="constrained")
    axes = figure.add_subplot()
    axes.plot(ends, ends)
    style.dress(axes, "title", "x", "y")
    figure.draw_without_rendering()
    for axis in axes.xaxis, axes.yaxis:
        values = [value_of(each.get_text()) for each in axis.get_ticklabels()]
        assert values == pytest.approx(axis.get_ticklocs(), rel=0, abs=1e-6 * np.ptp(ends))
        assert not axis.get_offset_text().get_text()
    boxes = [each.get_window_extent() for each in axes.get_xticklabels()]
    assert len(boxes) > 1
    assert all(left.x1 + 3 < right.x0 for left, right in pairwise(boxes))


@pytest.mark.parametrize(("ends", "label"), [((1990, 2020), "2000"), ((0, 3e6), "2M")])
def test_years_have_no_comma_and_millions_a_letter(ends, label):
    axes = style.canvas().add_subplot(xlim=ends)
    style.dress(axes, "title", "x", "y")
    assert label in [each.get_text() for each in axes.get_xticklabels()]


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("name", ["at_bats_a_year", "median_household_income_of_district"])
def test_print_splits_no_word_and_cuts_off_no_table(visit, tmp_path, name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 9000, (40, 4))).add_prefix(name)
    X["day"], X["town"] = pd.date_range("2020", periods=40), ["Winston-Salem", "San Antonio"] * 20
    y = 1e3 * X.iloc[:, 0] + rng.normal(0, 1e5, 40)
    tradeoff.select(X, y, tradeoff.Ridge(1), cv=2, outer=2).report(
        tmp_path / "r.html", diagnose=False
    )
    page = visit(tmp_path / "r.html", PAPER, "print")
    page.evaluate(UNFOLD)
    assert page.evaluate(FAULTS) == []
    assert page.locator(".copyable button:visible").count() == 0


@pytest.mark.usefixtures("undrawn")
def test_the_longest_menu_fits_a_phone(visit, tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2))
    chosen = tradeoff.select(X, np.where(X[:, 0] > 0, "a", "b"), tradeoff.Ridge(1), cv=2, outer=2)
    chosen.report(tmp_path / "r.html", diagnose=False)
    links = visit(tmp_path / "r.html", PHONE).locator("nav a")
    assert links.count() == 8
    assert links.last.evaluate("link => link.getBoundingClientRect().right") <= PHONE["width"]


@pytest.fixture(scope="module")
def curves():
    rng, x = np.random.default_rng(0), np.tile([0.5, 1, 2, 4, 8, 16], 10)
    batch = np.repeat(np.arange(5), 12)
    y = 0.0123 + (1e3 + 300 * batch) * x / (2 + batch + x) + rng.normal(0, 5, 60)
    X = pd.DataFrame({"x": x, "batch": [f"lot [{k}]" for k in batch]})
    curve = tradeoff.Curve("base + top*x/(half + x)", by="batch", shared=["base"])
    return tradeoff.select(X, y, curve, cv=2, outer=None)


@pytest.fixture(scope="module")
def written(curves, tmp_path_factory):
    path = tmp_path_factory.mktemp("curves") / "r.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "image", lambda panel: {"source": "data:,", "title": "a figure"})
        curves.report(path, diagnose=False)
    return path


def test_each_condition_has_a_row_that_holds_on_a_phone(visit, written, curves):
    page = visit(written, PHONE)
    shared, *rows = table(page, "Each condition's parameters")
    assert [row["batch"] for row in rows] == [f"lot [{k}]" for k in range(5)]
    assert (shared["top"], rows[3]["base"]) == ("", "")
    for name, cell in ("base", shared["base"]), ("half[lot [3]]", rows[3]["half"]):
        value, low, _, high = cell.split()
        assert float(value) == pytest.approx(curves.model.coefficients[name], rel=1e-5)
        assert float(low) < float(value) < float(high)
    page.evaluate(UNFOLD)
    assert page.evaluate(FAULTS) == []


@pytest.mark.parametrize("clipboard", [True, False])
def test_a_key_copies_a_formula_exactly(visit, written, curves, clipboard):
    page = visit(written)
    page.evaluate(UNFOLD)
    assert page.get_by_role("button", name="Copy").count() == page.locator("pre").count()
    if not clipboard:
        page.evaluate("delete Navigator.prototype.clipboard")
    name = "Python" if clipboard else "Text"
    page.get_by_title(f"Copy the formula as {name}").press("Enter")
    page.get_by_role("button", name="Copied").wait_for()
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("Control+V")
    assert page.input_value("textarea") == curves.model.formula(name.lower())


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_band_stands_out_from_the_page(visit, written, theme):
    """By 3 to 1 at its edge, which is what WCAG asks of graphics."""
    grid, none = np.array([0.0, 1]), np.empty(0)
    band = np.array([[-1.1, -1.1], [1.1, 1.1]])
    effect = Effect("x", "y", True, grid, 0 * grid, none, none, [], "number", band)
    page = visit(written, theme=theme)
    picture = page.locator(".hero img")
    picture.evaluate("(img, src) => { img.src = src }", image(effect_panel(effect))["source"])
    pixels = imread(io.BytesIO(picture.screenshot()))[..., :3]
    height, width = pixels.shape[:2]
    light = pixels[int(0.15 * height) : int(0.4 * height), int(0.62 * width)] ** 2.2
    light = light @ [0.2126, 0.7152, 0.0722] + 0.05
    assert light.max() / light.min() > 3
