import gzip
import io
import json
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from command import run
from pyarrow import parquet
from warehouse import ROWS, parted, sales, written

import tradeoff
from tradeoff.io import listing, pieces
from tradeoff.io.options import Options

FRAME = sales().round(6)
LINE = "--target", "y", "--degree", "1", "--no-diagnosis"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "line.tradeoff"
    tradeoff.select(FRAME.drop(columns="y"), FRAME.y, tradeoff.Polynomial(1)).model.save(path)
    return path


def fitted(data, tmp_path, *options):
    outcome = run("select", data, *LINE, "--json", "--save", tmp_path / "m", *options)
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out), tradeoff.load(tmp_path / "m")


def one_large_file(folder, monkeypatch):
    monkeypatch.setattr(listing, "MOST_UNPACKED", 100_000)
    monkeypatch.setattr(pieces, "PIECE_CELLS", 10_000)
    FRAME.to_parquet(folder / "all.parquet", row_group_size=5_500)
    return folder / "all.parquet"


def with_a_title(folder, _):
    text = FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    (folder / "all.csv").write_bytes(f"Sales, all sites\r\n\r\n{text}".encode("utf-8-sig"))
    return folder


def spelled_differently(folder, _):
    FRAME[:4_000].to_csv(folder / "1.csv", index=False)
    FRAME[4_000:8_000].iloc[:, ::-1].rename(columns=str.upper).to_csv(
        folder / "2.tsv", sep="\t", index=False
    )
    (folder / "3.csv.gz").write_bytes(gzip.compress(FRAME[8_000:].to_csv(index=False).encode()))
    return folder


def from_dask(folder, _):
    parted(FRAME).to_parquet(folder, write_metadata_file=True)
    (folder / "README.md").write_text("Sales")
    return folder


def by_key(folder, _):
    FRAME.to_parquet(folder, partition_cols=["site"], index=False)
    return folder


def of_other_widths(folder, _):
    FRAME[:5_000].astype({"site": "category"}).to_parquet(folder / "1.parquet")
    FRAME[5_000:].iloc[:, ::-1].to_parquet(folder / "2.parquet")
    return folder / "*.parquet"


FORMS = [one_large_file, with_a_title, spelled_differently, from_dask, by_key, of_other_widths]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_dask_frames_answer(form, tmp_path, monkeypatch, model):
    (tmp_path / "data").mkdir()
    data = form(tmp_path / "data", monkeypatch)
    facts, own = fitted(data, tmp_path)
    expected = tradeoff.select(parted(FRAME), "y", tradeoff.Polynomial(1))
    assert facts["rows_used"] == expected.to_dict()["rows_used"]
    assert facts["rmse"]["value"] == pytest.approx(expected.rmse.value)
    np.testing.assert_allclose(own.predict(FRAME), tradeoff.load(model).predict(FRAME), rtol=1e-9)

    for name, read in ("p.csv", pd.read_csv), ("p.parquet", pd.read_parquet):
        assert run("predict", model, data, "--output", tmp_path / name).status == 0
        found = read(tmp_path / name)
        order = FRAME.sort_values("site", kind="stable") if form is by_key else FRAME
        assert found.a.tolist() == order.a.tolist()
        np.testing.assert_allclose(found.prediction, own.predict(order), rtol=1e-9)


def test_folders_keys_serve_as_the_target_as_labels_and_for_one_partition(tmp_path, model):
    frame = FRAME[::10].assign(store=np.resize(["001", "002", "A7"], 1_200))
    frame.to_parquet(tmp_path / "data", partition_cols=["site", "store"], index=False)
    facts, own = fitted(tmp_path / "data", tmp_path, "--target", "site")
    assert (facts["classes"], own.details.schema.columns[-1].levels) == (
        ["north", "south", "west"],
        ("001", "002", "A7"),
    )
    found = pd.read_csv(io.StringIO(run("predict", model, tmp_path / "data/site=west").out))
    assert found.site.tolist() == ["west"] * (frame.site == "west").sum()


def test_backups_are_passed_over_and_cells_may_hold_line_breaks(tmp_path, model):
    data = written(FRAME.assign(address="1 High St\nLeeds"), tmp_path / "data", "csv", count=1)
    FRAME.to_csv(data / "part-8.csv.bak")
    outcome = run("predict", model, data)
    assert len(pd.read_csv(io.StringIO(outcome.out))) == ROWS
    assert "part-8.csv.bak" in outcome.err


def test_inches_do_not_keep_a_file_whole_nor_codes_cut_it_small(tmp_path):
    text = FRAME.to_csv(index=False).replace("west", '12" pipe', 1).encode()
    (tmp_path / "all.csv").write_bytes(text)
    assert len(pieces.blocks(str(tmp_path / "all.csv"), text[:1_000])) > 1
    FRAME.astype({"site": "category"}).to_parquet(tmp_path / "all.parquet", row_group_size=100)
    [(_, piece)] = listing.pieces_of([listing.File(str(tmp_path / "all.parquet"), {})])
    [reading] = piece.read(Options(), None, every_row=False)
    assert reading.table.site.tolist() == FRAME.site.tolist()


def test_a_folder_is_predicted_as_one_file_would_be(tmp_path, model):
    frame = FRAME[::20].assign(note="=1+1", id=[f"{k:05}" for k in range(600)])
    frame.iloc[[3, 590], 1] = np.nan
    frame.to_csv(tmp_path / "all.csv", index=False)
    options = "--interval", "0.9", "--quantile", "0.2", "--explain"
    whole = run("predict", model, tmp_path / "all.csv", *options)
    parts = run("predict", model, written(frame, tmp_path / "data", "csv"), *options)
    read = (pd.read_csv(io.StringIO(each.out), dtype={"id": str}) for each in (whole, parts))
    pd.testing.assert_frame_equal(*read)
    assert "2 rows with an empty cell in 'b'" in whole.err
    assert whole.err == parts.err


def test_parquet_keeps_its_types(tmp_path, model):
    table = pa.Table.from_pandas(FRAME[:3]).append_column("id", pa.array([2**60 + 1, None, 3]))
    parquet.write_table(
        table.append_column("__index_level_0__", [[7, 3, 5]]), tmp_path / "new.parquet"
    )
    read = tradeoff.read_table(tmp_path / "new.parquet")
    read.loc[0, "a"] = 9  # which a view of Arrow's memory refuses
    assert read.a[0] == 9
    run("predict", model, tmp_path / "new.parquet", "--output", tmp_path / "p.parquet")
    found = parquet.read_table(tmp_path / "p.parquet")
    assert found.drop_columns(["prediction", "extrapolated"]).equals(table)


@pytest.mark.parametrize("name", ["p.csv", "p.parquet"])
def test_a_failed_run_leaves_the_earlier_predictions(name, tmp_path, model):
    data, output = written(FRAME[::40], tmp_path / "data"), tmp_path / "out" / name
    output.parent.mkdir()
    for _ in range(2):  # the second replaces the first
        assert run("predict", model, data, "--output", output, "--explain").status == 0
    before = output.read_bytes()
    FRAME[:9].assign(b=[0] * 8 + [np.inf]).to_parquet(data / "part-12.parquet")
    outcome = run("predict", model, data, "--output", output)
    assert "part-12.parquet: Column 'b' is infinite in row 9" in outcome.err
    assert (list(output.parent.iterdir()), output.read_bytes()) == ([output], before)


def test_no_output_replaces_data(tmp_path, model):
    data = written(FRAME[::40], tmp_path / "data")
    FRAME.to_parquet(tmp_path / "other.parquet")
    for output in data / "part-9.parquet", tmp_path / "other.parquet":
        assert "would overwrite" in run("predict", model, data, "--output", output).err


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


def garbled(path):
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(2_000) + content[2_004:])


@pytest.mark.parametrize(
    ("kind", "spoil", "words"),
    [
        ("parquet", cut_short, "part-10.parquet"),
        ("parquet", garbled, "part-10.parquet"),
        ("parquet", lambda path: path.write_bytes(b""), "part-10.parquet. It is empty"),
        ("parquet", FRAME.rename(columns={"b": "c"}).to_parquet, "lacks 'b', and also has 'c'"),
        (
            "parquet",
            FRAME.astype({"b": str}).to_parquet,
            "part-10.parquet. Column 'b' has the type",
        ),
        ("parquet", lambda path: FRAME.to_csv(path.with_suffix(".csv")), "part-10.csv is not"),
        ("csv", lambda path: FRAME[["a", "y"]].to_csv(path, index=False), "lacks 'b', 'site'"),
        (
            "csv",
            lambda path: FRAME.assign(b="low").to_csv(path, index=False),
            "'b' holds text there",
        ),
    ],
)
def test_a_bad_file_is_named(kind, spoil, words, tmp_path):
    data = written(FRAME, tmp_path / "data", kind)
    spoil(data / f"part-10.{kind}")
    outcome = run("select", data, *LINE)
    assert (outcome.status, words in outcome.err, "part-10" in outcome.err) == (2, True, True)


@pytest.mark.parametrize(
    ("cell", "words"), [("oops", "on line 11,002"), ("1,2", "Line 11,002 has 5")]
)
def test_a_bad_line_in_a_later_block_has_the_files_own_number(cell, words, tmp_path):
    lines = FRAME.to_csv(index=False).splitlines()
    lines[11_001] = f"1.5,{cell},west,3"
    (tmp_path / "all.csv").write_text("\n".join(lines))
    assert words.replace(",0", "0") in run("select", tmp_path, *LINE).err


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_file_without_rows_is_named_and_passed_over(kind, tmp_path, model):
    data = written(FRAME, tmp_path / "data", kind)
    getattr(FRAME[:0], f"to_{kind}")(data / f"part-0.{kind}", index=False)
    facts, _ = fitted(data, tmp_path)
    assert (facts["rows"], f"part-0.{kind}" in str(facts["findings"])) == (ROWS, True)
    assert f"part-0.{kind}" in run("predict", model, data).err


def test_the_first_piece_settles_dates_and_labels(tmp_path):
    days = pd.to_datetime(np.where(FRAME.index < 3_000, "2024-01-25", "2024-02-03"))
    frame = FRAME.assign(
        day=days.strftime("%d/%m/%Y"), code=np.where(FRAME.index < 3_000, "A", "07")
    )
    data = written(frame.assign(gap=FRAME.b.where(FRAME.index > 3_000)), tmp_path / "data", "csv")
    details = fitted(data, tmp_path)[1].details
    day = details.schema.names.index("day")
    assert details.extent.highs[day] - details.extent.lows[day] == 9
    assert details.schema.columns[day + 1].levels == ("07", "A")


def test_roles_costs_the_report_and_the_check(tmp_path):
    frame = FRAME.assign(y=np.where(FRAME.y > 26, "high", "low"), shop=FRAME.index // 4, w=2.0, k=7)
    data, saved = written(frame, tmp_path / "data"), tmp_path / "m"
    options = *LINE, "--group", "shop", "--weight", "w", "--categories", "k", "--save", saved
    assert "no class 'hihg'" in run("select", data, *options, "--costs", "hihg=2").err
    outcome = run("select", data, *options, "--costs", "high=2", "--report", tmp_path / "r.html")
    assert "from 4 features and 12,000 rows" in outcome.out
    assert "counted from 1 through all of data" in (tmp_path / "r.html").read_text("utf-8")
    assert "Keep the model" in run("check", saved, data).out
    written(frame.assign(y=frame.y[::-1].to_numpy()), data)
    assert run("check", saved, data, "--weight", "none").status == 1


def test_a_row_in_a_message_is_found_in_its_file(tmp_path):
    frame = FRAME.assign(b=FRAME.b.mask(FRAME.index >= 9_000, np.inf))
    message = run("select", written(frame, tmp_path / "data"), *LINE).err
    row = int(message.split("(Row ")[1].split()[0].replace(",", ""))
    assert f"is data row {row - 9_000:,} of {tmp_path}/data/part-11.parquet" in message


def test_without_dask_or_files_the_message_says_so(tmp_path, monkeypatch):
    assert "holds no file" in run("select", tmp_path, *LINE).err
    assert "matches no file" in run("select", tmp_path / "*.csv", *LINE).err
    monkeypatch.setitem(sys.modules, "dask", None)
    assert "needs Dask: pip install" in run("select", written(FRAME, tmp_path), *LINE).err
