"""What the refits and the references measured, before any experience of other tables is applied."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.base.estimate import ERRORS_FOR_90, NORMAL_95, Estimate, around, loss_shares
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.bootstrap import Bootstrap
from tradeoff.diagnosis.noise.estimate import OWN, Best, best_model, better_reference
from tradeoff.diagnosis.noise.references import Reference
from tradeoff.diagnosis.noise.replicates import Replicates, replicates
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import Refits
from tradeoff.diagnosis.variance import far_apart, variance_error, variance_estimates
from tradeoff.families.family import Family
from tradeoff.runtime.seeds import stream

FEW_UNITS = 30  # with fewer rows or groups, the ranges themselves are unsure

_MOST_LOG_VARIANCE_SD = 2  # caps the scatter of the variance's draws

# When a finding warns that the diagnosis is rough.
_DISAGREEMENT_OF_MEDIAN = 2  # the range of the three variances, over their median
_DISAGREEMENT_OF_RISK = 0.3  # the same range over the risk; both must be passed
_RISE_OF_RISK = 0.05  # a rise in the error with more rows, over the risk
_FAR_APART = 0.25  # from this value of `far_apart`, two fits say little of the variance of many
_ONE_ROW_SHARE = 0.4  # a single row's share of the whole error


class Nested(NamedTuple):
    """The error of the outer folds that tested a choice."""

    error: Estimate
    level: float  # how much harder their rows are than those of the refits


class LargerFit(NamedTuple):
    """The model that a diagnosis speaks of, where it has only a sample of that model's rows."""

    rows: int
    multiple: float  # of the sample's rows or groups
    tested: float  # the same for a fit that was tested on other rows
    error: Estimate | None  # of that fit, if there was one
    rest: float  # the table's rows or groups, over the model's


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each array is a mean as `Bootstrap` gives it: the data's own, then one for each resample."""

    errors: dict[float, Estimate]  # the measured risk, by the share of the data trained on
    trained: float  # the largest of those shares, to which the next two refer
    risk: Floats
    variance: Floats
    half: Floats  # the risk with half as many rows
    halves: Floats  # and the variance
    risk_error: float  # relative, as a standard error
    skew: float
    best: Best
    better: tuple[str, float] | None  # a reference that did better, and its error over the model's
    replicates: Replicates
    nested: Nested | None
    grows: bool  # whether more rows let the learner fit finer structure
    timed: bool
    few: bool  # whether there are under FEW_UNITS
    exact: bool  # whether the error is all rounding
    findings: list[Finding]
    normal: Floats  # rows of a 0 and then standard normal draws: for the noise, rates and choosing
    # What is known besides the refits.
    chosen: bool = False  # by validation; the curve is then that of choosing again
    given: float | None = None  # the user's noise variance
    gained: float = 1.0  # the error after the best change that was measured, over the model's
    least_score: float = math.inf  # of any candidate that validation compared
    larger: LargerFit | None = None

    @property
    def wild(self) -> bool:
        """Halves vary by more than the whole risk, so a few wild fits make up the variance."""
        return bool(self.halves[0] > self.risk[0])

    @property
    def biased(self) -> bool:
        """Whether a better model shows more bias than there is variance."""
        return bool(self.risk[0] - self.best.error[0] > 2 * self.variance[0])


def gather(
    data: Dataset,
    family: Family,
    refits: Refits,
    found: list[Reference],
    seed: int,
    outer: OutOfFold | None = None,
) -> Evidence:
    """For the one candidate in `refits`, beside the references `found`. Nothing is fitted here."""
    _require_halves(refits)
    loss, floor = refits.columns["whole"][:, 0], data.rounding_floor()
    bootstrap = Bootstrap(data, loss, seed)
    means = {name: bootstrap.mean(values[:, 0]) for name, values in refits.columns.items()}
    risk = means["whole"]
    risk_error = bootstrap.error(risk) / risk[0] if risk[0] > 0 else 0.0

    estimates = variance_estimates(means, refits.trained, refits.swap)
    apart = far_apart(means, floor)
    variance = min(np.median(estimates[:, 0]), risk[0])
    # Resampling rows shows only part of the variance's error, so its draws are made afresh.
    error = variance_error(estimates[:, 0], refits.by_split[:, 0], risk_error, apart)
    scatter = min(error * ERRORS_FOR_90 / NORMAL_95, _MOST_LOG_VARIANCE_SD)
    normal = stream(seed, "curves").normal(size=(4, len(risk)))
    normal[:, 0] = 0

    own = Reference(OWN, loss, loss * (variance / (risk[0] or 1)), family.readable)
    nested = None
    if outer and outer.nested_error:
        nested = Nested(outer.nested_error, _level(outer, loss, bootstrap))
    exact = (nested.error.value if nested else risk[0]) <= floor
    timed = data.time is not None
    better, doubts = None, []
    if not exact:
        better = better_reference(found, outer.losses if outer else loss, bootstrap)
        if not timed:
            doubts = _doubts(means, estimates[:, 0], apart, loss, data.weights, bootstrap)
    return Evidence(
        errors=_measured_errors(means, refits.trained, bootstrap),
        trained=refits.trained,
        risk=risk,
        variance=variance * np.exp(scatter * normal[0]),
        half=means["half"],
        halves=means["halves"],
        risk_error=risk_error,
        skew=bootstrap.skew,
        best=best_model(data, [own, *found], bootstrap),
        better=better,
        replicates=replicates(data, found, bootstrap),
        nested=nested,
        grows=not family.readable,
        timed=timed,
        few=bootstrap.units < FEW_UNITS,
        exact=bool(exact),
        findings=doubts,
        normal=normal[1:],
    )


def _measured_errors(means: Arrays, trained: float, bootstrap: Bootstrap) -> dict[float, Estimate]:
    shares = {"quarter": 0.25, "half": 0.5, "whole": 1.0}
    return {
        share * trained: around(means[name][0], bootstrap.error(means[name]), bootstrap.skew)
        for name, share in shares.items()
        if np.isfinite(means[name][0])
    }


def _require_halves(refits: Refits) -> None:
    """A diagnosis can do without the fits to quarters, but not without those to halves."""
    if any(np.isnan(refits.columns[name]).all() for name in ("whole", "half", "halves", "swapped")):
        cause = refits.failure or "its predictions went wild"
        raise TradeoffError(f"A diagnosis fits halves of the data, where the model failed: {cause}")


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
