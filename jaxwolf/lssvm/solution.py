"""A solved LS-SVM, f(x) = k(x, support) coef + bias, evaluated in blocks of flat memory."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from jaxwolf.arrays import Features, RowSource, bucket, even_share
from jaxwolf.lssvm.data import Data, cut
from jaxwolf.lssvm.kernels import Params
from jaxwolf.runtime.profile import Profile
from jaxwolf.runtime.programs import program

IMPORTANCE_POINTS = 512
SMALL_BLOCKS = (16, 128)  # rows, so that a few predictions do not pay for a whole block


class Solution(NamedTuple):
    params: Params
    support: Float[np.ndarray, "support features"]
    coef: Float[np.ndarray, "support targets"]
    bias: Float[np.ndarray, " targets"]

    def predict(self, X: RowSource, profile: Profile) -> Float[np.ndarray, "rows targets"]:
        tiles = self._tiles(profile)
        size = next((size for size in SMALL_BLOCKS if len(X) <= size), profile.solve_tile)
        values = np.empty((len(X), len(self.bias)))
        for start in range(0, len(X), size):
            block = X[start : start + size]
            full = np.pad(block, ((0, size - len(block)), (0, 0)), mode="edge")
            sums = np.asarray(_kernel_sum(self.params, tiles, full))
            values[start : start + size] = sums[: len(block)]
        return values + self.bias

    def importances(self, profile: Profile) -> Float[np.ndarray, " features"]:
        """Each feature's share of the squared change in f between random pairs of support rows.

        The slope is taken part of the way along, as integrated gradients do: at the rows
        themselves, a narrow kernel is flat in a 0/1 feature however much that feature matters.
        """
        random = np.random.default_rng(0)
        start, end = self.support[random.integers(len(self.support), size=(2, IMPORTANCE_POINTS))]
        points = start + random.random((IMPORTANCE_POINTS, 1)) * (end - start)
        energy = np.asarray(_energies(self.params, self._tiles(profile), points, end - start))
        totals = energy.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        shares = (energy / totals).sum(axis=0)
        return shares / shares.sum() if shares.any() else shares

    def _tiles(self, profile: Profile) -> Data:
        n_rows = len(self.support)
        rows = cut(np.arange(n_rows), tile_size(n_rows, profile))
        return jax.device_put(Data(self.support, self.coef, np.ones(n_rows)).take(rows))


def tile_size(n_rows: int, profile: Profile) -> int:
    return bucket(even_share(n_rows, profile.solve_tile))


@program
def _kernel_sum(params: Params, tiles: Data, X: Features) -> Array:
    @jax.checkpoint
    def add(total: Array, tile: Data) -> tuple[Array, None]:
        return total + params.matrix(X, tile.X) @ (tile.Y * tile.w[:, None]), None

    return jax.lax.scan(add, jnp.zeros((len(X), tiles.Y.shape[-1]), X.dtype), tiles)[0]


@program
def _energies(params: Params, tiles: Data, points: Features, steps: Features) -> Array:
    def of_target(coef: Array) -> Array:
        one = tiles._replace(Y=(coef / jnp.maximum(jnp.abs(coef).max(), 1e-300))[..., None])
        slopes = jax.grad(lambda X: _kernel_sum(params, one, X).sum())(points)
        return ((slopes * steps) ** 2).sum(axis=0)

    return jax.lax.map(of_target, jnp.moveaxis(tiles.Y, -1, 0))
