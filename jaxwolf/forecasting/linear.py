"""The linear part of a forecast: the best linear guess of the next changes from the last ones.

It is an LS-SVM whose only input is time, with a mix of the kernels in `covariances.py`. That has
few numbers to learn, so it works on a short series, and it carries trends and seasons on.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular, toeplitz
from scipy.signal import correlate

JITTER = 1e-9  # of the variance


@dataclass(eq=False)
class LinearPart:
    autocovariance: np.ndarray  # of the changes, for memory + horizon lags
    horizon: int

    @classmethod
    def random_walk(cls, horizon: int) -> "LinearPart":
        """Its forecast is the last value."""
        return cls(np.eye(1, horizon)[0], horizon)

    @property
    def memory(self) -> int:
        """The most changes that a forecast reads."""
        return len(self.autocovariance) - self.horizon

    def forecasts(self, y: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """(origins, horizon), each from the values up to its origin."""
        return y[origins, None] + self._changes(np.diff(y), origins, self.horizon).cumsum(axis=1)

    def surprises(self, y: np.ndarray) -> np.ndarray:
        """Each value's error one step ahead, over its deviation. The first has none."""
        changes = np.diff(y)
        origins = np.arange(len(changes))
        errors = changes - self._changes(changes, origins, 1)[:, 0]
        return np.r_[np.nan, errors / self._factor.diagonal()[origins.clip(max=self.memory)]]

    def deviations(self, origins: np.ndarray) -> np.ndarray:
        """(origins, horizon): the errors' standard deviation, if a surprise's is 1."""
        n_seen, place = np.unique(origins.clip(max=self.memory), return_inverse=True)
        blocks = (self._factor[n : n + self.horizon, n : n + self.horizon] for n in n_seen)
        return np.array([np.linalg.norm(block.cumsum(axis=0), axis=1) for block in blocks])[place]

    @cached_property
    def _factor(self) -> np.ndarray:
        """Changes are this matrix times independent surprises."""
        return cholesky(covariance_matrix(self.autocovariance), lower=True)

    def _changes(self, changes: np.ndarray, origins: np.ndarray, n_steps: int) -> np.ndarray:
        memory = self.memory
        factor = self._factor
        expected = np.zeros((len(origins), n_steps))
        if (is_early := (origins > 0) & (origins < memory)).any():
            early = origins[is_early, None]
            n_seen = int(early.max())
            surprises = solve_triangular(factor[:n_seen, :n_seen], changes[:n_seen], lower=True)
            explained = np.cumsum(factor[:, :n_seen] * surprises, axis=1)
            expected[is_early] = explained[early + np.arange(n_steps), early - 1]
        if memory and (is_late := origins >= memory).any():
            ahead = factor[memory : memory + n_steps, :memory]
            filters = solve_triangular(factor[:memory, :memory], ahead.T, lower=True, trans="T")
            late = origins[is_late]
            stretch = changes[late.min() - memory : late.max()]
            sums = [correlate(stretch, own, "valid", method="direct") for own in filters.T]
            expected[is_late] = np.transpose(sums)[late - late.min()]
        return expected


def covariance_matrix(autocovariance: np.ndarray) -> np.ndarray:
    matrix = toeplitz(autocovariance)
    matrix.flat[:: len(matrix) + 1] *= 1 + JITTER
    return matrix
