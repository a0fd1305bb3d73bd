"""Findings about scored candidates."""

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.base.types import Params
from tradeoff.families.hyper import gathered
from tradeoff.search.space import Space
from tradeoff.validation.scores import Scores
from tradeoff.views.words import model_name


def refuse_if_all_failed(name: str, scores: Scores) -> None:
    if np.isnan(scores.cv_mse).all():
        raise TradeoffError(
            f"Every candidate failed, so nothing can be scored. The first was "
            f"{model_name(name, gathered(scores.candidates[0]))}: {scores.failures[0]}"
        )


def failed_candidates(name: str, scores: Scores) -> list[Finding]:
    failed = np.flatnonzero(np.isnan(scores.cv_mse))
    if not len(failed):
        return []
    first = model_name(name, gathered(scores.candidates[failed[0]]))
    message = (
        f"{len(failed):,} of {len(scores.candidates):,} {name} candidates failed and cannot be "
        f"chosen. The first was {first}: {scores.failures[failed[0]]}"
    )
    return [Finding("failed-candidates", message)]


def edges(name: str, space: Space, best: Params) -> list[Finding]:
    """A feature's own value at an edge just means that the feature is ignored, or is a line."""
    findings = []
    for hyper, dimension in space.items():
        value = best[hyper]
        if "[" not in hyper and (end := dimension.edge(value)):
            message = (
                f"{name} does best at {hyper} = {value:.4g}, the {end} value tried. "
                "A better one may lie beyond it: widen the range."
            )
            findings.append(Finding("edge-of-range", message))
    return findings
