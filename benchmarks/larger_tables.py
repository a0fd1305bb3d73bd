"""The larger tables: twelve of the UCI repository, and the practice tables of 4,000 rows or more.

`--uci` names a folder of the former, shuffled and with the target as `y`, as `<name>.csv.gz`. They
are those of Trefor Evans's `uci_datasets`. Defaults may be tuned on the 1st, 3rd, 5th... by name.
"""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.practice_tables import TEST_ROWS, Split, tables

LARGER, TRAIN_ROWS = 4_000, 8_000
UCI = (
    *("bike", "elevators", "gas", "keggdirected", "keggundirected", "kin40k"),
    *("naval", "parkinsons", "power", "skillcraft", "sml", "tamielectric"),
)


class UciTable(NamedTuple):
    path: Path
    tuned_on: bool

    def __str__(self):
        return f"uci/{self.path.name.partition('.')[0]}"

    def rows(self):
        X = pd.read_csv(self.path)
        return X, X.pop("y")


def larger_tables(kind, uci=None):
    paths = [Path(uci, f"{name}.csv.gz") for name in UCI] if uci and kind == "number" else []
    own = [UciTable(path, place % 2 == 0) for place, path in enumerate(paths)]
    return own + [each for each in tables(kind) if len(each.rows()[1]) >= LARGER]


def larger_split(source, most=TRAIN_ROWS):
    """The last quarter of the rows tests, up to 5,000. With `most=None`, all the others train."""
    X, y = source.rows()
    cut = len(X) - min(len(X) // 4, TEST_ROWS)
    train, test = slice(min(cut, most or cut)), slice(cut, None)
    return Split(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test])
