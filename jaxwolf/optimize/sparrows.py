"""The sparrow search algorithm."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import normal, uniform, uniforms
from jaxwolf.optimize.packs import Scored, uniform_start, unscored

EPSILON = 1e-30


def ssa(producers: float = 0.2, scouts: float = 0.1, safety: float = 0.8) -> Optimizer:
    """Sparrow search (Xue & Shen 2020). With ranks i from 1, T generations and normal draws Q:

        producers (the best)  x <- x exp(-i / (U T)), or x + Q when the alarm U reaches `safety`
        the worse half        x <- Q exp((worst - x) / i²)
        the others            x <- P + mean(±|x - P|), P being the best producer's new position
        scouts (at random)    x <- best + Q |x - best|, with Q per coordinate, or for the best one
                              x <- x + (2U - 1) |x - worst| / (f - f_worst + eps)

    A sparrow stays where it was if the new point is worse.

    This follows the paper. The MATLAB code in circulation has 20 scouts, whatever the flock's
    size, and they move a second time at the cost of 20 more evaluations a generation. It also
    evaluates producers, followers and scouts in turn. Here all move at once, so P is not scored
    before it is followed, and a scout makes only its scout's move.

    Parameters
    ----------
    producers, scouts : float, default=0.2, 0.1
        Shares of the flock.
    safety : float, default=0.8
        The level of alarm, from 0 to 1, at which the producers flee.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=ssa(scouts=0.2))
    >>> bool(found.fun < 1e-6)
    True
    """
    ask = Partial(_ask, producers, scouts, safety)
    return Optimizer(_init, ask, Scored.keep_better, members=_members)


def _members(flock: Scored) -> Array:
    return flock.points


def _init(key: Array, arena: Arena) -> Scored:
    return unscored(uniform_start(key, arena))


def _ask(
    producers: float,
    scouts: float,
    safety: float,
    key: Array,
    flock: Scored,
    arena: Arena,
    t: Array,
) -> tuple[Array, Scored]:
    alarm_key, scalar_key, q_key, sign_key, scout_key = jax.random.split(key, 5)
    order = jnp.where(t == 0, jnp.arange(arena.n_wolves), jnp.argsort(flock.scores))
    x, f, n = flock.points[order], flock.scores[order, None], arena.n_wolves
    i, best, worst = jnp.arange(1, n + 1, dtype=x.dtype)[:, None], x[:1], x[-1:]
    u, k, lot = uniforms(scalar_key, 3, (n, 1), x.dtype)
    Q = normal(q_key, (n, 1), x.dtype)

    calm = uniform(alarm_key, (), x.dtype) < safety
    produced = jnp.where(calm, x * jnp.exp(-i / (u * arena.n_iter.astype(x.dtype))), x + Q)
    P = arena.clip(produced[:1])
    signs = jnp.where(uniform(sign_key, x.shape, x.dtype) < 0.5, -1, 1).astype(x.dtype)
    followed = P + (signs * jnp.abs(x - P)).mean(axis=1, keepdims=True)
    moved = jnp.where(i > n / 2, Q * jnp.exp((worst - x) / i**2), followed)
    moved = jnp.where(i <= jnp.maximum(1, jnp.round(producers * n)), produced, moved)

    fled = x + jnp.nan_to_num((2 * k - 1) * jnp.abs(x - worst) / (f - f[-1:] + EPSILON))
    scouted = jnp.where(i == 1, fled, best + normal(scout_key, x.shape, x.dtype) * abs(x - best))
    is_scout = (lot > lot.T).sum(axis=1, keepdims=True, dtype=x.dtype) < jnp.round(scouts * n)
    return jnp.where(t == 0, x, jnp.where(is_scout, scouted, moved)), Scored(x, f[:, 0])
