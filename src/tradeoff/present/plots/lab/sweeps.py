"""The panels of a sweep: over families, numbers of rows, levels of noise, or all together."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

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
from tradeoff.present.plots.lab.replicates import draw_one_set
from tradeoff.present.plots.lab.scene import MOST_DRAWN, ONE_SET, Scene
from tradeoff.present.plots.layout import Panel, subtitled
from tradeoff.present.summaries.simulation import Condition, SimulationSummary
from tradeoff.present.text.common import mean_loss_name
from tradeoff.present.text.simulation import best_word, conditions_text, marked_mean, parts_known

_MOST_LINES = len(style.CLASS_LOOKS)  # in one panel; more could not be told apart
_LOGARITHMIC_SPAN = 8  # an axis is logarithmic from this ratio of its ends
_ROOM_FOR_TOTALS = 1.2  # times the longest bar

_Item = TypeVar("_Item")
Tracks = dict[str, pd.DataFrame]  # by name: rows of a sweep's table, one for each condition
_AXIS_NAMES = {"n": "rows in a training set", "noise_sd": "standard deviation of the noise"}
_MOST_PANELS = 9  # of fits; past it, conditions between the first and the last are left out
_MOST_LEVELS = 3  # of the noise that get panels of their own, where n is swept too


@dataclass(frozen=True, eq=False)
class Sweep:
    """What is drawn of a simulation with several cells.

    Its lines run along n if that varies, and otherwise along the noise. If both vary, each of a few
    levels of the noise is drawn as a sweep of its own.
    """

    summary: SimulationSummary
    level: float | None = None  # of the noise, if only its cells are drawn

    @property
    def loss(self) -> Loss:
        return self.summary.loss

    @cached_property
    def families(self) -> dict[str, list[Scene]]:
        """Each family's scenes, in the order of the conditions."""
        scenes: dict[str, list[Scene]] = {}
        for scene in map(Scene, self.summary.singles()):
            if self.level in (None, scene.cell.condition.noise_sd):
                scenes.setdefault(scene.cell.family, []).append(scene)
        return scenes

    @property
    def along(self) -> str | None:
        """The column along which lines run. None if only the family varies."""
        return next(iter(self.summary.varied), None)

    def _where(self, condition: Condition) -> str:
        return conditions_text([condition], self.summary.varied or ["n"])

    @cached_property
    def tracks(self) -> Tracks:
        """Every candidate if they are few, and otherwise each family's best in each condition."""
        each, best = [], []
        for family, scenes in self.families.items():
            for scene in scenes:
                rows = scene.table.assign(**scene.cell.condition._asdict())
                names = [self._name(family, scene, index) for index in rows.index]
                each.append(rows.assign(track=names))
                name = f"{family}, tuned" if len(rows) > 1 else family
                best.append(rows.loc[[scene.best]].assign(track=name))
        table = pd.concat(each, ignore_index=True)
        if (
            table.track.nunique() > _MOST_LINES
            or table.duplicated(["track", *Condition._fields]).any()
        ):
            table = pd.concat(best, ignore_index=True)
        table = table[np.isfinite(table.risk)]
        return {str(name): rows for name, rows in table.groupby("track", sort=False)}

    def _name(self, family: str, scene: Scene, index: int) -> str:
        if len(scene.table) == 1:
            return family
        return scene.name(index) if len(self.families) == 1 else f"{family}, {scene.name(index)}"

    def panels(self, kind: str, room: int | None = None) -> list[Panel]:
        """`room` is the number of axes, if the caller brings them.

        With one, a kind that has a panel for each of several draws only the best's.
        """
        only_best = room == 1
        if kind == "one":
            return self._one_set(only_best)
        if kind in ("fits", "along"):
            return self._along_x(kind, room)
        if len(self.summary.varied) > 1 and self.level is None:
            return self._by_level(kind, room)
        if kind == "all":
            parts = self._parts(False) if self.level is None else []
            return self._errors() + parts + self._complexity(False)
        if kind == "errors":
            return self._errors()
        if kind == "parts":
            return self._parts(only_best)
        if panels := self._complexity(only_best):
            return panels
        raise TradeoffError("The plot 'complexity' needs a family with several candidates.")

    def _by_level(self, kind: str, room: int | None) -> list[Panel]:
        at_levels = {best.condition.noise_sd: best.condition for best in self.summary.bests}
        drawn = _spread([*at_levels.values()], 1 if room == 1 else _MOST_LEVELS)
        by_level = [
            [
                subtitled(panel, conditions_text([condition], ["noise_sd"]))
                for panel in Sweep(self.summary, condition.noise_sd).panels(kind, room)
            ]
            for condition in drawn
        ]
        return [panel for alike in itertools.zip_longest(*by_level) for panel in alike if panel]

    def _errors(self) -> list[Panel]:
        if self.along:
            return [partial(draw_learning, tracks=self.tracks, along=self.along, loss=self.loss)]
        return [partial(draw_families, sweep=self)]

    def _parts(self, only_best: bool) -> list[Panel]:
        if not self.along:
            return [partial(draw_bests, sweep=self)]
        tracks = self.tracks
        names = [min(tracks, key=lambda name: tracks[name].risk.iloc[-1])] if only_best else tracks
        draw = partial(draw_track_parts, tracks=tracks, along=self.along, loss=self.loss)
        return [partial(draw, name=name) for name in names]

    def _ranked(self, families: dict[str, list[Scene]], only_best: bool) -> list[str]:
        def risk(name: str) -> float:
            return float(families[name][-1].table.risk.min())

        return sorted(families, key=risk)[:1] if only_best else list(families)

    def _complexity(self, only_best: bool) -> list[Panel]:
        tuned = {name: some for name, some in self.families.items() if len(some[-1].table) > 1}
        panels: list[Panel] = []
        for name in self._ranked(tuned, only_best):
            if self.along:
                panels.append(partial(draw_risk_curves, scenes=tuned[name], along=self.along))
            else:
                [scene] = tuned[name]
                look: dict[str, Any] = {"title": name, "word": scene.word, "loss": self.loss}
                panels.append(partial(draw_parts, line=scene.line, best=scene.best, **look))
        return panels

    def _along_x(self, kind: str, room: int | None) -> list[Panel]:
        """Every candidate if they are few, or else each family's best, in a few conditions."""
        candidates = sum(len(scenes[-1].table) for scenes in self.families.values())
        every = candidates <= MOST_DRAWN and room in (None, len(self.summary.table))
        conditions = max((room or _MOST_PANELS) // candidates, 2) if every else min(room or 2, 2)
        panels = []
        for name in self._ranked(self.families, room == 1):
            for scene in _spread(self.families[name], conditions):
                subject = f"{name}, {self._where(scene.cell.condition)}"
                drawn = scene if every else Scene(scene.summary, 1)
                panels += [subtitled(panel, subject) for panel in drawn.panels(kind)]
        return panels

    def _one_set(self, only_last: bool) -> list[Panel]:
        """A panel for each of a few conditions, with the fits of every family."""
        drawn = []
        by_condition = list(zip(*self.families.values(), strict=True))
        for scenes in _spread(by_condition, 1 if only_last else _MOST_LINES):
            scenes[0].need_one_feature("one")
            if len(scenes) > 1 and sum(len(scene.table) for scene in scenes) > MOST_DRAWN:
                ranked = sorted(scenes, key=lambda scene: scene.table.risk.min())[:MOST_DRAWN]
                scenes = tuple(Scene(scene.summary, 1) for scene in scenes if scene in ranked)
            names = [self._name(s.cell.family, s, index) for s in scenes for index in s.shown]
            drawn.append((scenes, names))
        among = list(dict.fromkeys(name for _, names in drawn for name in names))
        panels = []
        for scenes, names in drawn:
            fitted = [scene.curves for scene in scenes]
            panel = partial(draw_one_set, fitted=fitted, names=names, title=ONE_SET, among=among)
            where = self._where(scenes[0].cell.condition) if self.along else ""
            panels.append(subtitled(panel, where))
        return panels


def _spread(items: Sequence[_Item], most: int) -> list[_Item]:
    """At most so many, evenly spread. The last is always among them."""
    places = np.unique(np.linspace(len(items) - 1, 0, most).round().astype(int))
    return [items[place] for place in places]


def _against(axes: Any, tracks: Tracks, along: str, title: str, loss: Loss) -> None:
    table = pd.concat(tracks.values())
    values = np.unique(table[along])
    if 0 < _LOGARITHMIC_SPAN * values[0] <= values[-1]:
        axes.set_xscale("log")
        style.log_ticks(axes.xaxis)
    elif along == "n":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    style.dress(axes, title, _AXIS_NAMES[along], error_label(loss, table))


def draw_learning(axes: Any, tracks: Tracks, along: str, loss: Loss) -> None:
    train = f"train_{loss.column}"
    for (name, rows), look in zip(tracks.items(), itertools.cycle(style.CLASS_LOOKS)):
        colour = {"color": look["color"]}
        line = colour | {"marker": look["marker"], "markersize": 4, "linewidth": 1.8}
        plot_means(axes, rows[along], rows, "risk", line | {"label": style.legend_text(name, 24)})
        axes.plot(rows[along], rows[train], linestyle="--", linewidth=1, **colour)
        if not rows.settled.all():
            axes.plot(rows[along], rows.risk_median, linestyle=":", linewidth=1.4, **colour)
    table = pd.concat(tracks.values())
    noise = table.groupby(along).noise.first()
    axes.plot(noise.index, noise, **(style.LINES["noise"] | {"linestyle": "-", "linewidth": 1}))
    axes.plot([], [], color=style.GREY, linestyle="--", linewidth=1, label="training error")
    if not table.settled.all():
        axes.plot([], [], color=style.GREY, linestyle=":", label="median")
    lowest = table.groupby(along).risk.min().max()
    scale_to_settled(axes, table, ["risk", train, "noise"], lowest)
    _against(axes, tracks, along, "Test and training error", loss)


def draw_track_parts(axes: Any, tracks: Tracks, along: str, name: str, loss: Loss) -> None:
    """All tracks get one scale, so that their panels can be compared."""
    rows, looks, table = tracks[name], part_looks(loss), pd.concat(tracks.values())
    for column, look in looks.items():
        dots = {} if column == "noise" else {"marker": "o", "markersize": 3}
        plot_means(axes, rows[along], rows, column, look | dots)
    if not rows.settled.all():
        axes.plot(rows[along], rows.risk_median, color=style.PINK, linewidth=1.8, label="median")
    scale_to_settled(axes, table, list(looks), table.groupby(along).risk.min().max())
    _against(axes, tracks, along, f"The parts: {name}", loss)


def _same_candidates(one: Scene, other: Scene) -> bool:
    return one.table[one.cell.hyperparameters].equals(other.table[other.cell.hyperparameters])


def draw_risk_curves(axes: Any, scenes: list[Scene], along: str) -> None:
    """The risk against complexity, with a line for each of a few conditions."""
    some = _spread(scenes, _MOST_LINES)
    colours = colormaps["viridis"](np.linspace(0.8, 0, len(some)))
    axis, drawn = scenes[-1].line, []
    for scene, colour in zip(some, colours, strict=True):
        line = scene.line
        if line.name != axis.name or line.labels != axis.labels:
            # Another condition may order or choose its candidates otherwise, so follow the last.
            if not _same_candidates(scene, scenes[-1]):
                continue
            line = axis._replace(rows=scene.table.loc[axis.rows.index])
        label = conditions_text([scene.cell.condition], [along])
        plot_means(axes, line.x, line.rows, "risk", {"color": colour, "label": label})
        lowest = int(line.rows.risk.idxmin())
        dot = {"markersize": 7, "markeredgecolor": style.INK, "zorder": 5}
        axes.plot(line.place(lowest), line.rows.risk[lowest], "o", color=colour, **dot)
        drawn.append(line.rows)
    table = pd.concat(drawn)
    scale_to_settled(axes, table, ["risk"], max(rows.risk.min() for rows in drawn))
    title = f"{scenes[0].cell.family}: the lowest risk at each {along}"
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
