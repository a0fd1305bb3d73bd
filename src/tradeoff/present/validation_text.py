"""A validation in words."""

from tradeoff.base.errors import counted
from tradeoff.present.summaries.validation import ValidationSummary
from tradeoff.present.text import cells_of, findings_lines, page, table_text


def validation_title(summary: ValidationSummary) -> str:
    return f"{summary.family} on {counted(summary.rows, 'row')}, by {summary.method}."


def validation_text(summary: ValidationSummary) -> str:
    table = table_text(cells_of(summary.scores.table), summary.scores.marked, "lowest")
    return page(validation_title(summary), [findings_lines(summary.findings)], table)
