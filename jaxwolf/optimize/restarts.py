"""CMA-ES as a baseline of its own, with restarts."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize import cma
from jaxwolf.optimize.base import Arena, Optimizer, either
from jaxwolf.optimize.draws import uniform

FIRST_STEP = 0.25  # as a share of the box
GENERATIONS_PER_DIMENSION = 250  # that a budget must pay for, before the pack grows
MOST_GROWTH = 16
LEVEL = 1e-13  # of the score: enough for an error of 1e-8 beside CEC's biases


class Restarts(NamedTuple):
    gaussian: cma.Gaussian
    best_median: Array
    stalled: Array  # generations since the median last fell
    is_over: Array


def cma_es() -> Optimizer:
    """Active CMA-ES (Hansen 2016), which starts again from a random point when it converges or
    stalls. `jaxwolf.optimize.cma` has the equations.

    The pack has 4 + 3 ln(dims) members. Departure: a compiled pack cannot double at each restart,
    as in IPOP. A large budget makes it larger from the start, up to 16 times.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=cma_es())
    >>> bool(found.fun < 1e-6)
    True
    """
    return Optimizer(_init, _ask, _tell, pack_size=_pack_size)


def _pack_size(n_dims: int, max_evals: int | None) -> int:
    usual = 4 + int(3 * math.log(n_dims))
    affordable = (max_evals or 0) // (GENERATIONS_PER_DIMENSION * n_dims)
    return min(max(usual, affordable), MOST_GROWTH * usual)


def _init(key: Array, arena: Arena) -> Restarts:
    dtype = arena.low.dtype
    mean = arena.from_unit(0.1 + 0.8 * uniform(key, arena.low.shape, dtype))
    gaussian = cma.start(mean, jnp.asarray(FIRST_STEP, dtype), arena)
    return Restarts(gaussian, jnp.asarray(jnp.inf, dtype), jnp.int32(0), jnp.array(False))


def _ask(key: Array, state: Restarts, arena: Arena, t: Array) -> tuple[Array, Restarts]:
    start_key, draw_key = jax.random.split(key)
    state = either(state.is_over, _init(start_key, arena), state)
    points, gaussian = cma.ask(draw_key, state.gaussian, arena)
    return points, state._replace(gaussian=gaussian)


def _tell(state: Restarts, points: Array, scores: Array) -> Restarts:
    n, n_dims = points.shape
    gaussian = cma.tell(state.gaussian, scores)
    ranked = jnp.sort(scores)
    median = ranked[n // 2]
    stalled = jnp.where(median < state.best_median, 0, state.stalled + 1)
    is_over = cma.has_converged(gaussian, ranked[0], ranked[3 * n // 4] - ranked[0], LEVEL)
    is_over |= stalled > 50 + 30 * n_dims // n
    return Restarts(gaussian, jnp.minimum(median, state.best_median), stalled, is_over)
