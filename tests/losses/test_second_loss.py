"""A loss that the package has never heard of is fitted and scored once it is listed."""

import json
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import FAMILIES
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from tradeoff import (
    Blend,
    Boosting,
    GaussianBasis,
    KernelRidge,
    Lasso,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    fit,
    load,
    select,
    validate,
)
from tradeoff.losses.catalogue import LOSSES
from tradeoff.losses.loss import Loss
from tradeoff.tuning.blending import best_shares


@dataclass(frozen=True)
class PseudoHuber(Loss):
    """Like (y − prediction)² for misses under `delta`, and like their size beyond."""

    name: ClassVar[str] = "huber"
    column: ClassVar[str] = "huber"
    label: ClassVar[str] = "Huber loss"
    delta: ClassVar[float] = 0.2

    def of(self, y, predictions):
        return 2 * self.delta * (np.hypot(self.delta, predictions - y) - self.delta).sum(axis=-1)

    def cost_and_gradient(self, y, eta):
        return self.of(y, eta) / 2, self.delta * (eta - y) / np.hypot(self.delta, eta - y)

    def curvature(self, y, eta):
        return (self.delta / np.hypot(self.delta, eta - y)) ** 3


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setitem(LOSSES, "huber", PseudoHuber)


def huber(y, predictions):
    return PseudoHuber().of(np.asarray(y)[:, None], np.asarray(predictions)[:, None])


rng = np.random.default_rng(0)
x = rng.uniform(size=60)
y = np.sin(5 * x) + 0.2 * rng.standard_t(2, 60)
w = rng.uniform(0.5, 2, 60)


def refitted_error(family, splits):
    errors = [
        huber(
            y[test],
            fit(x[train], y[train], family, weights=w[train], loss="huber").predict(x[test]),
        )
        for train, test in splits
    ]
    tested = np.concatenate([test for _, test in splits])
    return np.average(np.concatenate(errors), weights=w[tested])


# The blend among the samples has neighbours in it.
AVERAGING = ["blend", *(name for name, each in FAMILIES.items() if not each.fits(PseudoHuber()))]
COLUMNS = np.column_stack([x, x**2, x**3])


def least_cost(penalty):
    """The intercept and slopes on COLUMNS that SciPy finds, with the slopes as differences."""

    def cost(parts):
        slopes = parts[1:4] - parts[4:]
        return w @ huber(y, parts[0] + COLUMNS @ slopes) + penalty(slopes, parts[1:].sum())

    bounds, options = [(None, None), *[(0, None)] * 6], {"ftol": 1e-15, "maxiter": 2_000}
    parts = minimize(cost, np.zeros(7), method="SLSQP", bounds=bounds, options=options).x
    return parts[0] + COLUMNS @ (parts[1:4] - parts[4:])


@pytest.mark.parametrize(
    ("family", "penalty"),
    [
        (Polynomial(1), lambda slopes, size: 0),
        (Ridge(0.1, standardize=False), lambda slopes, size: 0.1 * slopes @ slopes),
        (Lasso(1e-3, standardize=False), lambda slopes, size: 2e-3 * w.sum() * size),
    ],
    ids=["polynomial", "ridge", "lasso"],
)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_linear_family_minimises_it(family, penalty, offset):
    model = fit(COLUMNS, y + offset, family, weights=w, loss="huber")
    assert_allclose(model.predict(COLUMNS) - offset, least_cost(penalty), atol=1e-4)


@pytest.mark.parametrize(
    "family",
    [
        Spline(6),
        Spline(6, monotone="increasing"),
        GaussianBasis(8, 0.2, 0.01),
        KernelRidge(1, 0.1),
        KernelRidge(alpha=0.1, kernel="matern", per_feature=True),
        Boosting(100, 0.1, 4, 15),
        Blend([Spline(6), Polynomial(3)], weights=[1, 1]),
    ],
    ids=str,
)
def test_wild_targets_hardly_move_a_fit_under_it(family):
    t = np.linspace(0, 1, 400)
    readings = np.sqrt(t) + 50.0 * (np.arange(400) % 10 == 5)

    def miss(loss):
        return np.median(abs(fit(t, readings, family, loss=loss).predict(t) - np.sqrt(t)))

    assert miss("huber") < 0.05
    assert miss("squared") > 3


@pytest.mark.parametrize("name", AVERAGING)
def test_a_family_that_cannot_fit_it_refuses(name):
    assert {"curve", "neighbors", "forest"} <= set(AVERAGING)
    with pytest.raises(TradeoffError, match="cannot be fitted under loss='huber', only under"):
        validate(x, y, FAMILIES[name], loss="huber")


def test_the_default_comparison_fits_it_and_says_what_it_leaves_out(tmp_path):
    chosen = select(COLUMNS, y, loss="huber", effort="thorough", outer=None, cv=3)
    assert {"spline", "boosting", "blend"} <= set(chosen.table.family)
    assert "forest (cannot fit loss='huber')" in " ".join(str(chosen).split())
    chosen.model.save(tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict(COLUMNS), chosen.predict(COLUMNS))


def test_a_blends_shares_minimise_it():
    members = np.array([np.sin(5 * x), np.sin(5 * x) + 0.5, 1 - 2 * x])
    shares = best_shares(PseudoHuber(), y[:, None], members[..., None], w)
    tried = np.random.default_rng(1).dirichlet(np.ones(3) / 3, 2_000)
    least = min(w @ huber(y, each @ members) for each in tried)
    assert w @ huber(y, shares @ members) <= least * 1.001


@pytest.mark.parametrize("name", [name for name in FAMILIES if name not in AVERAGING])
def test_every_family_is_scored_as_plain_refits_are(name):
    family, rows = FAMILIES[name], np.arange(60)
    table = validate(x, y, family, cv=1 / 3, time=rows, weights=w, loss="huber").table
    assert list(table.columns[-4:]) == ["edf", "train_huber", "cv_huber", "cv_se"]
    for row in table.to_dict("records"):
        alone = family.fixed({key: row[key] for key in table.columns[:-4]})
        refitted = [refitted_error(alone, [(rows[:40], part)]) for part in (rows[40:], rows[:40])]
        assert [row["cv_huber"], row["train_huber"]] == pytest.approx(refitted, rel=1e-5)


@pytest.mark.parametrize("folds", [4, 60])
@pytest.mark.parametrize(
    "family", [Polynomial(3), Ridge(0.5, standardize=False), LinearRegression()], ids=str
)
def test_shortcuts_across_folds_score_the_same_loss(family, folds):
    splits = list(KFold(folds).split(x))
    table = validate(x, y, family, cv=splits, weights=w, loss="huber").table
    assert table.cv_huber[0] == pytest.approx(refitted_error(family, splits))


def test_select_chooses_and_measures_by_it():
    inner, outer, degrees = KFold(4), KFold(3), range(9)

    def best_degree(rows):
        splits = [(rows[train], rows[test]) for train, test in inner.split(rows)]
        return min(degrees, key=lambda degree: refitted_error(Polynomial(degree), splits))

    options = {"cv": inner, "outer": outer, "rule": "min", "weights": w}
    chosen = select(x, y, Polynomial(degrees), loss="huber", **options)
    assert chosen.params == {"degree": best_degree(np.arange(60))}
    predictions = np.concatenate(
        [
            fit(x[a], y[a], Polynomial(best_degree(a)), weights=w[a], loss="huber").predict(x[b])
            for a, b in outer.split(x)
        ]
    )
    assert_allclose(chosen.out_of_fold, predictions, atol=1e-6)
    assert chosen.error.value == pytest.approx(np.average(huber(y, predictions), weights=w))
    assert chosen.mse.value == pytest.approx(np.average((y - predictions) ** 2, weights=w))


def test_what_is_derived_for_squared_error_refuses_it():
    with pytest.raises(TradeoffError, match="cv='gcv' is derived for squared error"):
        validate(x, y, "ridge", cv="gcv", loss="huber")
    with pytest.raises(TradeoffError, match="search='gradient' is derived for squared error"):
        select(x, y, "ridge", search="gradient", loss="huber")
    with pytest.raises(TradeoffError, match="does not split into bias, variance and noise"):
        select(x, y, "ridge", outer=None, loss="huber").diagnose()


def test_a_validation_is_shown_in_its_terms():
    scored = validate(x, y, Polynomial(range(7)), loss="huber")
    [lowest] = [line for line in str(scored).splitlines() if line.endswith("<- lowest")]
    assert int(lowest.split()[0]) == scored.table.degree[scored.table.cv_huber.idxmin()]
    assert [row["cv_huber"] for row in scored.to_dict()["table"]] == list(scored.table.cv_huber)
    [axes] = scored.plot().axes
    assert axes.get_ylabel() == "mean Huber loss"
    assert_allclose(axes.lines[0].get_ydata(), scored.table.cv_huber)
    assert_allclose(axes.lines[1].get_ydata(), scored.table.train_huber)

    grid = validate(x, y, Polynomial([1, 2, 3], [0.1, 1]), loss="huber")
    colours = grid.plot().axes[0].images[0].get_array()
    assert_allclose(
        colours, grid.table.cv_huber.to_numpy().reshape(3, 2).T[::-1]
    )  # a penalty falls


def test_a_selection_is_shown_in_its_terms(tmp_path):
    chosen = select(x, y, [Polynomial(range(6)), Ridge([1, 10])], rule="min", loss="huber")
    best = chosen.table.groupby("family").cv_huber.min()
    behind = best["ridge"] / best["polynomial"] - 1
    facts = json.loads(json.dumps(chosen.to_dict()))
    assert (facts["loss"], facts["error"]["value"]) == ("huber", chosen.error.value)
    [other] = facts["runners_up"]
    assert (other["error_change"], other["rmse_change"]) == (pytest.approx(behind), None)
    sentences = (
        f"Huber loss {chosen.error.value:#.3g} on new rows",
        f"Huber loss {behind:.0%} higher",
    )
    assert all(sentence in str(chosen) for sentence in sentences)

    _, curve, families = chosen.plot().axes
    assert curve.get_ylabel() == "mean Huber loss"
    assert families.get_xlabel().startswith("validation Huber loss")
    assert_allclose(families.lines[0].get_xdata().astype(float), best[["ridge", "polynomial"]])

    chosen.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"<strong>{chosen.metrics['mae'].value:#.3g}</strong>" in page
    assert sentences[1] in page
    assert "This is the mean absolute error on new rows" in page
    assert "Validation RMSE" not in page


@dataclass(frozen=True)
class Expectile(Loss):
    """A miss from below costs nine times one from above, so its best prediction is no mean."""

    name = column = "expectile"
    label = "expectile loss"

    def curvature(self, y, eta):
        return np.where(y > eta, 0.9, 0.1)

    def of(self, y, predictions):
        return (self.curvature(y, predictions) * (y - predictions) ** 2).sum(axis=-1)

    def cost_and_gradient(self, y, eta):
        return self.of(y, eta) / 2, self.curvature(y, eta) * (eta - y)


def test_where_the_prediction_is_no_mean_r2_and_the_quantiles_still_hold(monkeypatch):
    monkeypatch.setitem(LOSSES, "expectile", Expectile)
    rng = np.random.default_rng(0)
    t = rng.uniform(size=6_000)
    z = 6 * t + rng.normal(size=6_000)
    chosen = select(t[:1_000], z[:1_000], Polynomial(1), loss="expectile")
    r2 = 1 - np.mean((chosen.out_of_fold - z[:1_000]) ** 2) / z[:1_000].var()
    assert chosen.metrics["r2"].value == pytest.approx(r2, abs=0.01)
    below = z[1_000:, None] < chosen.model.quantile(t[1_000:], [0.1, 0.5, 0.9])
    assert_allclose(below.mean(axis=0), [0.1, 0.5, 0.9], atol=0.04)
    with pytest.raises(TradeoffError, match="need a likelihood"):
        _ = chosen.model.standard_errors
    with pytest.raises(TradeoffError, match="log_y is for numbers under squared error"):
        fit(t, np.exp(z), Polynomial(1), loss="expectile", log_y=True)
