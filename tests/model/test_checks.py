"""The checks of a calibration, against statsmodels, SciPy and plain refits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from samples import codes, public
from scipy import optimize, stats

import tradeoff
from tradeoff import Curve, Neighbors, Polynomial, Ridge, Spline, TradeoffError, fit, select

DOSES = np.repeat([0.0, 1, 2, 5, 10, 20, 50], 3)


def line(seed=0, x=DOSES):
    return pd.DataFrame({"x": x, "y": 1 + 2 * x + np.random.default_rng(seed).normal(size=len(x))})


def assay():
    table = public("datasets", "DNase").query("Run == 1")
    return table.conc, table.density


def checks(model):
    return model.to_dict()["checks"]


@pytest.mark.parametrize("weighted", [False, True])
def test_lack_of_fit_is_the_anova_against_a_mean_for_each_level(weighted):
    table = line().drop([4, 9, 10]).assign(y=lambda t: t.y + 0.002 * t.x**2)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(table)) if weighted else None
    small, full = (
        smf.wls(formula, table, weights=weights if weighted else 1).fit()
        for formula in ("y ~ x", "y ~ C(x)")
    )
    expected = sm.stats.anova_lm(small, full).iloc[1]
    found = checks(fit(table.x, table.y, Polynomial(1), weights=weights))
    test = found["lack_of_fit"]
    assert_allclose(
        [test["f"], test["df"], test["pure_df"], test["p"], test["pure_sd"], found["noise_sd"]],
        [*expected[["F", "df_diff", "df_resid", "Pr(>F)"]], full.scale**0.5, small.scale**0.5],
    )


def test_a_curves_lack_of_fit_is_that_of_its_sums_of_squares():
    x, y = assay()

    def curve(x, bottom, top, ec50, hill):
        return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)

    values, _ = optimize.curve_fit(curve, x, y, [0, 2, 4, 1])
    total = np.square(y - curve(x, *values)).sum()
    pure = np.square(y - y.groupby(x).transform("mean")).sum()
    f = (total - pure) / 4 / (pure / 8)
    model = fit(x, y, Curve("4pl"))
    test = checks(model)["lack_of_fit"]
    assert_allclose([test["f"], test["p"]], [f, stats.f.sf(f, 4, 8)], rtol=1e-5)
    assert "Lack of fit: the curve misses" in str(model)

    bottom, top, ec50, hill = values
    means, rows = y.groupby(x).mean(), pd.DataFrame(checks(model)["recovery"])
    found, each = (ec50 / ((top - bottom) / (r - bottom) - 1) ** (1 / hill) for r in (means, y))
    assert_allclose(rows.percent, 100 * found / means.index, rtol=1e-4)
    assert_allclose(rows.cv, 100 * each.groupby(x).std() / each.groupby(x).mean(), rtol=1e-4)


def test_recovery_on_logarithms_is_in_the_callers_units():
    x, y = assay()
    slope, intercept = np.polyfit(np.log(x), np.log(y), 1)
    rows = pd.DataFrame(checks(fit(x, y, Polynomial(1), log_x=True, log_y=True))["recovery"])
    assert_allclose(rows.x, np.unique(x))
    assert_allclose(rows.found, np.exp((np.log(y).groupby(x).mean() - intercept) / slope))


def test_residuals_and_outliers_are_those_of_statsmodels_by_the_callers_rows():
    table = line()
    table.loc[[1, 8, 19], "y"] = np.nan, table.y[8] + 7, table.y[19] - 40
    weights = np.random.default_rng(1).uniform(0.5, 2, len(table))
    model = fit(table.x, table.y, Polynomial(1), weights=weights)

    def ordinary(without):
        kept = table.drop(without)
        roots = np.sqrt(weights[kept.index])
        return sm.OLS(kept.y * roots, sm.add_constant(kept.x).mul(roots, axis=0)).fit()

    whole = ordinary([1])
    assert_allclose(model.details.review.scores, whole.get_influence().resid_studentized_internal)
    assert_allclose(model.coefficients, whole.params)  # nothing was removed
    expected = [whole.outlier_test().loc[19], ordinary([1, 19]).outlier_test().loc[8]]
    outliers = pd.DataFrame(checks(model)["outliers"])
    assert list(outliers.row) == [20, 9]
    assert_allclose(outliers[["t", "p"]], np.array(expected)[:, [0, 2]])
    without = ordinary([1, 19]).params
    assert outliers.fitted[0] == pytest.approx(without.const + without.x * table.x[19])
    assert "outlier" in codes(model)
    assert "row 20" in str(model)
    assert [text.get_text() for text in model.plot("residuals").axes[0].texts] == [
        "row 9",
        "row 20",
    ]


def test_a_row_that_only_the_linearised_curve_condemns_is_no_outlier():
    table = public("datasets", "Theoph").query("Subject == 9")
    curve = Curve("a*(exp(-ke*x)-exp(-ka*x))")
    assert checks(fit(table.Time, table.conc, curve))["outliers"] == []


@pytest.mark.parametrize(
    ("family", "options"),
    [
        (Curve("4pl"), {}),
        (Curve("a*x/(b + x)"), {"weights": "1/x"}),
        (Curve("4pl"), {"weights": "1/y^2"}),
        (Curve("michaelis-menten"), {"log_y": True}),
        (Spline(5), {"log_x": True}),
        (Spline(5, monotone="increasing"), {"log_x": True}),
    ],
    ids=str,
)
@pytest.mark.parametrize("slip", [0.1, 1.6])
def test_the_other_rows_predict_what_a_refit_does(family, options, slip):
    x = np.repeat(2.0 ** np.arange(8), 2)
    y = 2 * x / (10 + x) * np.random.default_rng(0).normal(1, 0.02, 16)
    y[9] *= slip
    worst = checks(fit(x, y, family, **options))["outliers"][0]
    without = fit(np.delete(x, 9), np.delete(y, 9), family, **options)
    assert (worst["row"], worst["fitted"]) == (10, pytest.approx(without.predict(x)[9]))


def test_a_slip_in_exact_data_is_the_only_outlier():
    y = 1 + 2 * DOSES
    assert checks(fit(DOSES, y, Polynomial(1)))["outliers"] is None
    y[5] += 1
    assert [each["row"] for each in checks(fit(DOSES, y, Polynomial(1)))["outliers"]] == [6]


def test_noise_that_grows_is_no_outlier_but_a_slip_in_it_is():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 300)
    y = x + rng.normal(size=300) * np.exp(4 * x) / 100
    assert sm.OLS(y, sm.add_constant(x)).fit().outlier_test()[:, 2].min() < 0.01
    assert checks(fit(x, y, Polynomial(1)))["outliers"] == []
    y[100] += 2
    assert [each["row"] for each in checks(fit(x, y, Polynomial(1)))["outliers"]] == [101]


def test_what_the_rows_cannot_show_is_not_tested():
    single, table = line(x=np.arange(2000.0, 2010)), line()
    found = checks(fit(single.x, single.y, Polynomial(1)))
    assert (found["lack_of_fit"], found["recovery"], found["outliers"]) == (None, None, [])
    assert checks(fit(table.x, table.y, Polynomial(6)))["lack_of_fit"] is None
    assert (
        checks(fit(table.x, (table.x - 25) ** 2 + table.y / 9, Polynomial(2)))["recovery"] is None
    )
    assert checks(fit(table.x, 0 * table.y + 1, Polynomial(1)))["recovery"] is None
    assert checks(fit(0 * table.x, table.y, Ridge(1)))["recovery"] is None
    grouped = select(table.x, table.y, Polynomial(1), groups=np.arange(21) % 3, outer=None)
    assert (checks(grouped.model)["lack_of_fit"], checks(grouped.model)["outliers"]) == (None, None)
    with pytest.raises(TradeoffError, match="checks are for a polynomial, spline or curve"):
        fit(table.x, table.y, Neighbors(3)).plot("normal")
    with pytest.raises(TradeoffError, match="Recovery needs"):
        fit(single.x, single.y, Polynomial(1)).plot("recovery")


def test_the_plots_show_the_review_and_a_dilution_series_on_a_log_axis():
    table = line()
    model = fit(table.x, table.y, Spline(3))
    curve, residuals, normal, recovery = model.plot("checks").axes
    assert_allclose(curve.lines[0].get_xydata(), table)
    assert {axes.get_xscale() for axes in (curve, residuals, recovery)} == {"symlog"}
    scores = residuals.lines[0].get_ydata()
    quantiles = stats.norm.ppf(stats.mstats.plotting_positions(np.arange(21), 3 / 8, 3 / 8))
    assert_allclose(normal.lines[0].get_xydata().T, [quantiles, np.sort(scores)])
    assert fit(*assay(), Curve("4pl")).plot().axes[0].get_xscale() == "log"
    even = line(x=np.arange(1.0, 22))
    assert fit(even.x, even.y, Polynomial(1)).plot().axes[0].get_xscale() == "linear"


def test_a_saved_model_keeps_its_checks_and_not_its_rows(tmp_path):
    model = fit(*assay(), Curve("4pl"))
    model.save(tmp_path / "first")
    tradeoff.load(tmp_path / "first").save(tmp_path / "second")
    loaded = tradeoff.load(tmp_path / "second")
    assert (loaded.to_dict(), str(loaded)) == (model.to_dict(), str(model))
    with pytest.raises(TradeoffError, match="does not keep"):
        loaded.plot("residuals")


def test_the_summary_has_the_formula_with_standard_errors():
    rows = [each.split() for each in str(fit(*assay(), Curve("4pl"))).splitlines()]
    assert ["ec50", "4.51499", "0.4609"] in [row[:3] for row in rows]  # as from R's nls
    assert "density = top/(1 + exp(-rate*(log(conc) - midpoint)))" in str(
        fit(assay()[0], 100 * assay()[1], Curve("logistic"), log_x=True, log_y=True)
    )


def test_one_wild_recovery_does_not_flatten_the_others():
    x = np.array([0.01, 1, 2, 4, 8, 16])
    [axes] = fit(x, x + np.array([0.5, -0.3, -0.2, 0, 0, 0]), Polynomial(1)).plot("recovery").axes
    assert axes.get_ylim() == pytest.approx((-20, 220))
    [label] = axes.texts
    assert float(label.get_text().strip("%").replace(",", "")) > 1000


def test_a_high_reading_does_not_hide_behind_its_own_weight():
    x = np.repeat(2.0 ** np.arange(8), 2)
    y = (1 + x) * (1 + 0.2 * np.random.default_rng(0).normal(size=16))
    assert not checks(fit(x, y, Polynomial(1), weights="1/y^2"))["outliers"]
    y[9] = 3 * (1 + x[9])
    model = fit(x, y, Polynomial(1), weights="1/y^2")
    means = model.predict(x)
    for _ in range(20):
        means = sm.WLS(y, sm.add_constant(x), means**-2).fit().fittedvalues
    t = sm.OLS(y / means, sm.add_constant(x) / means[:, None]).fit().outlier_test()[9, 0]
    [outlier] = checks(model)["outliers"]
    assert (outlier["row"], outlier["t"]) == (10, pytest.approx(t, rel=1e-3))
