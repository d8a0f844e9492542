"""Traces an optimiser's first generation, to learn its width and to name its mistakes."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import fast_key


def pack_width(optimizer: Optimizer, arena: Arena) -> int:
    """Evaluations per generation."""
    return _first_points.eval_shape(optimizer, arena).shape[0]


def first_generation(optimizer: Optimizer, arena: Arena) -> object:
    """It calls each of the optimiser's functions, so its program changes when one of them does."""
    points, asked = _first_ask(optimizer, arena)
    told = optimizer.tell(asked, points, jnp.zeros(len(points), arena.low.dtype))
    first = optimizer.init(_any_key(), arena)
    before, after = (jax.tree.map(jnp.shape, state) for state in (first, told))
    if before != after:
        raise ValueError(
            "The optimizer's tell must return a state like the one from init. That has the shapes "
            f"{before}, and tell returned {after}."
        )
    return told, optimizer.members and optimizer.members(told)


def is_built_in(parts: object) -> bool:
    return all(
        isinstance(part, Partial)
        and str(getattr(part.func, "__module__", "")).startswith("jaxwolf.")
        and is_built_in((part.args, part.keywords))
        for part in jax.tree.leaves(parts, is_leaf=callable)
        if callable(part)
    )


def _any_key() -> Array:
    return fast_key(jnp.zeros(2, jnp.uint32))


def _first_ask(optimizer: Optimizer, arena: Arena) -> tuple[Array, object]:
    key = _any_key()
    answer = optimizer.ask(key, optimizer.init(key, arena), arena, jnp.zeros((), jnp.int32))
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise ValueError("The optimizer's ask must return two things: (points, state).")
    points, state = answer
    if jnp.shape(points)[1:] != arena.low.shape:
        raise ValueError(
            f"The optimizer must ask for rows of {len(arena.low)} coordinates; it asked for shape "
            f"{jnp.shape(points)}."
        )
    return points, state


_first_points = jax.jit(lambda optimizer, arena: _first_ask(optimizer, arena)[0])
