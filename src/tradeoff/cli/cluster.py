"""Running a command's work on a Dask cluster."""

import contextlib
from collections.abc import Iterator

from tradeoff.base.errors import TradeoffError


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError as error:
        raise TradeoffError('--scheduler needs Dask: pip install "dask[distributed]".') from error
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise TradeoffError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
