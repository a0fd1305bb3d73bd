"""Where the error concentrates. Half of the units propose segments, and the others judge them."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.estimate import Estimate, around
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.noise.references import Reference
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import Refits
from tradeoff.diagnosis.segments.names import describe
from tradeoff.diagnosis.segments.search import SegmentRule, propose
from tradeoff.diagnosis.segments.sizes import loss_by_size
from tradeoff.runtime.seeds import stream
from tradeoff.scoring.drift import find_drift

Cause = Literal["bias", "variance", "noise", "drift", "unclear"]

COLUMNS = [
    *("segment", "column", "low", "high", "levels", "blank"),
    *("row_share", "error_share", "ratio", "ratio_low", "ratio_high", "cause"),
]

_FEWEST_UNITS = 5  # in each half; fewer could not pass the test
_MOST_ROWS = 50_000  # in each half; a longer table is sampled
_MOST_CELLS = 5_000_000  # a wide table is searched on fewer rows, to stay within this many cells
_FEWEST_SEARCHED = 500  # the fewest rows to which that may reduce it
_CAP_QUANTILE = 0.99  # losses above it score alike, so that wild rows decide nothing
_FALSE_ALARMS = 0.05  # the chance of confirming any segment when the errors are even
_LEAST_RATIO = 1.5  # a smaller excess is not worth a user's time, however sure
# A cause must make up this share of the excess. It is under half, since bias is a lower estimate.
_LEAST_PART = 1 / 3
# From this lag-1 autocorrelation of the residuals, a split's errors count as dependent.
_LEAST_AUTOCORRELATION = 0.3
_CLEAR_GAIN = 2  # standard errors by which something must do better to show bias


@dataclass(frozen=True, eq=False)
class _Half:
    """The held-out rows of half of the units. The arrays run over `rows`."""

    rows: Ints
    units: Ints
    weights: Floats
    losses: Floats
    relative: Floats  # the losses, over what the size of their predictions explains
    paired: bool  # whether rows are compared only with those of their own unit

    @property
    def scores(self) -> Floats:
        """Roots of capped losses, whose means are near normal even if the noise is far from it."""
        return np.sqrt(np.clip(self.relative, 0, np.quantile(self.relative, _CAP_QUANTILE)))

    def mean(self, values: Floats, where: Bools) -> float:
        """The weighted mean over `where`, without NaN values; 0 if that leaves none."""
        where = where & np.isfinite(values)
        return float(np.average(values[where], weights=self.weights[where])) if where.any() else 0.0

    def centred(self, values: Floats, where: Bools) -> Floats:
        """The values less their mean over `where`, or their unit's if `paired`. 0 elsewhere."""
        strata = self.units if self.paired else np.zeros_like(self.units)
        weights = np.where(where, self.weights, 0)
        totals = np.bincount(strata, weights)
        means = np.bincount(strata, weights * values) / np.where(totals > 0, totals, 1)
        return np.where(where, values - means[strata], 0)

    def t(self, terms: Floats) -> float:
        """The weighted total of `terms` over its standard error, were its expectation 0.

        It cannot pass the root of the number of units that contribute, however large one is.
        """
        sums = np.bincount(self.units, self.weights * np.nan_to_num(terms))
        return float(sums.sum() / (np.linalg.norm(sums) or 1))

    def ratio(self, inside: Bools) -> Estimate:
        """The mean loss inside over that outside."""
        within, beyond = self.mean(self.losses, inside), self.mean(self.losses, ~inside)
        if not beyond > 0:
            return Estimate(math.inf, math.inf, math.inf)
        share = self.mean(inside.astype(float), np.ones_like(inside))
        influences = np.where(
            inside, (self.losses / within - 1) / share, (1 - self.losses / beyond) / (1 - share)
        )
        relative = (
            np.linalg.norm(np.bincount(self.units, self.weights * influences)) / self.weights.sum()
        )
        return around(within / beyond, within / beyond * float(relative))


def find_segments(
    held_out: OutOfFold, refits: Refits, found: list[Reference], variance: float, seed: int
) -> pd.DataFrame:
    """A row for each confirmed segment, with COLUMNS. `variance` is that of the whole diagnosis."""
    data, halves = held_out.data, _halves(held_out, found, seed)
    if halves is None or not np.nanmean(held_out.losses) > data.rounding_floor():
        return pd.DataFrame(columns=COLUMNS)
    finding, judging = halves
    most = max(_FEWEST_SEARCHED, _MOST_CELLS // max(len(data.schema.columns), 1))
    searched = data.values[finding.rows[:most]]
    proposed = propose(data.schema.columns, searched, finding.scores[:most], finding.weights[:most])
    records: list[dict[str, Any]] = []
    left = np.ones(len(judging.rows), dtype=bool)
    for segment in proposed:
        inside = segment.holds(data.values[judging.rows, segment.column])
        if not _confirmed(judging, inside, left, _FALSE_ALARMS / len(proposed)):
            continue
        left &= ~inside
        weighted, ratio = judging.weights * judging.losses, judging.ratio(inside)
        figures = {
            "row_share": judging.weights[inside].sum() / judging.weights.sum(),
            "error_share": weighted[inside].sum() / weighted.sum(),
            "ratio": ratio.value,
            "ratio_low": ratio.low,
            "ratio_high": ratio.high,
            "cause": _cause(held_out, refits, found, variance, segment, halves),
        }
        records.append(describe(data, segment) | figures)
    table = pd.DataFrame(records, columns=COLUMNS)
    for end in ("low", "high"):  # each in its own column's type
        table[end] = pd.Series([record[end] for record in records], dtype=object)
    return table


def _loss_factors(data: Dataset) -> Floats:
    """Factors that keep a short exposure, or noise that a rule predicts, from being an excess."""
    return data.weights / data.importance()


def _are_autocorrelated(held_out: OutOfFold, rows: Ints, steps: Ints) -> bool:
    """Whether a miss at one time carries over to the next, as it does in a random walk."""
    residuals = pd.DataFrame(held_out.data.y[rows] - held_out.predictions[rows])
    by_step = residuals.groupby(steps).mean().to_numpy()
    return bool(np.sum(by_step[1:] * by_step[:-1]) > _LEAST_AUTOCORRELATION * np.sum(by_step**2))


def _halves(held_out: OutOfFold, found: list[Reference], seed: int) -> tuple[_Half, _Half] | None:
    """Rows or groups dealt at random, or alternate blocks of time. None if there are too few."""
    data, rng = held_out.data, stream(seed, "segments")
    rows = rng.permutation(held_out.rows)
    autocorrelated = False
    if data.clusters is not None:
        labels, codes = np.unique(data.clusters[rows], return_inverse=True)
        units = rng.permutation(len(labels))[codes]
    elif data.time is not None:  # about √T blocks for each half
        times, steps = np.unique(data.time[rows], return_inverse=True)
        units = steps * min(len(times), 2 * math.isqrt(len(times))) // len(times)
        autocorrelated = _are_autocorrelated(held_out, rows, steps)
    else:
        units = np.arange(len(rows))
    if units.max() + 1 < 2 * _FEWEST_UNITS:
        return None
    sides = units % 2
    if autocorrelated:
        assert data.time is not None
        # A split's blocks share their error, so the tests count splits and compare within them.
        starts = sorted(data.time[split.test].min() for split in held_out.splits)
        units = np.searchsorted(starts, data.time[rows], side="right")
    # The best model's losses show how the noise grows with size; another's may be its own misfit.
    scored = [each.error for each in found if np.isfinite(each.error).any()]
    best = min([held_out.losses, *scored], key=np.nanmean)
    losses, least = (
        np.maximum(each * _loss_factors(data), 0)[rows] for each in (held_out.losses, best)
    )
    weights, relative = data.importance()[rows], losses / loss_by_size(held_out, rows, least)
    weights = weights / weights.max()

    def half(side: int) -> _Half:
        own = np.flatnonzero(sides == side)[:_MOST_ROWS]
        return _Half(
            rows[own], units[own], weights[own], losses[own], relative[own], autocorrelated
        )

    return half(0), half(1)


def _confirmed(half: _Half, inside: Bools, left: Bools, level: float) -> bool:
    """Whether the excess is large, and is clear among the rows `left` by earlier segments."""
    if (inside & left).sum() < 2 or not (left & ~inside).any():
        return False
    worst = np.bincount(half.units[inside], (half.weights * half.losses)[inside]).argmax()
    without_worst = inside & (half.units != worst)
    for losses in (half.losses, half.relative):
        least = min(half.mean(losses, rows) for rows in (inside, without_worst))
        if not least > _LEAST_RATIO * half.mean(losses, ~inside):
            return False
    products = half.centred(half.scores, left) * half.centred(inside.astype(float), left)
    units = len(np.unique(half.units[left]))
    # Student's t on these units, put on the scale of `_Half.t`, which does not centre its terms.
    student = stdtrit(units - 1, 1 - level)
    needed = student * math.sqrt(units / (units - 1 + student**2))
    return bool(half.t(products) > needed)


def _cause(
    held_out: OutOfFold,
    refits: Refits,
    found: list[Reference],
    variance: float,
    segment: SegmentRule,
    halves: tuple[_Half, _Half],
) -> Cause:
    """What makes up the segment's error beyond that of the other rows."""
    data, (finding, judging) = held_out.data, halves
    rows, factors = judging.rows, _loss_factors(data)[judging.rows]
    inside = segment.holds(data.values[rows, segment.column])

    def excess(values: Floats) -> float:
        return judging.mean(values, inside) - judging.mean(values, ~inside)

    # The fits to halves show where the variance lies, and the diagnosis how much there is.
    scatter = refits.columns["halves"][:, 0]
    refitted = np.flatnonzero(np.isfinite(scatter))
    overall = data.mean_loss(scatter[refitted], refitted)
    variances = scatter[rows] * factors * (variance / overall if overall > 0 else 0.0)

    known = finding.rows[segment.holds(data.values[finding.rows, segment.column])]
    gains = [np.where(inside, _gain_from_shift(held_out, known, rows) * factors, 0)]
    gains += [judging.losses - variances - _steady_error(each)[rows] * factors for each in found]
    # A reference that does better everywhere counts only for how much more it gains here.
    gains = [gain - max(judging.mean(gain, ~inside), 0) for gain in gains]
    biases = [judging.mean(gain, inside) for gain in gains]
    clear = [judging.t(np.where(inside, gain, 0)) > _CLEAR_GAIN for gain in gains]
    shown = max((bias for bias, sure in zip(biases, clear, strict=True) if sure), default=0.0)

    enough, from_variance = _LEAST_PART * excess(judging.losses), excess(variances)
    if shown >= enough and shown > from_variance:
        return "bias"
    tested = held_out.rows
    inside = tested[segment.holds(data.values[tested, segment.column])]
    if find_drift(data, inside, held_out.predictions):
        return "drift"
    if from_variance >= enough:
        return "variance"
    if judging.paired:  # errors that carry over from one time to the next are not plain noise
        return "unclear"
    return "noise" if max(*biases, 0) + max(from_variance, 0) < enough else "unclear"


def _steady_error(reference: Reference) -> Floats:
    """Its error without its variance, where that is known."""
    return reference.error - (0 if reference.variance is None else reference.variance)


def _gain_from_shift(held_out: OutOfFold, known: Ints, rows: Ints) -> Floats:
    """The fall in loss at `rows` if predictions move, on the link, by the mean miss of `known`."""
    data = held_out.data
    loss, weights = data.target.loss, data.weights[known]
    there, here = held_out.predictions[known], held_out.predictions[rows]
    actual = loss.best_constant(data.y[known], weights)
    shift = loss.link(actual) - loss.link(np.average(there, axis=0, weights=weights))
    shifted = loss.link.inverse(loss.link(here) + shift)
    return loss.of(data.y[rows], here) - loss.of(data.y[rows], shifted)
