"""Conformal intervals, whose width follows the distance from the data and the local noise.

Each held-out error is divided by its row's scale. A quantile of those ratios, times a new row's
scale, is that row's margin.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxwolf.options import check_between
from jaxwolf.uncertainty.distance import Reference
from jaxwolf.uncertainty.held_out import HeldOut, quantile
from jaxwolf.uncertainty.noise import Noise, fit_noise

SKEW_EVIDENCE = 4  # rows in a tail, at which half of its difference from the other is believed
MOST_SKEW = 10


@dataclass(eq=False)
class Spread:
    """A row's scale is its deviation from `reference`, times its target's noise."""

    reference: Reference
    noises: list[Noise]
    scales: Float[np.ndarray, "rows targets"]  # of the held-out rows

    def scales_at(self, X: np.ndarray, predicted: np.ndarray, deviation: np.ndarray) -> np.ndarray:
        levels = [noise(X, own) for noise, own in zip(self.noises, predicted.T, strict=True)]
        return deviation[:, None] * np.column_stack(levels)


def fit_spread(
    held_out: HeldOut,
    X: np.ndarray,
    deviation: np.ndarray,
    reference: Reference,
    with_copies: np.ndarray,
) -> Spread:
    sizes = np.abs(held_out.truth - held_out.predicted) / deviation[:, None]
    targets = zip(held_out.predicted.T, sizes.T, strict=True)
    fits = [fit_noise(X, predicted, own, held_out.w, with_copies) for predicted, own in targets]
    levels = np.column_stack([level for _, level in fits])
    return Spread(reference, [noise for noise, _ in fits], deviation[:, None] * levels)


class Errors(NamedTuple):
    """Held-out errors, in units of their rows' scales."""

    held_out: HeldOut
    scales: np.ndarray | None  # None gives one width for all rows and sides, as in formats 1, 2

    @property
    def n_rows(self) -> float:
        return self.held_out.count if self.scales is None else float(self.held_out.w.sum())

    @property
    def ratios(self) -> np.ndarray:
        errors = self.held_out.truth - self.held_out.predicted
        return errors if self.scales is None else errors / self.scales

    def deviations(self) -> Float[np.ndarray, " targets"]:
        largest = np.abs(self.ratios).max(axis=0).clip(np.finfo(float).tiny)
        squares = np.average((self.ratios / largest) ** 2, axis=0, weights=self.held_out.w)
        return largest * np.sqrt(squares)

    def margins(self, coverage: float) -> Float[np.ndarray, "targets 2"]:
        """How far the lower and the upper bound lie from a prediction whose scale is 1."""
        check_between("coverage", coverage, 0, 1)
        count = self.n_rows
        if coverage * (count + 1) > count + 1e-9:
            needed = np.ceil(coverage / (1 - coverage) - 1e-9)
            raise ValueError(
                f"coverage={coverage} needs at least {needed:.0f} held-out rows, and the model "
                f"has {count:.0f}."
            )
        skew = np.ones(self.ratios.shape[1]) if self.scales is None else self._skew(coverage)
        sizes = np.maximum(self.ratios / skew, -self.ratios * skew)
        size = quantile(sizes, min(1, coverage * (count + 1) / count), self.held_out.w)
        return np.column_stack([-size / skew, size * skew])

    def _skew(self, coverage: float) -> np.ndarray:
        """The square root of how much longer the upper tail is, as far as the rows show it."""
        tail = min((1 - coverage) / 2, 0.1)
        upper, lower = (quantile(side * self.ratios, 1 - tail, self.held_out.w) for side in (1, -1))
        least = np.maximum(upper, lower).clip(1e-300) / MOST_SKEW
        n_tail = tail * self.n_rows
        belief = n_tail / (n_tail + SKEW_EVIDENCE)
        return (np.maximum(upper, least) / np.maximum(lower, least)) ** (belief / 2)
