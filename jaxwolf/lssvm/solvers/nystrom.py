"""The low-rank final fit: choose centres, then stream the rows through Nyström's sums."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import jax
import numpy as np

from jaxwolf.arrays import Indices, bucket, ceil_div, even_share
from jaxwolf.lssvm import low_rank
from jaxwolf.lssvm.centres import choose_centres
from jaxwolf.lssvm.data import PAD, Data, TrainingSet, cut
from jaxwolf.lssvm.fold_tree import eliminate, plan_tree
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.low_rank import Basis, Moments
from jaxwolf.lssvm.solution import Expansion
from jaxwolf.lssvm.solvers import NestedSolver
from jaxwolf.runtime.devices import Devices
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.programs import program
from jaxwolf.runtime.sharding import sum_sharded

BLOCKS_PER_CALL = 10
THREADED_CENTRES = 2000  # up to here products leave cores idle, and their sums take little memory
CHEAP_OPERATIONS = 5e10  # below this, whitening takes no time worth saving
ROUNDING_MARGIN = 30


@dataclass(frozen=True)
class Nystrom(NestedSolver):
    n_centres: int
    seed: int
    name = "nystrom"

    def bytes_needed(self, n_rows: int, n_features: int, n_targets: int, machine: Machine) -> float:
        """The sums, the factors and the blocks in flight. It does not grow with the rows."""
        square = self.n_centres**2
        blocks = 3 * machine.profile.block_rows * (self.n_centres + BLOCKS_PER_CALL * n_features)
        return 8.0 * (4 * square + self._threads(machine) * (2 * square + blocks))

    def solve_nested(
        self, data: TrainingSet, params: Params, parts: Sequence[Indices], machine: Machine
    ) -> list[Expansion]:
        machine = replace(machine, threads=self._threads(machine))
        centres = choose_centres(data, self.n_centres, params.sigma, self.seed)
        plain = Basis(params, low_rank.tile_centres(centres, machine.profile))
        basis, ridge = _safe_basis(plain, data.w)
        block = bucket(even_share(len(data.w), machine.profile.block_rows))
        per_device = min(BLOCKS_PER_CALL, ceil_div(len(data.w), block))
        per_call = per_device * max(1, len(machine.shared_devices))

        def sum_up(rows: Indices) -> Moments:
            is_used = (rows != PAD).any(axis=1, keepdims=True).astype(float)
            return _sums(basis, data.take(rows), is_used, devices=machine.shared_devices)

        total = None
        solutions = []
        with machine.monitor.bar("solve", len(data.w)) as bar:
            for part in parts:
                calls = cut(part, per_call * block).reshape(-1, per_call, block)
                for first in range(0, len(calls), machine.threads):
                    group = calls[first : first + machine.threads]
                    for sums in machine.map(sum_up, list(group)):
                        total = sums if total is None else _add(total, sums)
                    bar.update((group != PAD).sum())
                assert total is not None
                beta, bias = jax.device_get(low_rank.solve(basis, total, ridge))
                coef = beta.mT.reshape(-1, len(bias))[: len(centres)]
                solutions.append(Expansion(params, centres, coef, bias))
        return solutions

    def _threads(self, machine: Machine) -> int:
        return machine.threads if self.n_centres <= THREADED_CENTRES else 1


_add = jax.jit(partial(jax.tree.map, operator.add), donate_argnums=0)
_whitened = program(Basis.whitened)


@program
def _sums(basis: Basis, blocks: Data, is_used: np.ndarray, *, devices: Devices) -> Moments:
    sums = sum_sharded(lambda share: low_rank.accumulate(basis, *share), (blocks, is_used), devices)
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
    n_centres = basis.centres.real.size
    total = w.sum()
    C = float(basis.params.C)
    if len(w) * n_centres**2 > CHEAP_OPERATIONS:
        largest, pivot = _spectrum(basis)
        rounding = 2 * n_centres**0.5 * np.finfo(float).eps * total * largest**2
        weakest = max(pivot / 10, n_centres / (total * C))  # I/C silences smaller eigenvalues
        if total * weakest**2 / n_centres + weakest / C > ROUNDING_MARGIN * rounding:
            return basis, rounding
    return _whitened(basis), 0.0
