"""A smoothing spline chosen by GCV on a million rows, against R's `smooth.spline`."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import SPEED, faster, table, timed
from tradeoff import Spline, select

ROWS, SEEDS = 1_000_000, range(3)
SCRIPT = f"""
data <- matrix(readBin(commandArgs(TRUE)[1], "double", {2 * ROWS}), ncol = 2)
seconds <- system.time(fit <- smooth.spline(data[, 1], data[, 2]))[["elapsed"]]
cat(seconds, predict(fit, seq(0, 1, length.out = 1001))$y)
"""


def trial(seed):
    rng, at = np.random.default_rng(seed), np.linspace(0, 1, 1001)
    x = rng.uniform(size=ROWS)
    y = np.sin(12 * x) + 0.3 * rng.normal(size=ROWS)
    ours, chosen = timed(lambda: select(x, y, Spline(), cv="gcv", rule="min", outer=None), 2)
    with tempfile.TemporaryDirectory() as folder:
        np.append(x, y).tofile(data := Path(folder, "data"))
        done = subprocess.run(
            ["Rscript", "-e", SCRIPT.strip().replace("\n", ";"), data],
            capture_output=True,
            check=True,
        )
    theirs, *curve = map(float, done.stdout.split())
    errors = [
        np.mean((np.array(fit) - np.sin(12 * at)) ** 2) for fit in (chosen.model.predict(at), curve)
    ]
    return ours, theirs, *errors


def run(options):
    if not shutil.which("Rscript"):
        print("Skipped: R is not installed (Debian: r-base-core).")
        return
    ours, theirs, our_error, their_error = np.mean([trial(seed) for seed in SEEDS], axis=0)
    table(SPEED, [faster("spline by GCV, 1,000,000 rows", "R's `smooth.spline`", ours, theirs, 3)])
    row = [f"{np.sqrt(our_error):.5f}", f"{np.sqrt(their_error):.5f}"]
    table(["RMSE from the truth over 3 data sets: ours", "R's"], [row])
