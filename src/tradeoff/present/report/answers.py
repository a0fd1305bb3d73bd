"""The short answers of a report, in words for a reader who is no statistician."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tradeoff.base.errors import counted, listing
from tradeoff.base.words import number, percent
from tradeoff.diagnosis.advice import fourfold_gain, no_better_model
from tradeoff.losses.catalogue import as_loss
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.present.diagnosis_text import forecast_sentence
from tradeoff.present.report.tables import Grid
from tradeoff.present.selection_text import (
    CLASS_GUESS,
    MEND_WILD_CELL,
    found_sentence,
    headline,
    mistakes_against_guess,
    mostly_missed,
    near_whole,
    no_better_than_guess,
    relative_error,
)
from tradeoff.present.text import Facts, mean_loss_name
from tradeoff.selection.exhibits import Member, ReportExhibits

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


class Measure(NamedTuple):
    name: str
    value: str
    span: str  # the 90% range
    meaning: str


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _span(estimate: Facts, written: Callable[[float], str] = number) -> str:
    ends = (estimate["low"], estimate["high"])
    return " to ".join("no limit" if end is None else written(end) for end in ends)


def _bars(own: float, guess: float | None, name: str, written: Callable[[float], str]) -> list[Bar]:
    if not guess:
        return []
    pairs = ("This model", own), (name, guess)
    return [Bar(label, written(value), 100 * value / max(own, guess)) for label, value in pairs]


def _percent_of(hundredths: float) -> str:
    return percent(hundredths / 100)


def relative_headline(facts: Facts) -> Headline | None:
    """For one target whose errors grow with it, so that no figure in its units is typical."""
    (target, *others), new = facts["targets"], facts["new"]
    opening, typical = (
        f"Predictions of {target} are typically off by",
        facts["metrics"].get("median_percent_error"),
    )
    if others:
        return None
    after = no_better_than_guess(facts)
    if facts["log_y"]:
        rmse, guess = facts["rmse"], "Always guessing one value"
        detail = (
            f"This is the root mean squared error of the logarithm on {new}, read as a ratio. Its "
            f"90% range is {_span(rmse, relative_error)}."
        )
        bars = _bars(rmse["value"], facts["baseline_rmse"], guess, relative_error)
        return Headline(opening, relative_error(rmse["value"]), after, detail, _MISS, bars)
    if facts["weights"] and typical:
        detail = (
            f"Half the predictions of {new} come closer than this. Its 90% range is "
            f"{_span(typical, _percent_of)}. The noise changes from row to row (weights: "
            f"{facts['weights']}), so no one error in the units of {target} is typical."
        )
        return Headline(opening, _percent_of(typical["value"]), after, detail, "", [])
    return None


def error_headline(facts: Facts, loss: Loss, exhibits: ReportExhibits) -> Headline:
    target, new, metrics = ", ".join(facts["targets"]), facts["new"], facts["metrics"]
    if facts["error"] is None:
        detail = (
            "No rows were set aside to test the choice, and the winner's own score flatters it. "
            "Select again with outer folds to measure the error."
        )
        return Headline(f"The error on {new} was", "not measured", "", detail, "", [])
    if facts["wild_cell"]:
        detail = f"{headline(facts, loss)}. {MEND_WILD_CELL}"
        return Headline("The error is ruled by", "one suspect cell", "", detail, "", [])
    if facts["classes"]:
        accuracy, guess = metrics["accuracy"], "Always guessing the commonest"
        return Headline(
            f"For {target}, the model makes",
            mistakes_against_guess(facts),
            f" than {CLASS_GUESS}",
            f"{found_sentence(facts)} Its accuracy on {new} is {near_whole(accuracy['value'])}, "
            f"with a 90% range of {_span(accuracy, near_whole)}.",
            "Share predicted correctly: longer is better",
            _bars(accuracy["value"], facts["baseline_accuracy"], guess, near_whole),
        )
    if relative := relative_headline(facts):
        return relative
    if loss.linked:
        error, name, how = metrics["mae"], "mean absolute error", "off, on average,"
        baseline = exhibits.misses.baseline_mae if exhibits.misses else None
    else:
        error = {end: loss.reported(value) for end, value in facts["error"].items()}
        name, baseline, how = loss.label, loss.reported(facts["baseline_error"]), "typically off"
        name = "root mean squared error (RMSE)" if loss == SQUARED else name
    units = f"in the units of {target}"
    if len(facts["targets"]) > 1:
        units = f"for {_together(facts)}"
    if exhibits.weighted:
        name = f"weighted {name}"
    guess = "One rate for all rows" if facts["exposure"] else "Always guessing the average"
    return Headline(
        f"Predictions of {target} are {how} by",
        number(error["value"]),
        no_better_than_guess(facts),
        f"This is the {name} on {new}, {units}. Its 90% range is {_span(error)}.",
        _MISS,
        _bars(error["value"], baseline, guess, number),
    )


def _together(facts: Facts) -> str:
    return "the targets' logarithms together" if facts["log_y"] else "the targets together"


def miss_answer(facts: Facts, exhibits: ReportExhibits) -> Answer:
    """What the headline leaves unsaid about the size of the errors."""
    metrics, misses = facts["metrics"], exhibits.misses
    if metrics is None:
        return Answer("Not measured", "The plots show only the rows that the model was fitted to.")
    tested = "rows that the model had not seen"
    if facts["classes"]:
        wrong = 1 - metrics["accuracy"]["value"]
        if not wrong:
            return Answer("No mistakes in the test", f"It was right on all {tested}.")
        if missed := mostly_missed(facts):
            lead = f"Misses {missed['rows'] - missed['found']:,} of {missed['rows']:,}"
            return Answer(f"{lead} '{missed['label']}'", f"That is how it did on {tested}.")
        often = (
            f"1 row in {1 / wrong:,.0f}" if wrong < _SELDOM else f"{100 * wrong:.0f} rows in 100"
        )
        return Answer(f"Wrong for {often}", f"That is how it did on {tested}.")
    if misses is None:
        lead = f"Off by {number(metrics['mae']['value'])} on average"
        return Answer(lead, f"That is the distance from {_together(facts)}, on {tested}.")
    size = misses.nine_in_ten
    lead = "Mostly within " + (relative_error(size) if facts["log_y"] else f"±{number(size)}")
    return Answer(lead, f"Nine in ten predictions came this close, on {tested}.")


def data_answer(facts: Facts) -> Answer:
    """Whether more rows would help."""
    diagnosis = facts["diagnosis"]
    if facts["wild_cell"]:
        return Answer("Check one cell first", MEND_WILD_CELL)
    if diagnosis is None:
        causes = [each["message"] for each in facts["findings"] if each["code"] == "no-diagnosis"]
        return Answer(
            "Not examined", " ".join(["This takes a diagnosis, and none was made.", *causes])
        )
    if diagnosis["exact"]:
        return Answer("No: the fit is exact", diagnosis["advice"])
    if not diagnosis["forecast"]:
        return Answer("This table cannot tell", forecast_sentence(diagnosis))
    gain = fourfold_gain(diagnosis)
    if gain.value >= _WORTH_COLLECTING:
        unsure = "Probably" if gain.least > -gain.value else "Perhaps"  # a range far below 0
        lead = "Yes" if gain.least >= _WORTH_COLLECTING / 2 else unsure
    elif gain.value >= _NOTICEABLE:
        lead = "A little"
    else:
        lead = "Hardly" if gain.most < _WORTH_COLLECTING else "Probably not much"
    label = as_loss(facts["loss"]).label
    return Answer(lead, forecast_sentence(diagnosis).replace(label, f"error ({label})"))


def remarks(diagnosis: Facts) -> list[str]:
    """The advice that has no rank."""
    bounded = [each["text"] for each in diagnosis["actions"] if each["basis"] == "bound"]
    return no_better_model(diagnosis) + [
        text.replace("Not ranked:", "You could also") for text in bounded
    ]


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


def member_answer(member: Member, facts: Facts) -> Answer:
    alone, linked = len(facts["features"]) == 1, facts["loss"] != SQUARED.name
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
        if facts["checks"]:
            lead, detail = "A straight line", "It has one intercept and one slope."
    if logged := [*member.log_x, *(facts["targets"] if member.log_y else [])]:
        detail += f" It is fitted to the logarithm{'s' * (len(logged) > 1)} of {listing(logged)}."
        lead += " on a log scale" if alone else ""
    if linked and not member.log_y and member.kind in ("polynomial", "ridge", "lasso", "spline"):
        result = "probabilities" if facts["classes"] else "a prediction above 0"
        detail += f" The sum is then turned into {result}."
    return Answer(lead, detail)


def model_answer(members: Sequence[Member], facts: Facts) -> Answer:
    if len(members) == 1:
        return member_answer(members[0], facts)
    detail = "It averages their predictions, so that their errors partly cancel."
    return Answer(f"A blend of {counted(len(members), 'model')}", detail)


def curve_answer(checks: Facts) -> Answer:
    """Whether a curve in one feature passes its checks."""
    misfit, outliers = checks["lack_of_fit"], checks["outliers"]
    faults = []
    if misfit and misfit["significant"]:
        faults.append("the curve misses the data by more than repeated readings differ")
    if outliers:
        verb = "lies" if len(outliers) == 1 else "lie"
        faults.append(f"{counted(len(outliers), 'row')} {verb} unusually far from the curve")
    if faults:
        return Answer("Look closer", capital(", and ".join(faults)) + ".")
    if misfit and misfit["pure_df"] < _ENOUGH_REPEATS:
        return Answer("No fault shows", "But so few repeated readings could hide a wrong shape.")
    if misfit:
        return Answer("No fault shows", "The curve comes as close as repeated readings allow.")
    if outliers is None:
        return Answer("These rows cannot tell", "Judge it by eye.")
    return Answer("No row stands out", "The curve's shape could not be tested: judge it by eye.")


def _explained(share: float) -> str:
    return near_whole(share) if share > 0.99 else f"{share:z.0%}"


_MEASURES: dict[str, tuple[str, Callable[[float], str], str]] = {
    "accuracy": (
        "Accuracy",
        near_whole,
        "The share of rows whose likeliest class is the true one.",
    ),
    "log_loss": (
        "Log loss",
        number,
        "A penalty for being sure and wrong: 0 is perfect. Models are compared by this.",
    ),
    "auc": (
        "AUC",
        "{:.3f}".format,
        "How often a row of a class gets a higher probability than a row outside it. Chance "
        "gives 0.5.",
    ),
    "brier": ("Brier score", number, "The mean squared miss of the probabilities: 0 is perfect."),
    "rmse": (
        "RMSE",
        number,
        "Root mean squared error: the typical miss, in {units}. Big ones count extra.",
    ),
    "mae": ("Mean absolute error", number, "The average miss, in {units}."),
    "median_percent_error": (
        "Median percent error",
        _percent_of,
        "Half the predictions come closer than this to the true value.",
    ),
    "r2": (
        "R²",
        _explained,
        "How much of {target}'s variation the model explains: 0% is no better than {guess}.",
    ),
    "deviance": (
        "Deviance",
        number,
        "The misfit, allowing for larger values to vary more. Models are compared by this.",
    ),
    "deviance_explained": (
        "Deviance explained",
        _explained,
        "How much of a plain guess's deviance the model removes.",
    ),
}


def by_target(facts: Facts) -> Grid | None:
    """A row for each of several targets, with a column for each measure that all of them have."""
    if not (targets := facts["by_target"]):
        return None
    keys = [key for key in _MEASURES if all(key in own for own in targets.values())]
    rows = [
        [name, *(_MEASURES[key][1](own[key]["value"]) for key in keys)]
        for name, own in targets.items()
    ]
    return Grid(
        ["Target", *(_MEASURES[key][0] for key in keys)], rows, [False] + [True] * len(keys)
    )


def measures(facts: Facts, loss: Loss) -> list[Measure]:
    """Every measure of the error on new rows, with what it means."""
    metrics = facts["metrics"] or {}
    scale = {"units": "the target's units", "target": "the target"}
    if facts["log_y"]:
        scale = dict.fromkeys(scale, "the logarithm")
    scale["guess"] = "one rate" if facts["exposure"] else "the average"
    found = [
        Measure(
            name,
            written(metrics[key]["value"]),
            _span(metrics[key], written),
            meaning.format(**scale),
        )
        for key, (name, written, meaning) in _MEASURES.items()
        if key in metrics and metrics[key]["value"] is not None
    ]
    if facts["error"] and not loss.linked:
        name, meaning = capital(mean_loss_name(loss)), "Models are compared by this."
        if loss == SQUARED:
            name, meaning = "MSE", "Mean squared error: the RMSE squared, so in squared units."
        found.append(Measure(name, number(facts["error"]["value"]), _span(facts["error"]), meaning))
    return found
