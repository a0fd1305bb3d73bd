"""What a simulation is made of: its cells, their joined tables and the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError, whole_number
from tradeoff.present.summaries.simulation import Best, SampleCurves
from tradeoff.simulation.cell import Cell
from tradeoff.simulation.evidence import contenders
from tradeoff.simulation.experiment import Experiment

Swept = Literal["family", "noise_sd", "n"]


@dataclass(frozen=True, eq=False)
class SimulationDetails:
    """What the rest of the library reads from a simulation. It is not part of the interface.

    `cell`, and all that follows it, is only for one that is no sweep.
    """

    cells: tuple[Cell, ...]  # by family, then by noise_sd, then by n
    swept: tuple[Swept, ...] = ()  # the columns that tell the cells apart
    # The training sets that are shown are those of the cell that drew the fewest, so that they are
    # the same for every family. This is their number, or None if all cells are exact.
    sets: int | None = None
    label: str = ""  # a preset's name for the truth
    shown: tuple[int, ...] = ()  # the rows of a cell's table whose fits a preset draws

    @property
    def hyperparameters(self) -> list[str]:
        return list(dict.fromkeys(name for cell in self.cells for name in cell.candidates[0]))

    def labels(self, cell: Cell) -> dict[str, Any]:
        """What tells a cell from the others."""
        labels = {"family": cell.family.name} | cell.experiment.condition._asdict()
        return {name: labels[name] for name in self.swept}

    def joined(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """The cells' tables as one. A column that a cell lacks is empty in its rows."""
        if not self.swept:
            return tables[0]
        pairs = zip(self.cells, tables, strict=True)
        labelled = [table.assign(**self.labels(cell)) for cell, table in pairs]
        whole, first = pd.concat(labelled, ignore_index=True), [*self.swept, *self.hyperparameters]
        return whole[first + [name for name in whole.columns if name not in first]]

    @cached_property
    def numbers(self) -> pd.DataFrame:
        return self.joined([cell.table for cell in self.cells])

    @cached_property
    def table(self) -> pd.DataFrame:
        """The public table, with the columns of booleans that `SimulationSummary` describes."""
        rows = [row for best in self.bests for row in best.contenders]
        return self.numbers.assign(
            bias2_resolved=np.concatenate([cell.bias_resolved for cell in self.cells]),
            bias2_known=np.concatenate([cell.bias_known for cell in self.cells]),
            settled=np.concatenate([cell.settled for cell in self.cells]),
            contender=self.numbers.index.isin(rows),
        )

    @cached_property
    def bests(self) -> tuple[Best, ...]:
        """One for each condition, in the order of the cells."""
        of_rows = [cell.experiment.condition for cell in self.cells for _ in cell.candidates]
        risks = [each for cell in self.cells for each in cell.risks()]
        found = []
        for condition in dict.fromkeys(of_rows):
            rows = self.numbers[[each == condition for each in of_rows]]
            lowest = int(np.nanargmin(rows.excess_risk))
            kept = rows.index[contenders([risks[row] for row in rows.index], lowest)].tolist()
            steady = all(risks[row].settled for row in rows.index)
            median = None if steady else int(rows.risk_median.fillna(rows.risk).idxmin())
            row = int(rows.index[lowest])
            found.append(Best(condition, row, len(kept) == 1, tuple(kept), median))
        return tuple(found)

    @property
    def best(self) -> Best:
        """At the largest n and noise_sd."""
        return self.bests[-1]

    @cached_property
    def candidates(self) -> list[Params]:
        """One for each row of the table."""
        return [candidate for cell in self.cells for candidate in cell.candidates]

    @property
    def cell(self) -> Cell:
        [cell] = self.cells
        return cell

    @property
    def experiment(self) -> Experiment:
        return self.cell.experiment

    @property
    def replicates(self) -> int | None:
        return self.cell.replicates

    def curves(self, rows: Sequence[int]) -> SampleCurves | None:
        return self.cell.curves(rows, self.sets, 0)

    def set_number(self, value: int) -> int:
        """The number of a training set, checked."""
        index = whole_number("The number of a training set", value, 0)
        if self.sets is not None and index >= self.sets:
            raise TradeoffError(
                f"There is no training set {index:,}: the replicates are numbered from 0 to "
                f"{self.sets - 1:,}."
            )
        return index
