"""The figures of simulations."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.base.types import Arrays
from tradeoff.views.complexity import Profile, profile, varying
from tradeoff.views.plots import style
from tradeoff.views.plots.curves import draw_along, draw_errors, draw_parts
from tradeoff.views.plots.replicates import draw_one_set, draw_replicates
from tradeoff.views.simulation_text import simulation_title
from tradeoff.views.text import Facts
from tradeoff.views.words import setting

KINDS = ("all", "fits", "parts", "errors", "along")
Panel = Callable[[Any], None]


class Scene(NamedTuple):
    """One simulation. `curves` are the fits of the `shown` rows; they need a single feature."""

    facts: Facts
    table: pd.DataFrame
    shown: list[int]
    curves: Arrays | None
    pointwise: pd.DataFrame | None

    @property
    def best(self) -> int:
        return int(self.table.risk.idxmin())

    @property
    def line(self) -> Profile:
        return profile(self.table, self.facts["hyperparameters"], self.best)

    def name(self, index: int) -> str:
        names = varying(self.table, self.facts["hyperparameters"])
        values = (f"{name} {setting(self.table[name].loc[index])}" for name in names)
        return ", ".join(values) or str(self.facts["family"])

    def verdict(self, index: int) -> str:
        row, best = self.table.loc[index], self.table.loc[self.best]
        if len(self.table) == 1:
            return self.name(index)
        if row.excess_risk <= 1.1 * best.excess_risk:
            return f"About right: {self.name(index)}"
        return (
            f"Too {'simple' if row.train_mse > best.train_mse else 'flexible'}: {self.name(index)}"
        )


def showcase(table: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """A too-simple, the best and a too-flexible candidate: clearly worse, but still drawable."""
    best = int(table.risk.idxmin())
    rows, own = profile(table, names, best).rows.dropna(subset="risk"), table.loc[best]
    distance = (rows.excess_risk / (own.excess_risk or 1) - 4).abs()
    sides = distance[rows.train_mse > own.train_mse], distance[rows.train_mse < own.train_mse]
    simple, flexible = ([int(side.idxmin())] if len(side) else [] for side in sides)
    return [*simple, best, *flexible]


def panels(scene: Scene, kind: str) -> list[Panel]:
    if kind == "parts":
        return [partial(draw_parts, line=scene.line, best=scene.best)]
    if kind == "errors":
        wild = any(finding["code"] == "heavy-tails" for finding in scene.facts["findings"])
        return [partial(draw_errors, line=scene.line, best=scene.best, wild=wild)]
    if scene.curves is None or scene.pointwise is None:
        raise TradeoffError(f"The plot '{kind}' needs a single feature. Draw 'parts' or 'errors'.")
    if kind == "one set":
        names = [scene.name(index) for index in scene.shown]
        return [partial(draw_one_set, curves=scene.curves, names=names, title="Fits to one set")]
    if kind == "fits":
        draw = partial(draw_replicates, curves=scene.curves)
        return [
            partial(draw, index=place, title=scene.verdict(index), legend=True)
            for place, index in enumerate(scene.shown)
        ]
    points = len(scene.pointwise) // len(scene.table)
    x = scene.pointwise.columns[len(scene.facts["hyperparameters"])]
    return [
        partial(
            draw_along,
            rows=scene.pointwise.iloc[index * points : (index + 1) * points],
            x=x,
            title=f"The parts along {x}: {scene.name(index)}",
        )
        for index in (scene.shown if kind == "along" else [scene.best])
    ]


def _rows(scene: Scene, kind: str, crowded: bool) -> list[list[Panel]]:
    if kind != "all":
        return [panels(scene, kind)]
    curves = panels(scene, "parts") + panels(scene, "errors")
    if scene.curves is None:
        return [curves]
    if crowded:
        return [panels(scene, "one set") + curves[::-1]]
    return [panels(scene, "fits"), curves + panels(scene, "best along")]


def simulation_figure(scenes: Sequence[Scene], kind: str) -> Figure:
    one_of("plot", kind, KINDS)
    layouts = [_rows(scene, kind, len(scenes) > 2) for scene in scenes]
    columns = max(len(row) for rows in layouts for row in rows)
    figure = style.canvas(sum(map(len, layouts)), columns)
    parts = figure.subfigures(len(scenes), squeeze=False)[:, 0]
    for part, scene, rows in zip(parts, scenes, layouts, strict=True):
        title = style.literal(simulation_title(scene.facts).rstrip("."), 20 + 42 * columns)
        part.suptitle(title, x=0.01, ha="left", fontsize=9 + columns, fontweight="bold")
        grid = part.add_gridspec(len(rows), columns)
        for down, row in enumerate(rows):
            for across, panel in enumerate(row):
                panel(part.add_subplot(grid[down, across]))
    return figure
