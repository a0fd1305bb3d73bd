"""The named curves and log scales that the default compares for one feature."""

import numpy as np
import pandas as pd

from tradeoff.data.dataset import Dataset
from tradeoff.families.curve.curve import SoundCurve
from tradeoff.families.curve.named import NAMED
from tradeoff.families.family import Family
from tradeoff.families.linear.polynomial import Polynomial
from tradeoff.families.linear.spline import Spline
from tradeoff.families.logs import OnLogs

_LEAST_TREND = 0.3  # the rank correlation for the named curves, all of which only rise or fall
_LEAST_RATIO = 4  # of the largest value to the smallest; over less, a logarithm is nearly a line
_LOG_DEGREES = [1, 2, 3]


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


def _has_trend(data: Dataset) -> bool:
    ranks = pd.DataFrame(np.column_stack([data.values, data.y])).corr("spearman")
    return bool((ranks.iloc[0].abs() >= _LEAST_TREND).all())
