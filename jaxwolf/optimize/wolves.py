"""The grey wolf optimiser (Mirjalili, Mirjalili & Lewis 2014) and its improved forms."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize.base import Arena, Optimizer, as_pytree
from jaxwolf.optimize.draws import uniform
from jaxwolf.optimize.wolf_parts import PARTS, chaotic, concave, logistic_map
from jaxwolf.options import lookup

Part = Callable[..., Array]


class Parts(NamedTuple):
    start: Part
    schedule: Part
    move: Part
    weights: Part
    repair: Part


class Pack(NamedTuple):
    wolves: Array
    leaders: Array  # alpha, beta and delta: the three best points so far
    leader_scores: Array
    chaos: Array


def gwo(
    *,
    start: str | Part = "uniform",
    schedule: str | Part = "linear",
    move: str | Part = "encircle",
    weights: str | Part = "equal",
    repair: str | Part = "clip",
) -> Optimizer:
    """The grey wolf optimiser (Mirjalili, Mirjalili & Lewis 2014), from five swappable parts.

    For each wolf x, coordinate and leader L_k, with fresh draws A = a (2U - 1) and c = 2U,

        X_k = L_k - A |c L_k - x|,    x <- (X_1 + X_2 + X_3) / 3,    a = 2 (1 - tau).

    A displaced alpha becomes beta, as the paper says; its author's code loses it.

    Each part is a name or a function: see `jaxwolf.optimize.wolf_parts`.
    """
    chosen = zip(Parts._fields, (start, schedule, move, weights, repair), strict=True)
    parts = Parts(
        *(as_pytree(p if callable(p) else lookup(role, p, PARTS[role])) for role, p in chosen)
    )
    return Optimizer(Partial(_init, parts), Partial(_ask, parts), Partial(_tell))


def igwo() -> Optimizer:
    """GWO with a logistic start, leaders weighted by 1/f, and a chaotic, concave schedule,

        a = max(0.01, 2 - 2 tau^1.5 + 0.2 (z - ½)),    z <- 4 z (1 - z).

    Code in circulation uses tau^1 and divides the weights by 3 once too often; this does not.
    """
    return gwo(start="logistic", schedule=chaotic(concave(1.5), 0.2), weights="fitness")


def _init(parts: Parts, key: Array, arena: Arena) -> Pack:
    start_key, chaos_key = jax.random.split(key)
    wolves = parts.start(start_key, arena)
    unknown = jnp.full(3, jnp.inf, wolves.dtype)
    leaders = wolves[jnp.arange(3) % len(wolves)]
    return Pack(wolves, leaders, unknown, uniform(chaos_key, (), wolves.dtype))


def _ask(parts: Parts, key: Array, pack: Pack, arena: Arena, t: Array) -> tuple[Array, Pack]:
    move_key, weight_key, repair_key = jax.random.split(key, 3)
    a = parts.schedule(arena.tau(t), pack.chaos)
    proposals = parts.move(move_key, pack.wolves, pack.leaders, a)
    weights = parts.weights(weight_key, pack.leader_scores)
    moved = parts.repair(repair_key, (weights[:, None, None] * proposals).sum(axis=0), arena)
    return jnp.where(t == 0, pack.wolves, moved), pack._replace(chaos=logistic_map(pack.chaos))


def _tell(pack: Pack, wolves: Array, scores: Array) -> Pack:
    known, known_scores = jnp.r_[pack.leaders, wolves], jnp.r_[pack.leader_scores, scores]
    best = jnp.argsort(known_scores)[: len(pack.leaders)]
    return pack._replace(wolves=wolves, leaders=known[best], leader_scores=known_scores[best])
