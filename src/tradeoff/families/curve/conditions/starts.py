"""Starting values for one curve through each of many groups of blocks."""

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.families.curve.fitting import CurveSetup, own_starts
from tradeoff.families.curve.guessing import guesses
from tradeoff.families.curve.readings import Readings
from tradeoff.losses.catalogue import as_loss

_MOST_LEVELS = 16  # of x among the groups that share a grid, unless one has more


def starts_for(
    setup: CurveSetup, readings: Readings, groups: list[list[int]], most: int, named: bool
) -> Floats:
    """(starts, groups, parameters), with NaN where a group has fewer than the `most`.

    They are a `named` curve's own where it has any, or else guesses. Any start of the user's comes
    before them, with its gaps filled from the best.
    """
    found = _own(setup, readings, groups) if named else {}
    for place, group in enumerate(groups):
        if place not in found:
            found[place] = _guessed(setup, readings, group)
    starts = np.full((most, len(groups), len(setup.parameters)), np.nan)
    for place, own in found.items():
        starts[: len(own[:most]), place] = own[:most]
    if np.isnan(setup.start).all():
        return starts
    return np.insert(starts, 0, np.where(np.isnan(setup.start), starts[0], setup.start), axis=0)


def _levels(readings: Readings, blocks: list[int]) -> tuple[Floats, Floats, Floats, Ints]:
    """Those that have rows: x, y, weights, and each one's place among the `blocks`."""
    places, levels = np.nonzero(readings.weights[blocks])
    own = np.array(blocks)[places]
    x = readings.x[own % readings.conditions, levels]
    return x, readings.y[own, levels], readings.weights[own, levels], places


def _guessed(setup: CurveSetup, readings: Readings, group: list[int]) -> Floats:
    """A start of the user's is meant for a typical curve, so only the pooled one is held to it."""
    X, y, weights, _ = _levels(readings, group)
    if len(y) < max(setup.free, 1):
        return np.empty((0, len(setup.start)))
    given = setup.start if len(group) > 1 else np.full(len(setup.start), np.nan)
    return guesses(setup.equation(X), y, weights, given, setup.lows, setup.highs)


def _own(setup: CurveSetup, readings: Readings, groups: list[list[int]]) -> dict[int, Floats]:
    found, loss = {}, as_loss(readings.loss)
    for places in _alike(readings, groups):
        X, y, weights, owners = _levels(readings, [block for k in places for block in groups[k]])
        edges = np.searchsorted(owners // len(groups[0]), np.arange(len(places) + 1))
        with np.errstate(all="ignore"):
            by_set = own_starts(setup, X[:, 0], y, weights, loss, [*map(slice, edges, edges[1:])])
        for place, starts in zip(places, by_set, strict=True):
            if starts:
                found[place] = np.array([each.values for each in starts])
    return found


def _alike(readings: Readings, groups: list[list[int]]) -> list[list[int]]:
    """The places of groups that were measured at much the same levels, and so can share a grid."""
    batches: list[tuple[set[float], list[int]]] = []
    for place, group in enumerate(groups):
        if not readings.weights[group].any():
            continue
        own = set(readings.x[np.mod(group, readings.conditions)].flat)
        for levels, places in batches:
            if len(levels | own) <= max(len(own), _MOST_LEVELS):
                levels.update(own)
                places.append(place)
                break
        else:
            batches.append((own, [place]))
    return [places for _, places in batches]
