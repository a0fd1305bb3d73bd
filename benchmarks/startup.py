"""Starting up and reading a file, against pandas."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import SPEED, table, timed, within
from tradeoff import read_table


def launch(*arguments):
    return timed(
        lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    )[0]


def reading_row():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1_000_000, 9)).round(5)).add_prefix("x")
    frame["site"] = rng.choice(["north", "south", "east"], len(frame))
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "table.csv"), sep=";", decimal=",", index=False)
        theirs, expected = timed(lambda: pd.read_csv(path, sep=";", decimal=","), 3)
        ours, found = timed(lambda: read_table(path), 3)
    pd.testing.assert_frame_equal(found, expected)
    return within(
        "`read_table`, 1,000,000 × 10, decimal commas",
        "`read_csv`, told the format",
        ours,
        theirs,
        1.5,
    )


def run(options):
    pandas = launch("-c", "import pandas")
    rows = [
        within("`import tradeoff`", "`import pandas`", launch("-c", "import tradeoff"), pandas, 1),
        within(
            "`tradeoff --help`", "`import pandas`", launch("-m", "tradeoff", "--help"), pandas, 1
        ),
    ]
    table(SPEED, [*rows, reading_row()])
