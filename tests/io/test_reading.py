import io
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tradeoff import TradeoffError, read_table

CLEAN = pd.DataFrame(
    {
        "größe": [1234.5, -0.25, np.nan, 7.0],
        "count": [1200, 5, 33, 4],
        "site": ["café", "nord", "café", "Süd"],
        "day": pd.to_datetime(["2021-03-04", "2021-11-25", None, "2020-01-02"]).as_unit("us"),
    }
)
CSV = CLEAN.to_csv(index=False)
SEMICOLONS = CLEAN.to_csv(index=False, sep=";", decimal=",")


def spelled(**columns):
    return CLEAN.assign(**columns).to_csv(index=False, sep=";")


def dated(form):
    return CLEAN.to_csv(index=False, date_format=form)


TEXTS = {
    "plain": CSV,
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "aligned": CLEAN.to_string(index=False),
    "single spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="NA"),
    "windows lines": CSV.replace("\n", "\r\n"),
    "old mac lines": CSV.replace("\n", "\r"),
    "title": "Survey of sites, spring\n\n" + CSV,
    "padded title": "Survey;;;\nOperator:;AB;;\n;;;\n" + SEMICOLONS,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CSV.replace("\n", "\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CSV.splitlines()),
    "stray spaces": CSV.replace(",", " , ").replace("\n", " \n"),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "thousands": spelled(größe=["1,234.5", "-0.25", "", "7"], count=["1,200", "5", "33", "4"]),
    "european": spelled(größe=["1.234,5", "−0,25", "", "7"], count=["1.200", "5", "33", "4"]),
    "spaced thousands": spelled(größe=["1\u00a0234,5", "-0,25", "", "7"]),
    "currency": spelled(größe=["$1,234.50", "($0.25)", "", "$7.00"]),
    "euros": spelled(größe=["1.234,50 €", "-0,25 €", "", "7,00 €"]),
    "percent": spelled(größe=["123450%", "-25%", "", "700 %"]),
    **{f"missing {m}": CLEAN.to_csv(index=False, na_rep=m) for m in ("NA", "-", "?", "#DIV/0!")},
    **{
        f: dated(f)
        for f in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y")
    },
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return write_and_read


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
            book.sheets[name]["A1"] = "A title"
    return content.getvalue()


@pytest.mark.parametrize("name", TEXTS)
def test_every_spelling_gives_the_clean_table(name, read):
    assert_frame_equal(read(TEXTS[name]), CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_every_encoding_gives_the_clean_table(encoding, read):
    assert_frame_equal(read(SEMICOLONS.encode(encoding)), CLEAN)


def test_workbooks_parquet_and_standard_input_give_the_clean_table(read, monkeypatch):
    as_text = CLEAN.assign(größe=[1234.5, "-0,25", "n/a", " 7"])
    notes = pd.DataFrame({"notes": ["measured twice"]})
    assert_frame_equal(read(workbook(notes=notes, data=as_text)), CLEAN)
    assert_frame_equal(read(workbook(old=CLEAN[::-1], new=CLEAN), sheet="NEW"), CLEAN)
    assert_frame_equal(read(CLEAN.to_parquet()), CLEAN)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV.encode())))
    assert_frame_equal(read_table("-"), CLEAN)


def test_one_column_settles_the_decimal_mark_for_all_even_far_down(read):
    table = read("a;b\n" + "1.250;3\n" * 500 + "2.500;0,5\n")
    assert table.iloc[[0, -1]].to_numpy().tolist() == [[1250, 3], [2500, 0.5]]


def test_two_digit_years_run_from_1970_to_2039(read):
    for text in ("d,v\n25/01/70,1\n25/01/39,2\n", "d,v\n25-Jan-70,1\n25-Jan-39,2\n"):
        assert read(text).d.dt.year.tolist() == [1970, 2039]


def test_a_single_column_and_numeric_names(read):
    assert read("dose\n1,5\n2,25\n10,0\n").dose.tolist() == [1.5, 2.25, 10]
    assert list(read("fat,850,852\n1,2,3\n4,5,6\n").columns) == ["fat", "850", "852"]
    assert read(",dose\n0,1.5\n1,2.5\n2,4\n").dose.tolist() == [1.5, 2.5, 4]
    assert read("ok,n\nTRUE,1\nfalse,2\n").ok.tolist() == [True, False]


@pytest.mark.parametrize(
    ("content", "cause", "option", "first"),
    [
        ("a;b\n1.250;1\n2.500;2\n", "--decimal", {"decimal": ","}, 1250),
        ("a\tb\n1,250\t1\n2,500\t2\n", "--decimal", {"decimal": ","}, 1.25),
        (
            "a,b\n03/04/2021,1\n05/06/2021,2\n",
            "--date-order",
            {"date_order": "mdy"},
            pd.Timestamp("2021-03-04"),
        ),
        ("a,b\n1,1\nn.d.,2\n3,3\n", "'n.d.' on line 3", {"missing": ["n.d."]}, 1),
        ("a,b\n1,1\n2,2\n3+,3\n", r"'3\+' on line 4", {"categories": ["A"]}, "1"),
        ("1,2\n3,4\n5,6\n", "--header", {"header": 1}, 3),
        ("a,b\n\x81\x8d,1\n".encode("latin-1"), "--encoding", {"encoding": "latin-1"}, "\x81\x8d"),
        (workbook(old=CLEAN, new=CLEAN), "'old', 'new'.*--sheet", {"sheet": "old"}, 1234.5),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, cause, option, first, read):
    with pytest.raises(TradeoffError, match=cause):
        read(content)
    assert read(content, **option).iloc[0, 0] == first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        ("a,b\n" + "1,2\n" * 300 + "3,4,5\n", "(?i)line 302"),
        ("a  b  c\n1  2  3\n4.25  6.5\n7  8  9\n", "Line 3 has 2 cells"),
        ("a;b\n1.5;2,5\n", "both decimal marks"),
        ("a,b\n5%,1\n0.1,2\n", "one unit"),
        ("a,b\n$5,1\n€6,2\n", "one unit"),
        ("t,v\ns,m/s\n1,2\n3,4\n5,6\n", "gives the units"),
        ("d,v\n25/01/2020,1\n01/26/2020,2\n", "disagree"),
        ("d,v\n2020-01-05,1\n2020-13-01,2\n2020-01-07,2\n", "'2020-13-01' on line 3"),
        ("d,v\n25/01/68,1\n25/01/69,2\n", "which century"),
        ("k,v\na,1\nb,2\nTotal,3\n", "row of totals"),
        (b"PK\x03\x04 cut short", "no readable workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "text"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_names_its_cause(content, cause, read):
    with pytest.raises(TradeoffError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (b"y,k\r\n2,b\r\n3,a\x1a", ["y", "k"]),
        (b"y,k\r\n2,b\r\n3,a\r\n\x1a", ["y", "k"]),
        (b"BZh,k\n2,b\n3,a\n", ["BZh", "k"]),
        (b"#y,#k\n2,b\n3,a\n", ["#y", "#k"]),
    ],
)
def test_marks_at_either_end_of_a_file_change_no_cell(content, names, read):
    assert read(content).to_dict("list") == dict(zip(names, [[2, 3], ["b", "a"]], strict=True))


def test_one_row_has_no_total(read):
    assert read("k,y\na,5\nTotal,5\nc,4\n").y.tolist() == [5, 5, 4]


def test_a_large_file_reads_as_a_small_one_does(read):
    header, _, body = SEMICOLONS.partition("\n")
    table = read(f"A title\n{header}\n" + body * 100_000)
    assert len(table) == 400_000
    assert_frame_equal(table.tail(4).reset_index(drop=True), CLEAN)


def test_utf_8_is_never_taken_for_another_encoding(read):
    assert list(read("Δt,y\n1,2\n3,4\n5,6\n").columns) == ["Δt", "y"]


ROWS = "".join(f"{name},{k},{k * k + 0.5}\n" for k, name in enumerate("abcdef", 1))


@pytest.mark.parametrize(
    "tail",
    [",21,94", ",,94", "Summe,21,94", ",3.5,94", "Average,3.5,15.67", ",21,94\nMittel,3.5,15.67"],
)
def test_a_summary_row_is_no_observation(tail, read):
    with pytest.raises(TradeoffError, match="Line 8 is a row of"):
        read(f"name,x,y\n{ROWS}{tail}\n")


def test_rows_that_only_resemble_a_summary_are_kept(read):
    assert len(read(f"name,x,y\n{ROWS}g,21,50\n")) == 7
    assert len(read(f"name,x,y\n{ROWS}centre,3.5,15.67\n")) == 7
    assert len(read("x,y\n" + "".join(f"{2**k},{3 * 2**k}\n" for k in range(14)))) == 14
    assert len(read("name,won\n" + "a,0\n" * 6 + "b,1\nc,0\nd,1\n")) == 9


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["new york", "los angeles", "san jose"], ["new york", "los angeles", "san jose"]),
        (["1,5", "NA", "2,5", "3,5"], [1.5, 2.5, 3.5]),
        (["2021-03-04 10:00"] * 3, [pd.Timestamp("2021-03-04 10:00")] * 3),
        (["1981 Q1", "1981Q2", "1981-Q4"], pd.to_datetime(["1981-01", "1981-04", "1981-10"])),
        (["2002 Jan", "2002 March", "2002-Dec"], pd.to_datetime(["2002-01", "2002-03", "2002-12"])),
    ],
)
def test_a_lone_column_is_not_split(cells, expected, read):
    assert read("\n".join(["x", *cells, ""])).x.dropna().tolist() == list(expected)


def sheet_of(rows):
    content = io.BytesIO()
    pd.DataFrame(map(pd.Series, rows)).to_excel(content, header=False, index=False)
    return content.getvalue()


@pytest.mark.parametrize("order", [["x", "y", "kind"], ["kind", "x", "y"]])
def test_notes_below_a_sheets_table_are_left_out_with_a_warning(read, order):
    table = pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": [3, 7, 2], "kind": ["a", "b", "a"]})[order]
    rows = [order, *table.to_numpy().tolist(), [], ["Source: our own"], ['Checked "twice"\ntoday']]
    with pytest.warns(UserWarning, match="2 lines as notes, from 'Source: our own'"):
        assert_frame_equal(read(sheet_of(rows)), table)


def test_a_sheets_last_row_stays_though_it_has_only_a_label(read):
    table = read(sheet_of([["kind", "x", "y"], ["a", 1.5, 3], ["b", 2.5, 7], ["a"]]))
    assert table.kind.tolist() == ["a", "b", "a"]


@pytest.mark.parametrize("first", ["0..5", "<0.01", "> 3.5", "12?"])
@pytest.mark.parametrize("rest", ["", "\t1.5"])
def test_a_mistyped_first_reading_is_not_taken_for_a_name(read, first, rest):
    text = "".join(f"{cell}{rest}\n" for cell in [first, "0.6", "0.7", "0.8"])
    with pytest.raises(TradeoffError, match="Line 1 holds numbers where the column names"):
        read(text)


@pytest.mark.parametrize("names", [["450nm"], ["0-10", "10-20"], ["<5", ">5"]])
def test_names_may_start_with_digits(read, names):
    rows = [names, *[[cell] * len(names) for cell in ["0.6", "0.7", "0.8"]]]
    assert list(read("".join("\t".join(row) + "\n" for row in rows))) == names
