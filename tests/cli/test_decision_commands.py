"""`select --costs`, `predict --quantile` and `--explain`, and `check`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from command import run
from numpy.testing import assert_allclose

from tradeoff import load
from tradeoff.cli import values

QUICK = "--families", "ridge", "--alpha", 1, "--no-diagnosis"


def rows(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"dose": rng.normal(size=200), "=kind": rng.choice(["p", "q"], 200)})
    table["site"], table["years"] = rng.integers(0, 40, 200), rng.uniform(1, 3, 200)
    table["share"] = rng.uniform(1, 2, 200)
    table["day"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(200 * seed + table.index, "D")
    table["claims"] = rng.poisson(table.years * np.exp(1 + table.dose / 2))
    table["state"] = np.where(table.dose + rng.normal(size=200) > 1, "=bad", "good")
    return table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decisions")
    rows(0).to_csv(old := folder / "old.csv", index=False)
    rows(1).to_csv(folder / "new.csv", index=False)
    common = "select", old, "--features", "dose,=kind", *QUICK, "--save"
    roles = "--exposure", "years", "--group", "site", "--weight", "share"
    assert (
        run(*common, folder / "counts", "--target", "claims", "--loss", "poisson", *roles)[0] == 0
    )
    priced = run(
        *common, folder / "classes", "--target", "state", "--costs", "=BAD=5", "--time", "day"
    )
    assert "'=bad' where its probability is above 0.167" in priced.out
    return folder


def predicted(*arguments):
    status, out, err = run("predict", *arguments)
    assert status == 0, err
    return pd.read_csv(io.StringIO(out))


def test_quantiles_and_reasons_are_those_of_the_library(folder):
    table = predicted(folder / "counts", folder / "new.csv", "--quantile", "0.1,0.9", "--explain")
    model, X = load(folder / "counts"), rows(1)
    expected = model.quantile(X, [0.1, 0.9], exposure=X.years)
    assert_allclose(table[["quantile_0.1", "quantile_0.9"]], expected)
    reasons = table[["baseline", "reason_dose", "reason_=kind"]]
    assert_allclose(reasons, model.explain(X, exposure=X.years))
    assert_allclose(reasons.sum(axis=1), table.prediction)


def test_classes_are_decided_by_cost_and_their_reasons_name_the_class(folder, tmp_path):
    drawn = "--plot", tmp_path / "why.png", "--row", 2
    table = predicted(folder / "classes", folder / "new.csv", "--explain", "--of", "=bad", *drawn)
    chance = table["probability_=bad"]
    assert (table.prediction == np.where(chance > 1 / 6, "'=bad", "good")).all()
    assert set(table.explained_class) == {"'=bad"}
    assert_allclose(table.filter(regex="baseline|reason").sum(axis=1), chance)
    assert (tmp_path / "why.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("model", "target"), [("counts", "claims"), ("classes", "state")])
def test_a_check_finds_its_columns_however_the_file_is_saved(folder, model, target, tmp_path):
    X = rows(1)
    given = {"weights": X.share, "exposure": X.years} if model == "counts" else {}
    expected = load(folder / model).check(X, X[target], **given)
    X.rename(columns=str.upper).to_csv(
        tmp_path / "new.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    )
    status, out, _ = run("check", folder / model, tmp_path / "new.csv", "--json")
    facts = json.loads(out)
    assert (status, facts["verdict"], facts["findings"]) == (0, "keep", [])
    assert facts["error"] == pytest.approx(vars(expected.error))


def test_the_status_is_1_only_if_the_error_grew(folder, tmp_path):
    X, file = rows(1), tmp_path / "new.csv"
    X.assign(claims=X.claims.to_numpy()[::-1]).to_csv(file, index=False)
    files = "--report", tmp_path / "r.html", "--plot", tmp_path / "p.svg"
    status, out, _ = run("check", folder / "counts", file, *files)
    assert status == 1
    assert "Refit the model." in out
    assert "Refit the model." in (tmp_path / "r.html").read_text("utf-8")
    assert (tmp_path / "p.svg").exists()
    X.drop(columns="claims").assign(dose=X.dose + 1).to_csv(file, index=False)
    status, out, err = run("check", folder / "counts", file)
    assert status == 0
    assert "[inputs-shifted]" in out
    assert "'claims' is not in" in err


def test_columns_may_have_other_names(folder, tmp_path):
    names = {"claims": "n", "years": "t", "site": "g", "share": "w"}
    rows(1).rename(columns=names).to_csv(tmp_path / "new.csv", index=False)
    options = "--target", "n", "--exposure", "t", "--group", "g", "--weight", "w"
    renamed = run("check", folder / "counts", tmp_path / "new.csv", *options)
    assert renamed.out == (usual := run("check", folder / "counts", folder / "new.csv")).out
    assert "Took 'share' as the weights" in usual.err
    assert "from 'share'" in run("check", folder / "counts", tmp_path / "new.csv").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("predict", "classes", "--quantile", 0.9), "no interval or quantile"),
        (("predict", "counts", "--quantile", 90), "a share such as 0.9"),
        (("predict", "counts", "--quantile", "high"), "Cannot read --quantile"),
        (("predict", "counts", "--invert", "--explain"), "Leave --explain out"),
        (("predict", "counts", "--plot", "p.png"), "Add --explain"),
        (("predict", "counts", "--explain", "--plot", "p.png"), "--row, from 2 to 201"),
        (("check", "counts", "--target", "claim"), "Did you mean 'claims'"),
        (("check", "classes", "--target", "=kind"), "in row 2"),
    ],
)
def test_bad_options_name_their_cause(folder, arguments, cause, monkeypatch):
    monkeypatch.chdir(folder)
    status, out, err = run(*arguments, "new.csv")
    assert (status, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize(
    ("target", "costs", "cause"),
    [
        ("state", "awful=5", "no class 'awful'"),
        ("state", "good=0", "above 0"),
        ("state", "5", "Cannot read '5' in --costs"),
        ("claims", "1=5", "--loss log"),
    ],
)
def test_bad_costs_are_refused_before_the_work(folder, target, costs, cause, monkeypatch):
    monkeypatch.setattr("tradeoff.select", None, raising=False)
    status, _, err = run("select", folder / "old.csv", "--target", target, "--costs", costs)
    assert status == 2
    assert cause in err


def test_a_class_in_the_costs_may_hold_a_comma_and_a_sign():
    costs = values.costs("<=50,000=3,<none>=2,age >=65=4")
    assert costs == {"<=50,000": 3, "<none>": 2, "age >=65": 4}
