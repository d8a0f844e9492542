"""Differential evolution guided by the pack's leaders."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import integers, uniform, uniforms
from jaxwolf.optimize.packs import Scored, uniform_start, unscored

N_LEADERS = 3
RETHINK = 0.2  # the chance that a wolf tries a new F and rate


class Foragers(NamedTuple):
    pack: Scored
    habits: Array  # each wolf's F and crossover rate
    tried: Array  # those that made the points last asked for


def leader_de() -> Optimizer:
    """Differential evolution guided by the leaders. Each wolf x tries

        v = x + F (L - x) + F (p - q),

    with L one of the three best wolves and p and q two different wolves. It takes each coordinate
    from v at its crossover rate, and one for certain, and moves there unless that is worse. A
    coordinate that left the box returns half way from x to the wall.

    This is current-to-pbest/1/bin (Zhang & Sanderson 2009) without the archive, and self-adapts
    as in Brest et al. (2006): one time in five a wolf tries F on [0.4, 1] and a rate on [0, 0.1],
    or, one time in five, on [0.9, 1]. It keeps them if they bring a gain.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=leader_de())
    >>> bool(found.fun < 1e-6)
    True
    """
    return Optimizer(init, ask, tell, members=_members)


def _members(state: Foragers) -> Array:
    return state.pack.points


def init(key: Array, arena: Arena) -> Foragers:
    start_key, habit_key = jax.random.split(key)
    habits = _new_habits(habit_key, arena)
    return Foragers(unscored(uniform_start(start_key, arena)), habits, habits)


def _new_habits(key: Array, arena: Arena) -> Array:
    u, v, coin = uniforms(key, 3, (arena.n_wolves,), arena.low.dtype)
    return jnp.stack([0.4 + 0.6 * u, jnp.where(coin < 0.2, 1 - 0.1 * v, 0.1 * v)], axis=1)


def ask(key: Array, state: Foragers, arena: Arena, t: Array) -> tuple[Array, Foragers]:
    habit_key, rethink_key, pick_key, step_key = jax.random.split(key, 4)
    x, (n, n_dims) = state.pack.points, arena.shape
    rethinks = uniform(rethink_key, (n, 1), x.dtype) < RETHINK
    habits = jnp.where(rethinks, _new_habits(habit_key, arena), state.habits)
    F, rate = habits[:, :1], habits[:, 1:]

    choices = jnp.array([[min(N_LEADERS, n)], [n], [max(n - 1, 1)], [n_dims]], jnp.float32)
    rank, p, gap, forced = integers(pick_key, (4, n), choices)
    leader = x[jnp.argsort(state.pack.scores)[rank]]
    mutant = x + F * (leader - x) + F * (x[p] - x[(p + 1 + gap) % n])
    crossed = uniform(step_key, x.shape, x.dtype) < rate
    crossed |= jnp.arange(n_dims)[None] == forced[:, None]
    trial = jnp.where(crossed & (t > 0), half_way_back(mutant, x, arena), x)
    return trial, state._replace(tried=habits)


def half_way_back(mutant: Array, x: Array, arena: Arena) -> Array:
    """A coordinate that left the box returns half way from x to the wall."""
    return jnp.where(mutant == arena.clip(mutant), mutant, (x + arena.clip(mutant)) / 2)


def tell(state: Foragers, points: Array, scores: Array) -> Foragers:
    habits = jnp.where((scores < state.pack.scores)[:, None], state.tried, state.habits)
    return Foragers(state.pack.keep_better(points, scores), habits, state.tried)
