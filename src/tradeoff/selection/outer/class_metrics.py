"""How well held-out probabilities name and rank the classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import (
    Estimate,
    cap_weights,
    effective_sample_size,
    proportion,
    ratio,
    standard_error_of_mean,
)
from tradeoff.present.summaries.error import Recall
from tradeoff.selection.outer.tested import Tested


def hits(y: Floats, probabilities: Floats) -> Floats:
    """1 for each row whose likeliest class is the true one, and else 0."""
    return y[np.arange(len(y)), probabilities.argmax(axis=1)]


def accuracy(tested: Tested) -> Estimate:
    right, weights = hits(tested.y, tested.predictions), tested.units.weights
    scales, widening = cap_weights(weights)
    error = widening * float(standard_error_of_mean(tested.sums(right) * scales, weights * scales))
    units = int(np.count_nonzero(weights))
    return proportion(tested.mean(right), error**2, units, effective_sample_size(weights))


def mistakes_avoided(tested: Tested) -> Estimate | None:
    """By what share the model makes fewer mistakes than always guessing the commonest class.

    It is below 0 for a model that makes more, and None if the guess makes none.
    """
    own, guess = (
        tested.sums(1 - hits(tested.y, each)) for each in (tested.predictions, tested.constants)
    )
    if not guess.any():
        return None
    left = ratio(own, guess, tested.units.weights)
    return Estimate(1 - left.value, 1 - left.high, 1 - left.low)


def recalls(tested: Tested, classes: Sequence[Any]) -> list[Recall]:
    """For each class that was tested."""
    right = hits(tested.y, tested.predictions)
    once = 1 / np.bincount(tested.rows)[tested.rows]
    return [
        Recall(
            label,
            round(once @ own),
            round(once @ (own * right)),
            float(np.average(right, weights=tested.weights * own)),
        )
        for label, own in zip(classes, tested.y.T, strict=True)
        if own.any()
    ]


def brier(tested: Tested) -> Estimate:
    """As in scikit-learn: of one class if there are two, and otherwise summed over them."""
    squares = np.square(tested.y - tested.predictions)
    return tested.mean_loss(squares[:, 1] if squares.shape[1] == 2 else squares.sum(axis=1))[0]


def auc(tested: Tested) -> Estimate | None:
    """The mean of each tested class's AUC against the rest, weighted by the classes' shares.

    In a plain mean, a class of one row would count as much as any, though its fold never saw it.
    The variance is DeLong's, with the rows' influences summed within units.
    """
    present = np.flatnonzero(tested.y.any(axis=0))
    if len(present) < 2:
        return None
    if tested.y.shape[1] == 2:
        present = present[1:]
    each = [_area(tested.y[:, k], tested.predictions[:, k], tested.weights) for k in present]
    areas, influences = map(np.array, zip(*each, strict=True))
    parts = tested.weights[:, None] * tested.y[:, present]
    parts /= parts.sum()
    shares = parts.sum(axis=0)
    value = float(shares @ areas)
    gaps = tested.units.sums(tested.rows, shares @ influences + parts @ (areas - value))
    units = int(np.count_nonzero(tested.units.weights))
    variance = float(gaps @ gaps) * units / max(units - 1, 1)
    rarest = min(effective_sample_size(tested.sums(own)) for own in tested.y.T if own.any())
    return proportion(value, variance, units, rarest)


def _area(inside: Floats, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """The chance that a row inside the class outscores one outside, and each row's influence."""
    ranks = np.unique(scores, return_inverse=True)[1]
    own, rest = (weights * side / (weights @ side) for side in (inside, 1 - inside))
    beats, beaten_by = _share_below(ranks, rest), 1 - _share_below(ranks, own)
    area = float(own @ beats)
    return area, own * (beats - area) + rest * (beaten_by - area)


def _share_below(ranks: Ints, shares: Floats) -> Floats:
    """For each row, the total share of the lower ranks and half that of its own."""
    at = np.bincount(ranks, shares)
    return np.asarray((at.cumsum() - at / 2)[ranks])
