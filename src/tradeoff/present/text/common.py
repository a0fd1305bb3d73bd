"""The terminal's page and tables, and the words that all results share."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.estimate import Estimate
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.words import number, printable, setting
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED

Section = tuple[str, list[str]]  # a label and its paragraphs

WIDTH = 96  # characters in a line of a summary
MARGIN = 12  # characters for the label of a section
MOST_ROWS = 20  # of a printed table, so that a summary fits one screen
_MOST_CHARACTERS = 40  # of one cell
MOST_NAMED = 5  # columns, classes or targets in a summary
MEASURED = "measured on rows that took no part in the choice"


class TableLine(str):
    """A page does not wrap it, which would scramble its columns."""


def finite(value: float) -> float | None:
    """None, which is written as a dash, for a number that is infinite or missing."""
    return value if math.isfinite(value) else None


def page(title: str, sections: Sequence[Section], table: str = "") -> str:
    """A title, then labelled paragraphs. Control characters in users' names are made harmless."""
    lines = [*textwrap.wrap(title, WIDTH), ""] + ([table, ""] if table else [])
    for label, paragraphs in sections:
        for index, paragraph in enumerate(paragraphs):
            first = ("" if index else label).ljust(MARGIN)
            if isinstance(paragraph, TableLine):
                lines.append(first + paragraph.rstrip())
                continue
            lines += textwrap.wrap(
                paragraph,
                WIDTH,
                initial_indent=first,
                subsequent_indent=" " * MARGIN,
                break_on_hyphens=False,
            )
    return printable("\n".join(lines).rstrip())


def aligned(columns: Mapping[str, list[str]], labels: int = 0) -> list[str]:
    """The headings and then each row. The first `labels` columns stand left, and the rest right."""
    padded = []
    for place, (heading, cells) in enumerate(columns.items()):
        width, pad = max(map(len, [heading, *cells])), str.ljust if place < labels else str.rjust
        padded.append([pad(cell, width) for cell in [heading, *cells]])
    return [TableLine("  ".join(row)) for row in zip(*padded, strict=True)]


def thinning(count: int, marked: int) -> range:
    """At most MOST_ROWS of so many rows, evenly spread, with the marked one among them."""
    step = math.ceil(count / MOST_ROWS)
    return range(marked % step, count, step)


def cells_of(table: pd.DataFrame) -> list[dict[str, str]]:
    """Each row as text, by column."""
    return [{name: setting(value, 4) for name, value in row.items()} for row in plain(table)]


def table_text(rows: Sequence[Mapping[str, Any]], marked: int | None = None, mark: str = "") -> str:
    shown = thinning(len(rows), marked or 0)
    lines = aligned({name: [setting(rows[i][name], 4) for i in shown] for name in rows[0]})
    if marked is not None:
        lines[1 + shown.index(marked)] += f"  <- {mark}"
    if len(shown) < len(rows):
        lines.append(f"({len(shown)} of {len(rows):,} candidates shown)")
    return "\n".join(lines)


def findings_section(findings: Sequence[Finding]) -> Section:
    return "Findings", [str(finding) for finding in findings]


def near_whole(share: float) -> str:
    """With enough decimals that only a perfect score reads as 100%."""
    places = 1 if share >= 1 else max(1, -2 - math.floor(math.log10(1 - share)))
    return f"{share:z.{places}%}"


def span(estimate: Estimate, written: Callable[[float], str] = number) -> str:
    ends = estimate.low, estimate.high
    return " to ".join(written(end) if math.isfinite(end) else "no limit" for end in ends)


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def mean_loss_name(loss: Loss) -> str:
    """What an axis of mean losses is called, such as "mean squared error"."""
    return f"mean {loss_name(loss)}"


def loss_name(loss: Loss) -> str:
    return "squared error" if loss == SQUARED else loss.label


def bias_name(loss: Loss) -> str:
    """The bias part of the risk is a square only for squared error."""
    return "bias" if loss.linked else "bias²"


def part_names(loss: Loss) -> dict[str, str]:
    """What the three parts of the risk are called, by their columns in a table."""
    return {"bias2": bias_name(loss), "variance": "variance", "noise": "noise"}


def cell_words(value: Any) -> str:
    """A cell of the caller's table."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "(empty)"
    if isinstance(value, float | np.floating):
        return f"{value:.7g}" if abs(float(value)) < 1e6 else f"{value:.15g}"
    text = printable(str(value))
    if isinstance(value, pd.Timestamp):
        text = text.removesuffix(" 00:00:00")
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…"
