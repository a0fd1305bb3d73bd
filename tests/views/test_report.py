"""The reports, in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from samples import sine

import tradeoff

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"]
NAME = "<script>document.title='run'</script> $\\x$ {{ 1 }}"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE)]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def selection():
    x, y = sine()
    X = pd.DataFrame({NAME: x, "kind": ["<b>a</b>", "</svg><i>"] * 30})
    return tradeoff.select(X, pd.Series(y, name="<u>y</u>"), [tradeoff.Polynomial(), "ridge"])


def simulation():
    return tradeoff.simulate(lambda x: np.sin(6 * x), tradeoff.Polynomial(range(12)), n=20)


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
    assert result.to_dict()["family"] in page.locator(".card .lead").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_the_slider_moves_the_fit_and_the_error_together(opened):
    page, _ = opened

    def state():
        curve = page.locator("g.shown .fit").get_attribute("points")
        return curve, page.locator(".marker.shown").get_attribute("cy"), page.inner_text("p.shown")

    before = state()
    page.locator("input[type=range]").press("Home")
    assert all(old != new for old, new in zip(before, state(), strict=True))
    assert state()[2].startswith("degree 0")


def test_names_stay_text_and_the_page_prints(opened):
    page, result = opened
    assert page.locator("script").count() == 1
    assert page.locator("u, b:text-is('a'), svg i").count() == 0
    if isinstance(result, tradeoff.Selection):
        assert NAME in page.inner_text("main")
    assert page.pdf().startswith(b"%PDF")
