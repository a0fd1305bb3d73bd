"""The diagnosis says only what is known: of replicates, of the shares and in its verdict."""

import re

import numpy as np
import pytest

from tradeoff import Estimate, Polynomial, diagnose
from tradeoff.diagnosis.result import diagnosis_summary
from tradeoff.losses.squared import SQUARED
from tradeoff.present.summaries.diagnosis import Parts
from tradeoff.present.text.diagnosis import shares_sentence
from tradeoff.present.text.shares import shares


def noisy(x, sd=0.3, seed=0, truth=lambda x: np.sin(2 * np.pi * x)):
    return x, truth(x) + sd * np.random.default_rng(seed).normal(size=len(x))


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
    assert 0 < found.noise.low < 0.05**2
    assert found.verdict == "noise"


def test_a_few_twins_that_differ_leave_room_for_noise_beside_a_wild_fit():
    found = diagnose(*noisy(with_twins(36, 6)), Polynomial(9))
    assert 0 < found.noise.low < 0.09
    assert found.noise.value > 0.01
    assert "Replicates show" in str(found)


def test_copies_are_no_replicates_and_do_not_hide_those_that_are():
    x, y = noisy(with_twins(150, 0))
    copied = diagnose(np.append(x, x[:60]), np.append(y, y[:60]), Polynomial(5))
    assert (copied.noise.low, copied.noise.value > 0.04) == (0, True)
    x, y = noisy(with_twins(150, 20))
    mixed = diagnose(np.append(x, x[20:80]), np.append(y, y[20:80]), Polynomial(5))
    assert 0 < mixed.noise.low < 0.09


def split(bias2, variance, noise, method="ridge"):
    """Each part is its value, low and high, with a risk of 1."""
    estimates = (Estimate(*each) for each in ((1, 1, 1), bias2, variance, noise))
    return Parts(SQUARED, *estimates, method)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (
            split((0, 0, 0.67), (0.41, 0.33, 0.51), (0.59, 0, 0.7)),
            "variance about 41%, noise at most 59%. No bias² is proven.",
        ),
        (
            split((0.6, 0.455, 1.1), (0.1, 0.08, 0.12), (0.3, 0, 0.4)),
            "bias² at least 45%, variance about 10%, noise at most 45%.",
        ),
        (
            split(*[(1 / 3, 0.3, 0.36)] * 3, "given"),
            "bias² about 34%, variance about 33%, noise about 33%.",
        ),
        (
            split((0, 0, 9), (1, 0.075, 15), (0, 0, 0.001), "own"),
            "variance at least 7%, further bias² or variance at least 92%, noise at most 1%.",
        ),
    ],
)
def test_the_shares_in_words(given, words):
    assert shares_sentence(given) == f"Of the squared error: {words}"


def test_bounds_that_exclude_nothing_are_not_printed():
    blind = split((0.2, 0, 1.5), (0.05, 0.004, 0.9), (0.75, 0, 1.4))
    assert shares_sentence(blind) == "The parts of the error are too uncertain to be given shares."


def test_shares_add_up_to_100_and_some_noise_is_never_none():
    rng = np.random.default_rng(0)
    for values in rng.dirichlet([0.3] * 3, 500):
        parts = [(v, v * rng.choice([0, rng.uniform()]), v / rng.uniform()) for v in values]
        found = {share.part: share.percent for share in shares(split(*parts))}
        assert sum(found.values()) == 100
        assert "any" in found or found["noise"] > 0


def test_the_plot_makes_the_claims_of_the_summary():
    found = diagnose(*noisy(with_twins(100, 0)), Polynomial(1))
    labels = [label.get_text() for label in found.plot("parts").axes[0].get_yticklabels()]
    claims = [re.sub(r" \d+%", "", label) for label in labels]
    assert claims == ["bias²\nat least", "variance\nabout", "noise\nat most"]
    for label in labels:
        assert label.replace("\n", " ") in " ".join(str(found).split())


@pytest.mark.parametrize(("seed", "rows", "sd"), [(127, 60, 0.1), (214, 50, 0.1), (197, 40, 0.2)])
def test_an_overfitted_polynomial_is_not_called_bias_where_its_variance_is_missed(seed, rows, sd):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=rows)
    found = diagnose(x, np.sin(2 * np.pi * x) + sd * rng.normal(size=rows), Polynomial(9))
    assert found.verdict in ("variance", "unclear")
    assert "bias2" not in [share.part for share in shares(diagnosis_summary(found).parts)]


def test_a_wild_fit_is_called_variance_although_its_size_is_uncertain():
    found = diagnose(*noisy(with_twins(30, 0), seed=1), Polynomial(9))
    assert found.variance.high > 10 * found.variance.low
    assert found.verdict == "variance"
