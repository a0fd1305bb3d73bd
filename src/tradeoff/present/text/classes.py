"""Predicted classes in words: their mistakes, and what those cost."""

from tradeoff.base.words import number, percent, setting
from tradeoff.present.summaries.error import ClassErrors, ClassResult, ErrorSummary
from tradeoff.present.summaries.model import Problem
from tradeoff.present.text.common import MEASURED, MOST_NAMED, near_whole, span

_POOR_RECALL = 0.5  # a class of which less is found is mostly missed


def decision_lines(problem: Problem) -> list[str]:
    """What the model predicts, if it was given costs."""
    if not problem.costs:
        return []
    pairs = sorted(zip(problem.classes, problem.costs, strict=True), key=lambda pair: -pair[1])
    given = [f"{setting(cost, 6)} for '{label}'" for label, cost in pairs[:MOST_NAMED]]
    rest = f", and no more for the other {len(pairs) - len(given)}" if pairs[MOST_NAMED:] else ""
    rule = "the class of least expected cost"
    if len(pairs) == 2:
        (dear, high), (_, low) = pairs
        rule = f"'{dear}' where its probability is above {setting(low / (high + low))}"
    return [f"It predicts {rule}. Missing a row costs {', '.join(given)}{rest}."]


def against_guess(error: ErrorSummary, classes: ClassErrors) -> tuple[str, str, str]:
    """Such as "makes", "40% fewer mistakes" and "than always guessing the commonest class".

    An accuracy alone flatters wherever one class is common.
    """
    verb, less, more = "makes", "fewer mistakes", "more mistakes"
    guess, avoided = "than always guessing the commonest class", classes.avoided
    if error.problem.costs:
        verb, less, more, guess = (
            "costs",
            "less",
            "more",
            f"than always predicting '{classes.guess}'",
        )
    if avoided is None or avoided.value <= 0:
        worse = avoided.high < 0 if avoided else error.metrics["accuracy"].value < 1
        return verb, more if worse else f"no {less}", guess
    if avoided.low <= 0:
        return verb, f"not clearly {less}", guess
    share = avoided.value
    return verb, f"{near_whole(share) if 0.99 < share < 1 else percent(share)} {less}", guess


def mostly_missed(classes: ClassErrors) -> list[ClassResult]:
    """The classes of which the model finds few, the most clearly missed first."""
    missed = [each for each in classes.by_class if each.found < _POOR_RECALL * each.rows]
    return sorted(missed, key=lambda each: (each.found + 1) / (each.rows + 2))


def _worst_first(classes: ClassErrors) -> list[ClassResult]:
    return sorted(classes.by_class, key=lambda each: each.found / each.rows)


def found_sentence(error: ErrorSummary, classes: ClassErrors) -> str:
    """How many rows of each class the model finds."""
    ranked = _worst_first(classes)
    *some, last = (
        f"{each.found:,} of {each.rows:,} '{each.label}'" for each in ranked[:MOST_NAMED]
    )
    if rest := ranked[MOST_NAMED:]:
        found, rows = sum(each.found for each in rest), sum(each.rows for each in rest)
        some, last = [*some, last], f"{found:,} of {rows:,} others"
    sentence = f"It finds {', '.join(some)}{' and ' if some else ''}{last}."
    auc = error.metrics.get("auc")
    if mostly_missed(classes) and auc and auc.low > 0.5 and not error.problem.costs:
        sentence += (
            " Its probabilities still tell the classes apart, so to find more of a rare class, "
            "give the cost of missing it (with_costs, --costs)."
        )
    return sentence


def recall_sentence(classes: ClassErrors) -> str:
    def both(each: ClassResult) -> str:
        precision = "never predicted" if each.precision is None else near_whole(each.precision)
        return f"'{each.label}' {near_whole(each.recall)} and {precision}"

    ranked = _worst_first(classes)
    which = f" of the {MOST_NAMED} hardest classes" if len(ranked) > MOST_NAMED else ""
    return f"Recall and precision{which}: {'; '.join(map(both, ranked[:MOST_NAMED]))}."


def class_lines(error: ErrorSummary, classes: ClassErrors) -> list[str]:
    accuracy, log_loss = error.metrics["accuracy"], error.mean_loss
    lines = [f"It {' '.join(against_guess(error, classes))}. {found_sentence(error, classes)}"]
    if cost := error.metrics.get("cost"):
        lines.append(
            f"Cost {number(cost.value)} a row (90% range {span(cost)}), against "
            f"{number(classes.baseline_cost)} for that guess, the best for all rows alike."
        )
    lines += [
        recall_sentence(classes),
        f"Accuracy {near_whole(accuracy.value)} on {error.new} (90% range "
        f"{span(accuracy, near_whole)}), against {near_whole(classes.baseline_accuracy)} for "
        f"that guess, {MEASURED}.",
        f"Log loss {number(log_loss.value)} ({span(log_loss)}), against "
        f"{number(error.baseline)} for the base rates. Models are compared by this.",
    ]
    if auc := error.metrics.get("auc"):
        several = len(error.problem.classes) > 2
        which = ", of each class against the rest, weighted by its share" if several else ""
        lines.append(
            f"AUC {auc.value:.3f} ({span(auc, '{:.3f}'.format)}){which}; chance gives 0.5."
        )
    return lines
