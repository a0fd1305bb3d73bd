"""The panels of one family in one condition."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.words import setting
from tradeoff.losses.loss import Loss
from tradeoff.present.plots import style
from tradeoff.present.plots.curves import draw_along, draw_errors, draw_parts
from tradeoff.present.plots.lab.replicates import draw_one_set, draw_replicates
from tradeoff.present.plots.layout import Panel
from tradeoff.present.plots.typeset import typeset
from tradeoff.present.summaries.simulation import CellSummary, SampleCurves, SimulationSummary
from tradeoff.present.text.common import loss_name
from tradeoff.present.text.simulation import best_word, design_words
from tradeoff.search.profile import Profile, profile, varying

# Multiples of the best candidate's excess risk.
_ABOUT_RIGHT = 1.1  # up to here, a fit looks no worse than the best
_CLEARLY_WORSE = 4  # here a fit is visibly worse, but still stays within the axes

MOST_DRAWN = 8  # candidates whose fits are all drawn; of more, a few stand for the rest
ONE_SET = "Fits to one training set"


@dataclass(frozen=True, eq=False)
class Scene:
    """What is drawn of a simulation that is no sweep. An index is a row of its table."""

    summary: SimulationSummary
    room: int = MOST_DRAWN  # for the fits of how many candidates

    @property
    def cell(self) -> CellSummary:
        [cell] = self.summary.cells
        return cell

    @cached_property
    def table(self) -> pd.DataFrame:
        """A bias that is unknown is empty, so that no chart draws it."""
        table = self.summary.table
        return table.assign(bias2=table.bias2.where(table.bias2_known))

    @property
    def best(self) -> int:
        return self.summary.best.row

    @property
    def word(self) -> str:
        return best_word(self.summary.best.resolved)

    @property
    def loss(self) -> Loss:
        return self.summary.loss

    @property
    def one_feature(self) -> bool:
        return len(self.summary.features) == 1

    @cached_property
    def line(self) -> Profile:
        return profile(self.table, self.cell.hyperparameters, self.best, self.cell.roles)

    @cached_property
    def shown(self) -> list[int]:
        """The candidates whose fits are drawn."""
        if self.room == 1:
            return [self.best]
        if self.summary.shown:
            return list(self.summary.shown)
        if len(self.table) > self.room:
            return _showcase(self.line, self.best)
        along_line = len(self.line.rows) == len(self.table)
        rows = (self.line.rows if along_line else self.table).index.tolist()
        return rows[::-1] if along_line and self.line.role == "stiffens" else rows

    @cached_property
    def curves(self) -> SampleCurves:
        return self.cell.fits(self.shown)

    def name(self, index: int) -> str:
        names = varying(self.table, self.cell.hyperparameters)
        values = (f"{name} {setting(self.table[name].loc[index])}" for name in names)
        return ", ".join(values) or self.cell.family

    def verdict(self, index: int) -> str:
        """How a candidate compares with the best, or nothing if that cannot be said."""
        row, best, line = self.table.loc[index], self.summary.best, self.line
        if len(self.table) == 1:
            return ""
        if best.median_row not in (None, best.row):
            if index == best.median_row:
                return "Best by the median"
            if index == best.row and best.resolved:
                return "Best on average"
        about_right = self.table.excess_risk <= _ABOUT_RIGHT * self.table.excess_risk[best.row]
        if about_right[index]:
            return "About right"
        if row.contender or line.role == "unknown" or index not in line.rows.index:
            return ""
        smaller = line.place(index) < line.place(best.row)
        beyond = line.x < line.place(index) if smaller else line.x > line.place(index)
        if about_right[line.rows.index[beyond]].any():
            return ""
        if line.role == "averages":
            return "Too few" if smaller else ""
        return "Too simple" if smaller == (line.role == "loosens") else "Too flexible"

    def panels(self, kind: str) -> list[Panel]:
        """Of a kind of plot other than "all", or of the overview's "best along"."""
        if kind in ("parts", "errors"):
            draw = draw_parts if kind == "parts" else draw_errors
            return [partial(draw, line=self.line, best=self.best, word=self.word, loss=self.loss)]
        self.need_one_feature(kind)
        if kind == "one":
            names = [self.name(index) for index in self.shown]
            return [partial(draw_one_set, fitted=[self.curves], names=names, title=ONE_SET)]
        if kind == "fits":
            return [self._fits(place, index) for place, index in enumerate(self.shown)]
        return [self._along(index) for index in (self.shown if kind == "along" else [self.best])]

    def need_one_feature(self, kind: str) -> None:
        if not self.one_feature:
            raise TradeoffError(
                f"The plot '{kind}' needs a single feature. Draw 'parts' or 'errors'."
            )

    def _fits(self, place: int, index: int) -> Panel:
        failed = "Failed" if np.isnan(self.table.risk[index]) else ""
        title = ": ".join(filter(None, [failed or self.verdict(index), self.name(index)]))
        return partial(draw_replicates, curves=self.curves, index=place, title=title)

    def _along(self, index: int) -> Panel:
        pointwise, [x] = self.cell.pointwise(), self.summary.features
        points = len(pointwise) // len(self.table)
        rows = pointwise.iloc[index * points : (index + 1) * points]
        if not self.table.bias2_known[index]:
            rows = rows.assign(bias2=np.nan)
        title = f"The parts along {x}: {self.name(index)}"
        return partial(draw_along, rows=rows, x=x, loss=self.loss, title=title)


def _showcase(line: Profile, best: int) -> list[int]:
    """A too-simple, the best and a too-flexible candidate: clearly worse, but still drawable."""
    excess = line.rows.excess_risk
    distance = (excess / (excess.loc[best] or 1) - _CLEARLY_WORSE).abs()
    sides = (
        distance[line.x < line.place(best)].dropna(),
        distance[line.x > line.place(best)].dropna(),
    )
    before, after = ([int(side.idxmin())] if len(side) else [] for side in sides)
    shown = [*before, best, *after]
    return shown[::-1] if line.role == "stiffens" else shown


def captions(summary: SimulationSummary) -> list[style.Typeset]:
    """What was simulated: the truth if it has a name or formula, the setting, where the risk is."""
    label, formula, loss = summary.label, summary.formula, summary.loss
    truth: list[str] = [style.literal(label, 36)] if label != formula else []
    if formula:
        truth.append(typeset(formula))
    noises = summary.table.noise.iloc[[0, -1] if "noise_sd" in summary.varied else [0]]
    noise = f"σ² = {' to '.join(map(setting, noises))}"
    how = f"{design_words(summary)}, {loss_name(loss) if loss.linked else noise}"
    if len(summary.families) == 1:
        how = f"{style.literal(summary.families[0], 20)} on {how}"
    lines = ": ".join(filter(None, truth)), how, f"risk over {summary.averaged_over}"
    return [style.Typeset(text) for text in lines if text]
