"""Leave-one-out, many small folds, and the evidence: all from one inverse.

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
        return (6 * len(self.data.w) ** 2 + 3 * self.tests.size * self.tests.shape[1]) * self.data.Y.itemsize

    def with_geometry(self, kernel: Kernel) -> "LeaveOut":
        return self

    def held_out(self, params: Params) -> Array:
        A, s, sound = _system(self.data, params)
        inverse = _invert(A)[0] if params.kernel.definite else jnp.linalg.inv(A)
        Py, v = _project(inverse, s, self.data.Y)
        rows, real = self.tests, self.tests != PAD
        P = inverse[rows[:, :, None], rows[:, None]] - v[rows, None] * v[rows][:, None] / (s @ v)
        P = jnp.where(real[:, :, None] & real[:, None], P, jnp.eye(rows.shape[1], dtype=P.dtype))
        scaled = Py[rows] / P if rows.shape[1] == 1 else jnp.linalg.solve(P, Py[rows])
        residuals = scaled / jnp.where(s > 0, s, 1)[rows, None]
        return jnp.where(sound, self.data.Y[rows] - residuals, jnp.nan)


def log_evidence(data: Data, params: Params) -> Array:
    """The log marginal likelihood for one target, up to a constant, with the bias integrated
    out and the signal's scale profiled out. Several targets give the mean."""
    A, s, sound = _system(data, params)
    inverse, log_det = _invert(jax.lax.stop_gradient(A))
    Py, v = _project(inverse, s, data.Y)
    total, misfit = data.w.sum(), (s[:, None] * data.Y * Py).sum(axis=0)
    misfit += jnp.finfo(A.dtype).tiny ** 0.5  # a constant target
    value = (total - 1) * jnp.log(misfit).mean() + log_det + jnp.log(s @ v)
    # Its derivative by A in closed form, which spares autodiff two matrix products.
    slope = inverse - jnp.outer(v, v) / (s @ v) - (total - 1) * (Py / misfit) @ Py.T / len(misfit)
    value += (slope * (A - jax.lax.stop_gradient(A))).sum()
    return jnp.where(sound, -(value + (len(A) - total) * jnp.log(params.C)) / 2, jnp.nan)


def _system(data: Data, params: Params) -> tuple[Array, Array, Array]:
    K, s = params.matrix(data.X, data.X), jnp.sqrt(data.w)
    sound = trusted(jax.lax.stop_gradient(K).diagonal(), data.w, params.C)
    return system_tile(K, s, s, 1 / params.C), s, sound


def _project(inverse: Array, s: Array, Y: Array) -> tuple[Array, Array]:
    """P s y, and v."""
    u, v = inverse @ (s[:, None] * Y), inverse @ s
    return u - jnp.outer(v, s @ u) / (s @ v), v


@jax.custom_jvp
def _invert(A: Array) -> tuple[Array, Array]:
    """A⁻¹ and log det A, by tiles."""
    size = even_tile(len(A), max(272 if on_cpu() else 2048, -(-len(A) // MAX_TILES)), int)
    spans = [slice(start, start + size) for start in range(0, len(A), size)]
    tiles = tuple(range(len(spans)))
    W = invert_factor(lambda i, j: A[spans[i], spans[j]], len(tiles))
    inverse = assemble(cache(lambda i, j: sum(W[p, i].T @ W[p, j] for p in tiles[i:])), tiles)
    return inverse, -2 * jnp.log(jnp.concatenate([W[i, i].diagonal() for i in tiles])).sum()


@_invert.defjvp
def _invert_jvp(primals: tuple[Array], tangents: tuple[Array]) -> Any:
    (inverse, log_det), (dA,) = _invert(*primals), tangents
    return (inverse, log_det), (-inverse @ dA @ inverse, (inverse * dA).sum())
