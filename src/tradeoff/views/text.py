"""Summaries in plain words, each made from a result's `to_dict()`."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from tradeoff.base.errors import counted
from tradeoff.views.words import model_name, setting

Facts = Mapping[str, Any]
Section = tuple[str, list[str]]

WIDTH, MARGIN, MOST_ROWS = 96, 12, 20
MEASURES = ("edf", "train_mse", "cv_mse", "cv_se")


def page(title: str, sections: Sequence[Section], table: str = "") -> str:
    """A title, then labelled paragraphs. Control characters in users' names are made harmless."""
    lines = [*textwrap.wrap(title, WIDTH), ""] + ([table, ""] if table else [])
    for label, paragraphs in sections:
        for index, paragraph in enumerate(paragraphs):
            first = ("" if index else label).ljust(MARGIN)
            lines += textwrap.wrap(
                paragraph,
                WIDTH,
                initial_indent=first,
                subsequent_indent=" " * MARGIN,
                break_on_hyphens=False,
            )
    return printable("\n".join(lines).rstrip())


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def table_text(rows: Sequence[Facts], columns: Sequence[str], marked: int, mark: str) -> str:
    """At most MOST_ROWS rows, evenly spread, with the marked one among them."""
    step = math.ceil(len(rows) / MOST_ROWS)
    shown = range(marked % step, len(rows), step)
    cells = [list(columns)] + [[setting(rows[i][name], 4) for name in columns] for i in shown]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in cells]
    lines[1 + marked // step] += f"  <- {mark}"
    return "\n".join(lines + [f"({len(shown)} of {len(rows):,} candidates shown)"] * (step > 1))


def findings_section(facts: Facts) -> Section:
    return "Findings", [f"[{item['code']}] {item['message']}" for item in facts["findings"]]


def model_text(facts: Facts) -> str:
    title = (
        f"{model_name(facts['family'], facts['params'])} for {', '.join(facts['targets'])}, "
        f"fitted to {counted(facts['rows'], 'row')}."
    )
    return page(title, [findings_section(facts)])


def validation_text(facts: Facts) -> str:
    rows = facts["table"]
    scored = [index for index, row in enumerate(rows) if row["cv_mse"] is not None]
    best = min(scored, key=lambda index: rows[index]["cv_mse"])
    title = f"{facts['family']} on {counted(facts['rows'], 'row')}, by {facts['validation']}."
    return page(title, [findings_section(facts)], table_text(rows, [*rows[0]], best, "lowest"))
