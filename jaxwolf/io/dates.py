"""Dates as people write them. pandas parses; this file refuses to guess day against month."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from jaxwolf.io.cells import Cells
from jaxwolf.io.clock import read_clock

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_YEAR = r"[12]\d{3}"
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-zA-Z]*,? )?"
_DAYS = (
    rf"{_YEAR}(?:[-/.]\d\d?[-/.]\d\d?| \d\d? \d\d?|[-/ ]{_MONTH}[-/ ]\d\d?|年\d\d?月\d\d?日)",
    rf"\d\d?[-/.]\d\d?[-/.](?:\d\d){{1,2}}|\d\d? \d\d? {_YEAR}",
    rf"\d\d?[-/ ]?{_MONTH}[-/ ]?(?:\d\d){{1,2}}|{_MONTH}[- ]\d\d?,?[- ]{_YEAR}",
)
_DAY = "|".join(_DAYS)
_COMPACT = rf"{_YEAR}[01]\d[0-3]\d"  # alone, it is a number
_PERIOD = rf"{_YEAR}(?:[-/]\d\d?|年\d\d?月|[- ]?Q[1-4]|[- ]{_MONTH})|(?:\d\d?/|{_MONTH}[- ]){_YEAR}"
_JOINT = r"(?:,? +|[T_:-])"
_TIME = r"(?:上午 ?|下午 ?)?\d.*"
DATE = rf"^{_WEEKDAY}(?:(?:{_DAY})(?:{_JOINT}{_TIME})?|{_COMPACT}{_JOINT}{_TIME}|{_PERIOD})$"
_STAMP = rf"^{_WEEKDAY}(?P<day>{_DAY}|{_COMPACT}|{_PERIOD})(?:{_JOINT}(?P<time>{_TIME}))?$"
_YEAR_LAST = r"^(\d\d?)-(\d\d?)-((?:\d\d){1,2})$"
LAST_SHORT_YEAR = 2049
JITTER = 0.002  # of the step between times
MOST_JITTER = pd.Timedelta(seconds=2)


class Stamps(NamedTuple):
    """NaT where a cell is no date."""

    local: pd.Series
    zones: np.ndarray  # hours ahead of UTC, or NaN

    @property
    def utc(self) -> pd.Series:
        return self.local - as_durations(np.nan_to_num(self.zones))

    @property
    def on_own_clock(self) -> pd.Series:
        """As their writer saw them. Days and months go by the local calendar, whatever the clocks
        did, and shorter steps by the last offset."""
        if np.isnan(self.zones).any():
            return self.utc
        if self.local.dt.time.nunique() == 1:
            return self.local
        offset = round(3600 * self.zones[self.utc.argmax()])
        return self.utc.dt.tz_localize("UTC").dt.tz_convert(offset)


def read_stamps(cells: Cells, date_order: str | None) -> Stamps:
    with suppress(pa.ArrowInvalid):  # the quick way, for ISO 8601 without zones
        cells[:1].cast(pa.timestamp("us"))
        return Stamps(cells.cast(pa.timestamp("us")).to_pandas(), np.full(len(cells), np.nan))
    parts = pc.extract_regex(cells, _STAMP)
    days = pc.struct_field(parts, "day")
    distinct = pc.unique(days)
    dates = _read_days(distinct.fill_null(""), date_order).to_numpy()
    midnights = pd.Series(dates[pc.index_in(days, distinct).to_numpy()])
    times = pc.struct_field(parts, "time").fill_null("")
    return at_times(midnights, pc.if_else(pc.equal(times, ""), "0", times))


def read_formatted(cells: Cells, time_format: str) -> Stamps:
    try:
        dates = _parse(cells.to_pandas(), format=time_format)
    except (ValueError, TypeError) as error:
        raise ValueError(f"--time-format {time_format!r} is not valid: {error}") from error
    return Stamps(dates, np.full(len(cells), np.nan))


def at_times(midnights: pd.Series, times: Cells) -> Stamps:
    """24:00 is the next day's 00:00."""
    hours, zones = read_clock(times)
    return Stamps(midnights + as_durations(np.where(hours < 25, hours, np.nan)), zones)


def as_durations(hours: np.ndarray) -> np.ndarray:
    return np.round(hours * 3.6e9).astype("timedelta64[us]")


def without_jitter(dates: pd.Series) -> pd.Series:
    """A spreadsheet that adds 1/24 again and again drifts by milliseconds."""
    if not dates.dt.microsecond.any():
        return dates
    step = dates.sort_values().diff().loc[lambda steps: steps > MOST_JITTER / 10].median()
    for unit in "min", "s":
        rounded = dates.dt.round(unit)
        if (rounded - dates).abs().max() <= min(JITTER * step, MOST_JITTER):
            return rounded
    return dates


def _read_days(days: pa.Array, date_order: str | None) -> pd.Series:
    written = days.to_pandas()
    days = pc.replace_substring_regex(days, r"[-/., 年月]+", "-")
    text = pc.utf8_rtrim(days, "-日").to_pandas()
    year_last = text.str.match(_YEAR_LAST) & (date_order != "ymd")
    is_day_first = year_last.any() and _is_day_first(text[year_last], written, date_order)
    dates = _parse_alike(text[~year_last & (text != "")], yearfirst=date_order == "ymd")
    dates = pd.concat([dates, _parse_alike(text[year_last], dayfirst=is_day_first)]).reindex(
        text.index
    )
    # pandas takes the century of a short year from today's date.
    is_too_late = (dates.dt.year > LAST_SHORT_YEAR) & ~text.str.contains(r"2\d{3}")
    return dates.mask(is_too_late, dates[is_too_late] - pd.DateOffset(years=100))


def _parse_alike(text: pd.Series, dayfirst: bool = False, yearfirst: bool = False) -> pd.Series:
    """Cells that share the first one's format are parsed at once, and any others one by one."""
    with warnings.catch_warnings(action="ignore"):
        layout = guess_datetime_format(text.iloc[0], dayfirst) if len(text) else None
    dates = _parse(text, format=layout or "ISO8601")
    others = _parse(text[dates.isna()], format="mixed", dayfirst=dayfirst, yearfirst=yearfirst)
    return dates.fillna(others)


def _parse(text: pd.Series, **how: object) -> pd.Series:
    dates = pd.to_datetime(text, errors="coerce", utc=True, **how)
    return dates.dt.tz_localize(None).astype("datetime64[us]")


def _is_day_first(text: pd.Series, written: pd.Series, date_order: str | None) -> bool:
    fields = pc.split_pattern(pa.array(text), "-").flatten().cast(pa.int32())
    first, second, third = fields.to_numpy().reshape(-1, 3).T
    written = written[text.index]
    may_start_with_year = second.max() <= 12 and third.min() >= 1 and third.max() <= 31
    if may_start_with_year and len({*first}) < len({*third}) and not date_order:
        raise ValueError(
            f"{written.iloc[0]!r} may have the year first. Say which with --date-order ymd, dmy "
            "or mdy."
        )
    proofs = {"dmy": written[first > 12], "mdy": written[second > 12]}
    shown = {order: proof.iloc[0] for order, proof in proofs.items() if len(proof)}
    orders = {*shown, date_order} - {None}
    if len(orders) > 1:
        clash = " and ".join(map(repr, shown.values()))
        clash += "" if len(shown) > 1 else f" and --date-order {date_order}"
        raise ValueError(f"{clash} disagree on whether the day or the month comes first.")
    if not orders and (first != second).any():
        raise ValueError(
            f"{written[first != second].iloc[0]!r} may have the day or the month first. "
            "Say which with --date-order dmy or --date-order mdy."
        )
    return orders == {"dmy"}
