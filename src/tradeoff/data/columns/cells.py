"""One column's cells as floats: numbers, booleans as 0 and 1, dates as days. Empty is NaN."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError, counted
from tradeoff.base.message import Message, Row, joined
from tradeoff.data.columns.spelling import UNKNOWN, Kind, Spelling, parsed, spelling_of

# Standard errors of squared losses take fourth powers, which must stay finite and normal.
LARGEST, SMALLEST = 1e60, 1e-60
_RESTORED_DIGITS = 13  # significant ones, which a logarithm and its inverse leave intact
_MOST_CITED, _MOST_CITED_CHARACTERS = 4, 40  # cells quoted in one message, and the length of each

# What pandas' `infer_dtype` calls each kind. Anything else is a category.
_KINDS: dict[Kind, tuple[str, ...]] = {
    "number": ("floating", "integer", "mixed-integer-float", "decimal", "empty"),
    "boolean": ("boolean",),
    "date": ("datetime64", "datetime", "date", "period"),
    "duration": ("timedelta64", "timedelta", "time"),
}


def kind_of(cells: pd.Series) -> Kind:
    """The kind by the cells' types. Text is a category, whatever it spells."""
    inferred = infer_dtype(cells.dropna() if cells.dtype == object else cells)
    if inferred == "complex":
        raise TradeoffError(
            f"Column '{cells.name}' holds complex numbers. Split it into real and imaginary parts."
        )
    return next((kind for kind, names in _KINDS.items() if inferred in names), "category")


def as_floats(cells: pd.Series, kind: Kind, spelling: Spelling = UNKNOWN) -> Floats:
    """The cells read as `kind`. A cell that is neither that nor empty is an error."""
    if kind == "date":
        return days_since_1970(converted(cells, kind, spelling))
    read = cells if kind == "number" and cells.dtype == float else converted(cells, kind, spelling)
    if kind == "number" and spelling != UNKNOWN:
        read = spelling.checked(read, cells)
    if kind == "duration":
        read = read / pd.Timedelta(days=1)
    values: Floats = (
        read.to_numpy() if read.dtype == float else read.to_numpy(float, na_value=np.nan)
    )
    _check_size(values, cells)
    return values


def converted(cells: pd.Series, kind: Kind, spelling: Spelling = UNKNOWN) -> pd.Series:
    """The cells in pandas' type for this kind. Dates keep their zone, if they have one."""
    read = cells.astype(object) if isinstance(cells.dtype, pd.CategoricalDtype) else cells
    found = kind_of(read) if read.notna().any() else "category"
    if found not in (kind, "category") and {found, kind} != {"number", "boolean"}:
        raise TradeoffError(f"Column '{cells.name}' holds {found}s where {kind}s are needed.")
    if (kind, found) == ("number", "category") and spelling != UNKNOWN:
        texts = infer_dtype(read) == "string"  # numbers among them will be written with a point
        read = _by_text(cells, kind, spelling if texts else replace(spelling, decimal="."))
    elif kind in ("number", "boolean"):
        read = pd.to_numeric(read, errors="coerce")
        if found == "category" and read.hasnans:
            read = max(read, _by_text(cells, "boolean", spelling), key=pd.Series.count)
    elif isinstance((read := read.infer_objects()).dtype, pd.PeriodDtype):
        read = read.dt.to_timestamp()
    elif read.dtype.kind != ("M" if kind == "date" else "m"):
        read = _by_text(cells, kind, spelling)
    gaps = np.flatnonzero(read.isna())
    if len(stray := gaps[~is_blank(cells.iloc[gaps])]):
        raise TradeoffError(
            Message(
                f"Column '{cells.name}' should hold {kind}s, but has ",
                cite(cells, stray),
                ". Correct or empty those cells.",
            )
        )
    return read


def days_since_1970(dates: pd.Series) -> Floats:
    """Counted in UTC, if the dates have a zone."""
    since = pd.to_datetime(dates, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    days: Floats = (since / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)
    return days


def _by_text(cells: pd.Series, kind: Kind, spelling: Spelling) -> pd.Series:
    """Each cell as its text reads. Each distinct text is parsed once."""
    codes, distinct = pd.factorize(cells.astype(str).where(cells.notna(), ""))
    texts = pd.Series(distinct, name=cells.name, dtype=str).str.strip()
    values = parsed(texts, kind, spelling_of(texts, kind, spelling))
    return values.take(codes).set_axis(cells.index)


def is_blank(cells: pd.Series) -> Bools:
    """Which cells are missing or hold only spaces."""
    if cells.dtype.kind in "biufmM":  # booleans, numbers, durations and dates hold no text
        return cells.isna().to_numpy()
    return (cells.isna() | (cells.astype(str).str.strip() == "")).to_numpy(dtype=bool)


def logarithms(values: Floats) -> Floats:
    """From a contiguous copy, since NumPy may round a strided array's otherwise."""
    return np.log(np.ascontiguousarray(values))


def from_logarithms(logs: Floats) -> Floats:
    """The cells that had these logarithms, without the rounding that would show 1000 as 999.99…"""
    values = np.exp(logs)
    powers = _RESTORED_DIGITS - np.ceil(logs / np.log(10))
    up, down = 10 ** np.maximum(powers, 0), 10 ** np.maximum(-powers, 0)
    return np.asarray((values * up / down).round() * down / up)


def cite(cells: pd.Series, rows: Ints, lines: bool = False) -> Message:
    """These cells by value and place. The index holds positions, or else a file's `lines`."""
    cited = []
    for place, text in cells.iloc[rows[:_MOST_CITED]].items():
        where = f"on line {place}" if lines else Message("in row ", Row(place + 1))
        cited.append(Message(f"'{str(text)[:_MOST_CITED_CHARACTERS]}' ", where))
    more = len(rows) - _MOST_CITED
    return Message(joined(", ", cited), f" and {counted(more, 'more cell')}" if more > 0 else "")


def _check_size(values: Floats, cells: pd.Series) -> None:
    name = cells.name
    largest = max(np.fmax.reduce(values, initial=0.0), -np.fmin.reduce(values, initial=0.0))
    if np.isinf(largest):
        row = Row(cells.index[int(np.argmax(np.isinf(values)))] + 1)
        raise TradeoffError(
            Message(f"Column '{name}' is infinite in row ", row, ". Correct or empty the cell.")
        )
    if largest > LARGEST or 0 < largest < SMALLEST:
        raise TradeoffError(
            f"Column '{name}' reaches {largest:.3g}, outside the sizes {SMALLEST:g} to "
            f"{LARGEST:g} that can be squared safely. Change its units."
        )


def label(cell: object) -> str:
    """A category's name. 3.0 is named '3', since one empty cell makes a column of ints floats."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell).strip()


def is_plain(cell: object) -> bool:
    """Whether it is text, a finite number or a truth value, as a file's cell can be."""
    number = isinstance(cell, int | float | np.integer | np.floating | np.bool_)
    return isinstance(cell, str) or (number and bool(abs(cell) < np.inf))  # type: ignore[arg-type]


def normal_form(label: str) -> str:
    """The same text for a label however Unicode spells it: composed or not, full-width or not."""
    # Raised and lowered digits keep their form, or 10² would be 102.
    parts = re.split(r"([²³¹\u2070-\u209f])", label)
    parts[::2] = [unicodedata.normalize("NFKC", part) for part in parts[::2]]
    return "".join(parts)


def usual_spellings(labels: pd.Series, counts: Ints) -> pd.Series:
    """For each label, the commonest with its `normal_form`. `counts` holds each label's rows."""
    unusual = labels[labels.str.contains("[^ -~]")]
    if all(unicodedata.is_normalized("NFKC", each) for each in unusual.tolist()):
        return labels
    ranked = labels.iloc[np.argsort(-counts, kind="stable")]
    return ranked.groupby(ranked.map(normal_form)).transform("first").reindex(labels.index)


def labelled(cells: pd.Series) -> tuple[Ints, Sequence[str]]:
    """As `spelled`, but labels with one `normal_form` are one label."""
    codes, spellings = spelled(cells)
    usual = usual_spellings(pd.Series(spellings, dtype=object), np.bincount(codes))
    recode, labels = pd.factorize(usual.to_numpy(dtype=object), sort=True)
    return recode[codes], list(labels)


def spelled(cells: pd.Series) -> tuple[Ints, Sequence[str]]:
    """Codes into the sorted distinct labels. An empty cell has the label ''."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise TradeoffError(
            f"Column '{cells.name}' holds lists or other containers. Give one value a cell."
        ) from error
    names = [label(cell) for cell in distinct]
    if (codes < 0).any():
        names.append("")  # an empty cell's code is -1, which indexes this last name
    recode, labels = pd.factorize(np.array(names, dtype=object), sort=True)
    return recode[codes], list(labels)
