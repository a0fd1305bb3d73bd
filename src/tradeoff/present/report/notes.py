"""A selection's findings as they are shown: by urgency, and with or without cells."""

from collections.abc import Sequence

from tradeoff.base.findings import Finding

# These say what was done, and ask for nothing. Any other finding stands beside the answer.
_ROUTINE = {
    "categories-pooled",
    "cells-filled",
    "column-dropped",
    "failed-candidates",
    "family-skipped",
    "sampled",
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
    "condition-dropped",
    "conditions-pooled",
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
    "sparse-levels",
    "target-in-weights",
    "undetermined-parameter",
    "unequal-noise",
    "unlike-targets",
    "unweighted-search",
}
_REWORDED = {
    "dominant-group": "One group or time holds much of the data, so the error is rough.",
    "dominant-weight": "One row holds much of the weight, so the error is rough.",
    "files-read": "Some files have no rows, or lines that were left out.",
    "not-every-row": "Some rows kept the model from being fitted to every row.",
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


def split_findings(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Those to check before relying on the answer, and the routine ones."""
    urgent = [each for each in findings if each.code not in _ROUTINE]
    return urgent, [each for each in findings if each.code in _ROUTINE]


def without_cells(finding: Finding) -> Finding:
    """In words that quote no row."""
    if finding.code in _CITE_NO_CELL:
        return finding
    return Finding(finding.code, _REWORDED.get(finding.code, _WITHHELD))
