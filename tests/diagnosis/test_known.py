"""The diagnosis says only what is known: of replicates, of the shares and in its verdict."""

import numpy as np
import pytest

from tradeoff import Estimate, Polynomial, diagnose
from tradeoff.diagnosis.curve import PARTS
from tradeoff.losses.squared import SQUARED
from tradeoff.present.summaries.diagnosis import Parts
from tradeoff.present.text.diagnosis import floor_sentence, noise_sentence, shares_sentence
from tradeoff.present.text.shares import shares


def noisy(x, sd=0.3, seed=0, truth=lambda x: np.sin(2 * np.pi * x)):
    return x, truth(x) + sd * np.random.default_rng(seed).normal(size=len(x))


def proven(diagnosis):
    return diagnosis.to_dict()["proven_noise"]


def with_twins(rows, pairs):
    x = np.random.default_rng(1).uniform(size=rows - pairs)
    return np.append(x, x[:pairs])


def test_typical_twins_show_structure_that_no_model_can_learn():
    x, y = noisy(with_twins(300, 60), truth=lambda x: np.sin(1e5 * x))
    found = diagnose(x, y, Polynomial(1))
    assert (found.verdict, found.to_dict()["noise_method"]) == ("bias", "repeated inputs")
    assert found.noise.value == pytest.approx(0.09, rel=0.35)
    assert 0.03 < found.noise.low < 0.09


def test_twins_from_a_quiet_corner_only_bound_the_noise():
    x = np.sort(np.random.default_rng(1).uniform(size=260))
    x = np.append(x, x[:40])
    sd = np.where(x <= x[39], 0.05, 0.5)
    found = diagnose(*noisy(x, sd), Polynomial(5))
    assert found.noise.value == pytest.approx(np.mean(sd**2), rel=0.2)
    assert 0 < proven(found) < 0.05**2
    assert found.verdict == "noise"


def test_a_few_twins_that_differ_leave_room_for_noise_beside_a_wild_fit():
    found = diagnose(*noisy(with_twins(36, 6)), Polynomial(9))
    assert 0 < proven(found) < 0.09
    assert found.noise.value > 0.01


def test_copies_are_no_replicates_and_do_not_hide_those_that_are():
    x, y = noisy(with_twins(150, 0))
    copied = diagnose(np.append(x, x[:60]), np.append(y, y[:60]), Polynomial(5))
    assert (proven(copied), copied.noise.value > 0.04) == (0, True)
    x, y = noisy(with_twins(150, 20))
    mixed = diagnose(np.append(x, x[20:80]), np.append(y, y[20:80]), Polynomial(5))
    assert 0 < proven(mixed) < 0.09


def split(shares, method="ridge", proven=0.0):
    estimates = (Estimate(each, each / 2, (1 + each) / 2) for each in shares)
    return Parts(
        SQUARED, Estimate(1, 1, 1), dict(zip(PARTS, estimates, strict=True)), method, proven
    )


def test_the_shares_in_words():
    parts = split((0.275, 0.335, 0.39))
    assert shares_sentence(parts).endswith(
        "28% bias², 33% variance and 39% noise (range 20 to 70%)."
    )
    assert "about 38% lower RMSE (17 to 56%)" in floor_sentence(parts)


@pytest.mark.parametrize(
    ("method", "proven", "words"),
    [
        ("own", 0.01, "an estimate from experience"),
        ("ridge", 0.257, "prove 25% to be noise; the rest is an estimate"),
        ("repeated inputs", 0.3, "measured, from rows with the same inputs"),
        ("given", 0.4, "as you gave it"),
    ],
)
def test_proof_is_kept_apart_from_estimate(method, proven, words):
    assert words in noise_sentence(split((0.3, 0.3, 0.4), method, proven))


def test_printed_shares_add_up_to_100_and_are_within_a_point():
    for values in np.random.default_rng(0).dirichlet([0.3] * 3, 500):
        found = [share.percent for share in shares(split(values))]
        assert sum(found) == 100
        assert found == pytest.approx(100 * values, abs=0.7)


def test_the_plot_has_the_shares_of_the_summary():
    found = diagnose(*noisy(with_twins(100, 0)), Polynomial(1))
    labels = [label.get_text().split() for label in found.plot("parts").axes[0].get_yticklabels()]
    assert len(labels) == 3
    for name, percent in labels:
        assert f"{percent} {name}" in str(found)


@pytest.mark.parametrize(("seed", "rows", "sd"), [(127, 60, 0.1), (214, 50, 0.1), (197, 40, 0.2)])
def test_an_overfitted_polynomial_is_not_called_bias_where_its_variance_is_missed(seed, rows, sd):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=rows)
    found = diagnose(x, np.sin(2 * np.pi * x) + sd * rng.normal(size=rows), Polynomial(9))
    assert found.verdict in ("variance", "unclear")
    assert found.shares["bias2"].low == 0


def test_a_wild_fit_is_called_variance_although_its_size_is_uncertain():
    found = diagnose(*noisy(with_twins(30, 0), seed=1), Polynomial(9))
    assert found.variance.high > 10 * found.variance.low
    assert found.verdict == "variance"
