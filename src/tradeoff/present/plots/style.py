"""The one look: Okabe and Ito's colour-blind-safe palette, with a line style for every colour."""

import io
import warnings
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib import colors, rc_context, ticker
from matplotlib.figure import Figure

from tradeoff.base.arrays import Floats
from tradeoff.base.files import PICTURES, PathLike, write_atomically
from tradeoff.base.words import printable
from tradeoff.present.plots import ticks
from tradeoff.present.plots.fonts import add_fallback_fonts

BLUE, ORANGE, GREEN, SKY, PINK = "#0072B2", "#D55E00", "#009E73", "#56B4E9", "#CC79A7"
INK, GREY, FAINT = "#1A1A1A", "#6B6B6B", "#E6E6E6"
LINES: dict[str, dict[str, Any]] = {
    "risk": {"color": INK, "linewidth": 2.2, "label": "risk"},
    "bias2": {"color": BLUE, "linestyle": "--", "linewidth": 1.8, "label": "bias²"},
    "variance": {"color": ORANGE, "linestyle": "-.", "linewidth": 1.8, "label": "variance"},
    "noise": {"color": GREY, "linestyle": ":", "linewidth": 1.8, "label": "noise"},
    "train_mse": {"color": GREEN, "linestyle": "--", "linewidth": 1.8, "label": "training error"},
}
CLASS_LOOKS = [
    {"color": colour, "linestyle": line, "marker": marker}
    for colour, line, marker in zip(
        (BLUE, ORANGE, GREEN, PINK, SKY, INK),
        ("-", "--", "-.", ":", "-", "--"),
        "os^DvP",
        strict=True,
    )
]
LEGEND_CHARACTERS = 18  # of one label
PANEL = 4.3, 3.5  # inches
_LEGEND_WIDTH, _HANDLE = 54, 8  # in characters: of a panel, and of the sample beside a label
_LEGEND_LINE, _TITLE_GAP = 12, 6  # in points


class Picture(Figure):
    """A figure that shows itself in a notebook without pyplot, and finds fonts for its text."""

    warns_of_fonts = True  # until it has warned once

    def draw(self, renderer: Any) -> None:
        missing = add_fallback_fonts(self)
        if missing and self.warns_of_fonts:
            self.warns_of_fonts = False
            warnings.warn(
                f"No installed font has '{missing[:10]}', so the plot shows boxes. Install a font "
                "that does, such as Noto Sans CJK for Chinese, Japanese and Korean.",
                stacklevel=1,
            )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=110)


def canvas(rows: int = 1, columns: int = 1) -> Picture:
    width = PANEL[0] * columns if columns > 1 else 1.3 * PANEL[0]
    height = PANEL[1] * (rows if rows * columns > 1 else 1.15)
    return Picture((width, height), dpi=150, layout="constrained", facecolor="white")


class Typeset(str):
    """Text that is ready to draw: its mathematics is ours, and users' text in it is escaped."""


def literal(text: object, most: int = 70) -> str:
    """Users' text, kept from being read as mathematics."""
    if isinstance(text, Typeset):
        return text
    whole = printable(str(text)).replace("\n", " ")
    return (whole if len(whole) <= most else whole[: most - 1] + "…").replace("$", r"\$")


def legend_text(text: object, most: int = LEGEND_CHARACTERS) -> str:
    """Users' text for a legend, which would leave out a label that starts with an underscore."""
    name = literal(text, most)
    return f" {name}" if name.startswith("_") else name


def set_title(axes: Any, escaped: str) -> None:
    """Above the legend, or above the room for one of two lines, so that titles line up."""
    legend = axes.get_legend()
    labels = [text.get_text() for text in legend.texts] if legend else []
    pad = _TITLE_GAP + _LEGEND_LINE * max(2, _legend_lines(labels))
    axes.set_title(escaped, loc="left", fontsize=10.5, color=INK, pad=pad)


def _legend_lines(labels: list[str]) -> int:
    """The fewest in which the labels, filled in by columns, fit a panel's width."""
    sizes = np.array([len(label) + _HANDLE for label in labels])
    for lines in range(1, len(labels)):
        columns = np.array_split(sizes, -(-len(labels) // lines))
        if sum(column.max() for column in columns) <= _LEGEND_WIDTH + _HANDLE * (lines > 1):
            return lines
    return len(labels)


def dress(axes: Any, title: str, x: str, y: str, legend: bool = True) -> None:
    """The legend stands between the title and the plot, where it can hide nothing."""
    labels = axes.get_legend_handles_labels()[1] if legend else []
    axes.set_xlabel(literal(x, 56), fontsize=10)
    axes.set_ylabel(literal(y, 40), fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(which="both", color=GREY, labelsize=ticks.SIZE)
    ticks.make_legible(axes)
    axes.grid(color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)
    if labels:
        tight = {
            "borderaxespad": 0,
            "columnspacing": 1.2,
            "labelspacing": 0.25,
            "handlelength": 2.4,
        }
        columns = -(-len(labels) // _legend_lines(labels))
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": columns}
        axes.legend(fontsize=8.5, frameon=False, **tight, **place)
    set_title(axes, literal(title, 48))


def log_ticks(axis: Any) -> None:
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(
        ticker.LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=8)
    )
    axis.set_major_formatter(ticks.Numbers())
    axis.set_minor_locator(ticker.NullLocator())


def band(colour: Any = BLUE, strength: float = 1) -> dict[str, Any]:
    """The look of a range. It has an edge, since a tint alone is lost on a dark page."""
    return {
        "facecolor": colors.to_rgba(colour, 0.22 * strength),
        "edgecolor": colors.to_rgba(colour, 0.8 * strength),
        "linewidth": 0.7,
    }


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


def svg_for_browser(figure: Picture) -> bytes:
    """Letters are outlines, unless no font here has one of them: the browser then sets the text."""
    figure.warns_of_fonts = False
    with rc_context({"svg.fonttype": "none" if add_fallback_fonts(figure) else "path"}):
        return rendered(figure, "svg")


def save_figure(figure: Figure, path: PathLike) -> None:
    suffix = PurePath(path).suffix.lower()
    write_atomically(path, rendered(figure, suffix[1:], dpi=150), PICTURES[suffix])
