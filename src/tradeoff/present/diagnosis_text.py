"""A diagnosis in plain words, which claim no more than its ranges support."""

import math

from tradeoff.base.errors import counted
from tradeoff.base.words import model_name, number
from tradeoff.diagnosis.advice import fourfold_gain, no_better_model
from tradeoff.losses.catalogue import as_loss
from tradeoff.present.segment_text import segment_sections
from tradeoff.present.shares import noise_is_known, of_risk, shares
from tradeoff.present.text import (
    Facts,
    Section,
    findings_section,
    loss_name,
    page,
    part_names,
)

_NOISE_METHODS = {
    "given": "The noise is as you gave it.",
    "repeated inputs": "The noise is measured from rows with the same inputs.",
    "own": "The noise is the model's error less its variance, as no reference model showed less.",
}
_CONFIRMED = " Rows with the same inputs confirm it."


def noise_sentence(facts: Facts) -> str:
    method = facts["noise_method"]
    general = f"The noise is what a {method} reference model could not predict."
    sentence = _NOISE_METHODS.get(method, general)
    if noise_is_known(facts):
        confirmed = "" if method in ("given", "repeated inputs") else _CONFIRMED
        return f"{sentence}{confirmed}"
    if facts["noise"]["low"] == 0:
        return f"{sentence} Any of it may be structure that no model here can learn."
    least = math.floor(100 * of_risk(facts, "noise", "low"))
    amount = f"at least {least}%" if least else "some"
    return (
        f"{sentence} Replicates show that {amount} of the error is noise; the rest of the noise "
        "may be structure that no model here can learn."
    )


def shares_sentence(facts: Facts) -> str:
    found = shares(facts)
    if found[0].part == "any":
        return "The parts of the error are too uncertain to be given shares."
    parts = ", ".join(f"{share.name} {share.amount}" for share in found)
    sentence = f"Of the {loss_name(as_loss(facts['loss']))}: {parts}."
    if any(share.part in ("bias2", "either") for share in found):
        return sentence
    return f"{sentence} No {part_names(as_loss(facts['loss']))['bias2']} is proven."


def forecast_sentence(facts: Facts) -> str:
    if not facts["forecast"]:
        return "No forecast: further rows would come from another time."
    value, least, most = (round(100 * gain) for gain in fourfold_gain(facts))
    label = as_loss(facts["loss"]).label
    more = f"Four times the {facts['units']['name']}s would lower the {label} by"
    if most <= 1:
        return f"{more} 1% at most."
    return f"{more} about {value}% ({least} to {most}%)."


def scope_sentence(facts: Facts) -> str:
    if facts["forecast_of"] == "selection":
        return "The forecast assumes that you choose again with the new rows."
    return "The forecast holds this model fixed."


def verdict_sentence(facts: Facts) -> str:
    units = facts["units"]
    if facts["exact"]:
        return "The model is exact on held-out rows, up to rounding: there is no error to split."
    if facts["verdict"] == "unclear":
        if not facts["forecast"]:
            return "Unclear: over time, drift cannot be told from bias, variance or noise."
        if units["few"]:
            return f"Unclear: {counted(units['count'], units['name'])} are too few to tell."
        return "Unclear: neither bias nor variance is clearly the larger."
    if facts["verdict"] == "bias" and facts["bias2"]["low"] <= facts["variance"]["value"]:
        likely = round(100 * of_risk(facts, "bias2", "value"))
        return (
            "Bias probably exceeds variance: the model misses structure that is in the data. That "
            f"is likely {likely}% of the error, though less is proven."
        )
    return {
        "bias": "Bias exceeds variance: the model misses structure that is in the data.",
        "variance": "Variance exceeds any bias we could detect: the fit depends on its sample.",
        "noise": "The error looks mostly like noise, and no reference model did clearly better.",
    }[facts["verdict"]]


def next_paragraphs(facts: Facts) -> list[str]:
    """The actions by rank, and why any is missing. One with only a bound has no rank."""
    if facts["exact"]:
        return [facts["advice"]]
    ranked = [each for each in facts["actions"] if each["basis"] != "bound"]
    paragraphs = [f"{rank}. {each['text']}" for rank, each in enumerate(ranked, 1)]
    remarks = no_better_model(facts)
    if not any(each["action"] == "rows" for each in ranked):
        remarks.append(forecast_sentence(facts))
    if remarks:
        paragraphs.append(" ".join(remarks))
    return paragraphs + [each["text"] for each in facts["actions"] if each["basis"] == "bound"]


def diagnosis_sections(facts: Facts) -> list[Section]:
    """In shares only, so that a selection's summary has a single figure for the error."""
    # The shares mean little for an exact model, or for rows in time order, which have no forecast.
    if facts["exact"] or not facts["forecast"]:
        return [("Diagnosis", [verdict_sentence(facts)]), ("Next", next_paragraphs(facts))]
    return [
        ("Diagnosis", [verdict_sentence(facts), shares_sentence(facts), noise_sentence(facts)]),
        ("Next", [*next_paragraphs(facts), scope_sentence(facts)]),
    ]


def risk_sentence(facts: Facts) -> str:
    value, low, high = (facts["risk"][end] for end in ("value", "low", "high"))
    loss = as_loss(facts["loss"])
    rmse = "" if loss.linked else f", or RMSE {number(math.sqrt(value))}"
    rows = "the rows that chose this model, which flatter it" if facts["flattered"] else "new data"
    return (
        f"Mean {loss_name(loss)} {number(value)} on {rows} (90% range "
        f"{number(low)} to {number(high)}){rmse}."
    )


def diagnosis_text(facts: Facts) -> str:
    title = f"{model_name(facts['family'], facts['params'])} on {counted(facts['rows'], 'row')}."
    sections = [("Risk", [risk_sentence(facts)]), *diagnosis_sections(facts)]
    return page(title, [*sections, *segment_sections(facts), findings_section(facts)])
