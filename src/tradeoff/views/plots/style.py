"""The one look: Okabe and Ito's colour-blind-safe palette, with a line style for every colour."""

import io
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.figure import Figure

from tradeoff.base.files import PathLike, write_atomically
from tradeoff.base.types import Floats
from tradeoff.views.text import printable

BLUE, ORANGE, GREEN, SKY, PINK = "#0072B2", "#D55E00", "#009E73", "#56B4E9", "#CC79A7"
INK, GREY, FAINT = "#1A1A1A", "#6B6B6B", "#E6E6E6"
LINES: dict[str, dict[str, Any]] = {
    "risk": {"color": INK, "linewidth": 2.2, "label": "risk"},
    "bias2": {"color": BLUE, "linestyle": "--", "linewidth": 1.8, "label": "bias²"},
    "variance": {"color": ORANGE, "linestyle": "-.", "linewidth": 1.8, "label": "variance"},
    "noise": {"color": GREY, "linestyle": ":", "linewidth": 1.8, "label": "noise"},
    "train_mse": {"color": GREEN, "linestyle": "--", "linewidth": 1.8, "label": "training error"},
}
PANEL = 4.3, 3.5  # inches


class Picture(Figure):
    """A figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=110)


def canvas(rows: int = 1, columns: int = 1) -> Picture:
    width = PANEL[0] * columns if columns > 1 else 1.3 * PANEL[0]
    height = PANEL[1] * (rows if rows * columns > 1 else 1.15)
    return Picture((width, height), dpi=150, layout="constrained", facecolor="white")


def literal(text: object, most: int = 70) -> str:
    """Users' text, kept from being read as mathematics."""
    whole = printable(str(text)).replace("\n", " ")
    return (whole if len(whole) <= most else whole[: most - 1] + "…").replace("$", r"\$")


def dress(axes: Any, title: str, x: str, y: str, legend: bool = True) -> None:
    """The legend stands between the title and the plot, where it can hide nothing."""
    labels = axes.get_legend_handles_labels()[1] if legend else []
    lines = 1 + (sum(len(label) + 8 for label in labels) > 54)
    axes.set_title(literal(title, 48), loc="left", fontsize=10.5, color=INK, pad=30)
    axes.set_xlabel(literal(x, 56), fontsize=10)
    axes.set_ylabel(literal(y, 40), fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(which="both", color=GREY, labelsize=9)
    axes.grid(color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)
    if labels:
        tight = {
            "borderaxespad": 0,
            "columnspacing": 1.2,
            "labelspacing": 0.25,
            "handlelength": 2.4,
        }
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": -(-len(labels) // lines)}
        axes.legend(fontsize=8.5, frameon=False, **tight, **place)


def log_ticks(axis: Any) -> None:
    def text(value: float, _: object) -> str:
        return (
            f"{value:,g}"
            if 1e-3 <= value < 1e5
            else f"{value:.0e}".replace("+0", "").replace("+", "")
        )

    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(
        ticker.LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=8)
    )
    axis.set_major_formatter(ticker.FuncFormatter(text))
    axis.set_minor_locator(ticker.NullLocator())


def error_scale(axes: Any, values: Floats, reference: float, depth: float = 1e-2) -> None:
    """Linear from 0 while that shows `reference` clearly, and logarithmic beyond."""
    values = values[np.isfinite(values)]
    top = values.max(initial=0)
    if top <= 12 * reference or reference <= 0:
        axes.set_ylim(0, 1.08 * top or 1)
        return
    bottom = max(reference * depth, values[values > 0].min(), top * 1e-30)
    margin = (top / bottom) ** 0.04
    axes.set_yscale("log", nonpositive="mask")
    axes.set_ylim(bottom / margin, top * margin)
    log_ticks(axes.yaxis)


def mark(axes: Any, x: Any, y: Any, label: str) -> None:
    style = {"markersize": 9, "markerfacecolor": "#F0E442", "markeredgecolor": INK, "zorder": 5}
    axes.plot(x, y, "o", label=literal(label, 40), **style)


def rendered(figure: Figure, form: str, dpi: int = 200) -> bytes:
    """The same bytes for the same figure: no date, and no random names."""
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "tradeoff", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=form, dpi=dpi, metadata=undated)
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike) -> None:
    write_atomically(path, rendered(figure, PurePath(path).suffix[1:].lower(), dpi=150))
