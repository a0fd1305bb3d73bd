"""The summary of a comparison of selection criteria."""

import math

from tradeoff.base.estimate import NORMAL_95
from tradeoff.base.words import model_name, number, percent, setting
from tradeoff.losses.catalogue import as_loss
from tradeoff.present.simulation_text import (
    could_favour,
    marked_mean,
    mean_known,
    mean_notes,
    where_sentence,
)
from tradeoff.present.text import Facts, findings_section, loss_name, page

_NAMES = {"gcv": "GCV", "aic": "AIC", "bic": "BIC", "cp": "Cp", "loo": "leave-one-out"}
_FIGURES = "risk", "regret", "regret_se", "risk_median", "regret_median", "risk_q95"


def criterion_name(name: str) -> str:
    return _NAMES.get(name, name)


def criteria_title(facts: Facts) -> str:
    subject = f"{facts['label']}: " if facts["label"] else ""
    loss = as_loss(facts["loss"])
    under = f" under {loss_name(loss)}" if loss.linked else ""
    count = len(facts["curves"]) // len(facts["table"])
    return (
        f"{subject}choosing among {count:,} {facts['family']} candidates on {facts['rows']:,} "
        f"{facts['design']} points{under}, in {facts['replicates']:,} replicates. "
        + where_sentence(facts["averaged_over"])
    )


def _varying(facts: Facts) -> list[str]:
    rows = facts["curves"]
    return [n for n in facts["hyperparameters"] if any(row[n] != rows[0][n] for row in rows)]


def _usual_pick(facts: Facts, criterion: str) -> str:
    own = [row for row in facts["curves"] if row["criterion"] == criterion]
    usual = max(own, key=lambda row: row["picked"])
    values = ", ".join(f"{name} {setting(usual[name])}" for name in _varying(facts))
    return f"{values} ({percent(usual['picked'])})"


def table_rows(facts: Facts) -> list[dict[str, str]]:
    """The printed table's cells."""
    rows = []
    for row in facts["table"]:
        figures = {name: number(row[name]) for name in _FIGURES}
        figures |= {name: marked_mean(figures[name], row) for name in ("risk", "regret")}
        if not mean_known(row):
            figures["regret_se"] = number(None)
        usual = _usual_pick(facts, row["criterion"])
        rows.append({"criterion": row["criterion"], **figures, "picks most": usual})
    return rows


def _table(facts: Facts) -> str:
    rows = table_rows(facts)
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), pick])
        for name, *figures, pick in cells
    )


def benchmark(facts: Facts) -> list[str]:
    best, typical = (model_name(facts["family"], facts[k]) for k in ("best", "best_by_median"))
    risk = number(facts["best_risk"])
    by_mean = f"The best fixed candidate is {best}, with risk {risk}."
    by_median = "It also has" if best == typical else f"By the median it is {typical}, which has"
    if not facts["best_resolved"]:
        rivals = could_favour([model_name(facts["family"], each) for each in facts["best_rivals"]])
        by_mean = f"Of the fixed candidates, {best} has the lowest mean risk, {risk}, but {rivals}."
        by_median = f"On a typical set {typical} does best, with"
    return [
        f"{by_mean} {by_median} the lowest median, {number(facts['best_risk_median'])}. Regret is "
        "the excess over these.",
        f"The best fit to each training set would give {number(facts['oracle_risk'])}, and the "
        f"noise alone is {setting(facts['noise'])}.",
    ]


def verdict(facts: Facts) -> list[str]:
    """Means are ranked only where they have settled, and a close second is named too."""
    if len(facts["table"]) < 2:
        return []
    typical = min(facts["table"], key=lambda row: row["regret_median"])
    lowest = (
        f"By the median, {criterion_name(typical['criterion'])} came out lowest, with "
        f"{number(typical['regret_median'])}."
    )
    first, *others = sorted(facts["table"], key=lambda row: row["regret"])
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


def criteria_text(facts: Facts) -> str:
    table = "\n".join([_table(facts), *mean_notes(facts["table"])])
    sections = [("Choice", verdict(facts)), ("Against", benchmark(facts))]
    return page(criteria_title(facts), [*sections, findings_section(facts)], table)
