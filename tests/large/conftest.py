import dask
import pytest

from tradeoff.io import pieces
from tradeoff.model.checking import sampled
from tradeoff.selection.large import procedure


@pytest.fixture(autouse=True)
def _small_tables_count_as_large(monkeypatch):
    """Of 12,000 rows, 3,000 are drawn and 600 choose the model."""
    monkeypatch.setitem(procedure.SIZES, "normal", (600, 3_000))
    monkeypatch.setitem(procedure.SIZES, "quick", (300, 1_000))
    monkeypatch.setattr(sampled, "CHECKED_ROWS", 3_000)
    monkeypatch.setattr(pieces, "BLOCK_BYTES", 2**18)
    with dask.config.set(scheduler="synchronous"):  # whatever client another test has left open
        yield
