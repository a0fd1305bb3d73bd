"""Numbers and models in words."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

_LEAST_P = 1e-4
_LONG = 1e7  # from here, all the digits of a number are too many to take in
LONGEST_FIGURE = 1e12  # in a table, a larger one has an exponent
_MULTIPLES = {"million": 1e6, "billion": 1e9, "trillion": 1e12}


def figure(value: Any, digits: int = 3, limit: float = LONGEST_FIGURE) -> str:
    """For a table: to `digits` significant digits, with an exponent if tiny or past the `limit`."""
    if value is None:
        return "-"
    if isinstance(value, bool) or not isinstance(value, float):
        return str(value)
    if value == 0 or not 1e-4 <= abs(value) < limit:
        return f"{value:.{digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{max(places, 0)}f}"


def number(value: Any, digits: int = 3) -> str:
    """For a sentence: as `figure`, but a large one in words, such as "290 million"."""
    if isinstance(value, float) and abs(value) >= _LONG:
        rounded = float(f"{value:.{digits}g}")
        for word, size in _MULTIPLES.items():
            if abs(rounded) < 1_000 * size:
                return f"{figure(rounded / size, digits)} {word}"
    return figure(value, digits)


def setting(value: Any, digits: int = 3, limit: float = _LONG) -> str:
    """As `figure`, without trailing zeros, and with an exponent if it is long."""
    text = figure(value, digits, limit)
    trim = isinstance(value, float) and "." in text and "e" not in text
    return text.rstrip("0").rstrip(".") if trim else text


def reading(value: float) -> str:
    """A quantity from the caller's table, with all its whole digits."""
    return setting(value, 4, LONGEST_FIGURE)


def model_name(family: str, params: Mapping[str, Any], digits: int = 3) -> str:
    def written(value: Any) -> str:
        if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
            return " + ".join(value) or "nothing"
        return "by feature" if isinstance(value, Mapping) else setting(value, digits)

    parts = [f"{name} {written(value)}" for name, value in params.items()]
    return f"{family} ({', '.join(parts)})" if parts else family


def blend_name(family: str, params: Mapping[str, Any]) -> str:
    shares = zip(whole_percents(params["weights"]), params["members"], strict=True)
    return f"{family} ({', '.join(f'{w}% ' + each['family'] for w, each in shares)})"


def p_value(p: float, equals: str = "") -> str:
    """A very small one is only said to be below a bound. Any other follows `equals`."""
    return f"< {_LEAST_P:g}" if p < _LEAST_P else equals + number(p, 2)


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 else f"{share:,.0%}"


def whole_percents(shares: Iterable[float]) -> list[int]:
    """Whole percentages that add up to 100. What rounding leaves goes to the largest remainders."""
    sizes = [max(share, 0) for share in shares]
    if not (total := sum(sizes)):
        return [0] * len(sizes)
    exact = [100 * size / total for size in sizes]
    whole = [math.floor(each) for each in exact]
    for place in sorted(range(len(whole)), key=lambda k: whole[k] - exact[k])[: 100 - sum(whole)]:
        whole[place] += 1
    return whole


def printable(text: str) -> str:
    """With each control character but the newline replaced, so that none reaches a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
