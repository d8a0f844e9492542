"""Particle swarm optimisation."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import uniforms
from jaxwolf.optimize.packs import Scored, uniform_start, unscored


class Swarm(NamedTuple):
    x: Array
    velocity: Array
    own_best: Scored


def pso(inertia: float = 0.7298, cognitive: float = 1.496, social: float = 1.496) -> Optimizer:
    """Particle swarm (Kennedy & Eberhart 1995) with Clerc & Kennedy's (2002) constants.

        v <- inertia v + cognitive U (own best - x) + social U (swarm's best - x),    x <- x + v,

    with fresh draws per coordinate. Velocities start at 0 and have no limit. A particle stops at a
    wall, and turns back at half its speed, as in SPSO 2011. Otherwise the swarm sticks there.

    Parameters
    ----------
    inertia : float, default=0.7298
        The share of its velocity that a particle keeps.
    cognitive, social : float, default=1.496
        The pulls towards its own best point and the swarm's.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=pso(inertia=0.5))
    >>> bool(found.fun < 1e-6)
    True
    """
    return Optimizer(_init, Partial(_ask, inertia, cognitive, social), _tell)


def _init(key: Array, arena: Arena) -> Swarm:
    x = uniform_start(key, arena)
    return Swarm(x, jnp.zeros_like(x), unscored(x))


def _ask(
    inertia: float,
    cognitive: float,
    social: float,
    key: Array,
    swarm: Swarm,
    arena: Arena,
    t: Array,
) -> tuple[Array, Swarm]:
    x, velocity, own_best = swarm
    u, v = uniforms(key, 2, x.shape, x.dtype)
    pull = cognitive * u * (own_best.points - x) + social * v * (own_best.best[None] - x)
    velocity = jnp.where(t == 0, 0, inertia * velocity + pull)
    moved = x + velocity
    return moved, swarm._replace(
        velocity=jnp.where(moved == arena.clip(moved), velocity, -velocity / 2)
    )


def _tell(swarm: Swarm, points: Array, scores: Array) -> Swarm:
    return Swarm(points, swarm.velocity, swarm.own_best.keep_better(points, scores))
