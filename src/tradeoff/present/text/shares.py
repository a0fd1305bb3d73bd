"""The shares of a diagnosis, as whole percentages that add up to 100."""

from typing import NamedTuple

from tradeoff.present.summaries.diagnosis import Parts
from tradeoff.present.text.common import part_names


class Share(NamedTuple):
    """The last three are percentages: the estimate, and the ends of its range."""

    part: str  # "bias2", "variance" or "noise"
    name: str
    percent: int
    low: int
    high: int

    @property
    def span(self) -> str:
        return f"{self.low} to {self.high}%"


def shares(parts: Parts) -> list[Share]:
    """Those with the largest remainders are rounded up."""
    exact = {part: 100 * each.value for part, each in parts.shares.items()}
    percents = {part: int(value) for part, value in exact.items()}
    for part in sorted(exact, key=lambda part: -(exact[part] % 1))[: 100 - sum(percents.values())]:
        percents[part] += 1
    names, found = part_names(parts.loss), []
    for part, percent in percents.items():
        low, high = round(100 * parts.shares[part].low), round(100 * parts.shares[part].high)
        found.append(Share(part, names[part], percent, min(low, percent), max(high, percent)))
    return found
