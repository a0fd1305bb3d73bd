"""A selection in words."""

from collections.abc import Callable

from tradeoff.base.errors import counted, listing
from tradeoff.base.words import number, percent, printable
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.error import WildCell
from tradeoff.present.summaries.selection import ChoiceSummary, Rival, SelectionSummary
from tradeoff.present.text.classes import decision_lines
from tradeoff.present.text.common import (
    MOST_NAMED,
    Section,
    capital,
    findings_section,
    joined,
    mean_loss_name,
    page,
)
from tradeoff.present.text.dates import date_lines
from tradeoff.present.text.diagnosis import diagnosis_sections, gain_sentence
from tradeoff.present.text.error import (
    MEND_WILD_CELL,
    error_lines,
    quoted,
    wild_cell_lines,
    wild_rows,
)
from tradeoff.present.text.model import check_sections, scale_words, target_words
from tradeoff.present.text.parameters import (
    asked_section,
    differences_section,
    formula_section,
    more_rows_sentences,
)

# Relative differences in error.
_TIED_WITH_BEST = 5e-5  # a chosen model that is closer to the best is said to have the lowest error
_SAME_ERROR = 5e-4  # a smaller one would print as 0.0%
_MANY_TIMES = 9  # from ten times the error, a ratio reads better than a percentage

_PRINTED_RUNNERS_UP = 3

_REASONS = {
    "constant": "None of {count} beats it by more than luck would.",
    "readable": "Of {count}, it is the simplest readable model that cannot be told from the best.",
    "blend": "Of {count}, no single model does clearly better than this mean of several.",
    "steps": "Of {count}, no smooth curve comes near it: the data seem to change in steps.",
    "decades": (
        "The target spans decades. Of {count}, those with a clearly lower RMSE miss its small "
        "values by far more, in percent."
    ),
    "best": "Of {count}, it is the best of its kind, and no readable model is as good.",
    "rule": "Of {count}, it is the simplest that cannot be told from the best.",
}


def selection_title(summary: SelectionSummary) -> str:
    problem, formula = summary.problem, summary.model.formula
    if formula and formula.leads:
        own, rows = formula.conditions, counted(problem.rows, "row")
        each = f" for each {own.column} ({counted(len(own.labels), 'condition')})" if own else ""
        return f"A curve of {target_words(problem)}{each}, fitted to {rows}."
    return (
        f"Predicting {target_words(problem)} from "
        f"{counted(len(problem.features), 'feature')} and {counted(problem.rows, 'row')}."
    )


def chosen_words(summary: SelectionSummary) -> str:
    return summary.choice.name + scale_words(summary.problem)


def _grounds(choice: ChoiceSummary, loss: Loss) -> str:
    how = "by" if choice.by_criterion else "in"
    count = f"{choice.candidates:,} candidates {how} {choice.validation}"
    gap, reason = choice.behind_best, choice.reason
    if gap is not None and gap >= _TIED_WITH_BEST:
        behind = f" (its {loss.label} is {percent(gap)} higher, which may be chance)."
        sentence = _REASONS[reason].format(count=count)
        return sentence[:-1] + behind if reason in ("rule", "readable") else sentence
    if reason == "steps":
        return _REASONS[reason].format(count=count)
    return f"It has the lowest error of {count}."


def _readable_instead(choice: ChoiceSummary, loss: Loss) -> str:
    """What a model that a person can read would cost, where the chosen one is none."""
    rival = choice.readable
    if choice.reason not in ("blend", "best", "steps") or not rival or rival.name == choice.name:
        return ""
    return f" The best model that a person can read is {rival.name}: {standing(rival, loss)}."


def why(summary: SelectionSummary) -> str:
    choice, loss = summary.choice, summary.problem.loss
    if choice.candidates == 1:
        return "It was the only candidate."
    reason = _grounds(choice, loss)
    if choice.families > 1 and choice.outer_folds:
        folds = counted(choice.outer_folds, "outer fold")
        reason += f" Its family won {choice.family_wins} of {folds}."
    return reason + _readable_instead(choice, loss)


def standing(rival: Rival, loss: Loss) -> str:
    gap = rival.error_change
    if gap is None:
        return "clearly worse"
    if abs(gap) < _SAME_ERROR:
        return f"the same {loss.label}"
    if gap > _MANY_TIMES:
        return f"{number(1 + gap, 2)} times the {loss.label}"
    but = "which rests on the largest rows" if rival.spans_decades else "too little to prefer it"
    direction = "higher" if gap > 0 else f"lower, {but}"
    return f"{loss.label} {percent(abs(gap))} {direction}"


def runners_up_section(summary: SelectionSummary) -> Section:
    rivals, loss = summary.choice.runners_up[:_PRINTED_RUNNERS_UP], summary.problem.loss
    return "Runners-up", [f"{rival.name}: {standing(rival, loss)}" for rival in rivals]


def why_no_split(cell: WildCell) -> str:
    return f"None: a split of the error would describe little but {wild_rows(cell)}."


def _diagnosis_sections(summary: SelectionSummary) -> list[Section]:
    if not summary.diagnosis:
        return []
    if summary.wild_cell:
        return [("Diagnosis", [why_no_split(summary.wild_cell)]), ("Next", [MEND_WILD_CELL])]
    return diagnosis_sections(summary.diagnosis)


def uncertain_sentence(summary: SelectionSummary, written: Callable[[str], str]) -> str:
    """Empty unless a large importance has a range that reaches 0."""
    names = [written(each.column) for each in summary.uncertain_importance[:MOST_NAMED]]
    return f"The importance of {joined(names)} is large but uncertain." if names else ""


def _importance_lines(summary: SelectionSummary) -> list[str]:
    if not summary.measured_importance:
        return []
    return list(
        filter(None, [_clear_sentence(summary), uncertain_sentence(summary, "'{}'".format)])
    )


def _clear_sentence(summary: SelectionSummary) -> str:
    if not (clear := [each for each in summary.measured_importance if each.is_clear]):
        return "No single column clearly raises the error when it is shuffled."
    named, loss = clear[:MOST_NAMED], summary.problem.loss
    more = f" and {len(clear) - len(named):,} more" if len(clear) > len(named) else ""
    if summary.error is None:
        rises = [f"'{column}' {number(rise.value)}" for column, rise in named]
        return f"Added to the {mean_loss_name(loss)} by shuffling: {', '.join(rises)}{more}."
    error = summary.error.mean_loss.value
    after = [f"'{column}' {number(loss.reported(error + rise.value))}" for column, rise in named]
    return f"{capital(loss.label)} with one column shuffled: {', '.join(after)}{more}."


def dates_section(summary: SelectionSummary) -> Section:
    lines = date_lines(summary.dates())
    if lines and not summary.calendar:
        lines.append(
            "To try weekday, season and hour too, name no family, or add .with_calendar() to one."
        )
    return "Dates", lines


def choice_note(summary: SelectionSummary) -> str:
    """The answer in one line, for while the diagnosis runs."""
    note = f"Chose {summary.choice.name}"
    if error := summary.error:
        note += f", with {summary.problem.loss.label} {number(quoted(error).value)} on {error.new}"
    return printable(f"{note}. Diagnosing it.")


def rows_lines(summary: SelectionSummary) -> list[str]:
    """Which rows of a sampled table did what."""
    if not (used := summary.rows_used):
        return []
    fitted = "all of them" if used.fitted == used.table else f"{used.fitted:,}"
    limit = ", as many as the effort allows" if used.rest > 1 else ""
    line = (
        f"Of {used.table:,} rows, it was chosen on {used.chosen:,}, and fitted to {fitted}{limit}."
    )
    if used.tested_fit == used.fitted:
        line += f" Another {used.tested:,} measured the error."
    elif used.tested_fit:
        line += (
            f" The error is that of the same model fitted to {used.tested_fit:,}, on "
            f"{used.tested:,} {'later ones' if summary.timed else 'others'}."
        )
    elif used.tested:
        line += " The error is from outer folds of the first sample, so it is of a smaller fit."
    counting = any(finding.code != "family-skipped" for finding in summary.findings)
    lines = [line + " Findings count the cells of a sample." * counting]
    if gain := summary.rest_gain:
        assert summary.diagnosis
        furthest, units = max(summary.diagnosis.forecasts()), f"{summary.diagnosis.units.name}s"
        more = f"Using all the {units}"
        if used.rest > furthest:
            more = f"The forecast reaches only to {furthest:.0f} times the {units}, which"
        lines.append(gain_sentence(more, gain, summary.problem.loss.label))
    if used.rare:
        lines.append(
            f"More than their share of the rows of {listing(used.rare)} were drawn. Weights undo "
            "that in the fit, the error and the shares, but not in counts of rows."
        )
    return lines


def more_rows_section(summary: SelectionSummary) -> Section:
    return "More rows", more_rows_sentences(summary.narrowings()) if summary.parameters_lead else []


def selection_text(summary: SelectionSummary) -> str:
    """A curve that the user named has all that concerns its parameters before its error."""
    formula, checks = summary.model.formula, check_sections(summary.model.checks)
    errors = [
        ("Why", [why(summary)]),
        ("Decision", decision_lines(summary.problem)),
        ("Error", error_lines(summary.error)),
    ]
    sections = [
        ("Check", wild_cell_lines(summary.error)),
        ("Model", [chosen_words(summary)]),
        ("Rows", rows_lines(summary)),
        formula_section(formula, summary.problem.loss),
        asked_section(summary.asked),
        differences_section(formula),
        more_rows_section(summary),
        *(checks + errors if summary.parameters_lead else errors + checks),
        ("Matters", [] if formula and formula.conditions else _importance_lines(summary)),
        dates_section(summary),
        *_diagnosis_sections(summary),
        runners_up_section(summary),
        findings_section(summary.findings),
    ]
    return page(selection_title(summary), sections)
