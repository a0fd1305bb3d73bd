"""The default for one feature, and the error of a small designed experiment."""

import numpy as np
import pytest
from samples import public

from tradeoff import Curve, Polynomial, TradeoffError, fit, load, select, validate
from tradeoff.data.intake import intake
from tradeoff.data.splits import standards

DILUTIONS = 0.1 * 2.0 ** np.arange(8)


def dnase(run):
    table = public("datasets", "DNase").query("Run == @run")
    return table[["conc"]], table.density


def designed(levels, counts):
    x = np.random.default_rng(0).permutation(np.repeat(levels, counts))
    return x, intake(x, np.sqrt(x))[0]


@pytest.mark.parametrize("run", [1, 7])
def test_an_assay_gets_a_named_curve_and_about_its_leave_one_out_error(run):
    X, y = dnase(run)
    chosen = select(X, y)
    left_out = validate(X, y, Curve("4pl"), cv="loo").table.cv_mse.iloc[0] ** 0.5
    assert chosen.family in ("4pl", "michaelis-menten")
    assert chosen.rmse.value == pytest.approx(left_out, rel=0.2)
    assert chosen.predict(X) == pytest.approx(fit(X, y, Curve(chosen.family)).predict(X))
    assert "within the measured range of 'conc'" in " ".join(str(chosen).split())
    assert not chosen.findings


def test_the_error_of_standards_does_not_hang_on_the_seed():
    errors = {select(*dnase(1), Polynomial(), seed=seed).rmse.value for seed in range(4)}
    assert len(errors) == 1
    assert errors.pop() < 0.1


@pytest.mark.parametrize("counts", [2, 3, 12, [1, 2, 2, 2, 2, 2, 2, 1], [2, 1, 3, 2, 1, 2, 2, 6]])
@pytest.mark.parametrize("levels", [DILUTIONS, np.arange(8.0)])
def test_no_split_of_standards_extrapolates_or_tests_a_row_twice(levels, counts):
    x, data = designed(levels, counts)
    lone_ends = sum(np.sum(x == end) == 1 for end in levels[[0, -1]])
    for folds in standards.across_replicates(data, 5), standards.for_choosing(data):
        tested = np.concatenate(folds.tests)
        assert len(set(tested)) == len(tested) == len(x) - lone_ends
        for fold, test in enumerate(folds.tests):
            assert np.ptp(x[folds.train(fold)]) == np.ptp(x)
            assert not np.isin(test, folds.train(fold)).any()


def test_dilutions_are_compared_between_their_levels():
    x = np.repeat(DILUTIONS, 2)
    y = np.sqrt(x) + np.random.default_rng(0).normal(0, 0.05, len(x))
    held = [x == level for level in DILUTIONS[1:-1]]
    held += [np.isin(np.arange(16), pair) for pair in ([0, 14], [1, 15])]
    misses = [np.polyval(np.polyfit(x[~out], y[~out], 2), x[out]) - y[out] for out in held]
    error = validate(x, y, Polynomial(2)).table.cv_mse.iloc[0]
    assert error == pytest.approx(np.mean(np.concatenate(misses) ** 2))


@pytest.mark.parametrize(("levels", "counts"), [(DILUTIONS, 1), (DILUTIONS, 30), ([1, 2], 5)])
def test_othepublics_are_no_standards(levels, counts):
    assert not standards.are_standards(designed(levels, counts)[1])


def test_a_vapour_pressure_is_never_negative_and_has_the_right_magnitude():
    table = public("datasets", "pressure")
    chosen = select(table[["temperature"]], table.pressure, outer=None)
    ratios = chosen.predict(table[["temperature"]]) / table.pressure
    assert ratios.between(0.8, 1.25).all()
    assert "too little to prefer" not in str(chosen)


def test_allometry_gets_a_line_on_log_axes_which_can_be_saved(tmp_path):
    table = public("MASS", "mammals")
    chosen = select(table[["body"]], table.brain, outer=None)
    line = np.polyfit(np.log(table.body), np.log(table.brain), 1)
    chosen.model.save(tmp_path / "brains.tradeoff")
    predicted = load(tmp_path / "brains.tradeoff").predict(table[["body"]])
    assert predicted == pytest.approx(np.exp(np.polyval(line, np.log(table.body))))


def test_a_line_on_log_axes_has_an_even_band_and_no_wild_cell():
    table = public("MASS", "mammals")
    chosen = select(table[["body"]], table.brain)
    low, high = chosen.model.interval(table[["body"]])
    assert 0.85 < table.brain.between(low, high).mean() < 0.97
    assert (high / low).max() < 30
    assert chosen.to_dict()["wild_cell"] is None


def test_a_wide_calibration_keeps_its_line_though_that_dips_below_zero():
    x = np.repeat([0.1, 0.5, 2, 10, 50, 200, 1000], 2)
    y = np.maximum(x - 0.4 + np.random.default_rng(1).normal(0, 0.1, len(x)), 0.01)
    chosen = select(x, y, outer=None)
    assert (chosen.family, chosen.params) == ("polynomial", {"degree": 1})
    assert chosen.predict([0.1]) < 0


def test_a_named_curve_comes_before_a_polynomial_that_is_no_better():
    table = public("datasets", "Puromycin").query("state == 'treated'")
    chosen = select(table[["conc"]], table.rate, outer=None)
    assert chosen.model.coefficients.to_dict() == pytest.approx(
        {"vmax": 212.684, "km": 0.0641213}, rel=1e-5
    )


def test_a_line_that_is_as_good_comes_before_a_named_curve():
    table = public("datasets", "cars")
    chosen = select(table[["speed"]], table.dist, outer=None)
    assert chosen.table.groupby("family").cv_mse.min().idxmin() != "polynomial"
    assert (chosen.family, chosen.params) == ("polynomial", {"degree": 1})


SINGLES = 0.5 * 2.0 ** np.arange(6), np.array([0.13, 0.25, 0.58, 1.12, 1.61, 1.88])


@pytest.mark.parametrize(("count", "replicates"), [(5, 1), (6, 1), (4, 2)])
def test_one_curve_on_few_standards_is_tested_by_plain_refits(count, replicates):
    x, y = (np.repeat(each[-count:], replicates) for each in SINGLES)
    y = y + 0.01 * (-1) ** np.arange(len(y))
    chosen = select(x, y, Curve("4pl"), outer=len(x))
    refits = [
        fit(np.delete(x, row), np.delete(y, row), Curve("4pl")).predict(x[[row]])[0]
        for row in range(len(x))
    ]
    assert chosen.out_of_fold == pytest.approx(refits, rel=1e-6)
    assert select(x, y, Curve("4pl")).rmse.value < y.std() / 2


def test_too_few_standards_are_refused_with_the_true_count():
    x, y = SINGLES
    with pytest.raises(TradeoffError, match="4pl: with some rows held out to test it, it has 4"):
        select(x[:4], y[:4], "4pl")
    with pytest.raises(TradeoffError, match="5pl: it has 5 parameters and only 4 rows"):
        select(x[:4], y[:4], "5pl")
    with pytest.raises(TradeoffError, match=r"an outer fold.*--outer none"):
        select(x, y, ["4pl", "5pl"])
    assert select(x, y, ["4pl", "5pl"], outer=None).family in ("4pl", "5pl")


def messages(result, code):
    return " ".join(each.message for each in result.findings if each.code == code)


def test_extrapolating_to_single_standards_is_not_called_a_lack_of_signal():
    x, y = np.array([0.34, 0.69, 1.38, 5.5, 11, 22]), np.array([4.5, 9.5, 18, 69, 97, 116])
    chosen = select(x, y, Polynomial(3), outer=6)
    inner = np.sqrt(np.mean((chosen.out_of_fold - y)[1:-1] ** 2))
    assert chosen.rmse.value > y.std()
    assert not messages(chosen, "no-signal")
    assert f"Between them, the RMSE is {inner:.3g}" in messages(chosen, "few-rows")
    noise = select(x, [3, -2, 1, 0, -3, 2], Polynomial(3), outer=6)
    assert "may not suit it" in messages(noise, "no-signal")
    assert "Between" not in messages(noise, "few-rows")


def test_three_standards_are_told_to_name_their_curve():
    chosen = select([0.1, 0.5, 0.9], [0.086, 0.446, 0.782])
    assert "--degree 1" in messages(chosen, "few-rows")
    assert not messages(chosen, "no-signal")


def test_what_an_assay_loses_to_an_empty_dose_or_a_weight_of_0_is_said():
    X, y = dnase(1)
    gap = X.conc.mask(np.arange(len(y)) == 3)
    assert "named curves" in messages(select(gap, y, outer=None), "family-skipped")
    weighed = select(X, y, Curve("4pl"), weights=np.arange(len(y)))
    assert messages(weighed, "rows-dropped") == "Left out 1 row with a weight of 0."
    assert "Weighted RMSE" in str(weighed)


def test_parameters_come_with_what_they_assume():
    x, y = SINGLES
    assert "log(a*x^b)" in messages(fit(x, 99 * y, Curve("a*x^b"), log_y=True), "log-scale")
    assert "too small" in str(fit(x, 100 * y, Curve("power"), loss="poisson"))
    assert "too small" not in str(fit(x, 100 * y, Curve("power"), loss="gamma"))


def test_a_line_through_the_origin_prints_its_slope():
    x, y = SINGLES
    [row] = select(x, y, Polynomial(1, intercept="none")).to_dict()["parameters"]
    assert row["value"] == pytest.approx(x @ y / (x @ x))
    assert select(x, y, Polynomial(0)).to_dict()["formula"] is None


def test_subjects_whose_rounded_readings_agree_are_no_copies():
    table = public("datasets", "Indometh")
    chosen = select(table.time, table.conc, Polynomial(1), groups=table.Subject)
    assert not messages(chosen, "duplicate-rows")
    x = np.random.default_rng(0).random(30)[np.arange(40) % 30]
    assert "10 rows" in messages(select(x, x**2, Polynomial(1)), "duplicate-rows")


@pytest.mark.parametrize("options", [{"loss": "poisson"}, {"loss": "gamma", "log_x": True}])
def test_a_dilution_series_has_a_log_axis_under_any_loss(options):
    X, y = dnase(1)
    chosen = select(X, 100 * y, Polynomial(1), **options)
    [axes] = chosen.plot("fit").axes
    assert axes.get_xscale() == "log"
    x, curve = max(axes.lines, key=lambda line: len(line.get_xdata())).get_data()
    assert curve == pytest.approx(chosen.predict(x))


def test_counts_that_saturate_get_a_named_curve():
    x = np.repeat(DILUTIONS, 3)
    y = np.random.default_rng(0).poisson(400 * x / (1 + x))
    assert select(x, y, loss="poisson", outer=None).family == "michaelis-menten"
