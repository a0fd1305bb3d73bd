"""A selection's numbers, words and pictures under log loss and the deviances."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as peer
from sklearn.model_selection import KFold

import tradeoff
from tradeoff.base.estimate import errors_for_90, proportion
from tradeoff.model.effects import effects_of

NAMES = np.array(["$a^$", "<b>x</b>", "_c"], dtype=object)  # in sorted order
FOLDS = KFold(3)


def classes(count, rows=300):
    rng = np.random.default_rng(count)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["u", "v"])
    chances = softmax(np.column_stack([0 * X.u, 2 * X.u, X.v])[:, :count], axis=1)
    codes = (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    return X, NAMES[codes], rng.uniform(0.5, 2, rows)


def amounts(loss):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["u", "v"])
    exposure, weights = rng.uniform(0.2, 8, 300), rng.uniform(0.5, 2, 300)
    means = exposure * np.exp(X.u.to_numpy() / 2)
    y = rng.gamma(4, means / 4) if loss == "gamma" else rng.poisson(means)
    chosen = tradeoff.select(
        X, y, tradeoff.Ridge(1), loss=loss, exposure=exposure, weights=weights, outer=FOLDS
    )
    return X, y, exposure, weights, chosen


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("family", [tradeoff.Ridge(1), tradeoff.Neighbors(7)], ids=repr)
def test_the_metrics_of_classes_are_scikit_learns(count, family):
    X, y, weights = classes(count)
    chosen = tradeoff.select(X, y, family, weights=weights, outer=FOLDS)
    held_out, given = chosen.out_of_fold, {"sample_weight": weights}
    assert held_out.shape == (len(y), count)
    codes, scores = np.searchsorted(NAMES, y), held_out[:, 1] if count == 2 else held_out
    expected = {
        "log_loss": peer.log_loss(codes, held_out, **given),
        "brier": peer.brier_score_loss(codes, scores, **given),
        "accuracy": peer.accuracy_score(codes, held_out.argmax(axis=1), **given),
        "auc": peer.roc_auc_score(codes, scores, multi_class="ovr", average="weighted", **given),
    }
    assert {k: each.value for k, each in chosen.metrics.items()} == pytest.approx(expected)
    assert all(each.low < each.value < each.high for each in chosen.metrics.values())
    facts = json.loads(json.dumps(chosen.to_dict(), allow_nan=False))
    assert chosen.mse is chosen.rmse is facts["r2"] is facts["baseline_rmse"] is None
    guesses = np.empty(len(y))
    for train, test in FOLDS.split(X):
        guesses[test] = np.bincount(codes[train], weights[train]).argmax()
    assert facts["baseline_accuracy"] == pytest.approx(peer.accuracy_score(codes, guesses, **given))
    assert f"Accuracy {expected['accuracy']:.1%}" in str(chosen)
    assert "RMSE" not in str(chosen)
    assert set(chosen.predict(X)) == set(chosen.models[chosen.family].predict(X)) == set(y)


def test_the_range_of_the_auc_is_as_wide_as_a_bootstrap_makes_it():
    X, y, _ = classes(2)
    chosen = tradeoff.select(X, y, tradeoff.Ridge(1), outer=FOLDS)
    scores, inside = chosen.out_of_fold[:, 1], y == NAMES[1]
    draws = np.random.default_rng(0).integers(len(y), size=(300, len(y)))
    error = np.std([peer.roc_auc_score(inside[rows], scores[rows]) for rows in draws])
    auc = chosen.metrics["auc"]
    assert (auc.high - auc.low) / 2 == pytest.approx(errors_for_90(len(y)) * error, rel=0.15)


def test_a_perfect_score_still_has_a_range():
    square = errors_for_90(50) ** 2
    perfect = proportion(1.0, 0.0, 50, 50)
    assert (perfect.low, perfect.high) == pytest.approx((50 / (50 + square), 1))


@pytest.mark.parametrize(("loss", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_with_an_exposure_the_metrics_are_in_the_targets_units(loss, power):
    X, y, exposure, weights, chosen = amounts(loss)
    refitted, plain = np.empty((2, len(y)))
    for train, test in FOLDS.split(X):
        rows = {"exposure": exposure[train], "weights": weights[train]}
        model = tradeoff.fit(X.iloc[train], y[train], tradeoff.Ridge(1), loss=loss, **rows)
        refitted[test] = model.predict(X.iloc[test], exposure=exposure[test])
        shares = (weights * exposure ** (2 - power))[train]
        plain[test] = exposure[test] * np.average((y / exposure)[train], weights=shares)
    assert chosen.out_of_fold == pytest.approx(refitted, rel=1e-4)
    given = {"sample_weight": weights}
    deviances = [peer.mean_tweedie_deviance(y, p, power=power, **given) for p in (refitted, plain)]
    squares = [peer.mean_squared_error(y, each, **given) for each in (refitted, plain)]
    expected = {
        "deviance": deviances[0],
        "deviance_explained": 1 - deviances[0] / deviances[1],
        "rmse": squares[0] ** 0.5,
        "mae": peer.mean_absolute_error(y, refitted, **given),
        "r2": 1 - squares[0] / squares[1],
    }
    assert {k: chosen.metrics[k].value for k in expected} == pytest.approx(expected, rel=1e-4)
    assert chosen.mse.value == pytest.approx(squares[0], rel=1e-4)
    assert ("median_percent_error" in chosen.metrics) == (loss == "gamma")
    assert f"Deviance explained {expected['deviance_explained']:.1%}" in str(chosen)
    assert chosen.predict(X, exposure=exposure) == pytest.approx(chosen.predict(X) * exposure)


def test_the_default_models_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_800, 3))
    truth = expit(1.5 * X[:, 0] + np.sin(2 * X[:, 1]) - 0.5)
    y = np.where(rng.random(800) < truth[:800], "yes", "no")
    model = tradeoff.select(X[:800], y, outer=None, effort="quick").model
    predicted = model.predict_proba(X[800:])[:, 1]
    for rows in np.array_split(np.argsort(predicted), 10):
        assert predicted[rows].mean() == pytest.approx(truth[800:][rows].mean(), abs=0.06)


def test_noise_is_compared_with_the_base_rates():
    X, y, _ = classes(3)
    y = np.random.default_rng(0).permutation(y)
    chosen = tradeoff.select(X, y, tradeoff.Polynomial([0, 3]), outer=None)
    assert "base rates" in {each.code: each.message for each in chosen.findings}["no-signal"]


@pytest.mark.parametrize("count", [2, 3])
def test_pictures_of_classes_show_the_held_out_rows_and_keep_names_as_text(count, tmp_path):
    X, y, _ = classes(count)
    chosen = tradeoff.select(X, y, tradeoff.Ridge([1, 10]), outer=3)
    held_out = chosen.out_of_fold
    [grid] = chosen.plot("confusion").axes[0].images
    expected = peer.confusion_matrix(y, NAMES[held_out.argmax(axis=1)], normalize="true")
    assert np.asarray(grid.get_array()) == pytest.approx(expected)
    last = y == NAMES[count - 1]
    legend = [each.get_text() for each in chosen.plot("roc").axes[0].get_legend().texts]
    area = peer.roc_auc_score(last, held_out[:, -1])
    assert legend[-2].strip() == f"{NAMES[count - 1]}, AUC {area:.3f}"
    tenths = last[np.argsort(held_out[:, -1])].reshape(10, -1).mean(axis=1)
    assert chosen.plot("calibration").axes[0].lines[-2].get_ydata() == pytest.approx(tenths)
    for figure in (chosen.plot(), chosen.model.plot()):
        figure.savefig(tmp_path / "figure.png", dpi=30)
    curve = chosen.model.plot().axes[0].lines[-1 if count == 2 else 2].get_ydata()
    assert 0 < curve[0] < 0.1 < 0.9 < curve[-1] < 1  # the second class, along u
    chosen.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert "Confusion on held-out rows" in page


def test_the_effect_of_a_category_shows_its_observed_shares():
    X, y, _ = classes(2)
    level = pd.DataFrame({"level": np.where(X.u > 0, "high", "low")})
    chosen = tradeoff.select(level, y, tradeoff.Ridge(1), outer=None)
    [effect] = effects_of(chosen.details.data, chosen.model.details, 0)
    shares = [np.mean(y[level.level == each] == NAMES[1]) for each in effect.levels]
    assert effect.y == pytest.approx(np.take(shares, effect.x))
    assert effect.curve == pytest.approx(shares, abs=0.03)


def test_pictures_of_counts_are_in_their_units():
    _, y, _, _, chosen = amounts("poisson")
    dots = chosen.plot("fit").axes[0].lines[0]
    assert dots.get_xdata() == pytest.approx(chosen.out_of_fold)
    assert dots.get_ydata() == pytest.approx(y)
    [effect] = effects_of(chosen.details.data, chosen.model.details, 0)
    assert effect.y == pytest.approx(np.exp(effect.x / 2), rel=0.3)
    with pytest.raises(tradeoff.TradeoffError, match="'roc' is for classes"):
        chosen.plot("roc")
