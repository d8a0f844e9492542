"""A forecast's intervals, which follow the step ahead, the hour and the recent errors.

They are the regressor's conformal intervals, with the linear part's deviation in the place of the
distance from the data. All steps ahead are calibrated together.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from jaxwolf.forecasting.linear import LinearPart
from jaxwolf.forecasting.steady import by_cycle, last_cycle
from jaxwolf.uncertainty.held_out import HeldOut
from jaxwolf.uncertainty.intervals import Errors
from jaxwolf.uncertainty.noise import Noise, fit_noise

RECENT_STEPS = 8  # the half-life of the recent errors, or a season if that is longer
USUAL_STEPS = 100
RECENT_SEASONS = 5
MOST_ERRORS = 20_000
FEWEST_ERRORS = 20
SHORT_SERIES_LUCK = 10  # values' worth of optimism in errors that the model was fitted to


class Conditions(NamedTuple):
    """What is known of each forecast's error beforehand. All begin with (origins, horizon)."""

    deviation: np.ndarray
    hour: np.ndarray  # how rough the step's place in the season has been, beside the others
    others: np.ndarray  # the step ahead, and the sizes of the latest errors

    @classmethod
    def joined(cls, parts: list["Conditions"]) -> "Conditions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: np.ndarray) -> "Conditions":
        return Conditions(*(each[chosen] for each in self))


def conditions(linear: LinearPart, y: np.ndarray, origins: np.ndarray, season: int) -> Conditions:
    """Each depends on nothing after its origin."""
    squares = pd.Series(linear.surprises(y) ** 2)

    def size(half_life: float) -> np.ndarray:
        return np.sqrt(squares.ewm(halflife=half_life).mean().fillna(1).to_numpy()[origins, None])

    recent = size(max(RECENT_STEPS, season))
    usual = size(max(USUAL_STEPS, RECENT_SEASONS * season))
    deviation = linear.deviations(origins) * np.hypot(recent, usual) / 2**0.5
    unit = np.where(usual > 0, usual, 1)
    others = np.broadcast_arrays(np.arange(linear.horizon), recent / unit, size(1) / unit)
    hour = _roughness(y, origins, linear.horizon, season)
    return Conditions(deviation, hour, np.stack(others, axis=-1))


@dataclass(eq=False)
class Bands:
    noise: Noise | None  # None if there were too few errors to learn from
    errors: np.ndarray  # held out, each over its scale
    weight: float  # of one error. Neighbours are much alike, so it is below 1

    def margins(self, given: Conditions, coverage: float) -> np.ndarray:
        """(origins, horizon, 2): from a forecast to its lower and upper bound."""
        scale = given.deviation
        if self.noise:
            others = given.others.reshape(scale.size, -1)
            scale = scale * self.noise(others, given.hour.ravel()).reshape(scale.shape)
        column = self.errors[:, None]
        held_out = HeldOut(column, np.zeros_like(column), np.full(len(column), self.weight))
        return scale[..., None] * Errors(held_out, np.ones_like(column)).margins(coverage)[0]


def fit_bands(errors: np.ndarray, given: Conditions, n_values: int) -> Bands:
    """From errors (origins, horizon), which are NaN where there is nothing to learn."""
    is_usable = ~np.isnan(errors) & (given.deviation > 0)
    if (n_usable := int(is_usable.sum())) < FEWEST_ERRORS:
        return Bands(None, ndtri(np.linspace(0, 1, 1001)[1:-1]), 1.0)
    share = min(1, MOST_ERRORS / n_usable)
    is_usable &= np.random.default_rng(0).random(errors.shape) < share
    deviation, hour, others = given.take(is_usable)
    ratios = errors[is_usable] / deviation
    weight = min(1, max(errors.shape[1] ** -0.5 / share, FEWEST_ERRORS / len(ratios)))
    w = np.full(len(ratios), weight)
    noise, levels = fit_noise(others, hour, np.abs(ratios), w, np.ones(len(w)))
    optimism = np.exp(SHORT_SERIES_LUCK / n_values)
    return Bands(noise, ratios / levels * optimism, weight)


def _roughness(y: np.ndarray, origins: np.ndarray, horizon: int, season: int) -> np.ndarray:
    sizes = pd.Series(y).diff(season).abs()
    cycles = by_cycle(sizes.to_numpy(), season)
    by_slot = cycles.ewm(halflife=RECENT_SEASONS).mean().to_numpy().ravel()[: len(y)]
    overall = pd.Series(by_slot).rolling(season, min_periods=1).mean().to_numpy()[origins, None]
    ratios = last_cycle(by_slot, origins, horizon, season) / np.where(overall > 0, overall, np.nan)
    return np.nan_to_num(ratios, nan=1.0).round(9)  # rounding errors must not get ranks
