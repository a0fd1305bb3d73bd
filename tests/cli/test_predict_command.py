import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import run
from numpy.testing import assert_allclose
from samples import EXAMPLES

import tradeoff

STORED = Path(__file__).parents[1] / "model" / "format-1"
ROWS = """id;FLAG; Kind ;Day;dose;=note
007;true;q;25.03.2020;0,5;=1+1

008;false;Q;26.03.2020;;-1,5
009;true;new;27.03.2020;0,5;@x
010;true;p;28.03.2020;9;
"""


def test_every_row_is_kept_in_order_flagged_and_harmless(tmp_path):
    (tmp_path / "new.csv").write_text(ROWS)
    status, out, err = run(
        "predict", STORED / "ridge.tradeoff", tmp_path / "new.csv", "--interval", 0.9
    )
    table = pd.read_csv(io.StringIO(out), dtype={"id": str}, keep_default_na=False)
    rows = {"dose": [0.5, np.nan, 0.5, 9], "kind": ["q", "q", "new", "p"], "flag": [1, 0, 1, 1]}
    rows["day"] = pd.date_range("2020-03-25", periods=4)
    model = tradeoff.load(STORED / "ridge.tradeoff")
    assert status == 0
    assert list(table.columns[5:]) == ["'=note", "prediction", "low", "high", "extrapolated"]
    assert table.id.tolist() == ["007", "008", "009", "010"]
    assert table["'=note"].tolist() == ["'=1+1", "-1,5", "'@x", ""]
    assert table.extrapolated.tolist() == [False, False, True, True]
    assert_allclose(table.prediction, model.predict(rows))
    assert_allclose([table.low, table.high], model.interval(rows))
    assert "2 rows outside the training data in 'dose', 'kind'" in err


def test_an_input_is_never_overwritten(tmp_path):
    data = tmp_path / "new.csv"
    data.write_text(ROWS)
    (tmp_path / "link.csv").symlink_to(data)
    for output in (data, tmp_path / "link.csv"):
        status, _, err = run("predict", STORED / "ridge.tradeoff", data, "--output", output)
        assert (status, "would overwrite" in err, data.read_text()) == (2, True, ROWS)


def test_a_missing_column_is_named(tmp_path):
    (tmp_path / "new.csv").write_text(ROWS.replace("dose", "dosis"))
    status, _, err = run("predict", STORED / "ridge.tradeoff", tmp_path / "new.csv")
    assert (status, "needs column 'dose'" in err, "'dosis'" in err) == (2, True, True)


def test_from_select_to_predict(tmp_path):
    data, model, output = EXAMPLES / "penguins.csv", tmp_path / "m", tmp_path / "out.csv"
    options = ["--families", "ridge", "--categories", "year", "--no-diagnosis", "--save", model]
    assert run("select", data, "--target", "body_mass_g", *options).status == 0
    assert run("predict", model, data, "--output", output).status == 0
    table = pd.read_csv(output)
    assert (len(table), table.prediction.hasnans) == (344, False)
    assert table.prediction.corr(table.body_mass_g) > 0.92


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], ["numpy", "pandas"]),
        (["predict", STORED / "forest.tradeoff", STORED / "rows.csv"], ["sklearn", "matplotlib"]),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "tradeoff", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "tradeoff" in imported
    assert not set(heavy) & set(imported)
