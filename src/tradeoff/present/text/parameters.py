"""A formula's parameters in words: their table, their differences, and what more rows would do."""

import math
import statistics
from collections.abc import Sequence

from tradeoff.base.errors import listing
from tradeoff.base.estimate import SIGNIFICANT, Estimate
from tradeoff.base.words import p_value, percent, setting
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.parameters import (
    Asked,
    Conditions,
    Narrowing,
    ShortFormula,
    is_open,
)
from tradeoff.present.text.common import Section, aligned, joined, span

Columns = dict[str, list[str]]  # a table as text, by heading

_DIGITS = 6  # of a parameter, or more where its standard error is smaller still
_END_DIGITS = 4  # of an interval's ends, or more where it is narrower still
_FLOAT_DIGITS = 15
_NO_NOISE = (
    "There are no intervals or tests. They need independent rows, so no groups or time, and more "
    "rows than parameters."
)


def _written(value: float, error: float | None, least: int) -> str:
    """To the first digit of its error at least."""
    known = 0
    if error and abs(value) > error:
        known = math.ceil(math.log10(abs(value)) - math.log10(error)) + 1
    return f"{value:.{min(max(least, known), _FLOAT_DIGITS)}g}"


def interval_words(estimate: Estimate) -> str:
    width = None if is_open(estimate) else (estimate.high - estimate.low) / 10
    return span(estimate, lambda end: _written(end, width, _END_DIGITS))


def _with_targets(columns: Columns, targets: list[str]) -> Columns:
    return {"target": targets} | columns if len(set(targets)) > 1 else columns


def label_count(columns: Columns) -> int:
    """How many leading columns hold names."""
    return sum(name in columns for name in ("target", "parameter", "formula", "condition"))


def parameter_columns(formula: ShortFormula) -> Columns:
    rows = formula.parameters
    columns = {
        "parameter": [row.name for row in rows],
        "value": [_written(row.value, row.standard_error, _DIGITS) for row in rows],
    }
    errors = [row.standard_error for row in rows]
    if any(error is not None for error in errors):
        columns["standard error"] = ["none" if e is None else f"{e:.4g}" for e in errors]
    ends = [
        Estimate(row.value, row.low, row.high)
        for row in rows
        if row.low is not None and row.high is not None
    ]
    if ends:
        columns["90% interval"] = [
            "-" if row.standard_error == 0 else "* " * row.is_outside + interval_words(own)
            for own, row in zip(ends, rows, strict=True)
        ]
    return _with_targets(columns, [row.target for row in rows])


def outside_lines(formula: ShortFormula) -> list[str]:
    """What the marks in the table of the parameters mean, if it has any."""
    if not any(row.is_outside for row in formula.parameters):
        return []
    return [
        "A * marks an interval that leaves out its value: sharing has moved the value, and the "
        "interval does not assume it. For each condition's own values, share nothing "
        "(--share none)."
    ]


def parameter_caveats(formula: ShortFormula, loss: Loss) -> list[str]:
    """What the table of the parameters takes on trust."""
    caveats, conditions = [], formula.conditions
    if not any(row.standard_error for row in formula.parameters):
        untested = formula.leads and all(row.low is None for row in formula.parameters)
        return [_NO_NOISE] * untested
    if conditions and conditions.shared and conditions.differences:
        shared = joined(conditions.shared)
        caveats.append(
            f"Sharing {shared} was chosen from these rows, so to be safe a condition's own "
            "intervals do not assume it. If you know that it holds, give shared= (--share)."
            if conditions.chosen
            else f"The intervals take {shared} to be the same in all conditions."
        )
    if loss.name == "poisson":
        caveats.append(
            "The standard errors and intervals assume that a count's variance is its mean. If the "
            "counts scatter more, as a deviance well above 1 shows, they are too small."
        )
    return caveats


def _table(columns: Columns) -> list[str]:
    return aligned(columns, label_count(columns))


def formula_section(formula: ShortFormula | None, loss: Loss) -> Section:
    if not formula:
        return "Formula", []
    table = _table(parameter_columns(formula))
    return "Formula", [
        formula.text,
        *outside_lines(formula),
        *table,
        *parameter_caveats(formula, loss),
    ]


def asked_columns(asked: Sequence[Asked]) -> Columns:
    columns = {"formula": [each.expression for each in asked]}
    if any(each.condition for each in asked):
        columns["condition"] = [each.condition for each in asked]
    columns["value"] = [f"{each.estimate.value:.{_DIGITS}g}" for each in asked]
    heading = f"{setting(100 * asked[0].level, _DIGITS)}% interval"
    columns[heading] = [interval_words(each.estimate) for each in asked]
    return _with_targets(columns, [each.target for each in asked])


def asked_section(asked: Sequence[Asked]) -> Section:
    return "Estimates", _table(asked_columns(asked)) if asked else []


def difference_columns(conditions: Conditions) -> Columns:
    def figure(value: float, text: str) -> str:
        return text if math.isfinite(value) else "-"

    tests = conditions.differences
    columns = {
        "parameter": [each.parameter for each in tests],
        "F": [figure(each.f, setting(each.f, 4)) for each in tests],
        "df": [f"{each.df:,.0f} and {each.residual_df:,.0f}".replace("inf", "∞") for each in tests],
        "p": [figure(each.p, p_value(each.p)) for each in tests],
    }
    return _with_targets(columns, [each.target for each in tests])


def differing(conditions: Conditions) -> tuple[str, str]:
    """The parameters in which a difference shows, and those in which none does."""
    tests = [each for each in conditions.differences if math.isfinite(each.p)]
    clear = list(dict.fromkeys(each.parameter for each in tests if each.p < SIGNIFICANT))
    rest = dict.fromkeys(each.parameter for each in tests if each.parameter not in clear)
    return joined(clear), joined(list(rest))


def differences_sentence(conditions: Conditions) -> str:
    clear, rest = differing(conditions)
    sentences = [f"The conditions differ in {clear} (p < {SIGNIFICANT})."] if clear else []
    doubtful = [each.parameter for each in conditions.differences if each.p < SIGNIFICANT]
    if both := joined([name for name in conditions.shared if name in doubtful]):
        sentences.append(
            f"The model shares {both} all the same, since that predicts about as well."
            if conditions.chosen
            else f"That speaks against sharing {both}."
        )
    if rest:
        sentences.append(f"No difference shows in {rest}, which does not prove that there is none.")
    return " ".join(sentences) or "These rows leave nothing to test a difference with."


def differences_section(formula: ShortFormula | None) -> Section:
    if not (formula and formula.conditions and formula.conditions.differences):
        return "Differences", []
    table = _table(difference_columns(formula.conditions))
    return "Differences", [differences_sentence(formula.conditions), *table]


def typical_narrowing(narrowings: Sequence[Narrowing]) -> float | None:
    """The median share of its width that a closed interval would lose."""
    ratios = [
        (later.high - later.low) / (today.high - today.low)
        for *_, today, later in narrowings
        if not is_open(today)
    ]
    return 1 - statistics.median(ratios) if ratios else None


def more_rows_sentences(narrowings: Sequence[Narrowing]) -> list[str]:
    """The example is a parameter of middling precision, if possible one that shapes the curve."""

    def looseness(each: Narrowing) -> float:
        return abs(each.today.high - each.today.low) / abs(each.today.value or 1)

    sentences = []
    if closed := [each for each in narrowings if not is_open(each.later)]:
        ranked = sorted(closed, key=looseness)
        shaping = [each for each in ranked if each.shapes] or ranked
        name, _, today, later = shaping[len(shaping) // 2]
        share = typical_narrowing(closed)
        gain = (
            "close an open interval"
            if share is None
            else f"narrow the intervals by about {percent(share)}"
        )
        sentences.append(
            f"Four times the rows, at the same levels, would {gain}. That of {name} would be about "
            f"{interval_words(later)}, where it is now {interval_words(today)}."
        )
    if still := [each.name for each in narrowings if is_open(each.later)]:
        sentences.append(
            f"Even with four times the replicates, {listing(still)} would have no limit on one "
            "side. That takes a wider range of levels, or fixing a parameter that you know."
        )
    return sentences
