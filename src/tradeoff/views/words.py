"""Numbers and models in words."""

import math
from collections.abc import Mapping
from typing import Any


def number(value: Any, digits: int = 3) -> str:
    """To `digits` significant digits, without an exponent unless it is very large or small."""
    if value is None:
        return "-"
    if isinstance(value, bool) or not isinstance(value, float):
        return str(value)
    if value == 0 or not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{max(places, 0)}f}"


def setting(value: Any, digits: int = 3) -> str:
    """As `number`, without trailing zeros."""
    text = number(value, digits)
    trim = isinstance(value, float) and "." in text and "e" not in text
    return text.rstrip("0").rstrip(".") if trim else text


def model_name(family: str, params: Mapping[str, Any], digits: int = 3) -> str:
    parts = [
        f"{name} by feature" if isinstance(value, Mapping) else f"{name} {setting(value, digits)}"
        for name, value in params.items()
    ]
    return f"{family} ({', '.join(parts)})" if parts else family


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 else f"{share:,.0%}"
