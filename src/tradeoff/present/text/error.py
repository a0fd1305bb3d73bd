"""The error on new rows in words."""

import math
from typing import Literal

from tradeoff.base.estimate import Estimate, mapped
from tradeoff.base.words import number, percent
from tradeoff.losses.squared import SQUARED
from tradeoff.present.summaries.error import (
    ErrorSummary,
    SquaredErrors,
    WildCell,
)
from tradeoff.present.text.classes import against_guess, class_lines
from tradeoff.present.text.common import MEASURED, MOST_NAMED, capital, loss_name, near_whole, span

_MOST_LOG_AS_PERCENT = 0.4  # there the error is 49% upwards but only 33% downwards
_MOST_LOG = 700  # whose exponential is still a float

MEND_WILD_CELL = "Correct or empty that cell, and run this again."


def relative_error(log_error: float) -> str:
    """An error in the natural logarithm as a percentage or, if large, as a factor."""
    if log_error < _MOST_LOG_AS_PERCENT:
        return percent(math.expm1(log_error))
    return f"a factor of {number(math.exp(min(log_error, _MOST_LOG)), 2)}"


def _r2(r2: float) -> str:
    """Near 1, with enough decimals to show how far from 1 it is."""
    places = 2 if r2 < 0.99 else min(2 - math.floor(math.log10(max(1 - r2, 1e-9))), 9)
    return f"{r2:z.{places}f}"


def of_hundred(hundredths: float) -> str:
    return percent(hundredths / 100)


def quoted(error: ErrorSummary) -> Estimate:
    """The mean loss in the form that people quote, such as the RMSE."""
    return mapped(error.mean_loss, error.problem.loss.reported)


def wild_rows(cell: WildCell) -> str:
    return "those rows" if cell.other_rows else "that row"


def _with_and_without(error: ErrorSummary, cell: WildCell) -> tuple[str, str]:
    without = error.problem.loss.reported(cell.error_without)
    return f"{number(quoted(error).value)} with {wild_rows(cell)}", f"{number(without)} without"


def wild_cell_lines(error: ErrorSummary | None) -> list[str]:
    """The cell whose row makes up much of the error, if there is one."""
    if not error or not (cell := error.wild_cell):
        return []
    others = ", ".join(f"row {row:,}" for row in cell.other_rows)
    also = f" There is such a cell in {others} too." if others else ""
    amount = "99% or more" if cell.share > 0.99 else f"{cell.share:.0%}"
    loss, (with_it, without) = error.problem.loss, _with_and_without(error, cell)
    return [
        f"Row {cell.row:,} has {cell.value} in '{cell.column}', far from the rest of that "
        f"column.{also} Of the {loss_name(loss)}, {amount} comes from {wild_rows(cell)}.",
        f"{capital(loss.label)} is {with_it}, and {without}. Both come from fits that such a cell "
        "may have bent.",
    ]


def miss_measure(error: ErrorSummary) -> Literal["ratio", "percent", "absolute", "loss"]:
    """The figure that leads for numbers. Where errors grow with the target, it is relative."""
    problem = error.problem
    if len(problem.targets) == 1:
        if problem.log_y:
            return "ratio"
        if problem.weight_rule and "median_percent_error" in error.metrics:
            return "percent"
    return "loss" if problem.loss == SQUARED else "absolute"


def headline(error: ErrorSummary) -> str:
    """The error on new rows in a few words."""
    if cell := error.wild_cell:
        return f"{capital(error.problem.loss.label)} {', '.join(_with_and_without(error, cell))}"
    if error.classes:
        return capital(" ".join(against_guess(error, error.classes)))
    return _typical_miss(error) + no_better_than_guess(error)


def _typical_miss(error: ErrorSummary) -> str:
    measure, metrics, loss = miss_measure(error), error.metrics, error.problem.loss
    if measure == "ratio":
        return f"Typically off by {relative_error(metrics['rmse'].value)}"
    if measure == "absolute":
        return f"Off by {number(metrics['mae'].value)} on average"
    if error.problem.weight_rule and (typical := metrics.get("median_percent_error")):
        return f"Typically off by {of_hundred(typical.value)}"  # the RMSE is of precise rows
    figure = number(quoted(error).value)
    return f"Typically off by {figure}" if loss == SQUARED else f"{capital(loss.label)} {figure}"


def no_better_than_guess(error: ErrorSummary) -> str:
    """Words to follow the size of the misses, if a constant's are about as large."""
    explained = error.metrics.get("deviance_explained") or error.metrics.get("r2")
    if not explained or explained.low > 0:
        return ""
    how = "not clearly better" if explained.value > 0 else "no better"
    guess = "one rate for all rows" if error.problem.exposure else "guessing the average"
    return f", {how} than {guess}"


def error_lines(error: ErrorSummary | None) -> list[str]:
    if error is None:
        return ["Not estimated: the winner's own score flatters it, and no outer folds were run."]
    ahead = [f"The tests looked up to {error.ahead} ahead."] if error.ahead else []
    if error.classes:
        return class_lines(error, error.classes) + ahead
    assert error.squared
    linked = error.problem.loss.linked
    lines = _deviance_lines(error) if linked else _squared_lines(error, error.squared)
    return [*lines, _absolute_line(error), *_target_lines(error), *ahead]


def _on_new_rows(error: ErrorSummary) -> str:
    """Words to follow the quoted error."""
    pooled = ", for the targets together" if len(error.problem.targets) > 1 else ""
    return f"on {error.new}{pooled} (90% range {span(quoted(error))}), {MEASURED}."


def _deviance_lines(error: ErrorSummary) -> list[str]:
    label = capital(error.problem.loss.label)
    lines = [f"{label} {number(quoted(error).value)} {_on_new_rows(error)}"]
    if (explained := error.metrics.get("deviance_explained")) and not error.wild_cell:
        guess = "one rate for all rows" if error.problem.exposure else "the mean"
        lines.append(
            f"Deviance explained {near_whole(explained.value)} ({span(explained, near_whole)}) "
            f"against predicting {guess}, which has {number(error.baseline)}."
        )
    return lines


def _squared_lines(error: ErrorSummary, squared: SquaredErrors) -> list[str]:
    loss, value = error.problem.loss, quoted(error).value
    scale = " in the logarithm" if error.problem.log_y else ""
    label = f"Weighted {loss.label}" if error.weighted else capital(loss.label)
    lines = [f"{label} {number(value)}{scale} {_on_new_rows(error)}"]
    if miss_measure(error) == "ratio":
        lines[0] += f" A prediction is a median, and is typically off by {relative_error(value)}."
    if loss != SQUARED:
        lines.append(f"RMSE {number(squared.rmse.value)} on the same rows.")
    if squared.r2 is not None and not error.wild_cell:
        lines.append(
            f"R² {_r2(squared.r2)}{scale} against predicting the mean, which has RMSE "
            f"{number(squared.baseline_rmse)}."
        )
        if squared.r2 < -0.5 and error.choices_differ:
            lines.append(
                "The outer folds chose differently; one bad choice can make such an error."
            )
    return lines


def _absolute_line(error: ErrorSummary) -> str:
    """The measures that a few large errors sway less than they do the RMSE."""
    line = f"Mean absolute error {number(error.metrics['mae'].value)}"
    if error.problem.log_y:
        line += " in the logarithm"
    if typical := error.metrics.get("median_percent_error"):
        line += f"; half the predictions are within {of_hundred(typical.value)}"
    return line + "."


def _target_lines(error: ErrorSummary) -> list[str]:
    lines = []
    for name, own in error.by_target.items():
        figures = [f"deviance {number(own['deviance'].value)}"] if "deviance" in own else []
        figures += [f"RMSE {number(own['rmse'].value)}"]
        figures += [f"mean absolute error {number(own['mae'].value)}"]
        if "r2" in own:
            figures.append(f"R² {_r2(own['r2'].value)}")
        lines.append(f"'{name}': {', '.join(figures)}.")
    if len(lines) > MOST_NAMED:
        lines[MOST_NAMED:] = [f"The other {len(lines) - MOST_NAMED:,} are in the report."]
    return lines
