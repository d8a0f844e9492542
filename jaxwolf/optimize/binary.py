"""The binary grey wolf optimiser, for choices of yes or no."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import uniform
from jaxwolf.optimize.packs import Pack, new_pack, tell_pack
from jaxwolf.optimize.wolf_parts import encircle

STEEPNESS = 10


def binary_gwo() -> Optimizer:
    """The second binary GWO of Emary, Zawbaa & Hassanien (2016). Wolves are vectors of bits.

    The usual step gives each bit a number m = (X_1 + X_2 + X_3) / 3, and the bit becomes 1 with
    the probability 1 / (1 + exp(-10 (m - ½))).

    A bit of 0 is the low side of the box, and 1 the high side. So give `Integer(0, 1)` as bounds.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> from jaxwolf.optimize import Integer
    >>> costs = jnp.array([2.0, -1.0, 3.0, -4.0])
    >>> minimize(lambda x: x @ costs, [Integer(0, 1)] * 4, key=0, optimizer=binary_gwo()).x.tolist()
    [0.0, 1.0, 0.0, 1.0]
    """
    return Optimizer(_init, _ask, tell_pack)


def _init(key: Array, arena: Arena) -> Pack:
    return new_pack(_corners(uniform(key, arena.shape, arena.low.dtype) < 0.5, arena), 3)


def _ask(key: Array, pack: Pack, arena: Arena, t: Array) -> tuple[Array, Pack]:
    move_key, coin_key = jax.random.split(key)
    wolves, leaders = _bits(pack.wolves, arena), _bits(pack.leaders.points, arena)
    means = encircle(move_key, wolves, leaders, 2 * (1 - arena.tau(t))).mean(axis=0)
    chances = jax.nn.sigmoid(STEEPNESS * (means - 0.5))
    bits = uniform(coin_key, arena.shape, chances.dtype) < chances
    return jnp.where(t == 0, pack.wolves, _corners(bits, arena)), pack


def _bits(points: Array, arena: Arena) -> Array:
    return (points > (arena.low + arena.span / 2)[None]).astype(points.dtype)


def _corners(bits: Array, arena: Arena) -> Array:
    return jnp.where(bits, arena.high[None], arena.low[None])
