"""Where the error concentrates, and how the model fares over time, in words."""

from tradeoff.base.errors import counted
from tradeoff.base.words import baseline_name, percent, setting
from tradeoff.losses.catalogue import as_loss
from tradeoff.present.text import Facts, Section, mean_loss_name

_CAUSES = {
    "bias": "The excess is bias: the model misses something there.",
    "variance": "The excess is variance: the fit is unsteady there.",
    "noise": "The excess looks like noise: nothing tried did much better there.",
    "drift": "The excess is drift: the forecasts there miss on one side for a long time.",
    "unclear": "The cause of the excess is unclear.",
}


def segment_lines(facts: Facts) -> list[str]:
    whole = "the rows' weight" if facts["weighted"] else "the rows"
    return [
        f"{each['segment']}: {percent(each['row_share'])} of {whole}, "
        f"{percent(each['error_share'])} of the error. {_CAUSES[each['cause']]}"
        for each in facts["segments"]
    ]


def _times(ratio: Facts) -> str:
    if ratio["value"] is None:
        return "infinitely many times"
    value, low, high = (setting(ratio[end], 2) for end in ("value", "low", "high"))
    return f"{value} times ({low} to {high})"


def time_lines(facts: Facts) -> list[str]:
    if not facts["baselines"] or facts["exact"]:
        return []
    against = [
        f"{_times(each['ratio'])} that of repeating " + baseline_name(each["period"], each["per"])
        for each in facts["baselines"]
    ]
    lines = [f"The model's {mean_loss_name(as_loss(facts['loss']))} is {', and '.join(against)}."]
    if facts["flattered"]:
        lines[0] += " These splits also chose the model, so it will do worse than this."
    if horizon := facts["horizon"]:
        lines.append(
            f"It {'grows' if horizon['grows'] else 'shows no clear growth'} with the horizon: "
            f"looking up to {counted(horizon['steps'], 'step')} ahead, the far half has "
            f"{_times(horizon['ratio'])} the error of the near half."
        )
    return lines


def segment_sections(facts: Facts) -> list[Section]:
    """A section without lines prints nothing."""
    return [("Where", segment_lines(facts)), ("Over time", time_lines(facts))]
