import os
import shutil
import warnings

import pytest
from pages import COMPLAINTS
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        message = "The reports cannot be tested: put chromium or chromium-browser on the path."
        if os.environ.get("TRADEOFF_REQUIRE_BROWSER"):
            pytest.fail(message)
        warnings.warn(message, stacklevel=1)  # pytest prints warnings, but only counts skips
        pytest.skip(message)
    flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE)]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    """Opening a new one takes longer than a case does."""
    page = browser.new_page()
    yield page
    page.close()


@pytest.fixture(autouse=True)
def no_script_fails():
    COMPLAINTS.clear()
    yield
    assert not COMPLAINTS


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is most of a report's cost, so tests of its text and arithmetic skip that."""
    blank = {"source": "data:,", "title": "a figure"}
    monkeypatch.setattr("tradeoff.present.report.selection.image", lambda panel: blank)
