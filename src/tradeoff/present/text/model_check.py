"""A model's check on later rows in words."""

from collections.abc import Callable

from tradeoff.base.errors import counted, listing
from tradeoff.base.estimate import mapped
from tradeoff.base.findings import Finding
from tradeoff.base.words import number, percent
from tradeoff.present.summaries.model_check import CheckedError, CheckSummary, Growth, Lean
from tradeoff.present.text.classes import recall_sentence
from tradeoff.present.text.common import (
    MOST_NAMED,
    Section,
    capital,
    findings_section,
    near_whole,
    page,
    span,
)

_ALARMS = "error-grew", "drift", "inputs-shifted"  # the sections say these already
_WIDE = 1.25  # a ratio's range that reaches higher leaves room for a rise that matters
_SLIGHT = 0.03  # intervals from a few hundred rows may miss their level by this much
_MANY_TIMES = 3  # from here a ratio reads better than a percentage
# Beside the quoted error.
_OTHER_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "cost": ("Cost of a row", number),
    "accuracy": ("Accuracy", near_whole),
    "auc": ("AUC", "{:.3f}".format),
    "mae": ("Mean absolute error", number),
}


def check_title(summary: CheckSummary) -> str:
    problem = summary.problem
    rows = counted(problem.rows, "row") + ("" if summary.error else " without the target")
    return f"Checking {summary.name} for {', '.join(problem.targets)} on {rows}."


def advice(summary: CheckSummary) -> tuple[str, str]:
    """A few words, and the reason."""
    error = summary.error
    if not error:
        if summary.shifted:
            return "Get the targets.", "The inputs shifted, and only they show if the error grew."
        if not summary.compared:
            return "These rows cannot tell.", "No column can be compared with training."
        return "Keep the model for now.", "No column clearly shifted. Only targets show its error."
    if error.growth and error.growth.grew:
        cause = "No column clearly shifted, so look for a change in the target."
        if summary.shifted:
            cause = "Rule out a fault in the columns that shifted, then add rows like these."
        return (
            "Refit the model.",
            f"{_what_grew(error.growth)} {cause if summary.compared else ''}".strip(),
        )
    if summary.verdict == "refit":
        return "Refit the model.", "Its predictions keep missing on one side."
    if not error.growth:
        return "There is no promise to compare with.", (
            "Only the model that select chose, with outer folds, has one; from release 0.3.0."
        )
    reason = "Its error has held, as far as these rows show"
    if error.growth.quoted.low > 1:
        reason = "Its error looks higher, but not enough for an alarm. Check again with more rows"
    elif error.growth.quoted.high > _WIDE:
        reason += f". They leave room for {_change(error.growth.quoted.high)}"
    return "Keep the model.", reason + (
        ". Watch the columns that shifted." if summary.shifted else "."
    )


def _what_grew(growth: Growth) -> str:
    if growth.by_quoted:
        return "Its error grew."
    if not growth.by_typical:
        return "It tells the classes apart less well."
    return f"Its error grew for {_typical(growth)}."


def _typical(growth: Growth) -> str:
    return f"a typical row's '{growth.target}'" if growth.target else "a typical row"


def _change(ratio: float) -> str:
    if ratio >= _MANY_TIMES:
        return f"{number(ratio, 2)} times the error"
    return f"{percent(ratio - 1)} more error"


def error_name(summary: CheckSummary) -> str:
    name = f"{'weighted ' * summary.weighted}{summary.problem.loss.label}"
    return f"{name} of the logarithm" if summary.problem.log_y else name


def growth_sentence(summary: CheckSummary, growth: Growth) -> str:
    """With a typical row's too, if only that is clearly higher."""
    quoted, typical = growth.quoted, growth.typical
    sentence = f"The {error_name(summary)} is {number(quoted.value)} times the promised one"
    sentence += f" (90% range {span(quoted)})."
    if growth.by_typical and not growth.by_quoted:
        sentence += (
            f" For {_typical(growth)}, the factor is {number(typical.value)} ({span(typical)})."
        )
    if growth.by_ranking:
        sentence += " The AUC is clearly lower."
    return sentence


def lean_sentence(summary: CheckSummary, lean: Lean) -> str:
    when = ""
    if lean.stretch and summary.timeline:
        first, last = map(summary.timeline.words, lean.stretch)
        when = f", from {first} on" if lean.lasts else f", from {first} to {last}, but no longer"
    return (
        f"The predictions of {lean.quantity} ran too {'low' if lean.miss > 0 else 'high'}, by "
        f"{number(abs(lean.miss))} on average{when}."
    )


def shift_sentences(summary: CheckSummary) -> list[str]:
    shifted = summary.shifted
    lines = [
        f"'{each.column}' is {each.cells} in {each.now:.0%} of the rows, against "
        f"{each.training:.0%} in training."
        for each in shifted[:MOST_NAMED]
    ]
    if rest := shifted[MOST_NAMED:]:
        lines.append(f"Also shifted: {listing(each.column for each in rest)}.")
    return lines


def _error_lines(summary: CheckSummary, error: CheckedError) -> list[str]:
    loss = summary.problem.loss
    now = mapped(error.mean_loss, loss.reported)
    line = f"{capital(error_name(summary))} {number(now.value)} (90% range {span(now)})"
    if summary.promised and error.growth:
        promised = mapped(summary.promised, loss.reported)
        line += f", against the promised {number(promised.value)} ({span(promised)})"
        lines = [f"{line}. {growth_sentence(summary, error.growth)}"]
    else:
        lines = [f"{line}."]
    for key, (name, written) in _OTHER_MEASURES.items():
        if own := error.metrics.get(key):
            before = summary.promised_metrics.get(key)
            against = (
                f", against {written(before.value)} ({span(before, written)})" if before else ""
            )
            lines.append(f"{name} {written(own.value)} ({span(own, written)}){against}.")
    return [*lines, recall_sentence(error.classes)] if error.classes else lines


def _coverage_lines(error: CheckedError) -> list[str]:
    if not (share := error.coverage):
        return []
    verdict = ", which is too few" if share.high < error.level - _SLIGHT else ""
    return [
        f"The {error.level:.0%} intervals hold {share.value:.0%} of the targets "
        f"({span(share, '{:.0%}'.format)}){verdict}."
    ]


def _input_lines(summary: CheckSummary) -> list[str]:
    lines = shift_sentences(summary)
    if summary.compared and not lines:
        lines = [f"No clear shift in the {counted(len(summary.compared), 'column')} compared."]
    if summary.extrapolated:
        unlike = sorted((each for each in summary.shifts if each.outside), key=lambda s: -s.outside)
        named = [f"'{each.column}' {percent(each.outside)}" for each in unlike[:MOST_NAMED]]
        which = f": {', '.join(named)}{' and more' if unlike[MOST_NAMED:] else ''}" if named else ""
        share = percent(summary.extrapolated)
        lines.append(f"In {share} of the rows, a cell lies outside the training data{which}.")
    return lines or ["All cells lie within the training data."]


def check_sections(summary: CheckSummary) -> list[Section]:
    """All but the verdict."""
    sections = []
    if error := summary.error:
        drift = lean_sentence(summary, error.lean) if error.lean else "No lasting one-sided error."
        sections = [
            ("Error", _error_lines(summary, error)),
            ("Intervals", _coverage_lines(error)),
            ("Drift", [drift]),
        ]
    return [*sections, ("Inputs", _input_lines(summary))]


def other_findings(summary: CheckSummary) -> list[Finding]:
    return [each for each in summary.findings if each.code not in _ALARMS]


def check_text(summary: CheckSummary) -> str:
    codes = "".join(f" [{each.code}]" for each in summary.findings if each.code in _ALARMS)
    verdict = "Verdict", [" ".join(advice(summary)) + codes]
    sections = [verdict, *check_sections(summary), findings_section(other_findings(summary))]
    return page(check_title(summary), sections)
