"""Nelder-Mead in a box, one evaluation a step, with Gao & Han's (2012) coefficients.

The simplex lives in angles, x = low + (high - low) sin²(angle): clipping would flatten it against
a wall for good. A dimension of no width stays where it is, and its vertex is left out.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.engine.loop import Record

FIRST_STEP, SMALL_SIMPLEX = 0.06, 1e-3  # in radians
REFLECT, EXPAND, CONTRACT_OUTSIDE, CONTRACT_INSIDE = range(4)


class Simplex(NamedTuple):
    vertices: Array
    values: Array
    unscored: Array  # vertices to evaluate before the next move: at the start, and after a shrink
    move: Array
    reflected: Array  # the value at the last reflection
    x: Array
    fun: Array
    n_evals: Array
    n_failed: Array
    done: Array

    @property
    def record(self) -> Record:
        return Record(self.fun)


def _in_use(low: Array, high: Array) -> Array:
    return jnp.append(True, high > low)


def init(x: Array, low: Array, high: Array) -> Simplex:
    angles = jnp.arcsin(jnp.sqrt(jnp.where(high > low, (x - low) / (high - low), 0).clip(0, 1)))
    vertices = angles[None] + FIRST_STEP * jnp.eye(len(x) + 1, len(x), -1, x.dtype)
    unknown = jnp.full((), jnp.inf, x.dtype)
    zero = jnp.zeros((), jnp.int32)
    values = jnp.full(len(vertices), unknown)
    return Simplex(
        vertices, values, _in_use(low, high), zero, unknown, x, unknown, zero, zero, zero > 0
    )


def step(
    objective: Callable[[Array], Array], low: Array, high: Array, tol: Array, state: Simplex
) -> Simplex:
    vertices, values, move = state.vertices, state.values, state.move
    used = _in_use(low, high)
    index = jnp.arange(len(values))
    best, worst = jnp.argmin(values), jnp.argmax(jnp.where(used, values, -jnp.inf))
    others = used & (index != worst)
    centroid = jnp.mean(vertices, axis=0, where=others[:, None])
    n = jnp.maximum(others.sum(dtype=values.dtype), 2)
    reach = jnp.stack([jnp.ones_like(n), 1 + 2 / n, 0.75 - 0.5 / n, 0.5 / n - 0.75])
    candidates = centroid[None] + reach[:, None] * (centroid - vertices[worst])[None]

    scoring = state.unscored.any()
    next_unscored = jnp.argmax(state.unscored)
    angles = jnp.where(scoring, vertices[next_unscored], candidates[move])
    x = (low + (high - low) * jnp.sin(angles) ** 2).clip(low, high)
    x = jnp.where(state.n_evals == 0, state.x, x).astype(state.x.dtype)
    value = objective(x).astype(values.dtype)
    failed = ~jnp.isfinite(value)
    value = jnp.where(failed, jnp.inf, value)

    after_reflection = jnp.select(
        [value < values[best], (others & (value < values)).any(), value < values[worst]],
        [EXPAND, REFLECT, CONTRACT_OUTSIDE],
        CONTRACT_INSIDE,
    )
    next_move = jnp.where(~scoring & (move == REFLECT), after_reflection, REFLECT)
    overshot = (move == EXPAND) & (value >= state.reflected)
    shrink = (move == CONTRACT_OUTSIDE) & (value > state.reflected)
    shrink |= (move == CONTRACT_INSIDE) & (value >= values[worst])
    slot = (index == jnp.where(scoring, next_unscored, worst)) & (next_move == REFLECT) & ~shrink

    shrunk = vertices[best][None] + (1 - 1 / n) * (vertices - vertices[best][None])
    kept = jnp.where(overshot, candidates[REFLECT], angles)
    vertices = jnp.where(shrink, shrunk, jnp.where(slot[:, None], kept[None], vertices))
    values = jnp.where(slot, jnp.where(overshot, state.reflected, value), values)
    unscored = jnp.where(shrink, used & (index != best), state.unscored & ~slot)

    size = jnp.abs(vertices - vertices[0][None]).max(where=used[:, None], initial=0)
    level = ~(values.max(where=used, initial=-jnp.inf) - values.min() > tol)
    collapsed = size <= 4 * jnp.finfo(size.dtype).eps
    return Simplex(
        vertices,
        values,
        unscored,
        next_move.astype(move.dtype),
        reflected=value,
        x=jnp.where(value < state.fun, x, state.x),
        fun=jnp.minimum(value, state.fun),
        n_evals=state.n_evals + 1,
        n_failed=state.n_failed + failed,
        done=~unscored.any() & ((level & (size <= SMALL_SIMPLEX)) | collapsed),
    )
