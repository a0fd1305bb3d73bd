import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, sine
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tradeoff import AutoRegressor, Ridge, select, validate

CANNOT_APPLY = {
    "check_sample_weight_equivalence_on_dense_data": (
        "A weight of 2 is not two rows: the copies could fall on both sides of a split."
    ),
}


@parametrize_with_checks([AutoRegressor(Ridge())], expected_failed_checks=lambda _: CANNOT_APPLY)
def test_scikit_learns_checks(estimator, check):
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
