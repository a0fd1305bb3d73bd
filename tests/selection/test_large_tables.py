"""A large table runs only as many folds as its answers need."""

import numpy as np
import pytest

from tradeoff import Blend, Boosting, KernelRidge, Lasso, Polynomial, Spline, diagnose, select
from tradeoff.base import tuned
from tradeoff.data.intake import intake
from tradeoff.data.splits.splitting import make_folds
from tradeoff.diagnosis import refits
from tradeoff.diagnosis.noise import references
from tradeoff.diagnosis.refits import make_splits
from tradeoff.families.path import FitOptions
from tradeoff.search.space import grid_points
from tradeoff.selection.outer import nested
from tradeoff.validation.enough import effective_test_size, first_folds

ROWS = 20_000


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 2))
    return X, 3 * X[:, 0] + rng.normal(size=rows)


def test_heavy_tails_rare_classes_groups_and_giant_weights_tell_less_than_their_rows():
    X, _ = table(ROWS)
    rng = np.random.default_rng(1)
    normal, place = rng.normal(size=ROWS), np.arange(ROWS)

    def share(y, **options):
        return effective_test_size(intake(X, y, **options)[0]) / ROWS

    assert share(normal) == pytest.approx(1, abs=0.05)
    assert share(rng.laplace(size=ROWS)) == pytest.approx(3 / 6, rel=0.15)  # 3 / the kurtosis
    assert share(np.where(place % 100, "no", "yes")) < 0.05
    assert share(normal, groups=place % 40) == 40 / ROWS
    assert share(normal, weights=np.where(place % 1000, 1, 1e4)) < 0.01


@pytest.fixture
def few_are_enough(monkeypatch):
    monkeypatch.setattr(nested, "_ENOUGH_TESTED", 150)
    monkeypatch.setattr(tuned, "ENOUGH_TO_CHOOSE", 150)


def test_the_first_folds_give_the_error_and_the_rest_run_when_asked_for(few_are_enough):
    X, y = table(500)
    chosen = select(X, y, effort="quick", n_jobs=1)
    assert sum(chosen.wins.values()) == 2
    assert chosen.to_dict()["validation"] == "5-fold validation (the first 2 folds)"
    tested = np.isfinite(chosen.details.out_of_fold()[:, 0])
    predictions = chosen.out_of_fold
    assert tested.sum() == 200
    assert np.mean((predictions - y)[tested] ** 2) == pytest.approx(chosen.mse.value)
    assert np.mean((predictions - y)[~tested] ** 2) == pytest.approx(1, abs=0.2)
    assert np.isfinite(predictions).all()


@pytest.mark.parametrize(
    ("options", "folds"),
    [
        ({"families": Polynomial([1, 2])}, 5),
        ({"cv": 2}, 5),
        ({"outer": 3}, 3),
        ({"groups": np.arange(500) % 20}, 5),
    ],
)
def test_named_families_given_folds_and_few_groups_keep_every_fold(few_are_enough, options, folds):
    chosen = select(*table(500), effort="quick", n_jobs=1, **options)
    assert sum(chosen.wins.values()) == folds


def test_a_costly_model_is_diagnosed_on_fewer_splits_and_still_finds_the_noise():
    X, y = table(ROWS)
    data, _ = intake(X, y)
    assert [len(make_splits(data, 0, each)[0]) for each in (Polynomial(), Boosting())] == [20, 2]
    fewer = data.take(np.arange(1_000))
    assert [len(make_splits(fewer, 0, each)[0]) for each in (Boosting(), Blend())] == [20, 10]
    found = diagnose(X, y, Boosting(3, 0.1, 4, 20), n_jobs=1)
    assert found.verdict == "bias"
    assert found.noise.value == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("family", [Spline([3, 6]), KernelRidge(1, [0.1, 10]), Lasso([0.01, 0.5])])
def test_the_first_folds_of_a_partition_share_work_and_equal_plain_refits(family):
    X, y = table(150)
    data, _ = intake(X, y, weights=1 + np.arange(150) % 3)
    folds = first_folds(make_folds(data, 5, 0), 2)
    path = family.path(data, grid_points(family.dimensions(data)), FitOptions())
    for shared, plain in zip(path.held_out(folds), path.refit_folds(folds), strict=True):
        np.testing.assert_allclose(shared.predictions, plain.predictions, atol=1e-8)


def test_the_diagnosis_takes_one_repeat_and_its_references_from_the_comparison(monkeypatch):
    monkeypatch.setattr(tuned, "PROGRESS", 0.05)  # short runs of trees
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (900, 3))
    y = np.sign(X[:, 0] * X[:, 1]) + X[:, 2] + rng.normal(size=900)
    chosen = select(X, y, n_jobs=1)
    alone = diagnose(X, y, chosen.best, n_jobs=1)
    fitted, fit_and_predict = [], refits.fit_and_predict
    monkeypatch.setattr(references, "fit_and_predict", None)
    monkeypatch.setattr(
        refits, "fit_and_predict", lambda *a: fitted.append(a) or fit_and_predict(*a)
    )
    found = chosen.diagnose()
    assert len(fitted) == 5 * 6
    assert found.variance.value == pytest.approx(alone.variance.value, abs=0.05 * alone.risk.value)


def test_one_row_that_was_copied_many_times_does_not_make_the_choice():
    X, y = table(200)
    X, y = np.vstack([X, np.tile([1.0, 0.0], (150, 1))]), np.append(y, np.zeros(150))
    chosen = select(X, y, effort="quick", n_jobs=1)
    folds = chosen.details.resampling.folds
    assert len(folds.tested()) == 201
    for fold, test in enumerate(folds.tests):
        assert (folds.train(fold) >= 200).sum() == (0 if (test >= 200).any() else 150)
    assert chosen.table.cv_mse.min() < 3  # that row, far from the line, would add about 4
    assert np.isfinite(chosen.out_of_fold).all()


def test_a_quick_comparison_s_diagnosis_still_finds_what_only_a_kernel_learns(monkeypatch):
    monkeypatch.setattr(references, "_BLOCK_ROWS", 300)  # so that this table is large
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (600, 4))
    y = np.sin(2 * X.sum(axis=1)) + 0.1 * rng.normal(size=600)
    assert select(X, y, effort="quick", outer=2, n_jobs=1).diagnose().noise.value < 0.03
