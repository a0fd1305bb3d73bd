"""The summary of a selection."""

import math
from collections.abc import Callable

from tradeoff.base.errors import counted
from tradeoff.base.words import model_name, number, percent, printable
from tradeoff.data.folds import CRITERION_NAMES
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.present.curve_text import check_sections, formula_section
from tradeoff.present.diagnosis_text import diagnosis_sections
from tradeoff.present.segment_text import segment_sections
from tradeoff.present.text import (
    Facts,
    Section,
    findings_section,
    loss_name,
    mean_loss_name,
    page,
    scale_words,
    target_words,
)

# Relative differences in error.
_TIED_WITH_BEST = 5e-5  # a chosen model that is closer to the best is said to have the lowest error
_SAME_ERROR = 5e-4  # a smaller one would print as 0.0%
_MANY_TIMES = 9  # from ten times the error, a ratio reads better than a percentage

_MOST_LOG_AS_PERCENT = 0.4  # there the error is 49% upwards but only 33% downwards
_MOST_LOG = 700  # whose exponential is still a float

_MOST_NAMED = 5  # columns, classes or targets in a summary
_POOR_RECALL = 0.5  # a class of which less is found is mostly missed

_MEASURED = "measured on rows that took no part in the choice"
CLASS_GUESS = "always guessing the commonest class"
MEND_WILD_CELL = "Correct or empty that cell, and run this again."


def selection_title(facts: Facts) -> str:
    return (
        f"Predicting {target_words(facts)} from "
        f"{counted(len(facts['features']), 'feature')} and {counted(facts['rows'], 'row')}."
    )


_REASONS = {
    "constant": "None of {count} beats it by more than luck would.",
    "readable": "Of {count}, it is the simplest readable model that cannot be told from the best.",
    "blend": "Of {count}, no single model does clearly better than this mean of several.",
    "steps": "Of {count}, no smooth curve comes near it: the data seem to change in steps.",
    "decades": (
        "The target spans decades. Of {count}, those with a clearly lower RMSE miss its small "
        "values by far more, in percent."
    ),
    "best": "Of {count}, it is the best of its kind, and no readable model is as good.",
    "rule": "Of {count}, it is the simplest that cannot be told from the best.",
}


def _grounds(facts: Facts, loss: Loss) -> str:
    how = "by" if facts["validation"] in CRITERION_NAMES.values() else "in"
    count = f"{facts['candidates']:,} candidates {how} {facts['validation']}"
    gap, reason = facts["behind_best"], facts["reason"]
    if gap is not None and gap >= _TIED_WITH_BEST:
        behind = f" (its {loss.label} is {percent(gap)} higher, which may be chance)."
        sentence = _REASONS[reason].format(count=count)
        return sentence[:-1] + behind if reason in ("rule", "readable") else sentence
    if reason == "steps":
        return _REASONS[reason].format(count=count)
    return f"It has the lowest error of {count}."


def _readable_instead(facts: Facts, loss: Loss) -> str:
    """What a model that a person can read would cost, where the chosen one is none."""
    entry = facts["readable"]
    if facts["reason"] not in ("blend", "best", "steps") or entry is None:
        return ""
    name = model_name(entry["family"], entry["params"])
    if name == model_name(facts["family"], facts["params"]):
        return ""
    return f" The best model that a person can read is {name}: {standing(entry, loss)}."


def why(facts: Facts, loss: Loss) -> str:
    if facts["candidates"] == 1:
        return "It was the only candidate."
    reason = _grounds(facts, loss)
    several = len({row["family"] for row in facts["table"]}) > 1
    if several and (folds := sum(facts["wins"].values())):
        reason += f" Its family won {facts['family_wins']} of {counted(folds, 'outer fold')}."
    return reason + _readable_instead(facts, loss)


def _wild_rows(facts: Facts) -> str:
    return "those rows" if facts["wild_cell"]["other_rows"] else "that row"


def wild_cell_lines(facts: Facts, loss: Loss) -> list[str]:
    """The cell whose row makes up much of the error, if there is one."""
    if not (cell := facts["wild_cell"]):
        return []
    others = ", ".join(f"row {row:,}" for row in cell["other_rows"])
    also = f" There is such a cell in {others} too." if others else ""
    amount = "99% or more" if cell["share"] > 0.99 else f"{cell['share']:.0%}"
    with_it, without = map(loss.reported, (facts["error"]["value"], cell["error_without"]))
    return [
        f"Row {cell['row']:,} has {cell['value']} in '{cell['column']}', far from the rest of that "
        f"column.{also} Of the {loss_name(loss)}, {amount} comes from {_wild_rows(facts)}.",
        f"{_opening(loss)} is {number(with_it)} with {_wild_rows(facts)}, and {number(without)} "
        "without. Both come from fits that such a cell may have bent.",
    ]


def why_no_split(facts: Facts) -> str:
    """Needs a wild cell."""
    return f"None: a split of the error would describe little but {_wild_rows(facts)}."


def _diagnosis_sections(facts: Facts) -> list[Section]:
    if not (diagnosis := facts["diagnosis"]):
        return []
    if facts["wild_cell"]:
        return [("Diagnosis", [why_no_split(facts)]), ("Next", [MEND_WILD_CELL])]
    return diagnosis_sections(diagnosis) + segment_sections(diagnosis)


def headline(facts: Facts, loss: Loss) -> str:
    """The error on new rows in a few words. Needs outer folds."""
    if cell := facts["wild_cell"]:
        errors = facts["error"]["value"], cell["error_without"]
        figure, without = (number(loss.reported(each)) for each in errors)
        return f"{_opening(loss)} {figure} with {_wild_rows(facts)}, {without} without"
    if facts["classes"]:
        return f"Makes {mistakes_against_guess(facts)} than {CLASS_GUESS}"
    return _typical_miss(facts, loss) + no_better_than_guess(facts)


def _typical_miss(facts: Facts, loss: Loss) -> str:
    figure = number(loss.reported(facts["error"]["value"]))
    if loss.linked:
        return f"Off by {number(facts['metrics']['mae']['value'])} on average"
    if facts["weights"] and (typical := facts["metrics"].get("median_percent_error")):
        return f"Typically off by {percent(typical['value'] / 100)}"  # the RMSE is of precise rows
    if facts["log_y"] and len(facts["targets"]) == 1:
        return f"Typically off by {relative_error(facts['rmse']['value'])}"
    return f"Typically off by {figure}" if loss == SQUARED else f"{_opening(loss)} {figure}"


def no_better_than_guess(facts: Facts) -> str:
    """Words to follow the size of the misses, if a constant's are about as large."""
    metrics = facts["metrics"]
    explained = metrics.get("deviance_explained") or metrics.get("r2")
    if not explained or (explained["low"] or 0) > 0:
        return ""
    how = "not clearly better" if (explained["value"] or 0) > 0 else "no better"
    return (
        f", {how} than {'one rate for all rows' if facts['exposure'] else 'guessing the average'}"
    )


def mistakes_against_guess(facts: Facts) -> str:
    """Such as "40% fewer mistakes". An accuracy alone flatters wherever one class is common."""
    avoided = facts["mistakes_avoided"]
    if avoided is None or avoided["value"] <= 0:
        more = avoided["high"] < 0 if avoided else facts["metrics"]["accuracy"]["value"] < 1
        return "more mistakes" if more else "no fewer mistakes"
    if avoided["low"] <= 0:
        return "not clearly fewer mistakes"
    share = avoided["value"]
    return f"{near_whole(share) if 0.99 < share < 1 else percent(share)} fewer mistakes"


def mostly_missed(facts: Facts) -> Facts | None:
    """The class with the most rows among those of which the model finds few, if there is one."""
    missed = [each for each in facts["by_class"] if each["found"] < _POOR_RECALL * each["rows"]]
    return max(missed, key=lambda each: each["rows"], default=None)


def found_sentence(facts: Facts) -> str:
    """How many rows of each class the model finds, the worst class first."""
    ranked = sorted(facts["by_class"], key=lambda each: each["found"] / each["rows"])
    *some, last = (
        f"{each['found']:,} of {each['rows']:,} '{each['label']}'" for each in ranked[:_MOST_NAMED]
    )
    if rest := ranked[_MOST_NAMED:]:
        found, rows = (sum(each[count] for each in rest) for count in ("found", "rows"))
        some, last = [*some, last], f"{found:,} of {rows:,} others"
    sentence = f"It finds {', '.join(some)}{' and ' if some else ''}{last}."
    auc = facts["metrics"].get("auc")
    if mostly_missed(facts) and auc and auc["low"] > 0.5:
        sentence += (
            " Its probabilities still tell the classes apart, so a lower threshold on them finds "
            "more of a rare class."
        )
    return sentence


def relative_error(log_error: float) -> str:
    """An error in the natural logarithm as a percentage or, if large, as a factor."""
    if log_error < _MOST_LOG_AS_PERCENT:
        return percent(math.expm1(log_error))
    return f"a factor of {number(math.exp(min(log_error, _MOST_LOG)), 2)}"


def _opening(loss: Loss) -> str:
    """The loss's label at the start of a sentence."""
    return loss.label[0].upper() + loss.label[1:]


def near_whole(share: float) -> str:
    """With enough decimals that only a perfect score reads as 100%."""
    places = 1 if share >= 1 else max(1, -2 - math.floor(math.log10(1 - share)))
    return f"{share:z.{places}%}"


def _r2(r2: float) -> str:
    """Near 1, with enough decimals to show how far from 1 it is."""
    places = 2 if r2 < 0.99 else min(2 - math.floor(math.log10(max(1 - r2, 1e-9))), 9)
    return f"{r2:z.{places}f}"


def _range(estimate: Facts, written: Callable[[float], str] = number) -> str:
    return f"{written(estimate['low'])} to {written(estimate['high'])}"


def _class_lines(facts: Facts) -> list[str]:
    accuracy, error = facts["metrics"]["accuracy"], facts["error"]
    lines = [
        f"It makes {mistakes_against_guess(facts)} than {CLASS_GUESS}. {found_sentence(facts)}",
        f"Accuracy {near_whole(accuracy['value'])} on {facts['new']} (90% range "
        f"{_range(accuracy, near_whole)}), against {near_whole(facts['baseline_accuracy'])} for "
        f"that guess, {_MEASURED}.",
        f"Log loss {number(error['value'])} ({_range(error)}), against "
        f"{number(facts['baseline_error'])} for the base rates. Models are compared by this.",
    ]
    if auc := facts["metrics"].get("auc"):
        which = (
            ", of each class against the rest, weighted by its share"
            if len(facts["classes"]) > 2
            else ""
        )
        ends = _range(auc, "{:.3f}".format)
        lines.append(f"AUC {auc['value']:.3f} ({ends}){which}; chance gives 0.5.")
    return lines


def _deviance_lines(facts: Facts, loss: Loss, pooled: str) -> list[str]:
    metrics, error = facts["metrics"], facts["error"]
    guess = "one rate for all rows" if facts["exposure"] else "the mean"
    lines = [
        f"{_opening(loss)} {number(error['value'])} on {facts['new']}{pooled} (90% range "
        f"{_range(error)}), {_MEASURED}."
    ]
    if (explained := metrics.get("deviance_explained")) and not facts["wild_cell"]:
        ends = _range(explained, near_whole)
        lines.append(
            f"Deviance explained {near_whole(explained['value'])} ({ends}) against predicting "
            f"{guess}, which has {number(facts['baseline_error'])}."
        )
    return lines


def error_lines(facts: Facts, loss: Loss) -> list[str]:
    if facts["error"] is None:
        return ["Not estimated: the winner's own score flatters it, and no outer folds were run."]
    value, low, high = (loss.reported(facts["error"][end]) for end in ("value", "low", "high"))
    pooled = ", for the targets together" if len(facts["targets"]) > 1 else ""
    if facts["classes"]:
        return _class_lines(facts)
    if loss.linked:
        return _deviance_lines(facts, loss, pooled)
    scale = " in the logarithm" if facts["log_y"] else ""
    label = f"Weighted {loss.label}" if facts["weighted"] else loss.label
    lines = [
        f"{label} {number(value)}{scale} on {facts['new']}{pooled} (90% range {number(low)} to "
        f"{number(high)}), {_MEASURED}."
    ]
    if scale and not pooled:
        lines[0] += f" A prediction is a median, and is typically off by {relative_error(value)}."
    if loss != SQUARED:
        lines.append(f"RMSE {number(facts['rmse']['value'])} on the same rows.")
    if (r2 := facts["r2"]) is not None and not facts["wild_cell"]:
        lines.append(
            f"R² {_r2(r2)}{scale} against predicting the mean, which has RMSE "
            f"{number(facts['baseline_rmse'])}."
        )
        if r2 < -0.5 and len(facts["wins"]) > 1:
            lines.append(
                "The outer folds chose differently; one bad choice can make such an error."
            )
    return lines


def metric_lines(facts: Facts) -> list[str]:
    """The measures that a few large errors sway less than they do the RMSE."""
    metrics = facts["metrics"] or {}
    if "mae" not in metrics:
        return []
    line = f"Mean absolute error {number(metrics['mae']['value'])}"
    if facts["log_y"]:
        line += " in the logarithm"
    if typical := metrics.get("median_percent_error"):
        line += f"; half the predictions are within {percent(typical['value'] / 100)}"
    return [line + ".", *_target_lines(facts)]


def _target_lines(facts: Facts) -> list[str]:
    lines = []
    for name, own in (facts["by_target"] or {}).items():
        figures = [f"deviance {number(own['deviance']['value'])}"] if "deviance" in own else []
        figures += [f"RMSE {number(own['rmse']['value'])}"]
        figures += [f"mean absolute error {number(own['mae']['value'])}"]
        if "r2" in own:
            figures.append(f"R² {_r2(own['r2']['value'])}")
        lines.append(f"'{name}': {', '.join(figures)}.")
    if len(lines) > _MOST_NAMED:
        lines[_MOST_NAMED:] = [f"The other {len(lines) - _MOST_NAMED:,} are in the report."]
    return lines


def columns_that_matter(facts: Facts) -> list[Facts]:
    """The rows of the importance whose range lies above 0."""
    return [row for row in facts["importance"] or [] if (row["low"] or 0) > 0]


def importance_lines(facts: Facts, loss: Loss) -> list[str]:
    if sum(row["importance"] is not None for row in facts["importance"] or []) < 2:
        return []
    if not (clear := columns_that_matter(facts)):
        return ["No single column clearly raises the error when it is shuffled."]
    named = clear[:_MOST_NAMED]
    more = f" and {len(clear) - len(named):,} more" if len(clear) > len(named) else ""
    if facts["error"] is None:
        rises = [f"'{row['column']}' {number(row['importance'])}" for row in named]
        return [f"Added to the {mean_loss_name(loss)} by shuffling: {', '.join(rises)}{more}."]
    error = facts["error"]["value"]
    after = [f"'{r['column']}' {number(loss.reported(error + r['importance']))}" for r in named]
    return [f"{_opening(loss)} with one column shuffled: {', '.join(after)}{more}."]


def standing(entry: Facts, loss: Loss) -> str:
    gap = entry["error_change"]
    if gap is None:
        change = "clearly worse"
    elif abs(gap) < _SAME_ERROR:
        change = f"the same {loss.label}"
    elif gap > _MANY_TIMES:
        change = f"{number(1 + gap, 2)} times the {loss.label}"
    else:
        but = (
            "which rests on the largest rows"
            if entry["spans_decades"]
            else "too little to prefer it"
        )
        direction = "higher" if gap > 0 else f"lower, {but}"
        change = f"{loss.label} {percent(abs(gap))} {direction}"
    return change


def runner_up(entry: Facts, loss: Loss) -> str:
    return f"{model_name(entry['family'], entry['params'])}: {standing(entry, loss)}"


def choice_note(facts: Facts, loss: Loss) -> str:
    """The answer in one line, for while the diagnosis runs."""
    note = f"Chose {model_name(facts['family'], facts['params'])}"
    if error := facts["error"]:
        note += f", with {loss.label} {number(loss.reported(error['value']))} on {facts['new']}"
    return printable(f"{note}. Diagnosing it.")


def selection_text(facts: Facts, loss: Loss) -> str:
    sections = [
        ("Check", wild_cell_lines(facts, loss)),
        ("Model", [model_name(facts["family"], facts["params"]) + scale_words(facts)]),
        formula_section(facts),
        ("Why", [why(facts, loss)]),
        ("Error", error_lines(facts, loss) + metric_lines(facts)),
        *check_sections(facts),
        ("Matters", importance_lines(facts, loss)),
        *_diagnosis_sections(facts),
        ("Runners-up", [runner_up(entry, loss) for entry in facts["runners_up"][:3]]),
        findings_section(facts),
    ]
    return page(selection_title(facts), sections)
