"""What the pack and the polish minimise: two monotone views of the cross-validated error."""

from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.lssvm import scores
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.objective import CVObjective

TIE_BREAK = 1e-5  # of the smooth loss: less than one row's worth of a class score
LOG_FLOOR = 1e-12  # errors below this share of the unit count linearly
PRIOR_KNEE = 0.3  # beyond this the prior's pull stops growing, so that a feature can drop out
SQUARED = (scores.mse, scores.r2_error, scores.squared_hinge)


def width_spread(n_rows: int) -> float:
    """The prior's deviation of log10 widths. Few rows need it tighter than Bayes would have it."""
    return float(np.clip(0.1 * (n_rows / 150) ** (1 / 3), 0.1, 0.25))


def is_stepped(score: Any) -> bool:
    return score in scores.STEP_SCORES.values()


@register_dataclass
@dataclass(frozen=True)
class PackFitness:
    """The error in units of the constant predictor's. A smooth loss breaks a class score's ties."""

    objective: CVObjective
    unit: Any

    def __call__(self, point: Array) -> Array:
        objective = self.objective
        params = objective.unpack(point)
        predictions = objective.held_out(params)
        error = objective.error(predictions, params) / self.unit
        if not is_stepped(objective.score):
            return error
        smooth = replace(objective, score=scores.squared_hinge).error(predictions, params)
        return error + TIE_BREAK * smooth / (1 + smooth)


@register_dataclass
@dataclass(frozen=True)
class Posterior:
    """rows × log(error), which is like a negative log likelihood, plus a prior on the widths.

    Its point is (log10 C, log10 sigma, the kernel's settings), then optionally each feature's
    offset from log10 sigma. The prior pulls those to 0: free widths overfit a few hundred rows.
    """

    objective: CVObjective
    unit: Any
    rows: Any
    sigma_limits: Any
    spread: Any

    @property
    def n_common(self) -> int:
        return 2 + len(self.objective.kernel.tuned)

    def __call__(self, z: Array) -> Array:
        error = self.objective(self.point(z, jnp))
        return self.rows * jnp.arcsinh(error / (LOG_FLOOR * self.unit)) + self.penalty(z)

    def point(self, z: Any, xp: Any = np) -> Any:
        """The objective's own form of `z`."""
        common, offsets = z[: self.n_common], z[self.n_common :]
        if not len(offsets):
            return z
        low, high = self.sigma_limits
        widths = z[1] + offsets
        widths = xp.where(widths < low, low, xp.where(widths > high, high, widths))
        return xp.concatenate([common[:1], widths, common[2:]])

    def penalty(self, z: Any) -> Any:
        bends = (1 + (z[self.n_common :] / PRIOR_KNEE) ** 2) ** 0.5 - 1
        return (PRIOR_KNEE / self.spread) ** 2 * bends.sum()

    def error(self, z: np.ndarray, value: float) -> float:
        """The error that gave this value at `z`."""
        return float(np.sinh((value - self.penalty(z)) / self.rows) * LOG_FLOOR * self.unit)


def error_unit(objective: CVObjective) -> Array:
    """The error of predicting the mean, or 1 where that is no yardstick."""
    if is_stepped(objective.score):
        return jnp.ones((), objective.truth.dtype)
    constant = jnp.zeros_like(objective.truth) + objective.offset
    unit = jnp.abs(objective.error(constant, Params(jnp.ones(()), jnp.ones(()), objective.kernel)))
    return jnp.where(jnp.isfinite(unit) & (unit > 0), unit, 1)
