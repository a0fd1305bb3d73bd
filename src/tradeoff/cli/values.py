"""Hyperparameter values as users type them."""

import math
import re
from collections.abc import Callable
from typing import Any

import tradeoff
from tradeoff.base.errors import TradeoffError

# A name may hold a comma, and a word of it may start with <= or >=.
_ASSIGNMENT = re.compile(r"((?:(?<![^\s,])[<>]=|[^=])*=[^,]*|.+),?")
_MOST_STEPS = 100_000
_ROUNDING = 1e-9  # of a step; keeps HIGH in 0:0.3:0.1, where 0.3 / 0.1 is just under 3


def numbers(option: str, text: str, separator: str) -> list[float]:
    try:
        return [float(part) for part in text.split(separator)]
    except ValueError:
        raise TradeoffError(
            f"Cannot read {option} {text}. Give a number, a list such as 1,3,9 or a range such as "
            "0:14."
        ) from None


def values(option: str, text: str, scale: bool) -> "list[float] | tradeoff.Range":
    """Read a number, a list, LOW:HIGH or LOW:HIGH:STEP.

    LOW:HIGH between whole numbers lists each of them. Otherwise it is a continuous range, as it
    always is for a `scale`, whose range is logarithmic if LOW is positive.
    """
    if ":" not in text:
        return numbers(option, text, ",")
    low, high, *steps = numbers(option, text, ":")
    interval = tradeoff.Range(low, high, log=scale and low > 0)
    if not steps and (scale or not (low.is_integer() and high.is_integer())):
        return interval
    step = steps[0] if steps else 1
    if len(steps) > 1 or not step > (high - low) / _MOST_STEPS:
        raise TradeoffError(
            f"{option} {text} must be LOW:HIGH:STEP, in at most {_MOST_STEPS:,} steps."
        )
    return [low + step * index for index in range(math.floor((high - low) / step + _ROUNDING) + 1)]


def _by_name(option: str, text: str, example: str, read: Callable[[str], Any]) -> dict[str, Any]:
    """From NAME=VALUE,NAME=VALUE. `read` raises ValueError for a value that it cannot take."""
    found = {}
    for part in _ASSIGNMENT.findall(text) or [text]:
        name, _, value = (each.strip() for each in part.rpartition("="))
        try:
            if not name or name in found:
                raise ValueError
            found[name] = read(value)
        except ValueError:
            raise TradeoffError(
                f"Cannot read '{part[:80]}' in {option}. Give each name once, as in {example}."
            ) from None
    return found


def starts(text: str) -> dict[str, float]:
    return _by_name("--start", text, "a=1,b=0.5", float)


def costs(text: str) -> dict[str, float]:
    return _by_name("--costs", text, "bad=5,fair=2", float)


def bounds(text: str) -> dict[str, tuple[float | None, float | None]]:
    """An end that is left out is open, and a single number fixes the parameter."""

    def ends(value: str) -> tuple[float | None, float | None]:
        if ":" not in value:
            return float(value), float(value)
        low, high = (float(end) if end.strip() else None for end in value.split(":"))
        return low, high

    return _by_name("--bounds", text, "a=0:10,b=0:,c=2", ends)


def directions(text: str) -> str | dict[str, str]:
    if "=" not in text:
        return text.strip().lower()
    return _by_name("--monotone", text, "dose=increasing,age=decreasing", str.lower)


def formulas_in(text: str) -> list[str]:
    """Outside brackets and backticks, a comma stands between two."""
    formulas, depth, quoted = [""], 0, False
    for character in text:
        quoted ^= character == "`"
        if not quoted:
            depth += (character in "([") - (character in ")]")
        if character == "," and not depth and not quoted:
            formulas.append("")
        else:
            formulas[-1] += character
    return formulas


def shared(text: str) -> list[str]:
    """The names in --share."""
    names = [name.strip() for name in text.split(",") if name.strip()]
    return [] if text.strip().lower() in ("none", "nothing") else names
