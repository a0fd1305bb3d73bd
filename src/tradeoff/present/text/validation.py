"""A validation in words."""

from tradeoff.base.errors import counted
from tradeoff.base.plain import plain
from tradeoff.present.summaries.validation import ValidationSummary
from tradeoff.present.text.common import findings_section, page, table_text


def validation_title(summary: ValidationSummary) -> str:
    return f"{summary.family} on {counted(summary.rows, 'row')}, by {summary.method}."


def validation_text(summary: ValidationSummary) -> str:
    table = table_text(plain(summary.scores.table), summary.scores.marked, "lowest")
    return page(validation_title(summary), [findings_section(summary.findings)], table)
