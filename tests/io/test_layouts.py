import bz2
import gzip
import io
import lzma
import tarfile
import warnings
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from command import run

from tradeoff import Polynomial, TradeoffError, fit, read_table
from tradeoff.io import compressed

ROWS = "1.5,3\n4.5,7\n7.5,2\n"
TABLE = "x,y\n" + ROWS
XY = {"x": [1.5, 4.5, 7.5], "y": [3, 7, 2]}
LABELLED = "k,x,y\na,1.5,3\nb,4.5,7\na,7.5,2\n"
KXY = {"k": ["a", "b", "a"], **XY}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options).to_dict("list")

    return write_and_read


def between(delimiter, text=ROWS):
    return text.replace(",", delimiter)


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def tarred(text):
    content, member = io.BytesIO(), tarfile.TarInfo("f.csv")
    member.size = len(text)
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


FORMS = {
    "# and a tab": "#\tx\ty\n" + between("\t"),
    "# and a space": "# x y\n" + between(" "),
    "# in a name": "#x y\n" + between(" "),
    "# and commas": "# x,y\n" + ROWS,
    "# with another delimiter": "# x y\n" + between("\t"),
    "% names": "% x y\n" + between(" "),
    "names among comments": "# made by a logger\n# x y\n# ---\n" + between("   "),
    "comment above names": "# two words\nx y\n" + between(" "),
    "long comment": "# gain 1, range 2\n" * 300 + "# x,y\n" + ROWS,
    "long title": "note\n" * 250 + TABLE,
    "title with numbers": "setting 1 is on\n" * 120 + TABLE,
    "long title above spaces": "a line of notes\n" * 250 + between(" ", TABLE),
    "settings": "rate: 100\ngain: 2\n" * 150 + TABLE,
    "! names": "! x y\n" + between(" "),
    "dashes for units": "x,y\n-,-\n" + ROWS,
    "R": '"x" "y"\n"1" 1.5 3\n"2" 4.5 7\n"3" 7.5 2\n',
    "R with tabs": '"x"\t"y"\n"u"\t1.5\t3\n"v"\t4.5\t7\n"w"\t7.5\t2\n',
    "R unquoted": "x y\n1 1.5 3\n2 4.5 7\n3 7.5 2\n",
    "markdown": "| x | y |\n|:--|---:|\n| 1.5 | 3 |\n| 4.5 | 7 |\n| 7.5 | 2 |\n",
    "ARFF": "% c\n@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n" + ROWS,
    "gzip": gzip.compress(TABLE.encode()),
    "padded gzip": gzip.compress(TABLE.encode()) + bytes(100),
    "bzip2": bz2.compress(TABLE.encode()),
    "xz": lzma.compress(TABLE.encode()),
    "zstd": pa.compress(TABLE.encode(), "zstd", asbytes=True),
    "lz4": pa.compress(TABLE.encode(), "lz4", asbytes=True),
    "zip": zipped(**{"f.csv": TABLE, "__MACOSX/._f.csv": "\0"}),
    "tar": tarred(TABLE),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_table(name, read):
    assert read(FORMS[name]) == XY


@pytest.mark.parametrize("name", ["gzip", "bzip2", "xz", "zstd", "zip", "tar"])
def test_what_unpacks_past_the_limit_is_refused(name, read, monkeypatch):
    monkeypatch.setattr(compressed, "MOST_UNPACKED", len(TABLE) - 1)
    with pytest.raises(TradeoffError, match="Unpack it first"):
        read(FORMS[name])


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize(("table", "expected"), [(TABLE, XY), (LABELLED, KXY)])
@pytest.mark.parametrize(
    "note",
    [
        "\nSource: own survey\n",
        "Source: own survey",
        "```\n",
        "END\n",
        '\n"Note: two\nlines"\n',
        "\nSource: survey, 2020, 3\n",
        "# done\n",
        "\nMeasured by hand, twice, in spring, outdoors\n\n* estimated\n",
        "\n" + "one more remark on it\n" * 300,
    ],
    ids=lambda note: note[:12],
)
def test_notes_below_are_left_out_and_reported(delimiter, table, expected, note, read):
    with pytest.warns(UserWarning, match="left out"):
        assert read(between(delimiter, table) + note) == expected


def test_a_comment_among_the_rows_is_left_out_and_reported(read):
    with pytest.warns(UserWarning, match="# paused"):
        assert read(LABELLED.replace("b,", "# paused\nb,")) == KXY


@pytest.mark.parametrize("last", ["c,,", "\nc,,", "c,2", "\nc,1,2", "#4,1,2", '"c\n# d\ne",1,2'])
def test_an_odd_last_row_is_no_note(last, read):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(read(LABELLED + last + "\n")["k"]) == 4


def test_the_line_of_the_names_may_be_anywhere_or_nowhere(read):
    assert read("a, b; c\n" * 250 + TABLE, header=251) == XY
    assert read("# x y\n" + between(" "), header=1) == XY
    for text in (ROWS, between(" "), "# a logger\n" + ROWS, "A title\n\n" + ROWS):
        assert read(text, header=False) == {"c1": XY["x"], "c2": XY["y"]}
    assert read("1.5\n2.5\n4\n", header=False) == {"c1": [1.5, 2.5, 4]}


def test_a_sheet_may_have_no_names(read):
    pd.DataFrame(XY).to_excel(book := io.BytesIO(), header=False, index=False, startrow=1)
    assert read(book.getvalue(), header=False) == {"c1": XY["x"], "c2": XY["y"]}


@pytest.mark.parametrize("first", ["x", '"x\n(mg)"'])
def test_a_name_may_have_two_lines(first, read):
    assert read(f'{first},"weight\n(kg)"\n1,2\n2,3\n')["weight (kg)"] == [2, 3]


def test_names_that_look_like_something_else(read):
    assert list(read("#,x,y\n1,1.5,3\n2,4.5,7\n3,7.5,2\n")) == ["#", "x", "y"]
    assert list(read("# of rooms,y\n" + ROWS)) == ["# of rooms", "y"]
    assert list(read("% fat,y\n" + ROWS)) == ["% fat", "y"]
    title = '"Data Source","Made-up",\n\n"Last Updated Date","2024-01-01",\n\n'
    years = '"Name","Code","2020","2021","2022",\n' + '"Land A","LA","0.5","0.25","9.5",\n' * 6
    assert list(read(title + years)) == ["Name", "Code", "2020", "2021", "2022"]
    assert list(read("k,2020-01,2020-02\na,1,2\nb,3,5\n")) == ["k", "2020-01", "2020-02"]


def test_aligned_columns(read):
    mixed = 'y   n size\tname\n18.0   8 307.0\t"red fox"\n15.0   6 350.0\t"grey  owl"\n'
    assert read(mixed) == {
        "y": [18, 15],
        "n": [8, 6],
        "size": [307, 350],
        "name": ["red fox", "grey  owl"],
    }
    fixed = "town      x y\nNew Ash 1.5 3\nElm     4.5 7\nOld Oak 7.5 2\n"
    assert read(fixed) == {"town": ["New Ash", "Elm", "Old Oak"], **XY}
    gap = read("a  b  c\n" + "1  2  3\n" * 300 + "4     6\n")
    assert pd.isna(gap["b"][-1])
    assert gap["c"][-1] == 6


def test_cells_are_kept_whole(read):
    assert read("x,note,y\n1," + "a" * 140_000 + ",2\n2,b,4\n3,c,7\n")["y"] == [2, 4, 7]
    assert read('k,y\n"1 High St,\nLeeds",1\nb,2\nc,4\n')["k"][0] == "1 High St,\nLeeds"
    assert set(read("code,y\n" + "000,1\n" * 300_000 + "A1,2\n" * 300_001)["code"]) == {"000", "A1"}
    assert pd.isna(read(TABLE + "***,4\n2.5,6\n")["x"][3])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            'k\tx\ty\nnail\t1\t2\n"6 pipe\t2\t4\nbolt\t3\t7\nrod 8"\t4\t8\nnut\t5\t9\n',
            "Line 3 .* quote",
        ),
        ("k,x\n" + "a,1\n" * 300 + '"b,2\nc,3\n', "Line 302 .* quote"),
        (ROWS, "--header none"),
        ("note\n" * 250 + "y\n1.5\n2.5\n4\n", "line 252.*--header"),
        ("note\n" * 30_000 + TABLE, "--header"),
        ("a b\n" + "u v\n" * 30 + "1 2\n" * 3, "--header"),
        ("2001,2002\n2003,2005\n2004,2009\n", "--header none"),
        ("some, words\n" * 250 + TABLE, "header=251"),
        ("k,x\na,1,5\nb,2,5\nc,3,5\n", "3 cells under 2"),
        ("x y z\n" + "1 2 3\n" * 300 + "10.5 6\n", "Line 302 has 2 cells"),
        ("@relation r\n@attribute x string\n@data\na\n", "ARFF.*CSV"),
        (zipped(a=TABLE, b=TABLE), "archive of 'a', 'b'"),
        (gzip.compress(TABLE.encode())[:-9], "cannot be unpacked"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_doubtful_file_names_its_cause(content, cause, read):
    with pytest.raises(TradeoffError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "note"),
    [
        (b"1.5,3\n4.5,7\n7.5,2\n", ["--header", "none"], ""),
        (gzip.compress(b"# c1 c2\n1.5 3\n4.5 7\n7.5 2\n"), [], ""),
        (b'"c1" "c2"\n"1" 1.5 3\n"2" 4.5 7\n"3" 7.5 2\n', [], ""),
        (b"Run A\nc1,c2\n1.5,3\n4.5,7\n7.5,2\n\nSource: me\n", [], "'Run A', and 1 line as notes"),
    ],
    ids=["no names", "NumPy's, compressed", "R's", "title and notes"],
)
def test_predict_reads_the_same_forms(content, options, note, tmp_path):
    line = pd.DataFrame({"c1": range(10)})
    fit(line, 2 * line.c1, Polynomial(1)).save(tmp_path / "model")
    (tmp_path / "rows").write_bytes(content)
    done = run("predict", tmp_path / "model", tmp_path / "rows", *options)
    output = pd.read_csv(io.StringIO(done.out))
    assert output.c2.tolist() == XY["y"]
    assert output.prediction.tolist() == pytest.approx([3, 9, 15])
    assert note in done.err if note else not done.err


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("Study,lab,me,\na,b,c,d\n1,2,3,4\n5,6,7,8\n2,4,1,1\n", ["a", "b", "c", "d"], 3),
        ("# x, y\n" + between(" "), ["x", "y"], 3),
        ('"weight\n(kg)",x,y\n1,1.5,3\n2,4.5,7\n', ["weight (kg)", "x", "y"], 2),
        ("body mass  age\n1.5  3\n14.5  7\n7.5  2\n", ["body mass", "age"], 3),
        ("x y\tz\n1.5 2.5\t3\n2.5 3.5\t4\n", ["x", "y", "z"], 2),
        ("dose\n5 mg\n10 mg\n20 mg\n", ["dose"], 3),
        ("k,x\nSite: A,1\nSite: B,2\nSite: C,3\n\nSite: D,4\n", ["k", "x"], 4),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_names_and_rows_are_found(text, names, rows, read):
    table = read(text)
    assert (list(table), len(table[names[0]])) == (names, rows)


def test_a_sentence_in_a_column_of_labels_is_a_note(read):
    with pytest.warns(UserWarning, match="as notes"):
        assert read(LABELLED + "Collected by the lab in spring,,\n") == KXY


def test_a_time_and_a_reading_are_two_cells(read):
    with pytest.raises(TradeoffError, match="--header none"):
        read("Run\n2020-01-01 10:00,1\n2020-01-02 10:00,2\n")


def test_a_setting_in_a_comment_is_no_line_of_names(read):
    with pytest.raises(TradeoffError, match="--header none"):
        read("# gain: 2\n" + between(" "))
