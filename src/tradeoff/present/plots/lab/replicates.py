"""Fits to many training sets, with their mean and the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tradeoff.present.plots import style
from tradeoff.present.summaries.simulation import SampleCurves
from tradeoff.present.text.simulation import central_name

_COLOURS = style.BLUE, style.GREEN, style.ORANGE, style.PINK, style.SKY
_DASHES = "--", "-", "-.", ":"


def _frame(axes: Any, curves: SampleCurves) -> None:
    """Draw the truth and one training set. They alone set the limits, so a wild fit is cut off."""
    seen = np.append(curves.truth, curves.sample_y)
    share = 0.05 if curves.loss.linked else 0.25  # probabilities and means are bounded
    margin = share * (np.ptp(seen) or 1)
    axes.set_ylim(seen.min() - margin, seen.max() + margin)
    axes.plot(curves.x, curves.truth, color=style.INK, linewidth=1.8, label="truth", zorder=3)
    dots = {"color": style.GREY, "markersize": 3.5, "markerfacecolor": "white", "zorder": 2.5}
    axes.plot(curves.sample_x, curves.sample_y, "o", label="one training set", **dots)


def draw_replicates(axes: Any, curves: SampleCurves, index: int, title: str) -> None:
    _frame(axes, curves)
    x, fits = curves.x, curves.fits[:, index]
    lines = axes.plot(x, fits.T, color=style.SKY, linewidth=0.8, alpha=0.55)
    lines[0].set_label(f"fits to {len(fits)} training sets")
    mean = {"color": style.ORANGE, "linestyle": "--", "linewidth": 2.2, "zorder": 4}
    axes.plot(x, curves.mean[index], label=central_name(curves.loss), **mean)
    style.dress(axes, title, "x", curves.label)


def draw_one_set(
    axes: Any,
    fitted: Sequence[SampleCurves],
    names: list[str],
    title: str,
    among: Sequence[str] = (),
) -> None:
    """The candidates of some families on the training set that they share.

    `among` has the names in all of a figure's panels, so that each keeps one look.
    """
    curves, fits = fitted[0], np.concatenate([each.fits[0] for each in fitted])
    _frame(axes, curves)
    for place, (fit, name) in enumerate(zip(fits, names, strict=True)):
        look = among.index(name) if among else place
        colour, dashes = _COLOURS[look % len(_COLOURS)], _DASHES[look % len(_DASHES)]
        axes.plot(curves.x, fit, color=colour, linestyle=dashes, label=style.legend_text(name, 30))
    style.dress(axes, title, "x", curves.label)
