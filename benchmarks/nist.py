"""Correct digits on the linear least-squares sets of NIST's Statistical Reference Datasets.

The sets are not part of this project. `--nist` names a folder with NAME.csv for each (column `y`,
then the features) and `certified.json`, which maps each name to its `degree`, `intercept` and
certified `coefficients`.
"""

import json
from decimal import Decimal

import pandas as pd

from benchmarks.measure import goal, table
from tradeoff import Polynomial, fit


def digits(found, certified):
    """Minus the logarithm of the relative error, up to the 15 digits that NIST certifies."""
    error = abs(Decimal(found) / Decimal(certified) - 1)
    return min(15.0, -float(error.log10())) if error else 15.0


def run(options):
    if not options.nist:
        print("Skipped: give the folder of the data with --nist.")
        return
    fewest = {}
    for name, facts in json.loads((options.nist / "certified.json").read_text()).items():
        X = pd.read_csv(options.nist / f"{name}.csv", float_precision="round_trip")
        y = X.pop("y")
        family = Polynomial(
            facts.get("degree", 1), intercept="free" if facts["intercept"] else "none"
        )
        pairs = zip(fit(X, y, family).coefficients, facts["coefficients"], strict=True)
        fewest[name] = min(digits(*pair) for pair in pairs)
    row = [*(f"{value:.1f}" for value in fewest.values()), goal(min(fewest.values()), 13)]
    table([*fewest, "goal"], [row])
