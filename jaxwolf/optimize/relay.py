"""The default of `minimize`: two leader-guided searches that take turns with one pack."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize import chase, differences
from jaxwolf.optimize.base import Arena, Optimizer, either
from jaxwolf.optimize.draws import uniform

WIDE, NARROW = 0.2, 6e-4  # a chase's first step size, as a share of the box
NEAR_ALPHA = 1 / 3  # the share of later chases that start from the best point
LAST_STRETCH = 0.9
LEVEL = 1e-11  # a chase ends on scores this close, before rounding errors decide their order
HOPELESS = 0.01  # a chase's spread of scores, as a share of its distance behind the best


class Form(NamedTuple):
    """How the running chase is doing."""

    best_median: Array
    stalled: Array  # generations since the median last fell
    leading: Array  # whether it has ever held the best point
    over: Array


class Relay(NamedTuple):
    foragers: differences.Foragers
    chase: chase.Chase
    form: Form
    n_chases: Array
    chasing: Array  # whose turn this generation is


def leader_de_cma() -> Optimizer:
    """Leader-guided differential evolution and covariance adaptation, in turns.

    A chase (`jaxwolf.optimize.chase`) follows narrow, tilted valleys. It starts from the best
    point of the first generation, and has every generation until it converges or stalls. From
    then on `leader_de`, which hops between basins, has the even generations, and fresh chases
    have the odd ones: a third of them near the best point, the others anywhere. A chase's best
    point replaces the alpha wolf when it is better. The last tenth goes to a chase alone.

    Every step is made of differences of points and shares of the box, so the path does not
    depend on where the origin is, nor on the units of a coordinate.
    """
    return Optimizer(_init, _ask, _tell)


def _fresh_form(arena: Arena, over: bool) -> Form:
    unknown = jnp.full((), jnp.inf, arena.low.dtype)
    return Form(unknown, jnp.zeros((), jnp.int32), jnp.array(False), jnp.array(over))


def _init(key: Array, arena: Arena) -> Relay:
    form = _fresh_form(arena, over=True)
    idle = chase.start(arena.low, jnp.ones((), arena.low.dtype), arena)
    return Relay(differences.init(key, arena), idle, form, form.stalled, jnp.array(False))


def _ask(key: Array, state: Relay, arena: Arena, t: Array) -> tuple[Array, Relay]:
    forage_key, chase_key, start_key = jax.random.split(key, 3)
    home_stretch = jnp.ceil(LAST_STRETCH * arena.n_iter.astype(jnp.float32)).astype(t.dtype)
    finale = (t == home_stretch) & (state.n_chases > 1) & (state.form.over | ~state.form.leading)
    restart = (state.form.over & (t > 0)) | finale
    current, form = either(
        restart,
        (_new_chase(start_key, state, arena, finale), _fresh_form(arena, over=False)),
        (state.chase, state.form),
    )
    n_chases = state.n_chases + restart
    chasing = (t > 0) & ((n_chases == 1) | (t % 2 == 1) | (t >= home_stretch))
    foraged, foragers = differences.ask(forage_key, state.foragers, arena, t)
    chased, current = chase.ask(chase_key, current, arena)
    return jnp.where(chasing, chased, foraged), Relay(foragers, current, form, n_chases, chasing)


def _new_chase(key: Array, state: Relay, arena: Arena, finale: Array) -> chase.Chase:
    draws = uniform(key, (len(arena.low) + 2,), arena.low.dtype)
    first = state.n_chases == 0
    near = ~first & (draws[0] < NEAR_ALPHA)
    anywhere = arena.from_unit(0.1 + 0.8 * draws[2:])
    mean = jnp.where(first | near | finale, state.foragers.pack.best, anywhere)
    sigma = jnp.where(finale, NARROW, WIDE * jnp.where(near, 0.01 ** draws[1], 1))
    return chase.start(mean, sigma, arena)


def _tell(state: Relay, points: Array, scores: Array) -> Relay:
    foraged = state._replace(foragers=differences.tell(state.foragers, points, scores))
    return either(state.chasing, _tell_chase(state, points, scores), foraged)


def _tell_chase(state: Relay, points: Array, scores: Array) -> Relay:
    (n, d), pack, form = points.shape, state.foragers.pack, state.form
    ranked, record = jnp.sort(scores), pack.scores.min()
    top, median, spread = ranked[0], ranked[n // 2], ranked[3 * n // 4] - ranked[0]
    current = chase.tell(state.chase, scores)

    stalled = jnp.where(median < form.best_median, 0, form.stalled + 1)
    level = ~(spread > max(LEVEL, 8 * float(jnp.finfo(top.dtype).eps)) * jnp.abs(top))
    hopeless = (spread < HOPELESS * (top - record)) | (stalled > 20 + 30 * d // n)
    over = level | hopeless | ~jnp.isfinite(current.sigma * current.factor).all()
    form = Form(jnp.minimum(median, form.best_median), stalled, form.leading | (top < record), over)

    takes_over = (jnp.arange(n) == jnp.argmin(pack.scores)) & (top < record)
    pack = pack._replace(
        points=jnp.where(takes_over[:, None], points[jnp.argmin(scores)][None], pack.points),
        scores=jnp.where(takes_over, top, pack.scores),
    )
    return state._replace(foragers=state.foragers._replace(pack=pack), chase=current, form=form)
