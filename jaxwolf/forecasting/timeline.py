"""Finds the even step of a series' timestamps, and continues it into the future."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxwolf.forecasting.closures import OpenTimes, find_open_times

type Step = str | int  # a pandas frequency, or a number of months, for which it has no name
SPARSEST_GRID = 3  # open steps for each row
MOSTLY_CLOSED = 50  # steps for each row, the closed ones included


@dataclass(eq=False)
class Timeline:
    """Evenly spaced timestamps without the closed ones, in values that a model file can hold."""

    last: np.datetime64  # in UTC if there is a zone
    step: Step
    zone: str | None
    day: int | None = None  # of the month, for a step of months. February may not have it
    open_times: OpenTimes | None = None

    def ending_at(self, stamp: pd.Timestamp) -> "Timeline":
        return replace(self, last=stamp.to_datetime64())

    def stamps(self, n_past: int, n_future: int = 0) -> pd.DatetimeIndex:
        """The `n_past` timestamps that end with the last one, and `n_future` more."""
        last = pd.Timestamp(self.last)
        if self.zone:
            last = last.tz_localize("UTC").tz_convert(self.zone)
        offset = _offset(self.step, self.day)
        if not self.open_times:
            return _even_stamps(last, offset, n_past, n_future)
        spare = 2
        while True:
            every = replace(self, open_times=None).stamps(spare * n_past, spare * n_future)
            are_open = every[self.open_times.hold(every)]
            n_before = int(are_open.searchsorted(last, "right"))
            if n_before >= n_past and len(are_open) - n_before >= n_future:
                return are_open[n_before - n_past : n_before + n_future]
            spare *= 2


def _even_stamps(
    last: pd.Timestamp, offset: pd.DateOffset, n_past: int, n_future: int
) -> pd.DatetimeIndex:
    is_by_clock = isinstance(offset, pd.offsets.Day) or not isinstance(offset, pd.offsets.Tick)
    if last.tz and is_by_clock:  # a day has 23 or 25 hours when the clocks change
        local = _even_stamps(last.tz_localize(None), offset, n_past, n_future)
        earlier = np.ones(len(local), bool)
        return local.tz_localize(last.tz, ambiguous=earlier, nonexistent="shift_forward")
    return pd.date_range(last - (n_past - 1) * offset, periods=n_past + n_future, freq=offset)


def find_timeline(
    index: pd.DatetimeIndex,
    has_value: np.ndarray,
    fitted: Timeline | None,
    until: pd.Timestamp | None,
) -> tuple[Timeline, pd.DatetimeIndex]:
    """The coarsest step whose grid holds every timestamp, and the open times of that grid.

    Closures are learned from the times before `until`.
    """
    steps = [fitted.step] if fitted else _likely_steps(index)
    timelines = {}
    grids = {}
    for step in steps:
        day = int(index.day.max()) if isinstance(step, int) else None
        if fitted and fitted.day and day and index.is_month_end.all():
            day = max(day, fitted.day)
        offset = _offset(step, day)
        if index[0] + offset * (MOSTLY_CLOSED * len(index)) < index[-1] and not fitted:
            continue
        grid = pd.date_range(index[0], index[-1], freq=offset)
        if not index.isin(grid).all():
            grids[step] = grid
            continue
        past = grid if until is None else grid[grid < until]
        open_times = fitted.open_times if fitted else find_open_times(past, index[has_value])
        if open_times:
            grid = grid[open_times.hold(grid)]
        if len(grid) <= SPARSEST_GRID * len(index) or fitted:
            last = grid[-1] if len(grid) else index[-1]
            timeline = Timeline(last.to_datetime64(), step, _zone_name(last), day, open_times)
            timelines[step] = timeline, grid
    if timelines:
        return min(timelines.values(), key=lambda found: len(found[1]))
    step = next(iter(grids), steps[0])
    cause = f"{index[~index.isin(grids[step])][0]} is off it" if grids else "most steps are empty"
    raise ValueError(
        f"y's timestamps do not follow {'the fitted' if fitted else 'an even'} step: with a step "
        f"of {_offset(step).freqstr}, {cause}. Resample the series, or pass the bare values."
    )


def _likely_steps(index: pd.DatetimeIndex) -> list[Step]:
    if len(index) < 3:
        raise ValueError(f"y has {len(index)} timestamps, too few to tell the step between them.")
    if whole := _inferred_step(index):
        return [whole]
    usual = pd.Series(index[1:] - index[:-1]).mode()[0]
    days = usual / pd.Timedelta(days=1)
    steps: list[Step] = [pd.tseries.frequencies.to_offset(usual).freqstr]
    if round(days):
        steps += [f"{round(days)}D", "B"]
    if 1 < days < 6:  # such as Mondays, Wednesdays and Fridays
        steps.append("D")
    starts = np.linspace(0, len(index) - 3, 20, dtype=int)
    local = [step for start in starts if (step := _inferred_step(index[start : start + 4]))]
    # Calendar months go first, because on a short series equal days may fit as well.
    ordered = [*local, round(days / 30.44), *steps] if days >= 28 else [*steps, *local]
    return list(dict.fromkeys(ordered))


def _inferred_step(index: pd.DatetimeIndex) -> str | None:
    step = pd.DatetimeIndex(index, freq="infer").freqstr
    # pandas takes any eight hours a day for its business hours, which begin at nine.
    return None if step and step.endswith("bh") else step


def _offset(step: Step, day: int | None = None) -> pd.DateOffset:
    if isinstance(step, int):
        return pd.DateOffset(months=step, day=day) if day else pd.DateOffset(months=step)
    return pd.tseries.frequencies.to_offset(step)


def _zone_name(stamp: pd.Timestamp) -> str | None:
    if stamp.tz is None:
        return None
    with suppress(LookupError, ValueError):
        stamp.tz_convert(str(stamp.tz))
        return str(stamp.tz)
    return stamp.strftime("%z")  # a zone with no name that pandas reads
