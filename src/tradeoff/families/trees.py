"""What boosting and forests share: scikit-learn grows the trees, and plain arrays keep them."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.blocks import blocks
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.path import Fits, Path, Setting
from tradeoff.families.scaling import Scaling
from tradeoff.runtime.threads import allowed_threads, one_thread

Tree = tuple[Ints, Floats, Ints, Ints, Floats]  # features, thresholds, lefts, rights, values


def rounded(scaling: Scaling, X: Floats) -> Floats:
    """Trees split in single precision, where a raw year or Unix time would lose its detail."""
    return np.clip(scaling(X), -1e30, 1e30).astype(np.float32)


@dataclass(frozen=True, eq=False)
class TreesPredictor:
    """`offset` plus the values of the leaves reached. A leaf has feature -1."""

    scaling: Scaling
    roots: Ints
    features: Ints
    thresholds: Floats
    children: Ints  # (nodes, 2): at or below the threshold, and above
    values: Floats  # (nodes, targets)
    offset: Floats

    @classmethod
    def of(cls, scaling: Scaling, trees: Sequence[Tree], offset: Floats) -> "TreesPredictor":
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        features, thresholds, lefts, rights, values = map(np.concatenate, zip(*trees, strict=True))
        children = np.column_stack([lefts, rights]) + np.repeat(roots, sizes)[:, None]
        return cls(scaling, roots, features, thresholds, children, values, offset)

    def predict(self, X: Floats) -> Floats:
        out = np.empty((len(X), len(self.offset)))
        children = self.children.ravel()
        for block in blocks(len(X), 4 * len(self.roots), 16):
            cells = rounded(self.scaling, X[block])
            starts = np.repeat(np.arange(len(cells)) * cells.shape[1], len(self.roots))
            nodes = np.tile(self.roots, len(cells))
            moving = np.flatnonzero(self.features[nodes] >= 0)
            while len(moving):
                at = nodes[moving]
                above = cells.ravel()[starts[moving] + self.features[at]] > self.thresholds[at]
                nodes[moving] = reached = children[2 * at + above]
                if (reached <= at).any():
                    raise ValueError("a tree's branches must lead to later nodes")
                moving = moving[self.features[reached] >= 0]
            out[block] = self.values[nodes].reshape(len(cells), len(self.roots), -1).sum(axis=1)
        return out + self.offset


class TreesPath(Path):
    """Features, targets and weights are scaled, so that no result depends on their units."""

    least_block: ClassVar[int] = 65_536

    def __init__(self, data: Dataset, candidates: list[Params], setting: Setting) -> None:
        super().__init__(data, candidates, setting)
        self.scaling = Scaling.of(data)
        self.offset = data.y[0] + data.mean(data.y - data.y[0])
        self.unit = float(data.spread(data.y).max()) or 1.0

    def threads(self) -> Any:
        """Enter after importing scikit-learn, which brings its own threads."""
        return one_thread() if len(self.data) < 50_000 or allowed_threads() == 1 else nullcontext()

    def fit(self, rows: Ints | None = None) -> Fits:
        data, own = self.data, slice(None) if rows is None else rows
        y = ((data.y[own] - self.offset) / self.unit).astype(np.float32).astype(float)
        weights = data.weights[own] / data.weights.mean() if np.ptp(data.weights) else None
        return self.grow(rounded(self.scaling, data.matrix[own]), y, weights)

    @abstractmethod
    def grow(self, X: Floats, y: Floats, weights: Floats | None) -> Fits: ...
