import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import EXAMPLES, codes, plane, public
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tradeoff import Polynomial, Ridge, Spline, TradeoffError, fit, select, validate


@pytest.fixture
def penguins():
    table = pd.read_csv(EXAMPLES / "penguins.csv")
    return table, table.pop("body_mass_g")


@pytest.mark.parametrize(
    "container", [np.asfortranarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame]
)
def test_every_container_gives_the_same_errors(container):
    Z, y = plane()
    assert_allclose(
        validate(container(Z), pl.Series(y), Ridge()).table, validate(Z, y, Ridge()).table
    )


def test_a_mixed_table_reads_the_same_from_polars_and_from_lists(penguins):
    X, y = penguins
    expected = fit(X, y, Ridge(1)).predict(X)
    for other in (pl.from_pandas(X), X.to_numpy().tolist(), X.convert_dtypes()):
        assert_allclose(fit(other, y, Ridge(1)).predict(other), expected)


def test_a_column_target_gives_the_numbers_of_a_flat_one():
    Z, y = plane()
    flat, column = select(Z, y, Ridge()), select(Z, y[:, None], Ridge())
    assert column.mse == flat.mse
    assert_array_equal(column.model.predict(Z), flat.model.predict(Z)[:, None])


def test_categories_booleans_and_dates_are_fitted_exactly():
    rng = np.random.default_rng(0)
    days, kind, flag = rng.integers(0, 99, 40), rng.choice(list("abc"), 40), rng.random(40) < 0.5
    dates = pd.Timestamp("1970-01-01") + pd.to_timedelta(days, unit="D")
    X = pd.DataFrame({"day": dates, "kind": kind, "flag": flag})
    y = 1 + 0.5 * days + 2 * (kind == "b") - (kind == "c") + 3 * flag
    expected = {"intercept": 1, "day": 0.5, "kind=b": 2, "kind=c": -1, "flag": 3}
    for family in (Ridge(0), Polynomial(1)):
        model = fit(X, y, family)
        assert model.coefficients.to_dict() == pytest.approx(expected)
        assert codes(model) == []
    assert_allclose(fit(X, y, Spline(4)).predict(X[["flag", "kind", "day"]]), y)


def test_an_empty_cell_is_filled_and_marked():
    x = np.array([1, 2, np.nan, 4, 5, np.nan, 7])
    model = fit(x, np.nan_to_num(2 * x, nan=100), Ridge(0))
    assert_allclose(model.predict([3, np.nan]), [6, 100])
    assert codes(model) == ["cells-filled"]


def test_an_unseen_category_gets_the_average_of_the_seen():
    model = fit(list("aabbbbcc"), [1, 1, 2, 2, 2, 2, 7, 7], Ridge(0))
    assert_allclose(model.predict(["c", "new", None]), [7, 3, 3])


def test_rows_with_no_target_are_dropped_and_keep_their_place(penguins):
    chosen = select(*penguins, Ridge())
    assert "rows-dropped" in codes(chosen)
    assert_array_equal(np.isnan(chosen.out_of_fold), penguins[1].isna())


def test_identifiers_are_left_out_and_row_numbers_stay():
    Z, y = plane()
    X = pd.DataFrame({"n": np.arange(30), "z": Z[:, 0], "code": [f"s{i}" for i in range(30)]})
    chosen = select(X, y, Ridge())
    messages = {finding.code: finding.message for finding in chosen.findings}
    assert "'code'" in messages["column-dropped"]
    assert "'n'" in messages["possible-leak"]
    assert list(chosen.model.coefficients.index) == ["intercept", "n", "z"]


def test_a_transform_of_the_target_is_named_as_a_leak():
    wage = public("ISLR", "Wage")
    y = wage.pop("wage")
    leaks = [f for f in validate(wage, y, Ridge(1)).findings if f.code == "possible-leak"]
    assert len(leaks) == 1
    assert "'logwage'" in leaks[0].message


def test_copied_rows_are_counted_unless_groups_hold_them_together():
    Z, y = plane()
    rows = np.r_[:30, :7]
    [finding] = validate(Z[rows], y[rows], Ridge(1)).findings
    assert (finding.code, "7 rows" in finding.message) == ("duplicate-rows", True)
    assert codes(validate(Z[rows], y[rows], Ridge(1), groups=rows)) == []


def test_rows_of_weight_zero_are_no_rows():
    Z, y = plane()
    X, corrupt = np.vstack([[[np.inf, 1e9, 0]] * 5, Z]), np.append([1e12, np.inf, 0, 0, 0], y)
    weighted, dropped = select(X, corrupt, weights=np.arange(35) >= 5), select(Z, y)
    assert weighted.mse.value == pytest.approx(dropped.mse.value)
    assert_allclose(weighted.table.cv_mse, dropped.table.cv_mse)


def test_the_scale_of_the_weights_changes_no_error():
    Z, y = plane()
    w = np.linspace(1, 3, 30)
    small, large = (validate(Z, y, Ridge(), cv="gcv", weights=w * k).table for k in (1, 1e6))
    assert_allclose(large[["edf", "cv_mse", "cv_se"]], small[["edf", "cv_mse", "cv_se"]])


def test_the_callers_arrays_are_neither_changed_nor_kept():
    Z, y = plane()
    chosen = select(Z, y, Ridge(0), weights=np.full(30, 2.0))
    assert_array_equal(Z, plane()[0])
    assert_array_equal(y, plane()[1])
    Z[:], y[:] = 0, 0
    assert_allclose(chosen.model.coefficients, fit(*plane(), Ridge(0)).coefficients)


X5, Y5 = np.arange(5.0), np.array([1.0, 3, 2, 5, 4])


@pytest.mark.parametrize(
    ("X", "y", "options", "cause"),
    [
        (X5, Y5[:4], {}, "5 rows but y has 4"),
        ([1, 2, np.inf, 4, 5], Y5, {}, "infinite in row 3"),
        (X5, [1, 2, np.inf, 4, 5], {}, "infinite in row 3"),
        (X5 * 1e200, Y5, {}, "Change its units"),
        (X5 * 1e-200, Y5, {}, "Change its units"),
        (X5, list("abcde"), {}, "5 different values in 5 rows"),
        (X5, list("abcde"), {"loss": "squared"}, "'a' in row 1"),
        (X5 * 1j, Y5, {}, "complex"),
        (X5, [np.nan] * 5, {}, "0 rows of 5"),
        ([], [], {}, "no rows"),
        (None, Y5, {}, "single NoneType"),
        ([[1, 2], [3]], [1, 2], {}, "one length"),
        (np.ones((5, 2, 2)), Y5, {}, "3 dimensions"),
        (list("abcde"), Y5, {}, "No column of X can serve"),
        (pd.DataFrame(np.eye(5)[:, :2], columns=["a", "a"]), Y5, {}, "named 'a'"),
        ([*map(str, range(19)), "n.d."], range(20), {}, "'n.d.' in row 20"),
        (pd.Series(X5, [*"abcde"]), pd.Series(Y5, [*"edcba"]), {}, "different orders"),
        (X5, Y5, {"weights": [1, 1, -1, 1, 1]}, "zero or more"),
        (X5, Y5, {"groups": [1, 1, None, 2, 2]}, "first in row 3"),
        (X5, Y5, {"groups": "subject"}, "not a name"),
        (X5, Y5, {"time": ["x"] * 5}, "should hold dates"),
        (X5[:2], Y5[:2], {}, "too few"),
        (X5, Y5, {"rule": "mini"}, "Did you mean 'min'"),
        (X5, Y5, {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_names_its_cause(X, y, options, cause):
    with pytest.raises(TradeoffError, match=cause):
        select(X, y, **options)


def test_degenerate_tables_give_the_mean():
    Z, y = plane()
    constant = select(Z, np.full(30, 0.1))
    assert (constant.mse.value, codes(constant)[0]) == (0, "no-signal")
    assert_allclose(select(np.full(30, 0.1), y).model.predict([0.1, 7]), y.mean())
    assert_allclose(fit([0, 1], [1, 3], Polynomial(1)).predict([2]), 5)


def test_a_constant_column_changes_no_error():
    Z, y = plane()
    padded = np.column_stack([Z, np.full(30, 0.1)])
    for family in (Ridge([0, 1]), Polynomial([1, 2], [0, 1]), Spline(3)):
        assert_allclose(validate(padded, y, family).table, validate(Z, y, family).table, rtol=1e-7)


def test_dates_written_as_iso_text_are_a_feature():
    days = pd.date_range("2020-01-01", periods=30).strftime("%Y-%m-%d")
    assert_allclose(fit(days, np.arange(30), Ridge(0)).predict(["2020-02-10"]), 40)


def test_a_sorted_frame_beside_an_unsorted_target_is_reported():
    Z, y = plane()
    assert codes(fit(pd.DataFrame(Z).sort_values(0), pd.Series(y), Ridge(1))) == ["index-order"]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_an_estimator_gets_new_rows_in_the_form_it_was_trained_on(penguins, library):
    if library is not pd.DataFrame:
        pytest.importorskip("sklearn", "1.9", reason="older ones cannot select columns of Polars 2")
    X, y = penguins[0][["sex", "year"]], penguins[1]
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["sex"]))
    model = fit(library(X), y, make_pipeline(encode, LinearRegression()))
    expected = y.groupby(X.sex.fillna("")).transform("mean")
    for other in (X, pl.from_pandas(X), X.convert_dtypes(), X.assign(sex=X.sex.str.upper())):
        assert_allclose(model.predict(other), expected)
    assert_allclose(model.predict({"sex": np.nan, "year": 2007}), expected[3])


def test_a_row_taken_from_a_frame_is_one_row(penguins):
    X, y = penguins
    model = fit(X, y, Ridge(1))
    assert_allclose([model.predict(X.iloc[row])[0] for row in range(5)], model.predict(X.head()))


def test_repeated_dates_as_text_are_dates_too():
    X = pd.DataFrame({"day": ["2020-01-01", "2020-01-02", "2020-01-03"] * 5})
    model = fit(X, [0, 1, 2] * 5, Polynomial(1))
    assert model.predict({"day": ["2020-01-11"]}) == pytest.approx([10])


def test_a_null_timestamp_of_a_database_does_not_stop_the_fit():
    stamps = ["2022-01-01 10:00:00", "2022-01-02 10:00:00", "0000-00-00 00:00:00"] * 10
    assert "dates-as-text" in codes(fit(pd.DataFrame({"at": stamps}), np.arange(30.0), Ridge(1)))
