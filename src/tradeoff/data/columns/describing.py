"""Working out from the training rows what each column is."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message, Row, message_of
from tradeoff.base.names import find_column, natural_order
from tradeoff.data.columns import cells as cell
from tradeoff.data.columns import numerals, times
from tradeoff.data.columns.column import Column
from tradeoff.data.columns.frames import as_frame, default_names
from tradeoff.data.columns.patterns import match
from tradeoff.data.columns.schema import Schema, refuse_repeated_names
from tradeoff.data.columns.spelling import Kind, Spelling, is_filled, kind_spelled, spelling_of
from tradeoff.runtime.threads import CELLS_A_THREAD, fan_out, reserved_threads

MOST_LEVELS = 100  # each becomes a column of the matrix, so rarer categories share one
MOST_CONDITIONS = 1_000  # none of which share a column
# Text is taken for a column of numbers if it has over this many distinct ones, in this share of
# its filled rows.
_FEW_NUMBERS, _NUMERIC_SHARE = 10, 0.8
# Text is taken for an identifier if over half its rows differ and it has over _FEW_LABELS labels,
# or if all its rows differ and there are over _FEW_ROWS of them.
_FEW_LABELS, _FEW_ROWS = 10, 4
# It is a category all the same if this many rows, and this share of them, have a text that recurs.
_MANY_REPEATS, _REPEATED_SHARE = 200, 0.25
_ISO = "[1-9][0-9]{3}-[01][0-9]-[0-3][0-9][T ][0-9:.]+(?:Z|[-+][0-9:]+)?"
_VERSION = "[0-9]+[.][0-9]+[.][0-9]{2}"  # such as 1.2.10; a date would be padded: 01.02.10
_HEAD_ROWS = 64  # the rows in which a clean table is checked for numbers that are too small


def describe(
    table: Any, rows: Ints, encoded: bool = True, by: str | None = None
) -> tuple[Schema, Floats, Ints, list[Finding]]:
    """These rows' schema, their values (rows, columns), and each column's count of empty cells.

    A whole table of clean floats is not copied. Unless a built-in family reads it (`encoded`),
    text such as '5 mg' stays a category, as the user's own estimator will see it. The column `by`
    holds conditions, whatever its cells look like.
    """
    named = not isinstance(table, np.ndarray)
    whole = len(rows) == len(table)
    no_gaps = np.zeros(table.shape[1], dtype=int)
    if whole and not named and by is None and _is_clean(table):
        names = default_names(table.shape[1], "X")
        return Schema.of_numbers(names, named), table.astype(float, copy=False), no_gaps, []
    frame = as_frame(table, "X").reset_index(drop=True)
    frame = frame if whole else frame.take(rows)
    names = list(frame.columns)
    refuse_repeated_names(names)
    by = None if by is None else find_column(by, names, "X, so it cannot hold the conditions")
    floats = by is None and all(dtype == np.float64 for dtype in frame.dtypes)
    if floats and _is_clean(frame.to_numpy()):
        return Schema.of_numbers(names, named), frame.to_numpy(), no_gaps, []

    findings: list[Finding] = []
    described = (
        _conditions(frame[name], findings)
        if name == by
        else _describe_column(frame[name], findings, encoded)
        for name in names
    )
    columns = tuple(column for column in described if column)
    schema = Schema(columns, tuple(names), named)
    values = schema.values(frame)
    return schema, values, np.isnan(values).sum(axis=0), findings


def _is_clean(matrix: NDArray[Any]) -> bool:
    """Whether all cells are numbers of a safe size, by one pass at the speed of memory."""
    if matrix.dtype.kind in "iu":
        return True
    if matrix.dtype.kind != "f" or not matrix.size:
        return False
    flat = matrix.ravel(order="K")

    def sum_of_squares(part: Floats) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return float(part @ part)

    with reserved_threads():
        total = sum(fan_out(sum_of_squares, np.array_split(flat, 1 + len(flat) // CELLS_A_THREAD)))
    if not total < cell.LARGEST**2:  # also if a cell is NaN
        return False
    head = np.abs(matrix[:_HEAD_ROWS]).max(axis=0).astype(float)
    return not ((head > 0) & (head < cell.SMALLEST)).any()


def _describe_column(cells: pd.Series, findings: list[Finding], encoded: bool) -> Column | None:
    """None if the column is left out. What the user should know is added to `findings`."""
    name, kind = str(cells.name), cell.kind_of(cells)
    if cells.isna().all():
        findings.append(Finding("column-dropped", f"Column '{name}' is empty, and was left out."))
        return None
    if kind == "date":
        return Column(name, kind, zone=times.zone_of(cell.converted(cells, kind)))
    if kind == "duration":
        return Column(name, kind, clock=infer_dtype(cells) == "time")
    if kind != "category":
        return Column(name, kind)

    codes, labels = cell.labelled(cells)
    counts = np.bincount(codes, minlength=len(labels))
    if not isinstance(cells.dtype, pd.CategoricalDtype):  # a declared category is taken as one
        filled = np.array([bool(text) for text in labels])
        distinct, rows = filled.sum(), counts[filled].sum()
        texts = pd.Series(labels, dtype=str, name=name)[filled]
        kind = kind_spelled(texts, counts[filled])
        if (
            distinct
            and (encoded or kind != "number")
            and (quantity := _quantity(cells, texts, kind, findings))
        ):
            return quantity
        numeric = match(pd.Series(labels, dtype=str), numerals.NUMBER) & (kind == "number")
        if numeric.sum() > _FEW_NUMBERS and counts[numeric].sum() >= _NUMERIC_SHARE * rows:
            findings.append(_numbers_as_text(cells, is_word=(filled & ~numeric)[codes]))
        varied = distinct > max(_FEW_LABELS, rows / 2) or distinct == rows > _FEW_ROWS
        repeats = counts[filled & (counts > 1)].sum()
        if varied and repeats < max(_MANY_REPEATS, _REPEATED_SHARE * rows):
            message = (
                f"Column '{name}' has {distinct:,} different texts in {rows:,} rows, so it looks "
                "like an identifier or free text, and was left out."
            )
            findings.append(Finding("column-dropped", message))
            return None
    findings += _similar_categories(name, labels)
    return _category(cells, labels, counts, findings)


def _quantity(
    cells: pd.Series, texts: pd.Series, kind: Kind, findings: list[Finding]
) -> Column | None:
    """The column, if its different `texts` are all dates, all times or all in one unit."""
    name = str(cells.name)
    if kind == "duration" and match(texts, times.CLOCK).all():
        return Column(name, kind, as_text=True, clock=True)
    if kind == "number" and numerals.are_measures(texts):
        with suppress(TradeoffError):  # in several units, they may as well be labels
            return Column(name, kind, as_text=True, spelling=spelling_of(texts, kind))
    if kind == "date":
        try:
            return _dates(cells, texts)
        except TradeoffError as error:
            if match(texts, _ISO).all():  # these are nothing but dates
                raise
            message = Message(
                f"Column '{name}' resembles dates, but was taken for labels. ", message_of(error)
            )
            findings.append(Finding("dates-as-text", message))
    return None


def _dates(cells: pd.Series, texts: pd.Series) -> Column:
    """The column, or an error that says why its `texts` are not clearly dates."""
    years = texts.str.extract("^[0-9]{2}([0-9]{2})[-/]([0-9]{2})$").astype(float)
    seasons = (years[1] - years[0] == 1).all()
    versions = match(texts, _VERSION).all() and not match(texts, "[0-9.]{8}").all()
    if seasons or versions:
        raise TradeoffError(
            f"'{texts.iloc[0]}' may be a {'season' if seasons else 'version'}. If it is a date, "
            "convert the column with pandas.to_datetime."
        )
    spelling = spelling_of(texts, "date", Spelling(missing=tuple(texts[~is_filled(texts)])))
    read = cell.converted(cells.mask(spelling.is_missing(cells)), "date", spelling)
    return Column(
        str(cells.name), "date", as_text=True, zone=times.zone_of(read), spelling=spelling
    )


def _numbers_as_text(cells: pd.Series, is_word: Bools) -> Finding:
    """The finding for text that is all numbers. Words among the numbers are an error."""
    if is_word.any():
        raise TradeoffError(
            Message(
                f"Column '{cells.name}' is mostly numbers, but has ",
                cell.cite(cells, np.flatnonzero(is_word)),
                '. Correct or empty those cells, or declare it with .astype("category").',
            )
        )
    message = (
        f"Column '{cells.name}' holds numbers as text, and text is not read as a quantity. "
        "If it is one, convert it with pandas.to_numeric."
    )
    return Finding("numbers-as-text", message)


def _similar_categories(name: str, labels: Sequence[str]) -> list[Finding]:
    spellings = pd.Series(
        labels, index=[text.casefold().removesuffix(".") or text for text in labels]
    )
    alike = spellings[spellings.index.duplicated(keep=False)].sort_index()
    if alike.empty:
        return []
    message = (
        f"Column '{name}' has categories that differ only in letter case or a closing full "
        f"stop, such as {listing(alike.iloc[:2])}. They were kept apart; if they mean the same, "
        "spell them alike."
    )
    return [Finding("similar-categories", message)]


def _conditions(cells: pd.Series, findings: list[Finding]) -> Column:
    """A category with a level for every label, in an order that puts A2 before A10."""
    name, (codes, labels) = str(cells.name), cell.labelled(cells)
    if "" in labels:
        empty = np.flatnonzero(codes == labels.index(""))
        raise TradeoffError(
            Message(
                f"Column '{name}' holds the conditions, but has {counted(len(empty), 'empty cell')}"
                ", first in row ",
                Row(cells.index[empty[0]] + 1),
                ". Write the condition in every row, or leave those rows out.",
            )
        )
    if len(labels) > MOST_CONDITIONS:
        raise TradeoffError(
            f"Column '{name}' has {len(labels):,} conditions, past the limit of "
            f"{MOST_CONDITIONS:,}. Fit them in parts."
        )
    findings += _similar_categories(name, labels)
    column = _category(cells, labels, np.bincount(codes), findings, MOST_CONDITIONS)
    return replace(column, levels=tuple(sorted(labels, key=natural_order)), conditions=True)


def _category(
    cells: pd.Series,
    labels: Sequence[str],
    counts: Ints,
    findings: list[Finding],
    most: int = MOST_LEVELS,
) -> Column:
    """A column whose levels are the commonest `labels`. `counts` holds each label's rows."""
    name = str(cells.name)
    common = np.zeros(len(labels), dtype=bool)
    common[np.argsort(-counts, kind="stable")[:most]] = True
    if not common.all():
        message = (
            f"Column '{name}' has {len(labels):,} categories. The {MOST_LEVELS} commonest get a "
            f"term each. The rest ({counts[~common].sum() / len(cells):.0%} of the rows) share "
            "one, and are told apart by their mean target if that differs. If new rows bring new "
            "categories, pass it as groups (--group)."
        )
        findings.append(Finding("categories-pooled", message))
    texts = np.array(labels, dtype=object)
    found = cells.dropna().unique()
    originals = _originals([each for each in found if cell.is_plain(each)], cells.hasnans)
    opaque = tuple(cell.label(each) for each in found if not cell.is_plain(each))
    levels, pooled = tuple(texts[common]), tuple(texts[~common])
    variants = tuple(sorted(set(map(cell.label, found)) - set(labels)))
    return Column(
        name,
        "category",
        levels,
        pooled,
        originals,
        opaque=opaque,
        variants=variants,
        pooled_apart=bool(pooled),
        order=_declared_order(cells, labels),
    )


def _declared_order(cells: pd.Series, labels: Sequence[str]) -> tuple[str, ...]:
    if not (isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered):
        return ()
    present = set(labels)
    return tuple(each for each in map(cell.label, cells.cat.categories) if each in present)


def _originals(distinct: list[Any], has_nan: bool) -> tuple[str | float | None, ...]:
    """`Column.originals`, from a category's distinct cells."""
    if all(each == cell.label(each) != "" for each in distinct):
        return ()
    if has_nan and "" in map(cell.label, distinct):
        distinct = [*distinct, None]
    return tuple(each.item() if isinstance(each, np.generic) else each for each in distinct)
