"""Scores a pack of candidates in as few passes as the memory allows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from jax import Array

from jaxwolf.devices import batch_that_fits, lane_count, map_in_lanes, require_memory, tuned_jit
from jaxwolf.lssvm.objective import CVObjective
from jaxwolf.sharding import map_sharded

GRADIENT_FOOTPRINT = 2.5  # times that of the error alone
LARGEST_BATCH = 256


def pack_batch(footprint: int, budget: int, way_out: str, gradient: bool = False) -> int:
    """How many candidates to score at once. Refuses when even one does not fit."""
    needed = footprint * (GRADIENT_FOOTPRINT if gradient else 1)
    require_memory("Cross-validating one candidate", needed, budget, way_out)
    return min(batch_that_fits(footprint, budget), LARGEST_BATCH)


@partial(tuned_jit, static_argnames=("batch_size", "devices"))
def _score(
    objective: CVObjective, points: Array, batch_size: int, devices: tuple[Any, ...]
) -> Array:
    return map_sharded(objective, points, batch_size, devices)


def score_pack(
    objective: CVObjective, points: np.ndarray, budget: int, devices: Sequence[Any]
) -> np.ndarray:
    batch = pack_batch(
        objective.footprint, budget, "Raise `memory`, use fewer rows, or set `n_centers`."
    )
    lanes = min(lane_count(objective.footprint, budget, devices), len(points))
    batch = min(batch, batch_that_fits(objective.footprint * lanes, budget))
    if points.shape[1] == 2 + len(objective.kernel.tuned):
        objective = objective.with_geometry()
    # Equal shares of whole batches, so that all lanes run one compiled program.
    per_lane = -(-len(points) // lanes)
    n_batches = -(-per_lane // batch)
    batch = -(-per_lane // n_batches)
    shares = np.resize(points, (lanes, n_batches * batch, points.shape[1]))
    errors = map_in_lanes(
        lambda share: _score(objective, share, batch, tuple(devices)), list(shares), lanes
    )
    return np.concatenate(errors)[: len(points)]
