"""A diagnosis in plain words, which claim no more than its ranges support."""

import math

from tradeoff.base.errors import counted
from tradeoff.base.estimate import Estimate
from tradeoff.base.words import number, percent, setting
from tradeoff.present.summaries.diagnosis import DiagnosisSummary, Parts
from tradeoff.present.text.common import (
    Section,
    findings_section,
    finite,
    loss_name,
    mean_loss_name,
    page,
)
from tradeoff.present.text.shares import shares

_PROOFS = {
    "given": "The noise is as you gave it.",
    "repeated inputs": "The noise is measured, from rows with the same inputs.",
}
_ABOUT_EQUAL = 0.8  # the ratio of two shares from which neither is said to lead
_LEAST_PROOF = 10  # the percentage of the error from which a proof of noise is worth stating
_CHECK_EXACT = "Check that the target is not computed from the features."
_CAUSES = {
    "bias": "The excess is bias: the model misses something there.",
    "variance": "The excess is variance: the fit is unsteady there.",
    "noise": "The excess looks like noise: nothing tried did much better there.",
    "drift": "The excess is drift: the forecasts there miss on one side for a long time.",
    "unclear": "The cause of the excess is unclear.",
}


def noise_sentence(parts: Parts) -> str:
    """Whether the noise is proven or estimated."""
    if parts.noise_method in _PROOFS:
        return _PROOFS[parts.noise_method]
    if (least := math.floor(100 * parts.proven_noise / parts.risk.value)) >= _LEAST_PROOF:
        return f"Rows with the same inputs prove {least}% to be noise; the rest is an estimate."
    return "The noise is an estimate from experience with other tables, not a proof."


def _range(low: int, high: int, word: str = "") -> str:
    return f" ({word}{low} to {high}%)" if low < high else ""


def shares_sentence(parts: Parts) -> str:
    bias2, variance, noise = shares(parts)
    span = _range(noise.low, noise.high, "range ")
    return (
        f"The {loss_name(parts.loss)} is about {bias2.percent}% {bias2.name}, "
        f"{variance.percent}% variance and {noise.percent}% noise{span}."
    )


def floor_sentence(parts: Parts) -> str:
    """How low the error could go."""
    noise, loss = parts.shares["noise"], parts.loss
    value, least, most = (
        round(100 * (1 - loss.reported(end))) for end in (noise.value, noise.high, noise.low)
    )
    if not value:
        return f"No model of these columns would lower the {loss.label} by over {most or 1}%."
    gain = f"about {value}% lower {loss.label}{_range(least, most)}"
    return f"At best, a model of these columns would have {gain}."


def forecast_sentence(summary: DiagnosisSummary, error_name: str = "") -> str:
    """`error_name` stands in place of the loss's label."""
    if not (gain := summary.fourfold_gain):
        return "No forecast: further rows would come from another time."
    more = f"Four times the {summary.units.name}s"
    return gain_sentence(more, gain, error_name or summary.parts.loss.label)


def gain_sentence(more: str, gain: Estimate, error_name: str) -> str:
    value, least, most = (round(100 * end) for end in (gain.value, gain.low, gain.high))
    more = f"{more} would lower the {error_name} by"
    if value < 1:
        return f"{more} {max(most, 1)}% at most."
    return f"{more} about {value}%{_range(least, most)}."


def scope_sentence(summary: DiagnosisSummary) -> str:
    if summary.chosen:
        return "The forecast assumes that you choose again with the new rows."
    return "The forecast holds this model fixed."


def verdict_sentence(summary: DiagnosisSummary) -> str:
    units = summary.units
    if summary.exact:
        return "The model is exact on held-out rows, up to rounding: there is no error to split."
    if summary.verdict == "unclear":
        if summary.timed:
            return "Unclear: over time, drift cannot be told from bias, variance or noise."
        if units.few:
            return f"Unclear: {counted(units.count, units.name)} are too few to tell."
        return "Unclear: these rows cannot tell whether the model has much bias."
    lesser, greater = sorted(summary.parts.shares[part].value for part in ("bias2", "variance"))
    if summary.verdict != "noise" and lesser > _ABOUT_EQUAL * greater:
        return "About as much bias as variance: the model misses structure, and is unsteady."
    return {
        "bias": "More bias than variance: the model misses structure that is in the data.",
        "variance": "More variance than bias: the fit depends on the luck of its sample.",
        "noise": "Mostly noise: these columns cannot tell much more.",
    }[summary.verdict]


def remarks(summary: DiagnosisSummary) -> list[str]:
    """The advice that has no rank. New features come up once little but noise is left."""
    noisy, found = summary.verdict == "noise", []
    if not summary.ranked_actions:
        keep = "Keep this model: no other" if noisy else "No other model"
        found.append(f"{keep} that was tried did clearly better.")
    if noisy or not (summary.ranked_actions or summary.timed):
        found += [each.text for each in summary.bounded_actions]
    return found


def advice_paragraph(summary: DiagnosisSummary) -> str:
    if summary.exact:
        return _CHECK_EXACT
    return " ".join([*(each.text for each in summary.ranked_actions), *remarks(summary)])


def _next_paragraphs(summary: DiagnosisSummary) -> list[str]:
    if summary.exact:
        return [_CHECK_EXACT]
    paragraphs = [f"{rank}. {each.text}" for rank, each in enumerate(summary.ranked_actions, 1)]
    if unranked := remarks(summary):
        paragraphs.append(" ".join(unranked))
    if not (summary.timed or any(each.action == "rows" for each in summary.actions)):
        paragraphs.append(forecast_sentence(summary))
    return paragraphs


def segment_lines(summary: DiagnosisSummary) -> list[str]:
    whole = "the rows' weight" if summary.weighted else "the rows"
    return [
        f"{each.name}: {percent(each.row_share)} of {whole}, "
        f"{percent(each.error_share)} of the error. {_CAUSES[each.cause]}"
        for each in summary.segments
    ]


def _times(ratio: Estimate) -> str:
    if not math.isfinite(ratio.value):
        return "infinitely many times"
    value, low, high = (setting(finite(end), 2) for end in (ratio.value, ratio.low, ratio.high))
    return f"{value} times ({low} to {high})"


def time_lines(summary: DiagnosisSummary) -> list[str]:
    if not summary.baselines or summary.exact:
        return []
    against = [
        f"{_times(each.ratio)} that of repeating {each.repeats}" for each in summary.baselines
    ]
    lines = [f"The model's {mean_loss_name(summary.parts.loss)} is {', and '.join(against)}."]
    if summary.flattered:
        lines[0] += " These splits also chose the model, so it will do worse than this."
    if horizon := summary.horizon:
        lines.append(
            f"It {'grows' if horizon.grows else 'shows no clear growth'} with the horizon: "
            f"looking up to {horizon.ahead} ahead, the far half has "
            f"{_times(horizon.ratio)} the error of the near half."
        )
    return lines


def diagnosis_sections(summary: DiagnosisSummary) -> list[Section]:
    """In shares only, so that a selection's summary has a single figure for the error."""
    split, advice = [verdict_sentence(summary)], _next_paragraphs(summary)
    if summary.has_shares:
        parts = summary.parts
        split += [shares_sentence(parts), floor_sentence(parts), noise_sentence(parts)]
    return [
        ("Diagnosis", split),
        ("Next", advice),
        ("Where", segment_lines(summary)),
        ("Over time", time_lines(summary)),
    ]


def risk_section(summary: DiagnosisSummary) -> Section:
    risk, loss = summary.parts.risk, summary.parts.loss
    rmse = "" if loss.linked else f", or RMSE {number(math.sqrt(risk.value))}"
    rows = "the rows that chose this model, which flatter it" if summary.flattered else "new data"
    return "Risk", [
        f"Mean {loss_name(loss)} {number(risk.value)} on {rows} (90% range "
        f"{number(risk.low)} to {number(finite(risk.high))}){rmse}."
    ]


def diagnosis_title(summary: DiagnosisSummary) -> str:
    return f"{summary.name} on {counted(summary.rows, 'row')}."


def diagnosis_text(summary: DiagnosisSummary) -> str:
    sections = [risk_section(summary), *diagnosis_sections(summary)]
    return page(diagnosis_title(summary), [*sections, findings_section(summary.findings)])
