"""The search for ranges and categories of single columns whose rows score high."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.columns.column import Column

MOST_SEGMENTS = 3  # as many as a summary can name
_BINS = 40  # the edges of this many bins of equal counts are the possible ends of a range
_MOST_LEVELS = 5  # a segment with more levels is hard to read
_FEWEST_ROWS = 5  # a segment, and each level in it, needs this many of the rows searched
# A segment's share of the weight. The upper limit lets in either side of an even split.
_LEAST_SHARE = 0.01
_MOST_SHARE = 0.6
_LEAST_Z = 2.5  # a weaker proposal is seldom confirmed, and makes the others' test stricter


@dataclass(frozen=True)
class SegmentRule:
    """The rows whose cell in one column is among `levels`, from `low` to below `high`, or blank."""

    column: int
    levels: tuple[int, ...] = ()
    low: float = -np.inf
    high: float = np.inf
    blank: bool = False

    def holds(self, cells: Floats) -> Bools:
        if self.blank:
            return np.isnan(cells)
        if self.levels:
            return np.isin(cells, self.levels)
        return (cells >= self.low) & (cells < self.high)


class _Binned:
    """One column as a bin for each row: a category's code, or a quantile with the blanks last."""

    def __init__(self, index: int, column: Column, cells: Floats) -> None:
        self.index, self.ordered = index, column.kind != "category"
        if self.ordered:
            filled = np.sort(cells[~np.isnan(cells)])
            cuts = np.unique(filled)
            if len(cuts) > _BINS:
                cuts = np.unique(filled[np.arange(_BINS) * len(filled) // _BINS])
            self.edges = np.concatenate([[-np.inf], cuts[1:], [np.inf]])
            self.count = len(self.edges)
            self.bins: Ints = np.searchsorted(self.edges, cells, side="right") - 1
        else:
            self.codes, self.bins = np.unique(cells.astype(int), return_inverse=True)
            self.count = len(self.codes)
        self.used = np.zeros(self.count, dtype=bool)
        # About what the best of its choices adds to z² by chance, so that columns compete fairly.
        self.chance_gain = 2 * np.log(self.count * (self.count + 1) / 2)

    def best(self, by_row: Floats) -> tuple[float, Ints]:
        """The highest z, and its bins. `by_row` is as in `_z`, with a column for each row."""
        sums = np.array([np.bincount(self.bins, each, self.count) for each in by_row])
        if not self.ordered:
            order = np.argsort(-sums[2] / np.sqrt(np.maximum(sums[1], np.finfo(float).tiny)))
            order = order[sums[0, order] >= _FEWEST_ROWS][:_MOST_LEVELS]
            z = _z(sums[:, order].cumsum(axis=1))
            return (float(z.max()), order[: z.argmax() + 1]) if len(z) else (0.0, order)
        blank = self.count - 1
        starts, stops = np.triu_indices(self.count, 1)
        starts, stops = np.append(starts, blank), np.append(stops, blank + 1)
        running = np.pad(np.vstack([sums, self.used]).cumsum(axis=1), ((0, 0), (1, 0)))
        spans = running[:, stops] - running[:, starts]
        z = np.where(spans[3] == 0, _z(spans[:3]), 0)
        return float(z.max()), np.arange(starts[z.argmax()], stops[z.argmax()])

    def take(self, bins: Ints) -> SegmentRule:
        """These bins as a segment. No later range may touch it, as that would be its own fringe."""
        if not self.ordered:
            return SegmentRule(self.index, levels=tuple(sorted(self.codes[bins].tolist())))
        blank = self.count - 1
        if bins[0] == blank:
            return SegmentRule(self.index, blank=True)
        self.used[max(bins[0] - 1, 0) : min(bins[-1] + 2, blank)] = True
        return SegmentRule(self.index, low=self.edges[bins[0]], high=self.edges[bins[-1] + 1])


def _z(sums: Floats) -> Floats:
    """How far each set's mean score is above the others', or 0 if the set is too small or large.

    `sums` is (3, sets): the rows, the share of the weight, and the weighted standardised scores.
    """
    rows, share, excess = sums
    allowed = (rows >= _FEWEST_ROWS) & (share >= _LEAST_SHARE) & (share <= _MOST_SHARE)
    return np.where(allowed, excess / np.sqrt(np.where(allowed, share * (1 - share), 1)), 0)


def propose(
    columns: tuple[Column, ...], values: Floats, scores: Floats, weights: Floats
) -> list[SegmentRule]:
    """The most striking segment, then the most striking among the other rows, and so on."""
    binned = [_Binned(index, column, values[:, index]) for index, column in enumerate(columns)]
    left = np.ones(len(values), dtype=bool)
    found: list[SegmentRule] = []
    while binned and len(found) < MOST_SEGMENTS and left.any() and np.ptp(scores[left]) > 0:
        shares = np.where(left, weights, 0) / weights[left].sum()
        gaps = shares * (scores - shares @ scores)
        by_row = np.array([left, shares, gaps / np.linalg.norm(gaps)])
        offers = [(*each.best(by_row), each) for each in binned]
        offers = [offer for offer in offers if offer[0] >= _LEAST_Z]
        if not offers:
            break
        _, bins, best = max(offers, key=lambda offer: offer[0] ** 2 - offer[2].chance_gain)
        found.append(best.take(bins))
        left &= ~np.isin(best.bins, bins)
    return found
