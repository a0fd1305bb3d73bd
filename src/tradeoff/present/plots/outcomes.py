"""Predictions against what happened: calibration, ROC curves and the confusion of classes."""

from typing import Any

import numpy as np
from sklearn.metrics import auc, roc_curve

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.bins import bin_means, bins_of
from tradeoff.base.estimate import NORMAL_95
from tradeoff.base.label_order import label_order
from tradeoff.base.words import whole_percents
from tradeoff.present.plots import style, ticks
from tradeoff.present.summaries.model import SHOWN_CLASSES
from tradeoff.present.summaries.selection import Outcomes

_CONFUSED_CLASSES = 8  # more cells have no room for their numbers
_REFERENCE = {"color": style.GREY, "linestyle": ":", "linewidth": 1.2}


def _commonest(outcomes: Outcomes, most: int) -> Ints:
    """Their places, in the order of their labels."""
    kept = np.argsort(-(outcomes.weights @ outcomes.observed), kind="stable")[:most]
    return kept[label_order([str(outcomes.classes[k]) for k in kept])]


def _drawn(outcomes: Outcomes) -> list[tuple[int, str, dict[str, Any]]]:
    """The column, name and look of each line: for numbers and for two classes there is one."""
    if not outcomes.classes:
        return [(0, "bins of rows", style.CLASS_LOOKS[0])]
    columns = [1] if len(outcomes.classes) == 2 else _commonest(outcomes, SHOWN_CLASSES).tolist()
    return [
        (k, style.legend_text(outcomes.classes[k]), look)
        for k, look in zip(columns, style.CLASS_LOOKS, strict=False)
    ]


def _chance_reach(bins: Ints, variances: Floats, weights: Floats) -> Floats:
    """How far each bin's mean strays by chance nine times in ten, if rows are independent."""
    spread = np.sqrt(np.bincount(bins, np.square(weights) * variances))
    return NORMAL_95 * spread / np.bincount(bins, weights)


def draw_calibration(axes: Any, outcomes: Outcomes) -> None:
    """The bars stand on the diagonal: a calibrated model's points mostly fall within them.

    A bin of one row is left out: it is no mean, and a shared page must not show it.
    """
    weights, lines, ends = outcomes.weights / outcomes.weights.mean(), _drawn(outcomes), []
    for column, name, look in lines:
        predicted, observed = outcomes.predicted[:, column], outcomes.observed[:, column]
        bins = bins_of(predicted)
        x, y = bin_means(bins, predicted, weights), bin_means(bins, observed, weights)
        shown = np.bincount(bins) > 1
        axes.plot(x[shown], y[shown], label=name, markersize=4.5, linewidth=1.5, **look)
        ends += [*x[shown], *y[shown]]
        if len(lines) == 1:
            if outcomes.classes:
                reach = _chance_reach(bins, predicted * (1 - predicted), weights)
                low, high = np.clip([x - reach, x + reach], 0, 1)
            else:
                errors = observed - predicted - (y - x)[bins]
                reach = _chance_reach(bins, np.square(errors), weights)
                low, high = x - reach, x + reach
            bars = {"color": style.SKY, "alpha": 0.8, "linewidth": 4, "zorder": 1}
            axes.vlines(x[shown], low[shown], high[shown], label="90% by chance", **bars)
    diagonal = [min(ends, default=0), max(ends, default=1)]
    axes.plot(diagonal, diagonal, label="perfect", **_REFERENCE)
    labels = f"mean predicted {outcomes.target}", f"mean observed {outcomes.target}"
    if outcomes.classes:
        labels = "predicted probability", "observed share"
    style.dress(axes, f"Calibration on {outcomes.rows}", *labels)


def draw_roc(axes: Any, outcomes: Outcomes) -> None:
    for column, name, look in _drawn(outcomes):
        inside = outcomes.observed[:, column]
        if inside.any() and not inside.all():
            scores = outcomes.predicted[:, column]
            false, true, _ = roc_curve(inside, scores, sample_weight=outcomes.weights)
            label = f"{name}, AUC {auc(false, true):.3f}"
            axes.plot(false, true, label=label, linewidth=1.8, **(look | {"marker": "none"}))
    axes.plot([0, 1], [0, 1], label="chance", **_REFERENCE)
    title = f"ROC on {outcomes.rows}"
    style.dress(axes, title, "share of the other rows flagged", "share of the class found")


def draw_confusion(axes: Any, outcomes: Outcomes) -> None:
    """Each true class's shares by the predicted class. Beyond the commonest, classes are merged.

    Where there is room, the cells count rows.
    """
    count = len(outcomes.classes)
    kept = _commonest(outcomes, count if count <= _CONFUSED_CLASSES else _CONFUSED_CLASSES - 1)
    names = [style.literal(outcomes.classes[k], 14) for k in kept]
    if len(kept) < count:
        names.append(f"({count - len(kept)} others)")
    places = np.full(count, len(kept))
    places[kept] = np.arange(len(kept))
    cells = places[outcomes.observed.argmax(axis=1)], places[outcomes.decide(outcomes.predicted)]
    totals, rows = np.zeros((2, len(names), len(names)))
    np.add.at(totals, cells, outcomes.weights)
    np.add.at(rows, cells, 1)
    sums = totals.sum(axis=1, keepdims=True)
    shares = totals / np.where(sums > 0, sums, 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    roomy = len(names) <= _CONFUSED_CLASSES // 2
    percents = [whole_percents(row) for row in shares]
    for (down, across), share in np.ndenumerate(shares):
        text = f"{rows[down, across]:,.0f}" if roomy else f"{percents[down][across]}%"
        colour, size = "white" if share > 0.6 else style.INK, 11 if roomy else 7
        axes.text(across, down, text, ha="center", va="center", color=colour, fontsize=size)
    ticks.name_ticks(axes, range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    title = f"Confusion on {outcomes.rows}"
    style.dress(axes, title, f"predicted {outcomes.target}", f"observed {outcomes.target}")
    axes.grid(visible=False)
