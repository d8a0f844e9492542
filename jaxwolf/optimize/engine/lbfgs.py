"""L-BFGS in a box, one evaluation a step.

optax supplies the directions. Its own line search would put a second copy of the objective into
the program and knows no bounds, so the search here is a projected weak-Wolfe one. All lengths are
shares of the box, and a dimension of no width stays where it is.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxwolf.optimize.base import either
from jaxwolf.optimize.engine.loop import Record

FIRST_STEP, LONGEST_STEP = 0.03, 0.15
SUFFICIENT_DECREASE, CURVATURE = 1e-4, 0.9
MAX_TRIES = 6
_directions = optax.lbfgs(memory_size=15, linesearch=None)


class Anchor(NamedTuple):
    """The point that the line search starts from."""

    unit: Array
    value: Array
    gradient: Array
    direction: Array
    memory: optax.OptState


class Descent(NamedTuple):
    anchor: Anchor
    length: Array
    tries: Array
    small_gains: Array
    x: Array
    fun: Array
    n_evals: Array
    n_failed: Array
    done: Array

    @property
    def record(self) -> Record:
        return Record(self.fun)


def init(x: Array, low: Array, high: Array) -> Descent:
    unit = jnp.where(high > low, (x - low) / (high - low), 0)
    unknown = jnp.full((), jnp.inf, x.dtype)
    zero = jnp.zeros((), jnp.int32)
    anchor = Anchor(unit, unknown, jnp.zeros_like(x), jnp.zeros_like(x), _directions.init(unit))
    return Descent(anchor, jnp.ones((), x.dtype), zero, zero, x, unknown, zero, zero, zero > 0)


def step(
    objective: Callable[[Array], Array], low: Array, high: Array, tol: Array, state: Descent
) -> Descent:
    anchor = state.anchor
    unit = (anchor.unit + state.length * anchor.direction).clip(0, 1)
    x = (low + unit * (high - low)).clip(low, high)
    value, gradient = jax.value_and_grad(objective)(x)
    value, gradient = value.astype(x.dtype), gradient * (high - low)
    usable = jnp.isfinite(value) & jnp.isfinite(gradient).all()
    improved = jnp.isfinite(value) & (value < state.fun)

    moved = unit - anchor.unit
    slope = anchor.gradient @ moved
    decreased = usable & (value <= anchor.value + SUFFICIENT_DECREASE * slope)
    still_steep = gradient @ moved < CURVATURE * slope
    extend = decreased & still_steep & (state.length >= 1) & (state.tries < 2)
    accept = decreased & ~extend
    fresh = _anchor_at(unit, value, gradient, anchor.memory)
    # The minimum of the parabola through the anchor's value and slope and this value.
    shrink = jnp.nan_to_num(-slope / (2 * (value - anchor.value - slope)), nan=0.1).clip(0.1, 0.5)

    expected_gain = -fresh.gradient @ fresh.direction
    small = jnp.maximum(anchor.value - value, expected_gain) <= tol
    small_gains = jnp.where(accept, jnp.where(small, state.small_gains + 1, 0), state.small_gains)
    tries = jnp.where(accept, 0, state.tries + 1)
    converged = accept & ((small_gains >= 2) | (expected_gain <= 0))
    hopeless = ~decreased & ((tries >= MAX_TRIES) | (-slope <= tol / 10))
    return Descent(
        anchor=either(accept, fresh, anchor),
        length=jnp.where(accept, 1, state.length * jnp.where(extend, 3, shrink)),
        tries=tries,
        small_gains=small_gains,
        x=jnp.where(improved, x, state.x),
        fun=jnp.where(improved, value, state.fun),
        n_evals=state.n_evals + 1,
        n_failed=state.n_failed + ~jnp.isfinite(value),
        done=converged | hopeless,
    )


def _anchor_at(unit: Array, value: Array, gradient: Array, memory: optax.OptState) -> Anchor:
    def blocked(direction: Array) -> Array:
        return ((unit <= 0) & (direction < 0)) | ((unit >= 1) & (direction > 0))

    pinned = blocked(-gradient)
    gradient = jnp.where(pinned, 0, gradient)
    first = optax.tree.get(memory, "count") == 0
    direction, memory = _directions.update(gradient, memory, unit)
    direction = jnp.where(pinned | blocked(direction), 0, direction)
    direction /= jnp.maximum(1, jnp.abs(direction).max() / LONGEST_STEP)

    restart = first | ~(gradient @ direction < 0)
    steepest = jnp.nan_to_num(-FIRST_STEP * gradient / jnp.abs(gradient).max())
    _, blank = _directions.update(gradient, _directions.init(unit), unit)
    memory = either(restart, blank, memory)
    return Anchor(unit, value, gradient, jnp.where(restart, steepest, direction), memory)
