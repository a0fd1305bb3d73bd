"""The geometry of the slider's two charts: the fit, and the error against complexity."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.ticker import MaxNLocator

from tradeoff.base.arrays import Floats
from tradeoff.base.words import number, setting
from tradeoff.present.plots.curves import axis_name
from tradeoff.present.plots.ticks import tick_text
from tradeoff.present.summaries.simulation import Row, SampleCurves
from tradeoff.search.profile import Profile

_LEFT, _RIGHT, _TOP, _BOTTOM = 68.0, 405.0, 12.0, 240.0  # within the charts' 420 × 290
_SINGLE_FITS = 8  # drawn behind the mean at each step; more would swell the file
_ENDS = {
    "loosens": ("simpler", "more flexible"),
    "stiffens": ("simpler", "more flexible"),
    "averages": ("less averaging", "more averaging"),
    "unknown": ("first", "last"),
}


class Axis(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def __call__(self, values: Any) -> Floats:
        """In pixels. What lies far outside is kept near enough to draw, and is then clipped."""
        shares = (np.asarray(values, dtype=float) - self.low) / ((self.high - self.low) or 1)
        return (self.start + np.clip(shares, -20, 20) * (self.end - self.start)).round(1)

    def ticks(self) -> list[tuple[float, str]]:
        values = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(self.low, self.high))
        values = values[(values >= self.low) & (values <= self.high)]
        largest = max(abs(self.low), abs(self.high))
        texts = [tick_text(float(f"{value:.12g}"), largest) for value in values]
        return list(zip(self(values).tolist(), texts, strict=True))


def _spanning(values: Floats, start: float, end: float, margin: float) -> Axis:
    pad = margin * (np.ptp(values) or 1)
    return Axis(float(values.min() - pad), float(values.max() + pad), start, end)


def _path(x: Floats, y: Floats) -> str:
    return " ".join(f"{a:g},{b:g}" for a, b in zip(x, y, strict=True) if np.isfinite(b))


def _pieces(x: Floats, y: Floats) -> list[str]:
    """A line that breaks at each empty value, since joining across it would give it a height."""
    gaps = np.flatnonzero(np.isnan(y))
    return list(filter(None, map(_path, np.split(x, gaps), np.split(y, gaps))))


def _plain_number(row: Row, column: str) -> str:
    return number(float(row[column]))


def slider(
    line: Profile,
    chosen: int,
    errors: Mapping[str, str],
    y_label: str,
    fits: SampleCurves | None = None,
    notes: Mapping[int, str] | None = None,
    shown: Callable[[Row, str], str] = _plain_number,
) -> dict[str, Any]:
    """`errors` names columns of the line, the main one first. `notes` has a remark for some rows,
    and `shown` writes a column of a row. The steps run from simple to flexible.
    """
    rows, main = line.rows, next(iter(errors))
    names = (
        [setting(value) for value in rows[line.name]]
        if line.name in rows
        else list(map(str, line.x))
    )
    order = slice(None, None, -1 if line.role == "stiffens" else 1)
    rows, names = rows.iloc[order], names[order]
    across = Axis(-0.4, len(rows) - 0.6, _LEFT, _RIGHT)
    top = 1.08 * min(rows[list(errors)].max().max(), 5 * rows[main].loc[chosen]) or 1
    up = Axis(0, top, _BOTTOM, _TOP)
    places, step = across(np.arange(len(rows))), -(-len(rows) // 5)
    by_index = cast(dict[int, dict[str, Any]], rows.to_dict("index"))
    frames: list[dict[str, Any]] = [
        {
            "label": f"{line.name} {name}",
            "note": (notes or {}).get(index, ""),
            "text": ", ".join(f"{words} {shown(row, column)}" for column, words in errors.items()),
            "x": place,
            "y": np.fmax(up(row[main]), _TOP),
        }
        for name, place, (index, row) in zip(names, places, by_index.items(), strict=True)
    ]
    chart = {
        "x_ticks": [
            (place, name[:10]) for place, name in zip(places[::step], names[::step], strict=True)
        ],
        "y_ticks": up.ticks(),
        "x_label": axis_name(line.name, line.role),
        "y_label": y_label,
        "lines": {
            column: (words, _pieces(places, up(rows[column]))) for column, words in errors.items()
        },
    }
    fit = None
    if fits:
        x = _spanning(fits.x, _LEFT, _RIGHT, 0.02)
        y = _spanning(np.concatenate([fits.sample_y, fits.truth]), _BOTTOM, _TOP, 0.12)
        fit = {
            "x_ticks": x.ticks(),
            "y_ticks": y.ticks(),
            "x_label": "x",
            "y_label": fits.label,
            "dots": list(zip(x(fits.sample_x), y(fits.sample_y), strict=True)),
            "truth": _path(x(fits.x), y(fits.truth)),
        }
        mean_first = np.concatenate([fits.mean[None], fits.fits[:_SINGLE_FITS]])
        for frame, curves in zip(frames, mean_first.swapaxes(0, 1)[order], strict=True):
            frame["curves"] = [_path(x(fits.x), y(curve)) for curve in curves]
    return {
        "name": line.name,
        "ends": _ENDS[line.role],
        "frames": frames,
        "start": rows.index.get_loc(chosen),
        "error": chart,
        "fit": fit,
    }
