"""What boosting and forests share: another library grows the trees, and plain arrays keep them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from tradeoff.base.arrays import BLOCK_CELLS, Bools, Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.hyperparameter import Hyperparameter
from tradeoff.families.path import FitOptions, Path
from tradeoff.families.scaling import Scaling, count_distinct
from tradeoff.families.trees.cells import Coded, Ranked, ranked_columns, tree_cells
from tradeoff.runtime.threads import allowed_threads, one_thread

MAX_FEATURES = Hyperparameter("max_features", positive=True, most=1, points=4)

_LEAST_ROWS = 50  # fewer cannot fill enough leaves to beat a smooth fit
# If a lone feature has fewer distinct values, trees only step where a spline is smooth.
_LEAST_VALUES = 15
_MOST_COLUMNS = 2_000
_PRIVATE_LEAF = 3  # rows; several trees' means of the same two can be solved for both
_SMALL_TREE = 64  # nodes; up to here, visiting them all is quicker than following each row
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_THREADED_ROWS = 50_000  # with fewer, threads wait on each other more than they work


def unsuited_to_trees(data: Dataset) -> str | None:
    if len(data) < _LEAST_ROWS:
        return f"under {_LEAST_ROWS} rows"
    lone = len(data.schema.columns) == data.encoder.continuous.sum() == 1
    if lone and count_distinct(data.matrix[:, 0], _LEAST_VALUES) < _LEAST_VALUES:
        return f"one feature with under {_LEAST_VALUES} values"
    if len(data.schema.columns) > _MOST_COLUMNS:
        return f"over {_MOST_COLUMNS:,} columns"
    return None


class Tree(NamedTuple):
    """Each array has an entry for each node. The root is first, and a leaf has feature -1."""

    features: Ints
    thresholds: Floats
    lefts: Ints
    rights: Ints
    values: Floats  # (nodes, targets)
    sets: dict[int, Bools]  # for a node that splits by category, which codes go right


@dataclass(frozen=True, eq=False)
class CategorySplits:
    """A node with a `start` of 0 or more sends a code right if `right[start + code]` is 1."""

    coded: tuple[Coded, ...]
    starts: Ints
    right: Ints


@dataclass(frozen=True, eq=False)
class TreesPredictor:
    """`offset` plus the values of the leaves reached. All trees' nodes are numbered together."""

    scaling: Scaling
    roots: Ints
    features: Ints
    thresholds: Floats
    children: Ints  # (nodes, 2): at or below the threshold, and above
    values: Floats  # (nodes, targets)
    offset: Floats
    ranked: tuple[Ranked, ...] = ()
    categories: CategorySplits | None = None
    at_rows: bool = False  # whether leaves are so small that they give their rows' targets away

    @classmethod
    def of(cls, path: "TreesPath", trees: Sequence[Tree], offset: Floats) -> "TreesPredictor":
        sizes = [len(tree.features) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        *arrays, sets = zip(*trees, strict=True)
        features, thresholds, lefts, rights, values = map(np.concatenate, arrays)
        children = np.column_stack([lefts, rights]) + np.repeat(roots, sizes)[:, None]
        by_node = {
            root + node: right
            for root, own in zip(roots, sets, strict=True)
            for node, right in own.items()
        }
        categories = None
        if by_node:
            starts = np.full(len(features), -1)
            starts[list(by_node)] = np.cumsum([0, *map(len, by_node.values())])[:-1]
            right = np.concatenate(list(by_node.values())).astype(np.uint8)
            categories = CategorySplits(path.coded, starts, right)
        nodes = roots, features, thresholds, children, values
        at_rows = bool(path.values_of("min_leaf").min() < _PRIVATE_LEAF)
        return cls(path.scaling, *nodes, offset, path.ranked, categories, at_rows)

    def predict(self, X: Floats) -> Floats:
        out = np.empty((len(X), len(self.offset)))
        coded = self.categories.coded if self.categories else ()
        small = len(self.features) <= _SMALL_TREE * len(self.roots)
        least = int(np.clip(16 * BLOCK_CELLS // (len(self.features) + 1), 16, 256)) if small else 16
        for block in blocks(len(X), 4 * len(self.roots), least):
            cells = tree_cells(X[block], self.scaling, self.ranked, coded)
            out[block] = self._by_nodes(cells) if small else self._by_rows(cells)
        return out + self.offset

    def _right(self, nodes: Ints, seen: Floats) -> Bools:
        """Whether these cells go right at these nodes, which lie along the first axis."""
        along = (-1,) + (1,) * (seen.ndim - 1)
        right = seen > self._single_thresholds.take(nodes).reshape(along)
        if self.categories:
            starts = self.categories.starts.take(nodes)
            by_code = np.flatnonzero(starts >= 0)
            places = starts[by_code].reshape(along) + seen[by_code].astype(int)
            right[by_code] = self.categories.right[places]
        return np.asarray(right)

    @cached_property
    def _single_thresholds(self) -> Floats:
        """Rounded down, so that a cell in single precision falls on the same side."""
        single = self.thresholds.clip(-_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32)
        return np.where(single > self.thresholds, np.nextafter(single, np.float32(-np.inf)), single)

    @cached_property
    def _levels(self) -> list[Ints]:
        """The nodes at each depth: the left children of those above, then the right ones."""
        levels = [self.roots]
        while len(inner := levels[-1][self.features[levels[-1]] >= 0]):
            levels.append(self._next.reshape(-1, 2)[inner].T.ravel())
            if len(levels[-1]) > len(self.features):
                raise ValueError("a tree's branches must not meet")
        return levels

    def _by_nodes(self, cells: Floats) -> Floats:
        """The sum of the leaves. Every node asks all rows, which suits small trees."""
        columns, total = np.ascontiguousarray(cells.T), np.zeros((len(cells), len(self.offset)))
        reached = np.ones((len(self.roots), len(cells)), dtype=bool)
        for nodes in self._levels:
            inner = self.features[nodes] >= 0
            total += (self.values[nodes[~inner]].T @ reached[~inner].astype(float)).T
            nodes, reached = nodes[inner], reached[inner]
            right = reached & self._right(nodes, columns[self.features[nodes]])
            reached = np.vstack([reached ^ right, right])
        return total

    @cached_property
    def _next(self) -> Ints:
        """The children side by side, where a leaf leads to itself."""
        nodes, leaves = np.arange(len(self.features))[:, None], self.features[:, None] < 0
        if ((self.children <= nodes) & ~leaves).any():
            raise ValueError("a tree's branches must lead to later nodes")
        return np.where(leaves, nodes, self.children).ravel()

    def _by_rows(self, cells: Floats) -> Floats:
        """The sum of the leaves. Every row goes down every tree at once, a level at a time.

        Those at a leaf tread on the spot until they are half of all, since sorting them out takes
        as long as a step.
        """
        row_starts = np.repeat(np.arange(len(cells)) * cells.shape[1], len(self.roots))
        nodes = at = np.tile(self.roots.astype(np.intp), len(cells))
        places: Ints | slice = slice(None)
        flat = cells.ravel()
        while len(at):
            features = self.features.take(at)
            if 2 * np.count_nonzero(inner := features >= 0) < len(at):
                nodes[places], kept = at, np.flatnonzero(inner)
                places = kept if isinstance(places, slice) else places.take(kept)
                at, features, row_starts = at.take(kept), features.take(kept), row_starts.take(kept)
            at = self._next.take(2 * at + self._right(at, flat.take(row_starts + features)))
        return np.asarray(self.values.take(nodes.reshape(len(cells), -1), axis=0).sum(axis=1))


class TreesPath(Path):
    """Features, targets and weights are scaled, so that no result depends on their units."""

    least_block: ClassVar[int] = 65_536  # each call to the library has a cost of its own
    coded: tuple[Coded, ...] = ()  # the categories that the trees split as such

    def __init__(
        self, family: Family, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.scaling = Scaling.of(data)
        self.ranked = ranked_columns(data, self.scaling)
        self.offset = data.y[0] + data.mean(data.y - data.y[0])
        self.unit = float(data.spread(data.y).max()) or 1.0

    def cells(self, X: Floats) -> Floats:
        return tree_cells(X, self.scaling, self.ranked, self.coded)

    def thread_count(self) -> int:
        return allowed_threads() if len(self.data) >= _THREADED_ROWS else 1

    def threads(self) -> AbstractContextManager[None]:
        """Enter after importing scikit-learn, which brings its own threads."""
        return nullcontext() if self.thread_count() > 1 else one_thread()

    def scaled_rows(self, rows: Ints | None) -> tuple[Floats, Floats, Floats | None]:
        """Cells, targets and weights. Rounding the targets makes them the same in any units."""
        data, own = self.data, slice(None) if rows is None else rows
        y = ((data.y[own] - self.offset) / self.unit).astype(np.float32).astype(float)
        weights = data.weights[own] / data.weights.mean() if np.ptp(data.weights) else None
        return self.cells(data.matrix[own]), y, weights
