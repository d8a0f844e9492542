"""A local search from the pack's best point, as a scan that works under `jit` and `vmap`."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.arrays import Numeric
from jaxwolf.optimize.base import as_pytree
from jaxwolf.optimize.engine import lbfgs, nelder_mead
from jaxwolf.optimize.engine.driver import Objective
from jaxwolf.optimize.engine.loop import SearchState
from jaxwolf.optimize.engine.runs import Task

Walls = Callable[[Array], tuple[Array, Array]]
# Each has `init(x, low, high)` and `step(objective, low, high, tol, state)`.
METHODS = {"lbfgs": lbfgs, "nelder-mead": nelder_mead}


def polish_task(
    method: str,
    objective: Objective,
    x: Numeric,
    low: Numeric,
    high: Numeric,
    *,
    max_evals: int,
    tol: float,
    fixed: Numeric | bool = False,
) -> Task:
    """Finds the best point evaluated, which includes `x`. Gains below `tol` end the search.

    The coordinates marked in `fixed` stay as they are.
    """
    search = METHODS[method]
    box = Partial(_box_around, low, high, fixed)
    init = Partial(_init, Partial(search.init), box)
    step = Partial(_step, Partial(search.step, as_pytree(objective)), box, tol)
    return Task(init, step, x, max_evals, "polish")


def _box_around(low: Array, high: Array, fixed: Array, x: Array) -> tuple[Array, Array]:
    return jnp.where(fixed, x, low), jnp.where(fixed, x, high)


def _init[State: SearchState](init: Callable[..., State], box: Walls, x: Array) -> State:
    return init(x, *box(x))


def _step[State: SearchState](
    step: Callable[..., State], box: Walls, tol: Array, state: State
) -> State:
    rounding = jnp.finfo(state.fun.dtype).eps * jnp.nan_to_num(jnp.abs(state.fun), posinf=0)
    return step(*box(state.x), jnp.maximum(tol, rounding), state)
