"""The named curves: each one's formula, and where its parameters can lie on given data.

Each is `height` × a shape, or runs from a `base` to a height, so that only the shape's
parameters need a search.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from tradeoff.base.arrays import Floats

# A parameter that reaches one of these limits has left the data behind, and is undetermined.
_FAR = 1e4  # a factor beyond the lowest or the highest dose
_SPANS = 10  # a distance beyond the data, in ranges of x
_FLAT = 1e-3  # a rate times the span of x, at which a curve is a line
_STEEP = 50  # a rate times the least gap in x, or a Hill slope, at which a curve is a step
_LARGEST_EXPONENT = 300  # its exponential can still be squared


class SearchAxis(NamedTuple):
    """One parameter of a shape: its limits, and the values at which a search begins."""

    low: float
    high: float
    grid: Floats
    by_ratio: bool = True  # whether it keeps its sign, and is searched by its logarithm

    def __neg__(self) -> "SearchAxis":
        return SearchAxis(-self.high, -self.low, -self.grid)


# A box of the shape's parameters, such as the one of falling curves.
Branch = tuple[SearchAxis, ...]


@dataclass(frozen=True)
class NamedCurve:
    """`parameters` are the base, if there is one, the height, and then those of the `shape`."""

    formula: str
    parameters: tuple[str, ...]
    shape: Callable[..., Any]  # of x and its own parameters
    branches: Callable[[Floats], list[Branch]]  # from the distinct values of x, in order
    base: bool = False
    plateaus: bool = False  # whether the height is a level of y, rather than a rise from the base
    upright: bool = False  # whether two branches hold each curve, and the height is the higher end
    doses: bool = False  # whether x cannot be negative
    shifted: bool = False  # whether x is counted from an `origin`
    remote: bool = False  # whether the height is its size at x = 0 or 1, wherever the data lie

    def __reduce__(self) -> tuple[Any, ...]:
        """A model of several conditions holds one, and pickle cannot store its functions."""
        return _with_formula, (self.formula,)

    @property
    def linear(self) -> int:
        """How many of the parameters are not the shape's."""
        return 1 + self.base

    def origin(self, x: Floats) -> float:
        """0, or a round number near x if that lies as far out as years do."""
        low, span = float(x.min()), float(np.ptp(x))
        if not self.shifted or not span or abs(x).min() <= _SPANS * span:
            return 0.0
        return float(round(low, -math.floor(math.log10(span))))

    def written(self, origin: float) -> str:
        if not origin:
            return self.formula
        return self.formula.replace("*x", f"*(x {'-' if origin > 0 else '+'} {abs(origin)!r})")


def _with_formula(formula: str) -> NamedCurve:
    return next(curve for curve in NAMED.values() if curve.formula == formula)


def _ratios(low: float, high: float, first: float, last: float, count: int) -> SearchAxis:
    return SearchAxis(
        low, high, np.clip(first * (last / first) ** np.linspace(0, 1, count), low, high)
    )


def _between(levels: Floats, count: int) -> Floats:
    """Points that follow the spacing of the levels, with at least one in each gap if few."""
    places = np.linspace(0, len(levels) - 1, min(count, 3 * len(levels) - 2))
    return np.interp(places, np.arange(len(levels)), levels)


def _dose(x: Floats) -> SearchAxis:
    doses = x[x > 0]
    inside = np.exp(_between(np.log(doses), 25))
    grid = np.concatenate([doses[0] / np.array([30, 3]), inside, doses[-1] * np.array([3, 30])])
    return SearchAxis(doses[0] / _FAR, doses[-1] * _FAR, grid)


def _hill(x: Floats) -> SearchAxis:
    """Doses in a narrow range call for a steeper slope."""
    doses = x[x > 0]
    narrowness = max(1.0, 3 / math.log(doses[-1] / doses[0]))
    return _ratios(0.02, _STEEP * narrowness, 0.3, 12 * narrowness, 7)


def _rate(x: Floats, most: float = math.inf) -> SearchAxis:
    span, gap = x[-1] - x[0], np.diff(x).min()
    most = min(most, _STEEP / gap)
    return _ratios(_FLAT / span, most, 0.1 / span, min(most, 4 / gap, 1e5 / span), 14)


def _four(x: Floats) -> list[Branch]:
    dose, hill = _dose(x), _hill(x)
    return [(dose, hill), (dose, -hill)]


def _five(x: Floats) -> list[Branch]:
    return [(*branch, _ratios(0.02, 1e5, 0.15, 6, 5)) for branch in _four(x)]


def _exponential(x: Floats) -> list[Branch]:
    """The exponent must stay finite at the end where the curve is largest."""
    rising, falling = (_LARGEST_EXPONENT / abs(end) if end else math.inf for end in (x[-1], x[0]))
    return [(_rate(x, rising),), (-_rate(x, falling),)]


def _power(x: Floats) -> list[Branch]:
    most = min(_STEEP, _LARGEST_EXPONENT / abs(np.log(x[x > 0])).max())
    if x[0] == 0:
        return [(_ratios(_FLAT, most, 0.05, 8, 12),)]
    return [
        (SearchAxis(-most, most, np.clip(np.sinh(np.linspace(-3, 3, 24)), -most, most), False),)
    ]


def _growth(x: Floats) -> list[Branch]:
    span, rate = x[-1] - x[0], _rate(x)
    beyond = span * np.array([0.2, 1])
    grid = np.concatenate([x[0] - beyond[::-1], _between(x, 25), x[-1] + beyond])
    middle = SearchAxis(x[0] - _SPANS * span, x[-1] + _SPANS * span, grid, by_ratio=False)
    return [(middle, rate), (middle, -rate)]


NAMED = {
    "4pl": NamedCurve(
        "bottom + (top - bottom)/(1 + (ec50/x)^hill)",
        ("bottom", "top", "ec50", "hill"),
        lambda x, ec50, hill: 1 / (1 + (ec50 / x) ** hill),
        _four,
        base=True,
        plateaus=True,
        upright=True,
        doses=True,
    ),
    "5pl": NamedCurve(
        "bottom + (top - bottom)/(1 + (2^(1/asymmetry) - 1)*(ec50/x)^hill)^asymmetry",
        ("bottom", "top", "ec50", "hill", "asymmetry"),
        lambda x, ec50, hill, skew: (1 + (2 ** (1 / skew) - 1) * (ec50 / x) ** hill) ** -skew,
        _five,
        base=True,
        plateaus=True,
        doses=True,
    ),
    "michaelis-menten": NamedCurve(
        "vmax*x/(km + x)",
        ("vmax", "km"),
        lambda x, km: x / (km + x),
        lambda x: [(_dose(x),)],
        doses=True,
    ),
    "exponential": NamedCurve(
        "offset + amplitude*exp(rate*x)",
        ("offset", "amplitude", "rate"),
        lambda x, rate: np.exp(rate * x),
        _exponential,
        base=True,
        shifted=True,
        remote=True,
    ),
    "saturation": NamedCurve(
        "plateau*(1 - exp(-rate*x))",
        ("plateau", "rate"),
        lambda x, rate: -np.expm1(-rate * x),
        lambda x: [(_rate(np.union1d(0, x)),)],
        doses=True,
    ),
    "power": NamedCurve(
        "scale*x^exponent",
        ("scale", "exponent"),
        lambda x, exponent: x**exponent,
        _power,
        doses=True,
        remote=True,
    ),
    "logistic": NamedCurve(
        "top/(1 + exp(-rate*(x - midpoint)))",
        ("top", "midpoint", "rate"),
        lambda x, midpoint, rate: expit(rate * (x - midpoint)),
        _growth,
    ),
    "gompertz": NamedCurve(
        "top*exp(-exp(-rate*(x - inflection)))",
        ("top", "inflection", "rate"),
        lambda x, inflection, rate: np.exp(-np.exp(-rate * (x - inflection))),
        _growth,
    ),
}
