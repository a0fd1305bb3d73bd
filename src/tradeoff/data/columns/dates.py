"""Dates written as text, and the order of their day and month."""

import re
from collections.abc import Iterable

import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns import times
from tradeoff.data.columns.patterns import match

_TIME = "(?:,?[T ] ?[0-9]{1,2}:[0-9]{2}.*|T[0-9]{2}.*)?"
_YEAR = "(?:[0-9]{4}|[0-9]{2})"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}[.]?"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th|[.])?"
_YEAR_FIRST = (
    f"[0-9]{{4}}(?:[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}{_TIME}|[-/](?:0[1-9]|1[0-2])"
    "|-[0-9]{2}-[0-9]{2} (?:[0-9]{2}){1,3})"
)
_YEAR_LAST = f"([0-9]{{1,2}})([-/.])([0-9]{{1,2}})[-/.]({_YEAR})({_TIME})"
_NAMED = (
    f"(?:[a-zA-Z]{{3,9}},? )?(?:(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /]?{_YEAR}{_TIME}"
    f"|{_MONTH}[- ][0-9]{{4}})"
)
_PERIOD = f"([0-9]{{4}})[- ]?(?:[Qq]([1-4])|({_MONTH}))"
DATE = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}|{_PERIOD}"
_SHORT_YEAR = f"([^:]*?[^0-9:])([0-9]{{2}})({_TIME})"


def _year_last(texts: pd.Series) -> pd.DataFrame:
    parts = texts[match(texts, _YEAR_LAST)].str.extract(f"^{_YEAR_LAST}$")
    return parts.set_axis(["first", "mark", "second", "year", "time"], axis=1)


def _orders_shown(parts: pd.DataFrame) -> dict[str, int]:
    """The orders that a number above 12 proves, each with the index of such a date."""
    signs = {"dmy": parts["first"].astype(int) > 12, "mdy": parts["second"].astype(int) > 12}
    return {order: sign.idxmax() for order, sign in signs.items() if sign.any()}


def date_order(texts: pd.Series, usual: str = "", others: Iterable[pd.Series] = ()) -> str:
    """'dmy' or 'mdy', or nothing if the order does not matter.

    A column that proves neither has the `usual` order of the training rows. Failing that, dates
    with full stops have the day first, and any others the one order that the `others` prove.
    """
    parts = _year_last(texts)
    if len(shown := _orders_shown(parts)) == 2:
        raise TradeoffError(
            f"The dates in column '{texts.name}' disagree on the order of day and month: "
            f"'{texts[shown['dmy']]}' and '{texts[shown['mdy']]}'. Write them one way."
        )
    doubtful = parts[parts["first"].astype(int) != parts["second"].astype(int)]
    if shown or usual or doubtful.empty:
        return next(iter(shown), usual)
    if (doubtful["mark"] == ".").all():
        return "dmy"
    alike = [_year_last(each[~each.str.match("[0-9]+[.]")]) for each in others]
    if len(orders := {order for each in alike for order in _orders_shown(each)}) != 1:
        raise TradeoffError(
            f"'{texts[doubtful.index[0]]}' in column '{texts.name}' may have the day or the month "
            "first. Give date_order='dmy' or 'mdy' (--date-order) for a file, and convert a "
            "frame's column with pandas.to_datetime."
        )
    return orders.pop()


def _first_day(period: re.Match[str]) -> str:
    year, quarter, month = period.groups()
    return f"{year}-{3 * int(quarter) - 2:02}-01" if quarter else f"1 {month} {year}"


def as_dates(texts: pd.Series, order: str) -> pd.Series:
    """NaT for a date that does not exist. Times keep their zone, or become UTC if zones differ."""
    return times.parse_dates(texts, lambda local: _parsed(_with_century(local), order))


def _with_century(texts: pd.Series) -> pd.Series:
    """Years from 40 to 69 may be births in the last century or due dates in this one."""
    short = texts[match(texts, _SHORT_YEAR) & ~match(texts, _YEAR_FIRST) & match(texts, DATE)]
    start, year, time = (cells for _, cells in short.str.extract(f"^{_SHORT_YEAR}$").items())
    if len(doubtful := short[year.between("40", "69")]):
        raise TradeoffError(
            f"'{doubtful.iloc[0]}' in column '{texts.name}' does not say which century. Write its "
            "years with four digits."
        )
    return (start + ("19" + year).where(year >= "70", "20" + year) + time).combine_first(texts)


def _parsed(texts: pd.Series, order: str) -> pd.Series:
    """Each is first written with its year first, since pandas takes `dayfirst` only as a hint."""
    readable = match(texts, f"{DATE}|[0-9]{{8}}.*")  # pandas would take 2021 alone for a date
    periods = match(texts, _PERIOD)
    year_first = r"\4-\1-\3\5" if order == "mdy" else r"\4-\3-\1\5"
    texts = texts.str.replace(f"^{_YEAR_LAST}$", year_first, regex=True).where(readable)
    texts[periods] = texts[periods].str.replace(_PERIOD, _first_day, regex=True)
    dates = pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)
    return dates.dt.as_unit("us").dt.tz_localize(None)
