"""Turns a series into a table, with one row for each origin of a forecast.

A kernel cannot extrapolate, so a row holds changes from the origin's value. Its targets are changes
too, or the errors of the linear part.

The level itself is one more column, held within the range that the first split
trained on: a level that drifts away then stays put, in validation just as it will in use.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.forecasting.cycles import calendar_columns
from jaxwolf.forecasting.history import History, interpolated
from jaxwolf.tuning.point import Point

CALMEST = 0.1  # of the usual volatility: a flat stretch must not make the next change look huge
SIDE_WEIGHT = 0.25  # of a level or a calendar column, where all the target's lags weigh 1


class Rows(NamedTuple):
    X: np.ndarray
    anchor: np.ndarray  # (rows, horizon): a forecast is anchor + unit × the model's output
    unit: np.ndarray  # (rows, 1)
    linear: np.ndarray  # (rows, horizon): the linear part's forecasts


class Columns(NamedTuple):
    """What tuning must know of each column of a table of windows."""

    age: Numeric  # steps before the origin
    reach: Numeric  # the longest window of its series
    weight: Numeric  # in the squared distance, shared among the lags of its series
    group: Numeric  # columns of one group share a width

    @property
    def n_groups(self) -> int:
        return int(self.group.max()) + 1

    def sigma(self, point: Point, xp: ModuleType = np) -> Numeric:
        """Each column's width. It is infinite outside the window, so that the column drops out."""
        window = window_at(point, xp)
        sharing = xp.maximum(1, xp.minimum(self.reach, window) - 1)
        sigma = 10 ** (point.log_sigma + point.offsets[self.group]) * xp.sqrt(sharing / self.weight)
        return xp.where(self.age < window, sigma, xp.inf)


def window_at(point: Point, xp: ModuleType = np) -> Scalar:
    return xp.round(10 ** point.settings["window"])


@dataclass(eq=False)
class Windows:
    length: int  # the values that a row is made of, the origin's included
    input_length: int  # the same for the other inputs
    span: int  # the values that volatility is measured on
    relative: bool  # whether changes are in units of that volatility
    volatility: float  # the usual one
    limits: np.ndarray  # (2, series)
    cycles: list[str]
    corrects_linear: bool = False  # whether the anchor is the linear part, or the last value

    @classmethod
    def learn(
        cls, early: Sequence[np.ndarray], span: int, input_length: int, cycles: list[str]
    ) -> "Windows":
        """From each series' values before all validation. Their usual change is 1."""
        limits = pd.DataFrame(np.concatenate(early)).agg(["min", "max"]).fillna(0).to_numpy()
        return cls(span, input_length, span, False, 1.0, limits, cycles)

    def correcting(self, corrects_linear: bool) -> "Windows":
        return replace(self, corrects_linear=corrects_linear, relative=corrects_linear)

    def rows(self, history: History, origins: np.ndarray, linear: np.ndarray) -> Rows:
        """A row depends on nothing after its origin, provided that the origin's y is not missing
        or is the last: only then does interpolation stay behind it."""
        y = interpolated(history.y)
        others = history.values[:, 1:]
        if np.isnan(others).any():
            others = pd.DataFrame(others).ffill().to_numpy()
        filled = np.c_[y, np.where(np.isnan(others), self.limits[:, 1:].mean(axis=0), others)]
        unit = self._units(y, origins)[:, None]
        changes = [
            _recent(series, origins, length)[:, 1:] - series[origins, None]
            for series, length in zip(filled.T, self._lengths, strict=True)
        ]
        changes[0] /= unit
        calendar = calendar_columns(history.index[origins], self.cycles)
        X = np.hstack([*changes, filled[origins].clip(*self.limits), calendar])
        anchor = linear if self.corrects_linear else np.broadcast_to(y[origins, None], linear.shape)
        return Rows(X, anchor, unit, linear)

    def columns(self) -> Columns:
        """The target's lags share a width in each octave of age, and another input's all do."""
        n_series, n_cycles = len(self._lengths), len(self.cycles)
        share = np.r_[1, np.full(n_series - 1, SIDE_WEIGHT / max(1, n_series - 1))]
        ages = np.concatenate([np.arange(1, length) for length in self._lengths])
        owners = np.repeat(np.arange(n_series), np.array(self._lengths) - 1)
        lag_groups = np.where(owners == 0, -1 - np.ceil(np.log2(ages)), owners)
        side_groups = n_series + np.r_[:n_series, n_series + np.arange(n_cycles).repeat(2)]
        return Columns(
            age=np.r_[ages, np.zeros(len(side_groups))],
            reach=np.r_[np.array(self._lengths)[owners], np.ones(len(side_groups))],
            weight=np.r_[share[owners], SIDE_WEIGHT * share, np.full(2 * n_cycles, SIDE_WEIGHT)],
            group=np.unique(np.r_[lag_groups, side_groups], return_inverse=True)[1],
        )

    @property
    def _lengths(self) -> list[int]:
        return [self.length] + [min(self.length, self.input_length)] * (self.limits.shape[1] - 1)

    def _units(self, y: np.ndarray, origins: np.ndarray) -> np.ndarray:
        if not self.relative:
            return np.full(len(origins), self.volatility)
        moves = pd.Series(y).diff().abs().rolling(max(1, self.span - 1), min_periods=1).mean()
        return np.hypot(
            moves.fillna(self.volatility).iloc[origins], CALMEST * self.volatility
        ).values


def _recent(series: np.ndarray, origins: np.ndarray, length: int) -> np.ndarray:
    """(origins, length), the newest first. A short series repeats its first value."""
    padded = np.pad(series, (length - 1, 0), mode="edge")
    return sliding_window_view(padded, length)[origins, ::-1]
