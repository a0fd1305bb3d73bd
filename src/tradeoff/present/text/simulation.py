"""A simulation in words."""

import math
from collections.abc import Sequence
from typing import Any

from tradeoff.base.words import setting
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.simulation import Best, Condition, Row, SimulationSummary
from tradeoff.present.text.common import (
    MOST_ROWS,
    bias_name,
    findings_section,
    loss_name,
    page,
    table_text,
    thinning,
)

ABOUT_ZERO, UNSETTLED = "~0", "?"  # in a table: for a bias, and after a mean
UNSETTLED_NOTE = f"{UNSETTLED} marks a mean that has not settled: read the median beside it."
UNKNOWN = "unknown"
NO_DIGITS = 0.25  # an unsettled mean whose standard error is over this share of it is unknown
_MOST_NAMED = 4  # contenders in a sentence


def central_name(loss: Loss) -> str:
    """The fit about which the variance is measured. It is the mean only for squared error."""
    return "central fit" if loss.linked else "mean fit"


def risk_meaning(loss: Loss) -> str:
    return f"the expected {loss_name(loss)} on a new row"


def _span(values: Sequence[int]) -> str:
    least, most = min(values), max(values)
    return f"{least:,}" + (f" to {most:,}" if most > least else "")


def design_words(summary: SimulationSummary) -> str:
    return f"{_span([cell.condition.n for cell in summary.cells])} {summary.design} points"


def conditions_text(conditions: Sequence[Condition], names: Sequence[str]) -> str:
    """By the fields in `names`: "n = 20, 50", or "n = 20, noise_sd = 1; n = 50, noise_sd = 1"."""

    def value(condition: Condition, name: str) -> str:
        return setting(float(getattr(condition, name)), 6)

    if len(names) == 1:
        return f"{names[0]} = {', '.join(value(each, names[0]) for each in conditions)}"
    return "; ".join(
        ", ".join(f"{name} = {value(each, name)}" for name in names) for each in conditions
    )


def best_word(resolved: bool) -> str:
    """What the candidate of lowest mean risk may be called."""
    return "best" if resolved else "lowest mean"


def _how(summary: SimulationSummary) -> str:
    counts: dict[str, list[int]] = {}
    for cell in summary.cells:
        counts.setdefault(cell.method, []).append(cell.replicates or 0)
    ways = ["exactly"] if counts.pop("exact", None) else []
    for method, some in counts.items():
        drawn = "designs, with exact noise" if method == "designs" else "replicates"
        ways.append(f"from {_span(some)} {drawn}")
    return " or ".join(ways)


def where_sentence(averaged_over: str) -> str:
    """The same fit has another risk between its inputs than at them, so every heading says."""
    return f"The risk is averaged over {averaged_over}."


def simulation_title(summary: SimulationSummary) -> str:
    how, truth = _how(summary), summary.label or summary.formula
    if summary.loss.linked:
        how = f"under {loss_name(summary.loss)}, {how}"
    subject = f"{truth}: " if truth else ""
    what = f"{subject}{', '.join(summary.families)} on {design_words(summary)}, {how}"
    return f"{what}. {where_sentence(summary.averaged_over)}"


def laboratory_title(summary: SimulationSummary, design: str) -> tuple[str, str]:
    """The words before and after the family's name. They leave out what the reader can change."""
    truth = ": ".join(dict.fromkeys(filter(None, [summary.label, summary.formula])))
    inputs = {"even": " on evenly spaced inputs", "given": " on the given inputs"}.get(design, "")
    return f"{truth or 'A known truth'}, fitted by ", f"{inputs}."


def mean_known(row: Row) -> bool:
    """Whether a row's mean risk has a digit worth showing."""
    return bool(row["settled"] or (row["risk_se"] or math.inf) <= NO_DIGITS * row["risk"])


def parts_known(row: Row) -> bool:
    """Whether a row's risk can be shown as its bias, variance and noise."""
    return bool(row["bias2_known"]) and mean_known(row)


def marked_mean(text: str, row: Row) -> str:
    """A mean over the training sets, with what is to be said of it if it has not settled."""
    if row["settled"]:
        return text
    return text + UNSETTLED if mean_known(row) else UNKNOWN


def mean_notes(rows: Sequence[Row]) -> list[str]:
    """What the marks of `marked_mean` in these rows stand for."""
    known, notes = {mean_known(row) for row in rows if not row["settled"]}, []
    if True in known:
        notes.append(UNSETTLED_NOTE)
    if False in known:
        notes.append(
            f"A mean is {UNKNOWN} where a few wild fits make all of it, and may be infinite: read "
            "the median."
        )
    return notes


def shown_value(row: Row, column: str, digits: int = 4) -> str:
    """A cell of the table as text, with the marks that `table_notes` explains."""
    text = setting(row[column], digits)
    if row["risk"] is None:
        return text
    if column == "bias2" and not row["bias2_resolved"]:
        return ABOUT_ZERO if row["bias2_known"] else UNKNOWN
    if column == "risk_se" and not mean_known(row):
        return setting(None)
    return marked_mean(text, row) if column in ("variance", "risk") else text


def table_notes(rows: Sequence[Row], loss: Loss) -> list[str]:
    rows, notes = [row for row in rows if row["risk"] is not None], []
    known = {row["bias2_known"] for row in rows if not row["bias2_resolved"]}
    bias = bias_name(loss)
    if True in known:
        notes.append(f"{ABOUT_ZERO} is a small {bias} that cannot be told from zero.")
    if False in known:
        notes.append(f"A {bias} is {UNKNOWN} where the fits scatter enough to hide a large one.")
    return notes + mean_notes(rows)


def best_sentence(summary: SimulationSummary, best: Best) -> str:
    row, name = summary.rows[best.row], summary.names[best.row]
    if best.resolved and not mean_known(row):
        median = shown_value(row, "risk_median")
        return f"{name}. Its mean risk is {UNKNOWN}, and its median is {median}."
    if best.resolved:
        return (
            f"{name}, with risk {shown_value(row, 'risk')} = {bias_name(summary.loss)} "
            f"{shown_value(row, 'bias2')} + variance {shown_value(row, 'variance')} "
            f"+ noise {shown_value(row, 'noise')}."
        )
    rivals = [summary.names[index] for index in best.contenders if index != best.row]
    risk = f", {shown_value(row, 'risk')}" if mean_known(row) else ""
    return f"Not resolved. {name} has the lowest mean risk here{risk}, but {could_favour(rivals)}."


def could_favour(rivals: list[str]) -> str:
    if len(rivals) > _MOST_NAMED:
        rivals = [*rivals[: _MOST_NAMED - 1], f"{len(rivals) - _MOST_NAMED + 1} more"]
    return f"another seed could favour {' or '.join(rivals)}"


def median_sentences(summary: SimulationSummary) -> list[str]:
    """Which candidate does best on a typical training set, if that is another one."""
    index = summary.best.median_row
    if index is None or index == summary.best.row or summary.rows[index]["risk_median"] is None:
        return []
    return [
        f"On a typical training set {summary.names[index]} does better: its median risk "
        f"is {shown_value(summary.rows[index], 'risk_median')}. Rare bad sets raise its mean."
    ]


def verdict(summary: SimulationSummary) -> list[str]:
    """Paragraphs on the best candidate: one for each condition, if there are several."""
    if len(summary.bests) == 1:
        return [best_sentence(summary, summary.best), *median_sentences(summary)]
    return [
        f"{conditions_text([best.condition], summary.varied)}: {best_sentence(summary, best)}"
        for best in summary.bests
    ]


def at_condition(summary: SimulationSummary, best: Best) -> str:
    """Words to follow "the best", if there is one for each of several conditions."""
    names = summary.varied
    return f" at {conditions_text([best.condition], names)}" if names else ""


def _columns(summary: SimulationSummary) -> list[str]:
    varying: dict[str, None] = {}
    for cell in summary.cells:
        rows = summary.rows
        if "family" in summary.swept:
            rows = [row for row in rows if row["family"] == cell.family]
        for name in cell.hyperparameters:
            if any(row[name] != rows[0][name] for row in rows):
                varying[name] = None
    exact = all(cell.method == "exact" for cell in summary.cells)
    sampled = [] if exact else ["risk_se", "risk_median"]
    parts = ["bias2", "variance", "noise", "risk", *sampled, f"train_{summary.loss.column}"]
    return [*summary.swept, *varying, *parts]


def table_cells(summary: SimulationSummary, rows: Sequence[Row]) -> list[dict[str, str]]:
    """Some of the summary's rows as text, in the columns that are worth showing."""
    columns = _columns(summary)
    return [{name: shown_value(row, name) for name in columns} for row in rows]


def _printed_rows(summary: SimulationSummary) -> list[int]:
    """Of a sweep too long to print, the row of lowest risk for each family and condition."""
    rows = summary.rows
    if not summary.is_sweep or len(rows) <= MOST_ROWS:
        return list(range(len(rows)))
    cells: dict[tuple[Any, ...], list[int]] = {}
    for index, row in enumerate(rows):
        if row["risk"] is not None:
            cells.setdefault(tuple(row[name] for name in summary.swept), []).append(index)
    return [min(some, key=lambda index: rows[index]["excess_risk"]) for some in cells.values()]


def _marked_table(summary: SimulationSummary, kept: list[int]) -> str:
    """The rows that are `kept`, with a mark at the best of each condition."""
    cells = table_cells(summary, [summary.rows[index] for index in kept])
    marks = {b.row: best_word(b.resolved) + at_condition(summary, b) for b in summary.bests}
    last = kept.index(summary.best.row)
    lines = table_text(cells, last, marks.pop(summary.best.row)).split("\n")
    for line, place in enumerate(thinning(len(kept), last), 1):
        if kept[place] in marks:
            lines[line] += f"  <- {marks[kept[place]]}"
    return "\n".join(lines)


def simulation_text(summary: SimulationSummary) -> str:
    kept = _printed_rows(summary)
    rows = [summary.rows[index] for index in kept]
    table, notes = _marked_table(summary, kept), table_notes(rows, summary.loss)
    if len(rows) < len(summary.rows):
        each = " and ".join(summary.swept)
        notes.insert(0, f"Of {len(summary.rows):,} rows, that of lowest risk for each {each}.")
    sections = [("Best", verdict(summary)), findings_section(summary.findings)]
    return page(simulation_title(summary), sections, "\n".join([table, *notes]))
