"""A comparison keeps the held-out predictions of each family's best."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor

from tradeoff import Estimator, Polynomial, fit
from tradeoff.data.intake import intake
from tradeoff.runtime.run import Run
from tradeoff.selection.choosing.choice import choose
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.outer.nested import make_resamplings
from tradeoff.validation import resampling, tally


@pytest.mark.parametrize("cv", [KFold(4), LeaveOneOut(), ShuffleSplit(1, random_state=0)], ids=str)
@pytest.mark.parametrize("limit", [None, "MOST_KEPT_ROWS", "MOST_KEPT_CELLS"])
def test_they_are_the_predictions_of_plain_refits(cv, limit, monkeypatch):
    if limit:
        monkeypatch.setattr(resampling if limit == "MOST_KEPT_ROWS" else tally, limit, 3)
    rng = np.random.default_rng(0)
    x = rng.uniform(size=40)
    y = np.sin(5 * x) + 0.2 * rng.normal(size=40)
    neighbours = Estimator(KNeighborsRegressor(), {"n_neighbors": [20, 3]})
    plan = Plan([Polynomial(range(7)), neighbours], cv)
    [rows], _ = make_resamplings(intake(x, y)[0], plan, 0)
    choice = Run().perform(choose(rows, plan), [rows])
    for tuned in choice.tuned:
        expected = np.full(40, np.nan)
        for train, test in cv.split(x):
            expected[test] = fit(x[train], y[train], tuned.family.fixed(tuned.best)).predict(
                x[test]
            )
        assert len(rows.kept) == (3 if limit == "MOST_KEPT_ROWS" else np.isfinite(expected).sum())
        assert_allclose(tuned.held_out[:, 0], expected[rows.kept])
