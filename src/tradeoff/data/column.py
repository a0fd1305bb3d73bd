"""What one feature column is, and how its cells are read."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Floats, Ints
from tradeoff.data import cells as cell

UNSEEN = -1


def loosely(label: str) -> str:
    """Without letter case, and with 1.50 and 1,5 as 1.5. 1,000 may be a thousand, and stays."""
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+|,(?![0-9]{3}$)[0-9]+)", label):
        return label.replace(",", ".").rstrip("0").rstrip(".")
    return label.casefold()


@dataclass(frozen=True)
class Column:
    """A category's values are indices into `levels`; the `pooled` ones share the next index.

    The user's own estimator needs cells as it was trained on them. `originals` holds a category's
    cells unless they were just its labels, with None if both NaN and blank text were among them.
    `opaque` labels stand for cells that no file can hold, and `as_text` says that dates were text.
    """

    name: str
    kind: str
    levels: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()
    originals: tuple[str | float | None, ...] = ()
    as_text: bool = False
    opaque: tuple[str, ...] = ()

    def read(self, cells: pd.Series) -> Floats:
        if self.kind != "category":
            return cell.as_floats(cells, self.kind)
        codes, labels = cell.labelled(cells)
        return np.minimum(self._places(labels), len(self.levels)).astype(float)[codes]

    def _places(self, labels: Sequence[str]) -> Ints:
        """Among the levels and then the pooled. A loose spelling counts if it fits only one."""
        index = {name: place for place, name in enumerate((*self.levels, *self.pooled))}
        keys = Counter(map(loosely, index))
        loose = {key: place for name, place in index.items() if keys[key := loosely(name)] == 1}
        return np.array([index.get(name, loose.get(loosely(name), UNSEEN)) for name in labels], int)

    def respelled(self, cells: pd.Series, foreign: bool) -> pd.Series:
        """A category's cells as the training table had them, and NaN for empty."""
        if foreign or getattr(cells.dtype, "na_value", None) is pd.NA or cells.isna().all():
            cells = cells.astype(object).where(cells.notna(), np.nan)
        labels = (*self.levels, *self.pooled)
        trained = self.originals or [name for name in labels if name and name not in self.opaque]
        original = {cell.label(each): each for each in trained if each is not None}
        if "" in original and None not in trained and cells.hasnans:
            cells = cells.astype(object).where(cells.notna(), original[""])
        known = set(trained)
        odd = [c for c in cells.dropna().unique() if cell.is_plain(c) and c not in known]
        places = self._places([cell.label(each) for each in odd])
        names = {each: labels[at] for each, at in zip(odd, places, strict=True) if at != UNSEEN}
        if lost := [name for name in names.values() if name in self.opaque]:
            raise TradeoffError(
                f"Your estimator was fitted on objects in column '{self.name}', and the text "
                f"'{lost[0]}' is not one of them. Pass such objects, or fit it on .astype(str)."
            )
        meant = {each: original.get(name, np.nan) for each, name in names.items()}
        return cells.astype(object).map(lambda each: meant.get(each, each)) if meant else cells

    def cells(self, values: Floats) -> Any:
        if self.kind == "category":
            return np.array([*self.levels, *self.pooled[:1]], dtype=object)[values.astype(int)]
        if self.kind in ("date", "duration"):
            spans = (values * 86_400e6).round().astype("timedelta64[us]")
            return spans + np.datetime64(0, "us") if self.kind == "date" else spans
        return values.astype(bool) if self.kind == "boolean" else values

    def level_name(self, code: int) -> str:
        return (self.levels[code] or "(empty)") if code < len(self.levels) else "(other)"
