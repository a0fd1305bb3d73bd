"""What one feature column is, and how its cells are read."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.label_order import label_order
from tradeoff.base.message import Message
from tradeoff.base.timeline import DAY
from tradeoff.data.columns import cells as cell
from tradeoff.data.columns import times
from tradeoff.data.columns.spelling import UNKNOWN, Kind, Spelling

UNSEEN = -1  # the code of a category that no training row had
_MICROSECONDS_A_DAY = DAY * 1e6


def loosely(label: str) -> str:
    """A key under which spellings of one label agree: case is ignored, and 1.50 and 1,5 are 1.5.

    1,000 is left alone, because its comma may separate thousands. 08:00 is 8:00:00.
    """
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+|,(?![0-9]{3}$)[0-9]+)", label):
        return label.replace(",", ".").rstrip("0").rstrip(".")
    return times.clock_key(label) or label.casefold()


@dataclass(frozen=True)
class Column:
    """One feature. The fields are part of the model file's format.

    A category's values are indices into `levels` followed by `pooled`, the rarer labels that share
    one indicator. Without `pooled_apart`, as in older files, those all get the index `len(levels)`.

    Three fields serve the user's own estimator, which needs cells as it was trained on
    them:

    - `originals`: a category's distinct cells, or nothing if each was just its label. It ends in
      None if the column held both NaN and blank text.
    - `as_text`: whether dates, times or measures were given as text.
    - `opaque`: the labels of cells that no file can hold, such as Python objects.

    The others say how cells are read:

    - `zone`: the training dates' time zone, or `times.NO_ZONE`. New dates must have a zone if and
      only if those had. It is None in files that did not record it, and any dates are then taken.
    - `clock`: whether durations were given as times of day or as text such as 13:45.
    - `variants`: the training labels that are another Unicode form of a level or pooled label.
    - `log`: whether the values are the natural logarithms of the cells, which must be above 0.
    - `spelling`: how the training rows' text was read.
    - `conditions`: whether a curve is fitted to each of its levels, so that no other has one.
    - `order`: the labels of a category that was declared as ordered, in that order.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()
    originals: tuple[str | float | None, ...] = ()
    as_text: bool = False
    opaque: tuple[str, ...] = ()
    zone: str | None = None
    clock: bool = False
    variants: tuple[str, ...] = ()
    pooled_apart: bool = False
    log: bool = False
    spelling: Spelling = UNKNOWN
    conditions: bool = False
    order: tuple[str, ...] = ()

    def read(self, cells: pd.Series) -> Floats:
        """The cells as floats, (rows,): quantities with NaN for empty, or category codes."""
        if self.spelling.missing:
            cells = cells.mask(self.spelling.is_missing(cells))
        if self.kind == "date":
            return cell.days_since_1970(self._dates(cells))
        if self.kind != "category":
            values = cell.as_floats(cells, self.kind, self.spelling)
            return self._logarithms(cells, values) if self.log else values
        codes, labels = cell.spelled(cells)
        values = self.label_codes(labels).astype(float)[codes]
        return values if self.pooled_apart else self.pooling(values)

    def read_conditions(self, cells: pd.Series) -> Ints:
        """As `read`, but a label that has no curve is refused."""
        codes = self.read(cells).astype(int)
        if len(new := np.flatnonzero(codes == UNSEEN)):
            raise TradeoffError(
                Message(
                    f"The model has no curve for '{self.name}' = ",
                    cell.cite(cells.astype(object).fillna(""), new),
                    f". Its conditions are {listing(self.levels, 12)}: leave those rows out, or "
                    "fit again with rows of that condition.",
                )
            )
        return codes

    def _logarithms(self, cells: pd.Series, values: Floats) -> Floats:
        if len(bad := np.flatnonzero(values <= 0)):
            raise TradeoffError(
                Message(
                    f"The model takes the logarithm of '{self.name}', which needs a value above 0, "
                    "but it has ",
                    cell.cite(cells, bad),
                    ". Leave those rows out.",
                )
            )
        return cell.logarithms(values)

    def pooling(self, codes: Floats) -> Floats:
        """The codes, with that of the first pooled label for them all."""
        return np.minimum(codes, len(self.levels))

    def _dates(self, cells: pd.Series) -> pd.Series:
        if self.zone is None and cell.kind_of(cells) != "number":
            # Any that have no zone are in UTC.
            utc = pd.to_datetime(cells.astype(object), errors="coerce", utc=True, format="ISO8601")
            cells = utc.astype(object).fillna(cells.astype(object))
        dates = cell.converted(cells, "date", self.spelling)
        zone, filled = times.zone_of(dates), np.flatnonzero(dates.notna())
        if self.zone is None or bool(zone) == bool(self.zone) or not len(filled):
            return dates
        example = cell.cite(cells, filled[:1])
        if self.zone:
            raise TradeoffError(
                Message(
                    f"Column '{self.name}' was fitted on times in the zone {self.zone}, but ",
                    example,
                    f" has no zone. Write its offset, or use .dt.tz_localize('{self.zone}'). "
                    "If read_table read it with an offset, it is in UTC: use "
                    ".dt.tz_localize('UTC').",
                )
            )
        raise TradeoffError(
            Message(
                f"Column '{self.name}' was fitted on times without a zone, but ",
                example,
                f" is in the zone {zone}. Give the times as the training data's clock showed them, "
                "without a zone: .dt.tz_convert(that clock's zone).dt.tz_localize(None). For times "
                "that read_table read with an offset, that zone is 'UTC'.",
            )
        )

    def label_codes(self, labels: Sequence[str]) -> Ints:
        """Each label's index in `levels` followed by `pooled`, or UNSEEN.

        A label in another Unicode form, or failing that in another spelling (see `loosely`),
        counts if it can mean only one.
        """
        known = (*self.levels, *self.pooled)
        index = {name: place for place, name in enumerate(known)}
        codes = np.array([index.get(name, UNSEEN) for name in labels], int)
        for key in (cell.normal_form, loosely, lambda name: loosely(cell.normal_form(name))):
            unseen = np.flatnonzero(codes == UNSEEN)
            if not len(unseen):
                break
            keys = [key(name) for name in known]
            counts = Counter(keys)
            index = {each: place for place, each in enumerate(keys) if counts[each] == 1}
            codes[unseen] = [index.get(key(labels[place]), UNSEEN) for place in unseen.tolist()]
        return codes

    def respelled(self, cells: pd.Series, foreign: bool) -> pd.Series:
        """A category's cells as the training table had them, and NaN for empty.

        `foreign` says that the cells come from Polars and the training table did not.
        """
        if foreign or getattr(cells.dtype, "na_value", None) is pd.NA or cells.isna().all():
            cells = cells.astype(object).where(cells.notna(), np.nan)
        labels = (*self.levels, *self.pooled)
        trained = self.originals or [name for name in labels if name and name not in self.opaque]
        original = {cell.label(each): each for each in trained if each is not None}
        if "" in original and None not in trained and cells.hasnans:
            cells = cells.astype(object).where(cells.notna(), original[""])
        known = {*trained, *self.variants}
        unfamiliar = [
            each
            for each in cells.dropna().unique()
            if (cell.is_plain(each) or (isinstance(each, pd.Timedelta) and not self.opaque))
            and each not in known
        ]
        codes = self.label_codes([cell.label(each) for each in unfamiliar])
        names = {
            each: labels[code]
            for each, code in zip(unfamiliar, codes, strict=True)
            if code != UNSEEN
        }
        if lost := [name for name in names.values() if name in self.opaque]:
            raise TradeoffError(
                f"Your estimator was fitted on objects in column '{self.name}', and the text "
                f"'{lost[0]}' is not one of them. Pass such objects, or fit it on .astype(str)."
            )
        meant = {each: original.get(name, np.nan) for each, name in names.items()}
        return cells.astype(object).map(lambda each: meant.get(each, each)) if meant else cells

    def cells(self, values: Floats) -> NDArray[Any]:
        """The inverse of `read`."""
        if self.kind == "category":
            return np.array([*self.levels, *self.pooled], dtype=object)[values.astype(int)]
        if self.kind in ("date", "duration"):
            spans = (values * _MICROSECONDS_A_DAY).round().astype("timedelta64[us]")
            if self.kind == "duration":
                return spans
            dates = spans + np.datetime64(0, "us")
            if self.zone:
                return np.asarray(pd.to_datetime(dates, utc=True).tz_convert(self.zone))
            return dates
        if self.log:
            return cell.from_logarithms(values)
        return values.astype(bool) if self.kind == "boolean" else values

    def in_order(self, codes: Sequence[int]) -> list[int]:
        """The places of these levels in the order to show them: as declared, or by their names."""
        names = [self.level_name(code) for code in codes]
        declared = {name: rank for rank, name in enumerate(self.order)}
        return sorted(label_order(names), key=lambda k: declared.get(names[k], len(declared)))

    def level_name(self, code: int) -> str:
        if code >= len(self.levels) and not self.pooled_apart:
            return "(other)"
        return (*self.levels, *self.pooled)[code] or "(empty)"
