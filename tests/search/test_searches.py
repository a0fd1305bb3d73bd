import numpy as np
import pandas as pd
import pytest
from samples import plane, sine
from sklearn.base import BaseEstimator, RegressorMixin

from tradeoff import Estimator, Forest, Polynomial, Range, Ridge, Spline, TradeoffError, select


class Bowl(RegressorMixin, BaseEstimator):
    """On targets of 0, its error is lowest at a = 0.3, b = 0.01, n = 7 and kind = 'good'."""

    def __init__(self, a=0.3, b=0.01, n=7, kind="good"):
        self.a, self.b, self.n, self.kind = a, b, n, kind

    def fit(self, X, y):
        if self.kind == "broken":
            raise ValueError("broken")
        return self

    def predict(self, X):
        error = (self.a - 0.3) ** 2 + np.log10(self.b / 0.01) ** 2 / 16 + (self.n - 7) ** 2 / 100
        return np.full(len(X), np.sqrt(error + (self.kind != "good") / 2))


SPACE = {
    "a": Range(0, 1),
    "b": Range(1e-4, 1, log=True),
    "n": Range(5, 8, integer=True),
    "kind": ["broken", "good", None],
}


def searched(search, space=SPACE, **options):
    options = {"cv": 0.5, "outer": None, "search": search} | options
    return select(np.arange(8.0), np.zeros(8), Estimator(Bowl(), space), **options)


@pytest.mark.parametrize("search", ["grid", "random", "bayes", "evolution", "auto"])
def test_every_search_keeps_to_its_space_budget_and_seed_and_nears_the_minimum(search):
    budget = None if search == "grid" else 70
    table = searched(search, budget=budget).table
    assert len(table) <= (budget or 10 * 10 * 4 * 3)
    assert table.a.between(0, 1).all()
    assert table.b.between(1e-4, 1).all()
    assert set(table.n) <= {5, 6, 7, 8}
    assert (table.cv_mse.isna() == (table.kind == "broken")).all()
    assert table.cv_mse.min() < 0.06
    if search != "grid":
        assert table.equals(searched(search, budget=budget).table)
        assert not table.equals(searched(search, budget=budget, seed=1).table)


@pytest.mark.parametrize("search", ["bayes", "evolution"])
def test_an_adaptive_search_closes_in_on_one_hyperparameter(search):
    chosen = searched(search, {"a": Range(-10, 10)})
    assert chosen.params["a"] == pytest.approx(0.3, abs=0.15)
    [axes] = chosen.plot("search").axes
    assert axes.lines[1].get_ydata()[-1] == chosen.table.cv_mse.min()


@pytest.mark.parametrize("search", ["random", "bayes", "evolution"])
def test_what_a_path_sweeps_is_swept_whatever_the_search(search):
    table = select(*sine(), "gaussian-basis", search=search, budget=5, outer=None).table
    assert table.groupby("width").size().tolist() == [45] * 5


def test_a_grid_states_its_cost_first(capsys):
    searched("grid", {"n": [1, 2, 3]}, cv=2, outer=2, progress=True)
    assert "3 candidates, 2 splits, 3 selections: 18 fits" in capsys.readouterr().err


def test_an_infeasible_grid_is_refused_with_the_alternatives():
    X = np.random.default_rng(0).normal(size=(50, 20))
    with pytest.raises(TradeoffError, match=r"over a trillion.*'bayes'.*'gradient'"):
        select(X, X[:, 0], Ridge(per_feature=True), search="grid")


@pytest.mark.parametrize("family", [Polynomial(), Forest(), Bowl()], ids=str)
def test_a_family_without_gradients_refuses_the_gradient_search(family):
    with pytest.raises(TradeoffError, match="cannot tune"):
        select(*plane(), family, search="gradient")


def test_the_gradient_search_gives_each_spline_term_its_own_df():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(200, 2)), columns=["wavy", "straight"])
    y = np.sin(12 * X.wavy) + X.straight + 0.2 * rng.normal(size=200)
    df = select(X, y, Spline(), search="gradient", outer=None).params["df"]
    assert df["straight"] < 4 < 8 < df["wavy"]


@pytest.mark.parametrize(
    ("search", "budget"), [("gradient", None), ("evolution", 60), ("random", 60)]
)
def test_many_tuned_penalties_do_not_win_on_their_own_loss(search, budget):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 20)), rng.normal(size=40)
    families = [Ridge(per_feature=True), Polynomial(0)][: 1 if search == "gradient" else 2]
    families += [Ridge(1e9)] * (search == "gradient")
    chosen = select(X, y, families, search=search, budget=budget, cv="loo", outer=None, rule="min")
    table = chosen.table
    best = table.iloc[:-1].cv_mse.idxmin()
    assert table.corrected_mse[best] > table.cv_mse[best]
    assert table.corrected_mse.idxmin() == len(table) - 1
    assert not isinstance(chosen.params.get("alpha"), dict)
    if search == "gradient":
        assert table.cv_mse[best] < 0.9 * table.cv_mse.iloc[-1]
