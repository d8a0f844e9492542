"""A chase: the pack samples a Gaussian whose centre, size and shape follow its leaders.

This is active CMA-ES (Hansen 2016, "The CMA Evolution Strategy: A Tutorial") on a Cholesky factor
A of the covariance. With z normal, and weights w that are positive for the better half,

    x = mean + sigma A z,                  mean <- sum of w x over the better half,
    s <- (1 - c_s) s + √(c_s (2 - c_s) mu) sum of w z over the better half,
    A <- A chol((1 - c_1 - c_mu sum(w)) I + c_1 s sᵀ + c_mu sum(w z zᵀ)),
    sigma <- sigma exp(c_s / d (|s| / E|z| - 1)).

Departures: one path s serves both updates, as in MA-ES (Beyer & Sendhoff 2017); a clipped point
enters by the step really taken; past 100 dimensions A is diagonal.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import solve_triangular

from jaxwolf.optimize.base import Arena
from jaxwolf.optimize.draws import normal

MAX_FULL_DIMENSIONS = 100


class Rates(NamedTuple):
    weights: np.ndarray
    mu: float
    c_s: float
    damping: float
    c_1: float
    c_mu: float


class Chase(NamedTuple):
    mean: Array
    sigma: Array
    factor: Array
    path: Array
    draws: Array  # the z last asked for, corrected for clipping
    clipped: Array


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


def start(mean: Array, sigma: Array, arena: Arena) -> Chase:
    """A round chase, with `sigma` as a share of the box."""
    span = jnp.where(arena.span > 0, arena.span, 1)
    factor = jnp.diag(span) if len(span) <= MAX_FULL_DIMENSIONS else span
    draws = jnp.zeros(arena.shape, mean.dtype)
    return Chase(mean, sigma, factor, jnp.zeros_like(mean), draws, jnp.zeros(len(draws), bool))


def ask(key: Array, chase: Chase, arena: Arena) -> tuple[Array, Chase]:
    A, d = chase.factor, len(chase.mean)
    z = normal(key, arena.shape, A.dtype)
    wanted = chase.mean[None] + chase.sigma * (z @ A.T if A.ndim == 2 else z * A[None])
    points = arena.clip(wanted)
    cut = jnp.where(arena.span[None] > 0, points - wanted, 0) / chase.sigma
    z += solve_triangular(A, cut.T, lower=True).T if A.ndim == 2 else cut / A[None]
    longest = d**0.5 + 2 * d / (d + 2)
    clipped = (cut != 0).any(axis=1)
    z /= jnp.where(clipped, jnp.maximum(1, jnp.linalg.norm(z, axis=1) / longest), 1)[:, None]
    return points, chase._replace(draws=z, clipped=clipped)


def tell(chase: Chase, points: Array, scores: Array) -> Chase:
    (n, d), z, A = points.shape, chase.draws, chase.factor
    weights, mu, c_s, damping, c_1, c_mu = learning_rates(n, d)
    w = jnp.asarray(weights, z.dtype)[jnp.argsort(jnp.argsort(scores))]
    good = w.clip(min=0)
    mean = chase.mean + good @ (points - chase.mean[None])
    path = (1 - c_s) * chase.path + (c_s * (2 - c_s) * mu) ** 0.5 * (good @ z)
    w = jnp.where(chase.clipped, good, w)
    kept = 1 - c_1 - c_mu * w.sum()
    w = jnp.where(w < 0, w * d / (z**2).sum(axis=1), w)
    if A.ndim == 2:
        learnt = c_1 * jnp.outer(path, path) + c_mu * (z.T * w[None]) @ z
        A = A @ jnp.linalg.cholesky(kept * jnp.eye(d, dtype=z.dtype) + learnt)
    else:
        A = A * jnp.sqrt(kept + c_1 * path**2 + c_mu * w @ z**2)
    expected_length = d**0.5 * (1 - 1 / (4 * d) + 1 / (21 * d**2))
    growth = jnp.exp(jnp.minimum(1, c_s / damping * (jnp.linalg.norm(path) / expected_length - 1)))
    return chase._replace(mean=mean, sigma=chase.sigma * growth, factor=A, path=path)
