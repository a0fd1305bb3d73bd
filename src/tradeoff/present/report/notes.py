"""A selection's findings as they are shown: by urgency, and by the reader's row numbers."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tradeoff.present.text import Facts

if TYPE_CHECKING:
    from tradeoff.model.review import Review

# These say what was done, and ask for nothing. Any other finding stands beside the answer.
_ROUTINE = {
    "categories-pooled",
    "cells-filled",
    "column-dropped",
    "failed-candidates",
    "family-skipped",
    "log-scale",
    "no-diagnosis",
    "no-lightgbm",
    "precision-weights",
    "rows-dropped",
    "time-ordered",
    "unstable-diagnosis",
}

# These speak only of columns, models and totals. A page without rows rewords any other.
_CITE_NO_CELL = (_ROUTINE - {"failed-candidates", "no-diagnosis", "precision-weights"}) | {
    "baseline-as-good",
    "drift",
    "duplicate-rows",
    "edge-of-range",
    "equal-fits",
    "few-rows",
    "index-order",
    "local-minimum",
    "looks-grouped",
    "looks-time-ordered",
    "near-interpolation",
    "no-signal",
    "noise-contradicted",
    "parameter-on-bound",
    "possible-leak",
    "rank-deficient",
    "rare-class",
    "separation",
    "target-in-weights",
    "undetermined-parameter",
    "unlike-targets",
    "unweighted-search",
}
_REWORDED = {
    "dominant-group": "One group or time holds much of the data, so the error is rough.",
    "dominant-weight": "One row holds much of the weight, so the error is rough.",
    "heavy-tails": "A few rows make up much of the error, so it is rough.",
    "looks-like-classes": "The target looks like classes, but was treated as a number.",
    "looks-like-counts": "The target looks like counts, but was treated as any other number.",
    "dates-as-text": "A column resembles dates, and was treated as labels.",
    "numbers-as-text": "A column holds numbers as text, and was treated as categories.",
    "outlier": "At least one row lies further from the fit than noise explains. It was kept.",
    "possible-sentinel": "A column has a value that may be a code for an empty cell.",
    "precision-weights": "Rows are weighted by a rule for how their noise grows.",
    "similar-categories": "Some categories differ only in letter case.",
    "swings-in-gap": "The fit strays far where a column has no rows.",
}
_WITHHELD = "This finding may quote a row, so its words are left out."

# Messages count rows from 1 in the table. What stands in quotes is the user's own text.
_CITED_ROW = re.compile(r"(?<!\w)'[^']*'(?!\w)|\b([Rr]ow )(\d+(?:,\d{3})*)")


def split_findings(facts: Facts) -> tuple[list[Facts], list[Facts]]:
    """Those to check before relying on the answer, and the routine ones."""
    findings = facts["findings"]
    urgent = [each for each in findings if each["code"] not in _ROUTINE]
    return urgent, [each for each in findings if each["code"] in _ROUTINE]


def without_cells(facts: Facts) -> dict[str, Any]:
    """The facts with no finding or table that might quote a row."""

    def reworded(finding: Facts) -> Facts:
        if (code := finding["code"]) in _CITE_NO_CELL:
            return finding
        return {"code": code, "message": _REWORDED.get(code, _WITHHELD)}

    # A standard may be a single row, so its recovery goes too.
    checks = facts["checks"] and {**facts["checks"], "recovery": None}
    return {**facts, "findings": [reworded(each) for each in facts["findings"]], "checks": checks}


def renumbered_message(message: str, number_of: Callable[[int], int]) -> str:
    """The message with each cited row under the `number_of` its position from 0."""

    def cited(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        return f"{match[1]}{number_of(int(match[2].replace(',', '')) - 1):,}"

    return _CITED_ROW.sub(cited, message)


def renumbered_review(review: "Review", number_of: Callable[[int], int]) -> "Review":
    """Likewise for the checks of a curve."""
    rows = np.array([number_of(row - 1) for row in review.rows])
    outliers = review.outliers and tuple(
        each._replace(row=number_of(each.row - 1)) for each in review.outliers
    )
    return replace(review, rows=rows, outliers=outliers)


def renumbered(facts: Facts, number_of: Callable[[int], int]) -> dict[str, Any]:
    """Likewise for all the facts of a selection."""

    def findings(owner: Facts) -> dict[str, Any]:
        cited = [
            {**each, "message": renumbered_message(each["message"], number_of)}
            for each in owner["findings"]
        ]
        return {**owner, "findings": cited}

    if (checks := facts["checks"]) and checks["outliers"]:
        outliers = [{**each, "row": number_of(each["row"] - 1)} for each in checks["outliers"]]
        checks = {**checks, "outliers": outliers}
    if cell := facts["wild_cell"]:
        first, *others = (number_of(row - 1) for row in [cell["row"], *cell["other_rows"]])
        cell = {**cell, "row": first, "other_rows": others}
    diagnosis = facts["diagnosis"] and findings(facts["diagnosis"])
    return findings(facts) | {"wild_cell": cell, "checks": checks, "diagnosis": diagnosis}
