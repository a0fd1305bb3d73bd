"""Tables in partitions, for the tests of large tables."""

import dask.dataframe as dd
import numpy as np
import pandas as pd

ROWS = 12_000


def sales(rows=ROWS, seed=0):
    """Sorted by `a`, so that no partition is like another. The noise is 1."""
    rng = np.random.default_rng(seed)
    a, b = np.sort(rng.uniform(0, 4, rows)), rng.normal(size=rows)
    site = rng.choice(["north", "south", "west"], rows)
    y = 20 + 3 * a - 2 * b + np.sin(3 * a) + (site == "west") + rng.normal(size=rows)
    return pd.DataFrame({"a": a, "b": b, "site": site, "y": y})


def parted(frame, count=5):
    return dd.from_pandas(frame.reset_index(drop=True), npartitions=count)


def written(frame, folder, kind="parquet", count=4, **options):
    folder.mkdir(exist_ok=True)
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), count)):
        write = getattr(frame.iloc[rows], f"to_{kind}")
        write(folder / f"part-{8 + number}.{kind}", index=False, **options)
    return folder
