"""A group, a time, a weight or an exposure that holds much of the data."""

import numpy as np

from tradeoff.base.estimate import cap_weights, effective_sample_size
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message, Row
from tradeoff.data.dataset import Dataset

_NOTABLE_WIDENING = 1.2  # a dominant unit that widens the ranges by less is not reported
_FEWEST_ROWS = 10  # among fewer, one may well have most of the exposure


def dominant_units(data: Dataset) -> list[Finding]:
    return _heavy_unit(data) or _dominant_exposure(data)


def _dominant_exposure(data: Dataset) -> list[Finding]:
    """Unequal exposures are normal, so only a row that outweighs all the others is reported."""
    if data.exposure is None or len(data) < _FEWEST_ROWS:
        return []
    row = int(data.weights.argmax())
    if data.weights[row] <= data.weights.sum() / 2:
        return []
    message = Message(
        f"The exposure {data.exposure[row]:,.6g} of row ",
        Row(data.positions[row] + 1),
        " outweighs all the others together, so the fitted rates lean on that row. Check it, and "
        "its units.",
    )
    return [Finding("dominant-weight", message)]


def _heavy_unit(data: Dataset) -> list[Finding]:
    """A finding that names the largest unit, if a few hold much of the weight."""
    labels = data.time if data.groups is None else data.groups
    weighted = data.weighted and not data.target.scale.rule  # precision is not dominance
    if labels is None and not weighted:
        return []
    codes = np.arange(len(data)) if labels is None else labels.astype(int)
    given = data.importance()
    weighted = weighted and (data.exposure is None or not np.allclose(given, 1))
    weights = np.bincount(codes, given)
    widening = cap_weights(weights).widening
    if widening < _NOTABLE_WIDENING:
        return []
    largest = int(weights.argmax())
    rows = np.flatnonzero(codes == largest)
    row = rows[given[rows].argmax()]
    held, place = weights[largest], Row(data.positions[row] + 1)
    unit = "row" if labels is None else "time" if data.groups is None else "group"
    one_row = given[row] > held / 2
    if one_row:
        held = given[row]
        subject: str = Message(f"The weight {held:,.6g} of row ", place)
        advice = "Check that weight, or cap it."
    else:
        advice = f"If {unit}s matter equally, weight rows by 1 / their {unit}'s size."
        subject = (
            Message("The time of row ", place)
            if data.groups is None
            else f"Group '{data.group_labels[largest]}'"
        )
    share = held / weights.sum()
    amount = "99% or more" if share > 0.99 else f"{share:.0%}"
    message = Message(
        subject,
        f" holds {amount} of {'all weight' if weighted else 'the rows'}, so the "
        f"{np.count_nonzero(weights):,} {unit}s count as about "
        f"{effective_sample_size(weights):.1f} equal ones. "
        f"The fit and its error lean on it, and the error is rough. {advice}",
    )
    return [Finding("dominant-weight", message) if one_row else Finding("dominant-group", message)]
