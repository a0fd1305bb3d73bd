"""The summary of a fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.findings import Finding
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.checks import Checks
from tradeoff.present.summaries.parameters import ShortFormula

SHOWN_CLASSES = 6  # as many as have a colour and a line of their own


@dataclass(frozen=True, eq=False)
class Problem:
    """What is predicted from what, and on which scales."""

    targets: list[str]
    classes: list[Any]  # empty for numbers
    costs: list[float]  # of missing each class; empty if none were given
    features: list[str]
    rows: int
    loss: Loss
    exposure: bool
    log_x: list[str]  # the columns whose logarithms are taken
    log_y: bool
    weight_rule: str  # such as "1/x", or ""


class ConditionCurve(NamedTuple):
    """One condition's curve over its own range, with its confidence band and its rows."""

    name: str
    grid: Floats
    curve: Floats
    band: Floats | None  # (2, grid)
    x: Floats
    y: Floats


class ClassCurve(NamedTuple):
    """One class's probability over an effect's grid, and its observed shares at the effect's x."""

    name: str
    quantity: str  # as an effect's `target`
    curve: Floats
    y: Floats


class Effect(NamedTuple):
    """The `curve` over the `grid`, with the data at `x` and `y`. `levels` name a category's grid.

    Unless the feature is `alone`, the curve is averaged over the other features, and `y` is the
    curve moved by each row's residual. Classes and rates are `pooled`: a point is a bin of rows.
    All numbers are in the caller's units, also where the axes should be logarithmic.
    """

    feature: str
    target: str
    alone: bool
    grid: Floats
    curve: Floats
    x: Floats
    y: Floats
    levels: list[str]
    kind: str  # of the feature; dates and durations are in days, and dates on their own clock
    band: Floats | None = None  # (2, grid)
    pooled: bool = False
    classes: tuple[ClassCurve, ...] = ()  # if there are more than two; `curve` is the first's
    log_x: bool = False
    log_y: bool = False
    lowest_dose: float = 0.0  # if x is a dilution series with blanks: where its log axis starts
    conditions: tuple[ConditionCurve, ...] = ()  # if there are any, they stand for the `curve`
    by: str = ""  # their column
    part: str = ""  # of a date: "trend", or "weekday", "season" or "hour", which have `levels`
    unshown: int = 0  # rarer levels
    strength: float = 0.0  # how much the curve varies over the data, on the scale of the fit
    slight: bool = False  # whether it is a part of a date that varies no more than chance would
    zone: str = ""  # of a date's clock, if it has one

    @property
    def most_moved(self) -> tuple[str, Floats]:
        """The quantity and its curve. Of several classes, the one whose curve spans most."""
        if not self.classes:
            return self.target, self.curve
        own = max(self.classes, key=lambda each: np.ptp(each.curve))
        return own.quantity, own.curve

    @property
    def gap(self) -> float:
        """From the lowest point of `most_moved` to its highest; under `log_y`, their ratio."""
        curve = self.most_moved[1]
        return float(curve.max() / curve.min() if self.log_y else np.ptp(curve))


class RowReasons(NamedTuple):
    """The baseline and the parts add up to one row's prediction of the quantity."""

    quantity: str
    baseline: float
    columns: list[str]
    cells: list[str]
    parts: Floats


class Scatter(NamedTuple):
    x: Floats
    y: Floats
    rows: Ints  # of the caller's table, from 1
    conditions: Ints  # each one's place among the fit's


class Residuals(NamedTuple):
    """The standardised residuals of a smooth curve in one feature."""

    against_x: Scatter
    against_quantiles: Scatter  # of a Gaussian
    fit: Effect  # the curve over the rows
    checks: Checks


@dataclass(frozen=True, eq=False)
class ModelSummary:
    name: str  # the family with its hyperparameters
    problem: Problem
    formula: ShortFormula | None  # of a curve, or of a short polynomial in one feature
    checks: Checks | None  # of a smooth curve in one feature
    findings: tuple[Finding, ...]
    coefficients: Callable[[], pd.Series | pd.DataFrame | None]
    effects: Callable[[int | None], list[Effect]]  # of the feature at this place, or the strongest
    residuals: Callable[[], Residuals]  # refuses a model that has none
