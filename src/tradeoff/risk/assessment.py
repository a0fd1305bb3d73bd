"""One model's refits and the references, weighed into estimates with ranges and a verdict."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.estimate import REACH, Estimate, around
from tradeoff.base.findings import Finding
from tradeoff.base.types import Arrays, Floats
from tradeoff.data.dataset import Dataset
from tradeoff.risk.noise import GIVEN, OWN, better_reference, estimate_noise, with_given
from tradeoff.risk.parts import Parts, split_risk, variance_estimates
from tradeoff.risk.references import Reference
from tradeoff.risk.refits import Refits
from tradeoff.risk.resampling import Resampler
from tradeoff.runtime.seeds import stream
from tradeoff.tuning.rules import rounding_floor

FEW_UNITS = 30
_SMALL, _SMALL_AT_MOST = 0.2, 0.4  # bias² and variance together, as shares of the risk


@dataclass(frozen=True, eq=False)
class Assessment:
    """`parts` holds the estimate first, and then plausible others, for the forecast's range."""

    risk: Estimate
    bias2: Estimate
    variance: Estimate
    noise: Estimate
    verdict: str
    noise_method: str
    better: tuple[str, float] | None
    parts: Parts
    measured: dict[float, Estimate]  # the error, by the share of the data trained on
    findings: list[Finding]
    exact: bool  # the error is all rounding

    def forecast(self, k: float) -> Estimate:
        if self.exact:
            return Estimate(1.0, 1.0, 1.0)
        ratios = self.parts.ratio(k)
        value, change = float(ratios[0]), abs(np.log(ratios[0]))
        spread = np.sqrt(np.log(ratios[1:]).var() + (0.1 * change) ** 2 + (0.002 * np.log(k)) ** 2)
        return around(value, value * spread)


def _holding(value: float, low: float, high: float) -> Estimate:
    return Estimate(float(value), float(max(0, min(low, value))), float(max(high, value)))


def _variance_spread(estimates: Floats, by_split: Floats, over_units: float) -> float:
    """Relative: from the rows, the splits, the gap between the estimates, and a floor."""
    low, middle, high = np.sort(estimates)
    if not middle > 0 or not by_split.any():
        return 1.0
    between = by_split.std(ddof=1) / np.sqrt(len(by_split)) / by_split.mean()
    gap = min(middle - low, high - middle) / middle
    return float(np.linalg.norm([over_units, between, gap, 0.04]))


def assess(
    data: Dataset, refits: Refits, found: list[Reference], noise_variance: float | None, seed: int
) -> Assessment:
    loss = refits.columns["whole"][:, 0]
    if any(np.isnan(refits.columns[name]).all() for name in ("whole", "half", "halves", "swapped")):
        cause = refits.failure or "its predictions went wild"
        raise TradeoffError(f"A diagnosis fits halves of the data, where the model failed: {cause}")
    resampler, floor = Resampler(data, loss, seed), rounding_floor(data.y)
    means = {name: resampler.mean(values[:, 0]) for name, values in refits.columns.items()}
    estimates = variance_estimates(means, refits.trained, refits.swap)
    variances = np.minimum(np.median(estimates, axis=0), means["whole"])
    noise = estimate_noise(data, found, means["whole"] - variances, means["whole"], resampler)
    findings: list[Finding] = []
    if noise_variance is not None:
        noise, findings = with_given(noise, noise_variance, data.y.shape[1])

    def relative(values: Floats) -> float:
        return resampler.error(values) / values[0] if values[0] > 0 else 0.0

    spread = _variance_spread(estimates[:, 0], refits.by_split[:, 0], relative(means["whole"]))
    shaken = np.append(0, stream(seed, "variance").normal(size=len(variances) - 1))
    plausible = variances[0] * np.exp(min(spread, 2) * shaken)
    parts = split_risk(means, plausible, noise.means, refits.trained, noise.method == GIVEN)
    bias2_now, variance_now, noise_now = (float(values[0]) for values in parts.at(1))

    total = bias2_now + variance_now + noise_now
    risk = around(total, total * relative(means["whole"]))
    variance = around(variance_now, variance_now * spread)
    variance = _holding(variance_now, variance.low, min(variance.high, risk.high))
    if data.time is not None:
        variance = _holding(variance_now, 0, risk.high)
    noise_range = _holding(noise_now, noise.low, min(noise.high, risk.high - variance.low))
    least = risk.low - variance.high - noise_range.high
    if data.time is None:
        # The risk and the noise are measured on the same rows, so their gap is surer than either.
        least = max(
            least, bias2_now - REACH * resampler.error(means["whole"] - plausible - noise.means)
        )
    bias2 = _holding(bias2_now, least, risk.high - variance.low - noise_range.low)
    better = better_reference(found, loss, resampler) if total > floor else None
    verdict = "unclear"
    if data.time is None and total > floor:
        findings += _doubts(means, estimates[:, 0], loss * data.weights, resampler)
        verdict = _verdict(parts, resampler, better is not None)
        few = resampler.units < FEW_UNITS and bias2.low <= variance.high
        if few or (verdict == "bias" and bias2.low <= variance.low):
            verdict = "unclear"

    sizes = {"quarter": 0.25, "half": 0.5, "whole": 1.0}
    measured = {
        size * refits.trained: around(means[name][0], resampler.error(means[name]))
        for name, size in sizes.items()
        if np.isfinite(means[name][0])
    }
    method = (
        OWN
        if noise.method != GIVEN and noise_now < noise.means[0] and not noise.low
        else noise.method
    )
    return Assessment(
        risk,
        bias2,
        variance,
        noise_range,
        verdict,
        method,
        better,
        parts,
        measured,
        findings,
        total <= floor,
    )


def _verdict(parts: Parts, resampler: Resampler, beaten: bool) -> str:
    """Compares the variance with the bias² that could be detected."""
    bias2, variance, _ = parts.at(1)
    reducible = (bias2 + variance) / parts.risk()
    if not beaten and reducible[0] < _SMALL and np.quantile(reducible[1:], 0.95) < _SMALL_AT_MOST:
        return "noise"
    lead = (bias2 - variance) / parts.risk()
    if abs(lead[0]) <= 1.645 * resampler.error(lead):
        return "unclear"
    return "bias" if lead[0] > 0 else "variance"


def _doubts(means: Arrays, estimates: Floats, loss: Floats, resampler: Resampler) -> list[Finding]:
    """Signs that the learning curve is no power law, which the method takes it to be."""
    signs, risk = [], means["whole"][0]
    if estimates.max() - estimates.min() > max(2 * np.median(estimates), 0.3 * risk):
        signs.append("the three estimates of variance disagree")
    for larger, smaller in (("whole", "half"), ("half", "quarter")):
        rise = means[larger] - means[smaller]
        if rise[0] > max(REACH * resampler.error(rise), 0.05 * risk):
            signs.append("the error does not fall steadily with more rows")
            break
    findings = []
    if signs:
        message = (
            f"The split and the forecast are rough: {' and '.join(signs)}. That happens near "
            "interpolation, or when a few fits go wild. A penalty or a simpler model steadies it."
        )
        findings.append(Finding("unstable-diagnosis", message))
    if resampler.units >= FEW_UNITS and (share := np.nanmax(loss) / np.nansum(loss)) > 0.4:
        message = (
            f"A single row makes up {share:.0%} of the error, so the ranges may be too narrow. "
            "Check it for a slip, or for lying far from the other rows."
        )
        findings.append(Finding("heavy-tails", message))
    return findings
