import json

import pandas as pd
import pytest
from command import run
from samples import EXAMPLES

import tradeoff

PENGUINS = EXAMPLES / "penguins.csv"
SELECT = ["select", PENGUINS, "--target", "body_mass_g", "--families", "ridge,spline"]


def test_the_summary_fits_one_screen():
    status, out, _ = run(*SELECT)
    lines = out.splitlines()
    assert status == 0
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100
    assert all(word in out for word in ("RMSE", "90% range", "R²", "Runners-up", "rows-dropped"))


def test_named_families_and_importance_reach_the_json():
    options = ["--families", "straight=ridge,spline", "--outer", "none", "--no-diagnosis"]
    facts = json.loads(run(*SELECT[:4], *options, "--importance", "--json").out)
    table = pd.read_csv(PENGUINS)
    y = table.pop("body_mass_g")
    chosen = tradeoff.select(table, y, {"straight": "ridge", "spline": "spline"}, outer=None)
    assert list(facts["models"]) == list(chosen.models)
    found = pd.DataFrame(facts["importance"]).set_index("column")
    pd.testing.assert_frame_equal(found, chosen.importance)


def test_json_is_what_the_library_gives():
    facts = json.loads(run(*SELECT, "--json", "--group", "ISLAND", "--exclude", "year").out)
    table = pd.read_csv(PENGUINS)
    y, groups = table.pop("body_mass_g"), table.pop("island")
    chosen = tradeoff.select(table.drop(columns="year"), y, ["ridge", "spline"], groups=groups)
    assert facts["rmse"]["value"] == pytest.approx(chosen.rmse.value)
    assert (facts["rows"], facts["family"]) == (342, chosen.family)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["select", "nowhere.csv", "--target", "y"], "nowhere.csv"),
        (["select", PENGUINS, "--target", "body_mas"], "Did you mean 'body_mass_g'?"),
        (["select", PENGUINS, "--target", "species", "--loss", "squared"], "'Adelie' in row 2"),
        ([*SELECT, "--cv", "10", "--group", "island"], "--cv 3"),
        ([*SELECT, "--features", "body_mass_g"], "is the target"),
        ([*SELECT, "--families", "splines"], "Did you mean 'spline'?"),
        ([*SELECT, "--jobs", "0"], "number of workers"),
        (["select", PENGUINS], "--target"),
    ],
)
def test_bad_input_exits_with_status_2_and_its_cause(arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert cause in err


def test_the_excel_formula_reads_the_cells_of_the_users_own_sheet(tmp_path):
    rows = "".join(f",{2 * k + k % 3},{k}\n" for k in range(20))
    (tmp_path / "d.csv").write_text(f"A title\n\n,y,x\n{rows}")
    options = ["--families", "ridge", "--report", tmp_path / "r.html"]
    assert run("select", tmp_path / "d.csv", "--target", "y", *options).status == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert ("With x in C4." in page, "*C4" in page, "*A2" in page) == (True, True, False)


@pytest.mark.parametrize("option", ["--time", "--group"])
def test_the_target_cannot_decide_the_splits(option):
    data = EXAMPLES / "penguins.csv"
    status, _, err = run("select", data, "--target", "year", option, "year")
    assert (status, "is the target" in err) == (2, True)
