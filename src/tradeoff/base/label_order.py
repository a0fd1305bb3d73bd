"""The order in which a reader expects labels, such as '<25', '25-29', '>35' or 'Mon', 'Tue'."""

import math
import re
from collections.abc import Sequence
from typing import Any

from tradeoff.base.names import natural_order

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
# Each runs upwards. A bar joins words of one rank.
_SCALES = (
    *(
        ", ".join("|".join(name[:n] for n in range(2, len(name) + 1)) for name in names).lower()
        for names in (WEEKDAYS, MONTHS)
    ),
    "spring, summer, autumn|fall, winter",
    "morning, noon|midday, afternoon, evening, night",
    "none|no, very low, low|lo|lower, medium|med|mid|middle|moderate|normal|average, "
    "high|hi|upper, very high",
    "l, m, h",
    "xxs, xs, s|small, m|medium, l|large, xl, xxl",
    "none|no|absent, mild|slight|light|some, moderate|medium, severe|heavy|marked, very severe",
    "very poor|very bad, poor|bad, fair|average, good, very good, excellent",
    "never, rarely|seldom, sometimes|occasionally, often|frequently|usually, very often, always",
    "never, yearly, quarterly, monthly, weekly, daily",
    "strongly disagree, disagree, somewhat disagree, neutral|neither agree nor disagree, "
    "somewhat agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "first, second, third, fourth, fifth, sixth",
    "zero|none, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve",
    "i, ii, iii, iv, v, vi, vii, viii, ix, x, xi, xii",
)
_NO_ANSWER = {"", "(empty)", "other", "(other)", "unknown", "missing", "na", "n/a", "don't know"}
_NOTHING = {"none", "no", "never", "zero"}
_BELOW = re.compile(r"<=?|≤|-inf|\b(?:under|below|(?:less|fewer) than|up to|or less|and under)\b")
_ABOVE = re.compile(r">=?|≥|\+|\b(?:over|above|(?:more|greater) than|or more|and over|at least)\b")
_NUMBER = re.compile(r"(?:(?<![\w%)])-)?(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?")
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "million": 1e6}
_DAYS = {"min": 1 / 1440, "minute": 1 / 1440, "h": 1 / 24, "hr": 1 / 24, "hour": 1 / 24, "day": 1}
_DAYS |= {"week": 7, "month": 30.4, "year": 365, "yr": 365}


def label_order(labels: Sequence[str]) -> list[int]:
    """The labels' places, in the order of a known scale, of their numbers, or of the alphabet.

    Those that give no answer, such as 'unknown', come last.
    """
    texts = [" ".join(each.casefold().replace("_", " ").split()) for each in labels]
    answers = [place for place, text in enumerate(texts) if text not in _NO_ANSWER]
    ranks = _on_a_scale([texts[place] for place in answers])
    keys: Sequence[Any] = ranks or [_by_numbers(texts[place]) for place in answers]
    ordered = [place for _, place in sorted(zip(keys, answers, strict=True))]
    return ordered + [place for place, text in enumerate(texts) if text in _NO_ANSWER]


def _on_a_scale(texts: list[str]) -> list[int] | None:
    """Each one's rank, if one scale has them all. Words that they all share are passed over."""
    words = [text.rstrip(".").replace("-", " ").replace(".", " ").split() for text in texts]
    shared = set.intersection(*map(set, words)) if words else set()
    for left_out in set(), shared:
        own = [" ".join(word for word in each if word not in left_out) for each in words]
        for scale in _SCALES:
            steps = enumerate(scale.split(", "))
            ranks = {word: rank for rank, step in steps for word in step.split("|")}
            if all(each in ranks for each in own):
                return [ranks[each] for each in own]
    return None


def _by_numbers(text: str) -> tuple[list[str | float], float, int, list[str | float]]:
    """A key: the words before the first number, its size, the side of it meant, and the rest."""
    side = -1 if _BELOW.search(text) else 1 if _ABOVE.search(text) else 0
    bare = _ABOVE.sub("", _BELOW.sub("", re.sub("[$€£¥]", "", text))).replace("−", "-")
    if not (found := _NUMBER.search(bare)):
        nothing = text in _NOTHING
        return natural_order("" if nothing else text), -math.inf, 0, []
    before, rest = bare[: found.start()].strip(" ([,"), bare[found.end() :]
    unit = re.search(r"([a-z]+?)s?\b", rest.replace(" to ", " "))
    size = float(found[0].replace(",", "")) * (_MULTIPLES | _DAYS).get(unit[1] if unit else "", 1)
    return [before], size, side, natural_order(rest)
