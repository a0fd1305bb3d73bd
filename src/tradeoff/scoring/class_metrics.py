"""How well held-out probabilities name and rank the classes."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import Estimate, effective_sample_size, proportion
from tradeoff.present.summaries.error import ClassErrors, ClassResult
from tradeoff.scoring.tested import Tested


def _mistakes(tested: Tested, probabilities: Floats) -> Floats:
    """1 for each row whose class these probabilities would miss, and else 0."""
    return 1 - tested.y[np.arange(len(tested.y)), tested.data.target.decide(probabilities)]


def _costs(tested: Tested, probabilities: Floats) -> Floats:
    """What each row's mistake costs."""
    return _mistakes(tested, probabilities) * (tested.y @ tested.data.target.class_costs)


def accuracy(tested: Tested) -> Estimate:
    return tested.share(1 - _mistakes(tested, tested.predictions))


def mean_cost(tested: Tested) -> Estimate | None:
    """None unless costs were given."""
    if not tested.data.target.costs:
        return None
    costs = _costs(tested, tested.predictions)
    if costs.any():
        return tested.mean_loss(costs)[0]
    # No mistakes show no spread, so the range is that of their share, at the dearest.
    return Estimate(0.0, 0.0, tested.share(costs).high * max(tested.data.target.costs))


def class_errors(tested: Tested) -> ClassErrors:
    """The decisions, against the best that is the same for every row."""
    target = tested.data.target
    own, guess = _costs(tested, tested.predictions), _costs(tested, tested.constants)
    return ClassErrors(
        guess=target.classes[np.bincount(target.decide(tested.constants)).argmax()],
        baseline_accuracy=1 - tested.mean(_mistakes(tested, tested.constants)),
        baseline_cost=tested.mean(guess),
        avoided=tested.avoided(own, guess) if guess.any() else None,
        by_class=_by_class(tested),
    )


def _totals(tested: Tested, amounts: Floats) -> Floats:
    """Of the rows' amounts, (true classes, predicted classes)."""
    count, decided = tested.y.shape[1], tested.data.target.decide(tested.predictions)
    cells = count * tested.y.argmax(axis=1) + decided
    return np.bincount(cells, amounts, count**2).reshape(count, count)


def confusion(tested: Tested) -> pd.DataFrame:
    """Counts of rows. One that was tested several times is shared out among its predictions."""
    running = _totals(tested, 1 / np.bincount(tested.rows)[tested.rows]).cumsum(axis=1)
    counts = np.diff(running.round().astype(int), prepend=0)  # so each class keeps its total
    classes = pd.Index(tested.data.target.classes)
    return pd.DataFrame(counts, classes.rename("true"), classes.rename("predicted"))


def _by_class(tested: Tested) -> list[ClassResult]:
    """For each class that was tested."""
    counts, weights = confusion(tested).to_numpy(), _totals(tested, tested.weights)
    true, predicted = weights.sum(axis=1), weights.sum(axis=0)
    return [
        ClassResult(
            label,
            rows=int(counts[k].sum()),
            found=int(counts[k, k]),
            recall=float(weights[k, k] / true[k]),
            precision=float(weights[k, k] / predicted[k]) if predicted[k] else None,
        )
        for k, label in enumerate(tested.data.target.classes)
        if true[k]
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
