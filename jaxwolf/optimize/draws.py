"""Random numbers for the optimisers: a counter-based generator that fuses into its consumer.

On a CPU every Threefry call is a loop of its own. Those loops were most of a hunt's compile time
and, with a cheap objective, most of its run time. This generator is a keyed integer hash of each
draw's position. Its keys are ordinary JAX keys, so all of `jax.random` works on them.
"""

import math
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.random import define_prng_impl
from jax.typing import DTypeLike

from jaxwolf.arrays import Numeric

# The multipliers of Wellons's triple32 hash, and the shift that precedes each.
ROUNDS = ((17, 0xED5AD4BB), (11, 0xAC4C1B51), (15, 0x31848BAB))
WEYL = 0x9E3779B9  # spreads consecutive counters over all 32 bits
# Keep a key's draws, its splits and its folds apart, and the two words of a new key too.
SPLIT, FOLD, WIDE = np.uint32([[0x243F6A88, 0x85A308D3], [0x13198A2E, 0x03707344], [0, 0xA4093822]])


def _hash(first: Array, second: Array, counter: Array) -> Array:
    x = counter * np.uint32(WEYL) + first
    for index, (shift, multiplier) in enumerate(ROUNDS):
        x = (x ^ (x >> shift)) * np.uint32(multiplier)
        x = x + second if index == 0 else x
    return x ^ (x >> 14)


def _counters(shape: tuple[int, ...]) -> Array:
    return lax.iota(np.uint32, math.prod(shape)).reshape(shape)


def _child(key: Array, salt: Numeric, counter: Array) -> Array:
    first, second = (lax.broadcast(word, counter.shape) for word in (key ^ salt, key[::-1]))
    return _hash(first, second, lax.broadcast_in_dim(counter, first.shape, range(counter.ndim)))


def _bits(key: Array, width: int, shape: tuple[int, ...]) -> Array:
    bits = _hash(key[0], key[1], _counters(shape))
    if width < 64:
        return bits.astype(f"uint{width}")
    more = _hash(key[1] ^ WIDE[1], key[0], _counters(shape))
    return bits.astype(jnp.uint64) << 32 | more.astype(jnp.uint64)


_GENERATOR = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: _child(jnp.zeros(2, jnp.uint32), FOLD, seed.astype(jnp.uint32)),
    split=lambda key, shape: _child(key, SPLIT, _counters(shape)),
    fold_in=lambda key, data: _child(key, FOLD, jnp.asarray(data)),
    random_bits=_bits,
    name="jaxwolf",
    tag="wolf",
)


def as_keys(key: Array | int) -> Array:
    """A user's `key` option as typed keys: it may be a seed, or keys of the old uint32 kind."""
    dtype, shape = getattr(key, "dtype", np.dtype(type(key))), np.shape(key)
    if math.prod(shape) and jnp.issubdtype(dtype, jax.dtypes.prng_key):
        return cast(Array, key)
    if math.prod(shape) and dtype == np.uint32 and shape[-1:] == (2,):
        return jax.random.wrap_key_data(cast(Array, key))
    if not shape and jnp.issubdtype(dtype, jnp.integer):
        return jax.random.key(key)
    raise ValueError(f"key must be a JAX key, an array of keys, or an integer; got {key!r}.")


def seed_words(key: Array) -> Array:
    """The 64 bits that seed a hunt, from a JAX key of any kind."""
    words = jax.random.key_data(key).ravel()
    return jax.random.key_data(jax.random.fold_in(fast_key(words[-2:]), words[0]))


def fast_key(words: Array) -> Array:
    return jax.random.wrap_key_data(words, impl=_GENERATOR)


def uniform(key: Array, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """U on the open interval (0, 1), from 23 bits: the same numbers in either precision."""
    steps = (jax.random.bits(key, shape, jnp.uint32) >> 9).astype(jnp.int32)
    return (steps.astype(dtype) + 0.5) * 2.0**-23


def uniforms(key: Array, count: int, shape: tuple[int, ...], dtype: DTypeLike) -> list[Array]:
    """Several independent arrays of U."""
    return [uniform(each, shape, dtype) for each in jax.random.split(key, count)]


def integers(key: Array, shape: tuple[int, ...], count: Numeric | int) -> Array:
    """Uniform on 0 to count - 1."""
    return (uniform(key, shape, jnp.float32) * count).astype(jnp.int32)


def normal(key: Array, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    return math.sqrt(2) * lax.erf_inv(2 * uniform(key, shape, jnp.float32) - 1).astype(dtype)
