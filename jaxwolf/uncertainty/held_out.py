"""Predictions for rows that the predicting model had not seen."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from jaxwolf.arrays import Indices

HEAVIEST = 2  # times the median weight


@dataclass(eq=False)
class HeldOut:
    truth: Float[np.ndarray, "rows targets"]
    predicted: Float[np.ndarray, "rows targets"]
    w: Float[np.ndarray, " rows"]

    @property
    def count(self) -> float:
        """Weights are frequencies, but small ones do not make rows fewer."""
        return float(max(self.w.sum(), np.count_nonzero(self.w)))


def quantile(values: np.ndarray, shares: float | np.ndarray, w: np.ndarray) -> np.ndarray:
    """Of each column. Where a share falls just between two rows, rounding must not choose."""
    return np.quantile(values, shares * (1 - 1e-9), axis=0, weights=w, method="inverted_cdf")


def tempered(w: np.ndarray, originals: Indices) -> tuple[np.ndarray, np.ndarray]:
    """Weights to calibrate with, and for each row their sum over it and its copies.

    A row and its copies are one observation, so those sums have a mean of 1. They are capped,
    because a few heavy rows would decide a quantile alone, and tuning has fitted those closely.
    """
    _, family = np.unique(originals, return_inverse=True)
    sums = np.bincount(family, w)
    capped = np.minimum(sums, HEAVIEST * np.median(sums))
    capped /= capped.mean()
    return w * (capped / sums)[family], capped[family]
