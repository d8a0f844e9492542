"""Random search and grid search, which every comparison needs."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.packs import uniform_start


def random_search() -> Optimizer:
    """Independent uniform points: x = low + U (high - low).

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=random_search())
    >>> bool(found.fun < 0.1)
    True
    """
    return Optimizer(_no_state, _ask_random, _learn_nothing)


def grid_search() -> Optimizer:
    """The finest regular grid that the budget covers: x_d = low + (j + ½) (high - low) / k_d.

    The numbers of levels k_d are as equal as the budget allows. The grid is visited along its
    diagonals, so a search that stops early has still seen every range. Evaluations that are left
    over go to the cells' lower corners.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=grid_search())
    >>> bool(found.fun < 0.1)
    True
    """
    return Optimizer(_levels, _ask_grid, _learn_nothing)


def _no_state(key: Array, arena: Arena) -> None:
    return None


def _learn_nothing[State](state: State, points: Array, scores: Array) -> State:
    return state


def _ask_random(key: Array, state: None, arena: Arena, t: Array) -> tuple[Array, None]:
    return uniform_start(key, arena), state


def _levels(key: Array, arena: Arena) -> Array:
    def share_out(budget: Array, axes_left: Array) -> tuple[Array, Array]:
        root = (budget.astype(float) + 0.5) ** (1 / axes_left.astype(float))
        levels = jnp.where(axes_left > 0, root, 1).astype(jnp.int32)
        return budget // levels, levels

    free = arena.span > 0
    axes_left = jnp.where(free, free[::-1].cumsum(dtype=jnp.int32)[::-1], 0)
    return jax.lax.scan(share_out, arena.n_iter * arena.n_wolves, axes_left)[1]


def _ask_grid(key: Array, levels: Array, arena: Arena, t: Array) -> tuple[Array, Array]:
    index = t * arena.n_wolves + jnp.arange(arena.n_wolves, dtype=jnp.int32)[:, None]
    strides = (levels[::-1].cumprod()[::-1] // levels)[None]
    digits = index // strides % levels[None]
    cells = digits[:, ::-1].cumsum(axis=1)[:, ::-1] % levels[None]
    offset = jnp.where(index < levels.prod(), 0.5, 0)
    dtype = arena.low.dtype
    return arena.from_unit((cells.astype(dtype) + offset) / levels[None].astype(dtype)), levels
