"""Results as a notebook shows them."""

import numpy as np
import pandas as pd
import pytest
from pages import NAME
from samples import sine

import tradeoff
from tradeoff.base.words import number

STYLES = """[...document.querySelectorAll('#host, #host *')].map(each => getComputedStyle(each))
  .map(style => [...style].map(name => style[name]).join())"""
HOST = "<body style='color: rgb(1, 2, 3)'><table id='host'><tr><th>a<td>b</table>"


@pytest.fixture(scope="module")
def fragments():
    """Each result's HTML, and a figure of its own that it must show."""
    x, y = sine()
    X = pd.DataFrame({NAME: x, "other": np.cos(40 * x)})
    y = pd.Series(y, name=NAME)
    family = tradeoff.Polynomial(range(4))
    chosen = tradeoff.select(X, y, {NAME: family})
    scored = tradeoff.validate(x, y, tradeoff.Polynomial(3, np.geomspace(1e-6, 1e3, 50)))
    diagnosis, model = chosen.diagnose(), chosen.model
    run = tradeoff.simulate(np.sin, family, n=20, design="fixed")
    criteria = tradeoff.simulate_selection(np.sin, family, criteria=["aic"], n=20, replicates=20)
    preset = tradeoff.preset("overfitting")
    curve = tradeoff.fit(x, np.exp(x) + y / 9, tradeoff.Curve("exponential"))
    return [
        (curve._repr_html_(), f"{curve.standard_errors['rate']:.4g}"),
        (chosen._repr_html_(), number(chosen.rmse.value)),
        (scored._repr_html_(), number(float(scored.table.cv_mse.min()), 4).rstrip("0")),
        (diagnosis._repr_html_(), number(diagnosis.risk.value)),
        (model._repr_html_(), f"{model.coefficients[NAME]:.6g}"),
        (run._repr_html_(), f"{run.table.risk.min():.4g}"),
        (criteria._repr_html_(), number(float(criteria.table.regret.iloc[0]))),
        (preset._repr_html_(), preset.lesson[:40]),
    ]


def test_each_shows_its_figures_and_leaves_the_notebook_alone(browser, fragments):
    page = browser.new_page()
    page.set_content(HOST)
    before = page.evaluate(STYLES)
    for html, figure in fragments:
        page.set_content(f"{HOST}<div id='cell'>{html}</div>")
        assert figure in page.inner_text("#cell")
        assert page.locator("script, style, link, pre").count() == 0
        assert page.evaluate(STYLES) == before
        colour = page.locator("#cell td").first.evaluate("cell => getComputedStyle(cell).color")
        assert colour == "rgb(1, 2, 3)"  # the theme's own, light or dark
    page.set_content(fragments[1][0])
    assert NAME in page.inner_text("body")
