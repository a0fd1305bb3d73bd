"""The figures of simulations: which panels each kind has, and how they are laid out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tradeoff.base.errors import one_of
from tradeoff.present.plots import style
from tradeoff.present.plots.lab.scene import MOST_DRAWN, Scene, captions
from tradeoff.present.plots.lab.sweeps import Sweep
from tradeoff.present.plots.layout import Panel, figure_of, subtitled
from tradeoff.present.summaries.simulation import SimulationSummary

KINDS = ("all", "one", "fits", "parts", "errors", "along")

_MOST_IN_FULL = 2  # simulations that get two rows of panels each; more would be too tall a figure
_COLUMNS = 3
_MOST_IN_OVERVIEW = 4  # candidates whose fits all stand in its first row


def simulation_figure(
    simulations: Sequence[SimulationSummary], kind: str, ax: Any = None
) -> Figure:
    """A sweep comes alone. Several plain simulations are drawn one below another."""
    if simulations[0].is_sweep:
        [simulation] = simulations
        return _sweep_figure(simulation, kind, ax)
    one_of("plot", kind, KINDS)
    room = MOST_DRAWN if kind != "all" else _MOST_IN_OVERVIEW if ax is None else _COLUMNS
    if ax is not None and kind in ("fits", "along"):
        room = min(room, np.size(ax) // len(simulations))
    scenes = [Scene(each, room) for each in simulations]
    if ax is not None or kind in ("one", "parts", "errors"):
        return figure_of([panel for scene in scenes for panel in _alone(scene, kind)], ax=ax)
    layouts = [_rows(scene, kind, len(scenes) > _MOST_IN_FULL) for scene in scenes]
    columns = max(len(row) for rows in layouts for row in rows)
    figure = style.canvas(sum(map(len, layouts)), columns)
    parts = figure.subfigures(len(simulations), squeeze=False)[:, 0]
    titles = [captions(each) for each in simulations]
    for part, title, rows in zip(parts, titles, layouts, strict=True):
        _head(part, title, columns)
        # So that a panel that is cut out of the figure still says which simulation it is of.
        own = "\n".join(text for text in title if any(text not in other for other in titles))
        grid = part.add_gridspec(len(rows), columns)
        for down, row in enumerate(rows):
            for across, panel in enumerate(row):
                subtitled(panel, style.Typeset(own))(part.add_subplot(grid[down, across]))
    return figure


def _columns(panels: int) -> int:
    return 2 if panels in (2, 4) else _COLUMNS


def _rows(scene: Scene, kind: str, crowded: bool) -> list[list[Panel]]:
    if kind != "all":
        panels = scene.panels(kind)
        columns = _columns(len(panels))
        return [panels[start : start + columns] for start in range(0, len(panels), columns)]
    curves = scene.panels("parts") + scene.panels("errors")
    if not scene.one_feature:
        return [curves]
    if crowded:
        return [scene.panels("one") + curves[::-1]]
    return [scene.panels("fits"), curves + scene.panels("best along")]


def _alone(scene: Scene, kind: str) -> list[Panel]:
    """Panels that each say what was simulated."""
    *what, where = captions(scene.summary)
    subject = style.Typeset("\n".join(what if kind == "one" else [*what, where]))
    return [subtitled(panel, subject) for row in _rows(scene, kind, False) for panel in row]


def _head(figure: Any, title: list[style.Typeset], columns: int) -> None:
    *subject, where = title
    text = (";  " if columns > 1 else "\n").join(subject)
    figure.suptitle(f"{text}\n{where}", x=0.01, ha="left", fontsize=10 + columns)


def _sweep_figure(simulation: SimulationSummary, kind: str, ax: Any) -> Figure:
    one_of("plot", kind, (*KINDS, "complexity"))
    panels = Sweep(simulation).panels(kind, None if ax is None else np.size(ax))
    title = captions(simulation)
    if len(panels) == 1:
        title = title[:-1] if kind == "one" else title  # it shows no risk
        return figure_of([subtitled(panels[0], style.Typeset("\n".join(title)))], ax=ax)
    columns = _columns(len(panels))
    figure = figure_of(panels, columns, ax)
    if ax is None:
        _head(figure, title, columns)
    return figure
