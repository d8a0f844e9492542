"""Leave-one-out, or many small folds, from one inverse.

With v = A⁻¹ s and P = A⁻¹ - v vᵀ / sᵀv, leaving out the rows f leaves the residuals
(P_ff)⁻¹ (P s y)_f / s_f.
"""

from dataclasses import dataclass
from functools import cache, partial

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Numeric, ceil_div, even_share
from jaxwolf.lssvm.data import PAD, Data
from jaxwolf.lssvm.fold_tree import assemble, invert_factor
from jaxwolf.lssvm.kernels import Kernel, Params, static
from jaxwolf.lssvm.system import is_accurate, system_tile

MAX_TILES = 8


@register_dataclass
@dataclass(frozen=True)
class LeaveOut:
    """Splits that each train on all rows but their test rows."""

    data: Data
    tests: Numeric  # (splits, test rows), with PAD
    tile: int = static(0)  # the least size of the inverse's tiles

    @property
    def footprint(self) -> int:
        matrices = 6 * len(self.data.w) ** 2
        blocks = 3 * self.tests.size * self.tests.shape[1]
        return (matrices + blocks) * self.data.Y.itemsize

    def with_geometry(self, kernel: Kernel) -> "LeaveOut":
        return self

    def held_out(self, params: Params) -> Array:
        X, Y, w = self.data
        K = params.matrix(X, X)
        s = jnp.sqrt(w)
        A = system_tile(K, s, s, 1 / params.C)
        inverse = _invert(self.tile, A) if params.kernel.definite else jnp.linalg.inv(A)
        u, v = inverse @ (s[:, None] * Y), inverse @ s
        Py = u - jnp.outer(v, s @ u) / (s @ v)
        rows = self.tests
        real = rows != PAD
        P = inverse[rows[:, :, None], rows[:, None]] - v[rows, None] * v[rows][:, None] / (s @ v)
        P = jnp.where(real[:, :, None] & real[:, None], P, jnp.eye(rows.shape[1], dtype=P.dtype))
        scaled = Py[rows] / P if rows.shape[1] == 1 else jnp.linalg.solve(P, Py[rows])
        residuals = scaled / jnp.where(s > 0, s, 1)[rows, None]
        return jnp.where(is_accurate(K.diagonal(), w, params.C), Y[rows] - residuals, jnp.nan)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _invert(tile: int, A: Array) -> Array:
    size = even_share(len(A), max(tile, ceil_div(len(A), MAX_TILES)))
    spans = [slice(start, start + size) for start in range(0, len(A), size)]
    tiles = tuple(range(len(spans)))
    W = invert_factor(lambda i, j: A[spans[i], spans[j]], len(tiles))

    @cache
    def inverse(i: int, j: int) -> Array:
        return sum((W[p, i].T @ W[p, j] for p in tiles[i + 1 :]), W[i, i].T @ W[i, j])

    return assemble(inverse, tiles)


@_invert.defjvp
def _invert_jvp(tile: int, primals: tuple[Array], changes: tuple[Array]) -> tuple[Array, Array]:
    inverse = _invert(tile, *primals)
    return inverse, -inverse @ changes[0] @ inverse
