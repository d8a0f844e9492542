"""All the radial kernels as one, so that a race among them compiles one small program.

Each is (1 + a r + b r²) exp(-c r - d r²), of the Euclidean or the Manhattan distance r. The
gradient is written out, and is for the widths alone: autodiff's takes twice as long to compile.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.arrays import Features, Numeric, Scalar
from jaxwolf.lssvm.kernels import Kernel, manhattan, squared_distances

# a, b, c, d, and whether r is the Manhattan distance.
MEMBERS = {
    "rbf": (0, 0, 0, 0.5, False),
    "matern52": (5**0.5, 5 / 3, 5**0.5, 0, False),
    "matern32": (3**0.5, 0, 3**0.5, 0, False),
    "laplace": (0, 0, 1, 0, False),
    "manhattan": (0, 0, 1, 0, True),
}
Saved = tuple[Features, Features, Scalar, Numeric, Array]


@jax.custom_vjp
def any_radial(X: Features, Z: Features, sigma: Scalar, member: Numeric) -> Array:
    return _forward(X, Z, sigma, member)[0]


def radial_value[Distances: (np.ndarray, Array)](
    r: Distances, coefficients: Sequence[float], xp: ModuleType = jnp
) -> Distances:
    a, b, c, d = coefficients
    rise = a + b * r
    rate = c + d * r
    return (1 + rise * r) * xp.exp(-rate * r)


def radial_slope[Distances: (np.ndarray, Array)](
    r: Distances, coefficients: Sequence[float], xp: ModuleType = jnp
) -> Distances:
    a, b, c, d = coefficients
    rise = a + b * r
    rate = c + d * r
    polynomial = 1 + rise * r
    polynomial_slope = a + 2 * b * r
    exponent_slope = c + 2 * d * r
    factor = polynomial_slope - exponent_slope * polynomial
    return factor * xp.exp(-rate * r)


def _forward(X: Features, Z: Features, sigma: Scalar, member: Numeric) -> tuple[Array, Saved]:
    *coefficients, is_manhattan = member
    r = jax.lax.cond(
        is_manhattan > 0, manhattan, lambda *pair: jnp.sqrt(squared_distances(*pair)), X, Z, sigma
    )
    return radial_value(r, cast(list[float], coefficients)), (X, Z, sigma, member, r)


def _backward(saved: Saved, change: Array) -> tuple[None, None, Array, None]:
    X, Z, sigma, member, r = saved
    *coefficients, is_manhattan = member
    slope = radial_slope(r, cast(list[float], coefficients))
    centre = Z[0]
    U = (X - centre) / sigma
    V = (Z - centre) / sigma
    # Each feature's part of r, summed over the pairs of rows.
    parts = jax.lax.cond(
        is_manhattan > 0, _manhattan_parts, _euclidean_parts, U, V, r, change * slope
    )
    by_width = -parts / sigma
    return None, None, by_width if jnp.ndim(sigma) else by_width.sum(), None


def _euclidean_parts(U: Array, V: Array, r: Array, weights: Array) -> Array:
    """Σ weights (u - v)² / r, by one product."""
    n_features = U.shape[1]
    over_r = jnp.where(r > 0, weights / r, 0)
    sums = over_r @ jnp.concatenate([V**2, V, jnp.ones_like(V[:, :1])], axis=1)
    of_squares, of_values, of_ones = jnp.split(sums, [n_features, 2 * n_features], axis=1)
    return (of_squares - 2 * U * of_values + U**2 * of_ones).sum(axis=0)


def _manhattan_parts(U: Array, V: Array, r: Array, weights: Array) -> Array:
    """Σ weights |u - v|"""
    return (weights[:, :, None] * jnp.abs(U[:, None] - V[None])).sum(axis=1).sum(axis=0)


def _kernel(X: Features, Z: Features, sigma: Scalar, member: Numeric) -> Array:
    return any_radial(X, Z, sigma, member)


any_radial.defvjp(_forward, _backward)
ANY_RADIAL = Kernel(_kernel, squared_distances, takes_tables=True)
