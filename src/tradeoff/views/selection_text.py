"""The summary of a selection."""

import math

from tradeoff.base.errors import counted
from tradeoff.views.diagnosis_text import diagnosis_sections
from tradeoff.views.text import Facts, findings_section, page
from tradeoff.views.words import model_name, number, percent


def selection_title(facts: Facts) -> str:
    return (
        f"Predicting {', '.join(facts['targets'])} from "
        f"{counted(len(facts['features']), 'feature')} and {counted(facts['rows'], 'row')}."
    )


def why(facts: Facts) -> str:
    count, method, gap = facts["candidates"], facts["validation"], facts["behind_best"]
    if count == 1:
        return "It was the only candidate."
    if gap is None or gap < 5e-5:
        reason = f"It has the lowest error of {count:,} candidates in {method}."
    else:
        reason = (
            f"Of {count:,} candidates in {method}, it is the simplest that cannot be told from the "
            f"best (its RMSE is {percent(gap)} higher, which may be chance)."
        )
    several = len({row["family"] for row in facts["table"]}) > 1
    if several and (folds := sum(facts["wins"].values())):
        reason += f" Its family won {facts['family_wins']} of {counted(folds, 'outer fold')}."
    return reason


def error_lines(facts: Facts) -> list[str]:
    rmse = facts["rmse"]
    if rmse is None:
        return ["Not estimated: the winner's own score flatters it, and no outer folds were run."]
    summed = ", summed over the targets" if len(facts["targets"]) > 1 else ""
    lines = [
        f"RMSE {number(rmse['value'])} on {facts['new']}{summed} (90% range "
        f"{number(rmse['low'])} to {number(rmse['high'])}), measured on rows that took no part "
        "in the choice."
    ]
    if (r2 := facts["r2"]) is not None:
        places = 2 if r2 < 0.99 else min(2 - math.floor(math.log10(max(1 - r2, 1e-9))), 9)
        lines.append(
            f"R² {r2:z.{places}f} against predicting the mean, which has RMSE "
            f"{number(facts['baseline_rmse'])}."
        )
        if r2 < -0.5 and len(facts["wins"]) > 1:
            lines.append(
                "The outer folds chose differently; one bad choice can make such an error."
            )
    return lines


def standing(entry: Facts) -> str:
    gap = entry["rmse_change"]
    if gap is None:
        change = "clearly worse"
    elif abs(gap) < 5e-4:
        change = "the same RMSE"
    elif gap > 9:
        change = f"{number(1 + gap, 2)} times the RMSE"
    else:
        change = f"RMSE {percent(abs(gap))} {'higher' if gap > 0 else 'lower, but less simple'}"
    return change


def runner_up(entry: Facts) -> str:
    return f"{model_name(entry['family'], entry['params'])}: {standing(entry)}"


def selection_text(facts: Facts) -> str:
    sections = [
        ("Model", [model_name(facts["family"], facts["params"])]),
        ("Why", [why(facts)]),
        ("Error", error_lines(facts)),
        *(diagnosis_sections(facts["diagnosis"]) if facts["diagnosis"] else []),
        ("Runners-up", [runner_up(entry) for entry in facts["runners_up"][:3]]),
        findings_section(facts),
    ]
    return page(selection_title(facts), sections)
