import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tradeoff.data.checks.audit import audit
from tradeoff.data.intake import intake

ROWS = 1000


def found(X, y, **options):
    data, findings = intake(X, y, **options)
    return {each.code: each.message for each in findings + audit(data)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.normal(size=(ROWS, 2)), columns=["a", "b"])


def drawn(rng, log_odds):
    return np.where(rng.random(ROWS) < expit(log_odds), "yes", "no")


@pytest.mark.parametrize("kind", ["number", "category", "gaps"])
def test_a_column_that_tells_the_class_is_a_leak(X, rng, kind):
    y = drawn(rng, 3 * X.a - 4)
    assert found(X, y) == {}
    X["paid"] = {
        "number": (y == "yes") + rng.random(ROWS),
        "category": np.where(y == "yes", rng.choice(["p", "r"], ROWS), "q"),
        "gaps": np.where(y == "yes", rng.random(ROWS), np.nan),
    }[kind]
    assert "'paid' tells the class" in found(X, y)["possible-leak"]


def test_ties_in_a_sorted_table_and_one_class_set_apart_are_no_leak(X, rng):
    y = np.sort(rng.choice(["p", "q", "r"], ROWS))
    assert found(X.assign(flag=X.a > 2, petal=X.b + 20 * (y == "p")), y) == {}


def test_counts_may_follow_their_exposure_but_not_a_copy_of_themselves(X, rng):
    people = np.exp(rng.uniform(8, 16, ROWS))
    y = rng.poisson(people * 0.1)
    options = {"loss": "poisson", "exposure": people}
    assert found(X.assign(people=people), y, **options) == {}
    y = rng.poisson(people * np.exp(X.a))
    assert "'cost'" in found(X.assign(cost=3.0 * y), y, **options)["possible-leak"]


def test_equal_rows_of_few_levels_are_no_copies(X, rng):
    y = drawn(rng, X.a)
    assert found(X.round(), y) == {}
    assert "30 rows" in found(pd.concat([X, X[:30]]), [*y, *y[:30]])["duplicate-rows"]


def test_only_an_exposure_that_outweighs_the_rest_is_reported(X, rng):
    exposure, y = np.ones(ROWS), rng.poisson(2, ROWS)
    exposure[6] = 400
    assert found(X, y, loss="poisson", exposure=exposure) == {}
    exposure[6] = 4000
    message = found(X, y, loss="poisson", exposure=exposure)["dominant-weight"]
    assert "exposure 4,000 of row 7" in message


def test_a_code_among_counts_is_seen_through_the_exposure(X, rng):
    y = rng.poisson(2, ROWS)
    y[:40] = 999
    findings = found(X, y, loss="poisson", exposure=rng.uniform(0.1, 1, ROWS))
    assert "999 in 40 rows" in findings["possible-sentinel"]


@pytest.mark.parametrize("effect", [0, 3])
def test_groups_and_time_are_seen_in_classes_only_if_they_matter(X, rng, effect):
    patient = rng.permutation(ROWS) // 10
    table = X.assign(patient=patient, trait=rng.normal(size=100)[patient])
    y = drawn(rng, table.trait - 2 + effect * rng.normal(size=100)[patient])
    assert ("looks-grouped" in found(table, y)) == bool(effect)
    y = drawn(rng, X.a + effect * np.sin(np.arange(ROWS) / 50))
    table = X.assign(date=pd.date_range("2020-01-01", periods=ROWS))
    assert ("looks-time-ordered" in found(table, y)) == bool(effect)


@pytest.mark.parametrize(
    ("name", "draw", "code"),
    [
        ("y", lambda rng: rng.random(ROWS) < 0.3, "looks-like-classes"),
        ("y", lambda rng: rng.integers(1, 3, ROWS), "looks-like-classes"),
        ("class", lambda rng: rng.integers(0, 4, ROWS), "looks-like-classes"),
        ("y", lambda rng: pd.Categorical(rng.integers(0, 4, ROWS)), "looks-like-classes"),
        ("y", lambda rng: rng.poisson(1, ROWS), "looks-like-counts"),
        ("count", lambda rng: 5 + rng.geometric(0.01, ROWS), "looks-like-counts"),
        ("y", lambda rng: rng.choice(5, ROWS, p=[0.5, 0.2, 0.15, 0.1, 0.05]), None),
        ("pain score", lambda rng: rng.poisson(1, ROWS), None),
        ("y", lambda rng: rng.integers(1, 6, ROWS), None),
        ("y", lambda rng: rng.lognormal(4, 0.5, ROWS).round(), None),
    ],
)
def test_a_loss_is_suggested_for_classes_and_counts_only(X, rng, name, draw, code):
    y = pd.Series(draw(rng), name=name)
    findings = found(X, y)
    assert list(findings) == ([code] if code else [])
    assert all("--loss" in message for message in findings.values())
    assert found(X, y, loss="squared") == {}


def test_a_rare_class_is_named(X, rng):
    y = [*drawn(rng, X.a)[1:], "maybe"]
    assert "'maybe' has only 1 row" in found(X, y)["rare-class"]
