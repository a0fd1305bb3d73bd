"""A table as it was found in text or in a workbook, before its columns have types."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from tradeoff.io.notes import LeftOut


class Sheet(NamedTuple):
    cells: pd.DataFrame  # under their names and line numbers
    left_out: LeftOut = LeftOut()
    first_place: int = 0  # of the first column in the file: 1 after row names
    delimiter: str = ""
    shown: Mapping[str, str] = {}  # the decimal mark of converted columns, with a cell as proof
    epoch: str | None = None  # a workbook's number for 1970-01-01
