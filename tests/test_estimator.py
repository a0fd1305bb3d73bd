import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, sine
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tradeoff import AutoClassifier, AutoRegressor, Ridge, select, validate


@parametrize_with_checks([AutoRegressor(Ridge()), AutoClassifier(Ridge(1))])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it the array API check skips itself
    check(estimator)


def test_it_works_in_a_pipeline_under_cross_validation():
    x, y = sine(90)
    pipeline = make_pipeline(StandardScaler(), AutoRegressor())
    assert (
        cross_val_score(pipeline, x[:, None], y, cv=KFold(2, shuffle=True, random_state=0)).min()
        > 0.5
    )


def test_a_frame_keeps_its_categories():
    table = pd.read_csv(EXAMPLES / "penguins.csv").dropna(subset="body_mass_g")
    y = table.pop("body_mass_g")
    expected = select(table, y, Ridge(), outer=None).model.predict(table)
    assert np.array_equal(AutoRegressor(Ridge()).fit(table, y).predict(table), expected)


def test_a_result_in_a_notebook_keeps_names_as_text():
    x, y = sine()
    assert "&lt;b&gt;" in select(x, pd.Series(y, name="<b>"), Ridge())._repr_html_()
    assert validate(x, y, Ridge()).plot()._repr_png_().startswith(b"\x89PNG")


def test_a_series_keeps_its_name_and_its_index_is_checked():
    X = pd.DataFrame({"x": range(20)}, index=[f"r{k}" for k in range(20)])
    y = (2.0 * X.x).rename("mass")
    assert AutoRegressor("ridge").fit(X, y).selection_.to_dict()["targets"] == ["mass"]
    with pytest.raises(ValueError, match="different orders"):
        AutoRegressor("ridge").fit(X, y.sample(frac=1, random_state=0))


def test_the_classifier_takes_numbers_for_classes_and_keeps_their_type():
    x, y = sine()
    X, y = x[:, None], np.where(y > 0, 10, 9)
    auto, plain = AutoClassifier(LogisticRegression()).fit(X, y), LogisticRegression().fit(X, y)
    assert auto.classes_.tolist() == [9, 10]
    assert np.allclose(auto.predict_proba(X), plain.predict_proba(X))
    assert auto.score(X, y) == plain.score(X, y)


def test_the_regressor_takes_a_loss_and_an_exposure():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(80, 1)), rng.uniform(1, 5, 80)
    y = rng.poisson(years * np.exp(X[:, 0]))
    auto = AutoRegressor(PoissonRegressor(), loss="poisson").fit(X, y, exposure=years)
    rates = PoissonRegressor().fit(X, y / years, sample_weight=years).predict(X)
    assert np.allclose(auto.predict(X, exposure=years), rates * years)
    with pytest.raises(ValueError, match="Use AutoClassifier"):
        AutoRegressor(loss="log").fit(X, y)


@pytest.mark.parametrize(
    "labels",
    [
        [" <=50K", " >50K"],
        ["no ", "yes"],
        ["cafe\u0301", "ｔｅａ"],
        ["b", " z"],
        np.array(["2020-01-01", "2021-01-01"], "M8[s]"),
    ],
)
def test_labels_come_back_as_given(labels):
    X, y = np.arange(40.0)[:, None], np.repeat(labels, 20)
    auto = AutoClassifier("ridge").fit(X, y)
    assert (list(auto.classes_), auto.score(X, y)) == (sorted(labels), 1)
