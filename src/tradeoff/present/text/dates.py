"""What a model reads in a date, in words."""

from collections.abc import Sequence

import numpy as np

from tradeoff.base.timeline import time_words
from tradeoff.base.words import number, percent
from tradeoff.present.summaries.model import Effect
from tradeoff.present.text.common import capital, joined

_PREPOSITIONS = {"weekday": "on", "season": "in", "hour": "at"}
_ROUNDING = 1e-12  # of the predictions' size
_MANY_TIMES = 3  # from here a ratio reads better than a percentage
_SEASONAL = 90, 690  # days; over so many a season shows, but does not come round twice
_DAYS_WITHOUT_CLOCK = 30  # in a longer trend, the time of day says nothing


def date_lines(effects: Sequence[Effect]) -> list[str]:
    """For each column of dates a sentence, and one for each of its parts in the order given."""
    lines = []
    for column in dict.fromkeys(each.feature for each in effects):
        own = [each for each in effects if each.feature == column]
        parts = joined([each.part for each in own])
        how = "only as a trend" if parts == "trend" else f"by its {parts}"
        how += ", the strongest first" * (len(own) > 1)
        lines.append(f"The model reads '{column}' {how}.")
        lines += [f"{capital(each.part)}: {_swing(each)}.{_caveat(each)}" for each in own]
    return lines


def _caveat(effect: Effect) -> str:
    brief = effect.part == "trend" and _SEASONAL[0] < np.ptp(effect.grid) < _SEASONAL[1]
    return " Under two years of dates cannot tell a season from the trend." * bool(brief)


def _swing(effect: Effect) -> str:
    """From the curve's lowest point to its highest."""
    (quantity, curve), gap = effect.most_moved, effect.gap
    if np.ptp(curve) <= _ROUNDING * np.abs(curve).max():
        return "no effect"
    if effect.slight:
        return "too slight to tell from chance"
    size = number(gap)
    if effect.log_y:
        size = percent(gap - 1) if gap < _MANY_TIMES else f"{number(gap, 2)} times"
    high, low = _when(effect, int(curve.argmax())), _when(effect, int(curve.argmin()))
    return f"{quantity} is {size} higher {high} than {low}{zone_words(effect)}"


def zone_words(effect: Effect) -> str:
    """Such as " (UTC)", to follow the hours of a column that has a zone."""
    return f" ({effect.zone})" if effect.zone and effect.part == "hour" else ""


def _when(effect: Effect, place: int) -> str:
    day = effect.grid[place]
    if effect.levels:
        return f"{_PREPOSITIONS[effect.part]} {effect.levels[place]}"
    whole = np.ptp(effect.grid) > _DAYS_WITHOUT_CLOCK
    return f"on {time_words(np.floor(day) if whole else day, 'date')}"
