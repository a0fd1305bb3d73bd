"""Feature values as the complete numeric matrix that the built-in families fit."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Bools, Floats, Ints
from tradeoff.data.schema import Schema

VALUE, EMPTY = -1, -2
MOST_CELLS = 1_000_000_000


@dataclass(frozen=True)
class Encoder:
    """One entry for each column of the matrix.

    `sources` names its column in the schema. `roles` is VALUE, EMPTY (the mark of a filled-in
    cell) or the code of the category that it indicates. `fills` stands in for an empty cell or
    an unseen category. Two categories need one indicator; more get one each, so that no result
    depends on which comes first. `bases` is the first category of the column, or -1.
    """

    schema: Schema
    sources: Ints
    roles: Ints
    fills: Floats
    bases: Ints

    @classmethod
    def learn(cls, schema: Schema, values: Floats, weights: Floats, complete: bool) -> "Encoder":
        """From training rows. `complete` promises that no cell is empty."""
        entries: list[tuple[int, int, float, int]] = []
        for source, column in enumerate(schema.columns):
            cells = values[:, source]
            if column.kind == "category":
                shares = np.bincount(cells.astype(int), weights) / weights.sum()
                seen = np.flatnonzero(shares)
                shown = seen if len(seen) != 2 else seen[1:]
                entries += [(source, code, shares[code], seen[0]) for code in shown]
            elif complete:
                entries.append((source, VALUE, np.nan, -1))
            else:
                empty = np.isnan(cells)
                entries.append((source, VALUE, _middle(cells[~empty]), -1))
                if empty.any():
                    entries.append((source, EMPTY, 0.0, -1))
        if not entries:
            raise TradeoffError(
                f"No column of X can serve as a feature ({len(schema.given)} given; empty columns, "
                "identifiers and free text are left out). Give a numeric or categorical one."
            )
        sources, roles, fills, bases = (np.array(part) for part in zip(*entries, strict=True))
        return cls(schema, sources, roles, fills, bases)

    def ready_for_gaps(self, values: Floats) -> "Encoder":
        """With a fill for every column, which rows that were `complete` did not need."""
        fills = self.fills.copy()
        for index in np.flatnonzero(np.isnan(fills)):
            fills[index] = _middle(values[:, self.sources[index]])
        return Encoder(self.schema, self.sources, self.roles, fills, self.bases)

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
        for source in range(len(self.schema.columns)):
            cells = values[:, source]
            start, stop = np.searchsorted(self.sources, [source, source + 1])
            out, roles = matrix[:, start:stop], self.roles[start:stop]
            if roles[0] == VALUE:
                empty = np.isnan(cells)
                out[:, 0] = np.where(empty, self.fills[start], cells)
                out[:, 1:] = empty[:, None]
            else:
                out[:] = cells[:, None] == roles
                out[~np.isin(cells, [*roles, self.bases[start]])] = self.fills[start:stop]
        return matrix

    @property
    def names(self) -> list[str]:
        names = []
        for source, role in zip(self.sources, self.roles, strict=True):
            column = self.schema.columns[source]
            if role >= 0:
                names.append(f"{column.name}={column.level_name(role)}")
            else:
                names.append(column.name if role == VALUE else f"{column.name} is empty")
        return names

    @property
    def continuous(self) -> Bools:
        """Which columns are quantities. The others hold only 0 and 1."""
        kinds = np.array([column.kind != "boolean" for column in self.schema.columns])
        return np.asarray((self.roles == VALUE) & kinds[self.sources])

    @property
    def redundant(self) -> Bools:
        """The first indicator of each set that adds up to the constant."""
        return np.asarray((self.roles >= 0) & (self.roles == self.bases))


def _middle(cells: Floats) -> float:
    return float(np.median(cells)) if len(cells) else 0.0
