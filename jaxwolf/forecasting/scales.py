"""Puts each series on a scale of its own, which may be logarithmic."""

from typing import NamedTuple

import numpy as np

from jaxwolf.forecasting.history import interpolated

LOG_FLOOR = 0.5  # of the least value seen
MOST_GROWTH = 50.0  # in natural logarithms, so that an absurd bound stays finite


class Scale(NamedTuple):
    """(y - centre) / unit, or the same of log y. Below `floor` the logarithm goes on as a
    straight line, so that a later value of 0 has a place too."""

    centre: float = 0.0
    unit: float = 1.0
    floor: float | None = None

    @classmethod
    def learn(cls, y: np.ndarray, is_logarithmic: bool) -> "Scale":
        """The usual change from step to step becomes 1."""
        floor = None
        if is_logarithmic:
            floor = LOG_FLOOR * float(np.nanmin(y[y > 0], initial=np.nanmax(np.abs(y)) or 1))
        values = interpolated(cls(floor=floor).apply(y))
        usual = np.abs(np.diff(values)).sum() / max(1, len(values) - 1)
        centre = float(np.median(values))
        return cls(centre, float(usual or abs(centre) or 1), floor)

    def apply(self, y: np.ndarray) -> np.ndarray:
        if self.floor:
            ratio = y / self.floor
            y = np.log(np.maximum(ratio, 1)) + np.minimum(ratio - 1, 0)
        return (y - self.centre) / self.unit

    def undo(self, z: np.ndarray) -> np.ndarray:
        y = self.centre + self.unit * z
        if self.floor:
            return self.floor * (np.exp(y.clip(0, self.centre + MOST_GROWTH)) + np.minimum(y, 0))
        return y

    def log_stretch(self, y: np.ndarray) -> float:
        """The mean logarithm of how much of y one unit is."""
        return float(np.log(self.unit) + (np.nanmean(np.log(y)) if self.floor else 0))
