"""L-SHADE: differential evolution that remembers its successes, with a pack that shrinks."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.differences import half_way_back
from jaxwolf.optimize.draws import integers, normal, uniform
from jaxwolf.optimize.packs import Scored, uniform_start, unscored
from jaxwolf.optimize.wolf_parts import redraw
from jaxwolf.options import check_choice

WOLVES_PER_DIMENSION = 18
FINAL_PACK = 4
BEST_SHARE = 0.11
ARCHIVE_RATIO = 2.6
MEMORY = 6
SPREAD = 0.1  # of F and of the rate, about their remembered values
FEWEST_GENERATIONS = 30  # that a small budget must pay for, at the first size
NO_CROSSOVER = -1.0  # remembered when only rates of 0 succeeded


class Shade(NamedTuple):
    pack: Scored  # best first, when it asks
    archive: Array  # parents that were beaten
    n_archived: Array
    memory: Array  # (MEMORY, 2): F and the crossover rate
    n_updates: Array
    tried: Array  # (wolves, 2): those that made the points last asked for
    capacity: Array  # of the archive, in this generation
    evictions: Array  # for each wolf, a random place in the archive


def l_shade(repair: str = "redraw") -> Optimizer:
    """L-SHADE (Tanabe & Fukunaga 2014). Each wolf x tries

        v = x + F (b - x) + F (p - q),

    with b among the best 11% of the pack, p another wolf, and q a third or an archived parent.
    F is Cauchy and the crossover rate is normal, about one of six remembered pairs. Each
    generation's successes replace one pair by their Lehmer means, weighted by their gains.

    The pack shrinks from 18 wolves a dimension to 4, linearly in the evaluations spent.

    Departures: a remembered rate of 0 can be replaced again, where the paper keeps it for good. The
    first pack is smaller if the budget pays for fewer than 30 generations of it. A shrinking
    archive loses its last places, and not random ones.

    Parameters
    ----------
    repair : {"redraw", "midpoint"}
        For a coordinate that leaves the box. It is drawn again, as in minionpy, or it returns half
        way from x to the wall, as in the paper.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=l_shade("midpoint"))
    >>> bool(found.fun < 1e-6)
    True
    """
    check_choice("repair", repair, ("redraw", "midpoint"))
    ask = Partial(_ask, repair == "redraw")
    return Optimizer(_init, ask, _tell, _n_live, _pack_size, _members)


def _members(state: Shade) -> Array:
    return state.pack.points


def _pack_size(n_dims: int, max_evals: int | None) -> int:
    size = WOLVES_PER_DIMENSION * n_dims
    return max(FINAL_PACK, min(size, max_evals // FEWEST_GENERATIONS)) if max_evals else size


def _n_live(arena: Arena, t: Array) -> Array:
    """Linear in the evaluations is geometric in the generations."""
    shrinkage = min(1, FINAL_PACK / arena.n_wolves)
    return jnp.round(arena.n_wolves * shrinkage ** arena.tau(t)).astype(jnp.int32)


def _init(key: Array, arena: Arena) -> Shade:
    x = uniform_start(key, arena)
    zero = jnp.zeros((), jnp.int32)
    return Shade(
        pack=unscored(x),
        archive=jnp.zeros((round(ARCHIVE_RATIO * len(x)), x.shape[1]), x.dtype),
        n_archived=zero,
        memory=jnp.full((MEMORY, 2), 0.5, x.dtype),
        n_updates=zero,
        tried=jnp.zeros((len(x), 2), x.dtype),
        capacity=zero,
        evictions=jnp.zeros(len(x), jnp.int32),
    )


def _ask(redraws: bool, key: Array, state: Shade, arena: Arena, t: Array) -> tuple[Array, Shade]:
    habit_key, best_key, p_key, q_key, *keys = jax.random.split(key, 8)
    cross_key, forced_key, evict_key, repair_key = keys
    n, n_dims = arena.shape
    n_live = _n_live(arena, t)
    order = jnp.argsort(state.pack.scores)
    x = state.pack.points[order]
    own = jnp.arange(n, dtype=jnp.int32)
    scores = jnp.where(own < n_live, state.pack.scores[order], jnp.inf)
    capacity = jnp.round(ARCHIVE_RATIO * n_live).astype(jnp.int32).clip(max=len(state.archive))
    n_archived = jnp.minimum(state.n_archived, capacity)

    best = integers(best_key, (n,), jnp.round(BEST_SHARE * n_live).clip(2))
    p = (own + 1 + integers(p_key, (n,), n_live - 1)) % n_live
    q = integers(q_key, (n,), (n_live + n_archived - 2).clip(1))
    q += q >= jnp.minimum(own, p)
    q += q >= jnp.maximum(own, p)
    third = jnp.where((q < n_live)[:, None], x[q], state.archive[q - n_live])

    habits = _draw_habits(habit_key, state.memory, n)
    F, rate = habits[:, :1], habits[:, 1:]
    mutant = x + F * (x[best] - x) + F * (x[p] - third)
    mutant = jnp.where(redraws, redraw(repair_key, mutant, arena), half_way_back(mutant, x, arena))
    crossed = uniform(cross_key, x.shape, x.dtype) < rate
    crossed |= jnp.arange(n_dims)[None] == integers(forced_key, (n, 1), n_dims)
    return jnp.where(crossed & (t > 0), mutant, x), state._replace(
        pack=Scored(x, scores),
        n_archived=n_archived,
        tried=habits,
        capacity=capacity,
        evictions=integers(evict_key, (n,), capacity),
    )


def _draw_habits(key: Array, memory: Array, n: int) -> Array:
    slot_key, F_key, rate_key = jax.random.split(key, 3)
    usual_F, usual_rate = memory[integers(slot_key, (n,), MEMORY)].T
    # The paper draws again until F is positive. This is the same distribution, in one draw.
    least = -jnp.arctan(usual_F / SPREAD)
    angle = least + (jnp.pi / 2 - least) * uniform(F_key, (n,), memory.dtype)
    F = jnp.minimum(usual_F + SPREAD * jnp.tan(angle), 1)
    rate = (usual_rate + SPREAD * normal(rate_key, (n,), memory.dtype)).clip(0, 1)
    return jnp.stack([F, jnp.where(usual_rate == NO_CROSSOVER, 0, rate)], axis=1)


def _tell(state: Shade, points: Array, scores: Array) -> Shade:
    parents = state.pack
    has_won = (scores < parents.scores) & jnp.isfinite(parents.scores)
    places = state.n_archived + has_won.cumsum(dtype=jnp.int32) - 1
    places = jnp.where(places < state.capacity, places, state.evictions)
    places = jnp.where(has_won, places, len(state.archive))

    gains = jnp.where(has_won, parents.scores - scores, 0)
    weights = gains / jnp.where(has_won.any(), gains.max(), 1)
    sums = weights @ state.tried
    means = jnp.where(sums > 0, weights @ state.tried**2 / sums, NO_CROSSOVER)
    slot = state.n_updates % MEMORY
    return state._replace(
        pack=parents.keep_better(points, scores),
        archive=state.archive.at[places].set(parents.points, mode="drop"),
        n_archived=jnp.minimum(state.n_archived + has_won.sum(dtype=jnp.int32), state.capacity),
        memory=jnp.where(has_won.any(), state.memory.at[slot].set(means), state.memory),
        n_updates=state.n_updates + has_won.any(),
    )
