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


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(line):
        monkeypatch.setattr("sys.argv", shlex.split(line))
        with pytest.raises(SystemExit, match=r"^0$"):
            main()

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize("saving", ["", "--save 'my model.tradeoff'"])
def test_the_commands_that_it_gives_run(tab, tmp_path, run, saving):
    X, y, _, _ = CASES["line"]()
    X.assign(y=y).to_csv("new.csv", index=False)
    pd.DataFrame({"y": [1.0]}).to_csv("readings.csv", index=False)
    run(f"tradeoff select new.csv --target y --curve 4pl --no-diagnosis --report r.html {saving}")
    commands = loaded(tab, tmp_path / "r.html").locator("#try pre code").text_content()
    (tmp_path / "r.html").unlink()
    for line in commands.splitlines():
        run(line)
    assert not (tmp_path / "r.html").exists()
    assert_allclose(pd.read_csv("predicted.csv").prediction, y, atol=0.3)
    assert pd.read_csv("found.csv").x[0] == pytest.approx(4 * 0.8 / 2.2, rel=0.1)


def test_the_option_that_it_gives_sets_the_readers_costs(tab, tmp_path, run):
    X, y, _, _ = classes(2, None)
    X.rename(columns={NAME: "x"}).assign(y=y.replace("<b>", "it's (1,5]")).to_csv(
        "new.csv", index=False
    )
    command = "tradeoff select new.csv --target y --degree 1 --no-diagnosis --report r.html"
    run(command)
    page = ready(loaded(tab, tmp_path / "r.html"))
    page.fill("#cost-0", "30")
    page.fill("#cost-1", "2,5")
    expected = page.inner_text("#costs output")
    run(f"{command} {page.inner_text('#costs pre code')}")
    page = ready(loaded(tab, tmp_path / "r.html"))
    assert [page.input_value(f"#cost-{k}") for k in (0, 1)] == ["30", "2.5"]
    assert page.inner_text("#costs output") == expected
