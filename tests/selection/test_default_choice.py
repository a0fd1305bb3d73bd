"""With no families named, the choice is the one that an expert would make."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import public
from sklearn.datasets import make_friedman1

from tradeoff import Boosting, Forest, TradeoffError, fit, select
from tradeoff.families.trees.forest import ForestPath
from tradeoff.selection.outer import nested


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("package", "name", "feature", "target", "slope"),
    [
        ("datasets", "cars", "speed", "dist", 3.932409),
        ("lme4", "sleepstudy", "Days", "Reaction", 10.467286),
    ],
)
def test_a_line_is_least_squares_and_is_not_shrunk(package, name, feature, target, slope, seed):
    table = public(package, name)
    model = select(table[[feature]], table[target], outer=None, seed=seed).model
    assert model.coefficients[feature] == pytest.approx(slope)


def test_a_plane_stays_readable():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    chosen = select(X, X @ [1, 2, -1, 0.5] + rng.normal(size=200), outer=None)
    assert (chosen.family, chosen.params) == ("polynomial", {"degree": 1})


def test_one_feature_gets_a_curve_unless_the_data_step():
    table = public("MASS", "GAGurine")
    assert select(table[["Age"]], table.GAG, outer=None).family == "4pl"
    rng = np.random.default_rng(0)
    x = rng.uniform(size=600)
    chosen = select(x, np.floor(5 * x) % 2 + 0.1 * rng.normal(size=600), outer=None)
    assert chosen.family == "boosting"
    assert "change in steps" in " ".join(str(chosen).split())


def test_a_blend_wins_where_its_members_differ_and_says_what_reading_would_cost():
    X, y = make_friedman1(3200, 6, noise=1, random_state=0)
    y += 6 * (X[:, 5] > 0.5) * (X[:, 3] > 0.4)
    chosen = select(X[:300], y[:300], outer=None)
    assert chosen.family == "blend"
    assert sum(chosen.params["weights"]) == pytest.approx(1)
    assert_allclose(fit(X[:300], y[:300], chosen.best).predict(X), chosen.model.predict(X))
    error = np.mean((chosen.model.predict(X[300:]) - y[300:]) ** 2)
    for member in chosen.best.families:
        assert error < np.mean((fit(X[:300], y[:300], member).predict(X[300:]) - y[300:]) ** 2)
    assert chosen.to_dict()["readable"]["error_change"] > 0.02
    assert "a person can read" in " ".join(str(chosen).split())


def test_effort_sets_how_many_families_are_compared():
    X, y = make_friedman1(80, 5, noise=3, random_state=0)
    quick, normal, thorough = (
        set(select(X, y, outer=None, effort=effort).table.family) - {"blend"}
        for effort in ("quick", "normal", "thorough")
    )
    assert quick < normal < thorough
    with pytest.raises(TradeoffError, match="Did you mean 'quick'"):
        select(X, y, effort="quik")


def test_outer_folds_share_their_fits_and_get_the_same_results(monkeypatch):
    X, y = make_friedman1(520, 5, noise=1, random_state=0)
    families, sizes, plain_fit = (
        [Forest(3, [2, 9]), Boosting(learning_rate=0.7)],
        [],
        ForestPath.fit,
    )

    def counted_fit(path, rows=None):
        sizes.append(len(path.data if rows is None else rows))
        return plain_fit(path, rows)

    monkeypatch.setattr(ForestPath, "fit", counted_fit)
    shared = select(X, y, families, n_jobs=1)
    assert sizes.count(312) == 2 * 10
    monkeypatch.setattr(nested, "sharing_fits", lambda job, _: job)
    alone = select(X, y, families, n_jobs=1)
    assert sizes.count(312) == 2 * 10 + 2 * 20
    assert_allclose(shared.out_of_fold, alone.out_of_fold, rtol=0)


def test_with_shared_fits_no_row_has_a_say_in_its_own_prediction():
    X, y = make_friedman1(520, 5, noise=1, random_state=0)
    moved = y + 500 * (np.arange(520) == 7)
    first, second = (
        select(X, each, Boosting(learning_rate=0.7)).out_of_fold for each in (y, moved)
    )
    assert first[7] == second[7]
    assert np.mean(first != second) > 0.7
