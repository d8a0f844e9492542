"""The classic test functions (Yao, Liu & Lin 1999), each with an optional shift and rotation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass
from scipy.stats import ortho_group

from jaxwolf.optimize.draws import fast_key, uniform
from jaxwolf.options import check_count, lookup


def sphere(x: Array) -> Array:
    return jnp.sum(x**2)


def schwefel_2_22(x: Array) -> Array:
    return jnp.sum(jnp.abs(x)) + jnp.prod(jnp.abs(x))


def schwefel_1_2(x: Array) -> Array:
    return jnp.sum(jnp.cumsum(x) ** 2)


def schwefel_2_21(x: Array) -> Array:
    return jnp.max(jnp.abs(x))


def rosenbrock(x: Array) -> Array:
    return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2)


def offset_sphere(x: Array) -> Array:
    """F6 as the GWO paper's code computes it: the step function without its floor."""
    return jnp.sum((x + 0.5) ** 2)


def step(x: Array) -> Array:
    return jnp.sum(jnp.floor(x + 0.5) ** 2)


def noisy_quartic(x: Array) -> Array:
    """The noise, uniform on [0, 1], is a hash of the point, which keeps the function pure."""
    words = jax.lax.bitcast_convert_type(jax.lax.stop_gradient(x), jnp.uint32).ravel()
    odd = 2 * jnp.arange(len(words), dtype=jnp.uint32) + 1
    key = fast_key(jnp.stack([words, words * odd]).sum(axis=1, dtype=jnp.uint32))
    return jnp.sum(_positions(x) * x**4) + uniform(key, (), x.dtype)


def schwefel_2_26(x: Array) -> Array:
    """Past ±500, where a shift or rotation may reach, it rises instead of falling further."""
    inside = x.clip(-500, 500)
    return jnp.sum((x - inside) ** 2 / 100 - inside * jnp.sin(jnp.sqrt(jnp.abs(inside))))


def rastrigin(x: Array) -> Array:
    return jnp.sum(x**2 - 10 * jnp.cos(2 * jnp.pi * x) + 10)


def ackley(x: Array) -> Array:
    ripples = jnp.exp(jnp.mean(jnp.cos(2 * jnp.pi * x)))
    return 20 - 20 * jnp.exp(-0.2 * jnp.sqrt(jnp.mean(x**2))) + (jnp.e - ripples)


def griewank(x: Array) -> Array:
    return jnp.sum(x**2) / 4000 - jnp.prod(jnp.cos(x / jnp.sqrt(_positions(x)))) + 1


def penalized_1(x: Array) -> Array:
    y = 1 + (x + 1) / 4
    waves = 10 * jnp.sin(jnp.pi * y) ** 2
    valley = waves[0] + jnp.sum((y[:-1] - 1) ** 2 * (1 + waves[1:])) + (y[-1] - 1) ** 2
    return jnp.pi / len(x) * valley + _penalty(x, 10)


def penalized_2(x: Array) -> Array:
    waves = jnp.sin(3 * jnp.pi * x) ** 2
    last = (x[-1] - 1) ** 2 * (1 + jnp.sin(2 * jnp.pi * x[-1]) ** 2)
    return 0.1 * (waves[0] + jnp.sum((x[:-1] - 1) ** 2 * (1 + waves[1:])) + last) + _penalty(x, 5)


def different_powers(x: Array) -> Array:
    return jnp.sum(jnp.abs(x) ** (_positions(x) + 1))


def _positions(x: Array) -> Array:
    return jnp.arange(1, len(x) + 1, dtype=x.dtype)


def _penalty(x: Array, free: float) -> Array:
    return 100 * jnp.sum(jnp.maximum(jnp.abs(x) - free, 0) ** 4)


class Classic(NamedTuple):
    formula: Callable[[Array], Array]
    reach: float  # the box is ±reach
    best_x: float = 0.0
    best_per_dimension: float = 0.0


FUNCTIONS = {
    classic.formula.__name__: classic
    for classic in [
        Classic(sphere, 100),
        Classic(schwefel_2_22, 10),
        Classic(schwefel_1_2, 100),
        Classic(schwefel_2_21, 100),
        Classic(rosenbrock, 30, 1),
        Classic(offset_sphere, 100, -0.5),
        Classic(noisy_quartic, 1.28),
        Classic(schwefel_2_26, 500, 420.968746359982, -418.9828872724338),
        Classic(rastrigin, 5.12),
        Classic(ackley, 32),
        Classic(griewank, 600),
        Classic(penalized_1, 50, -1),
        Classic(penalized_2, 50, 1),
        Classic(step, 100),
        Classic(different_powers, 1),
    ]
}


@register_dataclass
@dataclass(frozen=True)
class Landscape:
    """A test function with its box and optimum. Build one with `landscape`."""

    shift: np.ndarray | None
    rotation: np.ndarray | None
    name: str = field(metadata={"static": True})
    n_dims: int = field(metadata={"static": True})

    def __call__(self, x: Array) -> Array:
        classic = FUNCTIONS[self.name]
        if self.shift is not None:
            x = x - jnp.asarray(self.shift, x.dtype)
        if self.rotation is not None:
            x = classic.best_x + jnp.asarray(self.rotation, x.dtype) @ (x - classic.best_x)
        return classic.formula(x)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(-FUNCTIONS[self.name].reach, FUNCTIONS[self.name].reach)] * self.n_dims

    @property
    def x_best(self) -> np.ndarray:
        unmoved = np.full(self.n_dims, float(FUNCTIONS[self.name].best_x))
        return unmoved if self.shift is None else unmoved + self.shift

    @property
    def f_best(self) -> float:
        return self.n_dims * FUNCTIONS[self.name].best_per_dimension


def landscape(
    name: str, n_dims: int = 30, *, shift: float = 0.0, rotate: bool = False, seed: int = 0
) -> Landscape:
    """A classic test function, for `minimize(f, f.bounds, ...)` or `study`.

    Parameters
    ----------
    name : str
        Such as "sphere" or "rastrigin".
    n_dims : int, default=30
    shift : float, default=0
        Moves the optimum by that share of the box's width along every axis. It moves up or down at
        random, but never out of the box.
    rotate : bool, default=False
        Turns the function about its optimum.
    seed : int, default=0
        Picks the directions and the rotation.

    Returns
    -------
    Landscape
        A JAX function of one point (n_dims,), with `bounds`, `x_best` and `f_best`.

    Examples
    --------
    >>> abs(landscape("sphere", 2, shift=0.1).x_best).tolist()
    [20.0, 20.0]
    """
    classic, random = lookup("function", name, FUNCTIONS), np.random.default_rng(seed)
    check_count("n_dims", n_dims)
    if not 0 <= shift <= 0.5:
        raise ValueError(f"shift must be a share of the box from 0 to 0.5; got {shift!r}.")
    offsets = 2 * classic.reach * shift * random.choice([-1.0, 1.0], n_dims)
    offsets[np.abs(classic.best_x + offsets) > classic.reach] *= -1
    rotation = np.atleast_2d(ortho_group.rvs(n_dims, random_state=random)) if rotate else None
    return Landscape(offsets if shift else None, rotation, name, n_dims)
