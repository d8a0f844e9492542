"""The five swappable parts of a grey wolf optimiser. U is a fresh uniform draw on [0, 1].

start     (key, arena) -> points
schedule  (tau, z) -> a, where z follows the logistic map from one generation to the next
move      (key, wolves, leaders, a) -> one proposal per leader, (leaders, wolves, dimensions)
weights   (key, leaders' scores) -> weights that sum to 1
repair    (key, points, arena) -> points inside the box
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from jaxwolf.optimize.base import Arena, as_pytree
from jaxwolf.optimize.draws import uniform, uniforms
from jaxwolf.optimize.packs import uniform_start

Schedule = Callable[[Array, Array], Array]


def given_start(points: Array, key: Array, arena: Arena) -> Array:
    """These points, in search coordinates; uniform ones fill the rest of the pack."""
    if points.shape[1:] != arena.low.shape or len(points) > arena.n_wolves:
        raise ValueError(f"start must fit a pack of shape {arena.shape}; got {points.shape}.")
    return uniform_start(key, arena).at[: len(points)].set(points.astype(arena.low.dtype))


def logistic_map(z: Array) -> Array:
    """z <- 4 z (1 - z), nudged off 0, ¼, ½, ¾ and 1, where it would stick."""
    stuck = jnp.abs(4 * z - jnp.round(4 * z)) < 1e-3
    z = jnp.where(stuck, (z + 0.01) % 1, z)
    return 4 * z * (1 - z)


def tent_map(z: Array) -> Array:
    """Skewed, because the symmetric tent collapses to 0 in floating point."""
    return jnp.where(z < 0.7, z / 0.7, (1 - z) / 0.3).clip(1e-4, 1 - 1e-4)


def _chaotic_start(chaos: Callable[[Array], Array], key: Array, arena: Arena) -> Array:
    seed = uniform(key, arena.low.shape, arena.low.dtype)
    _, orbit = jax.lax.scan(lambda z, _: (chaos(z),) * 2, seed, length=arena.n_wolves)
    return arena.from_unit(orbit)


def linear(tau: Array, z: Array) -> Array:
    """a = 2 (1 - tau)."""
    return 2 * (1 - tau)


def _power(p: float, tau: Array, z: Array) -> Array:
    return 2 * (1 - tau) ** p


def power(p: float = 0.7) -> Schedule:
    """a = 2 (1 - tau)^p."""
    return Partial(_power, p)


def _concave(eta: float, tau: Array, z: Array) -> Array:
    return 2 - 2 * tau**eta


def concave(eta: float = 2.0) -> Schedule:
    """a = 2 - 2 tau^eta."""
    return Partial(_concave, eta)


def _chaotic(schedule: Schedule, k: float, tau: Array, z: Array) -> Array:
    return jnp.maximum(0.01, schedule(tau, z) + k * (z - 0.5))


def chaotic(schedule: Schedule = linear, k: float = 0.2) -> Schedule:
    """a = max(0.01, schedule + k (z - ½))."""
    return Partial(_chaotic, as_pytree(schedule), k)


def coefficients(key: Array, wolves: Array, leaders: Array, a: Array) -> tuple[Array, Array]:
    """A = a (2U - 1) and c = 2U, for each leader, wolf and coordinate."""
    u, v = uniforms(key, 2, (len(leaders), *wolves.shape), wolves.dtype)
    return a * (2 * u - 1), 2 * v


def encircle(key: Array, wolves: Array, leaders: Array, a: Array) -> Array:
    """X_k = L_k - A |c L_k - x|, the 2014 step. The term c L_k pulls towards the origin."""
    A, c = coefficients(key, wolves, leaders, a)
    return leaders[:, None] - A * jnp.abs(c * leaders[:, None] - wolves[None])


def encircle_anywhere(key: Array, wolves: Array, leaders: Array, a: Array) -> Array:
    """X_k = L_k - A c |L_k - x|, which does not depend on where the origin is."""
    A, c = coefficients(key, wolves, leaders, a)
    return leaders[:, None] - A * c * jnp.abs(leaders[:, None] - wolves[None])


def equal_weights(key: Array, scores: Array) -> Array:
    return jnp.full_like(scores, 1 / len(scores))


def fitness_weights(key: Array, scores: Array) -> Array:
    """Proportional to |f_1| / (|f_1| + f - f_1): that is 1/f, extended to any sign of f."""
    size, behind = jnp.abs(scores[0]), scores - scores[0]
    share = jnp.where(scores == scores[0], 1, size / (size + behind))
    return share / share.sum()


def random_weights(key: Array, scores: Array) -> Array:
    """(1 + U, 1, 1 - U) / 3, with one draw a generation."""
    r = uniform(key, (), scores.dtype)
    return jnp.stack([1 + r, jnp.ones_like(r), 1 - r]) / 3


def clip(key: Array, points: Array, arena: Arena) -> Array:
    return arena.clip(points)


def jitter(key: Array, points: Array, arena: Arena) -> Array:
    """A coordinate that left the box returns up to 1% of the way inside."""
    inward = 0.01 * (uniform_start(key, arena) - arena.low)
    inside = jnp.where(points < arena.low, arena.low + inward, points)
    return jnp.where(points > arena.high, arena.high - inward, inside)


def redraw(key: Array, points: Array, arena: Arena) -> Array:
    """A coordinate that left the box is drawn again."""
    return jnp.where(points == arena.clip(points), points, uniform_start(key, arena))


PARTS: dict[str, dict[str, Callable[..., Array]]] = {
    "start": {
        "uniform": uniform_start,
        "logistic": Partial(_chaotic_start, Partial(logistic_map)),
        "tent": Partial(_chaotic_start, Partial(tent_map)),
    },
    "schedule": {"linear": linear, "power": power(), "concave": concave(), "chaotic": chaotic()},
    "move": {"encircle": encircle, "shift-invariant": encircle_anywhere},
    "weights": {"equal": equal_weights, "fitness": fitness_weights, "random": random_weights},
    "repair": {"clip": clip, "jitter": jitter, "redraw": redraw},
}
