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
        (["select", PENGUINS, "--target", "species"], "'Adelie' in row 1"),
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
