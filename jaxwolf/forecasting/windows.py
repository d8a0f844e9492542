"""Turns a series into a table, with one row for each origin of a forecast, and splits it in time.

A kernel cannot extrapolate, so a row holds changes from the origin's value, and its targets are
changes too. The level itself is one more column, held within the range that the first split
trained on: a level that drifts away then stays put, in validation just as it will in use.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.forecasting.cycles import calendar_columns
from jaxwolf.forecasting.series import History
from jaxwolf.lssvm.data import Splits
from jaxwolf.tuning.point import Point

FEWEST_TRAINING, FEWEST_TESTED = 8, 12  # rows of the first split, and of all the tests together
FIRST_TRAINING_SHARE = 0.4
MOST_MISSING_TARGETS, MOST_MISSING_LAGS = 0.25, 0.5  # shares of one row's
CALMEST = 0.1  # of the usual volatility: a flat stretch must not make the next change look huge
SIDE_WEIGHT = 0.25  # of a level or a calendar column, where all the target's lags weigh 1


class Rows(NamedTuple):
    X: np.ndarray
    anchor: np.ndarray  # (rows, 1): a forecast is anchor + unit × the model's output
    unit: np.ndarray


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

    @classmethod
    def learn(
        cls, history: History, n_early: int, span: int, input_length: int, cycles: list[str]
    ) -> "Windows":
        """`n_early` steps precede all validation."""
        limits = pd.DataFrame(history.values[:n_early]).agg(["min", "max"]).fillna(0).to_numpy()
        moves = np.abs(np.diff(interpolated(history.y)))
        volatility = float(moves[: n_early - 1].mean() or moves.mean() or 1)
        return cls(span, input_length, span, False, volatility, limits, cycles)

    def rows(self, history: History, origins: np.ndarray) -> Rows:
        """A row depends on nothing after its origin, provided that the origin's y is not missing
        or is the last: only then does interpolation stay behind it."""
        y = interpolated(history.y)
        others = pd.DataFrame(history.values[:, 1:]).ffill().to_numpy()
        filled = np.c_[y, np.where(np.isnan(others), self.limits[:, 1:].mean(axis=0), others)]
        unit = self._units(y, origins)[:, None]
        changes = [
            _recent(series, origins, length)[:, 1:] - series[origins, None]
            for series, length in zip(filled.T, self._lengths, strict=True)
        ]
        changes[0] /= unit
        calendar = calendar_columns(history.index[origins], self.cycles)
        X = np.hstack([*changes, filled[origins].clip(*self.limits), calendar])
        return Rows(X, y[origins, None], unit)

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


def interpolated(y: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(y))
    return np.interp(np.arange(len(y)), known, y[known])


def following(y: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """(origins, horizon)"""
    return sliding_window_view(y, horizon)[origins + 1]


def _recent(series: np.ndarray, origins: np.ndarray, length: int) -> np.ndarray:
    """(origins, length), the newest first."""
    return sliding_window_view(series, length)[origins - length + 1, ::-1]


def shortest_series(horizon: int, window: int) -> int:
    return window + 2 * (horizon - 1) + FEWEST_TRAINING + FEWEST_TESTED


def training_origins(y: np.ndarray, span: int, horizon: int) -> np.ndarray:
    """The origins that are observed, as are most of their window and of their targets."""
    origins = np.arange(span - 1, len(y) - horizon)
    missing = np.r_[0, np.isnan(y).cumsum()]
    behind = missing[origins + 1] - missing[origins + 1 - span]
    ahead = missing[origins + 1 + horizon] - missing[origins + 1]
    whole = (behind <= MOST_MISSING_LAGS * span) & (ahead <= MOST_MISSING_TARGETS * horizon)
    return origins[whole & ~np.isnan(y[origins])]


def forward_splits(y: np.ndarray, origins: np.ndarray, horizon: int, n_splits: int) -> Splits:
    """Consecutive blocks of rows, each tested after training on the rows whose targets were all
    known at its first origin. A missing target is known once the next value is observed."""
    observed = np.r_[np.flatnonzero(~np.isnan(y)), len(y)]
    known_at = observed[np.searchsorted(observed, origins + horizon)]
    earliest = len(origins)
    if len(origins) >= FEWEST_TRAINING:
        earliest = int(np.searchsorted(origins, known_at[FEWEST_TRAINING - 1]))
    if len(origins) - earliest < FEWEST_TESTED:
        raise ValueError(
            f"{np.isnan(y).sum():,} of y's {len(y):,} steps are missing, which leaves "
            f"{len(origins)} windows: too few to train and validate on. Resample it to a longer "
            "step, or lower the horizon or the window."
        )
    tested = np.arange(max(earliest, int(FIRST_TRAINING_SHARE * len(origins))), len(origins))
    blocks = np.array_split(tested, min(n_splits, len(tested)))
    return [(np.flatnonzero(known_at <= origins[block[0]]), block) for block in blocks]
