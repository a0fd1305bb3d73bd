import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from command import run
from numpy.testing import assert_allclose
from samples import EXAMPLES
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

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


OWN_CELLS = {
    "integers": (pd.Categorical([1, 2, 3]), ["1", "2.0", "3"]),
    "fractions": (pd.Categorical([0.5, 1.0, 2.0]), ["0.50", "1", "2.0"]),
    "booleans": (pd.Categorical([True, False]), ["TRUE", "false"]),
    "padded": (["a ", "b ", " c"], ["a ", "B", "c"]),
    "a word for empty": (["EU", "NA", "AS"], ["EU", "NA", "AS"]),
    "empty text": (["a", "", "b"], ["a", "", "b"]),
    "dates as text": (["2020-01-01", "2021-01-01"], ["2020-01-01", "2021-01-01"]),
}


@pytest.mark.parametrize("name", OWN_CELLS)
@pytest.mark.parametrize("own", [True, False])
def test_a_category_from_a_file_is_the_one_that_was_trained_on(name, own, tmp_path):
    trained, written = OWN_CELLS[name]
    X = pd.DataFrame({"kind": trained}).sample(30, replace=True, random_state=0)
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    tradeoff.fit(X, 10.0 * X.index, pipeline if own else tradeoff.Ridge(0)).save(tmp_path / "m")
    (tmp_path / "new.csv").write_text("id,kind\n" + "".join(f"7,{cell}\n" for cell in written))
    out = run("predict", tmp_path / "m", tmp_path / "new.csv", "--trust").out
    table = pd.read_csv(io.StringIO(out), dtype={"kind": str}, keep_default_na=False)
    assert_allclose(table.prediction, 10 * np.arange(len(written)), atol=1e-4)
    assert (table.kind.tolist(), table.extrapolated.any()) == (written, False)


def test_an_own_estimator_gets_polars_categories_as_it_knew_them():
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    model = tradeoff.fit(pl.DataFrame({"kind": ["a", "b", "c"] * 4}), [0, 10, 20] * 4, pipeline)
    assert_allclose(model.predict(pl.DataFrame({"kind": ["A", "c "]})), [0, 20], atol=1e-4)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("x,rate,note\n12%,1.50,NA\n50%,n/a,b\n", ["12%,1.50,NA,", "50%,n/a,b,"]),
        ("x;rate;note\n0,12;1.234,5;a,b\n0,5;NA;c\n", ['0.12,1234.5,"a,b",', "0.5,NA,c,"]),
        ("x;code\n0,12;10.100.200.123\n0,5;1.200\n", ["0.12,10.100.200.123,", "0.5,1.200,"]),
    ],
)
def test_cells_come_back_as_written_with_one_decimal_mark(given, kept, tmp_path):
    tradeoff.fit(pd.DataFrame({"x": [0, 1]}), [0, 100], tradeoff.Ridge(0)).save(tmp_path / "m")
    (tmp_path / "new.csv").write_text(given)
    out = run("predict", tmp_path / "m", tmp_path / "new.csv").out
    assert all(map(str.startswith, out.splitlines()[1:], kept))
    assert_allclose(pd.read_csv(io.StringIO(out)).prediction, [12, 50])


def test_parquet_cells_come_back_whole(tmp_path):
    tradeoff.fit(pd.DataFrame({"x": [0, 1]}), [0, 100], tradeoff.Ridge(0)).save(tmp_path / "m")
    cells = {"x": [0.5, 1.0], "id": [2**60 + 1, None], "tags": [[1, 2], None]}
    pl.DataFrame(cells).write_parquet(tmp_path / "new.parquet")
    lines = run("predict", tmp_path / "m", tmp_path / "new.parquet").out.splitlines()
    assert lines[1].startswith(f'0.5,{2**60 + 1},"[1, 2]",')
    assert lines[2].startswith("1.0,,,")


def test_text_never_passes_for_the_objects_that_an_estimator_knew():
    X = pd.DataFrame({"band": pd.cut(np.arange(12), [-1, 5, 11])})
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    model = tradeoff.fit(X, [0] * 6 + [10] * 6, pipeline)
    assert_allclose(model.predict(X.iloc[[0, -1]]), [0, 10], atol=1e-4)
    with pytest.raises(tradeoff.TradeoffError, match="fitted on objects in column 'band'"):
        model.predict(X.astype(str))
