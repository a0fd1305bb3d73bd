"""Ranges cover the true error when a few groups, weights or losses hold most of the data."""

import numpy as np
import pytest

from tradeoff import Ridge, diagnose, select
from tradeoff.base.estimate import cap_weights, relative_standard_error

ROWS, RUNS = 200, 40
GIANT = np.minimum(np.arange(ROWS) // 2, 20)


def sample(kind, seed):
    """X, y, the call's options and the variance of the noise."""
    rng = np.random.default_rng(seed)
    X, noise = rng.normal(size=(ROWS, 3)), rng.normal(size=ROWS)
    options, variance = {}, 1
    if kind == "group":
        noise, variance = noise + 2 * rng.normal(size=21)[GIANT], 5
        options = {"groups": np.where(GIANT == 20, "Leeds", GIANT.astype(str))}
    elif kind == "weight":
        options = {"weights": np.where(np.arange(ROWS) == 7, 1000.0, 1)}
    elif kind == "t3":
        noise, variance = rng.standard_t(3, ROWS), 3
    elif kind == "lognormal":
        noise, variance = np.exp(noise) - np.exp(0.5), np.e * (np.e - 1)
    return X, 2 * X[:, 0] + X[:, 1] + noise / 2, options, variance / 4


def chosen(X, y, **options):
    return select(X, y, Ridge(1e-3), cv=2, outer=5, **options)


def risk(model, variance):
    origin, *corners = model.predict(np.eye(4, 3, -1))
    return variance + origin**2 + np.square(corners - origin - [2, 1, 0]).sum()


def messages(result):
    return {finding.code: finding.message for finding in result.findings}


@pytest.mark.parametrize("kind", ["normal", "group", "weight", "t3", "lognormal"])
def test_the_range_covers_the_error_on_new_rows(kind):
    covered = 0
    for seed in range(RUNS):
        X, y, options, variance = sample(kind, seed)
        result = chosen(X, y, **options)
        covered += result.mse.low <= risk(result.model, variance) <= result.mse.high
    assert covered >= 0.85 * RUNS


@pytest.mark.parametrize("kind", ["group", "weight"])
def test_the_diagnosis_is_as_unsure_as_the_selection(kind):
    X, y, options, variance = sample(kind, 0)
    selection, diagnosis = chosen(X, y, **options), diagnose(X, y, Ridge(1e-3), **options)
    assert diagnosis.risk.low <= risk(selection.model, variance) <= diagnosis.risk.high
    assert diagnosis.risk.high > 3 * diagnosis.risk.value
    assert f"dominant-{kind}" in messages(diagnosis)
    assert "heavy-tails" not in messages(diagnosis)


def test_a_giant_group_is_named_by_its_label_though_rows_were_dropped():
    X, y, options, _ = sample("group", 0)
    y[:2] = np.nan
    said = messages(chosen(X, y, **options))["dominant-group"]
    assert said.startswith(
        "Group 'Leeds' holds 81% of the rows, so the 20 groups count as about 1.5"
    )


@pytest.mark.parametrize("split", [{}, {"groups": np.arange(ROWS) // 4}, {"time": np.arange(ROWS)}])
def test_a_giant_weight_is_named_and_the_target_is_not_blamed(split):
    X, y, options, _ = sample("weight", 0)
    y[7] = 2 * X[7, 0] + X[7, 1] + 1
    said = messages(chosen(X, y, **options, **split))
    assert said["dominant-weight"].startswith("The weight 1,000 of row 8 holds 83% of all weight")
    assert "heavy-tails" not in said


def test_several_large_errors_are_flagged_and_ordinary_data_is_not():
    X, y, _, _ = sample("normal", 0)
    assert not messages(chosen(X, y, groups=np.arange(ROWS) // 4, weights=np.linspace(1, 3, ROWS)))
    y[[20, 90, 150]] += 6
    result = chosen(X, y)
    assert messages(result)["heavy-tails"].startswith("A few large errors")
    assert result.mse.high / result.mse.value > 1.2 * result.mse.value / result.mse.low


def test_giants_are_capped_at_a_tenth_and_even_units_are_left_alone():
    weights = np.array([500.0, 0, 90, *[1] * 80])
    np.testing.assert_allclose(weights * cap_weights(weights).scales, [10, 0, 10, *[1] * 80])
    losses = np.random.default_rng(0).exponential(size=6)
    plain = losses.std(ddof=1) / np.sqrt(6) / losses.mean()
    assert relative_standard_error(losses, np.ones(6)) == pytest.approx(plain)
