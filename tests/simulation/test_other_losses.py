"""`simulate` under log loss and the deviances."""

import mpmath
import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import mean_tweedie_deviance

from tradeoff import (
    Boosting,
    Forest,
    LinearTruth,
    Neighbors,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    simulate,
)
from tradeoff.simulation.distributions import DISTRIBUTIONS

POWERS = {"poisson": 1, "tweedie": 1.5, "gamma": 2}


def chance(x):
    return special.expit(2 * np.sin(5 * x))


def three(x):
    return special.softmax(np.column_stack([2 * x, np.sin(5 * x), 1 - 2 * x]), axis=1)


def rate(x):
    return np.exp(1 + np.sin(5 * x))


def years(x):
    return 0.5 + 3 * x


CASES = {
    "two classes": (chance, {"loss": "log"}),
    "three classes": (three, {"loss": "log"}),
    "poisson": (rate, {"loss": "poisson"}),
    "poisson exposed": (rate, {"loss": "poisson", "exposure": years}),
    "gamma": (rate, {"loss": "gamma", "noise_sd": 0.6, "exposure": 3}),
    "tweedie exposed": (rate, {"loss": "tweedie", "noise_sd": 1.5, "exposure": years}),
}


def column(options):
    return "log_loss" if options["loss"] == "log" else "deviance"


@pytest.mark.parametrize("case", [*CASES, "two targets"])
def test_the_parts_add_up_to_the_loss_on_fresh_targets(case):
    both = (
        (lambda x: np.column_stack([rate(x), 1 + x])),
        {"loss": "gamma", "noise_sd": lambda x: x + 0.2},
    )
    truth, options = CASES.get(case, both)
    result = simulate(truth, Neighbors([3, 10, 30]), n=40, replicates=150, **options)
    table, test = result.table, f"test_{column(options)}"
    assert np.allclose(table.bias2 + table.variance + table.noise, table.risk)
    assert (abs(table.risk - table[test]) < 3 * table[f"{test}_se"]).all()
    assert (table[f"{test}_se"] < 0.04 * table.risk).all()
    assert not [name for name in table if "mse" in name]
    points = result.pointwise
    assert np.allclose((points.risk * points.weight).groupby(points.k).sum(), table.risk)


def constant_fits(truth, options, x, replicates):
    """Written without the library: the parts and the training loss of the best constant."""
    rng, means = np.random.default_rng(1), truth(x)
    if options["loss"] == "log":
        p = means if means.ndim == 2 else np.column_stack([1 - means, means])
        y = rng.multinomial(1, p, size=(replicates, len(x)))
        fits = y.mean(axis=1)
        centre = stats.gmean(fits) / stats.gmean(fits).sum()
        return {
            "bias2": stats.entropy(p, centre[None], axis=1).mean(),
            "variance": stats.entropy(centre[None], fits, axis=1).mean(),
            "noise": stats.entropy(p, axis=1).mean(),
            "train_log_loss": stats.entropy(fits, axis=1).mean(),
        }
    power, dispersion = POWERS[options["loss"]], options.get("noise_sd", 1) ** 2
    exposure = options.get("exposure", 1)
    exposure = exposure(x) if callable(exposure) else np.full(len(x), float(exposure))
    means = np.tile(means * exposure, (replicates, 1))
    if power == 1:
        y = rng.poisson(means)
    elif power == 2:
        y = rng.gamma(1 / dispersion, means * dispersion)
    else:
        y = rng.gamma(rng.poisson(2 * means**0.5 / dispersion), dispersion * means**0.5 / 2)
    rates = (y * exposure ** (1 - power)).sum(axis=1) / (exposure ** (2 - power)).sum()
    fits = rates[:, None] * exposure
    centre = np.tile(stats.pmean(rates, 1 - power) * exposure, (replicates, 1))
    pairs = {"bias2": (means, centre), "variance": (centre, fits), "noise": (y, means)}
    return {
        name: mean_tweedie_deviance(a.ravel(), b.ravel(), power=power)
        for name, (a, b) in (pairs | {"train_deviance": (y, fits)}).items()
    }


@pytest.mark.parametrize("case", CASES)
def test_the_parts_agree_with_a_plain_monte_carlo(case):
    truth, options = CASES[case]
    x = np.linspace(0, 1, 60)
    row = simulate(truth, Neighbors(60), design=x, replicates=600, **options).table.iloc[0]
    plain = constant_fits(truth, options, x, 20_000)
    for part in ("bias2", "variance"):
        assert row[part] == pytest.approx(plain[part], abs=4 * row[f"{part}_se"])
        assert row[f"{part}_se"] < 0.1 * plain[part]
    assert row.noise == pytest.approx(plain["noise"], rel=0.005)
    train = f"train_{column(options)}"
    assert row[train] == pytest.approx(plain[train], rel=0.025)


def test_few_replicates_leave_no_leaning_and_the_errors_are_honest():
    """The mean of 10 exponential amounts is gamma of shape 10, whose parts are known."""
    options = {"design": np.arange(10), "at": [0], "loss": "gamma", "replicates": 8}
    results = [simulate(lambda x: 2, Neighbors(10), seed=s, **options) for s in range(120)]
    rows = [result.details.cell.moments.averaged for result in results]  # before any is set to 0
    rows = [row | {"risk": row["bias2"] + row["variance"]} for row in rows]
    found = {name: np.array([row[name][0] for row in rows]) for name in rows[0]}
    bias, variance = 2 * (1 / 9 + np.log(0.9)), 2 * (special.digamma(10) - np.log(9))
    assert found["bias2"].mean() == pytest.approx(bias, abs=variance / 8 / 2)  # half the leaning
    assert found["variance"].mean() == pytest.approx(variance, rel=0.12)
    for part in ("bias2", "variance", "risk"):
        assert 0.7 < np.sqrt(np.mean(found[f"{part}_se"] ** 2)) / found[part].std() < 1.5


@pytest.mark.parametrize(
    ("truth", "options", "each"),
    [
        (special.expit, {"loss": "log"}, 0.5),
        (np.exp, {"loss": "poisson", "exposure": years}, 1),
        (np.exp, {"loss": "gamma", "noise_sd": 0.5}, 0.25),
        (np.exp, {"loss": "tweedie", "noise_sd": 0.5, "exposure": years}, 0.25),
    ],
)
def test_a_true_line_has_no_bias_and_the_variance_that_wilks_gives(truth, options, each):
    """Each coefficient adds dispersion/rows to a deviance, of which log loss is half."""
    row = simulate(truth, Polynomial(1), n=200, design="fixed", **options).table.iloc[0]
    assert row.variance == pytest.approx(2 * each / 200, rel=0.22)
    assert abs(row.bias2) < 0.03 * row.variance


def noise(loss, mean, dispersion=1.0):
    return DISTRIBUTIONS[loss].noise(np.array([[mean]], float), np.array([[dispersion]], float))[0]


@pytest.mark.parametrize("mean", [1e-6, 0.3, 7, 99.9, 100, 400])
def test_the_noise_of_counts_and_totals_matches_mpmath(mean):
    def expected(of, events):
        terms = (of(k) * mpmath.mpf(events) ** k / mpmath.factorial(k) for k in range(1, 900))
        return mpmath.fsum(terms) * mpmath.exp(-events)

    with mpmath.workdps(30):
        counts = 2 * expected(lambda k: k * mpmath.log(k / mpmath.mpf(mean)), mean)
        root = mpmath.sqrt(mean)
        roots = expected(lambda k: mpmath.rf(k, 0.5), 4 * root) * mpmath.sqrt(root / 4)
        assert noise("poisson", mean) == pytest.approx(float(counts), rel=1e-9)
        assert noise("tweedie", mean, 0.5) == pytest.approx(float(8 * (root - roots)), rel=1e-9)


@pytest.mark.parametrize("loss", ["gamma", "tweedie"])
def test_noise_sd_is_the_spread_at_a_mean_of_one(loss):
    means = np.full((200_000, 1), 4.0)
    y = DISTRIBUTIONS[loss].draw(np.random.default_rng(0), means, np.array([[0.25]]))
    assert (y.mean(), y.var()) == pytest.approx((4, 0.25 * 4 ** POWERS[loss]), rel=0.02)
    for dispersion in (1e-5, 1e-12):
        assert noise(loss, 4, dispersion) == pytest.approx(dispersion, rel=1e-5, abs=0)
    none = simulate(rate, Neighbors(3), n=9, design="fixed", loss=loss, noise_sd=0, replicates=4)
    assert none.table.noise[0] == 0
    assert none.table.variance[0] < 1e-12


@pytest.mark.parametrize("loss", DISTRIBUTIONS)
def test_the_running_sums_give_the_central_prediction_of_the_loss(loss):
    each, fits = DISTRIBUTIONS[loss], np.random.default_rng(0).dirichlet([1, 1, 1], (9, 4))
    assert np.allclose(each.from_dual(each.dual(fits).mean(axis=0)), each.loss.central(fits))


@pytest.mark.parametrize("loss", ["log", "poisson", "tweedie"])
@pytest.mark.parametrize(
    "family",
    [Neighbors(3), Boosting(rounds=3), Forest(min_leaf=3), Polynomial(1), Ridge(1), Spline(df=3)],
    ids=repr,
)
def test_a_replicate_with_one_class_or_no_event_still_fits(family, loss):
    result = simulate(lambda x: 1e-4, family, n=12, loss=loss, replicates=3, at=[0.5])
    assert np.isfinite(result.table.risk).all()
    assert (result.table.excess_risk < 2).all()
    assert "failed-candidates" not in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        (lambda x: 1.5 * x, {"loss": "log"}, "is 1.125 at x = 0.75.*probability"),
        (lambda x: np.column_stack([x, x]), {"loss": "log"}, "add up to 0 at x = 0"),
        (lambda x: 1 - x, {"loss": "poisson"}, "is 0 at x = 1.*above 0"),
        (lambda x: x - 1, {"loss": "gamma"}, "is -1 at x = 0.*above 0"),
        (lambda x: 1e20, {"loss": "poisson"}, "mean count is 1e.20"),
        (chance, {"loss": "log", "noise_sd": 0.3}, "categorical.*Leave noise_sd"),
        (rate, {"loss": "poisson", "noise_sd": years}, "Poisson.*Leave noise_sd"),
        (rate, {"loss": "gamma", "noise_sd": 10}, "share of the mean"),
        (rate, {"loss": "tweedie", "noise_sampler": print}, "Leave noise_sampler out"),
        (rate, {"loss": "poisson", "method": "exact"}, "hold for squared error"),
        (rate, {"loss": "poisson", "exposure": 0}, "above 0"),
        (rate, {"loss": "poisson", "exposure": [1, 2]}, "function of the inputs"),
        (rate, {"loss": "poisson", "exposure": lambda x: 1 - x}, "exposure is 0 at x = 1"),
        (chance, {"loss": "log", "exposure": 2}, "the loss is 'log'"),
        (rate, {"exposure": 2}, "the loss is 'squared'"),
    ],
)
def test_what_has_no_meaning_is_refused(truth, options, message):
    with pytest.raises(TradeoffError, match=message):
        simulate(truth, Neighbors(2), n=5, design="fixed", **options)


def test_text_plots_and_report_speak_of_the_loss(tmp_path):
    result = simulate(chance, Neighbors([2, 8, 20]), n=30, loss="log", replicates=8)
    assert "under log loss" in str(result)
    assert "train_log_loss" in str(result)
    labels = {axes.get_ylabel() for axes in result.plot().axes}
    assert labels == {"probability of class 1", "mean log loss", "log loss"}
    curves = result.details.curves([1])
    assert np.allclose(curves.truth, chance(curves.x))
    assert np.corrcoef(curves.truth, curves.mean[0])[0, 1] > 0.8
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "expected log loss" in page
    for word in ("squared error", "bias²", "Gaussian", "mean fit"):
        assert word not in page + str(result)


def test_a_mean_that_is_zero_only_at_the_edge_can_be_drawn():
    result = simulate(np.sin, Neighbors(5), n=30, loss="poisson", exposure=np.sqrt, replicates=4)
    assert result.plot("fits").axes[0].get_ylabel() == "y / exposure"


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_under_a_link_a_linear_truth_has_no_moments_of_coefficients(loss):
    found = simulate(
        LinearTruth([2.0]), Polynomial(1), n=40, loss=loss, replicates=8, domain=(1, 2)
    )
    assert found.coefficient_bias is None
