"""The ranked actions, against what following them gains on fresh rows."""

import numpy as np
import pytest

import tradeoff
from tradeoff import Neighbors, Polynomial, Ridge, diagnose, fit, select
from tradeoff.diagnosis.alternatives import Alternative, best_change
from tradeoff.diagnosis.bootstrap import Bootstrap

PUBLIC = {name: getattr(tradeoff, name) for name in tradeoff.__all__}


def sample(rows=300, seed=0, sd=0.3):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=rows)
    return x, np.sin(6 * x) + sd * rng.normal(size=rows)


def actions(diagnosis):
    return diagnosis.to_dict()["actions"]


def measured(diagnosis):
    return [each for each in actions(diagnosis) if each["basis"] == "measured"]


@pytest.mark.parametrize(
    ("family", "wrong"), [(Polynomial(1), {"simpler", "averaged"}), (Neighbors(1), {"flexible"})]
)
def test_a_named_model_gains_what_was_measured(family, wrong):
    (x, y), (new_x, new_y) = sample(), sample(20_000, seed=1)

    def rmse(model):
        return np.sqrt(np.mean((select(x, y, model, outer=None).predict(new_x) - new_y) ** 2))

    listed = measured(diagnose(x, y, family))
    assert listed
    for each in listed:
        actual = 1 - rmse(eval(each["model"], PUBLIC)) / rmse(family)
        assert each["gain"]["low"] < actual < each["gain"]["high"] < each["gain"]["low"] + 0.2
        assert each["action"] not in wrong


def test_averaging_is_measured_for_a_model_with_nothing_to_vary():
    from sklearn.tree import DecisionTreeRegressor

    (new_x, new_y), tree, gaps = sample(20_000, seed=9), DecisionTreeRegressor(), []
    for seed in range(3):
        (x, y), rng = sample(seed=seed), np.random.default_rng(seed)
        halves = [half for _ in range(2) for half in np.split(rng.permutation(len(y)), 2)]
        averaged = np.mean([fit(x[i], y[i], tree).predict(new_x) for i in halves], axis=0)
        actual = 1 - np.std(averaged - new_y) / np.std(fit(x, y, tree).predict(new_x) - new_y)
        [said] = [each for each in actions(diagnose(x, y, tree)) if each["action"] == "averaged"]
        gaps.append(said["gain"]["value"] - actual)
    assert np.mean(gaps) == pytest.approx(0, abs=0.025)


def test_the_best_of_equal_models_is_promised_no_gain():
    data = diagnose(*sample(200), Polynomial(1)).details.subject.data
    rng, fair, naive = np.random.default_rng(0), [], []
    for seed in range(60):
        own, *others = rng.chisquare(4, size=(11, 200))
        rivals = [Alternative("different", None, "", loss, own) for loss in others]
        fair.append(best_change(rivals, Bootstrap(data, own, seed)).ratio.value)
        naive.append(np.mean(others, axis=1).min() / own.mean())
    assert np.mean(naive) < 0.94
    assert np.mean(fair) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("how", [{}, {"groups": np.arange(300) // 5}, {"time": np.arange(300)}])
def test_actions_are_ranked_and_features_have_only_a_bound(how):
    found = diagnose(*sample(), Polynomial(1), **how)
    *ranked, last = actions(found)
    gains = [each["gain"]["value"] for each in ranked]
    assert gains == sorted(gains, reverse=True)
    assert ranked[0]["action"] == "flexible"
    assert (last["action"], last["basis"], last["gain"]["value"]) == ("features", "bound", None)
    assert f"1. {ranked[0]['text']}" in " ".join(str(found).split())


def test_the_bound_on_features_is_the_share_of_known_noise():
    found = diagnose(*sample(), Polynomial(1), noise_sd=0.3)
    assert actions(found)[-1]["gain"]["high"] == pytest.approx(
        1 - np.sqrt(1 - 0.09 / found.risk.low), abs=0.015
    )


def test_a_choice_is_overruled_only_by_what_was_not_compared():
    x, y = sample()
    assert measured(select(x, y, outer=None).diagnose()) == []
    narrow = select(x, y, [Polynomial([0, 1]), "boosting"], outer=None).diagnose()
    assert not any("Boosting" in str(each["model"]) for each in actions(narrow))
    lines = select(x, y, [Polynomial([0, 1]), Ridge()], outer=None).diagnose()
    assert measured(lines)[0]["action"] == "flexible"


def test_a_good_model_is_kept():
    assert "Keep this model" in diagnose(*sample(), Polynomial(5)).to_dict()["advice"]
