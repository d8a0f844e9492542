"""Exact held-out predictions for any splits, through the fold tree."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Features, Numeric
from jaxwolf.lssvm.data import Data
from jaxwolf.lssvm.fold_tree import Trains, cholesky_solver, pivoted_solver
from jaxwolf.lssvm.kernels import Kernel, Params, static
from jaxwolf.lssvm.system import (
    coefficients,
    diagonal_of,
    is_accurate,
    lower_tiles,
    right_hand_sides,
    system_tiles,
)
from jaxwolf.runtime.programs import program
from jaxwolf.runtime.sharding import map_batches


@register_dataclass
@dataclass(frozen=True)
class Folds:
    tiles: Data  # (trees, tiles, rows, ...)
    places: Numeric  # (trees, splits, test rows)
    trains: Trains = static(())
    inverts_tiles: bool = static(False)
    geometry: Array | None = None  # distances or products at sigma = 1, for shared widths

    @property
    def footprint(self) -> int:
        """Bytes of working memory for one candidate."""
        _, n_tiles, size, n_targets = self.tiles.Y.shape
        per_pair = size * (4 * size + 4 * len(self.trains) * (n_targets + 1))
        return n_tiles * (n_tiles + 1) // 2 * per_pair * self.tiles.Y.itemsize

    def with_geometry(self, kernel: Kernel) -> "Folds":
        if kernel.geometry is None or len(self.places) > 1:
            return self
        return replace(self, geometry=_unit_geometry(kernel, self.tiles.X))

    def held_out(self, params: Params) -> Array:
        """(splits, test rows, targets)"""
        # Recomputing each tree for a gradient keeps the memory at that of one.
        predict = jax.checkpoint(Folds._predict) if len(self.places) > 1 else Folds._predict
        by_tree = map_batches(lambda tree: predict(tree, params), self, 1)
        return by_tree.reshape(-1, *by_tree.shape[2:])

    def _predict(self, params: Params) -> Array:
        w = self.tiles.w
        s = jnp.sqrt(w)
        if self.geometry is not None and jnp.ndim(params.sigma) == 0:
            K = params.kernel.profile(self.geometry * params.sigma**-2)
        else:
            K = lower_tiles(params.matrix, self.tiles.X)
        fixed_K, ridge = jax.lax.stop_gradient((K, 1 / params.C))
        tile = system_tiles(fixed_K, w, ridge)

        # The factors are constants to autodiff: a gradient costs one more substitution.
        if params.kernel.definite:
            solve = cholesky_solver(tile, self.trains, self.inverts_tiles)
        else:
            solve = pivoted_solver(tile, self.trains)
        scale = s[:, None, None]
        solutions = jax.lax.custom_linear_solve(
            lambda V: scale * _multiply(K, scale * V) + V / params.C,
            right_hand_sides(self.tiles, len(self.trains)),
            lambda _, R: solve(R),
            symmetric=True,
        )
        alpha, bias = coefficients(solutions, w)
        fitted = _multiply(K, alpha).transpose(1, 0, 3, 2).reshape(len(bias), w.size, -1)
        predictions = jax.vmap(lambda rows, places: rows[places])(fitted, self.places)
        diagonal = diagonal_of(fixed_K, len(w))
        return jnp.where(is_accurate(diagonal, w, params.C), predictions + bias[:, None], jnp.nan)


@program
def _unit_geometry(kernel: Kernel, X: Features) -> Array:
    return jax.vmap(lambda X: lower_tiles(lambda U, V: kernel.measure(U, V, 1), X))(X)


def _multiply(K: Array, V: Array) -> Array:
    """The symmetric matrix with lower tiles K, times V (tiles, ..., rows)."""
    i, j = np.tril_indices(len(V))
    flat = V.reshape(len(V), -1, V.shape[-1])
    tile_of = np.eye(len(V), dtype=V.dtype)
    below = jnp.einsum("pt,pcr->tcr", tile_of[i], flat[j] @ K.mT)
    above = jnp.einsum("pt,pcr->tcr", tile_of[j] * (i > j)[:, None], flat[i] @ K)
    return (below + above).reshape(V.shape)
