"""The time of each row, from the one or several columns that `--time` names."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.clock import CLOCK
from jaxwolf.io.dates import (
    LAST_SHORT_YEAR,
    Stamps,
    as_durations,
    at_times,
    read_formatted,
    without_jitter,
)
from jaxwolf.io.names import list_names, loosely
from jaxwolf.io.numbers import holds, matches
from jaxwolf.io.table import Table

PARTS = {
    "year": r"y(ea)?r|y|yy(yy)?|年份?|jahr|ann[ée]e|a[nñ]o",
    "quarter": r"quarter|qtr|季度?",
    "month": r"month|mon?|mm|mth|月份?|monat|mois|mes",
    "day of year": r"doy|dayofyear|j(ulian)?day",
    "day": r"day|dy|dd?|日|tag|jour|d[ií]a",
    "hour": r"h(ou)?r|hh?|time|小?时|stunde|heure|hora",
    "minute": r"min(ute)?|mi|分钟?",
    "second": r"sec(ond)?|ss?|秒",
}
USUAL_ORDER = ("year", "month", "day", "hour", "minute", "second")
# From 20240131235959 to 202401. As step numbers, each year would end in a gap.
COMPACT_DIGITS = (14, 12, 10, 8, 6)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def read_times(table: Table, names: list[str]) -> pd.Series:
    """Dates, or from one column also plain numbers such as years or steps."""
    if table.options.time_format:
        cells = pc.binary_join_element_wise(*map(table.text_cells, names), " ")
        times = read_formatted(cells, table.options.time_format).local
    elif len(names) == 1:
        times = _one_column(table, names[0])
    elif found := _find_days(table, names):
        dated, days = found
        times = _add_clock(table, days, [name for name in names if name != dated])
    else:
        times = _from_parts(table, names)
    if times.isna().any():
        row = int(times.isna().argmax())
        written = " ".join(table.text_cells(name)[row].as_py() for name in names).strip()
        problem = f"{written!r} is not a time" if written else "the time is missing"
        raise ValueError(
            f"{table.source}, row {table.row_numbers[row]}, {list_names(names)}: {problem}, and "
            "every row needs one. --time-format reads other spellings, such as '%d.%m.%Y %Hh'."
        )
    return without_jitter(times) if times.dtype.kind == "M" else times


def _one_column(table: Table, name: str) -> pd.Series:
    if (kind := table.kind(name)) == "date":
        return table.stamps(name).on_own_clock
    if kind == "text":
        return pd.Series(pd.NaT, range(len(table)))
    numbers = pd.Series(table.written_numbers(name))
    dates = _compact_dates(numbers)
    return numbers if dates is None else dates


def _find_days(table: Table, names: list[str]) -> tuple[str, pd.Series] | None:
    """The first column of dates. A spreadsheet puts a bare time of day on a day near 1900."""
    for name in names:
        times = _one_column(table, name)
        if times.dtype.kind == "M" and (times.dt.year > 1904).any():
            return name, times
    return None


def _compact_dates(numbers: pd.Series) -> pd.Series | None:
    """Numbers such as 20240131, 2024013124 or 202401 (a month, or else a week)."""
    if numbers.isna().any() or (numbers % 1).any():
        return None
    for digits in COMPACT_DIGITS:
        if not (numbers // 10 ** (digits - 4)).between(1800, 2200).all():
            continue
        text = pa.array(numbers.astype(np.int64)).cast(pa.string())
        layout = "%Y%m" if digits == 6 else "%Y%m%d"
        dates = read_formatted(pc.utf8_slice_codeunits(text, 0, 8), layout).local
        if digits > 8:
            dates = at_times(dates, pc.utf8_slice_codeunits(text, 8)).local
        elif digits == 6 and dates.isna().any():
            dates = read_formatted(pc.binary_join_element_wise(text, "1", ""), "%G%V%u").local
        return dates if dates.notna().all() else None
    return None


def _add_clock(table: Table, days: pd.Series, names: list[str]) -> pd.Series:
    """A time of day, or an hour and then perhaps minutes and seconds."""
    if len(names) > 3:
        raise ValueError("Beside a date, --time takes a time, or an hour, a minute and a second.")
    midnights = days.dt.tz_localize(None).dt.normalize()
    stamps = _at_hour(table, midnights, names[0])
    local = stamps.local
    for name, per_hour in zip(names[1:], (60, 3600), strict=False):
        counts = table.written_numbers(name)
        local = local + as_durations(
            np.where((counts >= 0) & (counts <= 60), counts, np.nan) / per_hour
        )
    return stamps._replace(local=local).on_own_clock


def _at_hour(table: Table, midnights: pd.Series, name: str) -> Stamps:
    no_zones = np.full(len(table), np.nan)
    kind = table.kind(name)
    if kind == "date" and holds(table.sample(name), ":"):  # a time of day, on any day
        dates = table.stamps(name).local
        return Stamps(midnights + (dates - dates.dt.normalize()), no_zones)
    if kind != "number":
        return at_times(midnights, table.text_cells(name))
    hours = _as_hours(table, name)
    return Stamps(midnights + as_durations(np.where(hours >= 0, hours, np.nan)), no_zones)


def _as_hours(table: Table, name: str) -> np.ndarray:
    """From hours, from 13.30, 1330 or 133000, or from a spreadsheet's share of a day."""
    numbers = table.written_numbers(name)
    most = np.nanmax(numbers, initial=0)
    cells = table.sample(name)
    if matches(cells, r"^\d\d?\.[0-5]\d$").all() and not matches(cells, r"[.](00|25|50)$").all():
        numbers = np.round(100 * numbers)
    elif most <= 1 and np.nansum(numbers % 1) and not matches(cells, CLOCK).any():
        return np.round(numbers * 86_400) / 3600
    elif most < 25:
        return numbers
    numbers = numbers if most > 2400 else 100 * numbers
    hours, minutes, seconds = numbers // 10_000, numbers // 100 % 100, numbers % 100
    if 25 <= most < 100 or (hours > 24).any() or (minutes > 59).any() or (seconds > 59).any():
        raise ValueError(
            f"{name!r} goes up to {most:g}, and is no time of day. Turn periods into times such "
            "as 13:30."
        )
    return hours + minutes / 60 + seconds / 3600


def _from_parts(table: Table, names: list[str]) -> pd.Series:
    columns = _name_parts(names)
    years = table.written_numbers(columns["year"])
    if np.nanmax(years) < 100:
        years = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - years) % 100
    fields = pd.DataFrame({"year": years, "month": 1.0, "day": 1.0})
    if "quarter" in columns:
        fields["month"] = (
            3 * pd.to_numeric(table.text(columns["quarter"]).str.strip("Qq"), "coerce") - 2
        )
    if "month" in columns:
        fields["month"] = _months(table, columns["month"])
    if "day" in columns:
        fields["day"] = table.written_numbers(columns["day"])
    is_whole = (fields % 1 == 0).all(axis=1) & fields[["month", "day"]].le(31).all(axis=1)
    days = (
        pd.to_datetime(fields[is_whole], errors="coerce")
        .reindex(fields.index)
        .astype("datetime64[us]")
    )
    if "day of year" in columns:
        days += as_durations(24 * (table.written_numbers(columns["day of year"]) - 1))
    clock = [columns[part] for part in USUAL_ORDER[3:] if part in columns]
    return _add_clock(table, days, clock) if clock else days


def _name_parts(names: list[str]) -> dict[str, str]:
    """Each part's column: by the names, or failing that by their order."""
    known = {
        part: name
        for name, key in zip(names, loosely(names).to_pylist(), strict=True)
        for part, pattern in PARTS.items()
        if re.fullmatch(rf"({pattern})s?", key)
    }
    in_order = dict(zip(USUAL_ORDER, names, strict=False))
    parts = known if len(known) == len(names) else in_order
    is_consistent = len(parts) == len(names) and known.items() <= parts.items()
    has_day = "day of year" in parts or parts.keys() >= {"month", "day"}
    has_gap = ("hour" in parts or "day" in parts) and not has_day
    if (
        not is_consistent
        or "year" not in parts
        or has_gap
        or any(map(re.compile("(?i)week").search, names))
    ):
        raise ValueError(
            f"{list_names(names)} do not make a time. Give --time a date and a time of day, or the "
            "year, month, day and hour in that order; or describe them with --time-format."
        )
    return parts


def _months(table: Table, name: str) -> np.ndarray:
    if table.kind(name) == "number":
        return table.written_numbers(name)
    numbers = {month: number for number, month in enumerate(MONTHS, 1)}
    return table.text(name).str[:3].str.lower().map(numbers).to_numpy(float)
