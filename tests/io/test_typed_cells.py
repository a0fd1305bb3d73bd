"""Zones, times and labels in files, and what workbooks and Parquet add to them."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from command import run
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from tradeoff import TradeoffError, read_table
from tradeoff.io.options import Options
from tradeoff.io.table import read

SELECT = ["--target", "y", "--families", "ridge", "--outer", "none", "--no-diagnosis"]


def written(folder, cells, name="f.csv"):
    table = pd.DataFrame({"t": cells, "y": np.arange(len(cells))})
    table.to_csv(folder / name, index=False)
    return folder / name


def workbook(folder, rows, merges=(), epoch=CALENDAR_WINDOWS_1900):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    book.save(folder / "f.xlsx")
    return folder / "f.xlsx"


@pytest.mark.parametrize(
    "day", ["2024-01-31 12:00", "31/01/2024 12:00:00", "Jan 31, 2024 12:00 PM"]
)
def test_an_offset_says_how_far_clocks_are_ahead(day, tmp_path):
    zones = {
        " UTC+02:00": "10:00",
        " GMT+2": "10:00",
        " gmt-5": "17:00",
        " UTC+530": "06:30",
        " GMT+0100 (Central European Time)": "11:00",
        "-03:30": "15:30",
        "+11": "01:00",
        " UTC": "12:00",
        "Z": "12:00",
    }
    dates = read_table(written(tmp_path, [day + zone for zone in zones]))["t"]
    assert dates.tolist() == [pd.Timestamp(f"2024-01-31 {time}") for time in zones.values()]


@pytest.mark.parametrize("other", ["2024-01-01 12:00", "2024-01-01", "2024-01-01 12:00 CST"])
def test_zones_are_not_mixed(other, tmp_path):
    with pytest.raises(TradeoffError, match=f"'{other}'"):
        read_table(written(tmp_path, ["2024-01-01 12:00+09:00", other, other]))


def test_a_files_zone_reaches_the_model(tmp_path):
    hours = [f"2024-01-01 {hour:02}:00" for hour in range(24)]
    zoned = written(tmp_path, [f"{hour}+09:00" for hour in hours])
    assert run("select", zoned, *SELECT, "--save", tmp_path / "m").status == 0
    assert run("predict", tmp_path / "m", zoned).status == 0
    bare = written(tmp_path, hours, "new.csv")
    assert "UTC+09:00" in run("predict", tmp_path / "m", bare).err
    assert run("select", bare, *SELECT, "--save", tmp_path / "bare").status == 0
    assert "without a zone" in run("predict", tmp_path / "bare", zoned).err


def test_parquet_keeps_a_typed_zone_and_puts_a_written_one_in_utc(tmp_path):
    noon = pd.Timestamp("2024-01-01 12:00", tz="Asia/Tokyo")
    pd.DataFrame({"typed": [noon], "written": [str(noon)]}).to_parquet(tmp_path / "f")
    assert read_table(tmp_path / "f").iloc[0].tolist() == [noon, pd.Timestamp("2024-01-01 03:00")]


@pytest.mark.parametrize("cells", [["*", "***", "**"], ["**", "0", "*"]])
def test_ratings_in_stars_stay_text(cells, tmp_path):
    assert read_table(written(tmp_path, cells))["t"].tolist() == cells


def test_written_times_are_text_to_a_program_and_durations_to_the_command(tmp_path):
    path = written(tmp_path, ["13:45", "NA", "1:15 pm", "36:00"])
    assert read_table(path)["t"].dropna().tolist() == ["13:45", "1:15 pm", "36:00"]
    hours = read(path, Options()).table["t"] / pd.Timedelta(hours=1)
    assert hours.dropna().tolist() == [13.75, 13.25, 36]


def test_a_workbooks_times_are_durations(tmp_path):
    rows = [[dt.time(hour), dt.timedelta(hours=3 * hour), hour] for hour in range(0, 24, 4)]
    table = read_table(workbook(tmp_path, [["t", "d", "y"], *rows]))
    assert (table["t"] / pd.Timedelta(hours=1)).tolist() == table["y"].tolist()
    assert (table["d"] / pd.Timedelta(hours=3)).tolist() == table["y"].tolist()


def test_unicode_forms_are_one_label(tmp_path):
    cells = ["cafe\u0301", "café", "café", "ｃａｆé", "m²"]
    assert read_table(written(tmp_path, cells))["t"].tolist() == ["café"] * 4 + ["m²"]


@pytest.mark.parametrize("far", ["9999-12-31", "0001-01-01"])
def test_a_far_date_is_drawn(far, tmp_path):
    path = written(tmp_path, [*pd.date_range("2020-01-01", periods=39).astype(str), far])
    assert run("select", path, *SELECT, "--report", tmp_path / "r.html").status == 0
    assert "<svg" in (tmp_path / "r.html").read_text()


def test_merged_cells_hold_their_value_throughout(tmp_path):
    rows = [["site", "x", "y"], ["north", 1, 2], [None, 3, None], ["south", 5, 7], [None, None, 9]]
    table = read_table(workbook(tmp_path, rows, ["A2:A3", "A4:A5", "B3:C3", "B4:B5"]))
    assert table.to_dict("list") == {
        "site": ["north", "north", "south", "south"],
        "x": [1, 3, 5, 5],
        "y": [2, 3, 7, 9],
    }


@pytest.mark.parametrize("epoch", [CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900])
def test_the_formula_counts_days_as_the_workbook_does(epoch, tmp_path):
    rows = [[dt.date(2024, 1, 1 + i), i + 0.01 * (-1) ** i] for i in range(20)]
    path = workbook(tmp_path, [["d", "y"], *rows], epoch=epoch)
    assert run("select", path, *SELECT, "--report", tmp_path / "r.html").status == 0
    assert "(A2-DATE(1970,1,1))" in (tmp_path / "r.html").read_text()


def test_missing_applies_to_every_type_in_parquet(tmp_path):
    columns = {
        "x": [1.5, -999, 3.5],
        "n": [1, -999, 3],
        "single": np.array([1, -99.9, 3], "float32"),
        "nullable": pd.array([1, -999, 3]),
        "text": ["a", "-999", "b"],
        "category": pd.Categorical(["a", "-999", "b"]),
        "day": pd.to_datetime(["2020-01-01", "1900-01-01", "2020-01-03"]),
    }
    pd.DataFrame(columns).to_parquet(tmp_path / "f")
    table = read_table(tmp_path / "f", missing=["-999", "-99.9", "1900-01-01"])
    assert table.isna().to_dict("list") == {name: [False, True, False] for name in columns}


def test_a_type_that_arrow_lacks_is_refused(tmp_path):
    pl.DataFrame({"wide": pl.Series([1, 2], dtype=pl.Int128)}).write_parquet(tmp_path / "f")
    with pytest.raises(TradeoffError, match="such as Int64"):
        read_table(tmp_path / "f")
