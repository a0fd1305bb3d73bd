"""Running a command's work on a Dask cluster."""

import contextlib
from collections.abc import Iterator
from typing import Annotated

from typer import Option

from tradeoff.base.errors import TradeoffError

Jobs = Annotated[
    int | None, Option(metavar="N", help="Workers. By default all cores, unless the job is small.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]

_CONNECT_SECONDS = 10  # how long to wait for the scheduler before refusing its address


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside the block, parallel work goes to the scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    import joblib

    from tradeoff.runtime.passes import need_dask

    distributed = need_dask("--scheduler", "distributed")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise TradeoffError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
