"""A diagnosis in plain words, which claim no more than its ranges support."""

import math

from tradeoff.base.errors import counted
from tradeoff.views.text import Facts, Section, findings_section, page
from tradeoff.views.words import model_name, number

PARTS = {"bias2": "bias²", "variance": "variance", "noise": "noise"}
_NOISE_METHODS = {
    "given": "The noise is as you gave it.",
    "repeated inputs": "The noise is measured from rows with the same inputs.",
    "own": "The noise is the model's error less its variance, as no reference model showed less.",
}
_WORTH_HAVING = 0.03  # a fall in RMSE


def noise_sentence(facts: Facts) -> str:
    method = facts["noise_method"]
    general = f"The noise is what a {method} reference model could not predict."
    hidden = " Any of it may be structure that no model here can learn."
    return _NOISE_METHODS.get(method, general) + hidden * (
        method not in ("given", "repeated inputs")
    )


def shares(facts: Facts) -> dict[str, dict[str, float]]:
    """They add up to 1, so none can take more than the others must leave."""
    risk = facts["risk"]["value"] or 1
    found = {name: {end: v / risk for end, v in facts[name].items()} for name in PARTS}
    least = sum(share["low"] for share in found.values())
    for share in found.values():
        share["high"] = max(share["value"], min(share["high"], 1 - least + share["low"]))
    return found


def shares_sentence(facts: Facts) -> str:
    parts = []
    for name, share in shares(facts).items():
        low, high = (round(100 * share[end]) for end in ("low", "high"))
        parts.append(f"{PARTS[name]} {share['value']:.0%}" + f" ({low} to {high}%)" * (low < high))
    return f"Of the squared error: {', '.join(parts)}."


def _gain(facts: Facts) -> tuple[float, float, float]:
    """The fall in RMSE with four times the data: estimate, least and most."""
    ratio = facts["forecast"]["4"]
    value, least, most = (1 - math.sqrt(ratio[end]) for end in ("value", "high", "low"))
    return value, least, most


def forecast_sentence(facts: Facts) -> str:
    if not facts["forecast"]:
        return "No forecast: further rows would come from another time."
    value, least, most = (round(100 * gain) for gain in _gain(facts))
    more = f"Four times the {facts['units']['name']}s would lower this model's RMSE by"
    if most <= 1:
        return f"{more} 1% at most."
    return f"{more} about {value}% ({max(least, 0)} to {most}%)."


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
    return {
        "bias": "Bias exceeds variance: the model misses structure that is in the data.",
        "variance": "Variance exceeds any bias we could detect: the fit depends on its sample.",
        "noise": "The error looks mostly like noise, and no reference model did clearly better.",
    }[facts["verdict"]]


def advice(facts: Facts, tuned: bool) -> str:
    if facts["exact"]:
        return "Check that the target is not computed from the features."
    steps, verdict = [], facts["verdict"]
    _, least, most = _gain(facts) if facts["forecast"] else (0, 0, 1)
    more = f"{facts['units']['name']}s"
    if verdict == "noise":
        steps.append("Look for new features, or measure the target more precisely.")
    elif verdict == "variance" and tuned:
        steps.append("Its complexity is already tuned; averaging several fits may steady it.")
    elif verdict == "variance":
        steps.append("Regularise more, or average several fits.")
    elif verdict == "bias":
        steps.append(
            "Use a more flexible model."
            if facts["better"]
            else "Try a more flexible model or new features."
        )
    if better := facts["better"]:
        lower = 1 - math.sqrt(better["mse_ratio"])
        steps.append(f"A {better['family']} model had {lower:.0%} lower RMSE on these rows.")
    if facts["forecast"] and any(f["code"] == "unstable-diagnosis" for f in facts["findings"]):
        steps.append(f"More {more} may help, but the forecast is rough.")
    elif least > _WORTH_HAVING:
        steps.append(f"More {more} would help.")
    elif most < _WORTH_HAVING:
        steps.append(f"More {more} would do little for this model.")
    elif facts["forecast"]:
        steps.append(f"More {more} may help{' a little' if most < 0.1 else ''}.")
    return " ".join(steps) or "Watch the error on new rows as they come."


def diagnosis_sections(facts: Facts) -> list[Section]:
    """In shares only, so that a selection's summary has a single figure for the error."""
    if facts["exact"] or not facts["forecast"]:  # then, as under time, the shares mean little
        return [("Diagnosis", [verdict_sentence(facts)]), ("Next", [facts["advice"]])]
    return [
        ("Diagnosis", [verdict_sentence(facts), shares_sentence(facts), noise_sentence(facts)]),
        ("Next", [f"{facts['advice']} {forecast_sentence(facts)}"]),
    ]


def diagnosis_text(facts: Facts) -> str:
    value, low, high = (facts["risk"][end] for end in ("value", "low", "high"))
    risk = (
        f"Mean squared error {number(value)} on new data (90% range "
        f"{number(low)} to {number(high)}), or RMSE {number(math.sqrt(value))}."
    )
    title = f"{model_name(facts['family'], facts['params'])} on {counted(facts['rows'], 'row')}."
    return page(title, [("Risk", [risk]), *diagnosis_sections(facts), findings_section(facts)])
