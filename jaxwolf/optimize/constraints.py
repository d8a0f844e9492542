"""Feasibility first (Deb 2000), as one number, so that every optimiser ranks that way unchanged.

A feasible point scores its value. Any other scores above a ceiling, in order of violation.
"""

from collections.abc import Callable
from types import ModuleType

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.optimize.base import traceable
from jaxwolf.optimize.space import Space

ROOT = 16  # of the violation: its whole range fits above the ceiling, and keeps its order


def violation_at(
    constraints: Callable[..., ArrayLike], args: tuple[object, ...], space: Space, point: Array
) -> Array:
    with traceable("constraints"):
        given = constraints(space.decode(point), *args)
    return jnp.asarray(total_violation(given, jnp), point.dtype)


def total_violation(given: object, xp: ModuleType) -> Scalar:
    """Of what a user's `constraints` returned. `xp` is NumPy, or JAX's version of it."""
    parts = [xp.asarray(part) for part in (given if isinstance(given, list | tuple) else [given])]
    if any(part.dtype == bool for part in parts):
        raise TypeError(
            "constraints must return numbers that are at most 0 where x is feasible, and not true "
            "or false. Write a >= b as b - a."
        )
    return sum((xp.maximum(part, 0).sum() for part in parts), 0.0)


def ranked(
    objective: Callable[[Array], Array], violation: Callable[[Array], Array], point: Array
) -> Array:
    return feasibility_first(objective(point), violation(point))


def feasibility_first(value: Array, excess: Array) -> Array:
    top = ceiling(value.dtype)
    tiny = jnp.finfo(value.dtype).tiny
    penalised = top * 2 * (jnp.maximum(excess, tiny) ** (1 / ROOT) / tiny ** (1 / ROOT))
    feasible = jnp.where(jnp.isfinite(value), jnp.minimum(value, top), value)
    return jnp.where(excess == 0, feasible, penalised)


def ceiling(dtype: np.dtype) -> float:
    return float(jnp.finfo(dtype).max) ** 0.7


def feasible_only(scores: Numeric) -> Array:
    """Infinite where a score stands for a violation."""
    return jnp.where(scores > ceiling(scores.dtype), jnp.inf, scores)
