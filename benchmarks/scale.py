"""The default `tradeoff select`, diagnosis included, beside the last release as tables grow."""

import json
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.measure import duration, goal, table
from benchmarks.release import PROJECT, RELEASE, released_source, select_and_predict
from benchmarks.scenarios import friedman

TEST_ROWS = 20_000


class Shape(NamedTuple):
    rows: int
    columns: int
    levels: int  # of one more column, a category that has no effect
    most_time: float = 1  # the goal, over the release's time

    def __str__(self):
        category = f", and {self.levels:,} categories" if self.levels else ""
        return f"{self.rows:,} × {self.columns:,}{category}"

    def draw(self, rows, seed):
        """Friedman 1 with unit noise."""
        rng = np.random.default_rng(seed)
        X = rng.uniform(size=(rows, self.columns)).round(5)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=friedman(X) + rng.normal(size=rows))
        if self.levels:
            frame["site"] = [f"site {code}" for code in rng.integers(self.levels, size=rows)]
        return frame


SHAPES = [
    Shape(1_000, 10, 0, most_time=0.7),
    Shape(12_000, 16, 0),
    Shape(100_000, 20, 0),
    Shape(2_000, 500, 0),
    Shape(50_000, 5, 10_000),
    Shape(1_000_000, 20, 0),
]


def measured(source, shape):
    """The RMSE is on fresh rows."""
    fresh = shape.draw(TEST_ROWS, 1)
    output, usage, predictions = select_and_predict(
        source, shape.draw(shape.rows, 0), fresh.drop(columns="y")
    )
    return {
        "seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss / 1024,
        "family": json.loads(output)["family"],
        "rmse": float(np.sqrt(np.mean((predictions - fresh.y) ** 2))),
    }


def released(shape, cache):
    """The release's figures, from its source in this checkout's history."""
    kept = cache and cache / f"release-{shape.rows}-{shape.columns}.json"
    if kept and kept.exists():
        return json.loads(kept.read_text())
    with released_source() as source:
        figures = measured(source, shape)
    if kept:
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(figures))
    return figures


def compared(shape, cache):
    old, new = released(shape, cache), measured(PROJECT / "src", shape)
    time, error = new["seconds"] / old["seconds"], new["rmse"] / old["rmse"]
    return [
        shape,
        f"{duration(new['seconds'])} / {duration(old['seconds'])}",
        f"{time:.2f} ({goal(time, high=shape.most_time)})",
        f"{new['megabytes']:,.0f} / {old['megabytes']:,.0f}",
        f"{new['rmse']:.3f} / {old['rmse']:.3f} ({goal(error, high=1.02)})",
        f"{new['family']} / {old['family']}",
    ]


def run(options):
    header = ["table", f"CPU time, ours / {RELEASE}", "ratio", "peak MiB", "RMSE", "chosen"]
    table(header, (compared(shape, options.cache) for shape in SHAPES))
