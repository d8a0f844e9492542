"""The LS-SVM's linear system (Suykens & Vandewalle 1999), with weights w and s = √w.

    A = diag(s) K diag(s) + I/C,    A [u, v] = [s y, s],    b = sᵀu / sᵀv,    alpha = s (u - b v)

and f(x) = k(x, X) alpha + b. A row of weight 0 drops out, which is how tiles are padded.
"""

import jax.numpy as jnp
from jax import Array

from jaxwolf.arrays import Scalar, Weights
from jaxwolf.lssvm.data import Data

MOST_ROUNDING = 0.01  # of the ridge


def system_tile(K: Array, s_rows: Array, s_columns: Array, ridge: Scalar | None) -> Array:
    """A tile of A. `ridge` is 1/C on the diagonal, and None off it."""
    A = s_rows[:, None] * K * s_columns[None]
    return A if ridge is None else A + ridge * jnp.eye(len(K), dtype=K.dtype)


def right_hand_sides(tiles: Data, n_splits: int) -> Array:
    """[s y, s] for every split: (tiles, splits, targets + 1, rows)."""
    columns = jnp.concatenate([tiles.Y, jnp.ones_like(tiles.Y[..., :1])], axis=-1).mT
    return jnp.repeat((jnp.sqrt(tiles.w)[:, None] * columns)[:, None], n_splits, axis=1)


def coefficients(solutions: Array, w: Weights) -> tuple[Array, Array]:
    """alpha (tiles, splits, targets, rows) and b (splits, targets) from the solutions [u, v]."""
    weighted = solutions * jnp.sqrt(w)[:, None, None]
    sums = weighted.sum(axis=(0, 3))
    bias = sums[:, :-1] / sums[:, -1:]
    return weighted[:, :, :-1] - bias[None, :, :, None] * weighted[:, :, -1:], bias


def is_accurate(diagonal: Array, w: Weights, C: Scalar) -> Array:
    """Whether rounding in K is small beside I/C. Past that, a solve is silently wrong."""
    rounding = jnp.finfo(diagonal.dtype).eps * jnp.sqrt(((diagonal * w) ** 2).sum())
    return rounding * C < MOST_ROUNDING
