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
    part_names,
)
from tradeoff.present.text.shares import noise_is_known, of_risk, shares

_NOISE_METHODS = {
    "given": "The noise is as you gave it.",
    "repeated inputs": "The noise is measured from rows with the same inputs.",
    "own": "The noise is the model's error less its variance, as no reference model showed less.",
}
_CONFIRMED = " Rows with the same inputs confirm it."
_CHECK_EXACT = "Check that the target is not computed from the features."
_CAUSES = {
    "bias": "The excess is bias: the model misses something there.",
    "variance": "The excess is variance: the fit is unsteady there.",
    "noise": "The excess looks like noise: nothing tried did much better there.",
    "drift": "The excess is drift: the forecasts there miss on one side for a long time.",
    "unclear": "The cause of the excess is unclear.",
}


def noise_sentence(parts: Parts) -> str:
    method = parts.noise_method
    general = f"The noise is what a {method} reference model could not predict."
    sentence = _NOISE_METHODS.get(method, general)
    if noise_is_known(parts):
        confirmed = "" if method in ("given", "repeated inputs") else _CONFIRMED
        return f"{sentence}{confirmed}"
    if parts.noise.low == 0:
        return f"{sentence} Any of it may be structure that no model here can learn."
    least = math.floor(100 * of_risk(parts, parts.noise.low))
    amount = f"at least {least}%" if least else "some"
    return (
        f"{sentence} Replicates show that {amount} of the error is noise; the rest of the noise "
        "may be structure that no model here can learn."
    )


def shares_sentence(parts: Parts) -> str:
    found = shares(parts)
    if found[0].part == "any":
        return "The parts of the error are too uncertain to be given shares."
    amounts = ", ".join(f"{share.name} {share.amount}" for share in found)
    sentence = f"Of the {loss_name(parts.loss)}: {amounts}."
    if any(share.part in ("bias2", "either") for share in found):
        return sentence
    return f"{sentence} No {part_names(parts.loss)['bias2']} is proven."


def forecast_sentence(summary: DiagnosisSummary, error_name: str = "") -> str:
    """`error_name` stands in place of the loss's label."""
    if not (gain := summary.fourfold_gain):
        return "No forecast: further rows would come from another time."
    value, least, most = (round(100 * end) for end in (gain.value, gain.low, gain.high))
    error_name = error_name or summary.parts.loss.label
    more = f"Four times the {summary.units.name}s would lower the {error_name} by"
    if most <= 1:
        return f"{more} 1% at most."
    return f"{more} about {value}% ({least} to {most}%)."


def scope_sentence(summary: DiagnosisSummary) -> str:
    if summary.chooses_again:
        return "The forecast assumes that you choose again with the new rows."
    return "The forecast holds this model fixed."


def verdict_sentence(summary: DiagnosisSummary) -> str:
    units, parts = summary.units, summary.parts
    if summary.exact:
        return "The model is exact on held-out rows, up to rounding: there is no error to split."
    if summary.verdict == "unclear":
        if summary.timed:
            return "Unclear: over time, drift cannot be told from bias, variance or noise."
        if units.few:
            return f"Unclear: {counted(units.count, units.name)} are too few to tell."
        return "Unclear: neither bias nor variance is clearly the larger."
    if summary.verdict == "bias" and parts.bias2.low <= parts.variance.value:
        likely = round(100 * of_risk(parts, parts.bias2.value))
        return (
            "Bias probably exceeds variance: the model misses structure that is in the data. That "
            f"is likely {likely}% of the error, though less is proven."
        )
    return {
        "bias": "Bias exceeds variance: the model misses structure that is in the data.",
        "variance": "Variance exceeds any bias we could detect: the fit depends on its sample.",
        "noise": "The error looks mostly like noise, and no reference model did clearly better.",
    }[summary.verdict]


def no_better_model(summary: DiagnosisSummary) -> list[str]:
    """A sentence that says so, if no action changes the model."""
    if any(each.basis == "measured" for each in summary.actions):
        return []
    return ["Keep this model: no other that was tried did clearly better."]


def advice_paragraph(summary: DiagnosisSummary) -> str:
    if summary.exact:
        return _CHECK_EXACT
    return " ".join([*no_better_model(summary), *(each.text for each in summary.actions)])


def _next_paragraphs(summary: DiagnosisSummary) -> list[str]:
    """The actions by rank, and why any is missing. One with only a bound has no rank."""
    if summary.exact:
        return [_CHECK_EXACT]
    paragraphs = [f"{rank}. {each.text}" for rank, each in enumerate(summary.ranked_actions, 1)]
    remarks = no_better_model(summary)
    if not any(each.action == "rows" for each in summary.actions):
        remarks.append(forecast_sentence(summary))
    if remarks:
        paragraphs.append(" ".join(remarks))
    return paragraphs + [each.text for each in summary.bounded_actions]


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
            f"looking up to {counted(horizon.steps, 'step')} ahead, the far half has "
            f"{_times(horizon.ratio)} the error of the near half."
        )
    return lines


def diagnosis_sections(summary: DiagnosisSummary) -> list[Section]:
    """In shares only, so that a selection's summary has a single figure for the error."""
    split, advice = [verdict_sentence(summary)], _next_paragraphs(summary)
    if summary.has_shares:
        split += [shares_sentence(summary.parts), noise_sentence(summary.parts)]
        advice.append(scope_sentence(summary))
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
