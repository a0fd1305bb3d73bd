"""The short answers of a report, in words for a reader who is no statistician."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tradeoff.base.errors import counted
from tradeoff.base.words import number
from tradeoff.present.summaries.checks import Checks
from tradeoff.present.summaries.error import ClassErrors, ErrorSummary
from tradeoff.present.summaries.model import Problem
from tradeoff.present.summaries.parameters import is_open
from tradeoff.present.summaries.report import Member, Misses
from tradeoff.present.summaries.selection import SelectionSummary
from tradeoff.present.text.classes import (
    against_guess,
    decision_lines,
    found_sentence,
    mostly_missed,
)
from tradeoff.present.text.common import MOST_NAMED, capital, joined, near_whole, span
from tradeoff.present.text.dates import date_lines
from tradeoff.present.text.diagnosis import advice_paragraph, forecast_sentence
from tradeoff.present.text.error import (
    MEND_WILD_CELL,
    headline,
    miss_measure,
    no_better_than_guess,
    of_hundred,
    quoted,
    relative_error,
)
from tradeoff.present.text.model import logarithms_of
from tradeoff.present.text.parameters import more_rows_sentences
from tradeoff.present.text.selection import uncertain_sentence

# Forecast falls in the error from four times the rows.
_WORTH_COLLECTING = 0.1
_NOTICEABLE = 0.03

_MISS = "Size of the miss: shorter is better"
_ENOUGH_REPEATS = 5  # degrees of freedom; with fewer, the test of lack of fit has little power
_SELDOM = 0.1  # below this share, "1 row in 25" reads better than "4 rows in 100"


class Answer(NamedTuple):
    """A few words, and a sentence that backs them."""

    lead: str
    detail: str


class Bar(NamedTuple):
    name: str
    figure: str
    width: float  # in percent


class Headline(NamedTuple):
    """A sentence around one `figure`, and that figure beside what a plain guess achieves."""

    before: str
    figure: str
    after: str  # with its leading space or comma
    detail: str
    scale: str  # what the bars measure
    bars: list[Bar]


def _bars(own: float, guess: float | None, name: str, written: Callable[[float], str]) -> list[Bar]:
    if not guess:
        return []
    pairs = ("This model", own), (name, guess)
    return [Bar(label, written(value), 100 * value / max(own, guess)) for label, value in pairs]


def error_headline(summary: SelectionSummary, misses: Misses | None) -> Headline:
    if not (error := summary.error):
        detail = (
            "No rows were set aside to test the choice, and the winner's own score flatters it. "
            "Select again with outer folds to measure the error."
        )
        return Headline(f"The error on {summary.new} was", "not measured", "", detail, "", [])
    if error.wild_cell:
        detail = f"{headline(error)}. {MEND_WILD_CELL}"
        return Headline("The error is ruled by", "one suspect cell", "", detail, "", [])
    if error.classes:
        return _class_headline(error, error.classes)
    if miss_measure(error) in ("ratio", "percent"):
        return _relative_headline(error)
    return _headline_in_units(error, misses)


def _class_headline(error: ErrorSummary, classes: ClassErrors) -> Headline:
    verb, figure, guess = against_guess(error, classes)
    if own := error.metrics.get("cost"):
        name, scale = "mean cost", "Cost of a row: shorter is better"
        bars = _bars(own.value, classes.baseline_cost, f"Always '{classes.guess}'", number)
        written: Callable[[float], str] = number
    else:
        own, written = error.metrics["accuracy"], near_whole
        name, scale = "accuracy", "Share predicted correctly: longer is better"
        bars = _bars(own.value, classes.baseline_accuracy, "Always guessing the commonest", written)
    detail = [
        *decision_lines(error.problem),
        found_sentence(error, classes),
        f"Its {name} on {error.new} is {written(own.value)},",
        f"with a 90% range of {span(own, written)}.",
    ]
    opening = f"For {', '.join(error.problem.targets)}, the model {verb}"
    return Headline(opening, figure, f" {guess}", " ".join(detail), scale, bars)


def _relative_headline(error: ErrorSummary) -> Headline:
    [target], after = error.problem.targets, no_better_than_guess(error)
    opening = f"Predictions of {target} are typically off by"
    if miss_measure(error) == "ratio":
        assert error.squared
        rmse, guess = error.squared.rmse, "Always guessing one value"
        detail = (
            f"This is the root mean squared error of the logarithm on {error.new}, read as a "
            f"ratio. Its 90% range is {span(rmse, relative_error)}."
        )
        bars = _bars(rmse.value, error.squared.baseline_rmse, guess, relative_error)
        return Headline(opening, relative_error(rmse.value), after, detail, _MISS, bars)
    typical = error.metrics["median_percent_error"]
    detail = (
        f"Half the predictions of {error.new} come closer than this. Its 90% range is "
        f"{span(typical, of_hundred)}. The noise changes from row to row (weights: "
        f"{error.problem.weight_rule}), so no one error in the units of {target} is typical."
    )
    return Headline(opening, of_hundred(typical.value), after, detail, "", [])


def _headline_in_units(error: ErrorSummary, misses: Misses | None) -> Headline:
    problem, loss = error.problem, error.problem.loss
    if miss_measure(error) == "absolute":
        size, name, how = error.metrics["mae"], "mean absolute error", "off, on average,"
        baseline = misses.baseline_mae if misses else None
    else:
        size, baseline, how = quoted(error), loss.reported(error.baseline), "typically off"
        name = "root mean squared error (RMSE)"
    target = ", ".join(problem.targets)
    units = f"for {_together(problem)}" if len(problem.targets) > 1 else f"in the units of {target}"
    if error.weighted:
        name = f"weighted {name}"
    guess = "One rate for all rows" if problem.exposure else "Always guessing the average"
    return Headline(
        f"Predictions of {target} are {how} by",
        number(size.value),
        no_better_than_guess(error),
        f"This is the {name} on {error.new}, {units}. Its 90% range is {span(size)}.",
        _MISS,
        _bars(size.value, baseline, guess, number),
    )


def _together(problem: Problem) -> str:
    return "the targets' logarithms together" if problem.log_y else "the targets together"


def miss_answer(error: ErrorSummary | None, misses: Misses | None) -> Answer:
    """What the headline leaves unsaid about the size of the errors."""
    if error is None:
        return Answer("Not measured", "The plots show only the rows that the model was fitted to.")
    tested = "rows that the model had not seen"
    if error.classes:
        wrong = 1 - error.metrics["accuracy"].value
        if not wrong:
            return Answer("No mistakes in the test", f"It was right on all {tested}.")
        if missed := mostly_missed(error.classes):
            worst, *rest = (
                f"{each.rows - each.found:,} of {each.rows:,} '{each.label}'"
                for each in missed[:MOST_NAMED]
            )
            also = f"It also misses {joined(rest)}. " if rest else ""
            return Answer(f"Misses {worst}", f"{also}That is how it did on {tested}.")
        often = (
            f"1 row in {1 / wrong:,.0f}" if wrong < _SELDOM else f"{100 * wrong:.0f} rows in 100"
        )
        return Answer(f"Wrong for {often}", f"That is how it did on {tested}.")
    if misses is None:
        lead = f"Off by {number(error.metrics['mae'].value)} on average"
        return Answer(lead, f"That is the distance from {_together(error.problem)}, on {tested}.")
    size = misses.nine_in_ten
    lead = "Mostly within " + (relative_error(size) if error.problem.log_y else f"±{number(size)}")
    return Answer(lead, f"Nine in ten predictions came this close, on {tested}.")


def data_answer(summary: SelectionSummary) -> Answer:
    """Whether more rows would help."""
    diagnosis = summary.diagnosis
    if summary.wild_cell:
        return Answer("Check one cell first", MEND_WILD_CELL)
    if summary.parameters_lead and (narrowings := summary.narrowings()):
        still = [is_open(each.later) for each in narrowings]
        lead = (
            "Not at these levels"
            if all(still)
            else "In part"
            if any(still)
            else "Yes: narrower intervals"
        )
        return Answer(lead, " ".join(more_rows_sentences(narrowings)))
    if diagnosis is None:
        causes = [each.message for each in summary.findings if each.code == "no-diagnosis"]
        return Answer(
            "Not examined", " ".join(["This takes a diagnosis, and none was made.", *causes])
        )
    if diagnosis.exact:
        return Answer("No: the fit is exact", advice_paragraph(diagnosis))
    if not (gain := diagnosis.fourfold_gain):
        return Answer("This table cannot tell", forecast_sentence(diagnosis))
    if gain.value >= _WORTH_COLLECTING:
        unsure = "Probably" if gain.low > -gain.value else "Perhaps"  # a range far below 0
        lead = "Yes" if gain.low >= _WORTH_COLLECTING / 2 else unsure
    elif gain.value >= _NOTICEABLE:
        lead = "A little"
    else:
        lead = "Hardly" if gain.high < _WORTH_COLLECTING else "Probably not much"
    return Answer(lead, forecast_sentence(diagnosis, f"error ({summary.problem.loss.label})"))


_KINDS = {
    "ridge": Answer(
        "A weighted sum",
        "Each column adds its own part, held back a little so that chance patterns count less.",
    ),
    "lasso": Answer(
        "A weighted sum",
        "Each column adds its own part, and those that add too little are given none.",
    ),
    "spline": Answer(
        "A sum of smooth curves", "Each column adds its own part, which may bend as the data do."
    ),
    "gaussian-basis": Answer("A smooth curve", "It is a sum of bell-shaped bumps."),
    "kernel-ridge": Answer(
        "A smooth surface", "It leans on similar rows, so columns may bend and act together."
    ),
    "neighbors": Answer("An average of similar rows", "It looks up the rows nearest to a new one."),
    "network": Answer(
        "A neural network", "It passes the columns through layers of small, smooth units."
    ),
    "boosting": Answer(
        "Boosted decision trees",
        "Many small sets of yes-or-no rules, each correcting those before it.",
    ),
    "forest": Answer("A forest of decision trees", "It averages many sets of yes-or-no rules."),
    "curve": Answer("A curve of your own formula", "Its parameters are fitted to the rows."),
}
_CURVES = {
    "4pl": Answer(
        "An S-shaped dose curve", "It runs from one plateau to another as the dose grows."
    ),
    "5pl": Answer(
        "A lopsided S-shaped dose curve",
        "It runs from one plateau to another, and bends more sharply at one end.",
    ),
    "michaelis-menten": Answer(
        "A curve that saturates", "It starts from 0 and slowly nears a limit (Michaelis-Menten)."
    ),
    "exponential": Answer(
        "An exponential curve", "Each step multiplies its distance from a baseline by one factor."
    ),
    "saturation": Answer(
        "A curve that saturates",
        "It starts from 0, and its gap to a plateau shrinks exponentially.",
    ),
    "power": Answer("A power law", "Doubling the input always multiplies it by one factor."),
    "logistic": Answer("An S-shaped curve", "It runs between 0 and a plateau (logistic)."),
    "gompertz": Answer("A lopsided S-shaped curve", "It runs between 0 and a plateau (Gompertz)."),
}
_OWN = Answer("Your own estimator", "It was tested like any other model.")


def member_answer(member: Member, summary: SelectionSummary) -> Answer:
    problem = summary.problem
    linked = problem.loss.linked
    cyclic = any(each.levels for each in summary.dates())  # a date's parts act as columns
    alone = len(problem.features) == 1 and not cyclic
    lead, detail = _KINDS.get(member.kind, _OWN)
    if member.kind == "curve":
        lead, detail = _CURVES.get(member.params["formula"], (lead, detail))
    if member.kind == "polynomial":
        degree = member.params["degree"]
        if degree == 0:
            return Answer("A constant", "It predicts the same for every row.")
        lead, detail = "A weighted sum", "Each column adds its own part."
        if degree > 1:
            lead = f"A polynomial of degree {degree}"
            detail = (
                "It adds up powers of the input." if alone else "It adds up powers and products."
            )
    if alone and member.kind in ("spline", "kernel-ridge"):
        lead, detail = "A smooth curve", "It bends only as far as the data support."
    if member.monotone:
        detail += " It never turns back" + ("." if alone else " along the columns that you named.")
    if alone and lead == "A weighted sum":
        lead, detail = (
            "A linear model",
            "It has one slope for a number, or a level for each category.",
        )
        if summary.model.checks:
            lead, detail = "A straight line", "It has one intercept and one slope."
    if logged := [*member.log_x, *(problem.targets if member.log_y else [])]:
        detail += f" It is fitted to {logarithms_of(logged)}."
        lead += " on a log scale" if alone else ""
    if linked and not member.log_y and member.kind in ("polynomial", "ridge", "lasso", "spline"):
        result = "probabilities" if problem.classes else "a prediction above 0"
        detail += f" The sum is then turned into {result}."
    return Answer(lead, detail)


def model_answer(members: Sequence[Member], summary: SelectionSummary) -> Answer:
    lead = f"A blend of {counted(len(members), 'model')}"
    detail = "It averages their predictions, so that their errors partly cancel."
    if len(members) == 1:
        lead, detail = member_answer(members[0], summary)
    return Answer(lead, " ".join([detail, *date_lines(summary.dates())[:1]]))


def importance_lead(summary: SelectionSummary) -> str:
    clear = [each.column for each in summary.measured_importance if each.is_clear]
    if doubt := uncertain_sentence(summary, str):
        return f"{doubt} The model clearly relies on {joined(clear[:3])}." if clear else doubt
    if not clear:
        return "No single column clearly matters."
    then = f", then on {joined(clear[1:3])}" if clear[1:] else ""
    return f"The model relies most on {clear[0]}{then}."


def curve_answer(checks: Checks) -> Answer:
    """Whether a curve in one feature passes its checks."""
    test, outliers = checks.lack_of_fit, checks.outliers
    faults = []
    if checks.misfit:
        faults.append("the curve misses the data by more than repeated readings differ")
    if outliers:
        verb = "lies" if len(outliers) == 1 else "lie"
        faults.append(f"{counted(len(outliers), 'row')} {verb} unusually far from the curve")
    if faults:
        return Answer("Look closer", capital(", and ".join(faults)) + ".")
    if test and test.pure_df < _ENOUGH_REPEATS:
        return Answer("No fault shows", "But so few repeated readings could hide a wrong shape.")
    if test:
        return Answer("No fault shows", "The curve comes as close as repeated readings allow.")
    if outliers is None:
        return Answer("These rows cannot tell", "Judge it by eye.")
    return Answer("No row stands out", "The curve's shape could not be tested: judge it by eye.")
