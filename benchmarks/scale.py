"""Time and peak memory of the default `tradeoff select`, diagnosis included, as tables grow."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import duration, table
from benchmarks.scenarios import friedman

SHAPES = [
    (10_000, 20, 0),
    (100_000, 20, 0),
    (1_000_000, 20, 0),
    (2_000, 500, 0),
    (100, 5_000, 0),
    (50_000, 5, 10_000),
]


def measured(rows, columns, levels):
    """On one worker, so that one process holds all the memory."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows, columns)).round(5)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=friedman(X) + rng.normal(size=rows))
    if levels:
        frame["site"] = [f"site {code}" for code in rng.integers(levels, size=rows)]
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "table.csv"), index=False)
        command = [
            sys.executable,
            "-m",
            "tradeoff",
            "select",
            path,
            "--target",
            "y",
            "--json",
            "--jobs",
            "1",
        ]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            facts = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss / 1024, facts


def run(options):
    rows, first = [], None
    for count, columns, levels in SHAPES:
        seconds, megabytes, facts = measured(count, columns, levels)
        first = first or (seconds / count, megabytes / count)
        growth = (
            f"{seconds / count / first[0]:.2f}, {megabytes / count / first[1]:.2f}"
            if columns == 20
            else ""
        )
        shape = f"{count:,} × {columns:,}" + f", and {levels:,} categories" * bool(levels)
        rows.append(
            [
                shape,
                duration(seconds),
                f"{megabytes:,.0f} MiB",
                growth,
                facts["family"],
                f"{facts['rmse']['value']:.2f}",
            ]
        )
    header = [
        "table",
        "time",
        "peak memory",
        "both per row, against 10,000 rows (goal ≤ 1)",
        "chosen",
        "RMSE (noise 1)",
    ]
    table(header, rows)
