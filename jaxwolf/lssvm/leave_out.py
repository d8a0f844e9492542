"""Leave-one-out, or many small folds, from one inverse.

With v = A⁻¹ s and P = A⁻¹ - v vᵀ / sᵀv, leaving out the rows f leaves the residuals
(P_ff)⁻¹ (P s y)_f / s_f.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.devices import on_cpu
from jaxwolf.lssvm.fold_tree import assemble, invert_factor
from jaxwolf.lssvm.kernels import Kernel, Params
from jaxwolf.lssvm.layout import PAD, Data, even_tile
from jaxwolf.lssvm.system import system_tile, trusted

MAX_TILES = 8


@register_dataclass
@dataclass(frozen=True)
class LeaveOut:
    """Splits that each train on all rows but their test rows."""

    data: Data
    tests: Any  # (splits, test rows), with PAD

    @property
    def footprint(self) -> int:
        return (
            6 * len(self.data.w) ** 2 + 3 * self.tests.size * self.tests.shape[1]
        ) * self.data.Y.itemsize

    def with_geometry(self, kernel: Kernel) -> "LeaveOut":
        return self

    def held_out(self, params: Params) -> Array:
        X, Y, w = self.data
        K, s = params.matrix(X, X), jnp.sqrt(w)
        A = system_tile(K, s, s, 1 / params.C)
        inverse = _invert(A) if params.kernel.definite else jnp.linalg.inv(A)
        u, v = inverse @ (s[:, None] * Y), inverse @ s
        Py = u - jnp.outer(v, s @ u) / (s @ v)
        rows, real = self.tests, self.tests != PAD
        P = inverse[rows[:, :, None], rows[:, None]] - v[rows, None] * v[rows][:, None] / (s @ v)
        P = jnp.where(real[:, :, None] & real[:, None], P, jnp.eye(rows.shape[1], dtype=P.dtype))
        scaled = Py[rows] / P if rows.shape[1] == 1 else jnp.linalg.solve(P, Py[rows])
        residuals = scaled / jnp.where(s > 0, s, 1)[rows, None]
        return jnp.where(trusted(K.diagonal(), w, params.C), Y[rows] - residuals, jnp.nan)


@jax.custom_jvp
def _invert(A: Array) -> Array:
    size = even_tile(len(A), max(272 if on_cpu() else 2048, -(-len(A) // MAX_TILES)), int)
    spans = [slice(start, start + size) for start in range(0, len(A), size)]
    tiles = tuple(range(len(spans)))
    W = invert_factor(lambda i, j: A[spans[i], spans[j]], len(tiles))
    inverse: Any = cache(lambda i, j: sum(W[p, i].T @ W[p, j] for p in tiles[i:]))
    return assemble(inverse, tiles)


_invert.defjvps(lambda change, inverse, A: -inverse @ change @ inverse)
