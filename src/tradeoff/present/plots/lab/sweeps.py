"""The panels of a sweep: several families, several numbers of rows, or both."""

import itertools
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, ticker

from tradeoff.base.errors import TradeoffError
from tradeoff.base.plain import plain
from tradeoff.base.words import number
from tradeoff.losses.loss import Loss
from tradeoff.present.plots import style
from tradeoff.present.plots.curves import (
    draw_parts,
    error_label,
    lay_out,
    part_looks,
    plot_means,
    scale_to_settled,
)
from tradeoff.present.plots.lab.scene import Scene
from tradeoff.present.plots.layout import Panel, subtitled
from tradeoff.present.summaries.simulation import SimulationSummary
from tradeoff.present.text.common import mean_loss_name
from tradeoff.present.text.simulation import best_word, marked_mean, parts_known

_MOST_LINES = len(style.CLASS_LOOKS)  # in one panel; more could not be told apart
_LOGARITHMIC_SPAN = 8  # from this ratio of the largest n to the smallest, the axis is logarithmic
_ROOM_FOR_TOTALS = 1.2  # times the longest bar

Tracks = dict[str, pd.DataFrame]  # by name: rows of a sweep's table, one for each n


@dataclass(frozen=True, eq=False)
class Sweep:
    """What is drawn of a simulation with several cells."""

    summary: SimulationSummary

    @property
    def loss(self) -> Loss:
        return self.summary.loss

    @cached_property
    def families(self) -> dict[str, list[Scene]]:
        """Each family's scenes, from the smallest n."""
        scenes: dict[str, list[Scene]] = {}
        for single in self.summary.singles():
            scenes.setdefault(single.families[0], []).append(Scene(single))
        return scenes

    @property
    def over_n(self) -> bool:
        return len(self.summary.bests) > 1

    @cached_property
    def tracks(self) -> Tracks:
        """Every candidate if they are few, and otherwise each family's best at each n."""
        each, best = [], []
        for family, scenes in self.families.items():
            for scene in scenes:
                rows = scene.table.assign(n=scene.cell.n)
                names = [self._name(family, scene, index) for index in rows.index]
                each.append(rows.assign(track=names))
                name = f"{family}, tuned" if len(rows) > 1 else family
                best.append(rows.loc[[scene.best]].assign(track=name))
        table = pd.concat(each, ignore_index=True)
        if table.track.nunique() > _MOST_LINES or table.duplicated(["track", "n"]).any():
            table = pd.concat(best, ignore_index=True)
        table = table[np.isfinite(table.risk)]
        return {str(name): rows for name, rows in table.groupby("track", sort=False)}

    def _name(self, family: str, scene: Scene, index: int) -> str:
        if len(scene.table) == 1:
            return family
        return scene.name(index) if len(self.families) == 1 else f"{family}, {scene.name(index)}"

    def panels(self, kind: str, only_best: bool = False) -> list[Panel]:
        """With `only_best`, a kind that has a panel for each of several draws only the best's."""
        if kind == "all":
            return self._errors() + self._parts(False) + self._complexity(False)
        if kind == "errors":
            return self._errors()
        if kind == "parts":
            return self._parts(only_best)
        if kind != "complexity":
            return self._along_x(kind, only_best)
        if panels := self._complexity(only_best):
            return panels
        raise TradeoffError("The plot 'complexity' needs a family with several candidates.")

    def _errors(self) -> list[Panel]:
        if self.over_n:
            return [partial(draw_learning, tracks=self.tracks, loss=self.loss)]
        return [partial(draw_families, sweep=self)]

    def _parts(self, only_best: bool) -> list[Panel]:
        if not self.over_n:
            return [partial(draw_bests, sweep=self)]
        tracks = self.tracks
        names = [min(tracks, key=lambda name: tracks[name].risk.iloc[-1])] if only_best else tracks
        draw = partial(draw_parts_by_n, tracks=tracks, loss=self.loss)
        return [partial(draw, name=name) for name in names]

    def _ranked(self, families: dict[str, list[Scene]], only_best: bool) -> list[str]:
        def risk(name: str) -> float:
            return float(families[name][-1].table.risk.min())

        return sorted(families, key=risk)[:1] if only_best else list(families)

    def _complexity(self, only_best: bool) -> list[Panel]:
        tuned = {name: some for name, some in self.families.items() if len(some[-1].table) > 1}
        panels: list[Panel] = []
        for name in self._ranked(tuned, only_best):
            if self.over_n:
                panels.append(partial(draw_by_n, scenes=tuned[name], family=name))
            else:
                [scene] = tuned[name]
                look: dict[str, Any] = {"title": name, "word": scene.word, "loss": self.loss}
                panels.append(partial(draw_parts, line=scene.line, best=scene.best, **look))
        return panels

    def _along_x(self, kind: str, only_best: bool) -> list[Panel]:
        """Each family's best candidate, at the smallest and at the largest n."""
        panels = []
        for name in self._ranked(self.families, only_best):
            scenes = self.families[name]
            for scene in [scenes[0], scenes[-1]] if self.over_n and not only_best else scenes[-1:]:
                [panel] = Scene(scene.summary, only_best=True).panels(kind)
                panels.append(subtitled(panel, f"{name}, n = {scene.cell.n:,}"))
        return panels


def _against_rows(axes: Any, tracks: Tracks, title: str, loss: Loss) -> None:
    table = pd.concat(tracks.values())
    sizes = np.unique(table.n)
    if sizes[-1] >= _LOGARITHMIC_SPAN * sizes[0]:
        axes.set_xscale("log")
        style.log_ticks(axes.xaxis)
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    style.dress(axes, title, "rows in a training set", error_label(loss, table))


def draw_learning(axes: Any, tracks: Tracks, loss: Loss) -> None:
    train = f"train_{loss.column}"
    for (name, rows), look in zip(tracks.items(), itertools.cycle(style.CLASS_LOOKS)):
        colour = {"color": look["color"]}
        line = colour | {"marker": look["marker"], "markersize": 4, "linewidth": 1.8}
        plot_means(axes, rows.n, rows, "risk", line | {"label": style.legend_text(name, 24)})
        axes.plot(rows.n, rows[train], linestyle="--", linewidth=1, **colour)
        if not rows.settled.all():
            axes.plot(rows.n, rows.risk_median, linestyle=":", linewidth=1.4, **colour)
    table = pd.concat(tracks.values())
    noise = table.groupby("n").noise.first()
    axes.plot(noise.index, noise, **(style.LINES["noise"] | {"linestyle": "-", "linewidth": 1}))
    axes.plot([], [], color=style.GREY, linestyle="--", linewidth=1, label="training error")
    if not table.settled.all():
        axes.plot([], [], color=style.GREY, linestyle=":", label="median")
    lowest = table.groupby("n").risk.min().max()
    scale_to_settled(axes, table, ["risk", train, "noise"], lowest)
    _against_rows(axes, tracks, "Test and training error", loss)


def draw_parts_by_n(axes: Any, tracks: Tracks, name: str, loss: Loss) -> None:
    """All tracks get one scale, so that their panels can be compared."""
    rows, looks, table = tracks[name], part_looks(loss), pd.concat(tracks.values())
    for column, look in looks.items():
        dots = {} if column == "noise" else {"marker": "o", "markersize": 3}
        plot_means(axes, rows.n, rows, column, look | dots)
    if not rows.settled.all():
        axes.plot(rows.n, rows.risk_median, color=style.PINK, linewidth=1.8, label="median")
    scale_to_settled(axes, table, list(looks), table.groupby("n").risk.min().max())
    _against_rows(axes, tracks, f"The parts: {name}", loss)


def _same_candidates(one: Scene, other: Scene) -> bool:
    return one.table[one.cell.hyperparameters].equals(other.table[other.cell.hyperparameters])


def draw_by_n(axes: Any, scenes: list[Scene], family: str) -> None:
    """The risk against complexity, with a line for each of a few n."""
    places = np.unique(np.linspace(0, len(scenes) - 1, _MOST_LINES).round().astype(int))
    colours = colormaps["viridis"](np.linspace(0.8, 0, len(places)))
    axis, drawn = scenes[-1].line, []
    for place, colour in zip(places, colours, strict=True):
        scene = scenes[place]
        line = scene.line
        if line.name != axis.name or line.labels != axis.labels:
            # Another n may order or choose its candidates otherwise, so follow the largest n's.
            if not _same_candidates(scene, scenes[-1]):
                continue
            line = axis._replace(rows=scene.table.loc[axis.rows.index])
        label = f"n = {scene.cell.n:,}"
        plot_means(axes, line.x, line.rows, "risk", {"color": colour, "label": label})
        lowest = int(line.rows.risk.idxmin())
        dot = {"markersize": 7, "markeredgecolor": style.INK, "zorder": 5}
        axes.plot(line.place(lowest), line.rows.risk[lowest], "o", color=colour, **dot)
        drawn.append(line.rows)
    table = pd.concat(drawn)
    scale_to_settled(axes, table, ["risk"], max(rows.risk.min() for rows in drawn))
    title = f"{family}: the lowest risk at each n"
    style.dress(axes, title, lay_out(axes, axis), error_label(scenes[0].loss, table))


def draw_families(axes: Any, sweep: Sweep) -> None:
    """Families share no hyperparameter, so their training error stands for their flexibility."""
    summary, train, drawn = sweep.summary, f"train_{sweep.loss.column}", []
    for (name, [scene]), look in zip(sweep.families.items(), itertools.cycle(style.CLASS_LOOKS)):
        rows, label = scene.line.rows, style.legend_text(name)
        plot_means(axes, rows[train], rows, "risk", look | {"label": label, "markersize": 4})
        drawn.append(rows)
    table, best = pd.concat(drawn), summary.table.iloc[summary.best.row]
    axes.axhline(best.noise, **style.LINES["noise"])
    style.mark(axes, best[train], best.risk, best_word(summary.best.resolved))
    scale_to_settled(axes, table, ["risk"], best.risk)
    axes.invert_xaxis()
    x = "training error  (more flexible →)"
    style.dress(axes, "Test against training error", x, error_label(sweep.loss, table))


def draw_bests(axes: Any, sweep: Sweep) -> None:
    """A bar for each family's candidate of lowest mean risk, if its parts are known."""
    scenes = [scene for [scene] in sweep.families.values()]
    rows = pd.concat([scene.table.loc[[scene.best]] for scene in scenes], ignore_index=True)
    looks, left, records = part_looks(sweep.loss), np.zeros(len(rows)), plain(rows)
    known = [parts_known(row) for row in records]
    for column, hatch in (("noise", ""), ("bias2", "//"), ("variance", "")):
        look = {"color": looks[column]["color"], "label": looks[column]["label"], "hatch": hatch}
        widths = np.where(known, rows[column], 0)
        bars = axes.barh(rows.index, widths, 0.6, left, edgecolor="white", **look)
        left = left + widths
    totals = [
        marked_mean(number(row["risk"]), row)
        if drawn
        else f"parts unknown; median risk {number(row['risk_median'])}"
        for row, drawn in zip(records, known, strict=True)
    ]
    axes.bar_label(bars, totals, padding=3, fontsize=9)
    names = [
        style.literal(family, 18)
        + (f"\n{style.literal(scene.name(scene.best), 22)}" if len(scene.table) > 1 else "")
        for family, scene in zip(sweep.families, scenes, strict=True)
    ]
    axes.set_yticks(rows.index, names)
    axes.set(xlim=(0, _ROOM_FOR_TOTALS * left.max() or 1), ylim=(len(rows) - 0.4, -0.6))
    style.dress(axes, "Each family at its lowest risk", mean_loss_name(sweep.loss), "")
    axes.grid(visible=False, axis="y")
