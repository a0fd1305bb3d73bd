"""The default for one feature: a line, else a named curve or a log scale, else a free curve."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from tradeoff.data.dataset import Dataset
from tradeoff.families.curve.curve import SoundCurve
from tradeoff.families.curve.named import NAMED
from tradeoff.families.family import Family
from tradeoff.families.linear.polynomial import Polynomial
from tradeoff.families.linear.spline import Spline
from tradeoff.families.logs import OnLogs
from tradeoff.families.path import FitOptions
from tradeoff.families.trees.ensemble import TreesPath
from tradeoff.selection.choosing.field import Field, Reason

_LEAST_TREND = 0.3  # the rank correlation for the named curves, all of which only rise or fall
_LEAST_RATIO = 4  # of the largest value to the smallest; over less, a logarithm is nearly a line
_LOG_DEGREES = [1, 2, 3]
_NEAR_ZERO = 0.02  # of the largest target, which spans decades if a quarter of the rows are below
_LOG_ERROR_RATIO = 1.5  # by which a fit may then be worse than the best in the logarithm's RMSE
_SMALL_LOG_ERROR = 0.3  # which is always good enough
_TIGHT = 0.01  # of the constant's error; a line this close is excused, as for a wide calibration

# A curve must lead the line by two paired standard errors or by this share.
_CLEAR_BEND = 0.15
# Trees must lead every curve by this share, and by this many standard errors of Wilcoxon's signed
# ranks. A curve rings on both sides of a step, so the lead is spread over many rows.
_STEP_SHARE, _STEP_ERRORS = 0.02, 2.5


def curves_for(data: Dataset) -> list[Family]:
    """The named curves and log scales that may suit a lone feature."""
    [column] = data.schema.columns
    if column.kind != "number" or column.log or data.target.scale.log or not data.complete:
        return []
    x, y = data.values[:, 0], data.y
    families: list[Family] = []
    if not data.target.classes and _has_trend(data):
        families += [SoundCurve(name).named(name) for name in NAMED]
    log_x = 0 < _LEAST_RATIO * x.min() <= x.max()
    log_y = data.target.squared and 0 < _LEAST_RATIO * y.min() <= y.max()
    polynomial = Polynomial(_LOG_DEGREES if data.target.squared else 1)
    if log_x:
        families += [OnLogs(polynomial, x=True), OnLogs(Spline(), x=True)]
    if log_y:
        families += [OnLogs(polynomial, y=True), OnLogs(Spline(), y=True)]
    if log_x and log_y:
        families.append(OnLogs(polynomial, x=True, y=True))
    return families


def curves_lost_to_blanks(data: Dataset) -> bool:
    """Whether empty cells are what keeps `curves_for` from a lone feature with a trend."""
    [column, *others] = data.schema.columns
    if others or column.kind != "number" or column.log or data.target.scale.log or data.complete:
        return False
    return data.target.squared and _has_trend(data)


def _spans_decades(data: Dataset) -> bool:
    return bool(np.quantile(data.y, 0.25) < _NEAR_ZERO * data.y.max())


def _has_trend(data: Dataset) -> bool:
    ranks = pd.DataFrame(np.column_stack([data.values, data.y])).corr("spearman")
    return bool((ranks.iloc[0].abs() >= _LEAST_TREND).all())


def curve_first(field: Field) -> tuple[int, Reason]:
    """Of those that are as good as the best: a line, else a law with a name, else the simplest."""
    data = field.resampling.data()
    is_sound = _follows_small_values(field, data)
    if field.constant_will_do() and is_sound(0):
        return 0, "constant"
    bests, errors = field.bests(), field.scores.cv_error
    smooth = {k for k in bests if not _is_trees(field, k)} | {*field.readable()}
    ranked = sorted(smooth, key=lambda k: errors[k]) or bests
    if _really_steps(field, bests[0], ranked[0]):
        return bests[0], "steps"

    best, floor = next(filter(is_sound, ranked), ranked[0]), data.rounding_floor()
    near = []
    for index in field.readable():
        gap, spread = field.behind(index, best)
        tight_line = field.is_line(index) and errors[index] < _TIGHT * errors[0]
        if field.is_line(index) and index:  # the best of many curves leads it by luck
            spread = max(spread, min(2 * spread, _CLEAR_BEND * errors[index]))
        if gap <= max(spread, floor) and (tight_line or is_sound(index)):
            near.append(index)
    lines = [index for index in near if field.is_line(index)]
    laws = [index for index in near if _is_law(field, index)]
    chosen = field.simplest(lines or laws or near) if near else best
    if best != ranked[0] and not lines:
        return chosen, "decades"
    return chosen, "readable" if near else "best"


def _is_trees(field: Field, index: int) -> bool:
    return issubclass(field.family(index).path_class(field.resampling), TreesPath)


def _really_steps(field: Field, best: int, curve: int) -> bool:
    errors, gains = field.scores.cv_error, field.scores.losses[curve] - field.scores.losses[best]
    ranks = np.sign(gains) * (1 + abs(gains).argsort().argsort())
    widespread = ranks.sum() > _STEP_ERRORS * np.linalg.norm(ranks)
    return bool(widespread and errors[best] < (1 - _STEP_SHARE) * errors[curve])


def _is_law(field: Field, index: int) -> bool:
    """A named curve, or a straight line on a log scale."""
    family = field.family(index)
    if isinstance(family, OnLogs):
        return family.family.is_line(field.candidate(index))
    return isinstance(family, SoundCurve)


def _follows_small_values(field: Field, data: Dataset) -> Callable[[int], bool]:
    """A test of candidates, for a target that spans decades.

    Squared error is then blind to all but the largest rows. A fit must also be about as good as
    one on log y in relative terms, which no fit is that goes below zero.
    """

    @cache
    def log_error(index: int) -> float:
        options = FitOptions(field.resampling.options.seed)
        fits = field.family(index).path(data, [field.candidate(index)], options).fit()
        ratios = fits.predict(data.matrix)[:, 0] / data.y
        return float(np.sqrt(np.mean(np.log(ratios) ** 2))) if (ratios > 0).all() else np.inf

    families = {index: field.family(index) for index in field.bests()}
    on_logs = [k for k, family in families.items() if isinstance(family, OnLogs) and family.y]
    if not on_logs or not _spans_decades(data):
        return lambda index: True
    most = max(_SMALL_LOG_ERROR, _LOG_ERROR_RATIO * min(map(log_error, on_logs)))
    if most > np.log(data.y).std():  # the logarithm shows little pattern either
        return lambda index: True
    return lambda index: log_error(index) <= most
