"""What must hold for any table."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tradeoff import Polynomial, TradeoffError, diagnose, fit, read_table, select, simulate
from tradeoff.families.catalogue import FAMILIES

SEEDS = st.integers(0, 2**32)
POWERS = st.integers(-12, 12).map(lambda power: 3 * 10.0**power)


def table(seed, rows=45):
    """Under 50 rows, so that the seeded tree ensembles stay out of the default."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    X["kind"] = rng.choice(list("pqr"), rows)
    return X, np.sin(2 * X.a) + X.b * (X.kind == "p") + 0.2 * rng.normal(size=rows)


@settings(max_examples=5)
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
    rows = draw(st.sampled_from([2, 3, 5, 13, 32]))

    def column(kinds):
        return draw(st.lists(draw(st.sampled_from(kinds)), min_size=rows, max_size=rows))

    X = pd.DataFrame({f"c{index}": column(CELLS) for index in range(draw(st.integers(1, 3)))})
    extras = draw(st.sets(st.sampled_from(["groups", "time", "weights"]), max_size=2))
    kinds = [st.integers(0, 9), st.sampled_from([1e-9, 1.0, 2.0, 1e9])]
    return X, column(NUMBERS[:3]), {name: column(kinds) for name in sorted(extras)}


@settings(max_examples=150)
@given(
    generated(), st.sampled_from([None, *FAMILIES]), st.sampled_from([None, 2, "loo", "gcv", 0.3])
)
def test_any_table_gives_a_result_or_a_clear_error(tmp_path, problem, family, cv):
    X, y, options = problem
    if family in ("boosting", "forest"):
        family, cv = FAMILIES[family](3), 2
    try:
        chosen = select(X, y, family, cv=cv, outer=2, **options)
        assert np.isfinite([chosen.mse.low, chosen.mse.value, chosen.mse.high]).all()
        json.dumps(chosen.to_dict(), allow_nan=False)
        assert "nan" not in str(chosen).split("Findings")[0]
        used = X.iloc[chosen._data.positions]
        assert np.isfinite(chosen.model.interval(used)).all()
        chosen.model.save(tmp_path / "model")
        assert_allclose(
            fit(X, y, chosen.best, weights=options.get("weights")).predict(used),
            chosen.model.predict(used),
        )
        found = chosen.diagnose()
        assert np.isfinite(
            [found.risk.high, found.bias2.low, found.variance.high, found.noise.high]
        ).all()
        assert "nan" not in str(found)
    except TradeoffError:
        pass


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
