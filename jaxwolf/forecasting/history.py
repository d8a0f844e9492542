"""A checked series on an even grid of steps, on which a gap is a run of NaN."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from jaxwolf.forecasting.timeline import Timeline


@dataclass(eq=False)
class History:
    values: np.ndarray  # (steps, series): the target, then the other observed inputs
    timeline: Timeline | None
    first_number: int  # without a timeline, the steps are numbered
    stride: int
    name: Hashable
    time_name: Hashable
    inputs: list[Hashable]  # the names of X's columns, or their numbers
    known: pd.DataFrame | None = None  # a row for each step, and perhaps for some more
    # Each step at which a far-off new level has become certain, and an earlier one to compare with.
    jumps: tuple[tuple[int, int], ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def y(self) -> np.ndarray:
        return self.values[:, 0]

    @cached_property
    def index(self) -> pd.Index:
        return self.index_with(0)

    def index_with(self, n_future: int) -> pd.Index:
        """The labels of the steps, and of `n_future` more."""
        if self.timeline:
            return self.timeline.stamps(len(self), n_future).rename(self.time_name)
        end = self.first_number + self.stride * (len(self) + n_future)
        return pd.RangeIndex(self.first_number, end, self.stride, name=self.time_name)

    @property
    def times(self) -> np.ndarray:
        """Numbers that put the steps of several series in one order."""
        return np.asarray(self.index.as_unit("us").asi8 if self.timeline else self.index)

    def head(self, size: int) -> "History":
        timeline = self.timeline and self.timeline.ending_at(self.index[size - 1])
        known = None if self.known is None else self.known[:size]
        return replace(self, values=self.values[:size], timeline=timeline, known=known)

    def is_like(self, other: "History") -> bool:
        """Whether both hold the same observations, gaps aside."""
        one, two = (each.values[~np.isnan(each.y)] for each in (self, other))
        if not np.array_equal(one, two, equal_nan=True):
            return False
        if self.known is None or other.known is None:
            return self.known is other.known
        return self.known[: len(self)].equals(other.known[: len(other)])

    def levels(self, y: np.ndarray) -> np.ndarray:
        """For each step, the sum of the jumps so far. `y` is this series on some scale."""
        levels = np.zeros(len(y))
        for step, earlier in self.jumps:
            levels[step:] = y[step] - (y[earlier] - levels[earlier])
        return levels

    def with_y(self, y: np.ndarray) -> "History":
        return replace(self, values=np.c_[y, self.values[:, 1:]])


# Each series by its label. A series that stands alone has the label None.
type Panel = dict[Hashable, History]


def longest(panel: Panel) -> History:
    return max(panel.values(), key=len)


def interpolated(y: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(y))
    return np.interp(np.arange(len(y)), known, y[known])


def filled(y: np.ndarray, season: int) -> np.ndarray:
    """A gap takes the shape of the season before it, moved to meet its two ends."""
    if not np.isnan(y).any():
        return y
    before = pd.Series(y).groupby(np.arange(len(y)) % season).ffill().shift(season).to_numpy()
    changes = y - before
    if season == 1 or np.isnan(changes).all():
        return interpolated(y)
    guesses = np.where(np.isnan(y), before + interpolated(changes), y)
    # Only a gap whose next value has a season before it, so that nothing later decides it.
    can_meet = pd.Series(np.where(np.isnan(y), np.nan, np.isfinite(changes))).bfill() != 0
    return np.where(can_meet & np.isfinite(guesses), guesses, interpolated(y))


def following(y: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """(origins, horizon), with NaN past the end."""
    padded = np.r_[y, np.full(horizon, np.nan)]
    return padded[origins[:, None] + np.arange(1, horizon + 1)]
