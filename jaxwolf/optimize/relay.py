"""The default of `minimize`: two leader-guided searches that take turns with one pack."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize import cma, differences
from jaxwolf.optimize.base import Arena, Optimizer, either
from jaxwolf.optimize.draws import uniform

WIDE, NARROW = 0.2, 6e-4  # a CMA-ES run's first step size, as a share of the box
NEAR_ALPHA = 1 / 3  # the share of later CMA-ES runs that start from the best point
LAST_STRETCH = 0.9
LEVEL = 1e-11  # a CMA-ES run ends on scores this close, before rounding errors decide their order
HOPELESS = 0.01  # a CMA-ES run's spread of scores, as a share of its distance behind the best


class RunStatus(NamedTuple):
    """How the current run of CMA-ES is doing."""

    best_median: Array
    stalled: Array  # generations since the median last fell
    leading: Array  # whether it has ever held the best point
    over: Array


class Turns(NamedTuple):
    foragers: differences.Foragers
    gaussian: cma.Gaussian
    status: RunStatus
    n_runs: Array
    is_cma_turn: Array  # whose turn this generation is


def leader_de_cma() -> Optimizer:
    """Leader-guided differential evolution and covariance adaptation, in turns.

    A run of CMA-ES (`jaxwolf.optimize.cma`) follows narrow, tilted valleys. It starts from the best
    point of the first generation, and has every generation until it converges or stalls. From
    then on `leader_de`, which hops between basins, has the even generations, and fresh CMA-ES runs
    have the odd ones: a third of them near the best point, the others anywhere. A run's best
    point replaces the alpha wolf when it is better. The last tenth goes to CMA-ES alone.

    Every step is made of differences of points and shares of the box, so the path does not
    depend on where the origin is, nor on the units of a coordinate.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=leader_de_cma())
    >>> bool(found.fun < 1e-6)
    True
    """
    return Optimizer(_init, _ask, _tell)


def _fresh_status(arena: Arena, over: bool) -> RunStatus:
    unknown = jnp.full((), jnp.inf, arena.low.dtype)
    return RunStatus(unknown, jnp.zeros((), jnp.int32), jnp.array(False), jnp.array(over))


def _init(key: Array, arena: Arena) -> Turns:
    status = _fresh_status(arena, over=True)
    idle = cma.start(arena.low, jnp.ones((), arena.low.dtype), arena)
    return Turns(differences.init(key, arena), idle, status, status.stalled, jnp.array(False))


def _ask(key: Array, state: Turns, arena: Arena, t: Array) -> tuple[Array, Turns]:
    forage_key, cma_key, start_key = jax.random.split(key, 3)
    home_stretch = jnp.ceil(LAST_STRETCH * arena.n_iter.astype(jnp.float32)).astype(t.dtype)
    finale = (t == home_stretch) & (state.n_runs > 1) & (state.status.over | ~state.status.leading)
    restart = (state.status.over & (t > 0)) | finale
    current, status = either(
        restart,
        (_new_run(start_key, state, arena, finale), _fresh_status(arena, over=False)),
        (state.gaussian, state.status),
    )
    n_runs = state.n_runs + restart
    is_cma_turn = (t > 0) & ((n_runs == 1) | (t % 2 == 1) | (t >= home_stretch))
    foraged, foragers = differences.ask(forage_key, state.foragers, arena, t)
    sampled, current = cma.ask(cma_key, current, arena)
    return jnp.where(is_cma_turn, sampled, foraged), Turns(
        foragers, current, status, n_runs, is_cma_turn
    )


def _new_run(key: Array, state: Turns, arena: Arena, finale: Array) -> cma.Gaussian:
    draws = uniform(key, (len(arena.low) + 2,), arena.low.dtype)
    first = state.n_runs == 0
    near = ~first & (draws[0] < NEAR_ALPHA)
    anywhere = arena.from_unit(0.1 + 0.8 * draws[2:])
    mean = jnp.where(first | near | finale, state.foragers.pack.best, anywhere)
    sigma = jnp.where(finale, NARROW, WIDE * jnp.where(near, 0.01 ** draws[1], 1))
    return cma.start(mean, sigma, arena)


def _tell(state: Turns, points: Array, scores: Array) -> Turns:
    foraged = state._replace(foragers=differences.tell(state.foragers, points, scores))
    return either(state.is_cma_turn, _tell_cma(state, points, scores), foraged)


def _tell_cma(state: Turns, points: Array, scores: Array) -> Turns:
    (n, d), pack, status = points.shape, state.foragers.pack, state.status
    ranked, record = jnp.sort(scores), pack.scores.min()
    top, median, spread = ranked[0], ranked[n // 2], ranked[3 * n // 4] - ranked[0]
    current = cma.tell(state.gaussian, scores)

    stalled = jnp.where(median < status.best_median, 0, status.stalled + 1)
    hopeless = (spread < HOPELESS * (top - record)) | (stalled > 20 + 30 * d // n)
    over = hopeless | cma.has_converged(current, top, spread, LEVEL)
    status = RunStatus(
        jnp.minimum(median, status.best_median), stalled, status.leading | (top < record), over
    )

    takes_over = (jnp.arange(n) == jnp.argmin(pack.scores)) & (top < record)
    pack = pack._replace(
        points=jnp.where(takes_over[:, None], points[jnp.argmin(scores)][None], pack.points),
        scores=jnp.where(takes_over, top, pack.scores),
    )
    return state._replace(
        foragers=state.foragers._replace(pack=pack), gaussian=current, status=status
    )
