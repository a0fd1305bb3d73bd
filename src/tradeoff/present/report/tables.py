"""The tables of a selection's report, as text. A bar is drawn from the figure in its own row."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from itertools import product
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.words import LONGEST_FIGURE, figure, percent
from tradeoff.present.summaries.model import Problem
from tradeoff.present.summaries.parameters import ShortFormula
from tradeoff.present.summaries.report import WorstRows
from tradeoff.present.summaries.selection import SelectionSummary
from tradeoff.present.text.common import capital, cell_words, finite, mean_loss_name
from tradeoff.present.text.parameters import parameter_columns
from tradeoff.present.text.selection import standing

MOST_RANKED = 30  # columns in the table of importance, which then fits a screen
_MOST_CELLS = 8  # of a worst row, which then fits the page
_GAP = 2  # characters between two columns
_MOST_LISTED = 8  # more parameters of several conditions read better with a row for each condition
_LONGEST_BAR = 3  # times the chosen model's error, so that one wild model flattens no others


class Ranked(NamedTuple):
    """A table's row with a bar. Its `width` and the ends of its `whisker` are in percent.

    A bar of over 100 is drawn as cut off.
    """

    name: str
    figure: str
    remark: str
    width: float
    strong: bool
    whisker: tuple[float, float] | None = None


class Grid(NamedTuple):
    """A table whose first column names its rows."""

    headers: list[str]
    rows: list[list[str]]
    numeric: list[bool]  # for each column

    @property
    def characters(self) -> int:
        """Its least width, with gaps, if lines break only between words and never in a figure."""

        def widest(heading: str, cells: Sequence[str], numeric: bool) -> int:
            pieces = (piece for cell in cells for piece in cell.split("\n" if numeric else None))
            return max(map(len, ["", *heading.split(), *pieces]))

        columns = zip(self.headers, zip(*self.rows, strict=True), self.numeric, strict=False)
        return sum(widest(*column) + _GAP for column in columns)


def compared(summary: SelectionSummary, chosen_error: float) -> list[Ranked]:
    """The chosen model and the runners-up by the error that they competed by, the lowest first."""
    loss = summary.problem.loss
    own = loss.reported(chosen_error)
    entries = [(own, summary.choice.name, "chosen")]
    for rival in summary.choice.runners_up:
        error = np.inf if rival.error_change is None else own * (1 + rival.error_change)
        entries.append((error, rival.name, standing(rival, loss)))
    entries.sort(key=lambda each: each[0])
    top = min(entries[-1][0], _LONGEST_BAR * own) or 1
    return [
        Ranked(name, figure(finite(error)), remark, 100 * error / top, strong=remark == "chosen")
        for error, name, remark in entries
    ]


def on_its_scale(measure: str, problem: Problem) -> str:
    return f"{measure} of the logarithm" if problem.log_y else measure


def importance_unit(summary: SelectionSummary) -> str:
    loss = summary.problem.loss
    return on_its_scale(loss.label if summary.error else mean_loss_name(loss), summary.problem)


def importance(summary: SelectionSummary) -> list[Ranked]:
    """The rise in the error, in the units of `importance_unit`. Empty for a single column."""
    if not (known := summary.measured_importance[:MOST_RANKED]):
        return []

    def quoted(added: float) -> float:
        if summary.error is None:
            return added
        error, loss = summary.error.mean_loss.value, summary.problem.loss
        return loss.reported(max(error + added, 0)) - loss.reported(error)

    rises = np.array([[quoted(end) for end in astuple(row.rise)] for row in known])
    top = np.abs(rises).max() or 1
    written = _alike(top)
    widths = np.clip(100 * rises / top, 0, 100).tolist()
    return [
        Ranked(
            row.column,
            written(value),
            f"{written(low)} to {written(high)}",
            width[0],
            strong=row.is_clear,
            whisker=(width[1], width[2]),
        )
        for row, (value, low, high), width in zip(known, rises.tolist(), widths, strict=True)
    ]


def _alike(size: float) -> Callable[[float], str]:
    """Writes numbers to the decimal place at which one of this size has three digits."""
    if not 1e-4 <= size < LONGEST_FIGURE:
        return figure
    places = max(2 - int(np.floor(np.log10(size))), 0)
    return lambda value: f"{value:z,.{places}f}"


def grid_of(columns: dict[str, list[str]], labels: int = 0) -> Grid:
    """From text by heading. All but the first `labels` columns hold numbers."""
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    headers = [name if name.split()[0] in ("p", "df") else capital(name) for name in columns]
    return Grid(headers, rows, [place >= labels for place in range(len(columns))])


def by_condition(formula: ShortFormula) -> Grid | None:
    """A row for each condition, with each value over its interval. None if a list is short.

    The shared parameters have a row of their own, which comes first.
    """
    if not formula.conditions or len(formula.parameters) <= _MOST_LISTED:
        return None
    listed = parameter_columns(formula)
    figures = zip(*(listed[key] for key in ("value", "90% interval") if key in listed), strict=True)
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for parameter, lines in zip(formula.parameters, figures, strict=True):
        name, _, condition = parameter.name.removesuffix("]").partition("[")
        cells.setdefault((parameter.target, condition), {})[name] = "\n".join(lines)
    names = list(dict.fromkeys(each.name.partition("[")[0] for each in formula.parameters))
    targets = list(dict.fromkeys(target for target, _ in cells))
    keys = [key for key in product(targets, ["", *formula.conditions.labels]) if key in cells]
    headers = ["Target", formula.conditions.column, *names]
    rows = [
        [target, condition or "(shared)", *(cells[target, condition].get(n, "") for n in names)]
        for target, condition in keys
    ]
    start, numeric = int(len(targets) == 1), [False, False, *[True] * len(names)]
    return Grid(headers[start:], [row[start:] for row in rows], numeric[start:])


def worst_grid(
    worst: WorstRows, summary: SelectionSummary, numbers: Sequence[int], by_file: bool
) -> Grid:
    """Each row under its number, with the outcome, the prediction and its most important cells."""
    problem = summary.problem
    columns = [("Row", [f"{each:,}" for each in numbers], True)]
    if worst.indexed and not by_file:
        index = worst.cells.index
        columns.append(("Index", [cell_words(label) for label in index], index.dtype.kind in "iuf"))
    if problem.classes:
        columns += _class_columns(worst, [str(label) for label in problem.classes])
    else:
        columns += _number_columns(worst, problem.targets, problem.log_y)
    ranked = [each.column for each in summary.importance] or problem.features
    labels = [name for name in worst.cells if name not in problem.features][:1]  # such as an id
    for name in list(dict.fromkeys([*labels, *ranked]))[:_MOST_CELLS]:
        cells = worst.cells[name]
        columns.append((name, [cell_words(each) for each in cells], cells.dtype.kind in "iuf"))
    headers, texts, numeric = zip(*columns, strict=True)
    return Grid(list(headers), [list(row) for row in zip(*texts, strict=True)], list(numeric))


_Column = tuple[str, list[str], bool]  # its header, its cells, and whether they are numbers


def _class_columns(worst: WorstRows, classes: list[str]) -> list[_Column]:
    assert worst.decided is not None
    true = worst.observed.argmax(axis=1)
    chances = worst.predicted[np.arange(len(true)), true]
    return [
        ("Observed", [classes[k] for k in true], False),
        ("Chance", [percent(each) for each in chances.tolist()], True),
        ("Predicted", [classes[k] for k in worst.decided], False),
    ]


def _number_columns(worst: WorstRows, targets: list[str], by_ratio: bool) -> list[_Column]:
    """Of several targets, each row shows the one that it missed most."""
    gaps = (
        np.log(worst.observed / worst.predicted) if by_ratio else worst.observed - worst.predicted
    )
    which = np.abs(gaps).argmax(axis=1)
    rows = np.arange(len(which))
    observed: Floats = worst.observed[rows, which]
    predicted: Floats = worst.predicted[rows, which]
    if by_ratio:
        predictions = [_alike(each / 10)(each) for each in predicted.tolist()]
        misses = [f"×{figure(ratio)}" for ratio in (observed / predicted).tolist()]
    else:
        written = _alike(float(np.median(np.abs(observed - predicted))))
        predictions = [written(each) for each in predicted.tolist()]
        misses = [_signed(written(float(gap))) for gap in observed - predicted]
    named = [("Target", [targets[k] for k in which], False)] if len(targets) > 1 else []
    return [
        *named,
        ("Observed", [f"{each:,.12g}" for each in observed], True),
        ("Predicted", predictions, True),
        ("Residual", misses, True),
    ]


def _signed(text: str) -> str:
    return text if text.startswith("-") else f"+{text}"
