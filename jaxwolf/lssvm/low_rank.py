"""The Nyström LS-SVM: f(x) = k(x, centres) beta + b, from sums over blocks of rows.

With features z = k(centres, x) it solves (Σ w z̃ z̃ᵀ + K_mm / C) beta = Σ w z̃ y, where z̃ is z less
its mean. These normal equations square the condition number, so where that would cost accuracy
the features are whitened first, z = L⁻¹ k with L Lᵀ = K_mm, at twice the work.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Features, Numeric, Scalar, ceil_div, even_share
from jaxwolf.lssvm.data import PAD, Data, cut
from jaxwolf.lssvm.fold_tree import Factor, cholesky_solver, invert_factor
from jaxwolf.lssvm.kernels import Kernel, Params
from jaxwolf.runtime.profile import Profile
from jaxwolf.runtime.programs import program

MAX_TILES = 6
JITTER = 100  # times the rounding error of K_mm, so that equal centres do no harm


class Centres(NamedTuple):
    X: Features  # (tiles, rows, features)
    real: Numeric  # 0 for padding


class Moments(NamedTuple):
    """Weighted sums over each split's training rows; the splits are the first axis."""

    zz: Factor
    zy: Array  # (splits, tiles, targets + 1, rows); the last target is the constant 1
    y: Array


class Basis(NamedTuple):
    params: Params
    centres: Centres
    whitener: Factor | None = None

    def gram_tile(self, i: int, j: int) -> Array:
        rows, columns = (Centres(self.centres.X[k], self.centres.real[k]) for k in (i, j))
        return _gram_tile(self.params, rows, columns, i == j)

    def whitened(self) -> "Basis":
        return self._replace(whitener=invert_factor(self.gram_tile, len(self.centres.X)))

    def features(self, X: Features) -> list[Array]:
        """One array (centres of a tile, rows) for each tile."""
        k = [
            real[:, None] * self.params.matrix(Z, X) for Z, real in zip(*self.centres, strict=True)
        ]
        if (W := self.whitener) is None:
            return k
        return [sum((W[i, j] @ k[j] for j in range(i)), W[i, i] @ k[i]) for i in range(len(k))]


@program
def _gram_tile(params: Params, rows: Centres, columns: Centres, on_diagonal: bool) -> Array:
    K = params.matrix(rows.X, columns.X)
    jitter = JITTER * jnp.finfo(K.dtype).eps * jnp.trace(K) + 1 - rows.real
    return K * rows.real[:, None] * columns.real[None] + on_diagonal * jnp.diag(jitter)


def tile_centres(centres: np.ndarray, profile: Profile) -> Centres:
    largest = max(profile.centre_tile, ceil_div(len(centres), MAX_TILES))
    rows = cut(np.arange(len(centres)), even_share(len(centres), largest))
    return Centres(centres[rows], (rows != PAD).astype(centres.dtype))


def accumulate(basis: Basis, blocks: Data, membership: Numeric) -> Moments:
    """Sum over blocks of rows. `membership` (blocks, splits) says which split trains on which."""

    def add(total: Moments, block: Data, member: Array) -> Moments:
        s = jnp.sqrt(block.w)
        z = [features * s for features in basis.features(block.X)]
        y = jnp.concatenate([block.Y.T, jnp.ones_like(s)[None]]) * s
        zz = {(i, j): z[i] @ z[j].T for i in range(len(z)) for j in range(i + 1)}
        sums = Moments(zz, jnp.stack([y @ tile.T for tile in z]), y @ s)
        return jax.tree.map(lambda old, new: old + jnp.tensordot(member, new, 0), total, sums)

    def visit(total: Moments, item: tuple[Data, Numeric]) -> tuple[Moments, None]:
        is_needed = item[1].any()
        total = jax.lax.cond(is_needed, jax.checkpoint(add), lambda total, *_: total, total, *item)
        return total, None

    n_tiles, size = basis.centres.real.shape
    n_columns = blocks.Y.shape[-1] + 1

    def zeros(*shape: int) -> Array:
        return jnp.zeros_like(blocks.w, shape=(membership.shape[1], *shape))

    zz = {(i, j): zeros(size, size) for i in range(n_tiles) for j in range(i + 1)}
    nothing = Moments(zz, zeros(n_tiles, n_columns, size), zeros(n_columns))
    return jax.lax.scan(visit, nothing, (blocks, membership))[0]


def solve(basis: Basis, sums: Moments, ridge: Scalar = 0.0) -> tuple[Array, Array]:
    """beta (tiles, targets, rows) and b (targets,) from the moments of one split.

    Outside `jit` it runs tile by tile, on a few small programs that compile quickly.
    """
    tiles = tuple(range(len(sums.zy)))
    firsts = sums._replace(zz={})

    def tile(i: int, j: int) -> Array:
        penalty = basis.gram_tile(i, j) if basis.whitener is None else None
        return _normal_tile(sums.zz[i, j], firsts, penalty, basis.params.C, ridge, (i, j))

    beta = cholesky_solver(tile, (tiles,))(_centred_targets(firsts))
    return _coefficients(basis, firsts, beta)


@program
def _normal_tile(
    zz: Array, sums: Moments, penalty: Array | None, C: Scalar, ridge: Scalar, at: tuple[int, int]
) -> Array:
    i, j = at
    z_sum = sums.zy[:, -1]
    eye = (i == j) * jnp.eye(len(zz), dtype=zz.dtype)
    centred = zz - jnp.outer(z_sum[i], z_sum[j] / sums.y[-1])
    return centred + (eye if penalty is None else penalty) / C + ridge * eye


@program
def _centred_targets(sums: Moments) -> Array:
    return (sums.zy[:, :-1] - sums.y[:-1, None] / sums.y[-1] * sums.zy[:, -1:])[:, None]


@program
def _coefficients(basis: Basis, sums: Moments, solutions: Array) -> tuple[Array, Array]:
    beta = solutions[:, 0]
    tiles = range(len(solutions))
    bias = (sums.y[:-1] - jnp.einsum("itr,ir->t", beta, sums.zy[:, -1])) / sums.y[-1]
    if (W := basis.whitener) is not None:
        beta = jnp.stack([sum(beta[i] @ W[i, j] for i in tiles[j:]) for j in tiles])
    return beta * basis.centres.real[:, None], bias


@register_dataclass
@dataclass(frozen=True)
class LowRankFolds:
    """Held-out predictions of the Nyström LS-SVM, in memory that hardly grows with the rows."""

    blocks: Data  # (trees, blocks, rows, ...)
    places: Numeric
    membership: Numeric
    centres: Centres

    @property
    def footprint(self) -> int:
        n_centres = self.centres.real.size
        n_splits = self.membership.shape[1]
        squares = n_centres * (n_centres * (3 * n_splits + 2) + 3 * self.blocks.w.shape[-1])
        return (squares + 2 * n_splits * self.blocks.Y[0].size) * self.blocks.Y.itemsize

    def with_geometry(self, kernel: Kernel) -> "LowRankFolds":
        return self

    def held_out(self, params: Params) -> Array:
        plain = Basis(params, self.centres)
        basis = plain.whitened()

        def predict(tree: tuple[Data, Array]) -> Array:
            blocks, places = tree
            sums = accumulate(basis, blocks, self.membership)
            beta, bias = jax.vmap(lambda sums: solve(basis, sums))(sums)

            @jax.checkpoint
            def fitted(X: Array) -> Array:
                return jnp.einsum("sitc,icr->rst", beta, jnp.stack(plain.features(X))) + bias

            rows = jax.lax.map(fitted, blocks.X).reshape(-1, *bias.shape)
            return rows[places, jnp.arange(len(bias))[:, None]]

        by_tree = jax.lax.map(predict, (self.blocks, self.places))
        return by_tree.reshape(-1, *by_tree.shape[2:])
