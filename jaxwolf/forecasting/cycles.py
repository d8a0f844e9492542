"""A series' seasons: from the calendar where it has timestamps, else from its autocorrelation."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal

from jaxwolf.forecasting.history import History, interpolated
from jaxwolf.options import check_choice, check_count

CYCLE_DAYS = {"day": 1.0, "week": 7.0, "year": 365.25}
LEAST_PROMINENCE = 0.25  # of a peak in the autocorrelation that counts as a season


class Seasons(NamedTuple):
    season: int  # in steps, and 1 if there is none
    periods: list[int]  # that one, and the lengths of the calendar's other cycles
    cycles: list[str]  # the calendar's, if they are inputs


def find_seasons(history: History, season: int | str, calendar: bool) -> Seasons:
    check_choice("calendar", calendar, (True, False))
    cycles = calendar_cycles(history.index)
    if isinstance(season, str):
        check_choice("season", season, ["auto"])
        season = min(cycles.values(), default=0) or correlated_season(interpolated(history.y))
    check_count("season", season)
    used = cycles if calendar else {}
    return Seasons(int(season), sorted({int(season), *used.values()}), [*used])


def calendar_cycles(index: pd.Index) -> dict[str, int]:
    """The calendar's cycles that the series has been through twice, and their length in steps."""
    if not isinstance(index, pd.DatetimeIndex):
        return {}
    step_days = (index[-1] - index[0]) / pd.Timedelta(days=1) / (len(index) - 1)
    lengths = {name: round(days / step_days) for name, days in CYCLE_DAYS.items()}
    if step_days < CYCLE_DAYS["week"]:  # counted, because closures make the steps uneven
        clock = index.tz_localize(None)
        lengths["day"] = int(clock.normalize().value_counts().mode().max())
        lengths["week"] = int((clock < clock[0] + pd.Timedelta(weeks=1)).sum())
    elif step_days > 28:
        lengths["year"] = int(index.year.value_counts().max())
    return {name: steps for name, steps in lengths.items() if 2 <= steps <= len(index) / 2}


def calendar_columns(index: pd.Index, cycles: list[str]) -> np.ndarray:
    """The cosine and sine of each cycle's phase, by the local clock."""
    if not cycles:
        return np.empty((len(index), 0))
    day = (index.hour + index.minute / 60 + index.second / 3600) / 24
    elapsed = {"day": day, "week": index.day_of_week + day, "year": index.day_of_year - 1 + day}
    angles = [2 * np.pi * elapsed[name] / CYCLE_DAYS[name] for name in cycles]
    return np.column_stack([wave(angle) for angle in angles for wave in (np.cos, np.sin)])


def correlated_season(y: np.ndarray) -> int:
    """The season, or 1 for none. One that a curved trend hides still shows in the differences."""
    return _clearest_lag(y) or _clearest_lag(np.diff(y)) or 1


def _clearest_lag(y: np.ndarray) -> int | None:
    """The first lag at which the autocorrelation has about its most prominent peak."""
    rest = signal.detrend(y)
    if rest.std() <= 1e-9 * np.abs(y).max():
        return None
    covariances = signal.correlate(rest, rest)[len(y) - 1 :][: len(y) // 3]
    least = max(LEAST_PROMINENCE, 8 / len(y) ** 0.5)  # noise alone makes peaks of up to this size
    lags, peaks = signal.find_peaks(covariances / covariances[0], height=0.1, prominence=least)
    if not len(lags):
        return None
    return int(lags[np.argmax(peaks["prominences"] >= 0.7 * peaks["prominences"].max())])
