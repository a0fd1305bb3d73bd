"""Findings about scored candidates."""

import numpy as np

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.base.words import model_name
from tradeoff.families.hyperparameter import gathered
from tradeoff.search.space import Space
from tradeoff.validation.information import InformationCriteria
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.scores import Scores

# At this share of all degrees of freedom, AIC's penalty is half of what it should be.
_MOST_DF_SHARE = 0.5


class AllFailedError(TradeoffError):
    """No candidate could be scored."""


def _candidate_name(family: str, candidate: Params) -> str:
    """A named curve's only hyperparameter repeats its name, and is left out."""
    params = gathered(candidate)
    return family if params == {"formula": family} else model_name(family, params)


def refuse_if_all_failed(name: str, scores: Scores) -> None:
    if np.isnan(scores.cv_error).all():
        raise AllFailedError(
            f"Every candidate failed, so nothing can be scored. The first was "
            f"{_candidate_name(name, scores.candidates[0])}: {scores.failures[0]}"
        )


def failed_candidates(name: str, scores: Scores) -> list[Finding]:
    failed = np.flatnonzero(np.isnan(scores.cv_error))
    if not len(failed):
        return []
    first = _candidate_name(name, scores.candidates[failed[0]])
    message = (
        f"{len(failed):,} of {len(scores.candidates):,} {name} candidates failed and cannot be "
        f"chosen. The first was {first}: {scores.failures[failed[0]]}"
    )
    return [Finding("failed-candidates", message)]


def near_interpolation(resampling: Resampling, edf: float) -> list[Finding]:
    """A finding if AIC, BIC or Cp has chosen a fit whose `edf` is beyond their reach."""
    rows = len(resampling)
    df_share = InformationCriteria(rows, resampling.target).df_share(np.array(edf))
    if not (resampling.folds.information_criterion and df_share > _MOST_DF_SHARE):
        return []
    message = (
        f"{resampling.folds.name} prefers a fit with {edf:,.1f} degrees of freedom for {rows:,} "
        "rows. It assumes far fewer, and rewards a fit for passing through the noise. Use "
        "cv='loo' or a number of folds."
    )
    return [Finding("near-interpolation", message)]


def edges(name: str, space: Space, best: Params) -> list[Finding]:
    """A feature's own value at an edge just means that the feature is ignored, or is a line."""
    findings = []
    for hyper, dimension in space.items():
        value = best[hyper]
        if not dimension.per_feature_of and (end := dimension.edge(value)):
            message = (
                f"{name} does best at {hyper} = {value:.4g}, the {end} value tried. "
                "A better one may lie beyond it: widen the range."
            )
            findings.append(Finding("edge-of-range", message))
    return findings
