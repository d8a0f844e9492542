"""The whale optimisation algorithm."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import integers, uniforms
from jaxwolf.optimize.packs import Pack, new_pack, tell_pack, uniform_start


def woa() -> Optimizer:
    """The whale optimisation algorithm (Mirjalili & Lewis 2016).

    Each whale draws the scalars A = a (2U - 1), c = 2U and l = 2U - 1, with a = 2 (1 - tau).
    With equal chances it encircles or spirals:

        x <- Z - A |c Z - x|,    Z the best point if |A| < 1, and otherwise a random whale;
        x <- best + |best - x| e^l cos(2 pi l).

    This follows the paper. Its authors' code draws l from a range that grows to [-2, 1], and
    the random whale anew for each coordinate.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=woa())
    >>> bool(found.fun < 1e-6)
    True
    """
    return Optimizer(_init, _ask, tell_pack)


def _init(key: Array, arena: Arena) -> Pack:
    return new_pack(uniform_start(key, arena), n_leaders=1)


def _ask(key: Array, pod: Pack, arena: Arena, t: Array) -> tuple[Array, Pack]:
    scalar_key, other_key = jax.random.split(key)
    x, best = pod.wolves, pod.leaders.points
    u, v, w, coin = uniforms(scalar_key, 4, (len(x), 1), x.dtype)
    A, c, turn = 2 * (1 - arena.tau(t)) * (2 * u - 1), 2 * v, 2 * w - 1
    Z = jnp.where(jnp.abs(A) < 1, best, x[integers(other_key, (len(x),), len(x))])
    encircled = Z - A * jnp.abs(c * Z - x)
    spiralled = best + jnp.abs(best - x) * jnp.exp(turn) * jnp.cos(2 * jnp.pi * turn)
    return jnp.where(t == 0, x, jnp.where(coin < 0.5, encircled, spiralled)), pod
