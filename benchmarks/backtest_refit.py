"""The constants of the split and the forecast, fitted again to the cases of the backtest.

Estimates are fitted by their absolute error, and ranges by the pinball loss at 5% and 95%. Each
stage starts from today's values, and keeps what the earlier stages found.
"""

from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks.backtest_truth import DEFAULT
from benchmarks.measure import table
from tradeoff.base import tuned
from tradeoff.diagnosis.assessment import assess

FIXED_WEIGHT = 0.35  # of a fixed learner's case, since five of them share a sample
EVALUATIONS_A_CONSTANT = 14


def noise(case, found):
    return [(found.shares["noise"], case.noise)]


def forecasts(case, found):
    return [(found.curve.ratio(k), actual) for k, actual in case.ratios.items()]


def miss(said, actual):
    return abs(said.value - actual)


def pinball(said, actual):
    return 0.05 * (said.high - said.low) + max(said.low - actual, actual - said.high, 0)


STAGES = [
    (noise, miss, ["BIAS_A_VARIANCE", "HIDDEN_EXCESS"]),
    (noise, miss, ["CLEAR_BENDING", "CLEAR_TAILS", "CLEAR_DEPENDENCE"]),
    (
        noise,
        pinball,
        ["LEAST_DOUBT", "DOUBT_A_ERROR", "DOUBT_A_EXCESS", "DOUBT_A_ROOM", "DOUBT_SKEW"],
    ),
    (forecasts, miss, ["CHOSEN_BIAS_RATE", "GROWING_BIAS_RATE"]),
    (
        forecasts,
        pinball,
        ["DOUBT_A_RATE", "LEAST_RATE_DOUBT", "VARIANCE_RATE_DOUBT", "FORECAST_MARGIN"],
    ),
]


def mean_score(cases, pairs, score, values):
    with patch.multiple(tuned, **values):
        scored = [
            (score(*pair), 1 if case.learner == DEFAULT else FIXED_WEIGHT)
            for case in cases
            for pair in pairs(case, assess(case.evidence))
        ]
    scores, weights = zip(*scored, strict=True)
    return np.average(scores, weights=weights)


def refit_stage(cases, pairs, score, names, kept):
    """The best values, and the mean score before and after. The search doubles or halves them."""
    today = np.array([getattr(tuned, name) for name in names])

    def objective(doublings):
        values = dict(zip(names, today * 2**doublings, strict=True))
        return mean_score(cases, pairs, score, kept | values)

    start = np.zeros(len(names))
    settings = {
        "initial_simplex": np.vstack([start, np.eye(len(names)) / 2]),
        "maxfev": EVALUATIONS_A_CONSTANT * len(names),
    }
    best = minimize(objective, start, method="Nelder-Mead", options=settings)
    return dict(zip(names, today * 2**best.x, strict=True)), objective(start), best.fun


def refit_constants(cases, stages=STAGES):
    kept, rows = {}, []
    for pairs, score, names in stages:
        values, before, after = refit_stage(cases, pairs, score, names, kept)
        kept |= values
        gain = f"{1 - after / before:.1%}"
        rows += [[name, getattr(tuned, name), f"{values[name]:.2g}", gain] for name in names]
    table(["constant", "today", "refitted", "gain of its stage"], rows)
    return kept
