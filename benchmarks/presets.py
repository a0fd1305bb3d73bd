"""The time of each preset, with its text and its figure, against the default `select`."""

import time
from functools import partial
from pathlib import Path

import tradeoff
from benchmarks.measure import duration, goal, table, timed
from tradeoff.present.plots.style import rendered
from tradeoff.simulation.presets.catalogue import PRESETS

CONCRETE = Path(__file__).parents[1] / "examples/concrete.csv"


def shown(name):
    result = tradeoff.preset(name)
    return str(result), rendered(result.plot(), "png", dpi=150)


def run(options):
    X = tradeoff.read_table(CONCRETE)
    y = X.pop("compressive_strength")
    select, _ = timed(lambda: tradeoff.select(X, y, n_jobs=1), 2, time.process_time)
    rows = [["default `select` on concrete", duration(select), "1", ""]]
    for name in PRESETS:
        seconds, _ = timed(partial(shown, name), 2, time.process_time)
        ratio = seconds / select
        rows.append([f"`{name}`", duration(seconds), f"{ratio:.2f}", goal(ratio, high=1)])
    table(["job", "CPU time", "ratio", "goal"], rows)
