"""Decisions by cost, and how each class fares."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from tradeoff import Polynomial, Ridge, TradeoffError, load, select

RNG = np.random.default_rng(0)
X = RNG.normal(size=400)
SCORE = X + RNG.normal(size=400)
TWO = np.where(SCORE > 1.2, "bad", "good")
THREE = np.array(list("abc"))[np.digitize(SCORE, [-0.5, 1.5])]
LINE = Polynomial(1)


@pytest.fixture(scope="module")
def plain():
    return select(X, TWO, LINE)


def test_two_classes_get_the_threshold_and_keep_their_probabilities(plain, tmp_path):
    priced = plain.with_costs({"bad": 5})
    priced.model.save(tmp_path / "m")
    chances = plain.model.predict_proba(X)
    for model in priced.model, load(tmp_path / "m"), priced.models["polynomial"]:
        assert (model.predict(X) == np.where(chances[:, 0] > 1 / 6, "bad", "good")).all()
        assert_allclose(model.predict_proba(X), chances)
        assert "'bad' where its probability is above 0.167" in str(model)
    assert (plain.predict(X) == np.where(chances[:, 0] > 0.5, "bad", "good")).all()
    assert "cost" not in plain.metrics
    assert priced.error == plain.error


def test_the_figures_are_those_of_the_held_out_decisions():
    weights, costs = 1 + np.arange(400) % 3, {"a": 0.5, "c": 6}
    priced = select(X, THREE, [LINE, Ridge(50)], weights=weights).with_costs(costs)
    decided = np.array(list("abc"))[(priced.out_of_fold * [0.5, 1, 6]).argmax(axis=1)]
    stakes, facts = pd.Series(THREE).map(costs).fillna(1), priced.to_dict()

    def cost(predicted):
        return np.average(stakes * (predicted != THREE), weights=weights)

    assert priced.metrics["cost"].value == pytest.approx(cost(decided))
    assert facts["baseline_cost"] == pytest.approx(min(map(cost, "abc")))
    assert facts["cost_avoided"]["value"] == pytest.approx(1 - cost(decided) / cost("c"))
    assert priced.confusion.to_numpy().tolist() == metrics.confusion_matrix(THREE, decided).tolist()
    assert list(priced.confusion.index) == list(priced.confusion) == list("abc")
    expected = metrics.precision_recall_fscore_support(THREE, decided, sample_weight=weights)
    assert_allclose(pd.DataFrame(facts["by_class"])[["precision", "recall"]].T, expected[:2])
    assert "less than always predicting 'c'" in str(priced)
    assert all(model.to_dict()["costs"] == [0.5, 1, 6] for model in priced.models.values())


def test_new_costs_replace_the_old(plain):
    again = plain.with_costs({"bad": 5}).with_costs({})
    assert again.confusion.equals(plain.confusion)
    assert again.metrics["cost"].value == pytest.approx(1 - plain.metrics["accuracy"].value)


def test_the_report_and_the_plot_show_the_decisions(plain, tmp_path):
    priced = plain.with_costs({"bad": 5})
    priced.report(tmp_path / "r.html", diagnose=False)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "the model costs <strong>" in page
    assert f"{priced.to_dict()['by_class'][0]['precision']:.1%}" in page
    drawn = [int(each.get_text()) for each in priced.plot("confusion").axes[0].texts]
    assert drawn == priced.confusion.to_numpy().ravel().tolist()


@pytest.mark.parametrize(
    ("y", "name"), [(SCORE > 1, "true"), (1 * (SCORE > 1), "1"), (TWO[::-1], "GOOD")]
)
def test_a_class_is_found_however_it_is_spelled(y, name):
    chosen = select(X, y, LINE, loss="log", outer=None).with_costs({name: 3})
    assert chosen.model.to_dict()["costs"] == [1, 3]
    assert chosen.confusion is None


@pytest.mark.parametrize(
    ("costs", "cause"),
    [
        ({"baad": 5}, "no class 'baad'.*Did you mean 'bad'"),
        ({"bad": 0}, "'bad' must be above 0"),
        ({"bad": -2}, "'bad' must be above 0"),
        ({"bad": np.nan}, "finite number"),
        ({"bad": "5"}, "finite number"),
        ({"bad": 2, "BAD": 3}, "two costs"),
        ([5, 1], "dict by class"),
    ],
)
def test_bad_costs_are_refused(plain, costs, cause):
    with pytest.raises(TradeoffError, match=cause):
        plain.with_costs(costs)


def test_numbers_have_no_costs():
    with pytest.raises(TradeoffError, match="loss='log'"):
        select(X, 1 * (SCORE > 1), LINE).with_costs({1: 5})
