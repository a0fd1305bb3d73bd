"""The first words about the error say what the model adds, and for which class or target."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import RepeatedKFold

from tradeoff import Polynomial, select
from tradeoff.base.words import figure, number, setting
from tradeoff.present.report.answers import error_headline, miss_answer
from tradeoff.selection.exhibits import report_exhibits
from tradeoff.selection.result import selection_summary

LINE = Polynomial(1)
X = np.random.default_rng(0).normal(size=400)
NOISE = np.random.default_rng(1).logistic(size=400)


def shown(chosen):
    """The terminal's text, the notebook's, and the first sentences of the page."""
    summary = selection_summary(chosen)
    misses = report_exhibits(chosen.details, chosen.model, rows=False).misses
    top, miss = error_headline(summary, misses), miss_answer(summary.error, misses)
    page = f"{top.before} {top.figure}{top.after}. {top.detail} {miss.lead}"
    return " ".join(str(chosen).split()), chosen._repr_html_().replace("&#39;", "'"), page


def test_a_model_that_only_names_the_common_class_is_not_praised():
    y = np.where(0.7 * X + NOISE > 3.2, "bad", "good")
    chosen, bad = select(X, y, LINE), (y == "bad").sum()
    assert chosen.metrics["accuracy"].value > 0.9
    for text in shown(chosen):
        assert "no fewer mistakes than always guessing the commonest class" in text
        assert f"It finds 0 of {bad} 'bad' and {400 - bad} of {400 - bad} 'good'." in text
    assert shown(chosen)[2].endswith(f"Misses {bad} of {bad} 'bad'")


def test_the_class_that_is_missed_most_surely_comes_first():
    y = np.where(np.arange(400) % 20 == 0, "rare", np.where(X + NOISE > 1.5, "hard", "easy"))
    lead, detail = miss_answer(selection_summary(select(X, y, LINE, cv=2, outer=2)).error, None)
    assert lead == "Misses 20 of 20 'rare'"
    assert f"of {(y == 'hard').sum()} 'hard'" in detail


def test_a_few_mislabelled_rows_do_not_hide_a_large_class_that_is_missed():
    y = np.where(0.7 * X + NOISE > 1.8, "ill", "well")
    y[:3] = "typo"
    lead, _ = miss_answer(selection_summary(select(X, y, LINE, cv=2, outer=2)).error, None)
    assert lead.endswith(f"of {(y == 'ill').sum()} 'ill'")


@pytest.mark.parametrize(
    ("value", "words", "in_table", "as_setting"),
    [
        (1234567.0, "1,234,567", "1,234,567", "1,234,567"),
        (289905872.0, "290 million", "289,905,872", "2.9e+08"),
        (-999.6e6, "-1.00 billion", "-999,600,000", "-1e+09"),
        (3.162e13, "31.6 trillion", "3.16e+13", "3.16e+13"),
        (2e15, "2e+15", "2e+15", "2e+15"),
        (np.inf, "inf", "inf", "inf"),
    ],
)
def test_a_large_number_is_in_words_only_in_a_sentence(value, words, in_table, as_setting):
    assert (number(value), figure(value), setting(value)) == (words, in_table, as_setting)


def test_a_useful_model_gets_its_gain_and_each_class_its_count():
    y, weights = np.array(list("abc"))[np.digitize(4 * X + NOISE, [1, 5])], 1 + np.arange(400) % 3
    chosen = select(X, y, LINE, weights=weights)
    facts, predicted = chosen.to_dict(), np.array(list("abc"))[chosen.out_of_fold.argmax(axis=1)]
    avoided = 1 - weights @ (predicted != y) / (weights @ (y != "a"))
    assert facts["mistakes_avoided"]["value"] == pytest.approx(avoided)
    assert all(f"{avoided:.0%} fewer mistakes" in text for text in shown(chosen))
    found = pd.DataFrame(facts["by_class"])
    assert list(found.found) == list(metrics.confusion_matrix(y, predicted).diagonal())
    recalls = metrics.recall_score(y, predicted, average=None, sample_weight=weights)
    assert list(found.recall) == pytest.approx(recalls)


def test_a_row_that_is_tested_twice_is_counted_once():
    chosen = select(
        X, X + NOISE > 0, LINE, loss="log", outer=RepeatedKFold(n_splits=2, n_repeats=2)
    )
    assert sum(each["rows"] for each in chosen.to_dict()["by_class"]) == 400


@pytest.mark.parametrize("loss", ["squared", "poisson"])
def test_a_model_of_numbers_that_adds_nothing_says_so(loss):
    useless, useful = (
        shown(select(X, np.random.default_rng(0).poisson(np.exp(k * X)), LINE, loss=loss))[1:]
        for k in (0, 0.6)
    )
    assert all("better than guessing the average" in text for text in useless)
    assert not any("better than guessing the average" in text for text in useful)


def test_several_targets_are_pooled_alike_and_given_one_by_one():
    Y = pd.DataFrame({"u": X + NOISE, "v": 2 * X + NOISE[::-1]})
    chosen = select(X, Y, LINE)
    distances = np.linalg.norm(Y - chosen.out_of_fold, axis=1)
    assert chosen.metrics["mae"].value == pytest.approx(distances.mean())
    assert chosen.metrics["rmse"].value == pytest.approx(np.sqrt(np.mean(distances**2)))
    for name, predicted in zip(Y, chosen.out_of_fold.T, strict=True):
        own = chosen.to_dict()["by_target"][name]
        rmse = metrics.root_mean_squared_error(Y[name], predicted)
        assert own["rmse"]["value"] == pytest.approx(rmse)
        assert own["mae"]["value"] == pytest.approx(metrics.mean_absolute_error(Y[name], predicted))
        assert all(f"'{name}': RMSE {rmse:.3g}" in text for text in shown(chosen)[:2])
