"""The grey wolf optimiser (Mirjalili, Mirjalili & Lewis 2014) and its improved forms."""

from collections.abc import Callable
from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import Partial
from numpy.typing import ArrayLike

from jaxwolf.optimize.base import Arena, Optimizer, as_pytree
from jaxwolf.optimize.draws import integers, uniform
from jaxwolf.optimize.packs import Pack, Scored, new_pack, tell_pack, uniform_start
from jaxwolf.optimize.wolf_parts import PARTS, chaotic, concave, given_start, logistic_map
from jaxwolf.options import lookup

Part = Callable[..., Array]


class Parts(NamedTuple):
    start: Part
    schedule: Part
    move: Part
    weights: Part
    repair: Part


def gwo(
    *,
    start: str | Part | ArrayLike = "uniform",
    schedule: str | Part = "linear",
    move: str | Part = "encircle",
    weights: str | Part = "equal",
    repair: str | Part = "clip",
) -> Optimizer:
    """The grey wolf optimiser (Mirjalili, Mirjalili & Lewis 2014), from five swappable parts.

    The leaders L_k are the three best points so far. For each wolf x, coordinate and leader,
    with fresh draws A = a (2U - 1) and c = 2U,

        X_k = L_k - A |c L_k - x|,    x <- (X_1 + X_2 + X_3) / 3,    a = 2 (1 - tau).

    A displaced alpha becomes beta, as the paper says; its author's code loses it.

    Each part is a name, or a function as `jaxwolf.optimize.wolf_parts` describes it.

    Parameters
    ----------
    start : {"uniform", "logistic", "tent"}, callable, or array of shape (points, dims)
    schedule : {"linear", "power", "concave", "chaotic"} or callable
    move : {"encircle", "shift-invariant"} or callable
    weights : {"equal", "fitness", "random"} or callable
    repair : {"clip", "jitter", "redraw"} or callable

    Returns
    -------
    Optimizer

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-5, 5)] * 3, key=0, optimizer=gwo(start="tent"))
    >>> bool(found.fun < 1e-9)
    True
    """
    if isinstance(start, list | tuple | np.ndarray | Array):
        start = Partial(given_start, jnp.atleast_2d(jnp.asarray(start)))
    chosen = zip(Parts._fields, (start, schedule, move, weights, repair), strict=True)
    parts = Parts(
        *(
            as_pytree(p if callable(p) else lookup(role, cast(str, p), PARTS[role]))
            for role, p in chosen
        )
    )
    return Optimizer(Partial(_init, parts), Partial(_ask, parts), Partial(tell_pack))


def _init(parts: Parts, key: Array, arena: Arena) -> Pack:
    start_key, chaos_key = jax.random.split(key)
    return new_pack(parts.start(start_key, arena), 3, uniform(chaos_key, (), arena.low.dtype))


def _ask(parts: Parts, key: Array, pack: Pack, arena: Arena, t: Array) -> tuple[Array, Pack]:
    move_key, weight_key, repair_key = jax.random.split(key, 3)
    assert pack.chaos is not None
    a = parts.schedule(arena.tau(t), pack.chaos)
    proposals = parts.move(move_key, pack.wolves, pack.leaders.points, a)
    weights = parts.weights(weight_key, pack.leaders.scores)
    # Three additions fuse with the draws, where a reduction would store them first.
    blended = weights[0] * proposals[0] + weights[1] * proposals[1] + weights[2] * proposals[2]
    moved = parts.repair(repair_key, blended, arena)
    return jnp.where(t == 0, pack.wolves, moved), pack._replace(chaos=logistic_map(pack.chaos))


def igwo() -> Optimizer:
    """GWO with a logistic start, leaders weighted by 1/f, and a chaotic, concave schedule,

        a = max(0.01, 2 - 2 tau^1.5 + 0.2 (z - ½)),    z <- 4 z (1 - z).

    Code in circulation uses tau^1 and divides the weights by 3 once too often; this does not.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=igwo())
    >>> bool(found.fun < 1e-6)
    True
    """
    return gwo(start="logistic", schedule=chaotic(concave(1.5), 0.2), weights="fitness")


def igwo_random() -> Optimizer:
    """GWO with a non-linear schedule and random leader weights, after Song, Liu, Zhu & Wang:

        a = 2 - 2 tau²,    x <- ((1 + U) X_1 + X_2 + (1 - U) X_3) / 3.

    A reconstruction: these forms fit the paper's description, but its equations were not at hand.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=igwo_random())
    >>> bool(found.fun < 1e-6)
    True
    """
    return gwo(schedule=concave(2.0), weights="random")


def igwo_dlh() -> Optimizer:
    """GWO with dimension learning-based hunting (Nadimi-Shahraki, Taghian & Mirjalili 2021).

    Besides its GWO candidate g, each wolf x tries

        h_d = x_d + U (n_d - p_d),

    where n is a wolf within |x - g| of x, drawn per coordinate, and p is a random wolf. It moves
    to the better of g and h unless that is worse than x. A generation is 2 N evaluations.

    Departures: the first generation is 2 N points too, of which each wolf keeps the better of
    two, and candidates are clipped to the box.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=igwo_dlh())
    >>> bool(found.fun < 1e-6)
    True
    """
    plain = gwo()
    init, ask = Partial(_init_dlh, plain.init), Partial(_ask_dlh, plain.ask)
    return Optimizer(init, ask, _tell_dlh, members=_members_dlh)


class Learners(NamedTuple):
    pack: Pack
    scores: Array


def _members_dlh(state: Learners) -> Array:
    return state.pack.wolves


def _init_dlh(init: Callable[..., Pack], key: Array, arena: Arena) -> Learners:
    return Learners(init(key, arena), jnp.full(arena.n_wolves, jnp.inf, arena.low.dtype))


def _ask_dlh(
    ask: Callable[..., tuple[Array, Pack]], key: Array, state: Learners, arena: Arena, t: Array
) -> tuple[Array, Learners]:
    gwo_key, neighbour_key, other_key, step_key = jax.random.split(key, 4)
    x = state.pack.wolves
    g, pack = ask(gwo_key, state.pack, arena, t)
    near = ((x[:, None] - x[None]) ** 2).sum(axis=-1) <= ((x - g) ** 2).sum(axis=-1)[:, None]
    near_so_far = near.cumsum(axis=1, dtype=jnp.int32)
    drawn = integers(neighbour_key, x.shape, near_so_far[:, -1:])
    neighbours = (near_so_far[:, None] <= drawn[:, :, None]).sum(axis=-1)
    n, p = jnp.take_along_axis(x, neighbours, axis=0), x[integers(other_key, (len(x),), len(x))]
    h = x + uniform(step_key, x.shape, x.dtype) * (n - p)
    h = jnp.where(t == 0, uniform_start(step_key, arena), h)
    return jnp.r_[g, h], state._replace(pack=pack)


def _tell_dlh(state: Learners, points: Array, scores: Array) -> Learners:
    n = len(state.scores)
    members = Scored(state.pack.wolves, state.scores)
    members = members.keep_better(points[:n], scores[:n]).keep_better(points[n:], scores[n:])
    pack = tell_pack(state.pack, points, scores)._replace(wolves=members.points)
    return Learners(pack, members.scores)
