"""Dates as people write them. pandas parses; this file refuses to guess day against month."""

import pandas as pd

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = r"[12]\d{3}(?:[-/.]\d\d?[-/.]\d\d?|[-/]\d\d?|年\d\d?月(?:\d\d?日)?)"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.]((?:\d\d){1,2})"
_NAMED = rf"(?:\d\d?[- ])?{_MONTH}[- ](?:\d\d?,? )?\d{{4}}|\d\d?[- ]{_MONTH}[- ]\d\d"
_MONTH_FIRST = r"\d\d?/[12]\d{3}"
DATE = rf"^(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}|{_MONTH_FIRST})(?:,?[ T]\d\d?[:.]\d\d.*)?$"
_OFFSET = r"^\d{4}-.*:\d\d(?:\.\d+)? ?([-+]\d\d:?\d\d)$"
CLOCK = r"^(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$"


def read_dates(cells: pd.Series, date_order: str | None) -> pd.Series:
    """NaT where a cell is no date. Times with an offset become UTC, and the zone is dropped."""
    cells = cells.str.replace(r"^(\d{4})年(\d+)月(\d+)日", r"\1-\2-\3", regex=True)
    cells = cells.str.replace(r"^(\d{4})年(\d+)月$", r"\1-\2", regex=True)
    cells = cells.str.replace(r"(GMT|UTC)([-+])", r"\2", regex=True)  # or GMT+8 is read as -8
    dates = _parse(cells.where(cells.str.match(r"\d{4}")), format="ISO8601")
    rest = cells[dates.isna() & cells.str.match(DATE)]
    year_last = rest.str.match(_YEAR_LAST) & (date_order != "ymd")
    dates = dates.fillna(_parse(rest[~year_last], format="mixed", yearfirst=date_order == "ymd"))
    if year_last.any():
        day_first = _is_day_first(rest[year_last], date_order)
        dates = dates.fillna(_parse(rest[year_last], format="mixed", dayfirst=day_first))
    # pandas takes the century of a short year from today's date.
    too_late = (dates.dt.year >= 2050) & ~cells.str.contains(r"2\d{3}")
    return dates.mask(too_late, dates - pd.DateOffset(years=100))


def on_own_clock(cells: pd.Series, utc: pd.Series) -> pd.Series:
    """Times that had offsets, as their writer saw them. Days and months go by the local calendar,
    whatever the clocks did, and shorter steps by the last offset."""
    offsets = cells.str.extract(_OFFSET)[0]
    if offsets.isna().any():
        return utc
    local = read_dates(cells.str.replace(r" ?[-+][\d:]+$", "", regex=True), "ymd")
    if local.dt.time.nunique() == 1:
        return local
    return utc.dt.tz_localize("UTC").dt.tz_convert(offsets[utc.idxmax()])


def read_clock_hours(cells: pd.Series) -> pd.Series:
    hours, minutes, seconds = (part for _, part in cells.str.extract(CLOCK).astype(float).items())
    # Beside 1:00:10, 59:30 is minutes and seconds.
    hours = hours.mask((hours > 24) & seconds.isna() & seconds.notna().any())
    return hours + minutes / 60 + seconds.fillna(0) / 3600


def _parse(cells: pd.Series, **how: object) -> pd.Series:
    dates = pd.to_datetime(cells, errors="coerce", utc=True, **how)
    return dates.dt.tz_localize(None).astype("datetime64[us]")


def _is_day_first(cells: pd.Series, date_order: str | None) -> bool:
    first, second, third = (part for _, part in cells.str.extract(_YEAR_LAST).astype(int).items())
    may_start_with_year = second.max() <= 12 and third.between(1, 31).all()
    if may_start_with_year and first.nunique() < third.nunique() and not date_order:
        raise ValueError(
            f"{cells.iloc[0]!r} may have the year first. Say which with --date-order ymd, dmy "
            "or mdy."
        )
    proofs = {"dmy": cells[first > 12], "mdy": cells[second > 12]}
    shown = {order: proof.iloc[0] for order, proof in proofs.items() if len(proof)}
    orders = {*shown, date_order} - {None}
    if len(orders) > 1:
        clash = " and ".join(map(repr, shown.values()))
        clash += "" if len(shown) > 1 else f" and --date-order {date_order}"
        raise ValueError(f"{clash} disagree on whether the day or the month comes first.")
    if not orders and (first != second).any():
        raise ValueError(
            f"{cells[first != second].iloc[0]!r} may have the day or the month first. "
            "Say which with --date-order dmy or --date-order mdy."
        )
    return orders == {"dmy"}
