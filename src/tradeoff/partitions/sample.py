"""A seeded sample of a large table, drawn in one pass.

Each row has a random key, and is drawn if that is among the lowest, at the sample's rate. So a
smaller sample lies within a larger one, and neither depends on the workers or the rows' order.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message, Row, message_of, renumbered, rows_in
from tradeoff.data.columns import cells as cell
from tradeoff.data.dataset import Dataset
from tradeoff.data.roles import rows_dropped
from tradeoff.partitions.arguments import LargeTable
from tradeoff.partitions.census import Census, Design
from tradeoff.partitions.keys import below, keys_of, repeats, told_apart
from tradeoff.partitions.table import Partition


class Keys(NamedTuple):
    rows: Ints
    groups: Ints  # the rows' own, if there are no groups

    def take(self, places: Ints) -> "Keys":
        return Keys(self.rows[places], self.groups[places])


@dataclass(frozen=True)
class Sampler:
    """Which rows belong to a sample of about `size` rows."""

    design: Design
    census: Census
    columns: list[str]  # that make a row's key
    size: float
    by_place: bool = False  # whether equal rows are told apart in every partition

    def at(self, size: float) -> "Sampler":
        """For a sample within this one."""
        return replace(self, size=min(size, self.size))

    def keys(self, partition: Partition) -> Keys:
        frame, design = partition.frame, self.design
        rows = keys_of(frame[self.columns], design.seed)
        if self.by_place or repeats(rows):
            rows = told_apart(rows, partition.number, partition.offset)
        return Keys(rows, keys_of(frame[[design.groups]], design.seed) if design.groups else rows)

    def rates(self, frame: pd.DataFrame) -> Floats | float:
        """Each row's chance of being drawn."""
        usual, rare = self.census.rate(self.size), self.census.class_rates(self.size)
        if not rare:
            return usual
        codes, labels = cell.spelled(frame[self.design.targets[0]])
        return np.array([rare.get(label, usual) for label in labels])[codes]

    def takes(self, frame: pd.DataFrame, keys: Keys) -> Bools:
        """Whole groups, unless they are so large that a share of the rows of each must do."""
        rates = self.rates(frame)
        if not self.design.groups:
            return below(keys.rows, rates)
        groups = self.census.group_rates(rates)
        return below(keys.groups, groups) & below(keys.rows, rates / groups)

    @property
    def unit_rate(self) -> float:
        """The share of the groups that it draws on or, without any, of the rows.

        What a model learns of classes follows from the rows of all but the commonest.
        """
        census, rare = self.census, self.census.class_rates(self.size)
        others = [label for label, _ in (census.classes or Counter()).most_common()[1:]]
        rates = np.array([rare.get(label, census.rate(self.size)) for label in others or [""]])
        return float(1 / np.mean(1 / census.group_rates(rates)))


@dataclass(frozen=True, eq=False)
class Numbering:
    """From the rows of a sample to those of its table, counted from 1 through all partitions."""

    positions: Ints
    starts: Ints  # of each batch of rows
    files: list[str]  # likewise, if they come from files

    def number(self, position: int) -> int:
        return int(self.positions[position]) + 1

    def message(self, text: str) -> str:
        """It also says in which file the first row that it names is."""
        text = renumbered(text, self.number)
        if not (self.files and (rows := rows_in(text))):
            return text
        name = self.files[np.searchsorted(self.starts, rows[0] - 1, "right") - 1]
        own = rows[0] - self.starts[self.files.index(name)]
        return Message(text, " (Row ", Row(rows[0]), f" is data row {own:,} of {name}.)")

    def findings(self, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(Finding(each.code, self.message(each.message)) for each in findings)

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        try:
            yield
        except TradeoffError as error:
            raise TradeoffError(self.message(message_of(error))) from None


@dataclass(frozen=True, eq=False)
class Sample:
    frame: pd.DataFrame  # indexed by the rows' positions in the table
    keys: Keys
    numbering: Numbering
    sampler: Sampler
    findings: list[Finding]  # on what is in no sample

    def smaller(self, size: float) -> tuple[Bools, Floats]:
        """Which rows a sample of this size has, and the weights that undo its rare classes."""
        sampler = self.sampler.at(size)
        weights = sampler.census.rate(sampler.size) / sampler.rates(self.frame)
        return sampler.takes(self.frame, self.keys), np.broadcast_to(weights, len(self.frame))


def weighted_by(data: Dataset, factors: Floats) -> Dataset:
    """With weights from `Sample.smaller`, unless they change nothing."""
    if (factors == 1).all():
        return data
    return replace(data, weights=data.weights * factors, weighted=True)


class _Drawn(NamedTuple):
    number: int  # of the partition
    rows: int  # that these were drawn from
    frame: pd.DataFrame  # indexed by the rows' places in it
    keys: Keys


def _drawn(sampler: Sampler, whole: bool, partition: Partition) -> _Drawn:
    frame, keys = partition.frame, sampler.keys(partition)
    if whole:
        return _Drawn(partition.number, len(frame), frame, keys)
    places = np.flatnonzero(sampler.takes(frame, keys))
    if sampler.census.rows < sampler.census.given_rows:
        places = places[sampler.design.weights_of(frame)[places] > 0]
    return _Drawn(partition.number, len(frame), frame.take(places), keys.take(places))


def draw(table: LargeTable, sampler: Sampler, whole: bool = False) -> Sample:
    """Usable rows in the order of their keys; or else the `whole` table, as it stands."""
    census, files = sampler.census, table.partitions.files
    tasks = table.partitions.tasks(partial(_drawn, sampler, whole), table.columns)
    drawn: list[_Drawn] = table.passes.each("Drawing a sample", tasks)
    keys = Keys(*map(np.concatenate, zip(*(each.keys for each in drawn), strict=True)))
    if not (whole or sampler.by_place) and repeats(keys.rows):  # equal rows in different partitions
        del drawn
        return draw(table, replace(sampler, by_place=True))
    starts = np.cumsum([0, *(each.rows for each in drawn[:-1])])
    positions = np.concatenate(
        [k + each.frame.index for k, each in zip(starts, drawn, strict=True)]
    )
    order = np.arange(len(positions)) if whole else np.argsort(keys.rows, kind="stable")
    frames, names = [each.frame for each in drawn], files and [files[each.number] for each in drawn]
    del drawn
    frame = _joined(frames, order).set_axis(positions[order])
    findings = unread(files, set(census.sizes), census.remarks)
    if not whole:
        findings += rows_dropped({"no target or a weight of 0": census.given_rows - census.rows})
    numbering = Numbering(positions[order], starts, names)
    return Sample(frame, keys.take(order), numbering, sampler, findings)


def _joined(frames: list[pd.DataFrame], order: Ints) -> pd.DataFrame:
    """A partition without a cell in some column has no say in that column's type."""
    columns = {}
    for name in frames[0]:
        parts = [each[name] for each in frames]
        if len({each.dtype for each in parts}) > 1:
            model = next((each for each in parts if each.notna().any()), parts[0])
            blank = model.iloc[:0]
            parts = [each if each.notna().any() else blank.reindex(each.index) for each in parts]
        cells = pd.concat(parts, ignore_index=True).take(order).reset_index(drop=True)
        declared = any(isinstance(each.dtype, pd.CategoricalDtype) for each in parts)
        columns[name] = cells.astype("category") if declared else cells
    return pd.DataFrame(columns, copy=False)


def unread(files: list[str], with_rows: set[int], remarks: dict[int, str]) -> list[Finding]:
    """The files without rows, and the lines that were left out, from each partition's number."""
    said, filled = [], {files[number] for number in with_rows} if files else set()
    if empty := [name for name in dict.fromkeys(files) if name not in filled]:
        said.append(f"There are no rows in {listing(empty)}.")
    if remarks:
        first, others = min(remarks), len({files[number] for number in remarks}) - 1
        more = f" Likewise in {counted(others, 'more file')}." if others else ""
        fullest = max((each for k, each in remarks.items() if files[k] == files[first]), key=len)
        said.append(f"In {files[first]}: {fullest}{more}")
    return [Finding("files-read", each) for each in said]
