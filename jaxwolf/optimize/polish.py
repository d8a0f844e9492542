"""A local search from the pack's best point."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize import lbfgs, nelder_mead
from jaxwolf.optimize.base import as_pytree
from jaxwolf.optimize.driver import Objective
from jaxwolf.optimize.runs import Task
from jaxwolf.options import check_choice

# Each has `init(x, low, high)` and `step(objective, low, high, tol, state)`.
METHODS: dict[str, Any] = {"lbfgs": lbfgs, "nelder-mead": nelder_mead}


def polish_method(polish: bool | str | None) -> str | None:
    """The method that a user's `polish` option names, if any."""
    check_choice("polish", polish, [True, False, None, *METHODS])
    return "lbfgs" if polish is True else polish or None


def polish_task(
    method: str,
    objective: Objective,
    x: Any,
    low: Any,
    high: Any,
    *,
    max_evals: int,
    tol: float,
    fixed: Any = False,
) -> Task:
    """Finds the best point evaluated, which includes `x`. Gains below `tol` end the search.

    The coordinates marked in `fixed` stay as they are.
    """
    search, box = METHODS[method], Partial(_box_around, low, high, fixed)
    init = Partial(_init, Partial(search.init), box)
    step = Partial(_step, Partial(search.step, as_pytree(objective)), box, tol)
    return Task(init, step, x, max_evals, "polish")


def _box_around(low: Array, high: Array, fixed: Array, x: Array) -> tuple[Array, Array]:
    return jnp.where(fixed, x, low), jnp.where(fixed, x, high)


@jax.jit
def _init(init: Any, box: Any, x: Array) -> Any:
    return init(x, *box(x))


def _step(step: Any, box: Any, tol: Array, state: Any) -> Any:
    rounding = jnp.finfo(state.fun.dtype).eps * jnp.nan_to_num(jnp.abs(state.fun), posinf=0)
    return step(*box(state.x), jnp.maximum(tol, rounding), state)
