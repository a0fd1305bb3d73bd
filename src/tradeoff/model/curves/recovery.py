"""Each standard read back through the curve, and a model's checks as plain data."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.plain import plain
from tradeoff.data.checks.row_numbers import name_words
from tradeoff.model.curves.along import Along
from tradeoff.model.curves.inverse import read_back
from tradeoff.model.curves.picture import conditions_effect
from tradeoff.model.details import ModelDetails
from tradeoff.model.effects import effect_over
from tradeoff.model.review import MOST_ROWS, Review
from tradeoff.present.summaries.model import Effect

_MOST_STANDARDS = 16  # a row of twelve wells and a few more; with more levels, x was only observed
# The top standard is at least this multiple of the lowest. A percentage of a year would mean
# nothing.
_LEAST_RATIO = 2
_MOST_CV = 0.15  # of one reading's x; the usual limit for a bioanalytical method
_NUDGE = 1e-4  # in the logarithm of x, to find the curve's slope
_TIME = re.compile(r"\b(t|age|(time|year|month|week|day|hour|hr|minute|min|second|sec)s?)\b")


class StandardRecovery(NamedTuple):
    """One standard, read back. NaN stands for what the curve gives at no x, or at several."""

    x: float
    rows: int
    found: float  # the x of the mean of its readings, taken on the scale of the fit
    percent: float  # `found` over `x`; NaN for a blank
    cv: float  # the standard deviation of its rows' own x, in percent of their mean


def looks_like_calibration(model: ModelDetails, review: Review) -> bool:
    """Whether x is no time, and at most standards a single reading tells it closely.

    Replicates are compared with their own mean, so that a wrong curve still shows its recovery.
    """
    if _TIME.search(name_words(review.feature)) or not (doses := review.x > 0).any():
        return False
    place, x, codes = model.schema.lone_number or 0, review.x[doses], review.conditions[doses]
    values = np.tile(codes[:, None].astype(float), (2, 1, len(model.schema.columns)))
    values[:, :, place] = x * np.exp(np.array([[0], [_NUDGE]]))
    values[:, :, place] = np.log(values[:, :, place]) if review.log_x else values[:, :, place]
    here, beside = (model.predict_values(each)[:, 0] for each in values)
    y = np.log(review.y[doses]) if review.log_y else review.y[doses]
    with np.errstate(all="ignore"):
        shifts = pd.Series((y - here) * _NUDGE / (beside - here)).groupby([codes, x])
        errors = shifts.std().fillna(shifts.first().abs())
    return bool(errors.fillna(np.inf).median() <= _MOST_CV)


def recoveries(
    model: ModelDetails, review: Review, condition: int
) -> list[StandardRecovery] | None:
    """From the lowest standard up. None unless x has a few levels that the curve tells apart."""
    own, along = (
        review.conditions == condition,
        Along(model, model.schema.lone_number or 0, condition),
    )
    standards, levels = np.unique(review.x[own], return_inverse=True)
    if len(standards) > _MOST_STANDARDS or not 0 <= _LEAST_RATIO * standards[0] <= standards[-1]:
        return None
    counts = np.bincount(levels)
    y = np.log(review.y[own]) if review.log_y else review.y[own]
    try:
        solved = read_back(along, np.concatenate([np.bincount(levels, y) / counts, y]))
    except TradeoffError:  # a typed curve may have no value between two standards
        return None
    found, each = solved[: len(standards)], solved[len(standards) :]
    if np.isnan(found).mean() > 0.5:
        return None
    means = np.bincount(levels, each) / counts
    with np.errstate(divide="ignore", invalid="ignore"):
        deviations = np.sqrt(np.bincount(levels, np.square(each - means[levels])) / (counts - 1))
        percents, cvs = np.where(
            standards > 0, [100 * found / standards, 100 * deviations / abs(means)], np.nan
        )
    columns = standards, counts, found, percents, cvs
    return [
        StandardRecovery(*row) for row in zip(*(each.tolist() for each in columns), strict=True)
    ]


def check_exhibits(model: ModelDetails) -> tuple[Review, Effect]:
    """What the plots of the checks show: the review, and the curve over its rows."""
    if not (review := model.review):
        if model.saved_checks:
            raise TradeoffError(
                "This plot shows the rows, which a saved model does not keep. Print the model for "
                "its checks, or fit it again."
            )
        raise TradeoffError(
            "The checks are for a polynomial, spline or curve of one numeric feature and one "
            f"target, under squared error, on up to {MOST_ROWS:,} rows with no empty cell and more "
            "rows than coefficients. Use the plot 'fit'."
        )
    return review, conditions_effect(model) or effect_over(model, review)


def check_facts(model: ModelDetails) -> dict[str, Any] | None:
    """The entry `checks` of a `to_dict()`. A loaded model has those that it was saved with."""
    if not (review := model.review):
        return model.saved_checks
    calibration, outliers = looks_like_calibration(model, review), review.outliers

    def recovery(condition: int) -> list[dict[str, Any]] | None:
        standards = recoveries(model, review, condition)
        return [each._asdict() for each in standards] if standards else None

    facts = {
        "feature": review.feature,
        "log_y": review.log_y,
        "weighted": bool((review.weights != 1).any()),
        "noise_sd": review.noise_sd,
        "df": review.df,
        "lack_of_fit": review.lack_of_fit and review.lack_of_fit._asdict(),
        "outliers": None if outliers is None else [each._asdict() for each in outliers],
        "recovery": None if review.by_condition else recovery(0),
        "calibration": calibration,
    }
    if review.by_condition:
        facts["conditions"] = [
            each._asdict()
            | {
                "lack_of_fit": each.lack_of_fit and each.lack_of_fit._asdict(),
                "recovery": recovery(code) if calibration else None,
            }
            for code, each in enumerate(review.by_condition)
        ]
    return dict(plain(facts))
