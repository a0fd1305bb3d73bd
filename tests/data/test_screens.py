"""The quick passes before the searches for sentinels and groups change none of their answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tradeoff.data.checks.looks_grouped import _with_many_repeated_values
from tradeoff.data.checks.sentinels import _compact, _extremes, _suspects, sentinels
from tradeoff.data.intake import intake


def planted(rng, rows):
    """A column of some shape, place and precision, with codes in and around its range."""
    draw = rng.choice([rng.random, rng.standard_normal, rng.standard_exponential])
    cells = rng.choice([0, 3, 60, 900]) + rng.choice([1, 8, 30, 70, 600]) * draw(rows)
    cells = cells.round(rng.choice([0, 2, 9]))
    for code in rng.choice([-999, -99, -9, -1, 97, 98, 99, 999, 4000, np.nan], rng.integers(4)):
        cells[rng.integers(rows, size=rng.choice([1, 3, 30]))] = code
    return cells


@pytest.mark.parametrize("rows", [60, 700, 12_000])
def test_a_column_that_is_cleared_has_no_suspect(rows):
    rng = np.random.default_rng(rows)
    values = np.column_stack([planted(rng, rows) for _ in range(600)])
    extremes = _extremes(values)
    assert_array_equal(extremes, [np.nanmin(values, axis=0), np.nanmax(values, axis=0)])
    cleared = _compact(values, extremes)
    suspect = np.array([bool(_suspects(*pair)) for pair in zip(values.T, extremes.T, strict=True)])
    assert suspect.any()
    assert cleared.any() or rows < 100
    assert not (cleared & suspect).any()


@pytest.mark.parametrize("order", "CF")
def test_one_code_outside_the_sample_is_found_in_a_large_table(order):
    X = np.random.default_rng(0).random((50_000, 100)).copy(order)
    X[-1, 41] = -999
    [finding] = sentinels(intake(X, X[:, 0])[0])
    assert "-999 in 1 row" in finding.message


@pytest.mark.parametrize("rows", [40, 3_000])
def test_the_screen_for_repeated_values_agrees_with_counting_them(rows):
    rng = np.random.default_rng(rows)
    values = np.column_stack([planted(rng, rows) for _ in range(200)])
    values[rng.random(values.shape) < np.linspace(0, 0.2, 200)] = 0.0
    values *= rng.choice([-1, 1], values.shape) ** (values == 0)  # -0.0 equals 0.0
    table = pd.DataFrame(values)
    repeats = (table.count() - table.nunique()) / (rows - 1)
    expected = set(table.columns[(table.nunique() >= 15) & (repeats >= 0.1)])
    assert 0 < len(expected) < 200
    assert _with_many_repeated_values(intake(values, rng.random(rows))[0]) == expected
