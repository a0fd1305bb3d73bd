"""Feature values as the complete numeric matrix that the built-in families fit."""

from dataclasses import dataclass, replace

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.schema import Schema
from tradeoff.data.encoding.calendar import CalendarTerm, read_clock
from tradeoff.data.encoding.level_effects import LevelEffects

VALUE, EMPTY, DERIVED = -1, -2, -3  # roles; negative, because the codes of categories are roles too
_NO_BASE = -1
MOST_CELLS = 1_000_000_000  # 8 GB of floats


@dataclass(frozen=True)
class Encoder:
    """How each column of the matrix is made. Every array is (matrix columns,).

    - `sources`: the column of the schema that it comes from, in rising order.
    - `roles`: VALUE for the quantity itself, EMPTY for the mark of a filled-in cell, DERIVED, or
      the code of the category that it indicates. The first pooled code indicates them all.
    - `fills`: what stands in for an empty cell (the median) or an unseen category (the share of
      the training weight). NaN if the rows were complete; see `ready_for_gaps`.
    - `bases`: the code of the source's first category, or -1 for a quantity.

    `derived` describes the DERIVED columns, in order. They come last among their source's.

    Two categories need one indicator. More get one each, so that no result depends on which comes
    first.
    """

    schema: Schema
    sources: Ints
    roles: Ints
    fills: Floats
    bases: Ints
    derived: tuple[CalendarTerm | LevelEffects, ...] = ()

    @classmethod
    def learn(cls, schema: Schema, values: Floats, weights: Floats, complete: bool) -> "Encoder":
        """From training rows. `complete` promises that no cell is empty."""
        entries: list[tuple[int, int, float, int]] = []
        for source, column in enumerate(schema.columns):
            cells = values[:, source]
            if column.kind == "category":
                shares = np.bincount(column.pooling(cells).astype(int), weights) / weights.sum()
                seen = np.flatnonzero(shares)
                indicated = seen if len(seen) != 2 else seen[1:]
                entries += [(source, code, shares[code], seen[0]) for code in indicated]
            elif complete:
                entries.append((source, VALUE, np.nan, _NO_BASE))
            else:
                empty = np.isnan(cells)
                entries.append((source, VALUE, _median_or_zero(cells[~empty]), _NO_BASE))
                if empty.any():
                    entries.append((source, EMPTY, 0.0, _NO_BASE))
        if not entries:
            raise TradeoffError(
                f"No column of X can serve as a feature ({len(schema.given)} given; empty columns, "
                "identifiers and free text are left out). Give a numeric or categorical one."
            )
        sources, roles, fills, bases = (np.array(part) for part in zip(*entries, strict=True))
        return cls(schema, sources, roles, fills, bases)

    def ready_for_gaps(self, values: Floats) -> "Encoder":
        """A copy that can fill any column. For complete rows, `learn` skips the medians."""
        fills = self.fills.copy()
        for index in np.flatnonzero(np.isnan(fills)):
            fills[index] = _median_or_zero(values[:, self.sources[index]])
        return replace(self, fills=fills)

    def adding(self, source: int, term: CalendarTerm | LevelEffects, fill: float) -> "Encoder":
        """A copy with one more column made from this source."""
        at = int(np.searchsorted(self.sources, source + 1))
        earlier = int((self.roles[:at] == DERIVED).sum())
        return Encoder(
            self.schema,
            np.insert(self.sources, at, source),
            np.insert(self.roles, at, DERIVED),
            np.insert(self.fills, at, fill),
            np.insert(self.bases, at, _NO_BASE),
            (*self.derived[:earlier], term, *self.derived[earlier:]),
        )

    @property
    def derived_by_index(self) -> dict[int, CalendarTerm | LevelEffects]:
        return dict(zip(np.flatnonzero(self.roles == DERIVED).tolist(), self.derived, strict=True))

    @property
    def has_effects(self) -> bool:
        return any(isinstance(term, LevelEffects) for term in self.derived)

    @property
    def has_calendar(self) -> bool:
        return any(isinstance(term, CalendarTerm) for term in self.derived)

    def encode(self, values: Floats, complete: bool = False) -> Floats:
        """(rows, schema columns) to (rows, matrix columns); the same array if nothing changes."""
        if (self.roles == VALUE).all() and (complete or not np.isnan(values).any()):
            return values
        if len(values) * len(self.sources) > MOST_CELLS:
            raise TradeoffError(
                f"{len(values):,} rows by {len(self.sources):,} columns, with one for each "
                f"category, is past the limit of {MOST_CELLS:,} cells. Use fewer rows, or leave "
                "out columns with many categories."
            )
        matrix = np.empty((len(values), len(self.sources)))
        for source, column in enumerate(self.schema.columns):
            cells = values[:, source]
            start, stop = np.searchsorted(self.sources, [source, source + 1])
            stop -= (self.roles[start:stop] == DERIVED).sum()
            out, roles = matrix[:, start:stop], self.roles[start:stop]
            if roles[0] == VALUE:
                empty = np.isnan(cells)
                out[:, 0] = np.where(empty, self.fills[start], cells)
                out[:, 1:] = empty[:, None]  # the EMPTY column, if there is one
            else:
                cells = column.pooling(cells)
                out[:] = cells[:, None] == roles
                unseen = ~np.isin(cells, [*roles, self.bases[start]])
                out[unseen] = self.fills[start:stop]
        self._derive(values, matrix)
        return matrix

    def _derive(self, values: Floats, matrix: Floats) -> None:
        """Fill in the matrix's DERIVED columns."""
        clocks = {}
        for index, term in self.derived_by_index.items():
            source = self.sources[index]
            if isinstance(term, LevelEffects):
                made = term.of(values[:, source])
            else:
                if source not in clocks:
                    clocks[source] = read_clock(self.schema.columns[source], values[:, source])
                made = term.of(clocks[source])
            matrix[:, index] = np.where(np.isnan(made), self.fills[index], made)

    @property
    def unseen_marks(self) -> list[tuple[int, CalendarTerm]]:
        """With its source, a mark for each weekday, month or hour that the calendar lacks."""
        marks = (
            (int(self.sources[index]), mark)
            for index, term in self.derived_by_index.items()
            if isinstance(term, CalendarTerm)
            for mark in term.unseen()
        )
        return list(dict.fromkeys(marks))

    def unseen_times(self, values: Floats) -> Bools:
        """Which cells of `values` fall on one of those."""
        unseen, marks = np.zeros(values.shape, dtype=bool), self.unseen_marks
        clocks = {k: read_clock(self.schema.columns[k], values[:, k]) for k in dict(marks)}
        for source, mark in marks:
            unseen[:, source] |= mark.of(clocks[source]) == 1
        return unseen

    @property
    def names(self) -> list[str]:
        names, derived = [], iter(self.derived)
        for source, role in zip(self.sources, self.roles, strict=True):
            column = self.schema.columns[source]
            if role == DERIVED:
                names.append(next(derived).name(column.name))
            elif role == len(column.levels):
                names.append(f"{column.name}=(other)")
            elif role >= 0:
                names.append(f"{column.name}={column.level_name(role)}")
            elif role == VALUE and column.log:
                names.append(f"log({column.name})")
            else:
                names.append(column.name if role == VALUE else f"{column.name} is empty")
        return names

    @property
    def continuous(self) -> Bools:
        """Which columns are quantities. The others are indicators or derived, and of size 1."""
        kinds = np.array([column.kind != "boolean" for column in self.schema.columns])
        return np.asarray((self.roles == VALUE) & kinds[self.sources])

    @property
    def redundant(self) -> Bools:
        """The first indicator of each set that adds up to the constant."""
        return np.asarray((self.roles >= 0) & (self.roles == self.bases))


def _median_or_zero(cells: Floats) -> float:
    return float(np.median(cells)) if len(cells) else 0.0
