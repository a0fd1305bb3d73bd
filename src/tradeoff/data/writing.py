"""A table as CSV that is safe to open in a spreadsheet."""

from typing import Any

import pandas as pd

from tradeoff.data.cells import kind_of
from tradeoff.data.reading.numbers import is_number


def _inert(texts: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    texts = texts.astype(object).where(texts.notna(), "").astype(str)
    live = texts.str.match(r"\s*[-=+@＝＋－＠]|[\t\r]").to_numpy(dtype=bool, copy=True)
    live[live] = ~is_number(texts[live]).to_numpy(dtype=bool)
    return texts.mask(live, "'" + texts)


def as_csv(table: pd.DataFrame, added: dict[str, Any]) -> str:
    """With columns added at the end, under another name if the table has theirs already."""
    columns = {n: _inert(c) if kind_of(c) == "category" else c for n, c in table.items()}
    for name, values in added.items():
        numbered = (f"{name}_{number}" for number in range(2, len(columns) + 3))
        columns[next(each for each in (name, *numbered) if each not in columns)] = values
    header = _inert(pd.Series(list(columns))).tolist()
    return str(pd.DataFrame(columns).to_csv(index=False, header=header, lineterminator="\n"))
