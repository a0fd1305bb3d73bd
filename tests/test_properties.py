"""What must hold for any table."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tradeoff import (
    Boosting,
    Forest,
    Polynomial,
    TradeoffError,
    diagnose,
    fit,
    load,
    read_table,
    select,
    simulate,
)
from tradeoff.families.catalogue import FAMILIES

SEEDS = st.integers(0, 2**32)
POWERS = st.integers(-12, 12).map(lambda power: 3 * 10.0**power)


def table(seed, rows=45):
    """Under 50 rows, so that the seeded tree ensembles stay out of the default."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    X["kind"] = rng.choice(list("pqr"), rows)
    return X, np.sin(2 * X.a) + X.b * (X.kind == "p") + 0.2 * rng.normal(size=rows)


@settings(max_examples=3)
@given(SEEDS, POWERS, POWERS, st.floats(-1e4, 1e4), st.permutations(["a", "b", "kind"]))
def test_defaults_do_not_depend_on_units_offsets_or_column_order(
    seed, a_unit, y_unit, shift, order
):
    X, y = table(seed)
    moved = X.assign(a=(X.a + shift) * a_unit, b=X.b - shift)[order]
    plain, other = select(X, y, outer=2), select(moved, (y - shift) * y_unit, outer=2)
    assert other.family == plain.family
    assert_allclose(other.table.cv_mse / y_unit**2, plain.table.cv_mse, rtol=1e-5)
    assert other.rmse.value / y_unit == pytest.approx(plain.rmse.value, rel=1e-5)
    bounds = np.array(other.model.interval(moved)) / y_unit + shift
    assert_allclose(bounds, plain.model.interval(X), atol=1e-5)
    assert other.diagnose().noise.value / y_unit**2 == pytest.approx(
        plain.diagnose().noise.value, 1e-3
    )


@settings(max_examples=10)
@given(SEEDS, st.integers(0, 3), st.sampled_from([None, 0.1]))
def test_the_parts_add_up(seed, degree, noise_sd):
    found = diagnose(*table(seed), Polynomial(degree), noise_sd=noise_sd)
    parts = found.bias2, found.variance, found.noise
    assert sum(part.value for part in parts) == pytest.approx(found.risk.value)
    assert all(0 <= part.low <= part.value <= part.high for part in (*parts, found.risk))
    known = simulate(np.exp, Polynomial(degree), n=12, replicates=20, seed=seed)
    rows = known.pointwise
    assert_allclose(rows.bias2 + rows.variance + rows.noise, rows.risk)
    assert rows.risk @ rows.weight == pytest.approx(known.table.risk[0])


NUMBERS = [
    st.floats(-10, 10),
    st.integers(0, 2),
    st.sampled_from([0.0, 1.0, 1e-30, 1e30, 1e9 + 1, np.nan]),
    st.floats(),
]
CELLS = [
    *NUMBERS,
    st.sampled_from(["a", "b", "", None, "1"]),
    st.booleans() | st.none(),
    st.dates() | st.none(),
    st.just(7),
    st.floats(0, 1) | st.text(max_size=2),
]


@st.composite
def generated(draw):
    rows = draw(st.sampled_from([32, 13, 20, 8, 5, 3, 2]))

    def column(kinds):
        return draw(st.lists(draw(st.sampled_from(kinds)), min_size=rows, max_size=rows))

    X = pd.DataFrame({f"c{index}": column(CELLS) for index in range(draw(st.integers(1, 3)))})
    extras = draw(st.sets(st.sampled_from(["groups", "time", "weights"]), max_size=2))
    kinds = [st.integers(0, 9), st.sampled_from([1e-9, 1.0, 2.0, 1e9])]
    return X, column(NUMBERS[:3]), {name: column(kinds) for name in sorted(extras)}


def faults(X, y, options, cv):
    """Words of each refusal that this table could deserve. With none, it must be accepted."""
    kept = ~np.isnan(np.array(y, dtype=float)) & (np.array(options.get("weights", 1)) > 0)
    units = [len(set(np.array(options[name])[kept])) for name in options if name != "weights"]
    sizes = [pd.to_numeric(X[name].astype(str), errors="coerce").abs()[kept] for name in X]
    sizes.append(pd.Series(y).abs()[kept])
    deserved = {
        "at least 2 rows with a target": kept.sum() < 2,
        "Validation needs more|Cannot make 2 folds": min([kept.sum(), *units]) < 6,
        "cannot respect (groups|time)": cv in ("loo", "gcv") and bool(units),
        "No earlier rows are left": len(units) == 2,
        "is infinite in row": X.isin([np.inf, -np.inf]).any(axis=None),
        "Change its units": any(s.max() > 1e60 or 0 < s.max() < 1e-60 for s in sizes),
        "is mostly numbers": any({float, str} <= set(map(type, X[name])) for name in X),
        "No column of X can serve": not any(
            X[name].dtype.kind in "if" and X[name][kept].nunique() > 1 for name in X
        ),
    }
    return [words for words, holds in deserved.items() if holds]


def unsuited(X, family, cv):
    """The same for a family that this table or this way to split does not suit."""
    one_number = X.shape[1] == 1 and X.c0.dtype.kind in "if" and X.c0.notna().all()
    deserved = {
        "one numeric feature": family == "gaussian-basis" and not one_number,
        "No named curve suits": family == "curve" and not (one_number and X.c0.nunique() > 4),
        "needs a linear smoother": family in ("neighbors", "curve", "lasso") and cv == "gcv",
    }
    return [words for words, holds in deserved.items() if holds]


def assert_deserved(error, causes):
    assert any(re.search(words, str(error)) for words in causes), f"{error} is none of {causes}"


def selected(X, y, family, cv, options):
    if family in ("boosting", "forest"):
        family, cv = FAMILIES[family](3), 2
    if family == "network":
        family, cv = FAMILIES[family](8, 60), 2
    return select(X, y, family, cv=cv, outer=2, **options)


def assert_sound(chosen, X, y, options, folder):
    y, weights = np.array(y, dtype=float), np.array(options.get("weights", np.ones(len(y))))
    kept, tested = ~np.isnan(y) & (weights > 0), ~np.isnan(chosen.out_of_fold)
    assert json.loads(json.dumps(chosen.to_dict(), allow_nan=False))["rows"] == kept.sum()
    assert "nan" not in str(chosen).split("Findings")[0]
    spared = (kept & ~tested).sum()  # at most a lone standard at each end, which always trains
    assert not (tested & ~kept).any()
    assert "time" in options or spared <= 2 * ("measured range" in chosen.to_dict()["new"])
    losses = (y - chosen.out_of_fold)[tested] ** 2
    assert_allclose(chosen.mse.value, np.average(losses, weights=weights[tested]))
    assert 0 <= chosen.mse.low <= chosen.mse.value <= chosen.mse.high < np.inf

    used = X[kept]
    predicted, bounds = chosen.model.predict(used), chosen.model.interval(used)
    assert np.isfinite(bounds).all()
    support = chosen.model.details.distributions()[0].support
    possible = support.nearest(predicted, predicted) if support else predicted  # as the bounds are
    assert ((bounds[0] <= possible) & (possible <= bounds[1])).all()
    assert_allclose(fit(X, y, chosen.best, weights=options.get("weights")).predict(used), predicted)
    chosen.model.save(folder / "model")
    assert_allclose(load(folder / "model").predict(used), predicted)


def assert_sound_diagnosis(found):
    for part in (found.risk, found.bias2, found.variance, found.noise):
        assert 0 <= part.low <= part.value <= part.high < np.inf
    assert "nan" not in str(found)


@settings(max_examples=60)
@given(
    generated(), st.sampled_from([None, *FAMILIES]), st.sampled_from([None, 2, "loo", "gcv", 0.3])
)
def test_any_table_gives_a_result_or_a_clear_error(tmp_path, problem, family, cv):
    X, y, options = problem
    try:
        chosen = selected(X, y, family, cv, options)
    except TradeoffError as error:
        assert_deserved(error, faults(X, y, options, cv) + unsuited(X, family, cv))
        return
    assert_sound(chosen, X, y, options, tmp_path)
    try:
        found = chosen.diagnose()
    except TradeoffError as error:
        few = chosen.to_dict()["rows"] < 12 or "groups" in options or "time" in options
        causes = ["fits quarters of the data|cut in quarters"] if few else []
        # A curve has no bounds, so half of so few rows may send it anywhere.
        assert_deserved(error, causes + ["its predictions went wild"] * (family == "curve"))
        return
    assert_sound_diagnosis(found)


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=3)
@given(SEEDS, POWERS, st.sets(st.sampled_from(["groups", "weights", "time"]), max_size=2))
def test_a_usable_table_is_never_refused_and_its_signal_is_found(
    tmp_path, family, seed, unit, extras
):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=96)
    X, y = pd.DataFrame({"x": unit * x}), x + 0.02 * rng.normal(size=96)
    if family not in ("gaussian-basis", "curve"):
        X["kind"] = rng.choice(["a", "b", None], 96)
    y[0] = np.nan
    columns = {"groups": np.arange(96) // 3, "time": np.arange(96), "weights": 1 + rng.random(96)}
    options = {name: columns[name] for name in extras}
    quick = {"boosting": Boosting(10, 0.5, 4, 3), "forest": Forest(3, 2)}
    chosen = select(X, y, quick.get(family, family), cv=3, outer=2, **options)
    assert_sound(chosen, X, y, options, tmp_path)
    assert chosen.mse.value < np.nanvar(y) / 2


PIECES = ["a", "b c", "1", "2,5", "3.5", "1.000", "5%", "$", "NA", "1/2/2020", "31.01.20", '"', "é"]
PIECES += [",", ",", ";", "\t", " ", "\n", "\n", "\n", "\r\n", "-", "(", "\0", "true", "1e999"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.binary(max_size=30))
def test_any_file_gives_a_table_or_a_clear_error(tmp_path, content):
    (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    try:
        found = read_table(tmp_path / "file")
    except TradeoffError:
        return
    assert len(found)
    assert found.columns.is_unique


@given(
    st.lists(st.tuples(st.integers(-999, 999), st.sampled_from(["a", "b c", "é"])), min_size=2),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_plain_file_is_never_refused(tmp_path, rows, delimiter, newline):
    lines = [f"{number}{delimiter}{word}{newline}" for number, word in [("size", "kind"), *rows]]
    (tmp_path / "file").write_bytes("".join(lines).encode())
    found = read_table(tmp_path / "file")
    assert list(zip(found["size"], found["kind"], strict=True)) == rows
