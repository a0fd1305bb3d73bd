"""Least squares on every row of a large table, from the sums of its partitions.

The sample sets the model's columns: the encoding, and any knots. The sums then set the
coefficients, which are those of a fit to all rows in memory with the same columns.
"""

import math
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats, Ints, Params, blocks
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message
from tradeoff.base.words import number
from tradeoff.data.columns import cells as cell
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding.encoder import EMPTY, Encoder
from tradeoff.data.outcomes import read_like
from tradeoff.data.target import Target
from tradeoff.families.family import Family
from tradeoff.families.linear.basis import Basis, LinearPredictor
from tradeoff.families.linear.design import SufficientStats
from tradeoff.families.linear.family import LinearFamily
from tradeoff.families.linear.lasso import Lasso
from tradeoff.families.logs import OnLogs
from tradeoff.model.fitting import fit_model
from tradeoff.model.model import Model
from tradeoff.partitions.arguments import LargeTable
from tradeoff.partitions.census import Design
from tradeoff.partitions.sample import Sampler
from tradeoff.partitions.table import Partition

_HEAVY = 1.5  # a table's mean squared residual over its sample's, from which that misleads
_BLOCK_CELLS = 2**19  # with fewer, threads would mostly wait for Python


def adds_up(family: Family, data: Dataset) -> bool:
    """Whether its fit follows from sums over the rows. A weighting rule needs a fit first."""
    inner = family.family if isinstance(family, OnLogs) else family
    squares = data.target.squared and not data.target.scale.rule
    return squares and isinstance(inner, LinearFamily | Lasso)


@dataclass(frozen=True, eq=False)
class _Sums:
    stats: SufficientStats
    lows: Floats  # of each column of the schema
    highs: Floats
    novel: Ints  # its cells that have no term: a category or a gap that the sample lacks

    def __add__(self, other: "_Sums") -> "_Sums":
        lows, highs = np.fmin(self.lows, other.lows), np.fmax(self.highs, other.highs)
        return _Sums(add(self.stats, other.stats), lows, highs, self.novel + other.novel)


@dataclass(frozen=True, eq=False)
class _Summing:
    """The work on one partition. It leaves out the rows that `without` draws."""

    encoder: Encoder
    target: Target
    design: Design
    basis: Basis
    offset: Floats
    route: type[SufficientStats]
    without: Sampler | None

    def __call__(self, partition: Partition) -> _Sums | None:
        frame, weights = partition.frame, self.design.weights_of(partition.frame)
        used = weights > 0
        if self.without:
            used &= ~self.without.takes(frame, self.without.keys(partition))
        if not used.any():
            return None
        if not used.all():
            frame, weights = frame[used], weights[used]
        columns = [column.read(frame[column.name]) for column in self.encoder.schema.columns]
        y, lows = self._y(frame), np.array([cells.min() for cells in columns])
        highs, gaps = np.array([cells.max() for cells in columns]), np.isnan(lows)
        novel = np.zeros(len(columns), int)
        for k in np.flatnonzero(gaps | self.encoder.schema.categories).tolist():
            lows[k], highs[k] = np.fmin.reduce(columns[k]), np.fmax.reduce(columns[k])
            novel[k] = np.count_nonzero(self._novel(k, columns[k]))

        def stats(span: slice) -> SufficientStats:
            values = np.array([cells[span] for cells in columns]).T
            return self.stats(self.encoder.encode(values, not gaps.any()), y[span], weights[span])

        return _Sums(reduce(add, map(stats, self.spans(len(y)))), lows, highs, novel)

    def spans(self, rows: int) -> list[slice]:
        width = max(self.basis.width, len(self.encoder.sources))
        return list(blocks(rows, width, max(8 * width, _BLOCK_CELLS // width)))

    def stats(self, matrix: Floats, y: Floats, weights: Floats) -> SufficientStats:
        columns, y = self.basis.rows(matrix), y - self.offset
        if self.design.weights:
            roots = np.sqrt(weights)[:, None]
            columns, y = columns * roots, y * roots
        return self.route.of(columns, y)

    def _y(self, frame: pd.DataFrame) -> Floats:
        targets = frame[self.design.targets]
        y = read_like(self.target, targets, np.ones(len(frame), bool))
        for (name, cells), own in zip(targets.items(), y.T, strict=True):
            if self.target.scale.log and len(bad := np.flatnonzero(own <= 0)):
                opening = f"A logarithm needs a value above 0, but the target '{name}' has "
                raise TradeoffError(Message(opening, cell.cite(cells, bad), "."))
        return self.target.scale.to_fit(y)

    def _novel(self, place: int, cells: Floats) -> Bools:
        column, own = self.encoder.schema.columns[place], self.encoder.sources == place
        roles = self.encoder.roles[own]
        if column.kind != "category":
            return np.zeros(0, bool) if EMPTY in roles else np.isnan(cells)
        return ~np.isin(column.pooling(cells), [*roles[roles >= 0], self.encoder.bases[own][0]])


@dataclass
class _Table:
    """A path's `EveryRow`. Each route takes one pass."""

    table: LargeTable
    sampler: Sampler  # which drew the rows that the path has
    weights: Floats  # of those rows, as they were given
    data: Dataset | None = None  # those rows, on the path's scales
    found: dict[type[SufficientStats], _Sums] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.sampler.census.rows

    def stats(
        self, data: Dataset, basis: Basis, offset: Floats, route: type[SufficientStats]
    ) -> SufficientStats:
        self.data = data
        if route not in self.found:
            self.found[route] = self._summed(data, basis, offset, route)
        return self.found[route].stats

    def _summed(
        self, data: Dataset, basis: Basis, offset: Floats, route: type[SufficientStats]
    ) -> _Sums:
        """Level effects hold the sample's targets, so its rows count as they were cross-fitted."""
        encoder, design = data.encoder.ready_for_gaps(data.values), self.sampler.design
        without = self.sampler if encoder.has_effects else None
        summing = _Summing(encoder, data.target, design, basis, offset, route, without)
        columns = [*data.schema.names, *design.targets, *filter(None, [design.weights])]
        columns = self.table.columns if without else list(dict.fromkeys(columns))
        tasks = self.table.partitions.tasks(summing, columns)
        sums = self.table.passes.total("Fitting every row", tasks)
        if not without:
            return sums
        arrays = data.matrix, data.y, self.weights
        own = (summing.stats(*(each[span] for each in arrays)) for span in summing.spans(len(data)))
        ends = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
        sampled = _Sums(reduce(add, own), *ends, np.zeros(len(ends[0]), int))
        return sampled if sums is None else sampled + sums


def fit_every_row(
    table: LargeTable,
    sampler: Sampler,
    data: Dataset,
    family: Family,
    candidate: Params,
) -> Model:
    """`data` has the rows that `sampler` draws.

    They are given the whole table's weight, so that a penalty means what it would on all rows.
    """
    every = _Table(table, sampler, data.weights)
    scaled = data.weights * (sampler.census.weight / data.weights.sum())
    standing = replace(data, weights=scaled, weighted=True).encoded_as(data)
    model = fit_model(standing, family, candidate, sampler.design.seed, [], every)
    sums, details = next(iter(every.found.values())), model.details
    quantities = ~details.schema.categories
    lows = np.where(quantities, sums.lows, details.extent.lows)
    highs = np.where(quantities, sums.highs, details.extent.highs)
    details = replace(details, extent=replace(details.extent, lows=lows, highs=highs))
    findings = (
        *model.findings,
        *_about_novel(details.schema.names, sums.novel),
        *_about_tails(every, details.predictor),
    )
    return replace(model, details=details, findings=findings)


def _about_tails(every: _Table, fitted: Any) -> list[Finding]:
    """If rows outside the sample have errors that its own give no hint of."""
    while not isinstance(fitted, LinearPredictor):
        fitted = fitted.inner
    assert every.data
    data, [*_, sums] = every.data, every.found.values()
    overall = sums.stats.rss_by_target(fitted.coefficients).sum() / every.sampler.census.weight
    own = data.mean(np.square(data.y - fitted.predict(data.matrix))).sum()
    if overall <= max(_HEAVY * own, data.rounding_floor()):
        return []
    message = (
        f"Over all rows the RMSE is {number(math.sqrt(overall))}, but in the sample only "
        f"{number(math.sqrt(own))}. A few rows outside it have very large errors, which the "
        "reported error leaves out. Look for slips, and for codes that stand for an empty cell."
    )
    return [Finding("heavy-tails", message)]


def _about_novel(names: list[str], counts: Ints) -> list[Finding]:
    if not counts.any():
        return []
    message = (
        f"Outside the sample, {listing(np.array(names)[counts > 0])} had "
        f"{counted(int(counts.sum()), 'cell')} of a kind that it lacks: another category, or a "
        "gap. Those rows were fitted with an average category or the median, and have no term."
    )
    return [Finding("cells-filled", message)]
