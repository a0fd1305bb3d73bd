"""Fitting one candidate to all rows."""

from functools import partial

import numpy as np

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.families.curve.path import CurvePath
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.family import Family
from tradeoff.families.hyperparameter import gathered
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.likelihood import LikelihoodPath
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.families.logs import on_log_axes
from tradeoff.families.path import EveryRow, FitOptions, Path, Predictor
from tradeoff.families.reweighting import own_path
from tradeoff.losses.loss import Deviance
from tradeoff.model.coefficients import CoefficientCovariance
from tradeoff.model.details import ModelDetails
from tradeoff.model.extent import Extent
from tradeoff.model.inference import Inference
from tradeoff.model.model import Model
from tradeoff.model.predictive.classical import classical, linearised
from tradeoff.model.review import SmoothFit, review
from tradeoff.search.space import grid_points

_TRIAL_ROWS = 100  # predicting this many rows shows a failed fit, at little cost


def only_candidate(family: Family, data: Dataset) -> Params:
    """The one candidate of a family whose hyperparameters are all fixed."""
    space = family.dimensions(data)
    open_ = gathered({k: None for k, each in space.items() if each.varies and not each.optional})
    if open_:
        raise TradeoffError(
            f"fit needs one value for every hyperparameter, but {family.name} leaves "
            f"{listing(open_)} open. Give a value, or let select choose."
        )
    return grid_points(space)[0]


def fit_model(
    data: Dataset,
    family: Family,
    candidate: Params,
    seed: int,
    findings: list[Finding],
    table: EveryRow | None = None,
) -> Model:
    """`findings` are those about the data, which the model passes on.

    With a `table`, of which `data` is a sample, a least-squares family is fitted to that.
    """
    if logs := on_log_axes(family):
        data, family = logs.rows(data), logs.family.named(family.name)
    if table:
        path = family.path(data, [candidate], FitOptions(seed, table=table))
    else:
        path = own_path(data, family, candidate, seed)
    data, fits = path.data, path.fit()
    params = family.params(candidate)
    name = family.label(params)
    trial = path.predict(fits, data.take(np.arange(min(len(data), _TRIAL_ROWS))))
    if path.failures or not np.isfinite(trial).all():
        cause = path.failures.get(0, "its predictions are not finite numbers")
        raise TradeoffError(f"Fitting {name} failed: {cause}")
    if path.deficient()[0]:
        findings = [*findings, rank_deficient(name)]
    if path.separated()[0]:
        findings = [*findings, _separated(name)]
    doubts = path.doubts() if isinstance(path, CurvePath) else family.cautions(data)
    findings = [*findings, *doubts]
    predictor = fits.predictor(0)
    intervals = reviewed = inference = None
    if isinstance(path, CurvePath) and isinstance(predictor, CurvePredictor):
        inference = Inference.of(path, predictor)
    if not table and (linear := linearised(path, predictor)):
        intervals = classical(data, predictor, linear)
        refit = partial(_smooth_fit, family=family, candidate=candidate, seed=seed)
        reviewed = (
            review(SmoothFit(data, predictor, linear[0]), refit) if len(linear) == 1 else None
        )
        findings += reviewed.findings() if reviewed else []
    details = ModelDetails(
        predictor=predictor,
        schema=data.schema,
        encoder=data.encoder.ready_for_gaps(data.values) if family.encoded else None,
        extent=Extent.of(data, family.encoded),
        target=data.target,
        rows=table.rows if table else len(data),
        exact=_covariance(path, predictor, candidate),
        predictive=intervals,
        review=reviewed,
        roles=data.roles,
        inference=inference,
    )
    return Model(family.name, params, tuple(findings), details)


def _smooth_fit(data: Dataset, family: Family, candidate: Params, seed: int) -> SmoothFit | None:
    path = own_path(data, family, candidate, seed)
    fits = path.fit()
    if path.failures or not (linear := linearised(path, predictor := fits.predictor(0))):
        return None
    return SmoothFit(path.data, predictor, linear[0])


def _covariance(path: Path, fitted: Predictor, candidate: Params) -> CoefficientCovariance | None:
    """What standard errors are computed from. Only an unpenalised polynomial has them."""
    if isinstance(path, LikelihoodPath) and isinstance(path.design.basis, NewtonBasis):
        penalised = path.family.has_penalty(candidate, path.data)
        likelihood = isinstance(path.data.target.loss, Deviance)
        return CoefficientCovariance.at_maximum(path) if likelihood and not penalised else None
    if not (isinstance(path, LeastSquaresPath) and isinstance(path.basis, NewtonBasis)):
        return None
    assert isinstance(fitted, LinearPredictor)
    return (
        None
        if path.family.has_penalty(candidate, path.data)
        else CoefficientCovariance.of(path, fitted)
    )


def _separated(model: str) -> Finding:
    return Finding(
        "separation",
        f"The unpenalised terms of {model} predict some rows perfectly, as when a feature splits "
        "the classes or a category has no event, so the likeliest coefficients are infinite. Half "
        "a row of the average outcome was spread over the rows to keep them finite: trust their "
        "signs, and not their sizes. Use Ridge or Lasso with a penalty.",
    )


def rank_deficient(model: str) -> Finding:
    return Finding(
        "rank-deficient",
        f"The data do not determine every coefficient of {model}: some columns are constant or "
        "depend on others, or there are too few distinct rows. The smallest solution was taken. "
        "Drop those columns, or use a penalty.",
    )
