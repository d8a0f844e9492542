"""The LS-SVM's linear system (Suykens & Vandewalle 1999), with weights w and s = √w.

    A = diag(s) K diag(s) + I/C,    A [u, v] = [s y, s],    b = sᵀu / sᵀv,    alpha = s (u - b v)

and f(x) = k(x, X) alpha + b. A row of weight 0 drops out, which is how tiles are padded.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.arrays import Features, Scalar, Weights
from jaxwolf.lssvm.data import Data

MOST_ROUNDING = 0.01  # of the ridge


def system_tile(K: Array, s_rows: Array, s_columns: Array, ridge: Scalar | None) -> Array:
    """A tile of A. `ridge` is 1/C on the diagonal, and None off it."""
    A = s_rows[:, None] * K * s_columns[None]
    return A if ridge is None else A + ridge * jnp.eye(len(K), dtype=K.dtype)


def lower_tiles(pairwise: Callable[[Features, Features], Array], X: Features) -> Array:
    """A symmetric matrix as the tiles of its lower triangle, row by row."""
    n_tiles, size, n_features = X.shape
    i, j = np.tril_indices(n_tiles)
    if n_features > 2 * size:  # scaling each tile once for each pair would cost the most
        rows = X.reshape(-1, n_features)
        return pairwise(rows, rows).reshape(n_tiles, size, n_tiles, size)[i, :, j]
    return jax.vmap(pairwise)(X[i], X[j])


def system_tiles(K: Array, w: Weights, ridge: Scalar) -> Callable[[int, int], Array]:
    """Tile (i, j) of A, from the lower tiles of K."""
    s = jnp.sqrt(w)
    return lambda i, j: system_tile(K[_pair(i, j)], s[i], s[j], ridge if i == j else None)


def diagonal_of(K: Array, n_tiles: int) -> Array:
    return jnp.stack([K[_pair(i, i)].diagonal() for i in range(n_tiles)])


def _pair(i: int, j: int) -> int:
    return i * (i + 1) // 2 + j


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
