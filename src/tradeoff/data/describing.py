"""Working out from the training rows what each column is."""

from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.base.types import Floats, Ints
from tradeoff.data import cells as cell
from tradeoff.data.column import Column
from tradeoff.data.frames import as_frame, default_names
from tradeoff.data.schema import Schema, refuse_twins
from tradeoff.runtime.threads import fan_out, reserved_threads

MOST_LEVELS = 100
_ISO_DATE = r"\d{4}-(0[1-9]|1[0-2])-[0-3]\d([T ]\d|$)"


def describe(table: Any, rows: Ints) -> tuple[Schema, Floats, Ints, list[Finding]]:
    """These rows' schema, their values (rows, columns), and each column's count of empty cells.

    A whole table of clean floats is not copied.
    """
    named = not isinstance(table, np.ndarray)
    whole = len(rows) == len(table)
    full = np.zeros(table.shape[1], dtype=int)
    if whole and not named and _is_clean(table):
        names = default_names(table.shape[1], "X")
        return Schema.of_numbers(names, named), table.astype(float, copy=False), full, []
    frame = as_frame(table, "X").reset_index(drop=True)
    frame = frame if whole else frame.take(rows)
    names = list(frame.columns)
    refuse_twins(names)
    if all(dtype == np.float64 for dtype in frame.dtypes) and _is_clean(frame.to_numpy()):
        return Schema.of_numbers(names, named), frame.to_numpy(), full, []

    findings: list[Finding] = []
    described = (_describe_column(frame[name], findings) for name in names)
    columns = tuple(column for column in described if column)
    schema = Schema(columns, tuple(names), named)
    values = schema.values(frame)
    return schema, values, np.isnan(values).sum(axis=0), findings


def _is_clean(matrix: Any) -> bool:
    """Whether all cells are numbers of a safe size, by one pass at the speed of memory."""
    if matrix.dtype.kind in "iu":
        return True
    if matrix.dtype.kind != "f" or not matrix.size:
        return False
    flat = matrix.ravel(order="K")

    def square(part: Floats) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return float(part @ part)

    with reserved_threads():
        if not sum(fan_out(square, np.array_split(flat, 1 + len(flat) // 2**22))) < cell.LARGEST**2:
            return False
    head = np.abs(matrix[:64]).max(axis=0).astype(float)
    return not ((head > 0) & (head < cell.SMALLEST)).any()


def _describe_column(cells: pd.Series, findings: list[Finding]) -> Column | None:
    name, kind = str(cells.name), cell.kind_of(cells)
    if cells.isna().all():
        findings.append(Finding("column-dropped", f"Column '{name}' is empty, and was left out."))
        return None
    if kind != "category":
        return Column(name, kind)

    codes, labels = cell.labelled(cells)
    counts = np.bincount(codes, minlength=len(labels))
    filled = np.array([bool(text) for text in labels])
    distinct, rows = filled.sum(), counts[filled].sum()
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        if distinct and pd.Series(labels, dtype=str)[filled].str.match(_ISO_DATE).all():
            return Column(name, "date", as_text=True)
        numeric = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").notna().to_numpy()
        if numeric.sum() > 10 and counts[numeric].sum() >= 0.8 * rows:
            stray = np.flatnonzero((filled & ~numeric)[codes])
            if len(stray):
                raise TradeoffError(
                    f"Column '{name}' is mostly numbers, but has {cell.cite(cells, stray)}. "
                    'Correct or empty those cells, or declare it with .astype("category").'
                )
            message = (
                f"Column '{name}' holds numbers as text, and text is not read as a quantity. "
                "If it is one, convert it with pandas.to_numeric."
            )
            findings.append(Finding("numbers-as-text", message))
        if distinct > max(10, rows / 2) or distinct == rows > 4:
            message = (
                f"Column '{name}' has {distinct:,} different texts in {rows:,} rows, so it looks "
                "like an identifier or free text, and was left out."
            )
            findings.append(Finding("column-dropped", message))
            return None

    spellings = pd.Series(labels, index=[text.casefold() for text in labels])
    if len(alike := spellings[spellings.index.duplicated(keep=False)].sort_index()):
        message = (
            f"Column '{name}' has categories that differ only in letter case, such as "
            f"{listing(alike.iloc[:2])}. They were kept apart; if they mean the same, spell them "
            "alike."
        )
        findings.append(Finding("similar-categories", message))
    common = np.zeros(len(labels), dtype=bool)
    common[np.argsort(-counts, kind="stable")[:MOST_LEVELS]] = True
    if not common.all():
        message = (
            f"Column '{name}' has {len(labels):,} categories. The {MOST_LEVELS} commonest are "
            f"told apart; the rest ({counts[~common].sum() / len(codes):.0%} of the rows) count "
            "as one. If new rows bring new categories, pass it as groups (--group)."
        )
        findings.append(Finding("categories-pooled", message))
    texts = np.array(labels, dtype=object)
    found = cells.dropna().unique()
    originals = _originals([each for each in found if cell.is_plain(each)], cells.hasnans)
    opaque = tuple(cell.label(each) for each in found if not cell.is_plain(each))
    levels, pooled = tuple(texts[common]), tuple(texts[~common])
    return Column(name, kind, levels, pooled, originals, opaque=opaque)


def _originals(distinct: list[Any], has_nan: bool) -> tuple[Any, ...]:
    if all(each == cell.label(each) != "" for each in distinct):
        return ()
    if has_nan and "" in map(cell.label, distinct):
        distinct = [*distinct, None]
    return tuple(each.item() if isinstance(each, np.generic) else each for each in distinct)
