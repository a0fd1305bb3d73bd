"""Dates with their time zones, and times of day and durations as a clock shows them."""

import datetime
import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.base.timeline import DAY, HOUR

NO_ZONE = ""  # the zone of dates that have none

_AM_PM = r"(?: ?[AaPp]\.?[Mm]\.?)"
_TIME_IN_DATE = rf"[0-9](?::[0-9]{{2}}|T[0-9]{{2}})[0-9:.,]*{_AM_PM}?"
# Such as Z, GMT, -05, UTC+2 and +0200 (CEST). A name alone, such as CST, may mean several zones.
_ZONE = (
    r"(?:[Zz]|(?i:UTC|GMT)|(?i:UTC|GMT)? ?[-+−](?:[01]?[0-9]|2[0-3])(?::?[0-5][0-9])?"
    r"(?: \(?[A-Za-z ]+\)?)?)"
)
_UNKNOWN_ZONE = r":[0-9]{2}.*(?:[-+−]|[A-Z]{3})"

_DAYS = r"(?:(?P<days>-?[0-9]{1,5}) days?,? \+?)?"
_SIXTY = "[0-5][0-9]"
_CLOCK = (
    rf"{_DAYS}(?P<minus>-)?(?P<first>[0-9]{{1,5}}):(?P<second>{_SIXTY})(?::(?P<third>{_SIXTY}))?"
    rf"(?:[.,](?P<fraction>[0-9]{{1,9}}))?(?P<half>{_AM_PM})?"
)
# Such as 13:45, 1:45 pm, 2 pm, 36:00, 1:02:03.5 or '1 day, 2:00:00'.
CLOCK = f"{_CLOCK}|[0-9]{{1,2}}{_AM_PM}"
_WHOLE_HOUR = rf"^([0-9]{{1,2}})({_AM_PM})$"


def zone_of(dates: pd.Series) -> str:
    """A name such as 'Asia/Tokyo' or 'UTC+09:00', which pandas takes, or NO_ZONE."""
    zone = dates.dt.tz
    if zone is None:
        return NO_ZONE
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, pytz
        return str(name)
    return str(
        datetime.timezone(dates.min().utcoffset() if dates.count() else datetime.timedelta())
    )


def in_utc(dates: pd.Series) -> pd.Series:
    """Without a zone, as clocks in UTC show them. Dates that have no zone stay as they are."""
    return dates if dates.dt.tz is None else dates.dt.tz_convert(None)


def parse_dates(texts: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Dates in the zone that they share, in UTC if their zones differ, or without a zone.

    `parse` reads the text before the zone. The zone is read here, because general parsers take
    UTC+2 for two hours behind UTC.
    """
    zoned = texts.str.contains(f"{_TIME_IN_DATE} ?{_ZONE}$").to_numpy(dtype=bool)
    local = texts
    if zoned.any():
        local = texts.str.replace(f"({_TIME_IN_DATE}) ?{_ZONE}$", r"\1", regex=True)
    dates = parse(local).mask(local.str.contains(_UNKNOWN_ZONE))
    if not zoned.any():
        return dates
    if len(bare := texts[dates.notna().to_numpy() & ~zoned]):
        raise TradeoffError(
            f"Column '{texts.name}' has '{texts[zoned].iloc[0]}' with a time zone and "
            f"'{bare.iloc[0]}' without. Give a zone to all its times, or to none."
        )
    endings = texts.where(zoned, "").str.replace(f"^.*?{_TIME_IN_DATE}", "", regex=True)
    codes, distinct = pd.factorize(endings)
    offsets = pd.to_timedelta([_offset(ending) for ending in distinct]).as_unit("s")[codes]
    shared = offsets[zoned].unique()
    zone = datetime.timezone(shared[0].to_pytimedelta()) if len(shared) == 1 else datetime.UTC
    return (dates - offsets.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(zone)


def _offset(zone: str) -> datetime.timedelta:
    """How far this zone's clocks are ahead of UTC."""
    found = re.search("([-+−])([0-9]{1,2}?):?([0-9]{2})?(?![0-9:])", zone)
    if found is None:
        return datetime.timedelta(0)
    size = datetime.timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return size if found[1] == "+" else -size


def parse_clock(texts: pd.Series) -> pd.Series:
    """Durations, of which a time of day is that since midnight. NaT for any other text.

    Two parts are hours and minutes, or minutes and seconds if they have a fraction, as 1:23.4 has.
    """
    spelled = pa.array(texts.str.replace(_WHOLE_HOUR, r"\1:00\2", regex=True), pa.large_string())
    parts = pc.extract_regex(spelled, f"^{_CLOCK}$")  # several times as fast as pandas' extract

    def has(name: str, pattern: str = ".") -> Bools:
        found = pc.match_substring_regex(pc.struct_field(parts, name), pattern)
        return np.asarray(found.fill_null(False))

    def number(name: str) -> Floats:
        """NaN where the part is absent."""
        digits = pc.if_else(has(name), pc.struct_field(parts, name), None)
        return np.asarray(digits.cast(pa.float64()))

    first, second, third = number("first"), number("second"), number("third")
    in_minutes = has("fraction") & ~has("third")
    _refuse_doubtful_hours(texts, first, has("second") & ~has("third") & ~in_minutes, has("third"))
    hours = np.select(
        [~has("half"), has("half", "[Pp]") & (first < 24), first <= 12],
        [first, first % 12 + 12, first % 12],
        np.nan,
    )
    whole = np.where(in_minutes, 60 * first + second, HOUR * hours + 60 * second)
    places = np.asarray(pc.utf8_length(pc.struct_field(parts, "fraction")).fill_null(0))
    seconds = whole + np.nan_to_num(third) + np.nan_to_num(number("fraction")) / 10.0**places
    seconds = np.where(has("minus"), -seconds, seconds) + DAY * np.nan_to_num(number("days"))
    spans = (seconds * 1e6).round().astype("timedelta64[us]")
    return pd.Series(spans, index=texts.index, name=texts.name)


def _refuse_doubtful_hours(texts: pd.Series, first: Floats, two: Bools, three: Bools) -> None:
    """Race times put 59:30 beside 1:02:03. `two` and `three` mark the cells of so many parts."""
    if not (two.any() and three.any()):
        return
    if 24 < first[two].max() < 60 and first[three].max() < min(24, first[two].min()):
        raise TradeoffError(
            f"Column '{texts.name}' has '{texts[two].iloc[0]}' beside "
            f"'{texts[three].iloc[0]}', so the first may be hours or minutes. Write all as "
            "hours:minutes:seconds, or declare the column a category (--categories)."
        )


def clock_key(text: str) -> str | None:
    """One spelling for 8:00, 08:00:00 and '0 days 08:00:00'. None if it is no such time."""
    found = re.fullmatch(_CLOCK, text)
    if found is None or found["minus"] or found["fraction"]:
        return None
    hours = 24 * int(found["days"] or 0) + int(found["first"])
    if found["half"]:
        hours = hours % 12 + (12 if "p" in found["half"].lower() else 0)
    return f"{hours}:{found['second']}:{found['third'] or '00'}"
