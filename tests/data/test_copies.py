"""Copies stay on one side of every shuffled split, and rows that are equal by chance need not."""

import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, codes, public

from tradeoff import Neighbors, select
from tradeoff.data.checks.audit import audit
from tradeoff.data.intake import intake
from tradeoff.data.splits.splitting import make_folds


def oversampled(copies, seed=0):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(5, size=(300, 4)), np.where(rng.random(300) < 0.12, "yes", "no")
    rows = np.r_[:300, rng.choice(np.flatnonzero(y == "yes"), copies)]
    return X[rows], y[rows], rows


def test_copies_of_random_labels_predict_nothing():
    X, y, _ = oversampled(220)
    chosen = select(X, y, Neighbors([3, 9]), n_jobs=1)
    assert chosen.metrics["auc"].value < 0.62  # 0.96 if copies are split
    assert "duplicate-rows" in codes(chosen)


@pytest.mark.parametrize("cv", [None, 4, 0.3])
@pytest.mark.parametrize("copies", [20, 220])
@pytest.mark.parametrize("target", ["classes", "numbers", "counts"])
def test_no_split_parts_copies(cv, copies, target):
    X, y, origins = oversampled(copies)
    rng = np.random.default_rng(1)
    if target == "numbers":
        y = rng.normal(size=300)[origins]
    elif target == "counts":
        X, y = rng.normal(size=(300, 2))[origins], rng.poisson(1, 300)[origins]
    folds = make_folds(intake(X, y, loss="poisson" if target == "counts" else None)[0], cv, 0)
    for fold, test in enumerate(folds.tests):
        assert not np.isin(origins[test], origins[folds.train(fold)]).any()


def test_copies_are_not_taken_for_groups_as_well():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(100, 3)), columns=list("abc")), rng.normal(size=100)
    rows = np.repeat(np.arange(100), 3)
    found = audit(intake(X.iloc[rows], y[rows])[0])
    assert "looks-grouped" not in [each.code for each in found]


def test_the_copies_in_a_real_table_are_found():
    table = pd.read_csv(EXAMPLES / "concrete.csv")
    data = intake(table.drop(columns="compressive_strength"), table.compressive_strength)[0]
    assert len(np.unique(data.copies)) == len(table.drop_duplicates()) < len(table)


@pytest.mark.parametrize(
    ("package", "name", "target", "loss"),
    [
        ("carData", "TitanicSurvival", "survived", None),
        ("AER", "BankWages", "job", None),
        ("pscl", "bioChemists", "art", "poisson"),
        ("carData", "SLID", "wages", None),
        ("datasets", "warpbreaks", "breaks", None),
    ],
)
def test_the_natural_repeats_of_a_coarse_table_are_left_alone(package, name, target, loss):
    table = public(package, name).dropna(subset=target)
    assert table.duplicated().any()
    assert intake(table.drop(columns=target), table[target], loss=loss)[0].copies is None


def test_replicates_that_tie_by_rounding_are_no_copies():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 3))[rng.integers(20, size=150)]
    y = 100 * X[:, 0] + rng.normal(size=150)
    assert intake(X, y.round())[0].copies is None
    assert intake(np.r_[X, X[:40]], np.r_[y, y[:40]])[0].copies is not None


@pytest.mark.parametrize(
    "columns", [["product"], ["code"], ["product", "weight"], ["row", "shelf"]]
)
def test_a_price_list_holds_no_copies(columns):
    rng = np.random.default_rng(0)
    code, (weights, prices) = rng.integers(60, size=400), rng.uniform(10, 100, (2, 60))
    X = pd.DataFrame({"code": code, "weight": weights[code], "row": code // 6, "shelf": code % 6})
    X["product"] = [f"p{each}" for each in code]
    assert intake(X[columns], prices[code])[0].copies is None


def test_rows_that_a_join_repeated_unevenly_are_copies():
    rng = np.random.default_rng(0)
    X, y = np.column_stack([rng.integers(18, 90, 100), rng.normal(size=100)]), rng.normal(size=100)
    rows = np.repeat(np.arange(100), rng.integers(1, 9, 100))
    assert intake(X[rows], y[rows])[0].copies.max() + 1 == 100


@pytest.mark.parametrize("times", [2, 11])
@pytest.mark.parametrize("columns", [["a"], ["a", "b"], ["a", "name"]])
def test_a_table_that_was_pasted_several_times_does(times, columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("aby"))
    table = pd.concat([table.assign(name=[f"n{each}" for each in range(40)])] * times)
    assert intake(table[columns], table.y)[0].copies.max() + 1 == 40
