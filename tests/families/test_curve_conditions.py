"""A curve for each condition, against published values, separate fits and SciPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import dose_responses, public, puromycin
from scipy import stats
from scipy.optimize import curve_fit

from tradeoff import Blend, Curve, Spline, TradeoffError, diagnose, fit, load, select, validate
from tradeoff.families.curve.conditions import path

TYPED = "vmax*conc/(km + conc)"
TYPED_4PL = "bottom + (top - bottom)/(1 + (ec50/x)^hill)"


def codes(result):
    return {finding.code: finding.message for finding in result.findings}


@pytest.mark.parametrize("formula", ["michaelis-menten", TYPED, "vmax*x/(km + x)"])
def test_puromycin_has_its_published_values(formula):
    apart = fit(*puromycin(), Curve(formula, by="state"))
    assert apart.coefficients.round(6).to_dict() == pytest.approx(
        {
            "vmax[treated]": 212.684,
            "vmax[untreated]": 160.280,
            "km[treated]": 0.064121,
            "km[untreated]": 0.047708,
        },
        rel=3e-6,
    )
    shared = fit(*puromycin(), Curve(formula, by="state", shared=["km"]))
    assert shared.coefficients.round(6).to_dict() == pytest.approx(
        {"vmax[treated]": 208.630, "vmax[untreated]": 166.604, "km": 0.057972}, rel=3e-6
    )
    for model in apart, shared:
        assert model.differences.loc["km"].tolist() == pytest.approx([1.718, 1, 19, 0.2056], 3e-4)


def test_select_takes_labels_as_conditions_and_shares_what_the_rows_allow():
    X, y = puromycin()
    chosen = select(X.assign(rownames=range(len(X))), y, "michaelis-menten")
    assert chosen.params == {"by": "state", "shared": ["km"]}
    assert_allclose(fit(X, y, chosen.best).coefficients, chosen.model.coefficients)
    assert_allclose(chosen.model.differences, fit(X, y, "michaelis-menten").differences, rtol=1e-6)
    X, y = dose_responses([0.01, 0.05, 0.1])
    assert select(X, y, "4pl", outer=None).params["shared"] == ["bottom", "top", "hill"]


@pytest.mark.parametrize(
    "options", [{}, {"log_y": True}, {"log_x": True}, {"loss": "poisson"}, {"loss": "gamma"}]
)
def test_with_nothing_shared_each_condition_has_its_own_fit(options):
    X, y = dose_responses([0.01, 0.05, 0.1])
    X, y, weights = X[5:], y[5:].round(), np.resize([1, 2, 3], len(y) - 5)
    found = fit(X, y, "4pl", weights=weights, **options).coefficients
    for label, rows in X.reset_index().groupby("drug").groups.items():
        own = fit(X.dose.iloc[rows], y[rows], "4pl", weights=weights[rows], **options).coefficients
        assert_allclose(found[[f"{name}[{label}]" for name in own.index]], own, rtol=1e-5)


@pytest.mark.parametrize("formula", ["4pl", TYPED_4PL])
def test_a_joint_fit_with_its_errors_and_intervals_is_scipys(formula):
    X, y = dose_responses([0.01, 0.05, 0.1])
    code, x = pd.factorize(X.drug)[0], X.dose.to_numpy()

    def curves(_, bottom, top, a, b, c, hill):
        return bottom + (top - bottom) / (1 + (np.array([a, b, c])[code] / x) ** hill)

    start = [10, 100, 0.01, 0.05, 0.1, 1]
    values, covariance = curve_fit(curves, x, y, start, ftol=1e-14, xtol=1e-14)
    family = Curve(formula, {"hill": 1}, by="drug", shared=["hill", "top", "bottom"])
    model = fit(X, y, family)
    assert_allclose(model.coefficients, values, rtol=1e-6)
    assert_allclose(model.standard_errors, np.sqrt(covariance.diagonal()), rtol=1e-4)
    steps = np.diag(values * 1e-6)
    slopes = np.array([curves(x, *values + s) - curves(x, *values - s) for s in steps])
    slopes, df = slopes.T / (2 * steps.diagonal()), len(y) - 6
    variances = np.square(y - curves(x, *values)).sum() / df + np.vecdot(
        slopes @ covariance, slopes
    )
    low, high = model.interval(X)
    assert_allclose((high - low) / 2, stats.t.ppf(0.95, df) * np.sqrt(variances), rtol=1e-4)


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_a_difference_under_a_deviance_is_the_likelihood_ratios(loss):
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.tile(np.arange(10.0), 3), "g": np.repeat(list("abc"), 10)})
    table["y"] = rng.poisson(np.exp(2 + table.x * np.repeat([0.1, 0.12, 0.15], 10)))
    kind = (
        sm.families.Poisson() if loss == "poisson" else sm.families.Gamma(sm.families.links.Log())
    )
    full, less = (smf.glm(f, table, family=kind).fit(tol=1e-13) for f in ("y ~ g*x", "y ~ g + x"))
    test = fit(table[["x", "g"]], table.y, Curve("exp(a + b*x)", by="g"), loss=loss).differences
    f = (less.deviance - full.deviance) / 2 / full.scale
    p = stats.chi2.sf(2 * f, 2) if loss == "poisson" else stats.f.sf(f, 2, 24)
    assert_allclose(test.loc["b", ["f", "p"]], [f, p], rtol=1e-5)


def test_the_folds_are_plain_refits():
    X, y = puromycin()
    tests = [np.arange(k, len(y), 4) for k in range(4)]
    pairs = [(np.delete(np.arange(len(y)), test), test) for test in tests]
    table = validate(X, y, "michaelis-menten", cv=pairs).table
    assert len(table) == 4
    for shared, error in zip(table.shared, table.cv_mse, strict=True):
        family, squares = Curve("michaelis-menten", shared=shared), 0
        for train, test in pairs:
            model = fit(X.iloc[train], y.iloc[train], family)
            squares += np.square(model.predict(X.iloc[test]) - y.iloc[test]).sum()
        assert error == pytest.approx(squares / len(y), rel=1e-3)


@pytest.mark.parametrize("labels", [[10, 2], [0.5, -1.0], [True, False], ["37 C", "4 C"]])
def test_any_cells_can_be_conditions(labels):
    X, y = puromycin()
    X = X.assign(state=X.state.map(dict(zip(["treated", "untreated"], labels, strict=True))))
    model = fit(X, y, Curve("michaelis-menten", by="State"))
    names = [f"km[{str(label).removesuffix('.0')}]" for label in labels[::-1]]
    assert model.coefficients[2:].round(6).to_dict() == dict(
        zip(names, [0.047708, 0.064121], strict=True)
    )
    assert_allclose(model.predict(X), fit(*puromycin(), "michaelis-menten").predict(puromycin()[0]))


def test_more_conditions_than_a_category_has_levels_stay_apart():
    ec50s = np.geomspace(0.005, 0.1, 130)
    X, y = dose_responses(ec50s, noise=0)
    model = fit(X, y, "4pl")
    assert_allclose(model.coefficients.filter(like="ec50"), ec50s, rtol=1e-6)
    assert_allclose(model.predict(X), y, rtol=1e-7)


@pytest.mark.parametrize("shared", [None, ["b"]])
def test_a_condition_that_cannot_be_fitted_is_named_and_the_rest_are_unchanged(shared):
    X, y = puromycin()
    more = pd.DataFrame({"conc": [0.5, 0.5, -1, 1, 2], "state": ["a few"] * 2 + ["signed"] * 3})
    family = Curve("a + b*log(conc) + c*conc", by="state", shared=shared)
    chosen = select(pd.concat([X, more]), [*y, 90, 95, 1, 2, 3], family, outer=None)
    few, signed = (each.message for each in chosen.findings if each.code == "condition-dropped")
    assert "'a few', there are too few points" in few
    assert "'signed', no starting values" in signed
    model = chosen.model
    assert_allclose(model.coefficients, select(X, y, family, outer=None).model.coefficients)
    with pytest.raises(TradeoffError, match="no curve for 'state' = 'a few' in row 1"):
        model.predict(more)


def test_a_condition_with_no_reading_is_named():
    X, y = puromycin()
    model = fit(X, y.mask(X.state == "treated"), Curve("michaelis-menten", by="state"))
    assert "'treated'" in codes(model)["condition-dropped"]
    assert model.coefficients["km[untreated]"] == pytest.approx(0.047708, rel=1e-5)


def test_a_short_condition_is_fitted_once_it_shares_enough():
    X, y = puromycin()
    X, y = pd.concat([X, pd.DataFrame({"conc": [0.5], "state": "one"})]), [*y, 90]
    model = fit(X, y, Curve("michaelis-menten", shared="km"))
    assert model.coefficients["vmax[one]"] == pytest.approx(90 * (0.5 + 0.057972) / 0.5, rel=1e-5)


def test_a_flat_condition_is_named_and_spoils_no_other():
    X, y = dose_responses([0.01, 0.05])
    flat = X.query("drug == 'd0'").assign(drug="inert")
    readings = np.random.default_rng(0).normal(10, 3, len(flat))
    model = fit(pd.concat([X, flat]), [*y, *readings], "4pl")
    doubt = codes(model)["undetermined-parameter"]
    assert "[inert]" in doubt
    assert "[d" not in doubt
    assert_allclose(model.coefficients.filter(like="[d"), fit(X, y, "4pl").coefficients, rtol=1e-6)


def test_a_fit_that_does_not_converge_is_named(monkeypatch):
    monkeypatch.setattr(path, "TO_SETTLE", path.TO_SETTLE._replace(steps=2))
    x = np.tile(np.arange(1.0, 7), 2)
    y = np.where(np.arange(12) < 6, 2 * x, 50 * np.exp(-0.7 * x))
    model = fit(
        {"x": x, "g": np.repeat(["line", "far"], 6)}, y, Curve("a*x^b", {"a": 2, "b": 1}, by="g")
    )
    assert "'far', the fit did not converge" in codes(model)["condition-dropped"]
    assert_allclose(model.coefficients, [2, 1])


def test_a_rising_and_a_falling_curve_differ_in_their_slope():
    X, y = dose_responses([0.02, 0.02])
    y = np.where(X.drug == "d1", 110 - y, y)
    model = select(X, y, "4pl", outer=None).model
    assert model.coefficients["hill[d1]"] < 0 < model.coefficients["hill[d0]"]
    assert pickle.loads(pickle.dumps(model)).differences.p["hill"] < 1e-9


@pytest.mark.parametrize("falling", [["d1"], ["d0", "d1"]])
@pytest.mark.parametrize("given", [{"bounds": {"hill": (1.2, 1.2)}}, {"shared": ["hill"]}])
def test_a_slope_that_the_user_set_lets_a_curve_fall_from_bottom_to_top(falling, given):
    X, y = dose_responses([0.01, 0.05])
    model = fit(X, np.where(X.drug.isin(falling), 110 - y, y), Curve("4pl", **given))
    assert_allclose(model.coefficients.filter(like="ec50"), [0.01, 0.05], rtol=0.2)
    assert model.estimate("ec50[d1]").high < 0.07


def test_a_sharing_that_the_rows_clearly_reject_is_not_preferred():
    chosen = select(*puromycin(), "michaelis-menten", log_y=True, outer=None)
    assert chosen.model.differences.p["vmax"] < 0.01
    assert chosen.params["shared"] == ["km"]


def test_conditions_are_not_taken_for_groups():
    X, y = dose_responses(np.geomspace(0.002, 0.3, 24))
    assert "looks-grouped" not in codes(select(X, y, Curve("4pl", shared=[]), outer=None))


def test_a_typed_formula_says_that_it_pools():
    assert "by='state'" in codes(fit(*puromycin(), Curve(TYPED)))["conditions-pooled"]
    assert not fit(*puromycin(), Curve(TYPED, by="state")).findings


def test_every_subject_gets_the_same_one_of_two_equal_fits():
    table = public("datasets", "Theoph")
    formula = "Dose*ke*ka/(cl*(ka - ke))*(exp(-ke*Time) - exp(-ka*Time))"
    model = fit(table[["Subject", "Dose", "Time"]], table.conc, Curve(formula, by="Subject"))
    ke, ka = (model.coefficients.filter(like=name).to_numpy() for name in ("ke", "ka"))
    assert len(ke) == 12
    assert len(set(ke < ka)) == 1
    assert "equal-fits" in codes(model)
    assert model.plot().axes[0].get_xlabel() == "Time"


def test_a_fixed_parameter_has_one_name_and_no_test():
    model = fit(*dose_responses([0.01, 0.05]), Curve("4pl", bounds={"bottom": (10, 10)}))
    assert model.coefficients["bottom"] == 10
    assert list(model.differences.index) == ["top", "ec50", "hill"]
    known = Curve("michaelis-menten", bounds={"km": (0.05, 0.05), "vmax": (200, 200)})
    assert "Differences" not in str(fit(*puromycin(), known))


def test_unequal_noise_is_found():
    X, y = dose_responses([0.01, 0.05], replicates=3)
    assert not fit(X, y, "4pl").findings
    louder = y + (X.drug == "d1") * np.resize([15, -15, 12], len(y))
    assert "'d1'" in codes(fit(X, louder, "4pl"))["unequal-noise"]


@pytest.mark.parametrize(
    "options",
    [
        {"groups": np.resize(range(5), 48)},
        {"time": np.tile(np.repeat([0, 1, 2], 8), 2), "outer": 1 / 3},
        {"weights": "1/y^2"},
        {"weights": "1/x"},
        {"weights": "replicates"},
        {"loss": "poisson", "exposure": np.ones(48)},
        {"loss": "tweedie"},
        {"cv": "aic"},
    ],
    ids=lambda options: " ".join(
        each if isinstance(each, str) else k for k, each in options.items()
    ),
)
def test_conditions_work_with_everything(options, tmp_path):
    X, y = dose_responses([0.01, 0.05], replicates=3)
    family = Curve("4pl", bounds={"hill": (1.2, 1.2), "bottom": (10, 10)})
    chosen = select(X, y.round(), family, **{"outer": 2} | options)
    assert "ec50" not in chosen.params["shared"]
    assert chosen.rmse.value < 6
    chosen.model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert str(loaded) == str(chosen.model)
    assert_allclose(loaded.interval(X), chosen.model.interval(X))
    assert_allclose(loaded.explain(X).sum(axis=1), chosen.predict(X))
    if {"groups", "time"} & set(options):
        with pytest.raises(TradeoffError, match="independent rows"):
            loaded.estimate("ec50[d0]")
    else:
        ratio = loaded.estimate("ec50[d1]/ec50[d0]", 0.999)
        assert ratio.low < 5 < ratio.high


def test_conditions_work_with_other_families_and_targets():
    X, y = puromycin()
    rivals = [Blend([Curve(TYPED, by="state"), Spline(3)]), "power"]
    assert select(X, y, rivals, outer=None, cv=3).model.predict(X).shape == y.shape
    assert diagnose(X, y, Curve("michaelis-menten", shared=["km"])).risk.value < 300
    both = fit(X, pd.DataFrame({"one": y, "twice": 2 * y}), "michaelis-menten")
    assert_allclose(both.differences.loc["one"], both.differences.loc["twice"], rtol=1e-6)
    one, twice = (both.estimate("vmax[treated]", of=name) for name in ("one", "twice"))
    assert twice.high == pytest.approx(2 * one.high)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda X, y: fit(X, y, Curve("4pl", by="stat")), "Did you mean 'state'"),
        (lambda X, y: Curve("4pl", shared=["ec5"]), "Did you mean 'ec50'"),
        (lambda X, y: Curve("4pl", shared=3), "lists parameters by name"),
        (lambda X, y: Curve("4pl", by=X.state), "name of the column"),
        (lambda X, y: fit(X, y, Curve(TYPED, by="state", shared=["conc"])), "no parameter"),
        (lambda X, y: fit(X.conc, y, Curve("4pl", shared=["top"])), "Name it with by="),
        (lambda X, y: fit(X.mask(X == "untreated"), y, "4pl"), "11 empty cells, first in row 13"),
        (lambda X, y: select(X, y, "4pl", groups=X.state), "not as both"),
        (lambda X, y: fit(X.assign(conc=1.0), y, "4pl"), "fits no condition"),
        (lambda X, y: select(X, y, [Curve("4pl", by=name) for name in X]), "one such column"),
        (lambda X, y: fit(X, y, "4pl").interval(X.assign(state="new")), "'new' in row 1"),
        (lambda X, y: fit(X, y, "4pl").invert([100]), "need the column 'state'"),
        (lambda X, y: fit(X.conc, y, "4pl").differences, "several conditions"),
    ],
)
def test_refusals_say_why(call, words):
    with pytest.raises(TradeoffError, match=words):
        call(*puromycin())
