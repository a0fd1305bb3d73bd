"""Tables larger than memory: the memory, time and digits of a folder of Parquet files.

It writes 22 GB to a temporary folder.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster
from pyarrow import parquet

import tradeoff
from benchmarks.measure import duration, goal, table, timed
from benchmarks.scenarios import friedman
from benchmarks.workers import KEEP_MEMORY

FILES, ROWS, FEATURES = 32, 500_000, 14
GIB = 2**30
# The command, which also prints the seconds of each pass and the memory of its own process.
COMMAND = """
import atexit, json, sys, time
from tradeoff.cli.main import main
from tradeoff.runtime.passes import Passes

seconds = {}

def timing(method):
    def timed(self, label, tasks):
        self._workers()  # loads Dask
        start = time.perf_counter()
        result = method(self, label, tasks)
        seconds[label] = seconds.get(label, 0) + time.perf_counter() - start
        return result
    return timed

Passes.total, Passes.each = timing(Passes.total), timing(Passes.each)
atexit.register(lambda: print(json.dumps(seconds)))
main()
"""


def rows_of(number, truth, files=FILES):
    """Sorted by the first column, within the files and across them. The noise is 1."""
    rng = np.random.default_rng(number)
    X = rng.uniform(size=(ROWS, FEATURES))
    X[:, 0] = (number + np.sort(X[:, 0])) / files
    return pd.DataFrame(X).add_prefix("x").assign(y=truth(X) + rng.normal(size=ROWS))


def line(X):
    return X @ np.arange(1, FEATURES + 1) / 5


def with_steps(X):
    """Friedman 1, with jumps that call for trees."""
    return friedman(X) + 4 * (X[:, 5] > 0.4) * (X[:, 6] > 0.7) + np.floor(5 * X[:, 7]) * X[:, 8]


def written(folder, truth, files=FILES):
    folder.mkdir()
    for number in range(files):
        rows_of(number, truth, files).to_parquet(folder / f"part-{number}.parquet")
    return folder


def measured(*arguments):
    """The passes' seconds and the printed result; and the peak memory, alone and with workers.

    The workers' is their proportional set size, which counts a shared library once.
    """
    with tempfile.TemporaryFile("w+") as printed:
        start, alone, together = time.perf_counter(), 0, 0
        command = [sys.executable, "-c", COMMAND, *map(str, arguments)]
        process = psutil.Popen(command, stdout=printed, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                alone = max(alone, process.memory_info().rss)
                if children := process.children(recursive=True):
                    own = sum(each.memory_full_info().pss for each in [process, *children])
                    together = max(together, own)
            time.sleep(0.1)
        assert process.returncode == 0, arguments
        printed.seek(0)
        *result, passes = printed.read().splitlines()
    return {
        "passes": json.loads(passes),
        "result": "\n".join(result),
        "seconds": time.perf_counter() - start,
        "alone": alone / GIB,
        "together": max(alone, together) / GIB,
    }


def select_line(data, *options):
    return measured("select", data, "--target", "y", "--degree", 1, "--no-diagnosis", *options)


def fastest(call, repeats=3):
    return min((call() for _ in range(repeats)), key=passes)


def passes(found):
    return sum(found["passes"].values())


def read_each(folder):
    for path in folder.iterdir():
        parquet.read_table(path)


def least_squares(folder):
    """By QR factors, a file at a time."""
    factor = np.empty((0, FEATURES + 2))
    for path in folder.iterdir():
        rows = np.column_stack([np.ones(ROWS), pd.read_parquet(path)])
        factor = np.linalg.qr(np.vstack([factor, rows]), mode="r")
    return np.linalg.solve(factor[:-1, :-1], factor[:-1, -1])


@contextmanager
def cluster(workers):
    import dask

    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with dask.config.set(KEEP_MEMORY), LocalCluster(n_workers=workers, **options) as own:
        with Client(own) as client:
            client.wait_for_workers(workers)
        yield own.scheduler_address


def memory(folder, lines):
    steps, rows = written(folder / "steps", with_steps), []
    for name, data in ("a line", lines), ("Friedman 1 with steps", steps):
        model = folder / "default.tradeoff"
        chosen = measured("select", data, "--target", "y", "--save", model, "--json")
        predicted = measured("predict", model, data, "--output", folder / "p.parquet")
        facts = json.loads(chosen["result"])
        done = f"select: {facts['family']}, RMSE {facts['rmse']['value']:.3f}"
        for job, found in (done, chosen), ("predict", predicted):
            peaks = (f"{found[k]:.2f} ({goal(found[k], high=1.5)})" for k in ("alone", "together"))
            rows.append([name, job, duration(found["seconds"]), *peaks])
    table(["truth", "job", "time", "peak GiB", "with its workers"], rows)


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines, model = written(folder / "line", line), folder / "line.tradeoff"
        tenfold = written(folder / "tenfold", line, 10 * FILES)
        local = fastest(lambda: select_line(lines, "--save", model))
        larger = select_line(tenfold)
        read_larger, _ = timed(lambda: read_each(tenfold), 1)
        for number in range(4 * FILES, 10 * FILES):  # the rest fit in the system's cache
            (tenfold / f"part-{number}.parquet").unlink()
        cached = fastest(lambda: select_line(tenfold))
        shutil.rmtree(tenfold)
        digits = np.abs(tradeoff.load(model).coefficients / least_squares(lines) - 1).max()
        by_file, _ = timed(lambda: read_each(lines), 3)
        runs = {
            "two threads": local,
            "one thread": fastest(lambda: select_line(lines, "--jobs", 1)),
        }
        for workers, label in (1, "one worker"), (2, "two workers"):
            with cluster(workers) as address:
                runs[label] = fastest(lambda: select_line(lines, "--scheduler", address))
        assert len({found["result"] for found in runs.values()}) == 1, "the answers differ"

        labels = list(local["passes"])
        runs["ten times the rows, two threads"] = larger
        (texts := folder / "csv").mkdir()
        for number in range(FILES // 8):
            rows_of(number, line).round(6).to_csv(texts / f"{number}.csv", index=False)
        runs["an eighth of the rows as CSV, two threads"] = select_line(texts)
        table(
            ["a line's passes", *labels, "all", "peak GiB"],
            [
                [
                    name,
                    *map(duration, [*map(found["passes"].get, labels), passes(found)]),
                    f"{found['alone']:.2f}",
                ]
                for name, found in runs.items()
            ],
        )
        ratios = [
            ("error of the coefficients", digits, {"high": 1e-6}),
            ("passes ÷ one read by pyarrow", passes(local) / by_file, {"high": 3}),
            ("ten times the rows: memory", larger["alone"] / local["alone"], {"high": 1.3}),
            ("ten times the rows: passes", passes(larger) / passes(local), {"high": 11}),
            ("ten times the rows: pyarrow's read", read_larger / by_file, {"high": 11}),
            ("four times the rows: passes", passes(cached) / passes(local), {"high": 4.4}),
            (
                "one worker ÷ two",
                passes(runs["one worker"]) / passes(runs["two workers"]),
                {"low": 1.5},
            ),
            ("one thread ÷ two", passes(runs["one thread"]) / passes(local), {"low": 1.5}),
        ]
        rows = [[name, f"{value:.3g}", goal(value, **bound)] for name, value, bound in ratios]
        table(["figure", "measured", "goal"], rows)
        memory(folder, lines)
