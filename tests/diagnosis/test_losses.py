"""The diagnosis under the losses with a link."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, softmax, xlogy
from sklearn.metrics import mean_tweedie_deviance
from sklearn.tree import DecisionTreeClassifier

from tradeoff import Neighbors, Ridge, TradeoffError, diagnose, fit, select
from tradeoff.data.intake import intake
from tradeoff.diagnosis.evidence import gather
from tradeoff.diagnosis.noise.references import references
from tradeoff.diagnosis.refits import disagreement, refit
from tradeoff.families.catalogue import as_family
from tradeoff.losses.catalogue import as_loss
from tradeoff.model.fitting import only_candidate
from tradeoff.runtime.run import Run

POWERS = {"poisson": 1, "tweedie": 1.5, "gamma": 2}
LABELS = {
    "log": "log loss",
    "poisson": "Poisson deviance",
    "tweedie": "Tweedie deviance",
    "gamma": "gamma deviance",
}


def draw(loss, rows, rng):
    """Features, targets and true means. For classes, the means are the second's probability."""
    X = rng.uniform(-1, 1, (rows, 2))
    sums = 1.2 * np.cos(3 * X[:, 0]) + 0.5 * X[:, 1]
    if loss == "log":
        means = expit(2 * sums)
        return X, rng.binomial(1, means), means
    means = 2 * np.exp(sums)
    if loss == "poisson":
        return X, rng.poisson(means), means
    if loss == "gamma":
        return X, rng.gamma(4, means / 4), means
    return X, rng.gamma(rng.poisson(3 * np.sqrt(means)), np.sqrt(means) / 3), means


def mean_loss(loss, y, means):
    y, means = (each.ravel() for each in np.broadcast_arrays(y, means))
    if loss == "log":
        return np.mean(xlogy(y, y / means) + xlogy(1 - y, (1 - y) / (1 - means)))
    return mean_tweedie_deviance(y, means, power=POWERS[loss])


def central(loss, fits):
    if loss == "log":
        return expit(np.log(fits / (1 - fits)).mean(axis=0))
    return stats.pmean(fits, 1 - POWERS[loss], axis=0)


@pytest.mark.parametrize("loss", POWERS)
def test_pairs_of_fits_give_the_variance_of_many(loss):
    fits = np.random.default_rng(0).lognormal(1, 0.5, 200_000)
    pairs = disagreement(as_loss(loss), *fits.reshape(2, -1, 1))
    assert pairs.mean() == pytest.approx(mean_loss(loss, central(loss, fits), fits), rel=0.06)


def test_pairs_of_fits_give_the_variance_of_many_for_three_classes():
    logs = np.random.default_rng(0).normal([1, 0, -2], 0.5, (200_000, 3))
    fits = softmax(logs, axis=1)
    variance = stats.entropy(softmax(logs.mean(axis=0))[None], fits, axis=1).mean()
    pairs = disagreement(as_loss("log"), *fits.reshape(2, -1, 3))
    assert pairs.mean() == pytest.approx(variance, rel=0.04)


def test_a_pair_is_measured_from_its_own_central_prediction():
    # From their geometric mean, 3, the deviances of 1 and 9 add up to 2·(1 + 9 − 2·3).
    assert disagreement(as_loss("poisson"), np.ones(1), np.full(1, 9.0)) == pytest.approx(8)


@pytest.mark.parametrize(
    ("loss", "family"),
    [
        ("log", Ridge(1)),
        ("log", Neighbors(3)),
        ("poisson", Neighbors(4)),
        ("tweedie", Ridge(1)),
        ("gamma", Neighbors(2)),
    ],
)
def test_the_parts_are_those_of_many_fresh_tables(loss, family):
    rng, rows = np.random.default_rng(0), 1000
    at, fresh, means = draw(loss, 20_000, rng)
    noise, at, means = mean_loss(loss, fresh, means), at[:2000], means[:2000]
    models = [fit(*draw(loss, rows, rng)[:2], family, loss=loss) for _ in range(25)]
    fits = np.array([m.predict_proba(at)[:, 1] if loss == "log" else m.predict(at) for m in models])
    middle = central(loss, fits)
    true = mean_loss(loss, means, middle), mean_loss(loss, middle, fits), noise

    found = diagnose(*draw(loss, rows, rng)[:2], family, loss=loss, n_jobs=1)
    parts = found.bias2.value, found.variance.value, found.noise.value
    assert_allclose(parts, true, atol=0.09 * sum(true))
    assert sum(parts) == pytest.approx(found.risk.value)
    larger = "bias" if true[0] > true[1] else "variance"
    close = max(true[:2]) < 2 * min(true[:2])
    noisy = true[2] > 0.75 * sum(true)
    assert found.verdict in [larger, *["bias", "variance"] * bool(close), *["noise"] * bool(noisy)]


@pytest.mark.parametrize("loss", ["log", "poisson"])
def test_a_reference_s_own_variance_is_taken_off(loss):
    rng, excess = np.random.default_rng(0), []
    for _ in range(3):
        X = rng.normal(size=(500, 30))
        sums = X.sum(axis=1) / 6
        means = expit(sums) if loss == "log" else np.exp(1 + sums / 2)
        y = rng.binomial(1, means) if loss == "log" else rng.poisson(means)
        data, _ = intake(X, y, loss=loss)
        [line] = [r for r in Run(0, 1).perform(references(data, 0, []), data) if r.name == "ridge"]
        excess.append(
            np.array([line.error.mean(), (line.error - line.variance).mean()])
            / mean_loss(loss, y, means)
        )
    error, noise = np.mean(excess, axis=0) - 1
    assert error > 0.04
    assert abs(noise) < error / 2


@pytest.mark.parametrize("loss", POWERS)
def test_the_parts_are_deviances_of_the_counts_whatever_the_unit_of_exposure(loss):
    rng = np.random.default_rng(0)
    X, y, _ = draw(loss, 150, rng)
    exposure, weights = rng.uniform(0.5, 2, (2, 150))
    options = {"loss": loss, "weights": weights, "groups": np.arange(150) // 3, "n_jobs": 1}
    years, days = (
        diagnose(X, y, Neighbors(8), exposure=exposure * unit, **options) for unit in (1, 365)
    )
    for part in ("risk", "bias2", "variance", "noise"):
        assert getattr(days, part).value == pytest.approx(getattr(years, part).value, rel=0.01)


def test_the_noise_of_exposed_counts_is_their_deviance_from_the_true_means():
    rng = np.random.default_rng(0)
    X, _, rates = draw("poisson", 600, rng)
    exposure = rng.lognormal(0, 1, 600)
    y = rng.poisson(rates * exposure)
    found = diagnose(X, y, Ridge(1), loss="poisson", exposure=exposure, n_jobs=1)
    assert found.noise.value == pytest.approx(mean_loss("poisson", y, rates * exposure), rel=0.06)


@pytest.mark.parametrize("loss", LABELS)
def test_words_and_plots_are_in_the_loss_s_terms(loss):
    X, y, _ = draw(loss, 150, np.random.default_rng(0))
    found, label = diagnose(X, y, Ridge(1), loss=loss, n_jobs=1), LABELS[loss]
    text, facts = " ".join(str(found).split()), found.to_dict()
    assert f"Mean {label} " in text
    assert f"The {label} is about " in text
    assert "% bias, " in text
    assert f"Measured: {facts['actions'][0]['gain']['value']:.0%} lower {label}" in text
    assert f"% lower {label} (" in text.partition("At best")[2]
    figure = found.plot()
    assert [axes.get_ylabel() for axes in figure.axes[1:]] == [f"mean {label}"] * 2
    drawn = " ".join(t.get_text() for t in figure.findobj(lambda each: hasattr(each, "get_text")))
    assert not any(word in text + drawn for word in ("²", "RMSE", "squared"))


def test_the_forecast_is_quoted_without_a_square_root():
    X, y, _ = draw("poisson", 100, np.random.default_rng(0))
    found = diagnose(X, y, Neighbors(10), loss="poisson", n_jobs=1)
    fall = 1 - found.forecast(4).value
    assert fall > 0.05
    assert f"{fall:.0%} lower Poisson deviance" in " ".join(str(found).split())


@pytest.mark.parametrize("loss", ["log", "poisson"])
def test_in_time_the_risk_is_measured_and_there_is_no_verdict(loss):
    X, y, means = draw(loss, 400, np.random.default_rng(0))
    found = diagnose(X, y, Neighbors(10), loss=loss, time=np.arange(400), n_jobs=1)
    assert found.verdict == "unclear"
    assert 1 < found.risk.value / mean_loss(loss, y, means) < 1.7
    assert found.noise.low <= mean_loss(loss, y, means) <= found.noise.high


@pytest.mark.parametrize("rows", [12, 60])
@pytest.mark.parametrize("loss", ["log", "poisson"])
def test_parts_that_miss_the_one_event_still_give_a_split(loss, rows):
    y = np.arange(rows) == 3
    found = diagnose(np.arange(rows) % 5, y.astype(int), Ridge(1), loss=loss, n_jobs=1)
    parts = found.bias2.value, found.variance.value, found.noise.value
    assert min(parts) >= 0
    assert sum(parts) == pytest.approx(found.risk.value)
    assert found.to_dict()["proven_noise"] == 0  # replicates prove it under squared error alone


@pytest.mark.parametrize("loss", LABELS)
def test_noise_sd_is_refused_with_the_reason(loss):
    X, y, _ = draw(loss, 40, np.random.default_rng(0))
    reason = f"noise_sd has no meaning under loss='{loss}'.*depends on its mean"
    with pytest.raises(TradeoffError, match=reason):
        diagnose(X, y, Neighbors(5), loss=loss, noise_sd=1)
    with pytest.raises(TradeoffError, match=reason):
        select(X, y, Neighbors(5), loss=loss, outer=None).diagnose(noise_sd=1)


def test_fits_that_are_certain_of_different_classes_make_the_split_rough():
    data, _ = intake(*draw("log", 40, np.random.default_rng(0))[:2], loss="log")
    for leaf, rough in ((1, True), (40, False)):
        family = as_family(DecisionTreeClassifier(min_samples_leaf=leaf))
        refits = Run(0, 1).perform(refit(data, family, [only_candidate(family, data)], 0), data)
        findings = gather(data, family, refits, [], 0).findings
        assert any("very far apart" in finding.message for finding in findings) == rough
