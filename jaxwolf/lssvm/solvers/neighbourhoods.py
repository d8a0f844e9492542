"""Exact LS-SVMs of many neighbourhoods: one batch of equal Cholesky factorisations."""

import jax
import numpy as np
from jax import Array

from jaxwolf.arrays import Indices, bucket, ceil_div, round_up
from jaxwolf.lssvm.cells import Partition
from jaxwolf.lssvm.data import PAD, Data
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.local_solution import Cells
from jaxwolf.lssvm.solvers.exact import solve_small
from jaxwolf.runtime.devices import Devices
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.programs import program
from jaxwolf.runtime.sharding import map_sharded

MAX_TILES = 4
LARGEST_BATCH = 256


def neighbourhood_bytes(size: int, n_features: int) -> float:
    """Working memory for one."""
    return 8.0 * size * (2 * size + 8 * n_features)


def solve_cells(
    data: Data, params: Params, partition: Partition, chosen: Indices, machine: Machine
) -> Cells:
    """The models of the chosen cells of the partition, on their neighbourhoods in `data`."""
    size = partition.size
    n_tiles = min(MAX_TILES, ceil_div(size, machine.profile.cell_tile))
    tile = bucket(ceil_div(size, n_tiles))
    needed = neighbourhood_bytes(size, data.X.shape[1])
    machine = machine.for_jobs_of(needed)
    batch_size = min(machine.batch_that_fits(needed * machine.threads), LARGEST_BATCH)
    per_call = batch_size * max(1, len(machine.shared_devices))

    n_targets = data.Y.shape[1]
    length = round_up(len(chosen), per_call)
    members = np.empty((length, size), np.int32)
    coef = np.empty((length, size, n_targets))
    bias = np.empty((length, n_targets))

    def solve_batch(first: int) -> None:
        places = slice(first, first + per_call)
        members[places] = np.resize(partition.members(chosen[places]), (per_call, size))
        rows = np.pad(members[places], ((0, 0), (0, n_tiles * tile - size)), constant_values=PAD)
        tiles = data.take(rows.reshape(per_call, n_tiles, tile))
        solved = _solve(tiles, params, batch_size=batch_size, devices=machine.shared_devices)
        alpha, bias[places] = jax.device_get(solved)
        coef[places] = alpha[:, :size]
        bar.update(len(chosen[places]))

    with machine.monitor.bar("cells", len(chosen)) as bar:
        machine.map(solve_batch, range(0, length, per_call))
    solved = (array[: len(chosen)] for array in (members, coef, bias))
    return Cells(partition.chart, partition.centres[chosen], np.asarray(data.X), *solved)


@program
def _solve(
    tiles: Data, params: Params, *, batch_size: int, devices: Devices
) -> tuple[Array, Array]:
    def solve_one(tiles: Data) -> tuple[Array, Array]:
        alpha, bias = solve_small(tiles, params, trains=(tuple(range(len(tiles.w))),))
        return alpha[:, 0].mT.reshape(tiles.w.size, -1), bias[0]

    return map_sharded(solve_one, tiles, batch_size, devices)
