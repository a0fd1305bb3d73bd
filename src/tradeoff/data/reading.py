"""Tables from files."""

import os

import pandas as pd

from tradeoff.base.errors import TradeoffError


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a CSV file."""
    try:
        return pd.read_csv(path)
    except (OSError, ValueError) as error:
        raise TradeoffError(f"Cannot read {path} as CSV: {error}") from error
