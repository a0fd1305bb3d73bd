"""Exact fits tie, whatever their last digits are on this machine."""

import numpy as np
import pytest

from tradeoff import Polynomial, Ridge, Spline, select, validate

X = np.random.default_rng(0).normal(size=(60, 3))
PLANE = 0.1 + X @ [0.3, -0.7, 0]


@pytest.mark.parametrize("cv", [3, 0.25, "loo", "gcv", "aic"])
def test_an_error_that_is_only_rounding_is_zero(cv):
    table = validate(X, PLANE, Polynomial([0, 1, 2]), cv=cv).table
    errors = table[["train_mse", "cv_mse", "cv_se"]].to_numpy()
    assert errors[0].all()
    assert not errors[1:].any()


def test_a_small_error_that_is_real_is_kept():
    noise = 1e-9 * np.random.default_rng(1).normal(size=60)
    assert validate(X, PLANE + noise, Polynomial(1)).table.cv_mse[0] == pytest.approx(
        1e-18, rel=0.5, abs=0
    )


@pytest.mark.parametrize(("y", "loss"), [(PLANE, "squared"), (np.exp(PLANE), "gamma")])
def test_no_exact_fit_is_said_to_lead_another(y, loss):
    families = [Polynomial([1, 2]), Ridge(0), Spline(2)]
    facts = select(X, y, families, loss=loss, cv=3, outer=None).to_dict()
    assert [facts["behind_best"], *(each["error_change"] for each in facts["runners_up"])] == [
        0
    ] * 3
