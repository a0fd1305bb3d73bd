"""The steps of a diagnosis, from the refits to the result."""

from dataclasses import replace
from typing import Any

import numpy as np

from tradeoff.base.errors import TradeoffError, real_number
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import NoiseSD
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.alternatives import fit_nearby, measure_changes
from tradeoff.diagnosis.assessment import assess
from tradeoff.diagnosis.baselines import baseline_findings, over_time
from tradeoff.diagnosis.curve import PARTS
from tradeoff.diagnosis.evidence import gather
from tradeoff.diagnosis.noise.estimate import contradiction
from tradeoff.diagnosis.noise.references import references
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import refit
from tradeoff.diagnosis.result import Diagnosis, DiagnosisDetails, Subject
from tradeoff.diagnosis.segments.drift import drift_findings
from tradeoff.diagnosis.segments.table import find_segments
from tradeoff.losses.loss import Deviance
from tradeoff.runtime.jobs import Job, together
from tradeoff.runtime.run import Run

_LARGEST_NOISE_SD = 1e100  # so that its square is still a finite number


def noise_variance(noise_sd: NoiseSD, data: Dataset) -> float | None:
    """The variance of the noise that the user gave, summed over the targets."""
    if noise_sd is None:
        return None
    if not data.target.squared:
        raise TradeoffError(
            f"noise_sd has no meaning under loss='{data.target.loss.name}': there a row's scatter "
            "depends on its mean, so one standard deviation does not say how much of the loss is "
            "noise. Leave it out, and the noise is estimated."
        )
    targets = data.y.shape[1]
    given: Any = noise_sd  # an array or a series will do as well as a list
    each = list(given) if np.ndim(given) == 1 else [given] * targets
    if len(each) != targets:
        raise TradeoffError(f"noise_sd is one number, or one for each of the {targets} targets.")
    return sum(min(real_number("noise_sd", sd, 0), _LARGEST_NOISE_SD) ** 2 for sd in each)


def run_diagnosis(
    subject: Subject, noise_sd: NoiseSD, run: Run, findings: list[Finding]
) -> Diagnosis:
    data, family, candidate, seed = subject.data, subject.family, subject.candidate, run.seed
    if not isinstance(loss := data.target.loss, Deviance):
        raise TradeoffError(
            f"The error under loss='{loss.name}' does not split into bias, variance and noise: "
            "that needs a loss whose best prediction is the mean."
        )
    known = noise_variance(noise_sd, data)
    jobs: list[Job[Any]] = [
        refit(data, family, [candidate], seed, subject.validated),
        references(data, seed, subject.rivals),
        fit_nearby(data, family, candidate, subject.compared, seed),
    ]
    refits, found, nearby = run.perform(together(jobs), data, heavy=subject.heavy)
    evidence = gather(data, family, refits, found, seed, subject.outer)
    held_out = subject.outer or OutOfFold.of_refits(data, refits)
    fitted = refits, found, nearby
    changes = measure_changes(
        data, family, candidate, subject.compared, fitted, held_out, evidence.biased, seed
    )
    if known is not None:
        bounds = min(evidence.replicates.low, evidence.best.error[0]), evidence.best.high
        if refuted := contradiction(known, *bounds, data.y.shape[1]):
            findings, known = findings + refuted, None
    gained = min((change.ratio.value for change in changes), default=1.0)
    evidence = replace(
        evidence,
        grows=subject.grows,
        chosen=subject.chosen,
        given=known,
        gained=gained,
        least_score=subject.least_score,
        larger=subject.larger,
    )
    result = assess(evidence)
    findings = findings + evidence.findings
    if data.time is not None:
        message = (
            "The risk is measured forward in time. Rows that follow each other are not independent "
            "and may drift, so its parts are only rough, and there is no verdict or forecast."
        )
        findings.append(Finding("time-ordered", message))
    timed = None if subject.larger else over_time(held_out)  # a sample lacks each row's last value
    findings += baseline_findings(data, timed) + drift_findings(held_out)
    segments = find_segments(held_out, refits, found, result.parts["variance"].value, seed)
    details = DiagnosisDetails(evidence, result, subject, Run(seed, run.n_jobs), changes, timed)
    bias2, variance, noise = (result.parts[part] for part in PARTS)
    verdict = result.verdict
    return Diagnosis(
        result.risk,
        bias2,
        variance,
        noise,
        result.shares,
        verdict,
        tuple(findings),
        segments,
        details,
    )
