"""What to do next about a diagnosed model: a few actions, ranked by what each would gain."""

import math
from collections.abc import Sequence

from tradeoff.base.estimate import Estimate
from tradeoff.diagnosis.alternatives import Change, Kind
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.diagnosis import Action, DiagnosisSummary, Parts

_WORTH_LISTING = 0.02  # the least fall in the quoted error for which an action is listed
_WORTH_A_WORD = 0.1  # the share of bias² from which the advice says what more rows do to it

_VERBS: dict[Kind, str] = {
    "flexible": "Try a more flexible model",
    "simpler": "Try a simpler model",
    "averaged": "Try averaging",
    "different": "Try another kind of model",
}


def gain_of(ratio: Estimate, loss: Loss) -> Estimate:
    """The share by which the quoted error falls, when the mean loss is multiplied by `ratio`."""
    return Estimate(*(1 - loss.reported(end) for end in (ratio.value, ratio.high, ratio.low)))


def actions(summary: DiagnosisSummary, changes: Sequence[Change]) -> list[Action]:
    """The largest gain first. New features come last, as their gain has only a bound.

    A model that validation has chosen gives way only to one that is clearly better.
    """
    if summary.exact:
        return []
    loss = summary.parts.loss
    found = [_on_model(each, loss) for each in changes if not summary.chosen or each.ratio.high < 1]
    if summary.fourfold_gain:
        found.append(_on_more_data(summary, summary.fourfold_gain))
    worthwhile = [each for each in found if each.gain.value >= _WORTH_LISTING]
    worthwhile.sort(key=lambda each: each.gain.value, reverse=True)
    return [*worthwhile, *_on_features(summary.parts)]


def _lower(gain: Estimate, loss: Loss) -> str:
    value, least, most = (round(100 * each) for each in (gain.value, gain.low, gain.high))
    return f"{value}% lower {loss.label} ({least} to {most}%)"


def _on_model(change: Change, loss: Loss) -> Action:
    gain = gain_of(change.ratio, loss)
    text = f"{_VERBS[change.kind]}: {change.words}. Measured: {_lower(gain, loss)}."
    return Action(change.kind, change.call, gain, "measured", text)


def _on_more_data(summary: DiagnosisSummary, gain: Estimate) -> Action:
    rough = any(finding.code == "unstable-diagnosis" for finding in summary.findings)
    again = " and choose again" if summary.chosen else ""
    action = f"Collect four times the {summary.units.name}s{again}"
    if summary.spare_rows:
        action = f"Use four times the {summary.units.name}s, of those that the effort left out"
    text = (
        f"{action}. "
        f"{'Rough forecast' if rough else 'Forecast'}: {_lower(gain, summary.parts.loss)}."
    )
    biased = summary.parts.shares["bias2"].value >= _WORTH_A_WORD
    if biased and summary.chosen and summary.bias_falls:
        text += " More rows lower a tuned model's bias too, as they let it be more flexible."
    return Action("rows", None, gain, "forecast", text)


def _on_features(parts: Parts) -> list[Action]:
    """At best, new information removes all the noise."""
    most = 1 - parts.loss.reported(1 - parts.shares["noise"].high)
    if not most >= _WORTH_LISTING:
        return []
    precisely = "" if parts.loss.linked else ", or measure the target more precisely"
    text = f"To lower the noise, look for new features{precisely}."
    return [Action("features", None, Estimate(math.nan, 0.0, most), "bound", text)]
