"""A binary-coded genetic algorithm."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import integers, uniform
from jaxwolf.optimize.packs import Scored, uniform_start, unscored

BITS = 16


def ga(crossover: float = 0.8, mutation: float = 0.05) -> Optimizer:
    """The simple genetic algorithm (Goldberg 1989), with 16 bits a coordinate.

    Parents are drawn by roulette, with chances proportional to f_worst - f. A pair swaps the
    tails of its chromosomes at one random point with probability `crossover`, then each bit flips
    with probability `mutation`. The children replace the whole population.

    Departure: `patience` stops it when the best score stalls, not the mean.

    Parameters
    ----------
    crossover : float, default=0.8
        The probability that a pair swaps tails.
    mutation : float, default=0.05
        The probability that a bit flips.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=ga(mutation=0.02))
    >>> bool(found.fun < 0.1)
    True
    """
    return Optimizer(_init, Partial(_ask, crossover, mutation), _tell)


def _init(key: Array, arena: Arena) -> Scored:
    return unscored(uniform_start(key, arena))


def _ask(
    crossover: float, mutation: float, key: Array, old: Scored, arena: Arena, t: Array
) -> tuple[Array, Scored]:
    parent_key, cross_key, cut_key, flip_key = jax.random.split(key, 4)
    n_pairs, dtype = (arena.n_wolves + 1) // 2, arena.low.dtype
    chromosomes = _encode(old.points, arena)
    length = chromosomes.shape[1]
    parents = chromosomes[_roulette(uniform(parent_key, (2, n_pairs), dtype), old.scores)]
    crosses = uniform(cross_key, (n_pairs, 1), dtype) < crossover
    tail = jnp.arange(length)[None] > integers(cut_key, (n_pairs, 1), length - 1)
    children = jnp.where((crosses & tail)[None], parents[::-1], parents)
    children = children.reshape(-1, length)[: arena.n_wolves]
    children ^= uniform(flip_key, children.shape, dtype) < mutation
    return _decode(jnp.where(t == 0, chromosomes, children), arena), old


def _tell(old: Scored, points: Array, scores: Array) -> Scored:
    return Scored(points, scores)


def _roulette(spins: Array, scores: Array) -> Array:
    finite = jnp.isfinite(scores)
    fitness = jnp.where(finite, scores.max(where=finite, initial=-jnp.inf) - scores, 0)
    when_level = jnp.where(finite.any(), finite, True)
    wheel = jnp.where(fitness.any(), fitness, when_level).cumsum()
    return jnp.searchsorted(wheel, spins * wheel[-1], method="compare_all")


def _encode(points: Array, arena: Arena) -> Array:
    unit = jnp.nan_to_num((points - arena.low[None]) / arena.span[None])
    levels = jnp.round(unit * (2**BITS - 1)).astype(jnp.int32)
    return (levels[:, :, None] & _place_values() > 0).reshape(len(points), -1)


def _decode(chromosomes: Array, arena: Arena) -> Array:
    levels = jnp.where(chromosomes.reshape(*arena.shape, BITS), _place_values(), 0).sum(axis=-1)
    return arena.from_unit(levels.astype(arena.low.dtype) / (2**BITS - 1))


def _place_values() -> Array:
    return 1 << jnp.arange(BITS, dtype=jnp.int32)[None, None, ::-1]
