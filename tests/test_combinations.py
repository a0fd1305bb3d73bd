"""What must hold wherever a family, a loss and the roles of the rows meet.

The suite runs each family and each loss with a few of the roles. TRADEOFF_EVERY_COMBINATION=1 runs
them all.
"""

import itertools
import os
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tradeoff
from tradeoff import (
    Blend,
    Boosting,
    Curve,
    Forest,
    GaussianBasis,
    KernelRidge,
    Lasso,
    Neighbors,
    Network,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    diagnose,
    fit,
    load,
    on_logs,
    select,
    validate,
)

ROWS = 72
PUBLIC = {name: getattr(tradeoff, name) for name in tradeoff.__all__}
PUBLIC |= {each.__name__: each for each in (DecisionTreeClassifier, DecisionTreeRegressor)}

FAMILIES = {
    "polynomial": Polynomial([1, 2]),
    "ridge": Ridge([0.1, 10]),
    "lasso": Lasso(0.02),
    "gaussian-basis": GaussianBasis(4, 0.5, 0.1),
    "spline": Spline(3, knots=6),
    "curve": Curve("power"),
    "kernel-ridge": KernelRidge(2, 1),
    "neighbors": Neighbors([4, 9]),
    "boosting": Boosting(4, 0.3, 3, 5),
    "forest": Forest(3, 5),
    "network": Network(8, 20),
    "blend": Blend([Ridge(1), Neighbors(7)]),
    "on-logs": on_logs(Polynomial(1), x=True),
    "estimator": None,  # a classifier or a regressor, by the loss
}
OF_ONE_FEATURE = "gaussian-basis", "curve", "on-logs"
LOSSES = "squared", "log", "poisson", "gamma", "tweedie"
POWERS = {"squared": 0, "poisson": 1, "tweedie": 1.5, "gamma": 2}
SINGLE_ROLES = "groups", "time", "weights", "exposure"
ROLES = [roles for count in range(3) for roles in itertools.combinations(SINGLE_ROLES, count)]


def refusal(family, loss, roles):
    """A word of the reason why this cannot work, if it cannot."""
    if "exposure" in roles and loss in ("squared", "log"):
        return "exposure"
    return "classes" if (family, loss) == ("curve", "log") else None


def combinations():
    every = list(itertools.product(FAMILIES, LOSSES, ROLES))
    if os.environ.get("TRADEOFF_EVERY_COMBINATION"):
        return every
    # The three lengths have no common factor, so a walk along all three mixes them evenly.
    lists = map(itertools.cycle, (FAMILIES, LOSSES, ROLES))
    return [*itertools.islice(zip(*lists, strict=False), 33), ("curve", "log", ())]


def cases(working):
    chosen = [each for each in combinations() if (refusal(*each) is None) == working]
    names = ["-".join([family, loss, *roles]) for family, loss, roles in chosen]
    return pytest.mark.parametrize("case", chosen, ids=names)


def problem(family, loss, roles):
    """X, y, the family and the other arguments. Weights and exposure both change over time."""
    rng, order = np.random.default_rng(0), np.arange(ROWS)
    X = pd.DataFrame({"a": rng.uniform(0.5, 3, ROWS), "b": rng.normal(size=ROWS)})
    X["kind"] = rng.choice(list("pqr"), ROWS)
    given = {
        "groups": rng.permutation(order % 12),
        "time": order // 2,
        "weights": rng.uniform(0.5, 1.5, ROWS) * np.linspace(1, 4, ROWS),
        "exposure": np.linspace(6, 0.5, ROWS),
    }
    mean = X.a**1.3 * np.exp(0.2 * X.b) * (given["exposure"] if "exposure" in roles else 1)
    y = {
        "squared": mean + rng.normal(0, 0.3, ROWS),
        "log": np.where(X.a + rng.normal(0, 0.6, ROWS) > 1.8, "yes", "no"),
        "poisson": rng.poisson(mean),
        "gamma": mean * rng.gamma(8, 1 / 8, ROWS),
        "tweedie": rng.poisson(mean) * rng.gamma(8, 1 / 8, ROWS),
    }[loss]
    tree = DecisionTreeClassifier if loss == "log" else DecisionTreeRegressor
    model = FAMILIES[family] or tree(max_depth=2, min_samples_leaf=5)
    if family in OF_ONE_FEATURE or family == "estimator":
        X = X[["a"]]
    return X, np.asarray(y), model, {"loss": loss, **{role: given[role] for role in roles}}


@cache
def selection(case):
    X, y, family, how = problem(*case)
    return select(X, y, family, cv=2, outer=2, n_jobs=1, **how)


def means(model, X, how):
    if how["loss"] == "log":
        return model.predict_proba(X)
    return model.predict(X, exposure=how.get("exposure"))


def for_fit(how):
    return {name: value for name, value in how.items() if name not in ("groups", "time")}


@cases(working=True)
def test_the_reported_errors_are_those_of_out_of_fold(case):
    (_, y, _, how), chosen = problem(*case), selection(case)
    tested = np.isfinite(chosen.out_of_fold.reshape(ROWS, -1)[:, 0])
    y, predicted = y[tested], chosen.out_of_fold[tested]
    weighted = {"sample_weight": how.get("weights", np.ones(ROWS))[tested]}
    if how["loss"] == "log":
        error = metrics.log_loss(y, predicted, **weighted)
        expected = {
            "accuracy": metrics.accuracy_score(y == "yes", predicted.argmax(axis=1), **weighted),
            "brier": metrics.brier_score_loss(y == "yes", predicted[:, 1], **weighted),
            "auc": metrics.roc_auc_score(y == "yes", predicted[:, 1], **weighted),
        }
    else:
        error = metrics.mean_tweedie_deviance(y, predicted, power=POWERS[how["loss"]], **weighted)
        expected = {
            "rmse": metrics.root_mean_squared_error(y, predicted, **weighted),
            "mae": metrics.mean_absolute_error(y, predicted, **weighted),
        }
    assert chosen.error.value == pytest.approx(error)
    assert {name: chosen.metrics[name].value for name in expected} == pytest.approx(expected)


@cases(working=True)
def test_the_printed_call_fits_the_chosen_model(case):
    (X, y, _, how), chosen = problem(*case), selection(case)
    again = fit(X, y, eval(repr(chosen.best), PUBLIC), **for_fit(how))
    assert_allclose(means(again, X, how), means(chosen.model, X, how), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:.*holds training rows")
@cases(working=True)
def test_a_saved_model_predicts_the_same(case, tmp_path):
    (X, _, _, how), model = problem(*case), selection(case).model
    model.save(tmp_path / "model.tradeoff")
    loaded = load(tmp_path / "model.tradeoff", trusted=True)
    assert_allclose(means(loaded, X, how), means(model, X, how), rtol=1e-12)


@pytest.mark.filterwarnings("ignore:.*holds training rows")
@cases(working=True)
def test_a_saved_model_is_explained_and_checked(case, tmp_path):
    (X, y, _, how), chosen = problem(*case), selection(case)
    classes = how["loss"] == "log"
    (chosen.with_costs({"yes": 3}) if classes else chosen).model.save(tmp_path / "model.tradeoff")
    model, exposure = load(tmp_path / "model.tradeoff", trusted=True), how.get("exposure")
    predicted = means(model, X, how)
    reasons = model.explain(X[:4], exposure=None if exposure is None else exposure[:4])
    assert_allclose(reasons.sum(axis=1), predicted[:4, 1] if classes else predicted[:4])

    check = model.check(X, y, **{role: how[role] for role in case[2]})
    weighted = {"sample_weight": how.get("weights")}
    if classes:
        error = metrics.log_loss(y, predicted, **weighted)
        assert (model.predict(X) == np.where(predicted[:, 1] > 1 / 4, "yes", "no")).all()
    else:
        error = metrics.mean_tweedie_deviance(y, predicted, power=POWERS[how["loss"]], **weighted)
    assert check.error.value == pytest.approx(error)
    assert check.promised == chosen.error
    assert not check.shift.shifted.any()


@cases(working=True)
def test_rows_of_weight_zero_are_as_if_dropped(case):
    (X, y, family, how), chosen = problem(*case), selection(case)
    # Each of the last rows gets a copy with a wild feature and another row's target.
    rows = np.r_[:ROWS, ROWS - 8 : ROWS]
    longer = {name: v if name == "loss" else v[rows] for name, v in how.items()}
    longer["weights"] = np.append(how.get("weights", np.ones(ROWS)), np.zeros(8))
    spoiled = X.iloc[rows].reset_index(drop=True)
    spoiled.loc[ROWS:, "a"] = 1e6
    other = select(spoiled, np.append(y, y[:8]), family, cv=2, outer=2, n_jobs=1, **longer)
    assert other.error.value == pytest.approx(chosen.error.value)
    assert_allclose(means(other.model, X, how), means(chosen.model, X, how), rtol=1e-6)


@cases(working=False)
def test_what_cannot_work_is_refused_with_its_reason(case):
    X, y, family, how = problem(*case)
    for call in select, validate, diagnose:
        with pytest.raises(TradeoffError, match=refusal(*case)):
            call(X, y, family, **how)
