"""The commands that a report gives its reader are run as they stand."""

import shlex

import pandas as pd
import pytest
from calculator_cases import CASES, classes, wide
from numpy.testing import assert_allclose
from pages import NAME, loaded, ready
from sklearn.linear_model import LinearRegression

import tradeoff
from tradeoff.cli.main import main

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.mark.parametrize("case", ["own estimator", "counts", "two classes"])
def test_the_python_that_it_gives_runs(tab, tmp_path, monkeypatch, case):
    X, y, family, options = CASES.get(case, lambda: wide(LinearRegression(), 3))()
    X = X.rename(columns={NAME: "x"})
    chosen = tradeoff.select(X, y, family, cv=2, outer=2, **options)
    monkeypatch.chdir(tmp_path)
    chosen.report("r.html", diagnose=False)
    X.assign(hours=2).head().to_csv("new.csv", index=False)
    code = loaded(tab, tmp_path / "r.html").locator("#try pre code").text_content()
    *steps, last = code.splitlines()
    names = {"tradeoff": tradeoff, "chosen": chosen}
    exec("\n".join([*steps, f"reasons = {last}"]), names)
    given = {"exposure": 2} if options else {}
    assert_allclose(names["reasons"], chosen.model.explain(X.head(), **given), atol=1e-9)


@pytest.mark.parametrize("saving", [[], ["--save", "my model.tradeoff"]])
def test_the_commands_that_it_gives_run(tab, tmp_path, monkeypatch, saving):
    def run(words):
        monkeypatch.setattr("sys.argv", words)
        with pytest.raises(SystemExit, match=r"^0$"):
            main()

    monkeypatch.chdir(tmp_path)
    X, y, _, _ = classes(2, None)
    X.rename(columns={NAME: "x"}).assign(y=y).to_csv("new.csv", index=False)
    options = "--target y --families polynomial --degree 1 --no-diagnosis --report r.html"
    run(["tradeoff", "select", "new.csv", "--costs", "x=9", *options.split(), *saving])
    page = ready(loaded(tab, tmp_path / "r.html"))
    page.fill("#cost-0", "30")
    caught = int(page.locator("data.caught").first.get_attribute("value"))
    for line in page.locator("#try pre code").text_content().splitlines():
        run(shlex.split(line))
    assert len(pd.read_csv("predicted.csv")) == len(X)
    run(shlex.split(page.locator("#costs pre code").text_content()))
    page = ready(loaded(tab, tmp_path / "r.html"))
    assert page.input_value("#cost-0") == "30"
    assert page.inner_text("#costs output").startswith(f"It catches {caught} of 150 '<b>'")
