"""The evidence weighed into one learning curve, with its shares and a verdict.

`python -m benchmarks backtest` refits the constants used here, on what more rows really gave.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import ERRORS_FOR_90, Estimate, around, mapped
from tradeoff.diagnosis.curve import PARTS, LearningCurve, spread_of
from tradeoff.diagnosis.evidence import Evidence, Nested
from tradeoff.diagnosis.noise.estimate import GIVEN, Noise, estimate_noise
from tradeoff.diagnosis.variance import TINY

Verdict = Literal["bias", "variance", "noise", "unclear"]

_MOSTLY, _SLIGHT = 0.8, 0.05  # shares of the risk, as a verdict reads them
# A nested error up to this multiple of the model's own may be luck; from its square, none of it is.
_LUCKY_EXCESS = 1.5


@dataclass(frozen=True, eq=False)
class Assessment:
    curve: LearningCurve
    risk: Estimate
    parts: dict[str, Estimate]  # in the mean loss
    shares: dict[str, Estimate]
    verdict: Verdict
    noise_method: str  # as in `Noise`
    proven_noise: float
    measured: dict[float, Estimate]  # the error, by the share of the data trained on


def assess(evidence: Evidence) -> Assessment:
    noise = _noise(evidence)
    curve = _with_usual_rates(_measured_curve(evidence, noise), evidence).at(1 / evidence.trained)
    own = float(curve.risk[0])
    risk = around(own, own * evidence.risk_error, evidence.skew)
    if evidence.nested:
        curve = _with_choosing(curve, evidence.nested, noise, evidence.normal[2])
        risk = evidence.nested.error
    if noise.method != GIVEN:  # it stays under every error that the user can see
        ratio = min(evidence.gained, evidence.better[1] if evidence.better else 1.0)
        curve = _with_noise_under(curve, min(ratio * risk.value, evidence.least_score))
    growth = risk.value / own if own > 0 else 1.0
    measured = {share: _times(each, growth) for share, each in evidence.errors.items()}
    if larger := evidence.larger:
        measured = {share / larger.multiple: each for share, each in measured.items()}
        curve = curve.at(larger.tested)
        if larger.error:
            curve, risk = _with_test(curve, larger.error, evidence, noise), larger.error
            measured[larger.tested / larger.multiple] = risk
        before, curve = curve.risk[0] + TINY, curve.at(larger.multiple / larger.tested)
        risk = _times(risk, float((curve.risk[0] + TINY) / before))

    proven = min(noise.proven, float(curve.noise[0]))
    shares = _shares(curve, evidence, proven / (risk.high or 1))
    total = replace(risk, value=float(curve.risk[0]))
    parts = {part: _amount(shares[part], total) for part in PARTS}
    absolute = spread_of(curve.noise) if noise.known else parts["noise"]
    parts["noise"] = replace(absolute, low=proven if noise.known else max(absolute.low, proven))
    if evidence.exact:  # rounding has no parts, and does not fall
        curve = replace(curve, bias_rate=0 * curve.bias_rate, variance_rate=0 * curve.bias_rate)
        shares = dict.fromkeys(PARTS, Estimate(math.nan, math.nan, math.nan))
    mute = evidence.exact or evidence.timed
    verdict: Verdict = "unclear" if mute else verdict_of(shares, evidence.few, noise.known)
    return Assessment(curve, risk, parts, shares, verdict, noise.method, proven, measured)


def _times(error: Estimate, factor: float) -> Estimate:
    return mapped(error, lambda end: factor * end)


def _noise(evidence: Evidence) -> Noise:
    if (given := evidence.given) is not None:
        return Noise(np.full_like(evidence.risk, given), GIVEN, given)
    normal = evidence.normal[0]
    return estimate_noise(evidence.best, evidence.replicates, evidence.risk_error, normal)


def _measured_curve(evidence: Evidence, noise: Noise) -> LearningCurve:
    """Where the variance and the noise exceed the risk, the larger gives way first.

    A noise that was given stays, and so raises a risk that was measured too low by luck.
    """
    risk, variance, floor = evidence.risk, evidence.variance, noise.draws
    if noise.method != GIVEN:
        variance = np.minimum(variance, risk - np.minimum(floor, risk / 2))
        floor = np.minimum(floor, risk - variance)
    return LearningCurve.measured(risk, variance, floor, evidence.half, evidence.halves)


def _with_usual_rates(curve: LearningCurve, evidence: Evidence) -> LearningCurve:
    """The rate of bias² is drawn to what such learners usually show, unless it is measured well.

    A model of fixed size keeps its bias. A curve that is flat so far may yet fall, if the learner
    can grow, so the draws scatter by more than the measurement.
    """
    usual, normal = 0.0, evidence.normal[1]
    if evidence.grows:
        usual = tuned.CHOSEN_BIAS_RATE if evidence.chosen else tuned.GROWING_BIAS_RATE
    doubt = max(tuned.DOUBT_A_RATE * usual, tuned.LEAST_RATE_DOUBT)
    trust = 1 / (1 + curve.bias_rate[1:].var() / doubt**2)
    bias_rate = trust * curve.bias_rate + (1 - trust) * usual + doubt * normal
    variance_rate = curve.variance_rate[0] + tuned.VARIANCE_RATE_DOUBT * normal
    return replace(
        curve, bias_rate=np.maximum(bias_rate, 0), variance_rate=np.maximum(variance_rate, 0)
    )


def _with_choosing(
    curve: LearningCurve, nested: Nested, noise: Noise, normal: Floats
) -> LearningCurve:
    """The chosen model's `curve`, made to add up to the `nested` error of choosing it.

    An excess over the model's own error is as uncertain as it is large. A small one is largely the
    luck of the folds, so an estimated noise keeps its share, up to the model's own error. The rest
    counts as variance. A given noise above the nested error leaves nothing to add up.
    """
    if noise.method == GIVEN and curve.noise[0] >= nested.error.value:
        return curve
    own = curve.risk[0] + TINY
    excess = max(nested.error.value / own / nested.level, 1)
    growth = nested.error.value / own * excess ** np.clip(normal, -1, 1)
    luck = min(own / (curve.noise[0] + TINY), max(_LUCKY_EXCESS**2 / excess, 1))
    most_growth = nested.level * (1 if noise.known else luck)
    floor = curve.noise * (1 if noise.method == GIVEN else np.minimum(growth, most_growth))
    room = np.maximum(growth * curve.risk - floor, 0)  # for bias² and variance
    bias2 = curve.bias2 * np.minimum(nested.level, room / (curve.bias2 + curve.variance + TINY))
    return replace(curve, bias2=bias2, variance=room - bias2, noise=floor)


def _with_test(
    curve: LearningCurve, error: Estimate, evidence: Evidence, noise: Noise
) -> LearningCurve:
    """A forecast `curve`, made to add up to the `error` that was then measured.

    A gap that the luck of the rows explains scales every part, except a noise that was given. So
    does a larger gain. What was forecast and clearly not gained is bias².
    """
    scatter = (error.high - error.low) / (2 * ERRORS_FOR_90 * (error.value + TINY))
    luck = math.exp(ERRORS_FOR_90 * math.hypot(scatter, evidence.risk_error))
    growth = error.value / (curve.risk[0] + TINY)
    scale, risk = min(growth, luck), growth * curve.risk
    if noise.method == GIVEN:
        floor, risk = curve.noise, risk * np.exp(scatter * evidence.normal[2])
    else:
        floor = np.minimum(curve.noise * (max(scale, 1 / luck) if noise.known else scale), risk)
    variance = np.clip(risk - floor, 0, curve.variance * scale)
    bias2 = np.maximum(risk - floor - variance, 0)
    return replace(curve, bias2=bias2, variance=variance, noise=floor)


def _with_noise_under(curve: LearningCurve, error: float) -> LearningCurve:
    """What another model has removed is no noise, so it passes to bias²."""
    if curve.noise[0] <= error:
        return curve
    noise = curve.noise * error / curve.noise[0]
    return replace(curve, bias2=curve.bias2 + curve.noise - noise, noise=noise)


def _shares(curve: LearningCurve, evidence: Evidence, least_noise: float) -> dict[str, Estimate]:
    """The curve's shares, with ranges left open where the draws cannot vouch for them."""
    shares = curve.shares()
    if evidence.timed:  # rows that follow each other are not independent
        return {part: Estimate(each.value, 0.0, 1.0) for part, each in shares.items()}
    if evidence.wild:  # the variance may be far too low, and what it leaves proves no bias
        most = max(1 - least_noise, shares["variance"].high)
        shares["variance"] = replace(shares["variance"], high=most)
        shares["bias2"] = replace(shares["bias2"], low=0.0)
    return shares


def _amount(share: Estimate, risk: Estimate) -> Estimate:
    """A share of the risk, with the errors of both added in quadrature."""
    value = share.value * risk.value
    below = math.hypot(value - share.low * risk.value, value - share.value * risk.low)
    above = math.hypot(share.high * risk.value - value, share.value * risk.high - value)
    return Estimate(value, max(value - below, 0.0), max(min(value + above, risk.high), value))


def verdict_of(shares: dict[str, Estimate], few: bool, known: bool) -> Verdict:
    """The part to act on. With `few` units, that takes a range of bias² above the variance's.

    If the noise is `known`, the range of bias² is a test of lack of fit, which `bias` must pass.
    """
    bias2, variance, noise = (shares[part] for part in PARTS)
    if few and bias2.low <= variance.high:
        return "unclear"
    if noise.value >= _MOSTLY and bias2.low < _SLIGHT:
        return "noise"
    if variance.value >= bias2.value:
        return "variance"
    # What looks like bias may all be variance, or all noise.
    all_variance = variance.high >= bias2.value + variance.value
    all_noise = bias2.low == 0 if known else noise.high > 1 - _SLIGHT
    return "unclear" if all_variance or all_noise else "bias"
