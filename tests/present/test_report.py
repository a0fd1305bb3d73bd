"""The reports, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from pages import NAME, UNFOLD
from samples import sine

import tradeoff
from tradeoff.base.words import number


def selection():
    x, y = sine()
    X = pd.DataFrame({NAME: x, "kind": ["<b>a</b>", "</svg><i>"] * 30})
    return tradeoff.select(X, pd.Series(y, name="<u>y</u>"), [tradeoff.Polynomial(), "ridge"])


def simulation():
    """With a sampler of its own, its page has a slider and is not live."""
    family = tradeoff.Polynomial(range(12))
    return tradeoff.simulate(
        lambda x: np.sin(6 * x), family, n=20, design=np.random.Generator.random
    )


@pytest.fixture(scope="module", params=[selection, simulation])
def opened(request, browser, tmp_path_factory):
    path, result = tmp_path_factory.mktemp("report") / "report.html", request.param()
    result.report(path)
    page, events = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda sent: events.append(sent.url))
    page.on("pageerror", events.append)
    page.on("console", events.append)
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    return page, result


def test_it_opens_with_the_answer_and_fits_a_phone(opened):
    page, result = opened
    if isinstance(result, tradeoff.Selection):
        assert page.inner_text(".headline strong") == number(result.rmse.value)
        assert page.locator(".headline").bounding_box()["y"] < 200
    else:
        assert result.to_dict()["family"] in page.locator(".card .lead").first.inner_text()
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert min(widths) > 0


def test_the_slider_moves_the_fit_and_the_error_together(opened):
    page, result = opened
    page.evaluate(UNFOLD)

    def state():
        fitted = isinstance(result, tradeoff.Simulation)  # a selection's page refits nothing
        curve = [page.locator("g.shown .fit").get_attribute("points")] if fitted else []
        return *curve, page.locator(".marker.shown").get_attribute("cy"), page.inner_text("p.shown")

    before = state()
    page.locator("input[type=range]").press("Home")
    assert all(old != new for old, new in zip(before, state(), strict=True))
    assert state()[-1].startswith("degree 0")


def test_names_stay_text_and_the_page_prints(opened):
    page, result = opened
    assert page.locator("script:not([type])").count() == 1
    assert page.locator("u, b:text-is('a'), svg i").count() == 0
    if isinstance(result, tradeoff.Selection):
        assert NAME in page.inner_text("main")
    assert page.pdf().startswith(b"%PDF")


@pytest.fixture(scope="module")
def penalties(tmp_path_factory):
    """More candidates than the slider has steps, along a value that falls with flexibility."""
    family = tradeoff.KernelRidge(alpha=np.geomspace(1e-9, 1e3, 61), length_scale=0.2)
    result = tradeoff.simulate(lambda x: np.sin(6 * x), family, n=20, noise_sd=0.3, design="fixed")
    path = tmp_path_factory.mktemp("penalties") / "report.html"
    result.report(path)
    return path.as_uri(), result


def test_the_slider_runs_from_the_simplest_to_the_most_flexible(browser, penalties):
    page = browser.new_page()
    page.goto(penalties[0])
    slider = page.get_by_label("alpha", exact=False).first
    assert page.inner_text(".slider label").split() == [
        "←",
        "simpler",
        "alpha",
        "more",
        "flexible",
        "→",
    ]
    best = page.inner_text("p.shown").split(" (best)")[0]
    ring = page.locator(".kept circle").bounding_box()
    roughness = []
    for key, text in (("Home", "alpha 1,000 (too simple)"), ("End", "alpha 1e-09 (too flexible)")):
        slider.press(key)
        assert page.inner_text("p.shown").startswith(text)
        points = page.locator("g.shown .fit").get_attribute("points").split()
        roughness.append(np.ptp([float(point.split(",")[1]) for point in points]))
        assert page.locator(".kept text").text_content() == f"best: {best}"
        assert page.locator(".kept circle").bounding_box()["x"] == ring["x"]
    assert roughness[0] < roughness[1] / 5


@pytest.mark.parametrize("leave", ["back", "reload"])
def test_the_picture_matches_the_slider_on_return(browser, penalties, tmp_path, leave):
    page, elsewhere = browser.new_page(), tmp_path / "elsewhere.html"
    elsewhere.write_text("<p>Another page</p>")
    page.goto(penalties[0])
    page.locator("input").press("End")
    if leave == "back":
        page.goto(elsewhere.as_uri())
        page.go_back()
    else:
        page.reload()
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    steps = page.eval_on_selector_all(".shown", "all => all.map(each => each.dataset.step)")
    assert steps == [page.input_value("input")] * 3
