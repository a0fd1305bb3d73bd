"""An error is the weighted mean loss of the rows that were tested, whichever those are."""

import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance, mean_tweedie_deviance

from tradeoff import Blend, Boosting, Polynomial, diagnose, fit, select, validate

ROWS = np.arange(1000)
LINE = Polynomial(1)


def counts():
    """The later rows have far less exposure than the earlier ones."""
    rng, exposure = np.random.default_rng(0), np.linspace(10, 0.5, 1000)
    x = rng.normal(size=1000)
    return x, rng.poisson(exposure * np.exp(x / 2)), exposure


def test_the_later_rows_are_scored_at_their_own_exposure():
    x, y, exposure = counts()
    how = {"loss": "poisson", "exposure": exposure, "time": ROWS}
    chosen = select(x, y, LINE, **how)
    expected = mean_poisson_deviance(y[500:], chosen.out_of_fold[500:])
    assert chosen.error.value == pytest.approx(expected)
    assert validate(x, y, LINE, **how).table.cv_deviance[0] == pytest.approx(expected)
    facts = diagnose(x, y, LINE, **how).to_dict()
    assert facts["risk"]["value"] == pytest.approx(expected)
    [last] = facts["baselines"]
    assert last["error"] * last["ratio"]["value"] == pytest.approx(expected)
    assert facts["horizon"]["ratio"]["value"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("loss", "power"), [("poisson", 1), ("tweedie", 1.5)])
@pytest.mark.parametrize("family", [LINE, Blend([LINE]), Boosting(5, 0.3, 4, 20)], ids=repr)
def test_given_rows_are_scored_by_their_own_weights_and_exposure(loss, power, family):
    (x, y, exposure), train, test = counts(), ROWS[:800], ROWS[800:]
    weights = 1 + ROWS % 3
    how = {"loss": loss, "exposure": exposure, "weights": weights}
    chosen = select(x, y, family, outer=[(train, test)], **how)
    expected = mean_tweedie_deviance(
        y[test], chosen.out_of_fold[test], sample_weight=weights[test], power=power
    )
    assert chosen.error.value == pytest.approx(expected)
    scored = validate(x, y, family, cv=[(train, test)], **how)
    assert scored.table.cv_deviance[0] == pytest.approx(expected, rel=0.01)


def test_importance_is_in_the_units_of_the_error():
    (x, y, exposure), train, test = counts(), ROWS[:500], ROWS[500:]
    chosen = select(x, y, LINE, outer=[(train, test)], loss="poisson", exposure=exposure)
    rates = fit(x[train], y[train], LINE, loss="poisson", exposure=exposure[train]).predict(x[test])
    shuffled = [
        mean_poisson_deviance(y[test], exposure[test] * np.roll(rates, k)) for k in range(1, 40)
    ]
    rise = np.mean(shuffled) - chosen.error.value
    assert chosen.importance.importance.iloc[0] == pytest.approx(rise, rel=0.1)
