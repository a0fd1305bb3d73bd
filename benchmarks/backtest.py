"""The split and the forecast from a few rows of large tables, against what all their rows show.

It ends by fitting the method's constants again on the tuning half. A first run takes over an
hour of CPU time. With --cache, later ones take minutes; empty that folder if fits have changed.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed

from benchmarks.backtest_refit import refit_constants
from benchmarks.backtest_simulated import ROWS, TRUTHS, true_shares
from benchmarks.backtest_truth import DEFAULT, DRAWS, floor, problems, sample_errors
from benchmarks.larger_tables import larger_split
from benchmarks.measure import goal, table
from tradeoff import diagnose, select
from tradeoff.diagnosis.assessment import assess
from tradeoff.diagnosis.evidence import Evidence

STARTS = {250: 1, 500: 2, 2000: 1}  # the samples diagnosed; for a fixed learner, only the first
MULTIPLES = 4, 16
FEWEST_MULTIPLE = 3.5  # of the start: with fewer rows in all, the floor would show little
NOISY, CLEAN = 0.85, 0.7  # shares of noise: a noisy table's least, and a wrong verdict's most
PERCENT = "{:.0%}"


class Case(NamedTuple):
    table: str
    tuned_on: bool
    loss: str
    start: int
    learner: str
    evidence: Evidence
    noise: float  # the floor over the learner's mean error: an upper bound on the share
    ratios: dict  # the mean error with a multiple of the rows, over that at the start
    variance: float | None = None  # its share, for a simulated truth, where `noise` is exact


def evidence_of(problem, name, start, sample):
    X, y = problem.samples(start)[sample]
    settings = {"loss": problem.loss, "n_jobs": 1, "progress": False}
    if name == DEFAULT:
        return select(X, y, **settings).diagnose(progress=False).details.evidence
    return diagnose(X, y, problem.learners()[name], **settings).details.evidence


def cases_of(problem, cached):
    errors = {
        (name, rows): np.mean(found)
        for name in problem.learners()
        for rows in DRAWS
        if (found := cached(sample_errors)(problem, name, rows))
    }
    least, found = min(cached(floor)(problem), *errors.values()), []
    for (name, start), error in errors.items():
        if start in STARTS and len(larger_split(problem, None).y) >= FEWEST_MULTIPLE * start:
            later = {
                k: errors[name, k * start] / error for k in MULTIPLES if (name, k * start) in errors
            }
            about = str(problem), problem.source.tuned_on, problem.loss, start, name
            for sample in range(STARTS[start] if name == DEFAULT else 1):
                evidence = cached(evidence_of)(problem, name, start, sample)
                found.append(Case(*about, evidence, least / error, later))
    return found


def simulated_cases_of(truth, cached):
    found = []
    for name in (DEFAULT, "ridge", "boosting"):
        noise, variance = cached(true_shares)(truth, name)
        about = str(truth), truth.tuned_on, truth.loss, ROWS, name
        found.append(Case(*about, cached(evidence_of)(truth, name, ROWS, 0), noise, {}, variance))
    return found


def judged(cases):
    """A row for each case. `noise` and each multiple have a `miss`, a `held` and a `width`."""
    rows = []
    for case in cases:
        found = assess(case.evidence)
        row = case._asdict() | {"verdict": found.verdict}
        pairs = {k: (found.curve.ratio(k), actual) for k, actual in case.ratios.items()}
        pairs["noise"] = found.shares["noise"], case.noise
        if case.variance is not None:
            pairs["variance"] = found.shares["variance"], case.variance
            pairs["bias2"] = found.shares["bias2"], max(1 - case.noise - case.variance, 0)
        for key, (said, actual) in pairs.items():
            row[f"{key} miss"], row[f"{key} width"] = said.value - actual, said.high - said.low
            row[f"{key} held"] = float(said.low <= actual <= said.high)
        rows.append(row)
    return pd.DataFrame(rows)


def figures(results, key):
    """The cases; the mean error and lean in points; the coverage; the median width in points."""
    misses = 100 * results[f"{key} miss"].dropna()
    if misses.empty:
        return [0, "", "", "", ""]
    held, width = results[f"{key} held"].mean(), 100 * results[f"{key} width"].median()
    return [
        len(misses),
        f"{misses.abs().mean():.1f}",
        f"{misses.mean():+.1f}",
        f"{held:.0%}",
        f"{width:.0f}",
    ]


def report_split(results):
    default, fixed = results[results.learner == DEFAULT], results[results.learner != DEFAULT]
    main = default[default.start == 500]
    parts = {f"default, {start:,} rows": part for start, part in default.groupby("start")} | {
        "at 500: numbers": main[main.loss == "squared"],
        "at 500: classes and counts": main[main.loss != "squared"],
        "at 500: noisy tables": main[main.noise >= NOISY],
        "at 500: the others": main[main.noise < NOISY],
        **{f"fixed learners, {start:,} rows": part for start, part in fixed.groupby("start")},
    }
    header = ["noise share", "cases", "error", "lean", "covered", "median width"]
    table(header, [[title, *figures(part, "noise")] for title, part in parts.items()])
    misses = main["noise miss"]
    print(
        f"The default at 500 rows: error {goal(misses.abs().mean(), high=0.14, form=PERCENT)}; "
        f"lean {goal(misses.mean(), -0.1, 0.07, PERCENT)}; "
        f"covered {goal(main['noise held'].mean(), 0.8, form=PERCENT)}; "
        f"width {goal(main['noise width'].median(), high=0.5, form=PERCENT)}."
    )
    for title, part in (("the default's at 500 rows", main), ("all", results)):
        said, noisy = part[part.verdict == "noise"], part[part.noise >= NOISY]
        wrong = (said.noise < CLEAN).mean()
        print(
            f"Of {title}, {len(said)} verdicts are noise, and {wrong:.0%} of those left over 30% "
            f"removable ({goal(wrong, high=0.15, form=PERCENT)}). Of {len(noisy)} noisy cases, "
            f"{(noisy.verdict == 'noise').mean():.0%} have that verdict."
        )
    print()


def report_forecast(results):
    parts = dict(iter(results.groupby("learner", sort=False))) | {
        **{f"from {start:,} rows": part for start, part in results.groupby("start")},
        "numbers": results[results.loss == "squared"],
        "classes and counts": results[results.loss != "squared"],
    }
    for k in MULTIPLES:
        header = [f"{k} times the rows", "cases", "error", "lean", "covered", "median width"]
        table(header, [[title, *figures(part, k)] for title, part in parts.items()])
    means = results.groupby("learner")[["4 miss", "4 held"]].mean()
    lean, covered = means["4 miss"].abs().max(), means["4 held"]
    print(
        f"At 4 times, for every learner: lean {goal(lean, high=0.05, form=PERCENT)}; "
        f"covered {goal(covered.min(), 0.82, form=PERCENT)} "
        f"and {goal(covered.max(), high=0.96, form=PERCENT)}.\n"
    )


def report_simulated(results):
    rows = [
        [f"{learner}: {part}", *figures(own, part)]
        for learner, own in results.groupby("learner", sort=False)
        for part in ("bias2", "variance", "noise")
    ]
    table(["simulated truths", "cases", "error", "lean", "covered", "median width"], rows)


def report(cases):
    for title, tuned_on in (("Tuning half", True), ("Untouched half", False)):
        own = [case for case in cases if case.tuned_on == tuned_on]
        if real := [case for case in own if case.variance is None]:
            print(f"{title}: {len({case.table for case in real})} tables.\n")
            results = judged(real)
            report_split(results)
            report_forecast(results)
        if simulated := [case for case in own if case.variance is not None]:
            report_simulated(judged(simulated))


def run(options):
    cached = Memory(options.cache, verbose=0).cache
    jobs = [delayed(cases_of)(each, cached) for each in problems(options.uci)]
    jobs += [delayed(simulated_cases_of)(each, cached) for each in TRUTHS]
    cases = [case for some in Parallel(-1)(jobs) for case in some]
    report(cases)
    refit_constants([case for case in cases if case.tuned_on])
