"""Summaries in plain words, each made from a result's `to_dict()`."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from tradeoff.base.errors import counted
from tradeoff.views.words import model_name, number, percent, setting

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


def selection_title(facts: Facts) -> str:
    return (
        f"Predicting {', '.join(facts['targets'])} from "
        f"{counted(len(facts['features']), 'feature')} and {counted(facts['rows'], 'row')}."
    )


def why(facts: Facts) -> str:
    count, method, gap = facts["candidates"], facts["validation"], facts["behind_best"]
    if count == 1:
        return "It was the only candidate."
    if gap is None or gap < 5e-5:
        reason = f"It has the lowest error of {count:,} candidates in {method}."
    else:
        reason = (
            f"Of {count:,} candidates in {method}, it is the simplest that cannot be told from the "
            f"best (its RMSE is {percent(gap)} higher, within one standard error)."
        )
    if folds := sum(facts["wins"].values()):
        reason += f" Its family won {facts['family_wins']} of {counted(folds, 'outer fold')}."
    return reason


def error_lines(facts: Facts) -> list[str]:
    rmse = facts["rmse"]
    if rmse is None:
        return ["Not estimated: the winner's own score flatters it, and no outer folds were run."]
    summed = ", summed over the targets" if len(facts["targets"]) > 1 else ""
    lines = [
        f"RMSE {number(rmse['value'])} on {facts['new']}{summed} (90% range "
        f"{number(rmse['low'])} to {number(rmse['high'])}), measured on rows that took no part "
        "in the choice."
    ]
    if (r2 := facts["r2"]) is not None:
        places = 2 if r2 < 0.99 else min(2 - math.floor(math.log10(max(1 - r2, 1e-9))), 9)
        lines.append(
            f"R² {r2:.{places}f} against predicting the mean, which has RMSE "
            f"{number(facts['baseline_rmse'])}."
        )
    return lines


def runner_up(entry: Facts) -> str:
    gap = entry["rmse_change"]
    if gap is None:
        change = "clearly worse"
    elif abs(gap) < 5e-4:
        change = "the same RMSE"
    elif gap > 9:
        change = f"{number(1 + gap, 2)} times the RMSE"
    else:
        change = f"RMSE {percent(abs(gap))} {'higher' if gap > 0 else 'lower, but less simple'}"
    return f"{model_name(entry['family'], entry['params'])}: {change}"


def selection_text(facts: Facts) -> str:
    sections = [
        ("Model", [model_name(facts["family"], facts["params"])]),
        ("Why", [why(facts)]),
        ("Error", error_lines(facts)),
        ("Runners-up", [runner_up(entry) for entry in facts["runners_up"][:3]]),
        findings_section(facts),
    ]
    return page(selection_title(facts), sections)
