"""CMA-ES: the pack samples a Gaussian whose centre, size and shape follow its leaders.

This is active CMA-ES (Hansen 2016, "The CMA Evolution Strategy: A Tutorial") on a Cholesky factor
A of the covariance. With z normal, and weights w that are positive for the better half,

    x = mean + sigma A z,                  mean <- sum of w x over the better half,
    s <- (1 - c_s) s + √(c_s (2 - c_s) mu) sum of w z over the better half,
    A <- A chol((1 - c_1 - c_mu sum(w)) I + c_1 s sᵀ + c_mu sum(w z zᵀ)),
    sigma <- sigma exp(c_s / d (|s| / E|z| - 1)).

Departures: one path s serves both updates, as in MA-ES (Beyer & Sendhoff 2017), and past 100
dimensions A is diagonal. The Gaussian knows no walls: `into_box` folds its points in.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.optimize.base import Arena
from jaxwolf.optimize.draws import normal

MAX_FULL_DIMENSIONS = 100
MARGIN = 0.05  # as a share of the box


class Rates(NamedTuple):
    weights: np.ndarray
    mu: float
    c_s: float
    damping: float
    c_1: float
    c_mu: float


class Gaussian(NamedTuple):
    mean: Array
    sigma: Array
    factor: Array
    path: Array
    draws: Array  # the z last asked for


def learning_rates(n: int, d: int) -> Rates:
    """The tutorial's defaults for n points in d dimensions, kept a little short of singular."""
    raw = np.log((max(n, 2) + 1) / 2) - np.log(np.arange(1, max(n, 2) + 1))
    good, bad = raw.clip(min=0) / raw.clip(min=0).sum(), raw.clip(max=0) / -raw.clip(max=0).sum()
    mu, mu_bad = 1 / float(good @ good), 1 / float(bad @ bad)
    speed = 1 if d <= MAX_FULL_DIMENSIONS else (d + 2) / 3
    c_1 = speed * 2 / ((d + 1.3) ** 2 + mu)
    c_mu = min(0.9 - c_1, speed * 2 * (mu - 1.75 + 1 / mu) / ((d + 2) ** 2 + mu))
    c_s = (mu + 2) / (d + mu + 5)
    damping = 1 + c_s + 2 * max(0, ((mu - 1) / (d + 1)) ** 0.5 - 1)
    push = min(1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu + 2), (0.95 - c_1 - c_mu) / (d * c_mu))
    return Rates((good + push * bad)[:n], mu, c_s, damping, c_1, c_mu)


def into_box(points: Array, arena: Arena) -> Array:
    """The identity, but a parabola near each wall and a mirror image beyond it.

    An optimum on a wall so becomes a smooth minimum, which is found far sooner than by clipping.
    """
    margin = MARGIN * _span(arena)
    low, high = arena.low - margin, arena.high + margin
    mirrored = high - jnp.abs((points - low) % (2 * (high - low)) - (high - low))
    u = jnp.where((low <= points) & (points <= high), points, mirrored)
    x = jnp.where(u - low < 2 * margin, arena.low + (u - low) ** 2 / (4 * margin), u)
    return jnp.where(high - u < 2 * margin, arena.high - (high - u) ** 2 / (4 * margin), x)


def _out_of_box(x: Array, arena: Arena) -> Array:
    margin, above, below = MARGIN * _span(arena), x - arena.low, arena.high - x
    u = jnp.where(above < margin, arena.low - margin + 2 * jnp.sqrt(margin * above), x)
    return jnp.where(below < margin, arena.high + margin - 2 * jnp.sqrt(margin * below), u)


def _span(arena: Arena) -> Array:
    return jnp.where(arena.span > 0, arena.span, 1)


def start(x: Array, sigma: Array, arena: Arena) -> Gaussian:
    """A round Gaussian about the point x, with `sigma` as a share of the box."""
    factor = jnp.diag(_span(arena)) if len(x) <= MAX_FULL_DIMENSIONS else _span(arena)
    draws = jnp.zeros(arena.shape, x.dtype)
    return Gaussian(_out_of_box(x, arena), sigma, factor, jnp.zeros_like(x), draws)


def _steps(gaussian: Gaussian, z: Array) -> Array:
    return gaussian.sigma * (
        z @ gaussian.factor.T if gaussian.factor.ndim == 2 else z * gaussian.factor
    )


def has_converged(gaussian: Gaussian, top: Array, spread: Array, level: float) -> Array:
    """Whether the scores spread by under `level` of the top one, or the Gaussian is broken."""
    rounding = max(level, 8 * float(jnp.finfo(top.dtype).eps)) * jnp.abs(top)
    return ~(spread > rounding) | ~jnp.isfinite(gaussian.sigma * gaussian.factor).all()


def ask(key: Array, gaussian: Gaussian, arena: Arena) -> tuple[Array, Gaussian]:
    z = normal(key, arena.shape, gaussian.mean.dtype)
    return into_box(gaussian.mean + _steps(gaussian, z), arena), gaussian._replace(draws=z)


def tell(gaussian: Gaussian, scores: Array) -> Gaussian:
    z, A, (n, d) = gaussian.draws, gaussian.factor, gaussian.draws.shape
    weights, mu, c_s, damping, c_1, c_mu = learning_rates(n, d)
    w = jnp.asarray(weights, z.dtype)[jnp.argsort(jnp.argsort(scores))]
    advance = w.clip(min=0) @ z
    path = (1 - c_s) * gaussian.path + (c_s * (2 - c_s) * mu) ** 0.5 * advance
    kept = 1 - c_1 - c_mu * float(weights.sum())
    w = jnp.where(w < 0, w * d / (z**2).sum(axis=1), w)
    if A.ndim == 2:
        learnt = c_1 * jnp.outer(path, path) + c_mu * (z.T * w[None]) @ z
        A = A @ jnp.linalg.cholesky(kept * jnp.eye(d, dtype=z.dtype) + learnt)
    else:
        A = A * jnp.sqrt(kept + c_1 * path**2 + c_mu * w @ z**2)
    expected_length = d**0.5 * (1 - 1 / (4 * d) + 1 / (21 * d**2))
    growth = jnp.exp(jnp.minimum(1, c_s / damping * (jnp.linalg.norm(path) / expected_length - 1)))
    return Gaussian(gaussian.mean + _steps(gaussian, advance), gaussian.sigma * growth, A, path, z)
