import json
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from tradeoff import Forest, TradeoffError, fit, preset
from tradeoff.present.text.lessons import LESSONS
from tradeoff.simulation.arguments import make_experiment
from tradeoff.simulation.presets.bagging import TREES, ensemble_table, tree_fits
from tradeoff.simulation.presets.catalogue import PRESETS
from tradeoff.simulation.presets.searches import BUDGET

EXACT = {"overfitting", "flexibility", "learning-curves"}


def test_every_preset_has_a_lesson():
    assert set(LESSONS) == set(PRESETS)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_takes_overrides_and_shows_itself(name):
    overrides = {"n": [16, 40] if name == "learning-curves" else 16, "seed": 3}
    if name not in EXACT:
        overrides["replicates"] = 4
    if name != "classes":
        overrides["noise_sd"] = 0.25
    result = preset(name, **overrides)
    facts = json.loads(json.dumps(result.to_dict()))
    assert facts["settings"] == overrides
    if "noise" in result.table and name != "classes":
        assert_allclose(result.table.noise, 0.25**2)
    assert " ".join(result.lesson.split()) in " ".join(str(result).split())
    assert "nan" not in result.lesson.split()
    assert all(axes.lines for axes in result.plot().axes)


@pytest.mark.parametrize("name", ["overfitting", "bagging"])
def test_the_report_opens_with_the_lesson(name, tmp_path):
    result = preset(name) if name in EXACT else preset(name, replicates=3)
    result.report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.index(result.lesson[:40]) < page.index("<img")


@pytest.mark.parametrize(
    ("name", "overrides", "cause"),
    [
        ("overfitting", {"replicates": 50}, "'replicates' has no meaning"),
        ("classes", {"noise_sd": 1}, "'noise_sd' has no meaning"),
        ("learning-curves", {"n": 20}, "needs several n"),
        ("bagging", {"n": [20, 40]}, "must be a whole number"),
        ("bagging", {"replicates": 10**6}, "past the limit"),
        ("searches", {"n": 10**5}, "limit of 500"),
        ("double-descent", {"n": 10**5}, "limit of 200"),
        ("sparsity", {"noise_sd": np.abs}, "must be a number"),
    ],
)
def test_an_override_that_cannot_hold_is_refused(name, overrides, cause):
    with pytest.raises(TradeoffError, match=cause):
        preset(name, **overrides)


def test_more_rows_favour_the_more_flexible_fit():
    result = preset("learning-curves")
    assert re.search("the line from 12 rows, the cubic from .+, the octic from", result.lesson)
    last = result.table[result.table.n == 1000]
    assert_allclose(last.variance, 4 * (last.degree + 1) / 1000, rtol=0.02)


def test_a_lesson_names_no_best_that_the_replicates_leave_open():
    assert "lowest somewhere from df" in preset("classes", replicates=5).lesson


def test_least_norm_matches_its_closed_form_on_both_sides():
    result = preset("double-descent", n=10, replicates=1500)
    table = result.table
    settled = table[abs(table.features - 10) >= 6]  # nearer, the risk has heavy tails
    assert settled.features.min() < 10 < settled.features.max()
    assert (abs(settled.risk - settled.closed_form) < 3.5 * settled.risk_se).all()
    assert (settled.risk_se < 0.03 * settled.risk).all()
    assert table.train_mse[table.features >= 10].max() < 1e-12
    peak = table.loc[table.risk_median.idxmax()]
    assert peak.features == 10
    assert peak.ridge_risk < table.risk.min()


@pytest.mark.parametrize("seed", range(2))
def test_the_lasso_wins_only_on_the_sparse_truth(seed):
    sparse, dense = preset("sparsity", replicates=30, seed=seed).lesson.split("Dense")
    assert "The lasso wins" in sparse
    assert "Ridge wins" in dense


def test_no_winner_is_named_from_the_end_of_a_range():
    assert "wins" not in preset("sparsity", noise_sd=50, replicates=5).lesson


def test_the_members_are_a_forests_own_trees():
    experiment = make_experiment(np.sin, 30, 1, None, "random", (0, 1), None, 0)
    X, y = np.random.default_rng(0).random((2, 30, 1))
    members = tree_fits(experiment, X, y, 7)
    # A full-grown tree predicts only training targets, which no average of trees does.
    assert abs(members[:, :, None] - y[:, 0]).min(axis=2).max() < 1e-6
    assert len(np.unique(members.round(6), axis=0)) == TREES
    forest = fit(X, y[:, 0], Forest(TREES, 1, 1), seed=7)
    assert_allclose(members.mean(axis=0), forest.predict(experiment.at), atol=1e-9)


def test_diversity_is_the_members_spread_and_leaves_the_bias():
    rng = np.random.default_rng(0)
    errors = 0.5 + rng.normal(size=(4000, 1, 2)) + 2 * rng.normal(size=(4000, 8, 2))
    table = ensemble_table(errors, np.array([0.25, 0.75]), noise=3)
    spread = [errors[:, :size].var(axis=1).mean(axis=0) @ [0.25, 0.75] for size in range(1, 9)]
    assert_allclose(table.diversity, spread, atol=1e-12)
    assert_allclose(table.member_risk - table.diversity, table.risk)
    assert_allclose(table.variance, 1 + 4 / table.trees, rtol=0.05)
    assert_allclose(table.bias2, 0.25, atol=0.05)


def test_searches_share_one_surface_and_one_budget():
    result = preset("searches", n=30, replicates=2)
    table, study = result.table, result.details.study
    counts = table.groupby(["search", "replicate"]).size()
    assert counts["gradient", 0] <= BUDGET
    assert (counts.drop("gradient") == BUDGET).all()
    # Every eighth line of the surface, which `validate` scores, is a line of the grid.
    grid = table[table.search == "grid"].pivot_table("cv_mse", "alpha", "length_scale")
    assert_allclose(grid, study.surface.iloc[::8, ::8], rtol=1e-6)
    assert study.lowest["cv_mse"] <= min(table.cv_mse.min(), study.surface.min().min())
    assert (study.excess().diff().dropna() <= 0).all().all()
    axes = Figure().subplots()
    assert len(result.plot("errors", ax=axes).axes[0].lines) == 5


def test_an_ensembles_bias_is_zero_unless_its_jackknife_tells_it_from_that():
    errors, weights = np.random.default_rng(0).normal(size=(12, 1, 5)), np.full(5, 0.2)

    def bias2(some):
        return (np.square(some.mean(axis=0)) - some.var(axis=0, ddof=1) / len(some))[0] @ weights

    left_out = [bias2(np.delete(errors + 1, each, axis=0)) for each in range(12)]
    biased, slight = (ensemble_table(errors + shift, weights, 0).iloc[0] for shift in (1, 0.3))
    assert_allclose(biased.bias2, bias2(errors + 1))
    assert_allclose(biased.bias2_se, np.std(left_out) * np.sqrt(11))
    assert bias2(errors + 0.3) > slight.bias2 == 0


def test_a_presets_candidates_follow_its_overrides():
    assert preset("overfitting", n=4).table.degree.max() == 3
    assert not preset("sparsity", n=200, noise_sd=0.2, replicates=10).findings
