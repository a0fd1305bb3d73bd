"""Matching cells against long patterns.

pandas parses a pattern in Python at every call, which takes longer than matching thousands of
cells. These go straight to Arrow, so a pattern is in RE2's syntax.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tradeoff.base.arrays import Bools


def match(texts: pd.Series, pattern: str) -> Bools:
    """Which of the texts are the pattern from end to end."""
    found = pc.match_substring_regex(pa.array(texts, pa.large_string()), f"^(?:{pattern})$")
    return np.array(found.fill_null(False))
