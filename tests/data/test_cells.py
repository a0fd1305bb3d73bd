"""What cells mean: zones, clock times, truth as text, Unicode forms and Arrow's types."""

import dataclasses
import datetime as dt
import decimal
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.dummy import DummyRegressor

import tradeoff
from tradeoff import Polynomial, Ridge, TradeoffError
from tradeoff.data.columns.column import Column
from tradeoff.data.intake import intake

HOURS = pd.date_range("2024-01-01", periods=48, freq="h")
Y = np.arange(48.0)
CAFE = ["café", unicodedata.normalize("NFD", "café"), "ｃａｆé"]


def frame(cells):
    return pd.DataFrame({"t": cells})


def values(cells):
    return intake(frame(cells), np.arange(len(cells)))[0].values[:, 0]


def reloaded(model, folder):
    model.save(folder / "m")
    return tradeoff.load(folder / "m")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "UTC", "UTC-03:30"])
@pytest.mark.parametrize("form", [pd.Series, lambda t: t.astype(str), lambda t: t.astype(object)])
def test_a_model_of_zoned_times_takes_any_zone_but_not_none(zone, form, tmp_path):
    zoned = HOURS.tz_localize(zone)
    model = reloaded(tradeoff.fit(frame(form(zoned)), Y, Polynomial(1)), tmp_path)
    assert model.predict(frame(form(zoned.tz_convert("Europe/Paris")))) == pytest.approx(
        Y, abs=1e-6
    )
    assert np.isfinite(model.predict(frame([None]))).all()
    kept = model.details.schema.columns[0].zone
    assert (zoned.tz_convert(kept).hour == HOURS.hour).all()
    with pytest.raises(TradeoffError, match="has no zone") as refusal:
        model.predict(frame(form(HOURS)))
    assert kept in str(refusal.value)


def test_a_model_of_times_without_a_zone_refuses_one(tmp_path):
    saved = reloaded(tradeoff.fit(frame(HOURS), Y, Polynomial(1)), tmp_path)
    for model in (saved, tradeoff.fit(frame(HOURS), Y, DummyRegressor())):
        with pytest.raises(TradeoffError, match="Asia/Tokyo"):
            model.predict(frame(HOURS.tz_localize("Asia/Tokyo")))


def test_a_column_stored_without_its_zone_takes_all_as_utc():
    cells = pd.Series(["1970-01-02 09:00+09:00", "1970-01-02 12:00"])
    assert Column("t", "date").read(cells).tolist() == [1, 1.5]


@pytest.mark.parametrize("form", [str, pd.Timestamp])
def test_zones_are_not_mixed_in_a_column(form):
    with pytest.raises(TradeoffError, match=r"\+09:00' with a time zone and '2024-01-02.*without"):
        values([form("2024-01-01 12:00+09:00"), form("2024-01-02 12:00")])
    assert values([form("1970-01-02 09:00+09:00"), form("1970-01-02 12:00Z")]).tolist() == [1, 1.5]


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        ([dt.time(13, 45), None, dt.time(0, 0, 36)], [13.75, np.nan, 0.01]),
        (["13:45", "", "7:30"], [13.75, np.nan, 7.5]),
        (["12:15 AM", "12:15 pm", "1:30p.m.", "2 PM"], [0.25, 12.25, 13.5, 14]),
        (["1:02:03", "36:00:00", "-0:30:00"], [3723 / 3600, 36, -0.5]),
        (["36:00", "120:30"], [36, 120.5]),
        (["1:12.0", "0:01.8"], [0.02, 0.0005]),
        (["1 day, 12:00:00", "-1 days +23:00:00"], [36, -1]),
    ],
)
def test_clock_times_are_quantities(cells, hours):
    assert values(cells) * 24 == pytest.approx(hours, nan_ok=True)


def test_every_form_of_a_time_predicts_alike(tmp_path):
    model = tradeoff.fit(frame([f"{hour}:00" for hour in range(24)]), Y[:24], Polynomial(1))
    model = reloaded(model, tmp_path)
    for cell in ("1:30 pm", dt.time(13, 30), dt.timedelta(hours=13.5), "810min"):
        assert model.predict(frame([cell])) == pytest.approx([13.5])
    for cell in (13.5, "noon", "25:00 pm"):
        with pytest.raises(TradeoffError, match="Column 't'"):
            model.predict(frame([cell]))


def test_minutes_are_not_taken_for_hours():
    with pytest.raises(TradeoffError, match="hours or minutes"):
        values(["59:30", "1:02:03"])


def test_a_category_of_times_knows_them_as_durations():
    column = Column("t", "category", ("08:00", "4:00 pm"))
    assert column.read(pd.Series(pd.to_timedelta([16, 8], unit="h"))).tolist() == [1, 0]


def test_truth_as_text():
    truth = Y % 3 == 0
    model = tradeoff.fit(frame(truth), Y, Ridge(1.0))
    expected = model.predict(frame([True, False, None]))
    assert model.predict(frame(["True", " FALSE", ""])).tolist() == expected.tolist()
    as_text, as_bools = (tradeoff.fit(Y, y, Ridge(1.0)) for y in (truth.astype(str), truth))
    assert as_text.predict(Y).tolist() == as_bools.predict(Y).tolist()
    with pytest.raises(TradeoffError, match="'maybe' in row 2"):
        model.predict(frame(["True", "maybe"]))


def test_unicode_forms_are_one_label(tmp_path):
    cells, y = [*CAFE, CAFE[0], "tea", "tea"], [1, 1, 1, 1, 5, 5]
    assert intake(Y[:6], y, groups=cells)[0].groups.tolist() == [0, 0, 0, 0, 1, 1]
    model = reloaded(tradeoff.fit(frame(cells), y, Polynomial(1)), tmp_path)
    assert model.details.schema.columns[0].levels == ("café", "tea")
    assert model.predict(frame([*CAFE, "ｔｅａ"])) == pytest.approx([1, 1, 1, 5])
    written = {}
    exec(model.formula("python"), written)
    assert [written["predict"](each) for each in CAFE] == pytest.approx([1, 1, 1])


def test_forms_that_were_stored_apart_stay_apart():
    column = Column("t", "category", tuple(CAFE))
    assert column.read(pd.Series(CAFE)).tolist() == [0, 1, 2]
    assert dataclasses.replace(column, levels=("a", CAFE[1])).read(pd.Series(CAFE)).min() == 1


def test_a_closing_full_stop_is_reported():
    _, findings = intake(frame(["Inc", "Inc."] * 24), Y)
    assert [finding.code for finding in findings] == ["similar-categories"]


ARROW = [
    (pa.array([np.nan, None, 2.5, 1]), [np.nan, np.nan, 2.5, 1]),
    (pa.array(np.array([0.5, np.nan, 2, 1], "float16")), [0.5, np.nan, 2, 1]),
    (pa.array([decimal.Decimal("1.5"), None] * 2), [1.5, np.nan] * 2),
    (pa.array([1, None] * 2, pa.uint8()), [1, np.nan] * 2),
    (pa.array([True, None, False, True]), [1, np.nan, 0, 1]),
    (pa.array(["b", "a"] * 2, pa.string_view()), [1, 0] * 2),
    (pa.array([b"b", b"a"] * 2, pa.binary_view()), [1, 0] * 2),
    (pa.array(["b", "a"] * 2).dictionary_encode(), [1, 0] * 2),
    (pa.RunEndEncodedArray.from_arrays([2, 4], [1.5, 2.5]), [1.5, 1.5, 2.5, 2.5]),
    (pa.array([1, None] * 2, pa.date32()), [1, np.nan] * 2),
    (pa.array([43_200, 0] * 2, pa.time32("s")), [0.5, 0] * 2),
    (pa.array([43_200, 0] * 2, pa.duration("s")), [0.5, 0] * 2),
    (pa.array([43_200, 0] * 2, pa.timestamp("s", "Asia/Tokyo")), [0.5, 0] * 2),
]


@pytest.mark.parametrize(("array", "expected"), ARROW, ids=[str(a.type) for a, _ in ARROW])
def test_arrow_types(array, expected):
    assert values(pd.arrays.ArrowExtensionArray(array)) == pytest.approx(expected, nan_ok=True)


def test_arrow_nan_in_a_target_is_empty():
    y = pd.arrays.ArrowExtensionArray(pa.array([np.nan, None, *Y[2:]]))
    assert intake(Y, y)[0].y[:, 0].tolist() == Y[2:].tolist()


def test_polars_wide_integers():
    table = pl.DataFrame({"x": pl.Series([1, None, 2**100], dtype=pl.Int128)})
    assert intake(table, Y[:3])[0].values[:, 0] == pytest.approx([1, np.nan, 2.0**100], nan_ok=True)
