"""Held-out predictions from one batched Cholesky of every split's whole training set.

It shares no work between the splits, as the fold tree does. But it compiles in half the time, and
on a few hundred rows it runs as fast.
"""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import cho_solve
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Numeric
from jaxwolf.lssvm.data import PAD, Data
from jaxwolf.lssvm.kernels import Kernel, Params
from jaxwolf.lssvm.system import is_accurate, system_tile
from jaxwolf.runtime.programs import program

_unit_geometry = program(Kernel.measure)


@register_dataclass
@dataclass(frozen=True)
class WholeFolds:
    data: Data
    trains: Numeric  # (splits, training rows), with PAD
    tests: Numeric  # (splits, test rows), with PAD
    geometry: Array | None = None  # distances or products at sigma = 1, for shared widths

    @property
    def footprint(self) -> int:
        n_rows = len(self.data.w)
        factors = 2 * self.trains.size * self.trains.shape[1]
        columns = 6 * len(self.trains) * (self.data.Y.size + n_rows)
        return (2 * n_rows**2 + factors + columns) * self.data.Y.itemsize

    def with_geometry(self, kernel: Kernel) -> "WholeFolds":
        if kernel.geometry is None:
            return self
        return replace(self, geometry=_unit_geometry(kernel, self.data.X, self.data.X, 1.0))

    def held_out(self, params: Params) -> Array:
        """(splits, test rows, targets)"""
        X, Y, w = self.data
        if self.geometry is not None and jnp.ndim(params.sigma) == 0:
            K = params.kernel.profile(self.geometry * params.sigma**-2)
        else:
            K = params.matrix(X, X)
        fixed_K, ridge = jax.lax.stop_gradient((K, 1 / params.C))

        def predict(train: Numeric, test: Numeric) -> Array:
            s = jnp.sqrt(w[train] * (train != PAD))

            def kernel_sums(coef: Array) -> Array:
                """At every row, for coefficients (columns, training rows)."""
                return jnp.zeros((len(coef), len(K)), K.dtype).at[:, train].add(coef) @ K

            # The factor is a constant to autodiff: a gradient costs one more substitution.
            A = system_tile(fixed_K[train][:, train], s, s, ridge)
            L = jax.lax.linalg.cholesky(A.T, symmetrize_input=False)
            solutions = jax.lax.custom_linear_solve(
                lambda V: s * kernel_sums(s * V)[:, train] + V / params.C,
                s * jnp.concatenate([Y[train].T, jnp.ones_like(s)[None]]),
                lambda _, R: cho_solve((L, True), R.T).T,
                symmetric=True,
            )
            u, v = s * solutions[:-1], s * solutions[-1]
            bias = u.sum(axis=1) / v.sum()
            return kernel_sums(u - bias[:, None] * v)[:, test].T + bias

        predictions = jax.vmap(predict)(self.trains, self.tests)
        return jnp.where(is_accurate(fixed_K.diagonal(), w, params.C), predictions, jnp.nan)
