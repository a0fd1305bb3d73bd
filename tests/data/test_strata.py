import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from tradeoff.data.intake import intake
from tradeoff.data.splits.splitting import make_folds

X = np.arange(1000.0)
RARE = np.random.default_rng(0).permutation(np.repeat(["no", "yes"], [990, 10]))


@pytest.mark.parametrize("seed", range(3))
def test_one_percent_of_positives_reach_every_fold_and_a_hold_out(seed):
    data = intake(X, RARE)[0]
    folds = make_folds(data, 10, seed)
    assert [data.y[test].sum(axis=0).tolist() for test in folds.tests] == [[99, 1]] * 10
    assert data.y[make_folds(data, 0.2, seed).tests[0]].sum(axis=0).tolist() == [198, 2]
    assert not np.array_equal(folds.tests[0], make_folds(data, 10, seed + 1).tests[0])


def test_a_class_with_one_row_is_missing_from_one_training_set():
    data = intake(X[:23], ["a"] * 13 + ["b"] * 9 + ["c"])[0]
    folds = make_folds(data, 5, 0)
    counts = np.array([data.y[test].sum(axis=0) for test in folds.tests])
    assert np.ptp(counts, axis=0).tolist() == [1, 1, 1]
    assert np.ptp(counts.sum(axis=1)) == 1
    assert sorted(data.y[folds.train(k), 2].sum() for k in range(5)) == [0, 1, 1, 1, 1]


@pytest.mark.parametrize("cv", [5, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_groups_stay_whole_and_share_out_a_rare_class(cv, seed):
    groups = X // 10
    data = intake(X, np.where(groups < 5, "yes", "no"), groups=groups)[0]
    folds = make_folds(data, cv, seed)
    for k, test in enumerate(folds.tests):
        assert data.y[test].sum(axis=0).tolist() == [190, 10]
        assert not np.isin(groups[test], groups[folds.train(k)]).any()


def test_no_fold_is_empty_when_each_group_has_its_own_class():
    groups = X[:50] // 10
    data = intake(X[:50], groups, groups=groups, loss="log")[0]
    assert [len(test) for test in make_folds(data, 5, 0).tests] == [10] * 5


def test_splits_in_time_are_those_of_numbers():
    classes, numbers = (make_folds(intake(X, y, time=X)[0], 5, 0) for y in (RARE, X))
    assert all(map(np.array_equal, classes.tests, numbers.tests))
    assert all(map(np.array_equal, classes.trains, numbers.trains))


@pytest.mark.parametrize("y", [RARE, np.where(RARE == "no", 0.5, 1.5)])
def test_a_splitter_gets_the_labels(y):
    folds = make_folds(intake(X, y, loss="log")[0], StratifiedKFold(5), 0)
    expected = [test for _, test in StratifiedKFold(5).split(X, RARE)]
    assert np.array_equal(folds.tests, expected)
