"""Running the command of this checkout, or of the last release from its history."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

RELEASE = "8b2f54b"
PROJECT = Path(__file__).parents[1]


@contextmanager
def released_source():
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", PROJECT, "archive", RELEASE, "src"])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder, "src")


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


def select_and_predict(source, rows, fresh, *flags):
    """The output and usage of `select` for the column `y`, and its predictions of `fresh` rows.

    It has one worker, so that one process holds all the memory.
    """
    with tempfile.TemporaryDirectory() as folder:
        train, test, model, predicted = (Path(folder, f"{name}.csv") for name in "abcd")
        rows.to_csv(train, index=False)
        fresh.to_csv(test, index=False)
        flags = "--target", "y", "--json", "--jobs", 1, "--save", model, *flags
        output, usage = command(source, "select", train, *flags)
        command(source, "predict", model, test, "--output", predicted)
        return output, usage, pd.read_csv(predicted).filter(like="predict").iloc[:, 0].to_numpy()


def released_predictions(split):
    with released_source() as source:
        flags = "--outer", "none", "--no-diagnosis"
        return select_and_predict(source, split.X.join(split.y.rename("y")), split.X_test, *flags)[
            2
        ]
