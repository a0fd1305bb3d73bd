"""A comparison of selection criteria in words."""

import math

from tradeoff.base.estimate import NORMAL_95
from tradeoff.base.plain import plain
from tradeoff.base.words import figure, number, percent, setting
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.summaries.simulation import Row
from tradeoff.present.text.common import Section, findings_section, finite, loss_name, page
from tradeoff.present.text.simulation import (
    could_favour,
    marked_mean,
    mean_known,
    mean_notes,
    where_sentence,
)

_NAMES = {"gcv": "GCV", "aic": "AIC", "bic": "BIC", "cp": "Cp", "loo": "leave-one-out"}
_FIGURES = "risk", "regret", "regret_se", "risk_median", "regret_median", "risk_q95"


def criterion_name(name: str) -> str:
    return _NAMES.get(name, name)


def criteria_title(summary: CriteriaSummary) -> str:
    subject = f"{summary.formula}: " if summary.formula else ""
    under = f" under {loss_name(summary.loss)}" if summary.loss.linked else ""
    return (
        f"{subject}choosing among {len(summary.names):,} {summary.family} candidates on "
        f"{summary.n:,} {summary.design} points{under}, in {summary.replicates:,} replicates. "
        + where_sentence(summary.averaged_over)
    )


def _usual_pick(curves: list[Row], hyperparameters: list[str], criterion: str) -> str:
    rows = [row for row in curves if row["criterion"] == criterion]
    usual = max(rows, key=lambda row: row["picked"])
    varying = [name for name in hyperparameters if any(row[name] != rows[0][name] for row in rows)]
    values = ", ".join(f"{name} {setting(usual[name])}" for name in varying)
    return f"{values} ({percent(usual['picked'])})"


def table_rows(summary: CriteriaSummary) -> list[dict[str, str]]:
    """The printed table's cells."""
    rows, curves = [], plain(summary.curves)
    for row in summary.rows:
        figures = {name: figure(row[name]) for name in _FIGURES}
        figures |= {name: marked_mean(figures[name], row) for name in ("risk", "regret")}
        if not mean_known(row):
            figures["regret_se"] = number(None)
        usual = _usual_pick(curves, summary.hyperparameters, row["criterion"])
        rows.append({"criterion": row["criterion"], **figures, "picks most": usual})
    return rows


def _table(summary: CriteriaSummary) -> str:
    rows = table_rows(summary)
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), pick])
        for name, *figures, pick in cells
    )


def benchmark(summary: CriteriaSummary) -> list[str]:
    best, typical = summary.names[summary.best], summary.names[summary.best_by_median]
    risk = number(finite(summary.curves.risk[summary.best]))
    median = number(finite(summary.curves.risk_median[summary.best_by_median]))
    by_mean = f"The best fixed candidate is {best}, with risk {risk}."
    by_median = "It also has" if best == typical else f"By the median it is {typical}, which has"
    if summary.rivals:
        rivals = could_favour([summary.names[index] for index in summary.rivals])
        by_mean = f"Of the fixed candidates, {best} has the lowest mean risk, {risk}, but {rivals}."
        by_median = f"On a typical set {typical} does best, with"
    return [
        f"{by_mean} {by_median} the lowest median, {median}. Regret is the excess over these.",
        f"The best fit to each training set would give {number(finite(summary.oracle_risk))}, and "
        f"the noise alone is {setting(summary.noise)}.",
    ]


def verdict(summary: CriteriaSummary) -> list[str]:
    """Means are ranked only where they have settled, and a close second is named too."""
    if len(summary.rows) < 2:
        return []
    typical = min(summary.rows, key=lambda row: row["regret_median"])
    lowest = (
        f"By the median, {criterion_name(typical['criterion'])} came out lowest, with "
        f"{number(typical['regret_median'])}."
    )
    first, *others = sorted(summary.rows, key=lambda row: row["regret"])
    if not first["settled"]:
        return [f"The means have not settled, so they are not ranked. {lowest}"]
    close = [
        criterion_name(row["criterion"])
        for row in others
        if row["settled"]
        and row["regret"] - first["regret"]
        <= NORMAL_95 * math.hypot(row["regret_se"], first["regret_se"])
    ]
    doubt = f", but is not clearly ahead of {', '.join(close)}" if close else ""
    name = criterion_name(first["criterion"])
    return [f"By the mean, {name} has the least regret, {number(first['regret'])}{doubt}. {lowest}"]


def criteria_sections(summary: CriteriaSummary) -> list[Section]:
    return [("Choice", verdict(summary)), ("Against", benchmark(summary))]


def criteria_text(summary: CriteriaSummary) -> str:
    table = "\n".join([_table(summary), *mean_notes(summary.rows)])
    sections = [*criteria_sections(summary), findings_section(summary.findings)]
    return page(criteria_title(summary), sections, table)
