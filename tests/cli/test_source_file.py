"""The commands speak in the terms of the user's file, and a model remembers how it was read."""

import io
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import run

import tradeoff
from tradeoff import Polynomial, TradeoffError
from tradeoff.cli.streams import prepare_streams

QUICK = ["--target", "y", "--outer", "none", "--no-diagnosis"]
LINE = [*QUICK, "--families", "polynomial", "--degree", "1"]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(cells, y, *options, delimiter=","):
    pd.DataFrame({"x": cells, "y": y}).to_csv("train.csv", index=False, sep=delimiter)
    outcome = run("select", "train.csv", *(options or LINE), "--save", "m")
    assert outcome.status == 0, outcome.err
    return tradeoff.load("m")


def predict(text, *options):
    Path("new.csv").write_text(text, "utf-8")
    return run("predict", "m", "new.csv", *options)


def predictions(text, *options, column="prediction"):
    status, out, err = predict(text, *options)
    assert status == 0, err
    return pd.read_csv(io.StringIO(out))[column].tolist()


def in_excel(formula, cell):
    """The value of a formula that reads A2."""
    words = {
        "IF": lambda test, yes, no: yes if test else no,
        "OR": lambda *tests: any(tests),
        "ISBLANK": lambda cell: cell is None,
        "EXACT": str.__eq__,
        "TRIM": str,
        "NA": lambda: math.nan,
        "ISNUMBER": lambda cell: not isinstance(cell, str),
        "SUBSTITUTE": str.replace,
        "VALUE": lambda text: float(text) if isinstance(text, str) else text,
    }
    return eval(formula[1:].replace("=", "==").replace("^", "**"), words | {"A2": cell})


def test_codes_for_missing_are_remembered_also_by_the_formulas():
    model = train(
        [*map(float, range(20)), -999.0, -999.0], [*range(20), 50, 50], *LINE, "--missing=-999"
    )
    text = "x,n\n-999.0,1\n-999,1\n-999.00,1\n,1\n3,1\n"
    assert predictions(text) == predictions(text, "--missing=-999") == pytest.approx([50] * 4 + [3])
    assert predictions("x;n\n-999,0;1\n2,5;1\n") == pytest.approx([50, 2.5])
    for cells in ([-999, 3], ["-999.000", "3"], ["-9.99e2", 3]):
        assert model.predict({"x": cells}) == pytest.approx([50, 3])
    exec(model.formula("python"), written := {})
    assert [written["predict"](x) for x in (-999.0, 3)] == pytest.approx([50, 3])
    assert [in_excel(model.formula("excel"), x) for x in (-999, 3)] == pytest.approx([50, 3])


@pytest.mark.parametrize("family", [LINE, [*QUICK, "--curve", "a+b*x"]])
def test_a_formula_that_has_no_stand_in_gives_no_number_for_a_code(family):
    model = train(range(20), range(20), *family, "--missing=-999")
    exec(model.formula("python"), written := {})
    assert np.isnan([written["predict"](-999), in_excel(model.formula("excel"), -999)]).all()


@pytest.mark.parametrize(("form", "day"), [("%d/%m/%Y", 92), ("%m/%d/%Y", 62)])
def test_the_order_of_day_and_month_is_remembered(form, day):
    train(pd.date_range("2022-01-01", periods=30).strftime(form), range(30))
    assert predictions("x\n03/04/2022\n") == pytest.approx([day])
    assert predictions("x\n03/04/2022\n25/04/2022\n") == pytest.approx([92, 114])
    assert predictions("x\n03/04/2022\n", "--date-order", "mdy") == pytest.approx([62])


def test_the_decimal_mark_is_remembered():
    model = train([f"{k},5" for k in range(20)], [f"{k},5" for k in range(20)], delimiter=";")
    assert model.predict({"x": ["1,5", "1,250"]}) == pytest.approx([1.5, 1.25])
    assert predictions("x;n\n1,250;1\n") == pytest.approx([1.25])
    assert predictions("x;n\n1.250;1\n") == pytest.approx([1250])
    assert predictions("x,n\n1.250,1\n") == pytest.approx([1.25])
    train([k + 0.5 for k in range(20)], range(20))
    assert "--decimal" in predict("x;n\n1,250;1\n").err


@pytest.mark.parametrize(
    ("form", "other"), [("${}", "€40"), ("{} mg", "40 g"), ("{}%", "40"), ("{} EUR", "40%")]
)
def test_the_unit_is_remembered(form, other):
    amounts = np.repeat([1, 2, 5, 10, 20, 50], 3)
    train([form.format(each) for each in amounts], 2 * amounts)
    assert predictions(f"x,n\n{form.format(40)},1\n") == pytest.approx([80])
    assert re.search(f"'x' was fitted in .*, but has '{other}'", predict(f"x,n\n{other},1\n").err)


@pytest.mark.parametrize("unit", ["days", "\u03bcg", "\u00b5g"])
def test_the_excel_formula_reads_the_files_own_cells(unit):
    model = train([f"{k} {unit}" for k in range(2, 12)], range(2, 12))
    assert in_excel(model.formula("excel"), f"4 {unit}") == pytest.approx(4)


def test_a_percentage_is_checked_however_new_rows_arrive():
    model = train([f"{k}%" for k in range(40)], range(40))
    for write in ("to_csv", "to_excel", "to_parquet"):
        name = "new.xlsx" if write == "to_excel" else "new"
        getattr(pd.DataFrame({"x": [20], "n": 1}), write)(name)
        assert "was fitted in %, but has '20" in run("predict", "m", name).err
    with pytest.raises(TradeoffError, match="was fitted in %"):
        model.predict({"x": [20]})
    assert model.predict({"x": ["20%"]}) == model.predict({"x": [0.2]}) == pytest.approx(20)
    model = train(range(40), range(40))
    assert "in plain numbers, but has '20%'" in predict("x,n\n20%,1\n").err
    assert "'20 mg'" in predict("x,n\n20 mg,1\n30 mg,1\n40 mg,1\n").err
    train([k / 100 for k in range(40)], range(40))
    assert predictions("x,n\n20%,1\n") == pytest.approx([20])


def test_a_percentage_is_no_code_and_may_pass_a_hundred():
    cells, y = [f"{k}%" for k in range(-100, 200, 10)], range(-100, 200, 10)
    model = train(cells, y, *LINE, "--missing=-1", "--report", "r.html")
    assert predictions("x,n\n-100%,1\n250%,1\n") == pytest.approx([-100, 250])
    assert model.predict({"x": ["-100%"]}) == pytest.approx([-100])
    assert model.predict({"x": [1.5]}) == pytest.approx([150])


def test_an_option_does_not_name_a_repeated_column():
    Path("d.csv").write_text("y,x,y,c,c\n" + "".join(f"{k},{k % 4},{k},1,2\n" for k in range(9)))
    assert "More than one column is named 'y'" in run("select", "d.csv", *LINE).err
    assert "named 'c'" in run("select", "d.csv", *LINE, "--exclude", "y_2,c").err
    status, out, err = run("select", "d.csv", *LINE, "--exclude", "y_2,c,c_2", "--json")
    assert (status, json.loads(out)["features"], "'y_2', 'c_2'" in err) == (0, ["x"], True)


def test_a_name_that_is_asked_for_settles_the_header():
    Path("d.csv").write_text("y,x\n" + "n,x\nn,o\ny,o\ny,o\n" * 5)
    assert run("select", "d.csv", *QUICK, "--families", "ridge", "--save", "m").status == 0
    assert len(predictions("y,x\nn,x\ny,o\ny,o\nn,x\n")) == 4


def test_a_name_of_two_lines_is_no_title():
    train(range(10), range(10))
    status, _, err = predict('x,"weight\n(kg)"\n1,2\n2,3\n')
    assert (status, err) == (0, "")


def test_an_excluded_column_has_no_say():
    rows = '"1,250",1,1250\n980,"1,3",980\n"12,400",2,12400\n700,2,700\n"3,100",1,3100\n'
    Path("d.csv").write_text(f"x,options,y\n{rows}")
    assert run("select", "d.csv", *LINE, "--exclude", "options", "--save", "m").status == 0
    assert predictions("x\n2000\n") == pytest.approx([2000])


def test_the_label_na_stays_a_class():
    options = *QUICK, "--families", "ridge", "--categories", "y"
    assert list(train(range(30), np.repeat(["EU", "NA", "AS"], 10), *options).classes) == [
        "AS",
        "EU",
        "NA",
    ]


def test_a_first_reading_is_never_lost():
    train(range(10), [k / 2 + 0.01 * (-1) ** k for k in range(10)], *LINE, "--missing", "<LOD")
    for first in ("O.51", "<LOD", "n.d.", "OVRFLW", "0.5l", "0.51 (repeat)", "Sat", "blank"):
        assert "--header none" in predict(f"{first}\n1.02\n2.1\n", "--invert").err
    found = predictions("<LOD\n1,02\n2,1\n", "--invert", "--header", "none", column="x")
    assert found == pytest.approx([np.nan, 2.04, 4.2], abs=0.02, nan_ok=True)
    found = predictions("signal\n1.02\n", "--invert", "--header", "1", column="x")
    assert found == pytest.approx([2.04], abs=0.02)


def test_output_for_a_spreadsheet_keeps_its_text_and_its_mark():
    train(range(10), range(10))
    cells = ["-R$50", "-EUR5", "+USD1", "-5", "-1e3", "-$5"]
    predict("\ufeffx,é\n" + "".join(f"1,{cell}\n" for cell in cells), "--output", "out.csv")
    assert Path("out.csv").read_bytes().startswith("\ufeffx,é,".encode())
    assert pd.read_csv("out.csv")["é"].tolist() == [f"'{cell}" for cell in cells[:3]] + cells[3:]


def test_rows_have_the_spreadsheets_numbers_and_the_page_no_path(tmp_path):
    y = np.arange(20) + np.random.default_rng(0).normal(0, 0.1, 20) + 5 * (np.arange(20) == 12)
    table = pd.DataFrame({"x": range(20), "y": y}).to_csv(index=False)
    (data := tmp_path / "d.csv").write_text(f"A title\n\n{table}")
    outputs = "--save", tmp_path / "m", f"--report={tmp_path / 'r.html'}", "--plot", "p.svg"
    out, page = run("select", data, *LINE, *outputs).out, Path("r.html").read_text("utf-8")
    for text in (out, page, Path("p.svg").read_text("utf-8"), str(tradeoff.load("m"))):
        assert set(re.findall(r"\brow\s+(\d+) *(?:has|\(t|-->)", text)) == {"16"}
    assert (
        json.loads(run("select", data, *LINE, "--json").out)["checks"]["outliers"][0]["row"] == 16
    )
    assert ("d.csv" in page, tmp_path.name in page) == (True, False)
    assert "'0' in row 4" in run("select", data, *LINE, "--log", "x").err
    assert "infinite in row 4" in predict("x,n\n1,1\n\ninf,1\n").err


@pytest.mark.parametrize("name", ["row 3", "row 300", "it's row 3 {0}"])
def test_a_column_that_is_named_like_a_row_keeps_its_name(name):
    y = np.arange(20) + np.random.default_rng(0).normal(0, 0.1, 20) + 5 * (np.arange(20) == 12)
    pd.DataFrame({name: np.arange(20) / 2, "y": y}).to_csv("d.csv", index=False)
    out = run("select", "d.csv", *LINE, "--json", "--save", "m").out
    [message] = [each["message"] for each in json.loads(out)["findings"]]
    assert re.search(f"row 14 has [0-9.]+ at {re.escape(name)} = 6,", message)
    assert f"'{name}' is infinite in row 3." in predict(f"{name}\n1\ninf\n").err


@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        (["select", "train.csv", *LINE], "--save", "other.csv"),
        (["select", "train.csv", *LINE], "--report", "index.html"),
        (["select", "train.csv", *LINE], "--checkpoint", "other.csv"),
        (["select", "train.csv", *LINE], "--plot", "paper.pdf"),
        (["select", "train.csv", *LINE], "--plot", "photo.png"),
        (["select", "train.csv", *LINE], "--plot", "logo.svg"),
        (["predict", "m", "train.csv"], "--output", "other.csv"),
        (["simulate", "x", "--degree", "1"], "--plot", "table.png"),
        (["simulate", "x", "--degree", "1"], "--report", "other.csv"),
    ],
)
def test_an_output_replaces_no_file_of_another_kind(command, option, name):
    train(range(10), range(10))
    starts = {"html": b"<!doctype html>", "pdf": b"%PDF-1.4", "png": b"\x89PNG", "svg": b"<svg>"}
    Path(name).write_bytes(mine := starts.get(name.split(".")[1], b"a,b\n1,2\n"))
    status, out, _ = run(*command, option, name)
    assert (status, out, Path(name).read_bytes()) == (2, "", mine)


def test_an_output_replaces_its_own_kind_and_an_empty_file():
    train(range(10), range(10))
    Path("out.csv").touch()
    for _ in range(2):
        assert run("predict", "m", "train.csv", "--output", "out.csv").status == 0
        for plot in ("p.pdf", "p.svg", "p.png"):
            options = "--save", "m", "--plot", plot, "--kind", "normal"
            pd.DataFrame({"x": range(9), "y": [0, 2, 1] * 3}).to_csv("d.csv", index=False)
            assert run("select", "d.csv", *LINE, *options).status == 0


def test_the_library_replaces_no_file_of_another_kind():
    chosen = tradeoff.select(range(10), [0, 1] * 5, Polynomial(1), outer=None)
    Path("d.csv").write_text("a,b\n1,2\n")
    for write in (chosen.model.save, lambda path: chosen.report(path, diagnose=False)):
        with pytest.raises(TradeoffError, match="would overwrite"):
            write("d.csv")
    assert Path("d.csv").read_text() == "a,b\n1,2\n"


def test_standard_input_is_an_input_too():
    train(range(10), range(10))
    run("predict", "m", "train.csv", "--output", "out.csv")
    command = [sys.executable, "-m", "tradeoff", "predict", "m", "-", "--output", "out.csv"]
    with Path("out.csv").open() as rows:
        done = subprocess.run(command, stdin=rows, capture_output=True, text=True, check=False)
    assert (done.returncode, "would overwrite" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_text_goes_through_the_streams_own_device_as_a_windows_console_needs(name, monkeypatch):
    console = io.BytesIO()
    stream = io.TextIOWrapper(io.BufferedWriter(console), "utf-8")
    for each in ("stdout", "stderr"):
        monkeypatch.setattr(sys, each, stream if each == name else io.StringIO())
    monkeypatch.setattr(sys, f"__{name}__", stream)
    prepare_streams()
    print("R²", end="", file=getattr(sys, name), flush=True)
    assert console.getvalue() == "R²".encode()


def test_saving_a_model_that_holds_the_rows_says_so():
    pd.DataFrame({"x": range(20), "y": np.sin(range(20))}).to_csv("train.csv", index=False)
    outcome = run("select", "train.csv", *QUICK, "--families", "neighbors", "--save", "m")
    assert "Note: m holds training rows" in outcome.err


def test_one_amount_under_the_models_own_name_is_one_cell():
    train([f"{dose} mg" for dose in range(1, 21)], 2.0 * np.arange(1, 21))
    outcome = predict("x\n4 mg\n")
    assert pd.read_csv(io.StringIO(outcome.out), sep=None, engine="python").iloc[
        0, 1
    ] == pytest.approx(8)
