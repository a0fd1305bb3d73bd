"""Each column is read on its own evidence, by the same rules in a file and in a frame."""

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
        "price\toptions\n1,250\t1\n98\t1,3\n12,400\t2\n",
        "price;options\n1,250;1\n98;1,3\n12,400;2\n",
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
    model = tradeoff.fit(
        read(X.assign(y=doses).to_csv(index=False))[["dose"]], 2 * doses, Polynomial(1)
    )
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


@pytest.mark.parametrize("code", ["QB {}", "A/5 {}", "qb{}", "V{}"])
@pytest.mark.parametrize("every", [4, 10])
def test_codes_among_digits_are_text(code, every, read):
    tickets = [str(7000 + k) if k % every else code.format(k) for k in range(60)]
    table = read(text_of([["ticket", "x"], *zip(tickets, range(60), strict=True)]))
    assert table.ticket.tolist() == tickets
    assert tradeoff.fit(table, table.x, Polynomial(1)).details.schema.names == ["x"]


@pytest.mark.parametrize("word", ["<{}", "ca. {}", "n.d.", "{}K", "1.{}K", "{}O", "O{}", "{} L"])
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


@pytest.mark.parametrize("delimiter", [" ", "\t"])
def test_row_names_need_no_quotes(delimiter, read):
    rows = [["dose", "age"], ["p1", 2.5, 30], ["p2", 4, 41]]
    assert read(text_of(rows, delimiter)).to_dict("list") == {"dose": [2.5, 4], "age": [30, 41]}


@pytest.mark.parametrize(
    "text",
    [
        "name age\nAnn Lee 30\nBartholomew Day 41\n",
        "id,dose,y\nS1,0.5,2.5,ok\nS2,1.5,4.5,ok\n",
        "id;y\n1;0.5;ok\n2;1.5;ok\n",
        "id when\np1 2020-01-01 10:00\np200 2020-01-02 9:00\n",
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


@pytest.mark.parametrize(
    "labels",
    [
        ["1/1/2022", "2/1/2022", "12/1/2022"],
        ["10.0.1809", "10.0.1903", "10.0.2004"],
        ["12-34-5678", "22-11-1000", "45-01-9999"],
        ["Jan 1, 2022 10:00 EST", "Jan 2, 2022 10:00 EST", "Jan 9, 2022 10:00 EST"],
        ["1.2.10", "1.3.11", "2.1.10"],
        ["2008-09", "2009-10", "2010-11"],
    ],
    ids=lambda labels: labels[0],
)
def test_a_frames_doubtful_dates_stay_labels_with_a_finding(labels):
    model = tradeoff.fit({"c": labels * 3}, [1, 5, 2] * 3, Polynomial(1))
    assert model.predict({"c": labels}) == pytest.approx([1, 5, 2])
    assert "dates-as-text" in [finding.code for finding in model.findings]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%d.%m.%y", "%Y-%m-%d %H"])
def test_a_frames_dates_may_have_a_gap(form):
    days = [*pd.date_range("2022-01-26", periods=30).strftime(form), "NA"]
    model = tradeoff.fit({"day": days}, [*range(30), 7], Polynomial(1))
    assert model.predict({"day": [pd.Timestamp("2022-04-03")]}) == pytest.approx([67])


def test_a_frames_labels_with_dashes_are_kept():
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


@pytest.mark.parametrize("first", ["1904-01-01", "1904-04-01 09:00", "1900-03-01 12:00"])
def test_a_workbooks_early_dates_stay_dates(first, read):
    days = list(pd.date_range(first, periods=3, freq="9D").to_pydatetime())
    assert read(book_of([["d", "y"], *zip(days, [1, 5, 2], strict=True)])).d.tolist() == days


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
        [["", "", ""], ["checked", "", ""], ["Source: our own", "", ""]],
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
    with pytest.warns(UserWarning, match="numbered repeated names as 'charge_2', 'bail_3'"):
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


@pytest.mark.parametrize(("delimiter", "mark"), [("\t", "."), (";", ","), ("\t", ",")])
def test_a_column_in_which_most_cells_show_the_mark_settles_another(delimiter, mark, read):
    a = [1.125, 31.125, 61.125, 91.125, 210]
    text = text_of([["a", "b"], *([each, 0.25] for each in a)], delimiter).replace(".", mark)
    assert read(text).a.tolist() == a


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("sex age\nAnn F 21\nBob M 22\nCy M 18\n", ["F", 21]),
        ("dose age\n1 2 300\n2 4 410\n3 4 41\n", [2, 300]),
        ("sex site y\np1 F a 1\np2 F b 2\np3 M a 4\np4 M b 3\n", ["F", "a", 1]),
    ],
)
def test_rs_row_names_stand_before_factors_and_numbers(text, first, read):
    assert read(text).iloc[0].tolist() == first


@pytest.mark.parametrize("form", [text_of, book_of])
@pytest.mark.parametrize(
    "cells", [["<5", ">100"], ["absent", "lost", "sick"], ["", "<LOD", "n.d."]]
)
def test_closing_rows_of_failed_readings_are_named_and_not_lost(form, cells, read):
    rows = [["id", "note", "y"], *([f"p{k}", "", k] for k in range(6))]
    with pytest.raises(TradeoffError, match=f"holds numbers, but also.*'{cells[-1]}'"):
        read(form(rows + [["q", "", cell] for cell in cells]))


@pytest.mark.filterwarnings("ignore:.*Source")
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b,c\np,u,v\nq,u,v\nr,u,w\nzed,u\nann,w\n", 5),
        ("g,x\na,1\na,2\nb,\n\nSource: lab\n", 3),
        ("g,x\na,1\na,2\nb,\nSource: lab\n", 3),
        ("t,g,c\n1,a,C\n2,b,\n3,a,\n4,b,\nQB 771,a,\nPC 17,b,\nA/5 21,a,\n", 7),
        ("t,sex\n101,m\n102,f\n103,m\nQB 1,f\nQB 2,m\n104,f\nQB 3,f\n105,m\n", 8),
        ("t,y\n250.01,1\nV45,2\n401,4\nE88,3\n428.1,5\nV57,1\n38,2\n", 7),
        ("a,b\nx,y\nu,v\n\nx,w\nu,y\n", 4),
        ("spam,text\nham,hi there\nspam,win now\nham,see you\nspam,free cash\n", 4),
        ('"x","a\nb"\n1,2\n2,3\n', 2),
    ],
)
def test_a_line_in_doubt_is_a_row(text, rows, read):
    table = read(text)
    assert (len(table), table.shape[1] > 1) == (rows, True)


@pytest.mark.parametrize("form", [text_of, book_of])
@pytest.mark.parametrize(
    "text",
    [
        "country,2001,2002\nA,0.1,0.2\nB,0.2,0.3\nC,0.2,0.5\n\ncountry,2003,2004\nA,0.1,0.2",
        "country,2001,2002\nA,0.1,0.2\nB,0.2,0.3\nC,0.2,0.5\ncountry,2003,2004\nA,0.1,0.2",
        "a,b\nx,y\nu,v\n\nc,d\np,q\nr,s",
        "a,b\nx,y\nu,v\na,b\np,q\nr,s",
    ],
)
def test_stacked_tables_are_not_merged(form, text, read):
    with pytest.raises(TradeoffError, match="second table"):
        read(form([line.split(",") for line in text.split("\n")]))


@pytest.mark.parametrize("rows", [[["c", "absent", "refused"]], [["c", "pending", "pending"]] * 2])
def test_words_among_the_rows_are_no_second_table(rows, read):
    with pytest.raises(TradeoffError, match=r"holds numbers, but also .* on line 6"):
        read(text_of([*TEN[:5], *rows, *TEN[5:]]))


@pytest.mark.parametrize(
    ("word", "encoding"), [("Омск", "cp1251"), ("да", "cp1251"), ("北京", "gbk"), ("東京", "cp932")]
)
def test_another_script_is_not_read_as_windows_1252(word, encoding, read):
    content = f"town,y\n{word},1\n{word},2\n".encode(encoding)
    with pytest.raises(TradeoffError, match="Give its encoding"):
        read(content)
    assert read(content, encoding=encoding).town[0] == word


@pytest.mark.parametrize("name", ["PM2.5", "Error", "Overflow"])
def test_a_lone_columns_name_is_no_reading(name, read):
    assert list(read(f"{name}\n1.5\n2.5\n4\n")) == [name]


def test_labels_in_several_units_stay_labels(read):
    labels = ["1.SP", "2.SW", "3.NL", "5.NL", "5.SP", "6.SP", "6.SW", "7.SW", "8.SP"]
    table = read(text_of([["k", "y"], *zip(labels * 2, range(18), strict=True)]))
    assert tradeoff.fit(table[["k"]], table.y, Polynomial(1)).details.schema.columns[0].levels


def test_a_lone_columns_last_reading_is_not_lost(read):
    with pytest.raises(TradeoffError, match="'Sat' on line 5"):
        read("od\n0.5\n1.5\n2.5\nSat\n")


@pytest.mark.parametrize("label", ["€€€", "£££", "°C", "«\xa0€\xa0»", "“…”"])
def test_symbols_are_no_other_script(label, tmp_path):
    (path := tmp_path / "t.csv").write_bytes(f"kind,y\n{label},1\ncafé,2\n".encode("cp1252"))
    assert read_table(path).kind.tolist() == [label, "café"]


def test_semicolons_and_one_decimal_comma_settle_the_other_columns(tmp_path):
    (path := tmp_path / "t.csv").write_text("temp;density\n20;1,025\n20,5;1,024\n21;1,023\n")
    assert read_table(path).density.tolist() == [1.025, 1.024, 1.023]


def test_rising_doses_are_no_row_names(tmp_path):
    (path := tmp_path / "t.txt").write_text("dose count\n5 2 500\n10 3 100\n20 4 250\n")
    with pytest.raises(TradeoffError, match="3 cells"):
        read_table(path)
