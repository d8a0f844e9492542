"""A point of the search, and how it gives each column its width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple, Protocol

import numpy as np
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.lssvm.kernels import Kernel, Params

MAX_OFFSET = 2.5  # log10, between a column's width and the common one


class Point(NamedTuple):
    log_C: Scalar
    log_sigma: Scalar  # the common width
    settings: Mapping[str, Scalar]  # such as a polynomial's degree, or a forecaster's window
    offsets: Numeric  # log10, from the common width; none if all columns share it

    @classmethod
    def from_vector(cls, vector: Numeric, setting_names: Sequence[str]) -> "Point":
        settings = {name: vector[2 + place] for place, name in enumerate(setting_names)}
        return cls(vector[0], vector[1], settings, vector[2 + len(settings) :])

    @property
    def common(self) -> np.ndarray:
        """The coordinates that the box has sides for."""
        return np.array([self.log_C, self.log_sigma, *self.settings.values()], float)

    @property
    def vector(self) -> np.ndarray:
        return np.r_[self.common, self.offsets]

    def params(self, kernel: Kernel, widths: "Widths", xp: ModuleType = np) -> Params:
        own = {name: self.settings[name] for name in kernel.tuned}
        return Params(10**self.log_C, widths.sigma(self, xp), kernel.with_settings(own))


class Widths(Protocol):
    """A pytree that turns a point into widths. `xp` is NumPy, or JAX's version of it."""

    def sigma(self, point: Point, xp: ModuleType) -> Scalar: ...


@register_dataclass
@dataclass(frozen=True)
class FeatureWidths:
    """Each feature takes the offset of its leader: itself, or the first column of its category."""

    limits: Numeric  # log10, which no width passes
    leaders: Numeric

    def sigma(self, point: Point, xp: ModuleType) -> Scalar:
        if not len(point.offsets):
            return 10**point.log_sigma
        low, high = self.limits
        widths = point.log_sigma + point.offsets[self.leaders]
        # Unlike `clip`, this keeps the whole gradient on a wall.
        return 10 ** xp.where(widths < low, low, xp.where(widths > high, high, widths))


class WidthPrior(NamedTuple):
    """Pulls the offsets to 0, because free widths overfit a few hundred rows."""

    deviation: Scalar
    knee: Scalar  # beyond this the pull stops growing, so that a feature can drop out

    def penalty(self, offsets: Numeric) -> Numeric:
        bends = (1 + (offsets / self.knee) ** 2) ** 0.5 - 1
        return (self.knee / self.deviation) ** 2 * bends.sum()


def feature_prior(n_rows: int) -> WidthPrior:
    """Few rows need it tighter than Bayes would have it."""
    deviation = np.clip(0.1 * (n_rows / 150) ** (1 / 3), 0.1, 0.25)
    return WidthPrior(float(deviation), knee=0.3)
