"""Neighbours on a fixed design are decomposed from their sparse smoother matrix."""

import numpy as np

from tradeoff import Neighbors, simulate
from tradeoff.base import arrays


def test_the_sparse_matrix_agrees_with_a_fit_to_each_rows_noise(monkeypatch):
    def table():
        return simulate(
            lambda x: np.column_stack([np.sin(x), x]),
            Neighbors([1, 7, 40, 151]),
            n=150,
            noise_sd=lambda x: 0.1 + x**2,
            design="fixed",
        ).table[["bias2", "variance", "train_mse"]]

    monkeypatch.setattr(arrays, "BLOCK_CELLS", 1_000)  # several blocks of rows
    sparse = table()
    monkeypatch.setattr("tradeoff.simulation.engines.exact.SparseSmoother", type(None))
    np.testing.assert_allclose(sparse, table(), atol=1e-12)


def test_a_large_design_has_the_textbook_variance():
    row = simulate(np.sin, Neighbors(10), n=50_000, noise_sd=2, design="fixed").table.iloc[0]
    np.testing.assert_allclose([row.variance, row.train_mse], [4 / 10, 4 * 9 / 10], rtol=1e-5)
