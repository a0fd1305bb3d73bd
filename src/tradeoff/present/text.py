"""Summaries in plain words, each made from a result's `to_dict()`."""

import math
import textwrap
from collections.abc import Mapping, Sequence

import pandas as pd

from tradeoff.base.errors import counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.words import model_name, printable, setting
from tradeoff.losses.loss import Loss
from tradeoff.present.curve_text import check_sections, formula_section
from tradeoff.present.lines import Facts as Facts
from tradeoff.present.lines import Section as Section
from tradeoff.present.lines import aligned

WIDTH = 96  # characters in a line of a summary
MARGIN = 12  # characters for the label of a section
MOST_ROWS = 20  # of a printed table, so that a summary fits one screen


def finite(value: float) -> float | None:
    """None, which is written as a dash, for a number that is infinite or missing."""
    return value if math.isfinite(value) else None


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


def thinning(count: int, marked: int) -> range:
    """At most MOST_ROWS of so many rows, evenly spread, with the marked one among them."""
    step = math.ceil(count / MOST_ROWS)
    return range(marked % step, count, step)


def cells_of(table: pd.DataFrame) -> list[dict[str, str]]:
    """Each row as text, by column."""
    return [{name: setting(value, 4) for name, value in row.items()} for row in plain(table)]


def table_text(rows: Sequence[Mapping[str, str]], marked: int | None = None, mark: str = "") -> str:
    shown = thinning(len(rows), marked or 0)
    lines = aligned({name: [rows[index][name] for index in shown] for name in rows[0]})
    if marked is not None:
        lines[1 + shown.index(marked)] += f"  <- {mark}"
    if len(shown) < len(rows):
        lines.append(f"({len(shown)} of {len(rows):,} candidates shown)")
    return "\n".join(lines)


def findings_section(facts: Facts) -> Section:
    return "Findings", [f"[{item['code']}] {item['message']}" for item in facts["findings"]]


def findings_lines(findings: Sequence[Finding]) -> Section:
    return "Findings", [str(finding) for finding in findings]


def target_words(facts: Facts) -> str:
    """The targets' names, with the classes or the exposure if there are any."""
    names = ", ".join(facts["targets"])
    if classes := facts.get("classes"):
        return f"{names} ({listing(classes)})"
    return f"{names} (with an exposure)" if facts.get("exposure") else names


def scale_words(facts: Facts) -> str:
    """The columns and targets that were fitted on logarithms, to follow a model's name."""
    names = [*(facts.get("log_x") or []), *(facts["targets"] if facts.get("log_y") else [])]
    return f", on the logarithm{'s' * (len(names) > 1)} of {listing(names)}" if names else ""


def model_text(facts: Facts) -> str:
    title = (
        f"{model_name(facts['family'], facts['params'])} for {target_words(facts)}, "
        f"fitted to {counted(facts['rows'], 'row')}{scale_words(facts)}."
    )
    if facts.get("log_y"):
        title += " It predicts the median."
    return page(title, [formula_section(facts), *check_sections(facts), findings_section(facts)])


def mean_loss_name(loss: Loss) -> str:
    """What an axis of mean losses is called, such as "mean squared error"."""
    return f"mean {loss_name(loss)}"


def loss_name(loss: Loss) -> str:
    return loss.label if loss.linked else f"{loss.name} error"


def bias_name(loss: Loss) -> str:
    """The bias part of the risk is a square only for squared error."""
    return "bias" if loss.linked else "bias²"


def part_names(loss: Loss) -> dict[str, str]:
    """What the three parts of the risk are called, by their columns in a table."""
    return {"bias2": bias_name(loss), "variance": "variance", "noise": "noise"}
