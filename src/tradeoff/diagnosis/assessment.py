"""One model's refits and the references, weighed into estimates with ranges and a verdict."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Arrays, Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.base.estimate import ERRORS_FOR_90, Estimate, around, loss_shares
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.bootstrap import Bootstrap
from tradeoff.diagnosis.noise.estimate import (
    GIVEN,
    OWN,
    Noise,
    better_reference,
    estimate_noise,
    with_given,
)
from tradeoff.diagnosis.noise.references import Reference
from tradeoff.diagnosis.noise.replicates import replicates
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.parts import Decomposition, parts_of_nested, split_risk, variance_estimates
from tradeoff.diagnosis.refits import Refits
from tradeoff.runtime.seeds import stream

Verdict = Literal["bias", "variance", "noise", "unclear"]

FEW_UNITS = 30  # with fewer rows or groups, a verdict needs bias² above the variance's range

# The verdict is "noise" when bias² and variance together are under these shares of the risk.
_SMALL_SHARE = 0.2  # the limit for the estimate
_SMALL_SHARE_RESAMPLED = 0.4  # the limit for 95% of the resamples

# The larger of bias² and variance is named when it leads in this share of the resamples.
_LEADS_IN = 0.8

# The variance leaves room for the noise that replicates show, up to this share of the risk. Past
# it, their own sampling error would wipe out the small variance of a steady model.
_MOST_KEPT_FOR_NOISE = 0.5

# Relative errors that resampling does not show. They are added in quadrature.
_VARIANCE_ERROR_FLOOR = 0.04
_MOST_LOG_VARIANCE_SD = 2  # caps the scatter of the variances that stand in for resamples

# When a finding warns that the diagnosis is rough.
_DISAGREEMENT_OF_MEDIAN = 2  # the range of the three variances, over their median
_DISAGREEMENT_OF_RISK = 0.3  # the same range over the risk; both must be passed
_RISE_OF_RISK = 0.05  # a rise in the error with more rows, over the risk
_FAR_APART = 0.25  # from this value of `_far_apart`, two fits say little of the variance of many
_ONE_ROW_SHARE = 0.4  # a single row's share of the whole error


@dataclass(frozen=True, eq=False)
class Assessment:
    """The split of one model's risk, with what its forecast and its plots need."""

    risk: Estimate
    bias2: Estimate
    variance: Estimate
    noise: Estimate
    verdict: Verdict
    noise_method: str  # a reference's name, GIVEN or OWN
    better: tuple[str, float] | None  # a reference that did better, and its error over the model's
    parts: Decomposition  # the one model's, for the forecast: the estimate, then its resamples
    measured: dict[float, Estimate]  # the error, by the share of the data trained on
    findings: list[Finding]
    exact: bool  # the error is all rounding
    widening: float  # a factor on the resamples' spread, where a few units hold much of the weight


def assess(
    data: Dataset,
    refits: Refits,
    found: list[Reference],
    noise_variance: float | None,
    seed: int,
    outer: OutOfFold | None = None,
) -> Assessment:
    """Split the risk of the one candidate in `refits`. Nothing is fitted here.

    `found` holds the references' estimates of the noise, and `noise_variance` the user's, if any.
    If the candidate was chosen, the risk is the error of the `outer` folds that tested the choice.
    Every mean is a vector, as in `Bootstrap`: the data's own value, then one for each resample.
    """
    _require_halves(refits)
    loss = refits.columns["whole"][:, 0]
    bootstrap = Bootstrap(data, loss, seed)
    means = {name: bootstrap.mean(values[:, 0]) for name, values in refits.columns.items()}
    risks = means["whole"]
    risk_error = bootstrap.error(risks) / risks[0] if risks[0] > 0 else 0.0  # relative

    estimates = variance_estimates(means, refits.trained, refits.swap)
    repeated = replicates(data, found, bootstrap)
    room = risks - np.minimum(repeated.seen, _MOST_KEPT_FOR_NOISE * risks)
    variances = np.minimum(np.median(estimates, axis=0), room)
    noise = estimate_noise(found, repeated, risks - variances, risks, bootstrap)
    findings: list[Finding] = []
    if noise_variance is not None:
        noise, findings = with_given(noise, noise_variance, data.y.shape[1])

    # Resampling rows shows only part of the variance's error, so its resamples are drawn afresh.
    apart = _far_apart(means, data.rounding_floor())
    variance_error = _variance_error(estimates[:, 0], refits.by_split[:, 0], risk_error, apart)
    draws = np.append(0, stream(seed, "variance").normal(size=len(variances) - 1))
    variances = variances[0] * np.exp(min(variance_error, _MOST_LOG_VARIANCE_SD) * draws)
    known = noise.method == GIVEN
    parts = own_parts = split_risk(means, variances, noise.means, refits.trained, known)

    in_time = data.time is not None
    bias2_error = bootstrap.error(risks - variances - noise.means)
    risk, bias2, variance, noise_range = _ranges(
        parts, noise, risk_error, variance_error, bias2_error, bootstrap.skew, in_time
    )
    method, growth = _noise_method(noise, noise_range.value), 1.0
    if outer and (error := outer.nested_error):
        level = _level(outer, loss, bootstrap)
        parts = parts_of_nested(parts, error.value, level, known)
        growth = error.value / risk.value if risk.value > 0 else 1.0
        risk = error
        bias2, variance, noise_range = _moved((bias2, variance, noise_range), parts, risk)
    # Where halves vary by more than the whole risk, the variance rests on a few wild fits and may
    # be far too low. What it leaves of the risk then proves no bias.
    halves = float(means["halves"][0])
    wild = bool(halves > risks[0])
    if wild:
        bias2 = Estimate(bias2.value, 0.0, bias2.high)
    floor = data.rounding_floor()
    better = None
    verdict: Verdict = "unclear"
    if risk.value > floor:
        better = better_reference(found, outer.losses if outer else loss, bootstrap)
        if not in_time:
            findings += _doubts(means, estimates[:, 0], apart, loss, data.weights, bootstrap)
            saved = (1 - better[1]) * risk.value if better else 0.0
            verdict = _verdict(parts, bias2, variance, bootstrap, saved, halves, wild)

    return Assessment(
        risk=risk,
        bias2=bias2,
        variance=variance,
        noise=noise_range,
        verdict=verdict,
        noise_method=method,
        better=better,
        parts=own_parts,
        measured=_learning_curve(means, refits.trained, bootstrap, growth),
        findings=findings,
        exact=risk.value <= floor,
        widening=bootstrap.widening,
    )


def _require_halves(refits: Refits) -> None:
    """A diagnosis can do without the fits to quarters, but not without those to halves."""
    if any(np.isnan(refits.columns[name]).all() for name in ("whole", "half", "halves", "swapped")):
        cause = refits.failure or "its predictions went wild"
        raise TradeoffError(f"A diagnosis fits halves of the data, where the model failed: {cause}")


def _far_apart(means: Arrays, floor: float) -> float:
    """The gap between two measures of the halves' variance that agree to second order, in logs.

    It is 0 under squared error, and about ln 2 for fits that give probabilities of 0 and 1.
    """
    halves, direct = means["halves"][0], means["direct"][0]
    if not (halves > floor and direct > floor):
        return 0.0
    return float(min(abs(np.log(direct / halves)), 1))


def _variance_error(estimates: Floats, by_split: Floats, risk_error: float, apart: float) -> float:
    """The variance's relative standard error.

    It adds up the error from sampling rows, the scatter between splits, the gap from the median
    of the three `estimates` to the nearer of the other two, and half of how far `apart` fits are.
    """
    low, middle, high = np.sort(estimates)
    if not middle > 0 or not by_split.any():
        return 1.0
    # One split is run only where it holds out so many rows that this term is the smallest.
    between_splits = by_split.std() / np.sqrt(max(len(by_split) - 1, 1)) / by_split.mean()
    gap = min(middle - low, high - middle) / middle
    return float(
        np.linalg.norm([risk_error, between_splits, gap, _VARIANCE_ERROR_FLOOR, apart / 2])
    )


def _ranges(
    parts: Decomposition,
    noise: Noise,
    risk_error: float,
    variance_error: float,
    bias2_error: float,
    skew: float,
    in_time: bool,
) -> tuple[Estimate, Estimate, Estimate, Estimate]:
    """Risk, bias², variance and noise, each part's range limited by what the others leave.

    `risk_error` and `variance_error` are relative standard errors; `bias2_error` is absolute.
    """
    bias2_value, variance_value, noise_value = (float(values[0]) for values in parts.at(1))
    total = bias2_value + variance_value + noise_value
    risk = around(total, total * risk_error, skew)
    if in_time:  # rows are not independent, so only the risk bounds the variance
        variance = _bounded(variance_value, 0, risk.high)
    else:
        interval = around(variance_value, variance_value * variance_error)
        variance = _bounded(variance_value, interval.low, min(interval.high, risk.high))
    noise_range = _bounded(noise_value, noise.low, min(noise.high, risk.high - variance.low))
    bias2_low = risk.low - variance.high - noise_range.high
    if not in_time:
        # The risk and the noise are measured on the same rows, so their gap is surer than either.
        bias2_low = max(bias2_low, bias2_value - ERRORS_FOR_90 * bias2_error)
    bias2 = _bounded(bias2_value, bias2_low, risk.high - variance.low - noise_range.low)
    return risk, bias2, variance, noise_range


def _level(outer: OutOfFold, loss: Floats, bootstrap: Bootstrap) -> float:
    """How much harder the outer folds' rows are than the refits', whose `loss` is (rows,).

    It is 1 where both tested the same rows. Rows that both tested link the one set to the other.
    """
    both = np.isfinite(outer.losses) & np.isfinite(loss)

    def over_both(losses: Floats) -> float:
        shared = bootstrap.mean(np.where(both, losses, np.nan))[0]
        return float(bootstrap.mean(losses)[0] / shared) if shared > 0 else math.nan

    level = over_both(outer.losses) / over_both(loss)
    return level if level > 0 else 1.0


def _moved(ranges: tuple[Estimate, ...], parts: Decomposition, risk: Estimate) -> list[Estimate]:
    """The `ranges` of bias², variance and noise, about the values in `parts`.

    A part that grew may have done so by the luck of the folds, so its lower end stays.
    """
    moved = []
    for old, values in zip(ranges, parts.at(1), strict=True):
        value = float(values[0])
        low = old.low * value / old.value if value < old.value else old.low
        moved.append(_bounded(value, low, min(old.high + value - old.value, risk.high)))
    return moved


def _bounded(value: float, low: float, high: float) -> Estimate:
    """An estimate whose bounds are widened to include its value, and cut off at zero."""
    return Estimate(float(value), float(max(0, min(low, value))), float(max(high, value)))


def _noise_method(noise: Noise, reported: float) -> str:
    """OWN if the model's own error capped the `reported` noise and no repeated inputs bound it."""
    if noise.method != GIVEN and reported < noise.means[0] and noise.low == 0:
        return OWN
    return noise.method


def _learning_curve(
    means: Arrays, trained: float, bootstrap: Bootstrap, growth: float
) -> dict[float, Estimate]:
    """The measured error, by the share of the data that the fits were trained on.

    `growth` is the risk over that of the one model, and sets the curve's level.
    """
    shares = {"quarter": 0.25, "half": 0.5, "whole": 1.0}
    errors = {share * trained: growth * means[name] for name, share in shares.items()}
    return {
        share: around(error[0], bootstrap.error(error), bootstrap.skew)
        for share, error in errors.items()
        if np.isfinite(error[0])
    }


def _verdict(
    parts: Decomposition,
    bias2: Estimate,
    variance: Estimate,
    bootstrap: Bootstrap,
    saved: float,
    halves: float,
    wild: bool,
) -> Verdict:
    """The part that dominates the risk.

    `saved` is the error that a clearly better reference saves, or 0. That is bias² or variance, so
    where it is over twice the variance, most of it is bias². `halves` is the variance of the fits
    to halves, which is measured and not extrapolated. A `wild` model has no proven bias.
    """
    if bootstrap.units < FEW_UNITS and bias2.low <= variance.high:
        return "unclear"
    biases, variances, _ = parts.at(1)
    reducible = (biases + variances) / parts.risk()
    if (
        saved == 0
        and reducible[0] < _SMALL_SHARE
        and np.quantile(reducible[1:], 0.95) < _SMALL_SHARE_RESAMPLED
    ):
        return "noise"
    # Each resample's lead of bias² over variance, spread further where a few units weigh much.
    leads = (biases - variances) / parts.risk()
    lead, resampled = leads[0], leads[0] + (leads[1:] - leads[0]) * bootstrap.widening
    if lead < 0 and (np.mean(resampled < 0) >= _LEADS_IN or wild):
        return "variance"
    by_reference = saved > 2 * variance.high or (saved > 0 and bias2.value > halves)
    shown = not wild and (bias2.low > variance.low or by_reference)
    if lead > 0 and np.mean(resampled > 0) >= _LEADS_IN and shown:
        return "bias"
    return "unclear"


def _doubts(
    means: Arrays,
    estimates: Floats,
    apart: float,
    loss: Floats,
    weights: Floats,
    bootstrap: Bootstrap,
) -> list[Finding]:
    """Findings that the learning curve is not the power law assumed, or that one row dominates."""
    signs, risk = [], means["whole"][0]
    tolerated = max(_DISAGREEMENT_OF_MEDIAN * np.median(estimates), _DISAGREEMENT_OF_RISK * risk)
    if estimates.max() - estimates.min() > tolerated:
        signs.append("the three estimates of variance disagree")
    if apart > _FAR_APART:
        signs.append("fits to different rows lie very far apart")
    for larger, smaller in (("whole", "half"), ("half", "quarter")):
        rise = means[larger] - means[smaller]
        if rise[0] > max(ERRORS_FOR_90 * bootstrap.error(rise), _RISE_OF_RISK * risk):
            signs.append("the error does not fall steadily with more rows")
            break
    findings = []
    if signs:
        message = (
            f"The split and the forecast are rough: {' and '.join(signs)}. That happens near "
            "interpolation, or when a few fits go wild. A penalty or a simpler model steadies it."
        )
        findings.append(Finding("unstable-diagnosis", message))
    loss = np.nan_to_num(loss)
    share = loss_shares(loss, loss * weights).max()
    if bootstrap.units >= FEW_UNITS and share > _ONE_ROW_SHARE:
        message = (
            f"A single row makes up {share:.0%} of the error, so the ranges may be too narrow. "
            "Check it for a slip, or for lying far from the other rows."
        )
        findings.append(Finding("heavy-tails", message))
    return findings
