"""The low-rank final fit: choose centres, then stream the rows through Nyström's sums."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.devices import core_lanes, map_in_lanes, tuned_jit
from jaxwolf.lssvm import nystrom
from jaxwolf.lssvm.fold_tree import eliminate, plan_tree
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.layout import PAD, Data, cut, even_tile
from jaxwolf.lssvm.nystrom import Basis, Moments
from jaxwolf.lssvm.solution import Solution
from jaxwolf.progress import Monitor
from jaxwolf.sharding import sum_sharded

ROWS_PER_CENTRE, LLOYD_STEPS = 10, 4
BLOCKS_PER_CALL = 10
LANE_CENTRES = 2000
CHEAP_OPERATIONS = 5e10  # below this, whitening takes no time worth saving
ROUNDING_MARGIN = 30


def low_rank_bytes(n_centres: int, n_features: int) -> float:
    """Memory for the sums, the factors and the blocks in flight. It does not grow with the rows."""
    blocks = nystrom.block_rows() * 3 * (n_centres + BLOCKS_PER_CALL * n_features)
    return 8.0 * (4 * n_centres**2 + _lanes(n_centres) * (2 * n_centres**2 + blocks))


def _lanes(n_centres: int) -> int:
    """Small products leave cores idle, and their sums take little memory."""
    return core_lanes() if n_centres <= LANE_CENTRES else 1


def choose_centres(data: Data, n_centres: int, sigma: Any, seed: int) -> np.ndarray:
    """k-means centres of a sample, in the kernel's metric. Never more than its distinct rows."""
    random, n_rows = np.random.default_rng(seed), len(data.w)
    sample = data.take(np.sort(random.permutation(n_rows)[: ROWS_PER_CENTRE * n_centres]))
    distinct = np.unique(sample.X, axis=0)
    if len(distinct) <= n_centres:
        return distinct
    origin, size = distinct.mean(axis=0), even_tile(len(sample.w), 256)
    blocks = sample._replace(X=(sample.X - origin) / sigma).take(
        cut(np.arange(len(sample.w)), size)
    )
    start = (random.permutation(distinct)[:n_centres] - origin) / sigma
    return np.asarray(_lloyd(blocks, start)) * sigma + origin


@jax.jit
def _lloyd(blocks: Data, centres: Array) -> Array:
    X, w = blocks.X.reshape(blocks.w.size, -1), blocks.w.ravel()

    def step(_: Any, centres: Array) -> Array:
        half_norms = (centres**2).sum(axis=1) / 2
        nearest = jax.lax.map(lambda X: (X @ centres.T - half_norms).argmax(axis=1), blocks.X)
        sums = jax.ops.segment_sum(jnp.c_[X * w[:, None], w], nearest.ravel(), len(centres))
        return jnp.where(sums[:, -1:] > 0, sums[:, :-1] / sums[:, -1:], centres)

    return jax.lax.fori_loop(0, LLOYD_STEPS, step, centres)


def solve_low_rank(
    data: Data,
    params: Params,
    parts: Sequence[np.ndarray],
    centres: np.ndarray,
    devices: Sequence[Any],
    monitor: Monitor,
) -> list[Solution]:
    """One solution on the rows of the first part, one on the first two, and so on."""
    basis, ridge = _safe_basis(Basis(params, nystrom.tile_centres(centres)), data.w)
    size = even_tile(len(data.w), nystrom.block_rows())
    per_call = len(devices) * min(BLOCKS_PER_CALL, -(-len(data.w) // size))
    lanes = _lanes(len(centres)) if len(devices) == 1 else 1
    total: Any = None
    solutions = []

    def sum_up(rows: np.ndarray) -> Moments:
        used = (rows != PAD).any(axis=1, keepdims=True).astype(float)
        return _sums(basis, data.take(rows), used, tuple(devices))

    with monitor.bar("solve", len(data.w)) as bar:
        for part in parts:
            calls = cut(part, per_call * size).reshape(-1, per_call, size)
            for group in np.split(calls, range(lanes, len(calls), lanes)):
                for sums in map_in_lanes(sum_up, list(group), lanes):
                    total = sums if total is None else _add(total, sums)
                bar.update((group != PAD).sum())
            beta, bias = jax.device_get(nystrom.solve(basis, total, ridge))
            coef = beta.mT.reshape(-1, len(bias))[: len(centres)]
            solutions.append(Solution(params, centres, coef, bias))
    return solutions


_add = jax.jit(partial(jax.tree.map, operator.add), donate_argnums=0)
_whitened = tuned_jit(Basis.whitened)


@partial(tuned_jit, static_argnames="devices")
def _sums(basis: Basis, blocks: Data, used: Array, devices: tuple[Any, ...]) -> Moments:
    sums = sum_sharded(lambda share: nystrom.accumulate(basis, *share), (blocks, used), devices)
    return jax.tree.map(lambda leaf: leaf[0], sums)


def _spectrum(basis: Basis) -> tuple[float, float]:
    """The largest diagonal entry of K_mm, and its smallest pivot."""
    tiles = tuple(range(len(basis.centres.X)))
    L, _ = eliminate(basis.gram_tile, plan_tree((tiles,)))
    diagonal = np.array([np.asarray(basis.gram_tile(i, i)).diagonal() for i in tiles])
    pivots = np.array([np.asarray(L[i, i]).diagonal() for i in tiles])
    return (diagonal * basis.centres.real).max(), pivots.min() ** 2


def _safe_basis(basis: Basis, w: np.ndarray) -> tuple[Basis, float]:
    """Plain features, and a ridge as large as their rounding error, if that error is small in
    every direction that the fit can use. Otherwise whitened ones."""
    n_centres, total, C = basis.centres.real.size, w.sum(), basis.params.C
    if len(w) * n_centres**2 > CHEAP_OPERATIONS:
        largest, pivot = _spectrum(basis)
        rounding = 2 * n_centres**0.5 * np.finfo(float).eps * total * largest**2
        weakest = max(pivot / 10, n_centres / (total * C))  # I/C silences smaller eigenvalues
        if total * weakest**2 / n_centres + weakest / C > ROUNDING_MARGIN * rounding:
            return basis, rounding
    return _whitened(basis), 0.0
