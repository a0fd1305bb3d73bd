"""The order in which a reader expects labels, such as '<25', '25-29', '>35' or 'Mon', 'Tue'."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tradeoff.base.names import natural_order
from tradeoff.base.timeline import UNITS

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
_ABOVE = re.compile(
    r">=?|≥|(?<![0-9]e)\+|\b(?:over|above|(?:more|greater) than|or more|and over|at least)\b"
)
_NUMBER = re.compile(
    r"(?:(?<![\w%)])-)?"
    r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"
    r"(?:e[-+]?[0-9]+)?"
)
_SMALL = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "μ": 1e-6, "mc": 1e-6, "m": 1e-3}
_SMALL |= {"c": 1e-2, "d": 1e-1, "": 1.0, "k": 1e3}
_LARGE = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_SHORT_TIMES = {"y": "year", "yr": "year", "mo": "month", "w": "week", "wk": "week", "d": "day"}
_SHORT_TIMES |= {"h": "hour", "hr": "hour", "m": "minute", "min": "minute", "sec": "second"}
_TIMES = UNITS | {short: UNITS[unit] for short, unit in _SHORT_TIMES.items()}
# Each gives the sizes of units that go together, in lower case. So the other labels tell whether
# 'm' is a million, a month, a minute, a metre or molar.
_MEASURES: tuple[dict[str, float], ...] = (
    {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9, "thousand": 1e3, "million": 1e6, "billion": 1e9},
    *({p + unit: size for p, size in _SMALL.items()} for unit in ("m", "mol", "g", "l", "u", "v")),
    *({p + unit: size for p, size in _LARGE.items()} for unit in ("b", "hz", "pa")),
    {unit: days for unit, days in _TIMES.items() if days >= 1} | {"m": UNITS["month"]},
    _TIMES | {prefix + "s": size * UNITS["second"] for prefix, size in _SMALL.items()},
)


class _Quantity(NamedTuple):
    """A label, read around its first number."""

    before: list[str | float]
    amount: float
    unit: str
    side: int  # of the number that is meant: -1 below it, 1 above it
    rest: list[str | float]


def label_order(labels: Sequence[str]) -> list[int]:
    """The labels' places, in the order of a known scale, of their numbers, or of the alphabet.

    Those that give no answer, such as 'unknown', come last.
    """
    texts = [" ".join(each.casefold().replace("_", " ").split()) for each in labels]
    answers = [place for place, text in enumerate(texts) if text not in _NO_ANSWER]
    ranks = _on_a_scale([texts[place] for place in answers])
    keys: Sequence[Any] = ranks or _by_numbers([texts[place] for place in answers])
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


def _by_numbers(texts: list[str]) -> list[_Quantity]:
    """Keys, in which the numbers are in one unit, of the measure that has most of the labels'."""
    read = [_quantity(text) for text in texts]
    units = {each.unit for each in read if each.unit}
    sizes = max(_MEASURES, key=lambda measure: len(units & measure.keys()))
    if len(units & sizes.keys()) < 2 and (len(units) > 1 or units == {"b"}):
        sizes = {}  # the letters of '1b' or '1M' beside '1F' are no units
    return [each._replace(amount=_scaled(each, sizes), unit="") for each in read]


def _scaled(quantity: _Quantity, sizes: dict[str, float]) -> float:
    """Rounded, so that '<1 uM' and '1000 nM' are told apart by their sides alone."""
    return float(f"{quantity.amount * sizes.get(quantity.unit, 1):.14e}")


def _quantity(text: str) -> _Quantity:
    side = -1 if _BELOW.search(text) else 1 if _ABOVE.search(text) else 0
    bare = _ABOVE.sub("", _BELOW.sub("", re.sub("[$€£¥]", "", text))).replace("−", "-")
    bare = re.sub("([a-z][0-9]+)(e[0-9])", r"\1 \2", bare)  # 'S1E2' has no exponent
    if not (found := _NUMBER.search(bare)):
        return _Quantity(natural_order("" if text in _NOTHING else text), -math.inf, "", 0, [])
    before, rest = bare[: found.start()].strip(" ([,"), bare[found.end() :]
    amount, unit = _value(found), ""
    if word := re.search(r"(?!to\b)\b[0-9]*([a-zμ]{2,}?(?=s\b)|[a-zμ]+)", rest):
        # The unit of '1-2 years' is that of both ends, but in '500-1k' it is the second's alone.
        ends = _NUMBER.finditer(rest[: word.start(1)].lstrip(" -"))
        unit = word[1] if all(_value(end) >= amount for end in ends) else ""
    return _Quantity([before], amount, unit, side, natural_order(rest))


def _value(number: re.Match[str]) -> float:
    return float(number[0].replace(",", ""))
