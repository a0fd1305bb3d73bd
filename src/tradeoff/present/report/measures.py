"""The measures of an error as tables, each with what it means."""

import math
from collections.abc import Callable
from typing import NamedTuple

from tradeoff.base.estimate import Estimate
from tradeoff.base.words import figure
from tradeoff.losses.squared import SQUARED
from tradeoff.present.report.tables import Grid
from tradeoff.present.summaries.error import ClassErrors, ErrorSummary, Metrics
from tradeoff.present.text.common import capital, mean_loss_name, near_whole, span
from tradeoff.present.text.error import (
    of_hundred,
)


class Measure(NamedTuple):
    name: str
    value: str
    span: str  # the 90% range
    meaning: str


def _explained(share: float) -> str:
    return near_whole(share) if share > 0.99 else f"{share:z.0%}"


_MEASURES: dict[str, tuple[str, Callable[[float], str], str]] = {
    "cost": ("Cost", figure, "The mean cost of a row's mistake, by the costs that were given."),
    "accuracy": (
        "Accuracy",
        near_whole,
        "The share of rows whose predicted class is the true one.",
    ),
    "log_loss": (
        "Log loss",
        figure,
        "A penalty for being sure and wrong: 0 is perfect. Models are compared by this.",
    ),
    "auc": (
        "AUC",
        "{:.3f}".format,
        "How often a row of a class gets a higher probability than a row outside it. Chance "
        "gives 0.5.",
    ),
    "brier": ("Brier score", figure, "The mean squared miss of the probabilities: 0 is perfect."),
    "rmse": (
        "RMSE",
        figure,
        "Root mean squared error: the typical miss, in {units}. Big ones count extra.",
    ),
    "mae": ("Mean absolute error", figure, "The average miss, in {units}."),
    "median_percent_error": (
        "Median percent error",
        of_hundred,
        "Half the predictions come closer than this to the true value.",
    ),
    "r2": (
        "R²",
        _explained,
        "How much of {target}'s variation the model explains: 0% is no better than {guess}.",
    ),
    "deviance": (
        "Deviance",
        figure,
        "The misfit, allowing for larger values to vary more. Models are compared by this.",
    ),
    "deviance_explained": (
        "Deviance explained",
        _explained,
        "How much of a plain guess's deviance the model removes.",
    ),
}


def by_target(error: ErrorSummary) -> Grid:
    """A row for each of several targets, with a column for each measure that all of them have."""
    keys = [key for key in _MEASURES if all(key in own for own in error.by_target.values())]
    rows = [
        [name, *(_MEASURES[key][1](own[key].value) for key in keys)]
        for name, own in error.by_target.items()
    ]
    return Grid(
        ["Target", *(_MEASURES[key][0] for key in keys)], rows, [False] + [True] * len(keys)
    )


def measures(error: ErrorSummary) -> list[Measure]:
    """Every measure of the error on new rows, with what it means."""
    metrics, problem = error.metrics, error.problem
    scale = {"units": "the target's units", "target": "the target"}
    if problem.log_y:
        scale = dict.fromkeys(scale, "the logarithm")
    scale["guess"] = "one rate" if problem.exposure else "the average"
    found = [
        Measure(
            name, written(metrics[key].value), span(metrics[key], written), meaning.format(**scale)
        )
        for key, (name, written, meaning) in _MEASURES.items()
        if key in metrics and math.isfinite(metrics[key].value)
    ]
    if not problem.loss.linked:
        name, meaning = capital(mean_loss_name(problem.loss)), "Models are compared by this."
        if problem.loss == SQUARED:
            name, meaning = "MSE", "Mean squared error: the RMSE squared, so in squared units."
        found.append(
            Measure(name, figure(error.mean_loss.value), span(error.mean_loss, figure), meaning)
        )
    return found


def by_class(classes: ClassErrors) -> Grid:
    rows = [
        [
            str(each.label),
            f"{each.rows:,}",
            f"{each.found:,}",
            near_whole(each.recall),
            "never predicted" if each.precision is None else near_whole(each.precision),
        ]
        for each in classes.by_class
    ]
    return Grid(["Class", "Rows", "Found", "Recall", "Precision"], rows, [False] + [True] * 4)


def beside_promise(metrics: Metrics, promised: Metrics) -> Grid:
    def figures(own: Estimate | None, written: Callable[[float], str]) -> list[str]:
        return [written(own.value), span(own, written)] if own else ["", ""]

    sides = {"New rows": metrics} | ({"Promised": promised} if promised else {})
    rows = [
        [name, *(text for own in sides.values() for text in figures(own.get(key), written))]
        for key, (name, written, _) in _MEASURES.items()
        if key in metrics and math.isfinite(metrics[key].value)
    ]
    headers = [each for side in sides for each in (side, "90% range")]
    return Grid(["Measure", *headers], rows, [False] + [True] * len(headers))
