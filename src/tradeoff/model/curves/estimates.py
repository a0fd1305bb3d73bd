"""The caller's questions to a curve's parameters, such as "km[a]/km[b]" or "log(2)/rate"."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arithmetic import CONSTANTS, Arithmetic
from tradeoff.base.deferred import resolved
from tradeoff.base.errors import TradeoffError, listing, one_of, suggestion
from tradeoff.base.estimate import Estimate
from tradeoff.data.columns.column import UNSEEN
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.curve.profiling import Questions
from tradeoff.model.details import ModelDetails
from tradeoff.model.formula.curve import NO_NOISE
from tradeoff.model.inference import LEVEL, Inference
from tradeoff.model.parameters import NoCoefficientsError

_ANY = -1  # in place of a condition, for a parameter that was named without one
_CONSTANT = 1e-12  # an interval this narrow, relative to its value, is a point


class _Term(NamedTuple):
    parameter: int
    condition: int


def estimate(model: ModelDetails, expression: str, level: float, of: str | None) -> Estimate:
    """See `Model.estimate`."""
    names = model.target.names
    if of is None and len(names) > 1:
        raise TradeoffError(f"This model has the targets {listing(names)}. Name one with of=.")
    target = 0 if of is None else names.index(one_of("target", of, names))
    [found] = estimates(model, expression, level, target, each=False).values()
    return found


def estimates(
    model: ModelDetails, expression: str, level: float, target: int, each: bool
) -> dict[str, Estimate]:
    """By condition if `each` is allowed and the expression leaves one open, or else under ""."""
    curve, inference = _curve_of(model, "estimate")
    formula, terms = _read(model, curve, expression)
    parameters, conditions = np.array(list(terms.values())).T
    bare, labels = conditions == _ANY, [""]
    if (unsaid := bare & (curve.slots[0] != curve.slots[-1])[parameters]).any():
        assert isinstance(curve, ConditionCurves)
        name, labels = curve.parameters[parameters[unsaid][0]], list(curve.conditions)
        if not each:
            raise TradeoffError(
                f"Each condition has its own '{name}'. Say which, as in {name}[{labels[0]}]."
            )
    asked = np.where(bare, np.arange(len(labels))[:, None], conditions)
    questions = Questions(formula, tuple(terms), asked, np.tile(parameters, (len(labels), 1)))
    # Asked of each condition, every name stands for that condition's own value.
    bare &= len(labels) == 1
    common, own = (np.isin(range(len(curve.parameters)), parameters[k]) for k in (bare, ~bare))
    freed = own & np.isin(curve.parameters, inference.chosen)
    if not inference.likelihoods:
        return {"": _saved(curve, inference, questions, level, target, bool(freed.any()))}
    if (freed & common).any():
        raise TradeoffError(f"{expression!r} names a parameter both with a condition and without.")
    found = inference.answers(curve, target, questions, common, level)
    if not np.isfinite(found[0]).any():
        raise TradeoffError(f"{expression!r} is not a finite number at the fitted parameters.")
    assumed = np.array(curve.parameters)[own & ~freed & inference.shared(curve)]
    if len(assumed) and (np.ptp(found, axis=0) <= _CONSTANT * abs(found[0])).all():
        raise TradeoffError(
            f"You shared {listing(assumed)}, so {expression!r} is fixed by that assumption. Fit "
            "without sharing it to measure the difference."
        )
    return {label: Estimate(*ends) for label, ends in zip(labels, found.T.tolist(), strict=True)}


def check_names(expression: str, parameters: Collection[str]) -> None:
    """Refuse early what no fit of a curve with these parameters could answer."""
    if "`" in expression or "]]" in expression:  # only the conditions' labels can tell it apart
        return
    known = {name.casefold() for name in (*parameters, *CONSTANTS)}
    for name in Arithmetic(
        re.sub(r"\[[^\]]*\]", "", expression), "the parameters' names, pi"
    ).names:
        if name.casefold() not in known:
            raise TradeoffError(
                f"The curve has no parameter '{name}'. {suggestion(name, parameters)}"
            )


def differences_frame(model: ModelDetails) -> pd.DataFrame:
    """See `Model.differences`."""
    curve, inference = _curve_of(model, "differences")
    tests = resolved(inference.differences)
    if tests is None or len(curve.slots) < 2:
        raise NoCoefficientsError(
            "Only a curve with several conditions has differences. Name their column with by=."
        )
    index: pd.Index = pd.Index(tests.parameters, name="parameter")
    if len(model.target.names) > 1:
        index = pd.MultiIndex.from_product(
            [model.target.names, index], names=["target", index.name]
        )
    columns = {name: getattr(tests, name).ravel() for name in ("f", "df", "residual_df", "p")}
    return pd.DataFrame(columns, index)


def _curve_of(model: ModelDetails, what: str) -> tuple[CurvePredictor, Inference]:
    if not isinstance(curve := model.predictor, CurvePredictor):
        raise NoCoefficientsError(
            f"Only a curve has {what}. Fit a named one, or type a formula: a line is "
            "Curve('a + b*x')."
        )
    if np.isnan(curve.noise_sd).any():
        raise NoCoefficientsError(f"This curve has no intervals or tests: {NO_NOISE}.")
    if not model.inference:
        raise NoCoefficientsError("This file is from before curves had intervals. Fit it again.")
    return curve, model.inference


def _saved(
    curve: CurvePredictor,
    inference: Inference,
    questions: Questions,
    level: float,
    target: int,
    apart: bool,
) -> Estimate:
    """From the table of intervals, which is all that the file holds."""
    table, plain = (
        resolved(inference.estimates),
        questions.formula.strip(" `") == questions.names[0],
    )
    if table is None or level != LEVEL or apart or not plain:
        raise TradeoffError(
            f"This model was saved without its rows, so it has only each parameter's {LEVEL:.0%} "
            "interval. Fit it again for another level, or for a formula."
        )
    slot = curve.slots[questions.conditions[0, 0], questions.parameters[0, 0]]
    return Estimate(*table[:, slot, target].tolist())


def _read(model: ModelDetails, curve: CurvePredictor, text: str) -> tuple[str, dict[str, _Term]]:
    """The expression with each `name[condition]` in backticks, and what each name stands for."""
    if not isinstance(text, str):
        raise TradeoffError(f"An expression is text, such as 'log(2)/rate', not {text!r}.")
    labels = curve.conditions if isinstance(curve, ConditionCurves) else ()
    known = "".join(f"{re.escape(label)}|" for label in sorted(labels, key=len, reverse=True))
    bracketed = re.compile(rf"(`?)(?P<name>(?<=`)[^`\[]+|[^\W\d]\w*)\1\[(?P<label>{known}[^\]]*)\]")
    terms: dict[str, _Term] = {}

    def quoted(match: re.Match[str]) -> str:
        term = _Term(_parameter(curve, match["name"]), _condition(model, match["label"]))
        name = f"{match['name']}[{labels[term.condition]}]".replace("`", "'")
        terms[name] = term
        return f"`{name}`"

    formula = bracketed.sub(quoted, re.sub(r"`([^`\[]+\[[^`]*\])`", r"\1", text))
    for name in Arithmetic(formula, "the parameters' names, pi").names:
        if name not in terms and (name in curve.parameters or name not in CONSTANTS):
            terms[name] = _Term(_parameter(curve, name), _ANY)
    if not terms:
        raise TradeoffError(f"{text!r} names no parameter. They are {listing(curve.names, 12)}.")
    return formula, terms


def _parameter(curve: CurvePredictor, name: str) -> int:
    """Letter case does not matter, unless it tells two apart."""
    alike = [each for each in curve.parameters if each.casefold() == name.casefold()]
    if name not in alike and len(alike) != 1:
        raise TradeoffError(
            f"The curve has no parameter '{name}'. {suggestion(name, curve.parameters)}"
        )
    return curve.parameters.index(name if name in alike else alike[0])


def _condition(model: ModelDetails, label: str) -> int:
    place = model.schema.conditions
    if place is None or not isinstance(model.predictor, ConditionCurves):
        raise TradeoffError(f"The curve has no conditions, so leave [{label}] out, or give by=.")
    column = model.schema.columns[place]
    codes = column.label_codes([label, label.strip().strip("'\"")])
    if (codes == UNSEEN).all():
        raise TradeoffError(
            f"'{column.name}' has no condition '{label}' with a curve. "
            + suggestion(label, column.levels)
        )
    return int(codes[codes != UNSEEN][0])
