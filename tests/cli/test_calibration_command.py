"""The options for a calibration give what the calls give."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from command import run
from numpy.testing import assert_allclose
from samples import public

import tradeoff
from tradeoff import Curve, Polynomial, Spline

QUICK = "--no-diagnosis", "--outer", "none"


@pytest.fixture
def assay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = public("datasets", "DNase").query("Run == 1")[["conc", "density"]]
    table.to_csv("assay.csv", index=False)
    return table


def select(*options):
    return run("select", "assay.csv", "--target", "density", *QUICK, *options)


@pytest.mark.parametrize(
    ("typed", "family", "options"),
    [
        ("--curve 4pl --weight 1/y^2", Curve("4pl"), {"weights": "1/y^2"}),
        (
            "--curve 4pl --bounds bottom=0,top=:2.2",
            Curve("4pl", bounds={"bottom": (0, 0), "top": (None, 2.2)}),
            {},
        ),
        (
            "--curve a*sin(b*min(x,10)) --start a=2,b=0.2",
            Curve("a*sin(b*min(x,10))", {"a": 2, "b": 0.2}),
            {},
        ),
        ("--degree 2 --log x,y", Polynomial(2), {"log_x": True, "log_y": True}),
        ("--degree 3 --log Density", Polynomial(3), {"log_y": True}),
        ("--df 4 --log conc", Spline(4), {"log_x": True}),
        ("--df 4 --monotone decreasing", Spline(4, monotone="decreasing"), {}),
        ("--df 7 --monotone conc=increasing", Spline(7, monotone="increasing"), {}),
    ],
)
def test_the_saved_model_is_that_of_fit(assay, typed, family, options):
    outcome = select(*typed.split(), "--save", "saved")
    assert outcome.status == 0, outcome.err
    saved = tradeoff.load("saved")
    expected = tradeoff.fit(assay.conc, assay.density, family, **options)
    assert_allclose(saved.predict(assay.conc), expected.predict(assay.conc))


@pytest.mark.parametrize(
    ("typed", "families"),
    [
        ("--curve 4pl,power --degree 1,2", {"4pl", "power", "polynomial"}),
        ("--families ridge --curve 4pl", {"ridge", "curve"}),
        ("--families line=polynomial,4pl --degree 1", {"line", "4pl"}),
    ],
)
def test_options_add_the_families_that_they_imply(assay, typed, families):
    table = json.loads(select(*typed.split(), "--json").out)["table"]
    assert {row["family"] for row in table} == families


def test_a_column_goes_before_the_word_that_it_is_named_like(assay):
    columns = {"y": assay.conc + 1, "1/x": np.arange(16) % 3 + 1}
    assay.assign(**columns).to_csv("assay.csv", index=False)
    facts = json.loads(select("--degree", "1", "--log", "y", "--weight", "1/x", "--json").out)
    assert (facts["log_x"], facts["log_y"], facts["weights"]) == (["y"], False, None)
    assert facts["features"] == ["conc", "y"]


def test_from_standards_to_a_picture_and_unknowns(assay, tmp_path):
    assert select("--curve", "4pl", "--plot", "curve.svg", "--save", "saved").status == 0
    assert "Each standard read back" in (tmp_path / "curve.svg").read_text()
    (tmp_path / "unknowns.csv").write_text("sample,density\nA,0.9\nB,2\nC,3\nD,\n")
    outcome = run("predict", "saved", "unknowns.csv", "--invert", "--interval", "0.8")
    found = pd.read_csv(io.StringIO(outcome.out))
    expected = tradeoff.fit(assay.conc, assay.density, Curve("4pl")).invert(found.density, 0.8)
    pd.testing.assert_frame_equal(found[list(expected)], expected)
    assert list(found.extrapolated) == [False, True, True, False]
    assert "1 reading that the curve never reaches" in outcome.err
    assert "1 row with no reading" in outcome.err


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("--families ridge --degree 2", "ridge takes no --degree"),
        ("--curve 4lp", "Unknown curve"),
        ("--curve " + ",".join(["4pl"] * 21), "more than 20 curves"),
        ("--start a=1", "Give its formula too"),
        ("--curve 4pl --start top=1,top=2", "Give each name once"),
        ("--curve 4pl --bounds top=1:2:3", "Cannot read 'top=1:2:3'"),
        ("--monotone up", "increasing"),
        ("--log dens", "Did you mean 'density'"),
        ("--weight 1/conc", "neither a column nor"),
        ("--kind fit", "Add --plot"),
        ("--plot a.png --kind residual", "residuals"),
        ("--plot a.gif", "End it in .png"),
    ],
)
def test_refusals(assay, typed, message):
    outcome = select(*typed.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_conditions_from_a_file_to_estimates_a_report_and_unknowns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = public("datasets", "Puromycin").replace({"treated": "01", "untreated": "<b>$2$"})
    table.assign(note="-").to_csv("rates.csv", index=False)
    options = "--curve michaelis-menten --by STATE --features conc --share none --level 0.95"
    files = "--save m.tradeoff --report r.html --plot p.svg --json"
    asked = "--estimate", "km[01]/km[<b>$2$],max(vmax, 1)"
    outcome = run(
        "select", "rates.csv", "--target", "rate", *QUICK, *f"{options} {files}".split(), *asked
    )
    facts, model = json.loads(outcome.out), tradeoff.load("m.tradeoff")
    assert facts["differences"][1]["f"] == pytest.approx(1.718, abs=1e-3)
    assert [each["condition"] for each in facts["estimates"]] == ["", "01", "<b>$2$"]
    assert facts["estimates"][1]["estimate"] == pytest.approx(
        vars(model.estimate("vmax[01]", 0.95))
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.index("km[&lt;b&gt;$2$]") < page.index("How wrong will it be?")
    assert "narrow the intervals" in page
    assert "standard errors of the fitted" not in page

    typo = run("select", "absent.csv", "--target", "rate", "--curve", "4pl", "--estimate", "ec5[a]")
    assert "Did you mean 'ec50'" in typo.err
    (tmp_path / "new.csv").write_text("state,rate\n01,150\n<b>$2$,150\n")
    found = pd.read_csv(io.StringIO(run("predict", "m.tradeoff", "new.csv", "--invert").out))
    assert_allclose(model.predict({"conc": found.x, "state": found.state}), 150)
    (tmp_path / "new.csv").write_text("state,conc\n01,1\nother,1\n")
    assert "'other' in row 3" in run("predict", "m.tradeoff", "new.csv").err
