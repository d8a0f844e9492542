"""Times at which a series always has the same value, as solar power is 0 at night."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxwolf.forecasting.history import following

FEWEST_REPEATS, ENOUGH_REPEATS = 4, 10  # cycles in a row
RELIABLE = 0.98


def steady_periods(series: Sequence[np.ndarray], periods: Sequence[int]) -> list[int]:
    """The periods whose steady values have nearly always held."""
    reliable = []
    for period in (period for period in periods if period > 1):
        n_held = n_steady = 0
        for y in series:
            expected = steady_values(y, np.arange(len(y) - 1), 1, [period])[:, 0]
            n_held += int((expected == y[1:]).sum())
            n_steady += int(np.isfinite(expected + y[1:]).sum())
        if n_steady and n_held >= RELIABLE * n_steady:
            reliable.append(period)
    return reliable


def steady_values(
    y: np.ndarray, origins: np.ndarray, horizon: int, periods: Sequence[int]
) -> np.ndarray:
    """(origins, horizon): the value that a step has had in all the last cycles, or NaN."""
    values = np.full((len(origins), horizon), np.nan)
    for period in periods:
        found = last_cycle(_repeated(y, period), origins, horizon, period)
        found[~_keeps_moving(y, origins, period)] = np.nan
        values = np.where(np.isnan(values), found, values)
    return values


def last_cycle(values: np.ndarray, origins: np.ndarray, horizon: int, period: int) -> np.ndarray:
    """(origins, horizon): for each step ahead, the latest value at its place in the cycle."""
    padded = np.r_[np.full(period, np.nan), values]
    return following(padded, origins, min(period, horizon))[:, np.arange(horizon) % period]


def by_cycle(values: np.ndarray, period: int) -> pd.DataFrame:
    """A row for each cycle, and a column for each place in it."""
    padded = np.r_[values, np.full(-len(values) % period, np.nan)]
    return pd.DataFrame(padded.reshape(-1, period))


def _repeated(y: np.ndarray, period: int) -> np.ndarray:
    recent = by_cycle(y, period).rolling(ENOUGH_REPEATS, min_periods=FEWEST_REPEATS)
    highest = recent.max()
    return highest.where(highest == recent.min()).to_numpy().ravel()[: len(y)]


def _keeps_moving(y: np.ndarray, origins: np.ndarray, period: int) -> np.ndarray:
    """A series that lay flat all day says nothing about its hours."""
    n_moves = np.r_[0, np.cumsum(np.abs(np.diff(y)) > 0)]
    edges = origins[:, None] - period * np.arange(FEWEST_REPEATS)
    n_active = (np.diff(n_moves[edges.clip(0)], axis=1) < 0).sum(axis=1)
    return n_active >= 2
