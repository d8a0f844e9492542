"""Predictions for rows that the predicting model had not seen."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

HEAVIEST = 3  # times the median weight


@dataclass(eq=False)
class HeldOut:
    truth: Float[np.ndarray, "rows targets"]
    predicted: Float[np.ndarray, "rows targets"]
    w: Float[np.ndarray, " rows"]

    @property
    def count(self) -> float:
        """Weights are frequencies, but small ones do not make rows fewer."""
        return float(max(self.w.sum(), np.count_nonzero(self.w)))


def tempered(w: np.ndarray) -> np.ndarray:
    """A few heavy rows would decide a quantile alone, and tuning has fitted those most closely."""
    capped = np.minimum(w, HEAVIEST * np.median(w))
    return capped / capped.mean() * np.clip(capped.mean(), 1, HEAVIEST)
