"""A count of a large table's rows, classes and groups, from which follow the rates of a sample."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns import cells as cell
from tradeoff.data.outcomes import MOST_CLASSES
from tradeoff.data.roles import read_weights
from tradeoff.partitions.arguments import LargeTable
from tradeoff.partitions.keys import keys_of
from tradeoff.partitions.table import Partition

_BUCKETS = 2**14  # into which the groups are hashed, to learn their usual size
_FEWEST_GROUPS = 200  # in a sample; groups too large for that are thinned
_RARE = 0.1  # a class keeps at least this share of the rows that it would have if all were even


@dataclass(frozen=True)
class Design:
    """What a sample must respect. Tasks take it, so it holds no partitions."""

    targets: list[str]
    groups: str | None
    weights: str | None
    loss: str | None
    seed: int

    @classmethod
    def of(cls, table: LargeTable, loss: str | None, seed: int) -> "Design":
        return cls(table.targets, table.roles.get("groups"), table.roles.get("weights"), loss, seed)

    def weights_of(self, frame: pd.DataFrame) -> Floats:
        """Each row's, and 0 for a row without a target."""
        weights = (
            read_weights(frame[self.weights]) if self.weights else np.broadcast_to(1.0, len(frame))
        )
        for name in self.targets:
            if (blank := cell.is_blank(frame[name])).any():
                weights = np.where(blank, 0, weights)
        return weights

    def has_classes(self, frame: pd.DataFrame) -> bool:
        if len(self.targets) != 1 or self.loss not in (None, "log"):
            return False
        return self.loss == "log" or cell.kind_of(frame[self.targets[0]]) == "category"


@dataclass(frozen=True, eq=False)
class Census:
    """Adding two gives that of both sets of partitions. All but `sizes` count usable rows."""

    sizes: Counter[int]  # the rows of each partition that has any, by its number
    remarks: dict[int, str]  # likewise
    rows: int
    weight: float
    classes: Counter[str] | None  # None if there are too many to be classes
    buckets: Ints  # the rows whose groups fall into each; one bucket without groups

    def __add__(self, other: "Census") -> "Census":
        classes: Counter[str] | None = None
        if self.classes is not None and other.classes is not None:
            classes = self.classes + other.classes
        return Census(
            self.sizes + other.sizes,
            self.remarks | other.remarks,
            self.rows + other.rows,
            self.weight + other.weight,
            classes if classes is None or len(classes) <= MOST_CLASSES else None,
            self.buckets + other.buckets,
        )

    @property
    def given_rows(self) -> int:
        return sum(self.sizes.values())

    def rate(self, size: float) -> float:
        """The share of the rows in a uniform sample of this size."""
        return min(size / max(self.rows, 1), 1.0)

    def class_rates(self, size: float) -> dict[str, float]:
        """Of the classes that are so rare that the sample takes more than its share of them."""
        classes = self.classes or Counter[str]()
        rates = {k: min(_RARE * size / len(classes) / rows, 1.0) for k, rows in classes.items()}
        return {label: rate for label, rate in rates.items() if rate > self.rate(size)}

    def group_rates(self, rates: Floats | float) -> Floats:
        """The share of the groups from which such shares of the rows are taken.

        The counts of the buckets are compound Poisson, so their variance over their mean is the
        size of an average row's group.
        """
        size = self.buckets.var() / max(self.buckets.mean(), 1 / _BUCKETS)
        return np.clip(_FEWEST_GROUPS * size / max(self.rows, 1), rates, 1.0)


def take_census(table: LargeTable, design: Design) -> Census:
    """It reads only the target, the groups and the weights."""
    columns = [name for name in (*design.targets, design.groups, design.weights) if name]
    columns = list(dict.fromkeys(columns)) or table.columns[:1]
    tasks = table.partitions.tasks(partial(_counted, design), columns)
    if (census := table.passes.total("Counting rows", tasks)) is None:
        raise TradeoffError("X has no rows. Give a table with data.")
    if not census.rows:
        raise TradeoffError(
            f"None of the {census.given_rows:,} rows has both a target and a positive weight."
        )
    return census


def _counted(design: Design, partition: Partition) -> Census:
    frame, weights = partition.frame, design.weights_of(partition.frame)
    usable: Bools = weights > 0
    classes: Counter[str] | None = Counter()
    if design.has_classes(frame):
        codes, labels = cell.spelled(frame[design.targets[0]][usable])
        counts = dict(zip(labels, np.bincount(codes).tolist(), strict=True))
        classes = Counter(counts) if len(counts) <= MOST_CLASSES else None
    buckets = np.zeros(1, int)
    if design.groups:
        keys = keys_of(frame[[design.groups]], design.seed)[usable]
        buckets = np.bincount((keys % _BUCKETS).astype(int), minlength=_BUCKETS)
    sizes, rows = Counter({partition.number: len(frame)}), int(np.count_nonzero(usable))
    remarks = {partition.number: partition.remark} if partition.remark else {}
    return Census(sizes, remarks, rows, float(weights.sum()), classes, buckets)
