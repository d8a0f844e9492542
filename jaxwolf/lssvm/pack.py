"""Scores a pack of candidates in as few passes as the memory allows."""

import numpy as np
from jax import Array

from jaxwolf.arrays import ceil_div, even_share, round_up
from jaxwolf.lssvm.objective import CVObjective
from jaxwolf.runtime.devices import Devices
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.memory import require_memory
from jaxwolf.runtime.programs import program
from jaxwolf.runtime.sharding import map_sharded

LARGEST_BATCH = 256


def pack_batch(footprint: int, machine: Machine) -> int:
    """How many candidates to score at once."""
    return min(machine.batch_that_fits(footprint), LARGEST_BATCH)


def score_pack(objective: CVObjective, points: np.ndarray, machine: Machine) -> np.ndarray:
    way_out = "Raise `memory`, use fewer rows, or set `n_centers`."
    require_memory("Cross-validating one candidate", objective.footprint, machine.budget, way_out)
    machine = machine.for_jobs_of(objective.footprint)
    has_one_width = points.shape[1] == 2 + len(objective.kernel.tuned)
    if has_one_width:
        objective = objective.with_geometry()

    # Equal shares of whole batches, so that all threads run one compiled program.
    n_shares = min(machine.threads, len(points))
    share_size = ceil_div(len(points), n_shares)
    batch_size = even_share(share_size, pack_batch(n_shares * objective.footprint, machine))
    shares = np.resize(points, (n_shares, round_up(share_size, batch_size), points.shape[1]))

    def score(share: np.ndarray) -> Array:
        return _score(objective, share, batch_size=batch_size, devices=machine.shared_devices)

    return np.concatenate(machine.map(score, list(shares)))[: len(points)]


@program
def _score(
    objective: CVObjective, points: np.ndarray, *, batch_size: int, devices: Devices
) -> Array:
    return map_sharded(objective, points, batch_size, devices)
