"""How often the scan for drift flags independent misses, and how often it finds a late shift."""

import numpy as np

from benchmarks.measure import table
from tradeoff.data.intake import intake
from tradeoff.scoring.drift import find_drift

SERIES, LENGTHS = 100, (20, 60, 200)
SHIFT, SHIFTED = 1.5, 20  # standard deviations, over so many of the last times
NOISES = {  # each has a mean of 0
    "normal": lambda rng, times: rng.normal(size=times),
    "uniform": lambda rng, times: rng.uniform(-1, 1, times),
    "t₃": lambda rng, times: rng.standard_t(3, times),
    "exponential": lambda rng, times: rng.exponential(size=times) - 1,
    "lognormal": lambda rng, times: rng.lognormal(size=times) - np.exp(0.5),
    "small counts": lambda rng, times: rng.poisson(0.5, times) - 0.5,
    "growing": lambda rng, times: rng.normal(size=times) * np.linspace(1, 4, times),
}


def flagged(misses):
    times = np.arange(len(misses))
    data = intake(times, misses, time=times)[0]
    return find_drift(data, times, np.zeros_like(data.y)) is not None


def run(options):
    rng = np.random.default_rng(0)
    rows = [
        [name, *(sum(flagged(draw(rng, times)) for _ in range(SERIES)) for times in LENGTHS)]
        for name, draw in NOISES.items()
    ]
    table([f"flagged, of {SERIES}", *(f"{times} times" for times in LENGTHS)], rows)
    shift = SHIFT * (np.arange(LENGTHS[-1]) >= LENGTHS[-1] - SHIFTED)
    found = sum(flagged(shift + rng.normal(size=len(shift))) for _ in range(SERIES))
    print(f"A late shift is found in {found} of {SERIES}.")
