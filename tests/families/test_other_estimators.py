"""Other libraries' regressors and splitters, checked against plain scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import (
    AdaBoostRegressor,
    BaggingRegressor,
    RandomForestRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.feature_selection import SelectKBest, f_regression, mutual_info_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.svm import LinearSVC
from xgboost import XGBRegressor

import tradeoff
from tradeoff import Estimator, Polynomial, TradeoffError, fit, select, validate
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.search.profile import varying

rng = np.random.default_rng(0)
x, z, e = rng.uniform(size=200), rng.uniform(size=200), rng.normal(size=200)
X, y = pd.DataFrame({"x": x, "z": z}), 10 * x + z + 0.3 * e
w = np.where(np.arange(200) % 2, 1, 1e-6)
spoilt = y + 100 * (w < 1)
FOLDS, MSE = KFold(3), "neg_mean_squared_error"


def pick(pattern):
    return make_column_transformer(("passthrough", make_column_selector(pattern)))


def scaled(regressor):
    return make_pipeline(StandardScaler(), regressor)


def grid_errors(model, grid):
    return (
        -GridSearchCV(model, grid, cv=FOLDS, scoring=MSE).fit(X, y).cv_results_["mean_test_score"]
    )


def power(powers, A):
    return A ** powers[1000]


POWERS = make_pipeline(FunctionTransformer(), LinearRegression())
FUNC = "functiontransformer__func"


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (make_pipeline(pick("z"), Ridge(0.01)), {"columntransformer": [pick("x"), pick("z")]}),
        (POWERS, {FUNC: [lambda A, k=k: A**k for k in (1, 9)]}),
        (POWERS, {FUNC: [partial(power, np.insert(np.ones(1999), 1000, k)) for k in (1, 9)]}),
    ],
)
def test_candidates_that_print_alike_are_all_scored(model, grid):
    chosen = select(X, y, Estimator(model, grid), cv=FOLDS, outer=2)
    assert chosen.table["cv_mse"].tolist() == pytest.approx(grid_errors(model, grid), rel=0.01)
    assert varying(chosen.table, list(grid)) == list(grid)
    [(name, count)] = chosen.wins.items()
    assert (name[-3:], count) == ("#1)", 2)


def test_a_checkpoint_of_a_pipeline_that_prints_alike_is_refused(tmp_path):
    def run(column):
        model = make_pipeline(pick(column), LinearRegression())
        return select(X, y, model, cv=3, outer=None, checkpoint=tmp_path / "run").table

    pd.testing.assert_frame_equal(run("x"), run("x"))
    with pytest.raises(TradeoffError, match="other settings"):
        run("z")


class AtMedian:
    def split(self, X, y=None, groups=None):
        low = np.asarray(X["x"] < X["x"].median())
        yield np.flatnonzero(low), np.flatnonzero(~low)
        yield np.flatnonzero(~low), np.flatnonzero(low)

    def get_n_splits(self, X=None, y=None, groups=None):
        return 2


def test_a_splitter_reads_the_callers_table():
    model = KNeighborsRegressor()
    expected = -cross_val_score(model, X, y, cv=AtMedian(), scoring=MSE).mean()
    assert validate(X, y, model, cv=AtMedian()).table["cv_mse"][0] == pytest.approx(expected)


@pytest.mark.parametrize("time", [None, z])
def test_a_splitters_rows_match_its_targets_in_outer_folds_and_in_time(time):
    sizes = []

    class Checking:
        def split(self, X, y, groups=None):
            assert np.array_equal(X["x"], y)
            assert time is None or X["z"].is_monotonic_increasing
            sizes.append(len(X))
            yield np.arange(len(X) // 2), np.arange(len(X) // 2, len(X))

    target = np.where(np.arange(200) < 8, np.nan, x)
    select(X, target, "ridge", cv=Checking(), outer=Checking(), time=time)
    assert sizes[:3] == [192, 192, 96]


SHUFFLED = KFold(3, shuffle=True)
NOISY = pd.DataFrame(rng.integers(3, size=(200, 8)))


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (
            make_pipeline(TargetEncoder(target_type="continuous"), LinearRegression()),
            pd.DataFrame({"k": (x * 20).astype(int).astype(str)}),
        ),
        (scaled(RidgeCV(np.logspace(-2, 1, 50), cv=SHUFFLED)), X),
        (make_pipeline(SelectKBest(mutual_info_regression, k=3), Ridge()), NOISY),
        (GridSearchCV(scaled(Ridge()), {"ridge": [RandomForestRegressor(2)]}, cv=2), X),
    ],
)
def test_nested_random_parts_are_seeded_and_the_original_is_untouched(model, table):
    before = fingerprint(model)
    first, second = (validate(table, y.round(), model, cv=3).table["cv_mse"][0] for _ in "12")
    assert first == second
    assert fingerprint(model) == before


@pytest.mark.parametrize("scoring", [None, MSE])
def test_weights_reach_the_scores_of_a_search_over_a_pipeline(scoring):
    search = GridSearchCV(scaled(Ridge()), {"ridge__alpha": [0.001, 1000]}, scoring=scoring)
    found, best = (validate(X, spoilt, m, cv=3, weights=w) for m in (search, scaled(Ridge(0.001))))
    assert found.table["cv_mse"][0] == pytest.approx(best.table["cv_mse"][0])
    assert "unweighted-search" not in [finding.code for finding in found.findings]
    [fitted] = fit(X, spoilt, search, weights=w).details.predictor.regressors
    assert type(fitted.best_estimator_) is type(fitted.estimator) is Pipeline


@pytest.mark.filterwarnings("ignore:The scoring")
def test_a_search_whose_score_takes_no_weights_is_reported():
    search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, scoring=lambda model, X, y: model.score(X, y))
    for result in (validate(X, y, search, cv=2, weights=w), fit(X, y, search, weights=w)):
        assert "unweighted-search" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    "make",
    [
        lambda inner: TransformedTargetRegressor(),
        lambda inner: TransformedTargetRegressor(inner),
        lambda inner: VotingRegressor([("a", inner), ("b", "drop")]),
        lambda inner: StackingRegressor([("a", inner)]),
        lambda inner: scaled(StackingRegressor([("a", inner)], final_estimator=Ridge())),
    ],
)
@pytest.mark.parametrize("inner", [LinearRegression(), scaled(LinearRegression())])
def test_meta_estimators_get_weights(make, inner):
    plain = make(LinearRegression())
    plain = plain[-1] if isinstance(plain, Pipeline) else plain
    expected = plain.fit(X, spoilt, sample_weight=w).predict(X)
    assert fit(X, spoilt, make(inner), weights=w).predict(X) == pytest.approx(expected)


def test_a_member_that_takes_no_weights_is_named():
    with pytest.raises(TradeoffError, match="KNeighborsRegressor cannot be fitted with weights"):
        fit(X, y, VotingRegressor([("a", KNeighborsRegressor())]), weights=w)


def test_a_step_that_takes_one_target_is_fitted_to_each():
    model, both = make_pipeline(SelectKBest(f_regression, k=1), Ridge()), np.c_[y, 5 * z + e]
    expected = np.column_stack([clone(model).fit(X, each).predict(X) for each in both.T])
    assert np.asarray(fit(X, both, model).predict(X)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("families", "names"),
    [
        (
            [KNeighborsRegressor(150), KNeighborsRegressor(3)],
            ["KNeighborsRegressor[n_neighbors=150]", "KNeighborsRegressor[n_neighbors=3]"],
        ),
        ([Polynomial(0), Polynomial(1)], ["polynomial[degree=0]", "polynomial[degree=1]"]),
        ([make_pipeline(pick(c), Ridge()) for c in "zx"], ["Pipeline #1", "Pipeline #2"]),
    ],
)
def test_namesakes_get_names_that_show_which_won(families, names):
    chosen = select(X, y, families, cv=10, outer=10)
    assert chosen.table["family"].tolist() == names
    assert chosen.family == chosen.model.family == chosen.best.name == names[1]
    assert all(name.startswith(names[1]) for name in chosen.wins)
    assert names[1] in str(chosen)


def test_a_name_changes_nothing_else_and_survives_a_gradient_search():
    plain = tradeoff.Spline()
    named = plain.named("mine")
    assert (plain.name, named.name) == ("spline", "mine")
    assert (named, repr(named), fingerprint(named)) == (plain, repr(plain), fingerprint(plain))
    assert select(X, y, named, search="gradient", budget=4, outer=None).family == "mine"


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (CatBoostRegressor(iterations=10, verbose=0), {"depth": [2, 4]}),
        (scaled(CatBoostRegressor(iterations=10, verbose=0)), {"catboostregressor__depth": [2, 4]}),
        (LGBMRegressor(n_estimators=10, verbose=-1, n_jobs=1), {"max_bin": [4, 63]}),
        (XGBRegressor(n_estimators=10, n_jobs=1), {"max_depth": [1, 3]}),
    ],
)
def test_boosting_libraries_score_as_in_a_grid_search(model, grid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = select(X, y, Estimator(model, grid), cv=FOLDS, outer=None).table
    assert not list(tmp_path.iterdir())
    assert table["cv_mse"].tolist() == pytest.approx(grid_errors(model, grid), rel=0.01)


def test_a_misspelt_parameter_is_refused_though_any_keyword_is_taken():
    with pytest.raises(TradeoffError, match="num_leaves"):
        Estimator(LGBMRegressor(), {"num_leafs": [4, 8]})
    with pytest.raises(TradeoffError, match="'depth'"):
        Estimator(CatBoostRegressor(), {"dept": [4, 8]})


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_catboost_takes_a_list_of_categories(wrap):
    table = X.assign(k=np.where(z > 0.5, "a", "b"))
    model = CatBoostRegressor(10, verbose=0, cat_features=["k"], allow_writing_files=False)
    found = fit(table, y, wrap(model), weights=1 + x).predict(table)
    assert found == pytest.approx(model.fit(table, y, sample_weight=1 + x).predict(table))


def test_weights_reach_a_pipeline_inside_a_calibrated_classifier(tmp_path):
    labels = (x > 0.5) ^ (w < 1)  # the light rows say the opposite
    classifier = CalibratedClassifierCV(make_pipeline(StandardScaler(), LinearSVC()), cv=3)
    model = fit(X, labels, classifier, weights=w, loss="log")
    assert np.mean(model.predict(X) == (x > 0.5)) > 0.9
    [fitted] = model.details.predictor.fitted.regressors
    assert {type(each.estimator) for each in fitted.calibrated_classifiers_} == {Pipeline}
    with pytest.raises(TradeoffError, match="KNeighborsClassifier cannot be fitted with weights"):
        fit(X, labels, CalibratedClassifierCV(KNeighborsClassifier()), weights=w, loss="log")


def test_an_ensemble_that_draws_by_weight_needs_no_weighted_member():
    model = fit(X, spoilt, AdaBoostRegressor(KNeighborsRegressor(), n_estimators=1), weights=w)
    assert np.sqrt(np.mean((model.predict(X) - y) ** 2)) < 1.5


@pytest.mark.parametrize("classes", [True, False])
def test_seeding_leaves_a_target_encoders_folds_stratified_for_classes(classes):
    shops = pd.DataFrame({"shop": (7 * x).astype(int).astype(str)})
    last, target = (
        (LogisticRegression(), np.where(e > 1, "yes", "no")) if classes else (LinearRegression(), y)
    )
    pipeline = make_pipeline(TargetEncoder(), last)
    first, second = (fit(shops, target, pipeline).details.predictor for _ in range(2))
    [encoder, _] = (first.fitted if classes else first).regressors[0]
    assert isinstance(encoder.cv, int | (StratifiedKFold if classes else KFold))
    assert np.array_equal(first.predict(shops), second.predict(shops))


@pytest.mark.filterwarnings("ignore:When fitting BaggingRegressor with sample_weight")
def test_bagging_draws_by_weight_for_a_pipeline_that_takes_none():
    x, light = np.linspace(0, 1, 60), np.arange(60) % 2 == 1
    bagged = BaggingRegressor(make_pipeline(StandardScaler(), KNeighborsRegressor(1)))
    model = fit(x, 1.0 * light, bagged, weights=np.where(light, 1e-9, 1))
    assert model.predict(x).max() == 0
