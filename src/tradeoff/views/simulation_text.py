"""The summary of a simulation."""

from tradeoff.views.text import Facts, findings_section, page, table_text
from tradeoff.views.words import model_name, number


def simulation_title(facts: Facts) -> str:
    exact = facts["method"] == "exact"
    how = "exactly" if exact else f"from {facts['replicates']:,} replicates"
    subject = f"{facts['label']}: " if facts["label"] else ""
    return f"{subject}{facts['family']} on {facts['rows']:,} {facts['design']} points, {how}."


def best_row(facts: Facts) -> int:
    rows = facts["table"]
    return min(
        (i for i, row in enumerate(rows) if row["risk"] is not None), key=lambda i: rows[i]["risk"]
    )


def best_sentence(facts: Facts) -> str:
    row = facts["table"][best_row(facts)]
    return (
        f"{model_name(facts['family'], facts['best'])}, with risk {number(row['risk'], 4)} = bias² "
        f"{number(row['bias2'])} + variance {number(row['variance'])} + noise "
        f"{number(row['noise'])}."
    )


def simulation_columns(facts: Facts) -> list[str]:
    rows = facts["table"]
    varying = [n for n in facts["hyperparameters"] if any(row[n] != rows[0][n] for row in rows)]
    sampled = [] if facts["method"] == "exact" else ["risk_se", "risk_median"]
    return [*varying, "bias2", "variance", "noise", "risk", *sampled, "train_mse"]


def simulation_text(facts: Facts) -> str:
    table = table_text(facts["table"], simulation_columns(facts), best_row(facts), "lowest risk")
    best = [best_sentence(facts)]
    if any((row["bias2"] or 0) < 0 for row in facts["table"]):
        best.append("A negative bias² is one too small for this many replicates to measure.")
    return page(simulation_title(facts), [("Best", best), findings_section(facts)], table)
