"""Fitting one candidate to all rows."""

import numpy as np

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.base.types import Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.basis import LinearPredictor
from tradeoff.families.family import Family
from tradeoff.families.hyper import gathered
from tradeoff.families.linear import LinearPath
from tradeoff.families.monomials import NewtonBasis
from tradeoff.families.path import Path, Predictor, Setting
from tradeoff.model.coefficients import LeastSquares
from tradeoff.model.extent import Extent
from tradeoff.model.model import Model
from tradeoff.search.space import grid_points
from tradeoff.views.words import model_name


def only_candidate(family: Family, data: Dataset) -> Params:
    space = family.dimensions(data)
    if open_ := list(gathered({name: None for name in space if space[name].varies})):
        raise TradeoffError(
            f"fit needs one value for every hyperparameter, but {family.name} leaves "
            f"{listing(open_)} open. Give a value, or let select choose."
        )
    return grid_points(space)[0]


def fit_model(
    data: Dataset, family: Family, candidate: Params, seed: int, findings: list[Finding]
) -> Model:
    path = family.path(data, [candidate], Setting(seed))
    fits = path.fit()
    params = gathered(candidate)
    name = model_name(family.name, params)
    trial = path.predict(fits, data.take(np.arange(min(len(data), 100))))
    if path.failures or not np.isfinite(trial).all():
        cause = path.failures.get(0, "its predictions are not finite numbers")
        raise TradeoffError(f"Fitting {name} failed: {cause}")
    if path.deficient()[0]:
        findings = [*findings, rank_deficient(name)]
    predictor = fits.predictor(0)
    return Model(
        family.name,
        params,
        tuple(findings),
        predictor,
        data.schema,
        data.encoder.ready_for_gaps(data.values) if family.encoded else None,
        Extent.of(data),
        data.targets,
        data.flat_target,
        len(data),
        _least_squares(path, predictor, candidate),
    )


def _least_squares(path: Path, fitted: Predictor, candidate: Params) -> LeastSquares | None:
    if not (isinstance(path, LinearPath) and isinstance(path.basis, NewtonBasis)):
        return None
    assert isinstance(fitted, LinearPredictor)
    penalised = any(value for name, value in candidate.items() if name.startswith("alpha"))
    return None if penalised else LeastSquares.of(path, fitted)


def rank_deficient(model: str) -> Finding:
    return Finding(
        "rank-deficient",
        f"The data do not determine every coefficient of {model}: some columns are constant or "
        "depend on others, or there are too few distinct rows. The smallest solution was taken. "
        "Drop those columns, or use a penalty.",
    )
