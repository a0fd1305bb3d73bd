"""Reading the model files of formats 1 and 2 as today's.

They had a type for each way of changing a fit's output and for each kind of interval. A function
here takes the fields of one such type, and gives what stands for it now.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.precision import Precision
from tradeoff.families.output import Logged, Output
from tradeoff.losses.catalogue import as_loss
from tradeoff.losses.links import LOG
from tradeoff.model.predictive.blanks import Blanks
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.scale import Dispersion, FitError, LocalScale
from tradeoff.model.predictive.shapes import Skewed, StudentT, Symmetric

OWN_SPREADS = "own_spreads"  # it stood beside "parts" in the document
OLD_PARTS = "spreads", "blanks", "supports", OWN_SPREADS


def _logged(inner: Any, places: tuple[int, ...], target: bool) -> Any:
    return Output(Logged(inner, places), LOG.name) if target else Logged(inner, places)


def _precision(
    rule: str,
    column: int,
    logged: bool,
    intercept: float,
    slope: float,
    least: float,
    power: float,
    blank: float,
) -> Precision:
    """The summary has the `rule` too."""
    return Precision(column, logged, intercept, slope, least, power, blank)


def _skewed(
    factors: Any,
    variance: Dispersion | None,
    knots: Floats,
    scores: Floats,
    zeros: Floats,
    count: int,
    least_ratio: float,
) -> Predictive:
    dispersion = variance and replace(variance, least_ratio=least_ratio)
    return Predictive(LocalScale(1.0, factors, dispersion), Skewed(knots, scores, zeros, count))


def _band(
    slopes: Any, root: Floats, noise: float, freedom: float, blank: float, precision: Any
) -> Predictive:
    scale = LocalScale(noise, (), precision, FitError(slopes, root), blank)
    return Predictive(scale, StudentT(freedom))


def _weighted(errors: Predictive, precision: Precision, unit: float) -> Predictive:
    return replace(errors, scale=replace(errors.scale, size=1 / unit, variance=precision))


def _blanks(
    blocks: Ints, filled: Floats, emptied: Floats, count: int, all_emptied: Floats | None = None
) -> tuple[Blanks, ...]:
    """One for each target."""
    return tuple(
        Blanks(
            blocks,
            Symmetric(own, count),
            tuple(Symmetric(block[target], count) for block in emptied),
            None if all_emptied is None else Symmetric(all_emptied[target], count),
        )
        for target, own in enumerate(filled)
    )


RETIRED: dict[str, Callable[..., Any]] = {
    "on-link": lambda sums, loss: Output(sums, as_loss(loss).link.name),
    "capped": lambda means, ceiling: Output(means, ceiling=ceiling),
    "hedged": lambda means, constant, share: Output(
        means, factor=1 - share, shift=share * constant
    ),
    "from-logs": lambda logs, lows, highs, factors: Output(
        logs, LOG.name, lows, highs, factor=factors
    ),
    "logged": _logged,
    "precision": _precision,
    "variance": lambda power, independent, shared, offset: Dispersion(
        power, independent, shared, offset, lasting=shared
    ),
    "spread": lambda factors, scores, count: Predictive(
        LocalScale(1.0, factors), Symmetric(scores, count)
    ),
    "skewed-spread": _skewed,
    "band": _band,
    "weighted-spread": _weighted,
    "blanks": _blanks,
}


def with_predictive(parts: dict[str, Any]) -> dict[str, Any]:
    """The parts, with each target's spread, blanks and support as one."""
    spreads = parts["spreads"] or parts[OWN_SPREADS] or ()
    none = [None] * len(spreads)
    by_target = zip(spreads, parts["blanks"] or none, parts["supports"] or none, strict=True)
    predictive = tuple(
        replace(spread, blanks=blanks, support=support) for spread, blanks, support in by_target
    )
    return parts | {"predictive": predictive or None}
