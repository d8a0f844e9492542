"""Joins the axes of every `vmap` around a function into one long last axis.

`vmap` puts its axes first, which leaves a CPU's vector instructions only the few dimensions.
"""

from collections.abc import Callable
from functools import cache

import jax
from jax import Array
from jax.custom_batching import custom_vmap

from jaxwolf.optimize.suites.forms import Form, Placement

Arguments = tuple[Array, Placement]


@cache
def in_one_batch(form: Form) -> Callable[[Array, Placement], Array]:
    """A function of points (points, dims) and a placement."""

    def plain(points: Array, placement: Placement) -> Array:
        with jax.default_matmul_precision("highest"):
            return form(jax.lax.optimization_barrier(points.T), placement)

    joined = custom_vmap(plain)

    @joined.def_vmap
    def join(
        size: int, are_batched: list, points: Array, placement: Placement
    ) -> tuple[Array, bool]:
        if any(are_batched[1]):
            axes = jax.tree.map(lambda is_batched: 0 if is_batched else None, tuple(are_batched))
            return jax.vmap(plain, axes)(points, placement), True
        return joined(points.reshape(-1, points.shape[-1]), placement).reshape(size, -1), True

    # `custom_vmap` has no reverse mode of its own.
    differentiable = jax.custom_jvp(lambda points, placement: joined(points, placement))

    @differentiable.defjvp
    def slope(arguments: Arguments, changes: Arguments) -> tuple[Array, Array]:
        return jax.jvp(lambda points, own: form(points.T, own), arguments, changes)

    return differentiable
