"""Each column is read on its own evidence, by the same rules in a file and in a frame."""

import datetime as dt
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from dateutil import tz
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import tradeoff
from tradeoff import Polynomial, TradeoffError, read_table


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        if isinstance(content, openpyxl.Workbook):
            content.save(tmp_path / "table")
        else:
            as_bytes = content if isinstance(content, bytes) else content.encode()
            (tmp_path / "table").write_bytes(as_bytes)
        return read_table(tmp_path / "table", **options)

    return write_and_read


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def text_of(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


PRICES = 'price,options\n"1,250",1\n980,"1,3"\n"12,400",2\n'


@pytest.mark.parametrize(
    "text",
    [
        PRICES,
        'price,options\n"1,250",1\n"2,500","1,3"\n',
        'price,options\n1.250,1\n2.500,"1,3"\n',
        "price;options\n1,250;1\n980;1,3\n12,400;2\n",
        "price\tversion\n1.250\t1.2\n980\t1.3\n",
        "price;options\n" + "980;1,3\n" * 300 + "1,250;2\n",
    ],
    ids=lambda text: text[:30],
)
def test_one_column_never_flips_another(text, read):
    with pytest.raises(TradeoffError, match=r"in column 'price' may be a fraction.*--decimal"):
        read(text)


def test_a_column_of_labels_says_nothing_of_the_decimal_mark(read):
    assert read(PRICES, categories=["options"]).price.tolist() == [1250, 980, 12400]


def test_each_column_has_its_own_order_of_day_and_month(read):
    table = read("a,b\n25/01/2020,01/26/2020\n03/04/2020,03/04/2020\n")
    assert table.iloc[1].tolist() == [pd.Timestamp("2020-04-03"), pd.Timestamp("2020-03-04")]
    assert read("a,b\n01/26/2020,03/04/2020\n").b[0] == pd.Timestamp("2020-03-04")
    with pytest.raises(TradeoffError, match="'03/04/2020' in column 'b'"):
        read("a,b\n26.01.2020,03/04/2020\n")


@pytest.mark.parametrize("form", ["{} mg", "{}mg", "{} µg/ml", "{} °C", "{} days"])
def test_repeated_amounts_with_a_unit_are_no_category(form, read):
    doses = np.repeat([1, 2, 5, 10, 20, 50], 3)
    X = pd.DataFrame({"dose": [form.format(dose) for dose in doses]})
    with pytest.raises(TradeoffError, match="units in its cells"):
        read(X.assign(y=2 * doses).to_csv(index=False))
    model = tradeoff.fit(X, 2 * doses, Polynomial(1))
    assert model.predict({"dose": [form.format(40), 30]}) == pytest.approx([80, 60])
    with pytest.raises(TradeoffError, match="was fitted in"):
        model.predict({"dose": ["40 kg"]})


def test_an_own_estimator_gets_amounts_as_they_were_written():
    X, y = pd.DataFrame({"dose": ["1 mg", "2 mg", "5 mg"] * 5}), np.tile([1.0, 7, 3], 5)
    model = tradeoff.fit(X, y, make_pipeline(OneHotEncoder(), LinearRegression()))
    assert model.predict(X) == pytest.approx(y)
    assert model.details.schema.columns[0].kind == "category"


@pytest.mark.parametrize(
    "labels",
    [
        ["1st", "2nd", "3rd"],
        ["4th", "5th", "6th"],
        ["1 Red", "2 Blue", "3 Tan"],
        ["1a", "2a", "3a"],
    ],
)
def test_labels_that_start_with_a_number_stay_labels(labels, read):
    assert read(text_of([["k", "y"], *zip(labels, [1, 5, 2], strict=True)])).k.tolist() == labels


@pytest.mark.parametrize("code", ["QB {}", "A/5 {}", "{}B"])
@pytest.mark.parametrize("every", [4, 10])
def test_codes_among_digits_are_text(code, every, read):
    tickets = [str(7000 + k) if k % every else code.format(k) for k in range(60)]
    table = read(text_of([["ticket", "x"], *zip(tickets, range(60), strict=True)]))
    assert table.ticket.tolist() == tickets
    assert tradeoff.fit(table, table.x, Polynomial(1)).details.schema.names == ["x"]


@pytest.mark.parametrize("word", ["<{}", "ca. {}", "n.d."])
def test_words_among_numbers_are_still_refused(word, read):
    cells = [str(k) if k % 4 != 3 else word.format(k) for k in range(60)]
    with pytest.raises(TradeoffError, match="holds numbers, but also"):
        read(text_of([["x", "y"], *zip(cells, range(60), strict=True)]))


@pytest.mark.parametrize("form", [text_of, book_of])
@pytest.mark.parametrize("numbered", [False, True])
def test_a_first_row_of_words_that_recur_is_no_header(form, numbered, read):
    rng = np.random.default_rng(0)
    levels = ["red", "blue"], ["small", "large"], ["yes", "no"]
    rows = [[f"id{k}"] * numbered + [str(rng.choice(each)) for each in levels] for k in range(30)]
    with pytest.raises(TradeoffError, match="--header none"):
        read(form(rows))
    assert len(read(form(rows), header=False)) == 30
    assert len(read(form([["id"] * numbered + ["colour", "size", "sold"], *rows]))) == 30


def test_a_declared_category_keeps_the_label_na(read):
    text = "region,year\nEU,2020\nNA,NA\nAS,2021\n,2020\n"
    table = read(text, categories=["region", "year"])
    assert table.region.dropna().tolist() == ["EU", "NA", "AS"]
    assert table.year.count() == 3
    assert read(text, categories=["region"], missing=["NA"]).region.count() == 2


@pytest.mark.parametrize("delimiter", [" ", "\t", ";", ","])
def test_row_names_need_no_quotes(delimiter, read):
    rows = [["dose", "age"], ["p1", 2.5, 30], ["p2", 4, 41]]
    assert read(text_of(rows, delimiter)).to_dict("list") == {"dose": [2.5, 4], "age": [30, 41]}


@pytest.mark.parametrize(
    "text",
    [
        "name age\nAnn Lee 30\nBartholomew Day 41\n",
        "k,x\np1,1,5\np2,2,5\n",
        "id age city\np1 30 New York\np200 4 La Paz\n",
    ],
)
def test_half_a_cell_is_no_row_name(text, read):
    with pytest.raises(TradeoffError, match="--header"):
        read(text)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_in_a_frame_are_read_as_in_a_file(form):
    days = pd.date_range("2022-01-26", periods=70)
    model = tradeoff.fit(pd.DataFrame({"day": days.strftime(form)}), range(70), Polynomial(1))
    later = pd.Timestamp("2022-04-03")
    assert model.predict({"day": [later.strftime(form)]}) == pytest.approx([67])
    assert model.predict({"day": [later]}) == pytest.approx([67])


def test_a_frames_doubtful_dates_are_refused_and_its_labels_kept():
    with pytest.raises(TradeoffError, match="day or the month"):
        tradeoff.fit({"day": ["01/02/2022", "01/03/2022", "01/04/2022"]}, [1, 2, 3], Polynomial(1))
    mixes = {"mix": ["10-10-10", "20-20-20", "15-30-15"] * 2}
    assert tradeoff.fit(mixes, [1, 5, 2] * 2, Polynomial(1)).predict(mixes)[1] == pytest.approx(5)


def test_a_zone_of_dateutil_keeps_its_name():
    hours = pd.date_range("2024-01-01", periods=9, freq="h", tz=tz.gettz("Asia/Tokyo"))
    model = tradeoff.fit({"t": hours}, range(9), Polynomial(1))
    assert model.details.schema.columns[0].zone == "Asia/Tokyo"


def test_tiny_numbers_and_far_dates_are_kept(read):
    table = read("a,d\n0.0000000000000000456,2300-01-01\n1,2020-01-01\n")
    assert (table.a[0], table.d[0].year) == (pytest.approx(4.56e-17, abs=0), 2300)


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
@pytest.mark.parametrize("hours", [[0, 12, 24, 24.5, 60], [24.5, 30, 48], [6, 900, 2000]])
def test_a_workbooks_times_go_on_from_24_hours(epoch, hours, read):
    book = book_of([["t", "y"], *([hour / 24, hour] for hour in hours)])
    book.epoch = epoch
    for [cell] in book.active.iter_rows(min_row=2, max_col=1):
        cell.number_format = "h:mm"
    assert (read(book).t / pd.Timedelta(hours=1)).tolist() == pytest.approx(hours)


def test_a_workbooks_early_dates_stay_dates(read):
    days = [dt.date(1904, 1, 5), dt.date(1904, 1, 9), dt.date(1904, 1, 20)]
    assert (
        read(book_of([["d", "y"], *zip(days, [1, 5, 2], strict=True)])).d.dt.date.tolist() == days
    )


def test_an_open_documents_times_go_on_from_24_hours(read):
    def row(*cells):
        inside = "".join(f"<table:table-cell {cell}</table:table-cell>" for cell in cells)
        return f"<table:table-row>{inside}</table:table-row>"

    rows = row('office:value-type="string"><text:p>t</text:p>') + "".join(
        row(f'office:value-type="time" office:time-value="{time}">')
        for time in ("PT12H00M00S", "PT24H30M00S", "PT100H00M")
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert (read(content.getvalue()).t / pd.Timedelta(hours=1)).tolist() == [12, 24.5, 100]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_its_name(state, read):
    book = book_of([["colour", "size"], ["red", "small"], ["blue", "large"]])
    hidden = book.create_sheet("old", 0)
    for row in [["x", "y"], [1, 2], [3, 5], [4, 9]]:
        hidden.append(row)
    hidden.sheet_state, book.active = state, 1
    assert list(read(book)) == list(read(book, sheet=0)) == ["colour", "size"]
    assert list(read(book, sheet="old")) == ["x", "y"]


TEN = [["kind", "x", "y"], *(["ab"[k % 2], k + 0.5, k * k] for k in range(10))]


@pytest.mark.parametrize("form", [text_of, book_of])
@pytest.mark.parametrize(
    "notes",
    [
        [["checked", "", ""], ["", "by", "me"], ["", "", "twice"], ["", "ok", ""]],
        [["", "", ""], ["Notes", "", ""], ["", "see", "log"], ["done", "", ""], ["", "", "AB"]],
        [["", "see", ""], ["draft", "", ""], ["", "", ""], ["signed", "", "AB"]],
        [["checked", "", ""], ["", "", ""], ["Source: our own", "", ""]],
    ],
)
def test_scattered_words_below_a_table_are_notes(form, notes, read):
    with pytest.warns(UserWarning, match="as notes"):
        assert len(read(form(TEN + notes))) == 10


@pytest.mark.parametrize("form", [text_of, book_of])
@pytest.mark.parametrize(
    "between",
    [
        [TEN[0]],
        [[], TEN[0]],
        [[], ["Plate 2"], ["well", "od", "time"]],
        [["well", "od", "time"]],
        [[], ["well", "od", "time", "gain"]],
    ],
)
def test_a_second_table_is_named_as_such(form, between, read):
    lower = [row + [1] * (len(between[-1]) - 3) for row in TEN[1:]]
    with pytest.raises(TradeoffError, match="second table"):
        read(form(TEN + between + lower))


def test_a_plates_numbered_columns_are_not_taken_for_a_row(read):
    plate = [["", 1, 2, 3], ["A", 0.1, 0.2, 0.4], ["B", 0.3, 0.5, 0.9]]
    with pytest.raises(TradeoffError, match="second table from line 5"):
        read(text_of([*plate, [], *plate]), header=1)


def test_repeated_names_are_numbered(read):
    names = list(read("id,charge,bail,charge,bail,bail_2\n1,2,3,4,5,6\n"))
    assert names == ["id", "charge", "bail", "charge_2", "bail_3", "bail_2"]


def test_names_that_start_as_a_picture_does(read):
    assert list(read("BMI;größe\n21,5;170\n22;180\n".encode("cp1252"))) == ["BMI", "größe"]


def test_a_lone_column_of_readings_may_have_a_title_and_notes(read):
    with pytest.warns(UserWarning, match="as notes"):
        table = read("Run 3, plate A\n\nod\n0,5\n1,25\n2,5\n\n* estimated, see text\n")
    assert table.od.tolist() == [0.5, 1.25, 2.5]


def test_a_row_of_failed_readings_is_neither_names_nor_a_note(read):
    text = text_of([*TEN[:5], ["c", "lost", "<LOD"], *TEN[5:], *[["d", "lost", "lost"]] * 2])
    assert len(read(text, missing=["lost", "<LOD"])) == 13
    with pytest.raises(TradeoffError, match="'lost' on line 6, 'lost' on line 13"):
        read(text)


def test_records_are_rows():
    X = pd.DataFrame({"a": [1.0, 2, 4, 8, 9], "k": list("ppqqp")})
    model = tradeoff.fit(X.to_dict("records"), [1, 3, 2, 7, 5], Polynomial(1))
    for rows in (X.to_dict("records"), X[["k", "a"]].to_dict("records"), list(X.iloc)):
        assert model.predict(rows).tolist() == model.predict(X).tolist()
