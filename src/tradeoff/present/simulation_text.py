"""The summary of a simulation."""

import math
from collections.abc import Sequence
from typing import Any

from tradeoff.base.words import model_name, setting
from tradeoff.losses.catalogue import as_loss
from tradeoff.losses.loss import Loss
from tradeoff.present.text import (
    MOST_ROWS,
    Facts,
    bias_name,
    findings_section,
    loss_name,
    page,
    table_text,
)

ABOUT_ZERO, UNSETTLED = "~0", "?"  # in a table: for a bias, and after a mean
UNSETTLED_NOTE = f"{UNSETTLED} marks a mean that has not settled: read the median beside it."
UNKNOWN = "unknown"
_NO_DIGITS = 0.25  # an unsettled mean whose standard error is over this share of it is unknown
_MOST_NAMED = 4  # contenders in a sentence


def loss_of(facts: Facts) -> Loss:
    return as_loss(facts["loss"])


def central_name(loss: Loss) -> str:
    """The fit about which the variance is measured. It is the mean only for squared error."""
    return "central fit" if loss.linked else "mean fit"


def risk_meaning(facts: Facts) -> str:
    return f"the expected {loss_name(loss_of(facts))} on a new row"


def _listed(value: Any) -> list[Any]:
    """A setting is a list where the cells of a sweep differ in it."""
    return value if isinstance(value, list) else [value]


def span(values: Sequence[int]) -> str:
    """Of numbers in rising order."""
    return f"{values[0]:,}" + (f" to {values[-1]:,}" if values[-1] > values[0] else "")


def best_word(resolved: bool) -> str:
    """What the candidate of lowest mean risk may be called."""
    return "best" if resolved else "lowest mean"


def _how(facts: Facts) -> str:
    counts: dict[str, list[int]] = {}
    for cell in facts["cells"]:
        counts.setdefault(cell["method"], []).append(cell["replicates"])
    ways = ["exactly"] if counts.pop("exact", None) else []
    for method, some in counts.items():
        drawn = "designs, with exact noise" if method == "designs" else "replicates"
        ways.append(f"from {span(sorted(some))} {drawn}")
    return " or ".join(ways)


def where_sentence(averaged_over: str) -> str:
    """The same fit has another risk between its inputs than at them, so every heading says."""
    return f"The risk is averaged over {averaged_over}."


def simulation_title(facts: Facts) -> str:
    how, sizes = _how(facts), _listed(facts["rows"])
    if loss_of(facts).linked:
        how = f"under {loss_name(loss_of(facts))}, {how}"
    subject = f"{facts['label']}: " if facts["label"] else ""
    families = ", ".join(_listed(facts["family"]))
    what = f"{subject}{families} on {span(sizes)} {facts['design']} points, {how}"
    return f"{what}. {where_sentence(facts['averaged_over'])}"


def best_row(facts: Facts) -> int:
    """The row of lowest mean risk at the largest n. Call it best only if `best_resolved`."""
    return int(facts["bests"][-1]["row"])


def candidate_name(facts: Facts, index: int) -> str:
    row = facts["table"][index]
    family = row["family"] if "family" in facts["swept"] else facts["family"]
    return model_name(family, facts["candidates"][index])


def mean_known(row: Facts) -> bool:
    """Whether a row's mean risk has a digit worth showing."""
    return bool(row["settled"] or (row["risk_se"] or math.inf) <= _NO_DIGITS * row["risk"])


def marked_mean(text: str, row: Facts) -> str:
    """A mean over the training sets, with what is to be said of it if it has not settled."""
    if row["settled"]:
        return text
    return text + UNSETTLED if mean_known(row) else UNKNOWN


def mean_notes(rows: Sequence[Facts]) -> list[str]:
    """What the marks of `marked_mean` in these rows stand for."""
    known, notes = {mean_known(row) for row in rows if not row["settled"]}, []
    if True in known:
        notes.append(UNSETTLED_NOTE)
    if False in known:
        notes.append(
            f"A mean is {UNKNOWN} where a few wild fits make all of it, and may be infinite: read "
            "the median."
        )
    return notes


def shown_value(row: Facts, column: str, digits: int = 4) -> str:
    """A cell of the table as text, with the marks that `table_notes` explains."""
    text = setting(row[column], digits)
    if row["risk"] is None:
        return text
    if column == "bias2" and not row["bias2_resolved"]:
        return ABOUT_ZERO if row["bias2_known"] else UNKNOWN
    if column == "risk_se" and not mean_known(row):
        return setting(None)
    return marked_mean(text, row) if column in ("variance", "risk") else text


def table_notes(facts: Facts) -> list[str]:
    rows, notes = [row for row in facts["table"] if row["risk"] is not None], []
    known = {row["bias2_known"] for row in rows if not row["bias2_resolved"]}
    bias = bias_name(loss_of(facts))
    if True in known:
        notes.append(f"{ABOUT_ZERO} is a small {bias} that cannot be told from zero.")
    if False in known:
        notes.append(f"A {bias} is {UNKNOWN} where the fits scatter enough to hide a large one.")
    return notes + mean_notes(rows)


def best_sentence(facts: Facts, best: Facts | None = None) -> str:
    """Of one of `facts["bests"]`; by default that of the largest n."""
    best = best or facts["bests"][-1]
    row, name = facts["table"][best["row"]], candidate_name(facts, best["row"])
    if best["resolved"] and not mean_known(row):
        median = shown_value(row, "risk_median")
        return f"{name}. Its mean risk is {UNKNOWN}, and its median is {median}."
    if best["resolved"]:
        return (
            f"{name}, with risk {shown_value(row, 'risk')} = {bias_name(loss_of(facts))} "
            f"{shown_value(row, 'bias2')} + variance {shown_value(row, 'variance')} "
            f"+ noise {shown_value(row, 'noise')}."
        )
    rivals = [candidate_name(facts, index) for index in best["contenders"] if index != best["row"]]
    risk = f", {shown_value(row, 'risk')}" if mean_known(row) else ""
    return f"Not resolved. {name} has the lowest mean risk here{risk}, but {could_favour(rivals)}."


def could_favour(rivals: list[str]) -> str:
    if len(rivals) > _MOST_NAMED:
        rivals = [*rivals[: _MOST_NAMED - 1], f"{len(rivals) - _MOST_NAMED + 1} more"]
    return f"another seed could favour {' or '.join(rivals)}"


def median_sentence(facts: Facts, best: Facts | None = None) -> str | None:
    """Which candidate does best on a typical training set, if that is another one."""
    best = best or facts["bests"][-1]
    index = best["median_row"]
    if index in (None, best["row"]) or facts["table"][index]["risk_median"] is None:
        return None
    return (
        f"On a typical training set {candidate_name(facts, index)} does better: its median risk "
        f"is {shown_value(facts['table'][index], 'risk_median')}. Rare bad sets raise its mean."
    )


def verdict(facts: Facts) -> list[str]:
    """Paragraphs on the best candidate: one for each n, if there are several."""
    if len(facts["bests"]) == 1:
        return list(filter(None, [best_sentence(facts), median_sentence(facts)]))
    return [f"n = {best['n']:,}: {best_sentence(facts, best)}" for best in facts["bests"]]


def simulation_columns(facts: Facts) -> list[str]:
    varying: dict[str, None] = {}
    for cell in facts["cells"]:
        rows = facts["table"]
        if "family" in facts["swept"]:
            rows = [row for row in rows if row["family"] == cell["family"]]
        for name in cell["hyperparameters"]:
            if any(row[name] != rows[0][name] for row in rows):
                varying[name] = None
    sampled = [] if facts["method"] == "exact" else ["risk_se", "risk_median"]
    parts = ["bias2", "variance", "noise", "risk", *sampled, f"train_{loss_of(facts).column}"]
    return [*facts["swept"], *varying, *parts]


def _summary_rows(facts: Facts) -> list[int]:
    """Of a sweep too long to print, the row of lowest risk for each family and n."""
    rows = facts["table"]
    if len(facts["cells"]) == 1 or len(rows) <= MOST_ROWS:
        return list(range(len(rows)))
    cells: dict[tuple[Any, ...], list[int]] = {}
    for index, row in enumerate(rows):
        if row["risk"] is not None:
            cells.setdefault(tuple(row[name] for name in facts["swept"]), []).append(index)
    return [min(some, key=lambda index: rows[index]["excess_risk"]) for some in cells.values()]


def simulation_text(facts: Facts) -> str:
    columns, kept, bests = simulation_columns(facts), _summary_rows(facts), facts["bests"]
    rows = [{name: shown_value(facts["table"][i], name) for name in columns} for i in kept]
    mark = best_word(facts["best_resolved"])
    at_largest = f" at n = {bests[-1]['n']:,}" if len(bests) > 1 else ""
    table = table_text(rows, columns, kept.index(best_row(facts)), mark + at_largest)
    notes = table_notes({**facts, "table": [facts["table"][index] for index in kept]})
    if len(kept) < len(facts["table"]):
        each = " and ".join(facts["swept"])
        notes.insert(0, f"Of {len(facts['table']):,} rows, that of lowest risk for each {each}.")
    sections = [("Best", verdict(facts)), findings_section(facts)]
    return page(simulation_title(facts), sections, "\n".join([table, *notes]))
