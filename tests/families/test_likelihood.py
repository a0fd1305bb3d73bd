import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, TweedieRegressor
from sklearn.model_selection import KFold, LeaveOneOut

from tradeoff import (
    GaussianBasis,
    Lasso,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    fit,
    load,
    validate,
)
from tradeoff.families.linear import likelihood
from tradeoff.losses.catalogue import LOSSES

pytestmark = pytest.mark.filterwarnings("error")
POWERS = {"poisson": 1, "tweedie": 1.5, "gamma": 2}
KINDS = [2, 4, *POWERS]  # a number of classes, or a loss


def sample(kind, rows=200, columns=3):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, columns))
    sums = X[:, 0] - 0.5 * X[:, -1]
    if kind not in POWERS:
        cuts = np.linspace(-2, 2, kind + 1)[1:-1]
        return X, np.digitize(sums + rng.logistic(size=rows), cuts), "log"
    counts, amounts = rng.poisson(np.exp(sums / 2)), rng.gamma(2, np.exp(sums / 2))
    return X, {"poisson": counts, "gamma": amounts, "tweedie": counts * amounts}[kind], kind


def means(model, X):
    return model.predict_proba(X) if hasattr(model, "classes") else model.predict(X)[:, None]


def outputs(y, loss):
    return np.eye(y.max() + 1)[y] if loss == "log" else y[:, None]


def codes(result):
    return [finding.code for finding in result.findings]


def printed_errors(model):
    rows = [line.split() for line in model.formula().partition("standard error")[2].splitlines()]
    return [float(row[2]) for row in rows if len(row) == 3]


@pytest.mark.parametrize("family", [Ridge(0), Polynomial(1)])
@pytest.mark.parametrize("kind", KINDS)
def test_unpenalised_fits_and_their_errors_are_those_of_statsmodels(kind, family):
    X, y, loss = sample(kind)
    table = pd.DataFrame({"a": X[:, 0], "year": 2000 + 5 * X[:, 2], "g": np.resize([*"pqr"], 200)})
    design = sm.add_constant(pd.get_dummies(table, drop_first=True, dtype=float).to_numpy())
    exposure = None if loss == "log" else np.linspace(0.5, 3, len(y))
    if loss == "log":
        peer = sm.MNLogit(y, design).fit(disp=0)
    else:
        link = sm.families.links.Log()
        errors = (
            sm.families.Poisson() if kind == "poisson" else sm.families.Tweedie(link, POWERS[kind])
        )
        peer = sm.GLM(y, design, errors, exposure=exposure).fit(tol=1e-12, tol_criterion="params")
    model = fit(table, y, family, loss=loss, exposure=exposure)
    assert_allclose(np.squeeze(model.coefficients), np.squeeze(peer.params), rtol=1e-7)
    assert_allclose(printed_errors(model), peer.bse.T.ravel(), rtol=1e-5)
    assert not {"separation", "rank-deficient"} & set(codes(model))


@pytest.mark.parametrize("columns", [3, 90])
@pytest.mark.parametrize("kind", KINDS)
def test_ridge_matches_scikit_learn(kind, columns):
    X, y, loss = sample(kind, 60, columns)
    weights, options = np.linspace(0.5, 2, 60), {"solver": "newton-cholesky", "tol": 1e-12}
    model = fit(X, y, Ridge(7, standardize=False), loss=loss, weights=weights)
    if loss == "log":
        expected = LogisticRegression(C=1 / 7, **options).fit(X, y, weights).predict_proba(X)
    else:
        peer = TweedieRegressor(power=POWERS[kind], alpha=7 / weights.sum(), **options)
        expected = peer.fit(X, y, weights).predict(X)[:, None]
    assert_allclose(means(model, X), expected, rtol=1e-6)
    assert "standard error" not in model.formula()


def test_many_classes_match_the_plain_fits_of_both_libraries():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(1_500, 2)), rng.uniform(0.5, 2, 1_500)  # over one block of rows
    y = (X @ rng.normal(size=(2, 30)) / 2 + rng.gumbel(size=(1_500, 30))).argmax(axis=1)
    model = fit(X, y, Ridge(7, standardize=False), loss="log", weights=weights)
    peer = LogisticRegression(C=1 / 7, solver="newton-cholesky", tol=1e-12).fit(X, y, weights)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), rtol=1e-6)
    errors = sm.MNLogit(y, sm.add_constant(X)).fit(disp=0).bse  # which test the Hessian itself
    assert_allclose(fit(X, y, Polynomial(1), loss="log").standard_errors, errors, rtol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("ratio", [1, 0.4])
def test_the_lasso_of_classes_matches_scikit_learn(classes, ratio):
    X, y, _ = sample(classes, 150, 6)
    peer = LogisticRegression(
        C=1 / 4.5, l1_ratio=ratio, solver="saga", tol=1e-11, max_iter=10_000, random_state=0
    )
    scaled = X / X.std(axis=0)
    model = fit(X, y, Lasso(0.03, ratio), loss="log")
    assert_allclose(model.predict_proba(X), peer.fit(scaled, y).predict_proba(scaled), atol=1e-7)


@pytest.mark.parametrize("columns", [8, 150])
@pytest.mark.parametrize("loss", POWERS)
def test_the_lasso_meets_the_conditions_for_a_minimum(loss, columns):
    X, y, _ = sample(loss, 100, columns)
    model = fit(X, y, Lasso(0.15, standardize=False), loss=loss)
    fitted, w = model.predict(X), model.coefficients.to_numpy()[1:]
    residuals = (y - fitted) * fitted ** (1 - POWERS[loss])
    pulls = residuals @ X / len(y)
    assert 0 < np.count_nonzero(w) < columns
    assert_allclose(pulls[w != 0], 0.15 * np.sign(w[w != 0]), atol=1e-7)
    assert abs(pulls[w == 0]).max() <= 0.15
    assert abs(residuals.mean()) < 1e-8


def refitted_loss(X, y, family, loss, folds):
    total = 0
    for train, test in folds.split(X):
        model = fit(X[train], y[train], family, loss=loss)
        total += LOSSES[loss]().of(outputs(y, loss)[test], means(model, X[test])).sum()
    return total / len(y)


def cv_losses(result):
    return result.table.filter(like="cv_").iloc[:, 0].to_numpy()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("make", "values"),
    [
        (lambda alpha: Ridge(alpha, standardize=False), [0, 0.1, 10, 1000]),
        (lambda alpha: Lasso(alpha, standardize=False), [0, 0.003, 0.05, 1]),
        (lambda degree: Polynomial(degree), [0, 1, 2]),
        (lambda degree: Polynomial(degree, 3, standardize=False), [0, 1, 3]),
    ],
)
def test_paths_match_refitting_every_fold(kind, make, values):
    X, y, loss = sample(kind)
    expected = [refitted_loss(X, y, make(value), loss, KFold(4)) for value in values]
    found = validate(X, y, make(values), loss=loss, cv=KFold(4))
    assert_allclose(cv_losses(found), expected, rtol=1e-5)


@pytest.mark.parametrize("alpha", [0, 1e-7, 1])
def test_a_column_that_only_the_held_out_row_has_leaks_nothing(alpha):
    X, y, loss = sample("gamma", 25)
    X, y[0] = np.column_stack([X, np.arange(25) == 0]), 50
    family = Ridge(alpha, standardize=False)
    expected = refitted_loss(X, y, family, loss, LeaveOneOut())
    assert_allclose(cv_losses(validate(X, y, family, loss=loss, cv="loo")), expected, rtol=1e-4)


def test_edf_is_the_trace_of_the_working_smoother():
    X, y, loss = sample("poisson")
    family, design = Ridge(50, standardize=False), sm.add_constant(X)
    inner = design.T * fit(X, y, family, loss=loss).predict(X) @ design
    expected = np.trace(np.linalg.solve(inner + np.diag([0, 50, 50, 50]), inner))
    assert validate(X, y, family, loss=loss).table.edf[0] == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_splines_df_keeps_its_meaning_in_any_units(kind):
    X, y, loss = sample(kind, 600, 1)
    y, sums = (y, kind - 1) if loss == "log" else (1000 * y, 1)
    edf = validate(X, y, Spline([2, 4, 9]), loss=loss, cv=2).table.edf
    assert_allclose(edf / sums, [2, 4, 9], rtol=0.1)


@pytest.mark.parametrize("family", [Ridge(), Lasso(), GaussianBasis(8, 1.0)])
@pytest.mark.parametrize("kind", KINDS)
def test_default_alphas_run_from_no_shrinkage_to_the_constant(kind, family):
    X, y, loss = sample(kind, columns=1)
    y, sums = (y, kind - 1) if loss == "log" else (1e6 * y, 1)
    edf = validate(X, y, family, loss=loss, cv=2).table.edf / sums
    assert edf.min() < 1.05
    assert edf.max() > 1.99


@pytest.mark.parametrize("family", [Polynomial(1), Ridge(0), Lasso(0), Spline(3)])
@pytest.mark.parametrize("classes", [2, 3])
def test_separated_classes_get_a_finite_fit_and_a_finding(family, classes):
    x = np.linspace(-1, 1, 60)
    y = np.arange(60) * classes // 60
    model = fit(x, y, family, loss="log")
    assert "separation" in codes(model)
    assert (model.predict(x) == y).all()
    assert model.predict_proba(x).min() > 1e-40
    assert np.isfinite(cv_losses(validate(x, y, family, loss="log"))).all()
    assert "separation" not in codes(fit(x, y, Ridge(1e-3), loss="log"))


def test_a_category_with_no_event_leaves_the_others_as_they_are():
    table, y = pd.DataFrame({"g": [*"abc"] * 100}), np.tile([0, 2, 5], 100)
    model = fit(table, y, Polynomial(1), loss="poisson")
    assert "separation" in codes(model)
    assert "standard error" not in model.formula()
    assert_allclose(model.predict(table[:3]), [0.004, 2, 5], atol=0.005)


@pytest.mark.parametrize("family", [Polynomial(0), Ridge(1e9), Lasso(10)])
def test_an_outcome_missing_from_a_fold_counts_as_half_a_row(family):
    x, split = np.arange(41.0), [(np.arange(40), np.array([40])), (np.arange(40), np.array([40]))]
    classes = validate(x, [*"ab" * 20, "c"], family, cv=split)
    assert_allclose(cv_losses(classes), -np.log(0.5 / 40.5), rtol=1e-5)
    counts = validate(x, [0] * 40 + [1], family, loss="poisson", cv=split)
    assert_allclose(cv_losses(counts), 2 * (np.log(80) - 1 + 1 / 80), rtol=1e-5)


@pytest.mark.parametrize("wild", [1e4, 1e9])
def test_a_wild_cell_on_the_right_side_changes_nothing(wild):
    X, y, loss = sample(2)
    X[0, 0], y[0] = wild, 1
    model, without = (fit(X[k:], y[k:], Polynomial(1), loss=loss) for k in (0, 1))
    assert_allclose(model.coefficients, without.coefficients, rtol=1e-6)
    assert "separation" not in codes(model)


@pytest.mark.parametrize("kind", KINDS)
def test_repeated_columns_share_their_coefficient(kind):
    X, y, loss = sample(kind)
    twice, once = (fit(each, y, Ridge(0), loss=loss) for each in (np.hstack([X, X]), X))
    assert "rank-deficient" in codes(twice)
    assert_allclose(means(twice, np.hstack([X, X])), means(once, X), rtol=1e-8)
    assert_allclose(twice.coefficients[1:4], once.coefficients[1:] / 2, atol=1e-3)


def test_several_targets_are_fitted_separately():
    X, y, loss = sample("poisson")
    both = fit(X, np.column_stack([y, y[::-1]]), Polynomial(1), loss=loss)
    second = fit(X, y[::-1], Polynomial(1), loss=loss)
    assert_allclose(both.predict(X)[:, 1], second.predict(X))
    assert printed_errors(second) == pytest.approx(list(both.standard_errors.iloc[:, 1]), rel=1e-5)


@pytest.mark.parametrize("limit", ["MOST_COEFFICIENTS", "MOST_CELLS"])
def test_a_fit_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(likelihood, limit, 10)
    X, y, loss = sample(4)
    with pytest.raises(TradeoffError, match="the limit of"):
        fit(X, y, Ridge(1), loss=loss)


@pytest.mark.parametrize("family", [Polynomial(3), Lasso(0.01)])
@pytest.mark.parametrize("kind", KINDS)
def test_every_formula_evaluates_to_the_prediction(kind, family, tmp_path):
    X, y, loss = sample(kind, columns=2)
    table = pd.DataFrame({"math": X[:, 0], "year": 2000 + 5 * X[:, 1]})
    model = fit(table, y, family, loss=loss)
    model.save(tmp_path / "m")
    assert load(tmp_path / "m").formula() == model.formula()
    assert "on the scale of" in model.formula()
    row, expected = table.iloc[0].to_dict(), means(model, table)[0]

    exec(model.formula("python"), scope := {})
    assert_allclose(scope["predict"](*row.values()), expected)
    cells = {"A2": row["math"], "B2": row["year"], "EXP": np.exp, "ISBLANK": pd.isna}
    cells |= {"IF": lambda test, a, b: a if test else b, "NA": lambda: np.nan}
    lines = model.formula("excel").replace("^", "**").splitlines()
    assert_allclose([eval(line[1:], cells) for line in lines], expected)
    scope, found = row | {"exp": np.exp, "log_odds": {}}, []
    for line in model.formula().partition("\n\n")[0].replace("^", "**").splitlines():
        if line.startswith("log_odds"):
            exec(line, scope)
        else:
            found.append(eval(line.partition(" = ")[2], scope))
    assert_allclose(found, expected)


def test_coefficients_of_several_classes_are_relative_to_the_first():
    X, y, _ = sample(3)
    model = fit(X, np.array([*"abc"])[y], Ridge(2))
    assert list(model.coefficients) == ["b", "c"]
    assert model.coefficients.columns.name == "log odds against 'a'"
    sums = np.pad(sm.add_constant(X) @ model.coefficients.to_numpy(), ((0, 0), (1, 0)))
    assert_allclose(softmax(sums, axis=1), model.predict_proba(X))
