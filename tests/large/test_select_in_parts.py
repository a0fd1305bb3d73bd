import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from warehouse import ROWS, parted, sales

import tradeoff
from tradeoff import (
    Boosting,
    Lasso,
    Neighbors,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    fit,
    on_logs,
    select,
)
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.large import procedure

LINE, TREES = Polynomial(1), Boosting(20, 0.4, 6, 10)


def used(chosen):
    return chosen.to_dict()["rows_used"]


def codes(result):
    return [finding.code for finding in result.findings]


def test_a_line_is_least_squares_on_every_row_with_its_standard_errors():
    frame = sales().assign(w=1 + np.arange(ROWS) % 3)
    frame["a"] += 1_000
    model = select(parted(frame), "y", LINE, weights="w").model
    columns = sm.add_constant(
        pd.get_dummies(frame[["a", "b", "site"]], drop_first=True, dtype=float)
    )
    expected = sm.WLS(frame.y, columns, frame.w).fit()
    np.testing.assert_allclose(model.coefficients, expected.params, rtol=1e-8)
    np.testing.assert_allclose(model.standard_errors, expected.bse, rtol=1e-6)
    assert model.to_dict()["rows"] == ROWS
    assert not model.extrapolated(frame).any()


@pytest.mark.parametrize(
    ("family", "options"),
    [
        (Ridge(3_000), {}),
        (Ridge(alpha_per_row=0.3, intercept="none"), {}),
        (Lasso(0.2, 0.5), {}),
        (Polynomial(3), {"log_y": True}),
        (on_logs(LINE, y=True), {}),
    ],
    ids=str,
)
def test_other_least_squares_equal_a_fit_in_memory(family, options):
    frame = sales()[["a", "y"]] if "on_logs" in repr(family) else sales()
    frame.loc[5, "y"] = np.nan
    chosen = select(parted(frame), "y", family, outer=None, **options)
    expected = fit(frame.drop(columns="y"), frame.y, family, **options)
    np.testing.assert_allclose(chosen.predict(frame), expected.predict(frame), rtol=1e-7)


@pytest.mark.parametrize("monotone", [None, "increasing"])
def test_a_spline_with_the_same_knots_equals_a_fit_in_memory(monotone):
    frame = sales()[["a", "y"]].round({"a": 0})
    family = Spline(df=4, monotone=monotone)
    chosen = select(parted(frame), "y", family, outer=None)
    expected = fit(frame[["a"]], frame.y, family)
    np.testing.assert_allclose(chosen.predict(frame), expected.predict(frame), rtol=1e-7)


def test_an_exact_fit_of_several_targets_keeps_its_digits():
    frame = sales()[["a", "b"]].eval("y = 1e6 + 2 * a - b").eval("z = a * b")
    chosen = select(parted(frame), ["y", "z"], Polynomial(2), outer=None)
    np.testing.assert_allclose(chosen.predict(frame), frame[["y", "z"]], atol=1e-8)
    low, high = (end.compute() for end in chosen.model.interval(parted(frame[:50])))
    assert list(low) == list(high) == ["y", "z"]
    np.testing.assert_allclose([low, high], chosen.model.interval(frame[:50]), atol=1e-12)


def test_the_effects_of_many_levels_do_not_give_their_rows_away():
    rng = np.random.default_rng(0)
    effects = rng.normal(size=600)

    def rows(count):
        level = rng.integers(600, size=count)
        return pd.DataFrame(
            {"shop": [f"s{k}" for k in level], "y": effects[level] + rng.normal(size=count)}
        )

    frame, fresh = rows(3_600), rows(20_000)
    chosen = select(parted(frame), "y", Ridge(1))
    assert chosen.model.details.encoder.has_effects
    assert (used(chosen)["fitted"], "sparse-levels" in codes(chosen)) == (3_600, True)
    predicted = chosen.predict(fresh)
    assert np.polyfit(predicted, fresh.y, 1)[0] == pytest.approx(1, abs=0.1)


def test_a_category_that_the_sample_lacks_is_reported():
    frame = sales()
    frame.loc[:11, "site"] = [f"pop-up {k}" for k in range(12)]
    assert "Outside the sample, 'site' had" in str(select(parted(frame), "y", LINE))


def test_the_error_is_that_of_the_final_model_on_rows_it_never_saw():
    chosen, fresh = select(parted(sales()), "y", Neighbors(1)), sales(20_000, seed=1)
    rows = used(chosen)
    assert rows["fitted"] == rows["tested_fit"] == pytest.approx(2_400, abs=150)
    assert rows["chosen"] == pytest.approx(600, abs=80)
    actual = np.mean((chosen.predict(fresh) - fresh.y) ** 2)
    assert chosen.mse.value == pytest.approx(actual, rel=0.15)
    words = " ".join(str(chosen).split())
    assert f"fitted to {rows['fitted']:,}, as many as the effort allows" in words
    assert "Using all the rows would lower the RMSE by" in words

    diagnosis = chosen.diagnose()
    assert diagnosis.risk == chosen.error
    parts = diagnosis.bias2.value + diagnosis.variance.value + diagnosis.noise.value
    assert parts == pytest.approx(chosen.error.value)
    assert diagnosis.shares["noise"].value == pytest.approx(1 / actual, abs=0.15)
    assert diagnosis.to_dict()["rows"] == pytest.approx(rows["fitted"], rel=0.15)
    assert rows["rest_gain"]["value"] == pytest.approx(1 - diagnosis.forecast(5).value ** 0.5)
    with pytest.raises(TradeoffError, match="sampled"):
        chosen.out_of_fold  # noqa: B018


def test_the_split_is_that_of_the_fit_to_every_row():
    """The sample's variance is 19/600, and the tested fit's 19/2,400."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 18))).add_prefix("x")
    found = select(parted(frame.assign(y=frame.x0 + rng.normal(size=ROWS))), "y", LINE).diagnose()
    assert found.variance.value == pytest.approx(19 / ROWS, rel=0.8)
    assert (found.verdict, found.to_dict()["rows"]) == ("noise", ROWS)


@pytest.mark.parametrize(("column", "code"), [("a", "not-every-row"), ("y", "heavy-tails")])
def test_a_wild_cell_outside_the_pool_is_not_passed_over(column, code):
    frame = sales()
    frame.loc[11, column] = 300
    chosen, fresh = select(parted(frame), "y", LINE), sales(seed=1)
    assert code in codes(chosen)
    assert "effort" not in str(chosen)
    assert np.std(chosen.predict(fresh) - fresh.y) < chosen.rmse.high


def test_the_default_answer_does_not_depend_on_the_order_of_the_rows():
    frame = sales()
    one = select(parted(frame), "y", effort="quick")
    other = select(parted(frame.sample(frac=1, random_state=0), 3), "y", effort="quick")
    assert (one.params, one.error) == (other.params, other.error)
    np.testing.assert_allclose(one.predict(frame), other.predict(frame), rtol=1e-9)
    assert one.rmse.value < 1.15


def test_a_small_table_gives_what_it_does_in_memory():
    frame = sales(500)
    frame.loc[3, "y"] = np.nan
    table = parted(frame)
    expected = select(frame.drop(columns="y"), frame.y, "ridge")
    assert select(table, table["y"], "ridge").to_dict() == expected.to_dict()


@pytest.mark.parametrize("count", [12, 1_500])
def test_the_error_is_that_on_new_groups(count):
    rng = np.random.default_rng(0)
    group = np.arange(ROWS) % count
    mark, effect = rng.normal(size=(2, count))
    frame = pd.DataFrame(
        {"g": group, "x": mark[group] + rng.normal(0, 1e-7, ROWS), "y": effect[group]}
    )
    chosen = select(parted(frame), "y", Neighbors(1), groups="g")
    assert chosen.rmse.value > 0.8  # it would be 0 if a group were on both sides
    assert (used(chosen)["tested_fit"] is None) == (count == 12)
    assert chosen.to_dict()["features"] == ["x"]


def test_the_latest_rows_test_the_model_and_are_then_fitted():
    frame = sales().assign(day=pd.date_range("2020", periods=ROWS, freq="h"))
    frame = frame.sample(frac=1, random_state=0)
    chosen = select(parted(frame), "y", TREES, time="day")
    assert chosen.rmse.value > 1.25  # trees cannot follow `a` as it rises
    latest = frame[frame.a > 3.5]
    assert np.std(chosen.predict(latest) - latest.y) < 1.2
    assert used(chosen)["rest_gain"] is None
    assert chosen.diagnose().to_dict()["baselines"] is None


def test_a_splitter_sees_the_rows_in_their_order():
    chosen = select(parted(sales()), "y", TREES, outer=TimeSeriesSplit(3))
    assert chosen.rmse.value > 1.8
    assert chosen.diagnose().to_dict()["rows"] == used(chosen)["fitted"]
    assert "outer folds of the first sample" in " ".join(str(chosen).split())


def test_rare_classes_keep_their_true_probabilities(tmp_path):
    frame, rng = sales(), np.random.default_rng(1)
    truth = 1 / (1 + np.exp(5.5 - frame.b))
    frame["y"] = np.where(rng.uniform(size=ROWS) < truth, "fraud", "fine")
    table = parted(frame)
    chosen = select(table, "y", LINE).with_costs({"fraud": 20})
    share = np.mean(frame.y == "fraud")
    assert used(chosen)["rare"] == ["fraud"]
    assert chosen.model.predict_proba(table)["fraud"].mean().compute() == pytest.approx(
        share, rel=0.2
    )
    assert chosen.to_dict()["baseline_accuracy"] == pytest.approx(1 - share, abs=0.002)
    assert not chosen.to_dict()["weighted"]
    table.assign(predicted=chosen.predict(table)).to_parquet(tmp_path / "predicted")
    assert pd.read_parquet(tmp_path / "predicted").predicted.tolist() == list(chosen.predict(frame))
    chosen.model.save(tmp_path / "m")
    check = tradeoff.load(tmp_path / "m").check(table, "y")  # and it asks for no weights
    assert check.verdict == "keep"
    in_memory = chosen.model.check(frame, frame.y)
    assert check.error.value == pytest.approx(in_memory.error.value, rel=0.1)


def test_counts_with_an_exposure():
    frame, rng = sales(), np.random.default_rng(1)
    frame["years"] = rng.uniform(0.5, 3, ROWS)
    frame["y"] = rng.poisson(frame.years * np.exp(0.5 * frame.b))
    table = parted(frame)
    model = select(table, "y", LINE, loss="poisson", exposure="years").model
    assert model.coefficients["b"] == pytest.approx(0.5, abs=0.05)
    expected = model.predict(frame, exposure=2 * frame.years)
    np.testing.assert_allclose(model.predict(table, exposure=2 * table.years).compute(), expected)
    assert model.check(table, "y", exposure="years").verdict == "keep"


def test_a_weighting_rule_and_the_users_own_estimator_are_fitted_to_the_pool():
    own = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), LinearRegression())
    for family, options in (LINE, {"weights": "1/y^2"}), (own, {}):
        chosen = select(parted(sales()), "y", family, effort="quick", **options)
        assert used(chosen)["fitted"] < 1_000
        assert chosen.importance.index[0] == "a"


def test_a_logarithm_that_some_row_lacks_does_not_end_the_default(monkeypatch):
    """The row is outside the pool, or in it but outside the sample."""
    family, frame = on_logs(LINE, y=True), sales()[["a", "y"]]
    spoilt = {row: parted(frame.assign(y=frame.y.mask(frame.index == row, -1))) for row in (4, 2)}
    with pytest.raises(TradeoffError, match=r"In partition 0: A logarithm needs .* in row 5\b"):
        select(spoilt[4], "y", family)
    plan = Plan([family, Polynomial(0)], outer=5, default=True)
    monkeypatch.setattr(procedure, "with_defaults", lambda *_: plan)
    assert "not-every-row" in codes(select(spoilt[4], "y"))
    assert select(spoilt[2], "y").family == "polynomial"


def test_a_row_counter_is_left_out_and_findings_name_the_tables_rows(tmp_path):
    frame = sales().assign(row=np.arange(ROWS))
    frame.loc[frame.index >= 11_990, "y"] += 500
    chosen = select(parted(frame), "y", LINE)
    assert "column-dropped" in codes(chosen)
    named = [row for finding in chosen.findings for row in finding.rows]
    assert all(row > 11_990 for row in named)
    chosen.report(tmp_path / "r.html", diagnose=False)
    assert "Of 12,000 rows, it was chosen on" in (tmp_path / "r.html").read_text("utf-8")
    assert json.dumps(chosen.to_dict())
    frame.loc[6_000:, "b"] = np.inf
    with pytest.raises(TradeoffError, match=r"infinite in row (1\d|[6-9]),\d{3}"):
        select(parted(frame), "y", LINE)


def test_predictions_are_lazy_and_keep_the_index():
    frame = sales()
    model, table = (
        select(frame.drop(columns="y"), frame.y, LINE).model,
        parted(frame).query("b > 0"),
    )
    expected = frame.query("b > 0")
    predicted = model.predict(table).compute()
    assert (predicted.name, predicted.index.tolist()) == ("y", expected.index.tolist())
    np.testing.assert_allclose(predicted, model.predict(expected))
    ends = [end.compute() for end in model.interval(table, 0.8)]
    np.testing.assert_allclose(ends, model.interval(expected, 0.8))
    with pytest.raises(TradeoffError, match="'b'"):
        model.predict(table.drop(columns="b"))


def test_a_check_finds_a_change_in_the_last_partition():
    model, later = select(parted(sales()), "y", LINE).model, sales(seed=1)
    assert model.check(parted(later), "y").verdict == "keep"
    later.loc[10_000:, "y"] += 4
    check = model.check(parted(later), "y")
    assert (check.verdict, "sampled" in codes(check)) == ("refit", True)
    assert model.check(parted(later.assign(b=later.b + 1))).shift.index[0] == "b"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda table: select(table, "price"), "'price' is not in X"),
        (lambda table: select(table, np.zeros(ROWS)), "y is the name of one of its columns"),
        (lambda table: select(table, None), "y is the name of one of its columns"),
        (lambda table: select(table, "y", groups="y"), "groups is one column other than y"),
        (lambda table: select(table, "y", cv=[([0], [1])]), "Index pairs"),
        (lambda table: select(table, "y", outer=1), "no way to split"),
        (lambda table: select(table[table.a < 0], "y"), "no rows"),
        (lambda table: select(table.assign(y=np.nan), "y"), "None of the 12,000 rows"),
        (lambda table: fit(table, table.y, LINE), "X is on Dask"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(TradeoffError, match=words):
        call(parted(sales()))
