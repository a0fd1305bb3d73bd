"""The predictions, formulas and settings that a selection's figures and report show.

All of it is read off the finished selection and its fitted model. Nothing here fits.
"""

from typing import Any

import numpy as np

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import all_rows
from tradeoff.families.blend import Blend
from tradeoff.families.curve.curve import Curve
from tradeoff.families.family import Family
from tradeoff.families.linear.spline import Spline
from tradeoff.families.logs import OnLogs
from tradeoff.losses.squared import SQUARED
from tradeoff.model.curves.picture import conditions_effect
from tradeoff.model.date_parts import cyclic_columns
from tradeoff.model.effects import MOST_TRIED, SHOWN_EFFECTS, effects_of, shown_rows, strongest
from tradeoff.model.file.inline import NotInPageError
from tradeoff.model.formula.excel import default_addresses
from tradeoff.model.formula.of_model import formula_of
from tradeoff.model.model import Model
from tradeoff.model.parameters import need_coefficients
from tradeoff.model.portable import portable
from tradeoff.present.summaries.model import Effect
from tradeoff.present.summaries.report import Member, ReportExhibits
from tradeoff.present.summaries.selection import Agreement, FitExhibit, Forecasts, Outcomes
from tradeoff.present.text.common import MOST_NAMED
from tradeoff.scoring.tested import Tested
from tradeoff.selection.details import SelectionDetails
from tradeoff.selection.held_out_chances import held_out_chances
from tradeoff.selection.misses import misses, worst_rows

_MOST_NAMED_FEATURES = 60  # more names would bury the other entries of the settings
_TINY = 1e-300  # added to a spread, so that a constant column's correlation is 0 and not NaN


def fit_exhibit(details: SelectionDetails, model: Model) -> FitExhibit:
    """The one best view of the fit: the curve for one feature, or else predictions."""
    if picture := conditions_effect(model.details, details.data):
        return picture
    if len(details.data.schema.columns) == 1 and not cyclic_columns(model.details):
        return _effects_at(details, model, 0)[0]
    if details.data.target.classes:
        return outcomes_of(details, model)
    return _forecasts(details) or _agreement(details, model)


def date_effects(details: SelectionDetails, model: Model) -> list[Effect]:
    """The parts of the dates that matter most. A mere trend is left out unless it clearly does."""
    data, own, table = details.data, model.details, details.importance
    if not own.encoder or own.schema.conditions is not None:
        return []
    cyclic, ranked = cyclic_columns(own), _by_importance(details)
    doubtful = set() if table is None or len(ranked) < 2 else set(table.index[table.low <= 0])
    dated = [
        place
        for place in dict.fromkeys([*ranked, *range(len(data.schema.columns))])
        if (column := data.schema.columns[place]).kind == "date"
        and (place in cyclic or column.name not in doubtful)
    ]
    found = (each for place in dated[:MOST_NAMED] for each in _effects_at(details, model, place))
    return list(filter(_worth_showing, found))


def _effects_at(details: SelectionDetails, model: Model, place: int) -> list[Effect]:
    """Computed once for a selection and its copies, which all predict alike."""
    if place not in details.effects:
        details.effects[place] = effects_of(details.data, model.details, place)
    return details.effects[place]


def _worth_showing(effect: Effect) -> bool:
    """A lone feature's curve is the fit itself, however slight."""
    return effect.strength > 0 and (effect.alone or not effect.slight)


def _effects(details: SelectionDetails, model: Model) -> list[Effect]:
    """The `date_effects`, then those of the other columns that matter most."""
    data = details.data
    if picture := conditions_effect(model.details, data):
        return [picture]
    dates, ranked = date_effects(details, model), _by_importance(details)[:SHOWN_EFFECTS]
    drawn = {each.feature for each in dates}
    rest = [k for k in ranked or _likely_columns(data) if data.schema.names[k] not in drawn]
    effects = [each for place in rest for each in _effects_at(details, model, place)]
    effects = effects if ranked else strongest(effects)
    return dates + (list(filter(_worth_showing, effects)) or effects * (not dates))


def _by_importance(details: SelectionDetails) -> list[int]:
    """The features' places, the most important first; empty if that was not measured."""
    places = {name: place for place, name in enumerate(details.data.schema.names)}
    if details.importance is None or not details.importance.importance.any():
        return []
    return [places[name] for name in details.importance.index if name in places]


def outcomes_of(details: SelectionDetails, model: Model) -> Outcomes:
    if details.nested:
        return details.nested.tested.outcomes("held-out rows")
    data = details.data
    return Tested.of(data, all_rows(data), model.details.predict_rows(data)).outcomes(
        "training rows"
    )


def report_exhibits(
    details: SelectionDetails,
    model: Model,
    addresses: dict[str, str] | None = None,
    epoch: str | None = None,
    rows: bool = True,
) -> ReportExhibits:
    """`addresses` are the cells of the first row in the user's file, if it came from one.

    `epoch` is that file's number for 1970-01-01, if it is a workbook. Without `rows`, whatever
    would show a single row is left out.
    """
    data, choice, nested = details.data, details.choice, details.nested
    classes, effects = data.target.classes, _effects(details, model)
    addresses = addresses or default_addresses(data.schema)
    formulas, no_formula = _formulas(model, addresses, epoch)
    calculator, no_calculator = _calculator(model, data, rows)
    return ReportExhibits(
        rows=rows,
        columns=list(data.schema.names),
        members=_members(data, choice.family, choice.family.params(choice.candidate)),
        chosen_error=float(choice.errors[choice.chosen]),
        flattered=bool(choice.errors[choice.chosen] != choice.scores.cv_error[choice.chosen]),
        effects=effects if rows else [_without_points(effect) for effect in effects],
        agreement=_agreement(details, model) if rows and not classes else None,
        outcomes=outcomes_of(details, model),
        forecasts=_forecasts(details) if rows else None,
        tested=len(np.unique(nested.rows)) if nested else 0,
        misses=misses(details),
        worst=worst_rows(details) if rows else None,
        calculator=calculator,
        no_calculator=no_calculator,
        chances=held_out_chances(nested.tested) if rows and classes and nested else None,
        foreign=model.details.encoder is None,
        exposure=data.target.scale.exposure_column,
        formulas=formulas,
        no_formula=no_formula,
        addresses={name: addresses[name] for name in data.schema.names},
        settings=_settings(details),
    )


def _members(data: Dataset, family: Family, params: Params, weight: float = 1.0) -> list[Member]:
    if isinstance(family, Blend):
        parts = zip(family.members, params["members"], params["weights"], strict=True)
        return [m for f, own, w in parts for m in _members(data, f, own["params"], weight * w)]
    data, inner = (
        (family.rows(data), family.family) if isinstance(family, OnLogs) else (data, family)
    )
    log_x = [data.schema.names[column] for column in data.schema.logged]
    log_y = data.target.scale.log
    if isinstance(inner, Curve):  # its params leave out a formula that is also its name
        params = {"formula": inner.formula} | params
    monotone = isinstance(inner, Spline) and bool(inner.monotone)
    return [Member(family.name, inner.kind, params, log_x, log_y, monotone, weight)]


def _without_points(effect: Effect) -> Effect:
    """Bins go too, since that of a rare category may be one row."""
    none = np.empty(0)
    classes = tuple(each._replace(y=none) for each in effect.classes)
    conditions = tuple(each._replace(x=none, y=none) for each in effect.conditions)
    return effect._replace(x=none, y=none, classes=classes, conditions=conditions)


def _calculator(model: Model, data: Dataset, rows: bool) -> tuple[dict[str, Any] | None, str]:
    """The model as plain data, or else why a page cannot have it."""
    if not rows:
        return None, "The calculator is left out, as it would hold values of single rows."
    exposure = 1.0 if data.exposure is None else float(np.median(data.exposure))
    try:
        return portable(model.details, exposure), ""
    except NotInPageError as error:
        return None, str(error)


def _agreement(details: SelectionDetails, model: Model) -> Agreement:
    data, held_out = details.data, details.out_of_fold()
    if held_out is None:
        shown = shown_rows(data)
        predicted = shown.exposed(model.details.predict_rows(shown))[:, 0]
    else:
        shown = shown_rows(data.take(np.flatnonzero(~np.isnan(held_out[data.positions, 0]))))
        predicted = held_out[shown.positions, 0]
    predicted, observed = map(data.target.scale.from_fit, (predicted, shown.exposed(shown.y)[:, 0]))
    return Agreement(
        data.target.names[0], predicted, observed, held_out is not None, data.target.scale.log
    )


def _forecasts(details: SelectionDetails) -> Forecasts | None:
    shown, held_out, target = shown_rows(details.data), details.out_of_fold(), details.data.target
    if shown.time is None or not shown.timeline or held_out is None or target.classes:
        return None
    predicted = target.scale.from_fit(held_out[shown.positions, 0])
    observed = target.scale.from_fit(shown.exposed(shown.y)[:, 0])
    times = shown.timeline.at(shown.time)
    return Forecasts(target.names[0], times, predicted, observed, target.scale.log)


def _likely_columns(data: Dataset) -> list[int]:
    """All, or if they are very many, those most correlated with the target."""
    shown = shown_rows(data)
    values = np.nan_to_num(shown.values - np.fmin.reduce(shown.values))
    y = shown.y if data.target.classes else shown.y[:, :1]
    covariances = abs((y - y.mean(axis=0)).T @ values).sum(axis=0)
    correlations = covariances / (values.std(axis=0) + _TINY)  # up to a common factor
    return sorted(np.argsort(-correlations)[:MOST_TRIED].tolist())


def _formulas(
    model: Model, addresses: dict[str, str], epoch: str | None
) -> tuple[dict[str, str], str]:
    """The formulas that can be written, and why the rest cannot."""
    formulas = {}
    try:
        need_coefficients(model.details, model.family)
        formula = formula_of(model.details)
        formulas["Text"] = formula.text()
        formulas["Python"] = formula.python()
        formulas["Excel"] = formula.excel(addresses, epoch)
    except TradeoffError as error:
        return formulas, str(error)
    return formulas, ""


def _settings(details: SelectionDetails) -> dict[str, Any]:
    data, plan = details.data, details.plan
    features = list(data.schema.names)
    if len(features) > _MOST_NAMED_FEATURES:
        features = [*features[:_MOST_NAMED_FEATURES], "..."]
    logged = [data.schema.names[column] for column in data.schema.logged]
    roles = {
        "groups": data.groups is not None,
        "time": data.time is not None,
        "weights": details.weighted,
        "exposure": data.exposure is not None,
    }
    families = ", ".join(map(repr, plan.families))
    if plan.default:
        families = f"{', '.join(family.name for family in plan.families)} (the default)"
    used = details.sampled and details.sampled.rows
    given = [role for role, was_given in roles.items() if was_given]
    return {
        "rows": f"{used.fitted:,} of {used.table:,}"
        if used
        else f"{len(data):,} of {data.given_rows:,}",
        "features": ", ".join(features),
        "also given": ", ".join(given) or "no groups, time or weights",
        "families": families,
        **({} if details.loss == SQUARED else {"loss": details.loss.name}),
        **({"weights": data.target.scale.rule} if data.target.scale.rule else {}),
        **({"log_x": ", ".join(logged)} if logged else {}),
        **({"log_y": True} if data.target.scale.log else {}),
        "validation": details.resampling.folds.name,
        "outer folds": details.nested.folds.name if details.nested else "none",
        "search": plan.search + (f", budget {plan.budget}" if plan.budget else ""),
        "rule": plan.rule,
        "seed": details.resampling.options.seed,
        "chosen": repr(details.best),
    }
