"""What a reviewer asks of a smooth curve in one feature: its residuals, misfit and outliers.

The tests are exact for least squares with Gaussian noise. For a penalised fit, or a curve that is
not linear in its parameters, they are those of the linear model that stands for it near the fit.
That model may be far off once a row is gone, so a real fit without the row must confirm an outlier.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import counted
from tradeoff.base.estimate import SIGNIFICANT
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message, Numbering, Row, joined
from tradeoff.base.words import number, reading
from tradeoff.data.columns.cells import from_logarithms
from tradeoff.data.dataset import Dataset
from tradeoff.families.path import Predictor
from tradeoff.model.predictive.classical import (
    CLEAR_GAIN,
    LEAST_RESIDUAL_DF,
    MOST_LEVERAGE,
    Linearised,
)
from tradeoff.model.predictive.factors import fit_factors, relative_sizes

MOST_ROWS = 10_000  # a larger table gets no review, since the model keeps the rows
_CLEARLY_UNEQUAL = 0.01  # the level for the conditions' noise, whose test long tails also set off
_MOST_OUTLIERS = 10  # more than this are a property of the noise, and not slips


class LackOfFitTest(NamedTuple):
    """The F test of the misfit at the levels of x against the scatter of their replicates."""

    f: float
    df: float
    pure_df: int
    p: float
    significant: bool
    pure_sd: float  # of a replicate of weight 1, on the scale of the fit


class ConditionCheck(NamedTuple):
    """The residuals of one condition."""

    condition: str
    rows: int
    noise_sd: float  # NaN if its curve leaves no degree of freedom
    df: float
    lack_of_fit: LackOfFitTest | None


class OutlyingRow(NamedTuple):
    row: int  # of the caller's table, from 1
    x: float
    y: float
    fitted: float  # by a fit without it and any worse ones
    t: float  # its distance from that, in standard deviations
    p: float  # with Bonferroni's allowance for the number of rows


@dataclass(frozen=True, eq=False)
class Review:
    """The arrays have an entry for each row. All but `scores` are in the caller's units."""

    feature: str
    target: str
    log_x: bool
    log_y: bool
    rows: Ints  # of the caller's table, from 1
    x: Floats
    y: Floats
    fitted: Floats
    weights: Floats
    scores: Floats  # residuals over their own standard deviations; NaN if a row fixes its own fit
    noise_sd: float  # of a row of weight 1, on the scale of the fit
    df: float  # the residual degrees of freedom
    lack_of_fit: (
        LackOfFitTest | None
    )  # None without replicates, a level to spare or independent rows
    outliers: tuple[OutlyingRow, ...] | None  # the worst first; None if the rows cannot show any
    conditions: Ints  # each row's place in `by_condition`
    by_condition: tuple[ConditionCheck, ...]  # empty without conditions

    def normal_plot(self) -> tuple[Floats, Floats, Ints, Ints]:
        """Gaussian quantiles at Blom's positions; the sorted scores, their rows and conditions."""
        from scipy.special import ndtri

        order = np.argsort(self.scores)[: np.count_nonzero(~np.isnan(self.scores))]
        positions = (np.arange(1, len(order) + 1) - 3 / 8) / (len(order) + 1 / 4)
        return ndtri(positions), self.scores[order], self.rows[order], self.conditions[order]

    def renumbered(self, number_of: Numbering) -> Self:
        """The review with the reader's numbers for the rows."""
        rows = np.array([number_of(row - 1) for row in self.rows])
        outliers = self.outliers and tuple(
            each._replace(row=number_of(each.row - 1)) for each in self.outliers
        )
        return replace(self, rows=rows, outliers=outliers)

    def findings(self) -> list[Finding]:
        return self._outlier_findings() + self._unequal_noise()

    def _unequal_noise(self) -> list[Finding]:
        """By Bartlett's test. An outlier has its own finding, and would pass for such noise."""
        from scipy.special import chdtrc

        slips = self.conditions[np.isin(self.rows, [each.row for each in self.outliers or ()])]
        lone = np.flatnonzero(np.bincount(slips) == 1)
        known = [
            each for k, each in enumerate(self.by_condition) if each.noise_sd > 0 and k not in lone
        ]
        if len(known) < 2 or self.outliers is None:
            return []
        variances, df = np.transpose([(each.noise_sd**2, each.df) for each in known])
        statistic = df @ np.log(np.average(variances, weights=df) / variances)
        statistic /= 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (len(df) - 1))
        if chdtrc(len(df) - 1, statistic) >= _CLEARLY_UNEQUAL:
            return []
        low, high = known[variances.argmin()], known[variances.argmax()]
        message = (
            f"The noise differs between the conditions, from a standard deviation of "
            f"{number(low.noise_sd)} in '{low.condition}' to {number(high.noise_sd)} in "
            f"'{high.condition}'. Intervals and tests take it to be equal, so they are too narrow "
            "for the noisier ones. If it grows with the reading, use weights='1/y^2' or log_y. If "
            "not, give weights of 1/sd², or fit those conditions apart."
        )
        return [Finding("unequal-noise", message)]

    def _condition_words(self, row: int) -> str:
        [code] = self.conditions[self.rows == row]
        return f" in '{self.by_condition[code].condition}'" if self.by_condition else ""

    def _outlier_findings(self) -> list[Finding]:
        if not self.outliers:
            return []
        named = [
            Message(
                "row ",
                Row(each.row),
                f" has {reading(each.y)} at {self.feature} = {reading(each.x)}"
                f"{self._condition_words(each.row)}, where the other rows predict "
                f"{reading(each.fitted)}",
                f" without the worse outlier{'s' * (worse > 1)}" if worse else "",
            )
            for worse, each in enumerate(self.outliers)
        ]
        count = counted(len(self.outliers), "row")
        count = f"At least {count}" if len(self.outliers) == _MOST_OUTLIERS else count
        message = Message(
            f"{count} with '{self.target}' further from the fit than Gaussian noise explains: ",
            joined("; ", named),
            ". Nothing was removed. Look for a slip, or for noise that grows along the "
            "curve and calls for weights. To leave a row out, give it a weight of 0 and say so.",
        )
        return [Finding("outlier", message)]


@dataclass(frozen=True, eq=False)
class SmoothFit:
    """A fit to one target, with the rows and the weights that it was fitted to."""

    data: Dataset
    predictor: Predictor
    linear: Linearised

    @cached_property
    def predictions(self) -> Floats:
        return self.predictor.predict(self.data.matrix)[:, 0]

    @cached_property
    def residuals(self) -> Floats:
        """The residuals times the roots of the weights. All are 0 if they are only rounding."""
        data, misses = self.data, self.data.y[:, 0] - self.predictions
        exact = data.mean(np.square(misses)) <= data.rounding_floor()
        return np.zeros(len(data)) if exact else np.sqrt(data.weights) * misses

    @cached_property
    def hat_root(self) -> Floats:
        """R such that RRᵀ is the hat matrix, from weighted targets to weighted predictions.

        With conditions, that holds only between the rows of one.
        """
        slopes = self.linear.error.basis.rows(self.data.matrix)
        return np.asarray(np.sqrt(self.data.weights)[:, None] * (slopes @ self.linear.error.root))

    @cached_property
    def leverages(self) -> Floats:
        return np.asarray(np.square(self.hat_root).sum(axis=1))

    def squares_without(self, row: int) -> float:
        """The other rows' sum of squares, if the linear model were fitted without this one."""
        residuals = self.residuals
        if self.data.schema.conditions is not None:  # such a fit has no penalty
            return float(residuals @ residuals - self.standardised[row] ** 2)
        hat_column = self.hat_root @ self.hat_root[row]
        others = np.delete(residuals + hat_column * residuals[row] / (1 - hat_column[row]), row)
        return float(others @ others)

    @cached_property
    def standardised(self) -> Floats:
        """The residuals over √(1 − leverage), so that all have the noise's own variance."""
        leverages = self.leverages
        return self.residuals / np.sqrt(np.where(leverages < MOST_LEVERAGE, 1 - leverages, np.nan))


Refitter = Callable[[Dataset], SmoothFit | None]  # the same model on other rows; None if it fails


def review(fit: SmoothFit, refit: Refitter) -> Review | None:
    data, linear, predictions = fit.data, fit.linear, fit.predictions
    if len(data) > MOST_ROWS:
        return None
    place = data.schema.lone_number or 0
    column = data.schema.columns[place]
    rows, x = data.positions + 1, column.cells(data.values[:, place])
    y = from_logarithms(data.y[:, 0]) if data.target.scale.log else data.y[:, 0]
    outliers = None
    testable = data.groups is None and data.time is None and fit.residuals.any()
    if testable and linear.residual_df - 1 >= LEAST_RESIDUAL_DF:
        found = _outliers(fit, refit)
        expected = data.target.scale.from_fit(np.array([each.expected for each in found]))
        outliers = tuple(
            OutlyingRow(int(rows[k]), float(x[k]), float(y[k]), float(fitted), t, p)
            for (k, _, t, p), fitted in zip(found, expected, strict=True)
        )
    return Review(
        feature=column.name,
        target=data.target.names[0],
        log_x=column.log,
        log_y=data.target.scale.log,
        rows=rows,
        x=x.copy(),
        y=y.copy(),
        fitted=data.target.scale.from_fit(predictions),
        weights=data.weights,
        scores=fit.standardised / (linear.noise or 1),
        noise_sd=linear.noise,
        df=linear.residual_df,
        lack_of_fit=_lack_of_fit(fit, slice(None), linear.residual_df) if testable else None,
        outliers=outliers,
        conditions=data.conditions,
        by_condition=tuple(_by_condition(fit, bool(testable))),
    )


def _by_condition(fit: SmoothFit, testable: bool) -> Iterator[ConditionCheck]:
    """A shared parameter's degree of freedom is divided among them by their leverages."""
    schema, codes = fit.data.schema, fit.data.conditions
    labels = () if schema.conditions is None else schema.columns[schema.conditions].levels
    for code, label in enumerate(labels):
        rows = np.flatnonzero(codes == code)
        df, squares = (
            round(len(rows) - fit.leverages[rows].sum(), 6),
            np.square(fit.residuals[rows]).sum(),
        )
        noise = math.sqrt(squares / df) if df >= LEAST_RESIDUAL_DF else math.nan
        yield ConditionCheck(
            label, len(rows), noise, df, _lack_of_fit(fit, rows, df) if testable else None
        )


def _lack_of_fit(fit: SmoothFit, rows: Ints | slice, residual_df: float) -> LackOfFitTest | None:
    from scipy.special import fdtrc

    data = fit.data
    weights, residuals = data.weights[rows], data.y[rows, 0] - fit.predictions[rows]
    levels = np.unique(data.values[rows], axis=0, return_inverse=True)[1].ravel()
    totals = np.bincount(levels, weights)
    misfits = np.bincount(levels, weights * residuals) / totals
    scatter = float(weights @ np.square(residuals - misfits[levels]))
    pure_df = len(levels) - len(totals)
    df = residual_df - pure_df
    if not pure_df or df < LEAST_RESIDUAL_DF or scatter <= weights.sum() * data.rounding_floor():
        return None
    pure = scatter / pure_df
    f = float(totals @ np.square(misfits)) / df / pure
    p = float(fdtrc(df, pure_df, f))
    return LackOfFitTest(f, df, pure_df, p, p < SIGNIFICANT, math.sqrt(pure))


def _bonferroni_p(t: float, residual_df: float, count: int) -> float:
    """Bonferroni's bound on the chance that one of `count` rows is so far out."""
    from scipy.special import stdtr

    return min(1.0, 2 * count * float(stdtr(residual_df, -abs(t))))


class _SuspectRow(NamedTuple):
    place: int
    expected: float  # by a fit without it
    t: float
    p: float


def _worst(fit: SmoothFit, refit: Refitter) -> tuple[_SuspectRow, SmoothFit] | None:
    """The row that is furthest out and the fit without it, if it fails both ways of testing."""
    data, residuals, residual_df = fit.data, fit.residuals, fit.linear.residual_df - 1
    floor = data.rounding_floor() * float(data.weights.mean())

    def studentised(size: float, squares: float) -> float:
        return size / math.sqrt(max(squares / residual_df, floor))

    if not (sizes := np.nan_to_num(abs(fit.standardised))).any():
        return None
    row, count = int(sizes.argmax()), len(data)
    kept, t = np.delete(np.arange(count), row), studentised(sizes[row], fit.squares_without(row))
    p = _bonferroni_p(t, residual_df, count)
    if p >= SIGNIFICANT or not (without := refit(data.take(kept))):
        return None
    expected = float(
        without.predictor.predict(without.data.encode(data.take(np.array([row]))))[0, 0]
    )
    # The row adds the product of its two residuals to the sum of squares: exactly so in a linear
    # model, and by the trapezoid rule in any other.
    added = residuals[row] * math.sqrt(data.weights[row]) * (data.y[row, 0] - expected)
    if not 0 < added < math.inf:
        return None
    confirmed = studentised(math.sqrt(added), float(without.residuals @ without.residuals))
    if _bonferroni_p(confirmed, residual_df, count) >= SIGNIFICANT:
        return None
    return _SuspectRow(row, expected, math.copysign(t, residuals[row]), p), without


def _outliers(whole: SmoothFit, refit: Refitter) -> list[_SuspectRow]:
    """The worst first.

    The rest are tested against the fit without it, so that a slip does not condemn the rows that
    it pulled on.
    """
    data, fit = whole.data, whole
    kept, found = np.arange(len(data)), list[_SuspectRow]()
    while len(found) < _MOST_OUTLIERS and fit.linear.residual_df - 1 >= LEAST_RESIDUAL_DF:
        if not (worst := _worst(fit, refit)):
            break
        suspect, fit = worst
        found.append(suspect._replace(place=int(kept[suspect.place])))
        kept = np.delete(kept, suspect.place)
    if not found:
        return found
    known, residual_df = ~np.isnan(fit.standardised), fit.linear.residual_df
    sizes = _local_noise(data, whole.predictions, kept[known], fit.standardised[known])
    if (sizes == 1).all():
        return found
    rescaled = [each._replace(t=each.t / float(sizes[each.place])) for each in found]
    tested = [each._replace(p=_bonferroni_p(each.t, residual_df, len(data))) for each in rescaled]
    return [each for each in tested if each.p < SIGNIFICANT]


def _local_noise(data: Dataset, predictions: Floats, rows: Ints, scores: Floats) -> Floats:
    """For every row, the noise near it over that of all `rows`; 1 unless it clearly varies."""
    if not len(rows):
        return np.ones(len(data))
    factors, standardised = fit_factors(
        data.values[rows],
        data.schema.categories,
        predictions[rows],
        scores,
        np.ones(len(rows)),
        least_gain=CLEAR_GAIN,
    )
    if not factors:
        return np.ones(len(data))
    scale = np.linalg.norm(standardised) / np.linalg.norm(scores)
    return np.asarray(relative_sizes(factors, data.values, predictions) * scale)
