"""Run the benchmarks and print their tables as Markdown."""

import argparse
import importlib
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

NAMES = [
    "linear",
    "lasso",
    "nist",
    "nist_curves",
    "curves",
    "conditions",
    "honesty",
    "laboratory",
    "presets",
    "paths",
    "search",
    "intervals",
    "inverse",
    "decisions",
    "default",
    "one_feature",
    "practice",
    "larger",
    "losses",
    "tuned",
    "shortcuts",
    "diagnosis",
    "diagnosis_losses",
    "backtest",
    "advice",
    "drift",
    "spline",
    "startup",
    "scale",
    "workers",
    "partitions",
]
PACKAGES = [
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "fastridge",
    "mlxtend",
    "himalaya",
    "catboost",
    "lightgbm",
    "statsmodels",
]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(NAMES)} (default: all)")
    parser.add_argument("--nist", type=Path, help="folder of the NIST sets; see benchmarks/nist.py")
    parser.add_argument("--autogluon", metavar="PYTHON", help="an interpreter that has AutoGluon")
    parser.add_argument("--adelie", metavar="PYTHON", help="an interpreter that has adelie")
    parser.add_argument(
        "--uci", type=Path, help="folder of tables; see benchmarks/larger_tables.py"
    )
    parser.add_argument("--cache", type=Path, help="folder that keeps slow results")
    parser.add_argument(
        "--tuned", nargs="+", metavar="NAME", help="the constants for `tuned` to try"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"unknown benchmark: {', '.join(unknown)}")
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}")
    for name in options.names or NAMES:
        print(f"\n### {name}\n")
        importlib.import_module(f"benchmarks.{name}").run(options)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
