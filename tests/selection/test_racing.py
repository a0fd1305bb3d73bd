"""On a larger table the costly families race, and a blend keeps only the members that it needs."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tradeoff import Boosting, Network, fit, select, validate
from tradeoff.base import tuned
from tradeoff.data.intake import intake
from tradeoff.families import network
from tradeoff.families.stopping import StoppingPath
from tradeoff.selection.choosing.defaults import with_defaults
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.outer.nested import make_resamplings
from tradeoff.tuning.pruning import needed_members
from tradeoff.tuning.shares import random_halves

ROWS = 600
rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (ROWS, 4))
y = X[:, 0] * np.sin(4 * X[:, 1]) + 0.2 * rng.normal(size=ROWS)


@pytest.fixture(autouse=True)
def small_is_larger(monkeypatch):
    """Two folds of these rows are enough to choose, and the runs are short."""
    monkeypatch.setattr(tuned, "LARGER_ROWS", 500)
    monkeypatch.setattr(tuned, "ENOUGH_TO_CHOOSE", 200)
    monkeypatch.setattr(tuned, "LITTLE_NOISE", 0)
    monkeypatch.setattr(tuned, "PROGRESS", 0.05)
    monkeypatch.setattr(network, "_DEFAULT_STEPS", (50, 100, 200))


@pytest.fixture
def runs(monkeypatch):
    """The name and the training rows of each run that watched a fold."""
    seen, watching = [], StoppingPath.fit_watching

    def counting(path, rows, watched, least):
        seen.extend([(path.family.name, len(path.data if rows is None else rows))] * (not least))
        return watching(path, rows, watched, least)

    monkeypatch.setattr(StoppingPath, "fit_watching", counting)
    return seen


def test_a_family_that_falls_behind_runs_one_fold_and_no_fold_runs_twice(runs):
    chosen = select(X, y, outer=None, n_jobs=1)
    scored, counts = set(chosen.table.family), Counter(name for name, _ in runs)
    behind = {"boosting", "deep boosting"} - scored
    assert "network" in scored
    assert behind
    assert counts == {name: 1 if name in behind else 2 for name in counts}
    [finding] = [each for each in chosen.findings if each.code == "family-skipped"]
    assert all(name in finding.message for name in behind)

    # It is scored when it is asked for, as it would have been.
    name, folds = min(behind), chosen.details.resampling.folds
    assert name in list(chosen.models)
    assert chosen.compare(name, "network").value > 1
    late = chosen.details.finalists.named(name)
    pairs = [(folds.train(k), test) for k, test in enumerate(folds.tests)]
    plain = validate(X, y, late.family, cv=pairs).table
    assert_allclose(late.scores.cv_error, plain.cv_mse)
    assert chosen.models[name].predict(X).shape == (ROWS,)


def test_a_very_large_fold_is_raced_on_a_sample_and_then_fitted_whole(runs, monkeypatch):
    monkeypatch.setattr(tuned, "RACE_ROWS", 200)
    select(X, y, outer=None, n_jobs=1)
    assert Counter(rows for _, rows in runs[:3]) == {240: 3}
    assert {rows for _, rows in runs[3:]} == {480}


def test_an_outer_fold_s_targets_have_no_say_in_its_predictions():
    first = select(X, y, n_jobs=1)
    fold = first.details.nested.folds.tests[0]
    changed = y.copy()
    changed[fold] = changed[fold][::-1]
    assert_array_equal(select(X, changed, n_jobs=1).out_of_fold[fold], first.out_of_fold[fold])
    assert_allclose(fit(X, y, first.best).predict(X), first.predict(X))


@pytest.mark.parametrize(("enough", "inner", "fits"), [(100, 1, 3), (200, 2, 5), (5_000, 4, 10)])
def test_outer_folds_share_the_inner_folds_that_they_run(monkeypatch, enough, inner, fits):
    monkeypatch.setattr(tuned, "ENOUGH_TO_CHOOSE", enough)
    data, _ = intake(X, rng.uniform(size=ROWS))
    [_, *others], _ = make_resamplings(data, with_defaults(Plan([], outer=5), data), seed=0)
    assert {len(each.folds) for each in others} == {inner}
    trained = [(each, each.rows[each.folds.train(k)]) for each in others for k in range(inner)]
    assert len({rows.tobytes() for _, rows in trained}) == fits
    assert not any(np.isin(each.unseen, rows).any() for each, rows in trained)


@pytest.mark.parametrize("loss", ["squared", "log", "poisson"])
def test_a_blend_needs_the_members_that_know_something_of_their_own(loss):
    draw = np.random.default_rng(1)
    a, b, idle = 0.7 * draw.normal(size=(3, 4_000))
    targets = {
        "squared": a + b + draw.normal(size=4_000),
        "log": a + b + draw.logistic(size=4_000) > 0,
        "poisson": draw.poisson(np.exp((a + b) / 2)),
    }
    rows, _ = intake(a, targets[loss], loss=loss)
    size = 0.5 if loss == "poisson" else 1
    etas = size * np.array([1.5 * a, idle, 1.5 * b, 1.5 * a + 0.3 * idle])
    predictions = rows.target.loss.link.inverse(etas[:, :, None])
    assert needed_members(rows, predictions, random_halves(np.arange(4_000), 0)) == [0, 2]


def test_one_wild_row_does_not_hide_the_better_member():
    draw = np.random.default_rng(2)
    signal, noise = draw.normal(size=(2, 1_000))
    rows, _ = intake(signal, signal + noise)
    predictions = np.array([np.zeros(1_000), np.append(1e4, signal[1:])])[:, :, None]
    assert 1 in needed_members(rows, predictions, random_halves(np.arange(1_000), 0))


def test_large_trees_on_all_columns_learn_what_three_columns_do_together():
    draw = np.random.default_rng(3)
    Z = draw.choice([-1.0, 1.0], (800, 8))
    parity = Z[:, 0] * Z[:, 1] * Z[:, 2]
    data, _ = intake(Z, parity)
    families = {each.name: each for each in with_defaults(Plan([]), data).families}
    assert families["network"] == Network()
    deep, usual = (
        validate(Z, parity, family.with_values({"rounds": 60}), cv=0.25).table.cv_mse[0]
        for family in (families["deep boosting"], Boosting())
    )
    assert deep < 0.05 < 0.5 < usual
