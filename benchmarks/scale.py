"""The default `tradeoff select`, diagnosis included, beside the last release as tables grow."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.measure import duration, goal, table
from benchmarks.scenarios import friedman

RELEASE = "8b2f54b"
PROJECT = Path(__file__).parents[1]
TEST_ROWS = 20_000


class Shape(NamedTuple):
    rows: int
    columns: int
    levels: int  # of one more column, a category that has no effect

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
    Shape(1_000, 10, 0),
    Shape(10_000, 20, 0),
    Shape(100_000, 20, 0),
    Shape(2_000, 500, 0),
    Shape(50_000, 5, 10_000),
    Shape(1_000_000, 20, 0),
]


def command(source, *arguments):
    """Run the `tradeoff` of this source folder on one thread. Return its output and its usage."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        [sys.executable, "-m", "tradeoff", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | one_thread | {"PYTHONPATH": str(source)},
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"tradeoff {arguments[0]} failed under {source}")
    return output, usage


def measured(source, shape):
    """On one worker, so that one process holds all the memory. The RMSE is on fresh rows."""
    with tempfile.TemporaryDirectory() as folder:
        train, test, model, predicted = (Path(folder, f"{name}.csv") for name in "abcd")
        shape.draw(shape.rows, 0).to_csv(train, index=False)
        fresh = shape.draw(TEST_ROWS, 1)
        fresh.drop(columns="y").to_csv(test, index=False)
        flags = "--target", "y", "--json", "--jobs", 1, "--save", model
        output, usage = command(source, "select", train, *flags)
        command(source, "predict", model, test, "--output", predicted)
        errors = pd.read_csv(predicted).filter(like="predict").iloc[:, 0] - fresh.y
    return {
        "seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss / 1024,
        "family": json.loads(output)["family"],
        "rmse": float(np.sqrt(np.mean(errors**2))),
    }


def released(shape, cache):
    """The release's figures, from its source in this checkout's history."""
    kept = cache and cache / f"release-{shape.rows}-{shape.columns}.json"
    if kept and kept.exists():
        return json.loads(kept.read_text())
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", PROJECT, "archive", RELEASE, "src"])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        figures = measured(Path(folder, "src"), shape)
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
        f"{time:.2f} ({goal(time, high=1)})",
        f"{new['megabytes']:,.0f} / {old['megabytes']:,.0f}",
        f"{new['rmse']:.3f} / {old['rmse']:.3f} ({goal(error, high=1.01)})",
        f"{new['family']} / {old['family']}",
    ]


def run(options):
    header = ["table", f"CPU time, ours / {RELEASE}", "ratio", "peak MiB", "RMSE", "chosen"]
    table(header, (compared(shape, options.cache) for shape in SHAPES))
