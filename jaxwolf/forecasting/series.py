"""Puts a user's series on an even grid of steps, on which a gap is a run of NaN."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

Step = str | int  # a pandas frequency, or a number of months, for which pandas has no name
RARE_REPEATS = 0.01  # of the rows; a change of clocks repeats an hour a year
SPARSEST_GRID = 3  # steps for each row


@dataclass(eq=False)
class Timeline:
    """Evenly spaced timestamps, in plain values that a model file can hold."""

    last: Any  # numpy.datetime64, in UTC if there is a zone
    step: Step
    zone: str | None
    name: Any
    day: int | None = None  # of the month, for a step of months. February may not have it

    @classmethod
    def ending(cls, index: pd.DatetimeIndex, step: Step) -> "Timeline":
        return cls(
            index[-1].to_datetime64(), step, _zone_name(index[-1]), index.name, _day_of(index, step)
        )

    def stamps(self, n_past: int, n_future: int = 0) -> pd.DatetimeIndex:
        """The `n_past` timestamps that end with the last one, and `n_future` more."""
        last = pd.Timestamp(self.last)
        offset = _offset(self.step, self.day)
        if self.zone:
            last = last.tz_localize("UTC").tz_convert(self.zone)
        first = last - (n_past - 1) * offset
        return pd.date_range(first, periods=n_past + n_future, freq=offset, name=self.name)


@dataclass(eq=False)
class History:
    """A checked series: the target in column 0, then the other inputs."""

    values: np.ndarray
    timeline: Timeline | None
    name: Any
    inputs: list[Any]  # the names of X's columns, or their numbers

    def __len__(self) -> int:
        return len(self.values)

    @property
    def y(self) -> np.ndarray:
        return self.values[:, 0]

    @property
    def index(self) -> pd.Index:
        return self.timeline.stamps(len(self)) if self.timeline else pd.RangeIndex(len(self))

    def head(self, size: int) -> "History":
        timeline = self.timeline and Timeline.ending(self.index[:size], self.timeline.step)
        return replace(self, values=self.values[:size], timeline=timeline)

    def like(self, fitted: "History") -> "History":
        """With the inputs of the fitted series in their order, and on its clock."""
        named = all(isinstance(name, str) for name in self.inputs + fitted.inputs)
        if len(self.inputs) != len(fitted.inputs) or (named and {*self.inputs} != {*fitted.inputs}):
            raise ValueError(
                f"X must have the columns that it had in fit, {fitted.inputs}; got {self.inputs}."
            )
        order = [*map(self.inputs.index, fitted.inputs)] if named else range(len(self.inputs))
        timeline = self.timeline
        if timeline and fitted.timeline:
            if bool(timeline.zone) != bool(fitted.timeline.zone):
                raise ValueError("y must have a time zone if, and only if, it had one in fit.")
            timeline = replace(timeline, zone=fitted.timeline.zone)
        return replace(self, values=self.values[:, [0, *(1 + i for i in order)]], timeline=timeline)


def read_history(y: Any, X: Any = None, step: Step | None = None) -> History:
    """Sort the rows and spread them over their steps. `step` is inferred unless it is given."""
    target = _numbers(y, "y")
    if target.shape[1] != 1:
        raise ValueError(
            f"y must be one series; got {target.shape[1]} columns. Pass the others as X."
        )
    name = y.name if isinstance(y, pd.Series) else None
    index = target.index
    if index.dtype.kind in "iu" and index.name is None and not index.is_monotonic_increasing:
        raise ValueError(
            "y's index has numbers out of order, which may be steps or the row labels that a sort "
            "left behind. If they are steps, call sort_index(); if not, reset_index(drop=True)."
        )
    table, inputs = _in_order(target, "y"), []
    if X is not None:
        others = _aligned(_numbers(X, "X"), target, isinstance(X, pd.Series | pd.DataFrame))
        table, inputs = pd.concat([table, others.reindex(table.index)], axis=1), [*others]
    timeline = None
    if isinstance(table.index, pd.DatetimeIndex):
        step, grid = _even_stamps(table.index, step)
        timeline = Timeline.ending(grid.rename(table.index.name), step)
    else:
        grid = _even_numbers(table.index)
    return History(table.reindex(grid).to_numpy(), timeline, name, inputs)


def time_index(given: Any, role: str = "y") -> pd.Index:
    """Each row's timestamp or step number."""
    if not isinstance(given, pd.Series | pd.DataFrame):
        return pd.RangeIndex(len(given))
    index = given.index
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    elif index.inferred_type in ("date", "datetime"):
        index = pd.DatetimeIndex(index)
    if not (isinstance(index, pd.DatetimeIndex) or index.dtype.kind in "iu"):
        raise ValueError(
            f"The index of {role} must hold timestamps or step numbers; got {index.inferred_type} "
            "values. Convert it with pandas.to_datetime, or pass the bare values."
        )
    if index.hasnans:
        raise ValueError(f"{index.isna().sum()} rows of {role} have no timestamp.")
    return index


def _numbers(given: Any, role: str) -> pd.DataFrame:
    if np.ndim(given) not in (1, 2) or not len(given):
        raise ValueError(f"{role} must have one row for each step; got shape {np.shape(given)}.")
    labelled = isinstance(given, pd.Series | pd.DataFrame)
    table = pd.DataFrame(given if labelled else np.asarray(given))
    if times := [name for name, dtype in table.dtypes.items() if dtype.kind in "Mm"]:
        raise ValueError(f"{role} holds times in column {times[0]!r}. They belong in the index.")
    try:
        values = table.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{role} must hold only numbers: {error}.") from error
    if np.isinf(values).any():
        raise ValueError(f"{role} holds infinite values. Mark a missing value with NaN.")
    return pd.DataFrame(values, time_index(given, role), table.columns)


def _in_order(table: pd.DataFrame, role: str) -> pd.DataFrame:
    if table.index.is_unique:
        return table.sort_index()
    stamps = table.groupby(level=0)
    clashes = (stamps.max() > stamps.min()).any(axis=1)
    if clashes.any():
        found = f"{role} has different values at {clashes.sum()} repeated timestamps"
        found += f", first at {clashes.idxmax()}."
        if clashes.sum() > max(1, RARE_REPEATS * len(table)):
            raise ValueError(f"{found} Select one series, or combine them with groupby(level=0).")
        warnings.warn(f"{found} They were averaged.", stacklevel=2)
    return stamps.mean()


def _aligned(others: pd.DataFrame, target: pd.DataFrame, labelled: bool) -> pd.DataFrame:
    """X by its own index where that is of the same kind as y's, and otherwise row by row."""
    dated = [isinstance(table.index, pd.DatetimeIndex) for table in (others, target)]
    if not labelled or dated[0] != dated[1]:
        if len(others) != len(target):
            raise ValueError(f"X has {len(others)} rows, and y has {len(target)}.")
        others = others.set_axis(target.index)
    if not (covered := target.index.isin(others.index)).all():
        raise ValueError(
            f"X has no row for {(~covered).sum()} of y's steps, first {target.index[~covered][0]}. "
            "Give them the same index, with NaN for a missing value."
        )
    return _in_order(others, "X")


def _even_numbers(index: pd.Index) -> pd.Index:
    grid = pd.RangeIndex(index[0], index[-1] + 1, int(np.gcd.reduce(np.diff(index))) or 1)
    if len(grid) > SPARSEST_GRID * len(index):
        raise ValueError(
            f"y's index counts {len(grid):,} steps, and only {len(index):,} have a row. If its "
            "rows are consecutive steps, pass the bare values."
        )
    return grid


def _even_stamps(index: pd.DatetimeIndex, fitted: Step | None) -> tuple[Step, pd.DatetimeIndex]:
    """The coarsest step whose grid holds every timestamp, and that grid."""
    steps, grids = _likely_steps(index) if fitted is None else [fitted], {}
    for step in steps:
        offset = _offset(step, _day_of(index, step))
        if index[0] + offset * (SPARSEST_GRID * len(index)) >= index[-1]:
            grids[step] = pd.date_range(index[0], index[-1], freq=offset)
    if fitting := [step for step, grid in grids.items() if index.isin(grid).all()]:
        best = min(fitting, key=lambda step: len(grids[step]))
        return best, grids[best]
    step = next(iter(grids), steps[0])
    cause = f"{index[~index.isin(grids[step])][0]} is off it" if grids else "most steps are empty"
    raise ValueError(
        f"y's timestamps do not follow {'an even' if fitted is None else 'the fitted'} step: with "
        f"a step of {_offset(step).freqstr}, {cause}. Resample the series, or pass the bare values."
    )


def _likely_steps(index: pd.DatetimeIndex) -> list[Step]:
    if len(index) < 3:
        raise ValueError(f"y has {len(index)} timestamps, too few to tell the step between them.")
    if whole := _inferred_step(index):
        return [whole]
    usual = pd.Series(index[1:] - index[:-1]).mode()[0]
    days = usual / pd.Timedelta(days=1)
    steps: list[Any] = [pd.tseries.frequencies.to_offset(usual).freqstr]
    steps += [f"{round(days)}D", "B"] if round(days) else []
    starts = np.linspace(0, len(index) - 3, 20, dtype=int)
    steps += filter(None, (_inferred_step(index[start : start + 4]) for start in starts))
    if days >= 28:  # calendar months go first: on a short series, equal days may fit as well
        steps = [*steps[3:], round(days / 30.44), *steps[:3]]
    return list(dict.fromkeys(steps))


def _inferred_step(index: pd.DatetimeIndex) -> str | None:
    return pd.DatetimeIndex(index, freq="infer").freqstr


def _day_of(index: pd.DatetimeIndex, step: Step) -> int | None:
    return int(index.day.max()) if isinstance(step, int) else None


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
