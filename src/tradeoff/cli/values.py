"""Hyperparameter values as users type them."""

import math
from typing import Any

import tradeoff
from tradeoff.base.errors import TradeoffError


def numbers(option: str, text: str, separator: str) -> list[float]:
    try:
        return [float(part) for part in text.split(separator)]
    except ValueError:
        raise TradeoffError(
            f"Cannot read {option} {text}. Give a number, a list such as 1,3,9 or a range such as "
            "0:14."
        ) from None


def values(option: str, text: str, scale: bool) -> Any:
    """A number, a list, LOW:HIGH or LOW:HIGH:STEP. The range of a `scale` is logarithmic."""
    if ":" not in text:
        return numbers(option, text, ",")
    low, high, *steps = numbers(option, text, ":")
    interval = tradeoff.Range(low, high, log=scale and low > 0)
    if not steps and (scale or not (low.is_integer() and high.is_integer())):
        return interval
    step = steps[0] if steps else 1
    if len(steps) > 1 or not step > (high - low) / 100_000:
        raise TradeoffError(f"{option} {text} must be LOW:HIGH:STEP, in at most 100,000 steps.")
    return [low + step * index for index in range(math.floor((high - low) / step + 1e-9) + 1)]
