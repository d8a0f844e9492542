"""A solved LS-SVM, f(x) = k(x, support) coef + bias, evaluated in blocks of flat memory."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.devices import on_cpu, tuned_jit
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.layout import Data, cut, even_tile

IMPORTANCE_POINTS = 512


def largest_tile() -> int:
    return 768 if on_cpu() else 4096


class Solution(NamedTuple):
    params: Params
    support: np.ndarray
    coef: np.ndarray  # (support rows, targets)
    bias: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        """(rows, targets). `X` is read by slices, so it may be larger than memory."""
        tiles, n_rows = self._tiles(), len(X)
        size = next((size for size in (16, 128) if n_rows <= size), largest_tile())
        values = np.empty((n_rows, len(self.bias)))
        for start in range(0, n_rows, size):
            block = X[start : start + size]
            full = np.pad(block, ((0, size - len(block)), (0, 0)), mode="edge")
            sums = np.asarray(_kernel_sum(self.params, tiles, full))
            values[start : start + size] = sums[: len(block)]
        return values + self.bias

    def importances(self) -> np.ndarray:
        """Each feature's share of the squared change in f between random pairs of support rows.

        The slope is taken part of the way along, as integrated gradients do: at the rows
        themselves, a narrow kernel is flat in a 0/1 feature however much that feature matters.
        """
        random = np.random.default_rng(0)
        start, end = self.support[random.integers(len(self.support), size=(2, IMPORTANCE_POINTS))]
        points = start + random.random((IMPORTANCE_POINTS, 1)) * (end - start)
        energy = np.asarray(_energies(self.params, self._tiles(), points, end - start))
        totals = energy.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        shares = (energy / totals).sum(axis=0)
        return shares / shares.sum() if shares.any() else shares

    def _tiles(self) -> Data:
        n_rows = len(self.support)
        rows = cut(np.arange(n_rows), even_tile(n_rows, largest_tile()))
        return jax.device_put(Data(self.support, self.coef, np.ones(n_rows)).take(rows))


@tuned_jit
def _kernel_sum(params: Params, tiles: Data, X: Array) -> Array:
    @jax.checkpoint
    def add(total: Array, tile: Data) -> tuple[Array, None]:
        return total + params.matrix(X, tile.X) @ (tile.Y * tile.w[:, None]), None

    return jax.lax.scan(add, jnp.zeros((len(X), tiles.Y.shape[-1]), X.dtype), tiles)[0]


@jax.jit
def _energies(params: Params, tiles: Data, points: Array, steps: Array) -> Array:
    def of_target(coef: Array) -> Array:
        one = tiles._replace(Y=(coef / jnp.maximum(jnp.abs(coef).max(), 1e-300))[..., None])
        slopes = jax.grad(lambda X: _kernel_sum(params, one, X).sum())(points)
        return ((slopes * steps) ** 2).sum(axis=0)

    return jax.lax.map(of_target, jnp.moveaxis(tiles.Y, -1, 0))
