"""The kernels of time that the linear part mixes: noise, drift, trends, swings and seasons.

Each is given as the autocovariance of the series' changes from step to step. So no level has to
be estimated, and a random walk is as easy as the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# A part is a shape, and the natural logarithm of its variance before any data are seen.
SEASON_SHAPES = {0.0: -2.5, 0.5: -3.0, 1.5: -0.5}  # by smoothness; 0 gives each slot its own value
SEASON_LIVES = {1000: 0.0, 10: -0.7, 1.5: -4.0, 0.5: -4.0}  # by the seasons that a shape lasts
SWINGS = {2: -3.0, 8: -3.0, 48: -3.0}  # by their length in steps


class Parts(NamedTuple):
    covariances: np.ndarray  # (parts, lags)
    log_variances: np.ndarray  # (parts,)


def time_kernels(n_lags: int, periods: Sequence[int]) -> Parts:
    lag = np.abs(np.arange(-1.0, n_lags + 1))
    parts = [
        (1.0 * (lag == 0), 0.0),  # noise
        (-lag / 2, -3.0),  # a random walk
        (-(lag**2) / 2, -5.5),  # a steady drift
        (-12 * lag - 144 * np.exp(-lag / 12), -7.0),  # a slope that fades in 12 steps
        (np.exp(-lag / 3), -2.0),
        (np.exp(-lag / 24), -2.0),
    ]
    for length, prior in SWINGS.items():
        parts.append(((1 + lag / length) * np.exp(-lag / length), prior))
    for period in periods:
        for smoothness, shape_prior in SEASON_SHAPES.items():
            shape = _periodic(lag, period, smoothness)
            for life, life_prior in SEASON_LIVES.items():
                parts.append((shape * np.exp(-lag / (period * life)), shape_prior + life_prior))
    levels = np.array([covariance for covariance, _ in parts])
    changes = 2 * levels[:, 1:-1] - levels[:, 2:] - levels[:, :-2]
    return Parts(changes, np.array([prior for _, prior in parts]))


def _periodic(lag: np.ndarray, period: int, smoothness: float) -> np.ndarray:
    if not smoothness:
        return 1.0 * (lag % period == 0)
    return np.exp(-2 * (np.sin(np.pi * lag / period) / smoothness) ** 2)
