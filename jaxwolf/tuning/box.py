"""Where to search: a box that follows the data, and the limits that it may widen to."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from jaxwolf.lssvm.data import Data
from jaxwolf.lssvm.kernels import SETTING_BOUNDS, Kernel, dot_products, linear
from jaxwolf.options import check_choice

# log10 of C for rows of weight 1, and of sigma over the data's spread: (box, limits).
C_RANGE = (-1.0, 5.0), (-4.0, 10.0)
SIGMA_RANGE = (-1.2, 1.0), (-3.0, 3.5)
PRODUCT_SIGMA_RANGE = (-0.3, 1.2), (-1.0, 3.5)
EDGE = 0.01  # of the box's width
LOGARITHMIC = ("C", "sigma")
type Bounds = Mapping[str, tuple[float, float]]


class Box(NamedTuple):
    """Rows of (low, high) for log10 C, log10 sigma and the settings."""

    names: tuple[str, ...]
    sides: np.ndarray  # where the pack hunts
    limits: np.ndarray  # how far the polish may go
    apex: np.ndarray  # a moderate C and sigma, where the error's valleys meet
    hunted_only: tuple[str, ...] = ()  # whole numbers, which the polish leaves as they are

    @property
    def setting_names(self) -> tuple[str, ...]:
        return self.names[len(LOGARITHMIC) :]

    def edges(self, x: np.ndarray) -> np.ndarray:
        """Which sides `x` touches or has passed."""
        low, high = self.sides.T
        margin = EDGE * (high - low)
        return np.c_[x <= low + margin, x >= high - margin] & (margin > 0)[:, None]

    def widened(self, x: np.ndarray) -> "Box":
        """Each side that `x` has reached moves half the box's width beyond it, up to its limit."""
        beyond = x[:, None] + np.diff(self.sides) * [-0.5, 0.5]
        sides = np.where(self.edges(x), beyond, self.sides)
        return self._replace(sides=sides.clip(self.limits[:, :1], self.limits[:, 1:]))

    def in_natural_units(self) -> dict[str, tuple[float, float]]:
        return {
            name: tuple((10**side if name in LOGARITHMIC else side).tolist())
            for name, side in zip(self.names, self.sides, strict=True)
        }


def check_bounds(bounds: Bounds | None) -> dict[str, np.ndarray]:
    """A user's bounds, as (low, high) in search coordinates."""
    if bounds is not None and not isinstance(bounds, Mapping):
        raise ValueError(
            f"bounds must be a dict such as {{'C': (0.1, 1e4), 'sigma': (0.1, 10)}}; "
            f"got {bounds!r}."
        )
    checked = {}
    for name, pair in (bounds or {}).items():
        side = np.asarray(pair, float)
        positive = name in LOGARITHMIC
        ordered = side.shape == (2,) and np.isfinite(side).all() and side[0] <= side[1]
        if not ordered or (positive and side[0] <= 0):
            kind = "positive numbers (not logarithms)" if positive else "finite numbers"
            raise ValueError(f"bounds[{name!r}] must be {kind} with low <= high; got {pair!r}.")
        checked[name] = np.log10(side) if positive else side
    return checked


def default_box(data: Data, kernel: Kernel, given: Mapping[str, np.ndarray], widen: bool) -> Box:
    """Bounds that the user gave are also limits."""
    total = data.w.sum()
    log_spread = np.log10(data.spread())
    # C multiplies the weights, so it must make up for very large or very small ones.
    C = np.array(C_RANGE) - np.log10(total / np.clip(total, 10, 1e4))
    sigma = log_spread + np.array(
        PRODUCT_SIGMA_RANGE if kernel.geometry is dot_products else SIGMA_RANGE
    )
    if kernel.function is linear:  # its width would only repeat C
        C = C - 2 * log_spread - 1
        sigma = np.zeros((2, 2))
    ranges = {"C": C, "sigma": sigma}
    ranges |= {name: np.array([SETTING_BOUNDS.get(name, (0, 0))] * 2) for name in kernel.tuned}
    for name, side in given.items():
        check_choice("A name in bounds", name, ranges)
        ranges[name] = np.array([side, side])
    sides, limits = np.stack(list(ranges.values()), axis=1)
    apex = np.array([C[0, 0] + 1.5, log_spread - 0.1])
    return Box(tuple(ranges), sides, limits if widen else sides, apex)
