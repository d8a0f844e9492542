"""Scores a pack of candidates in as few passes as the memory allows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from jax import Array

from jaxwolf.devices import batch_that_fits, lane_count, map_in_lanes, require_memory, tuned_jit
from jaxwolf.lssvm.objective import CVObjective
from jaxwolf.sharding import map_sharded


def pack_batch(objective: CVObjective, budget: int, way_out: str) -> int:
    """How many candidates to score at once. Refuses when even one does not fit."""
    require_memory("Cross-validating one candidate", objective.footprint, budget, way_out)
    return batch_that_fits(objective.footprint, budget)


@partial(tuned_jit, static_argnames=("batch_size", "devices"))
def _score(
    objective: CVObjective, points: Array, batch_size: int, devices: tuple[Any, ...]
) -> Array:
    return map_sharded(objective, points, batch_size, devices)


def score_pack(
    objective: CVObjective, points: np.ndarray, budget: int, devices: Sequence[Any]
) -> np.ndarray:
    batch = pack_batch(objective, budget, "Raise `memory`, use fewer rows, or set `n_centers`.")
    lanes = 1 if len(devices) > 1 else min(lane_count(), len(points), budget // objective.footprint)
    batch = min(batch, batch_that_fits(objective.footprint * lanes, budget))
    if points.shape[1] == 2 + len(objective.kernel.tuned):
        objective = objective.with_geometry()
    # Equal shares of whole batches, so that all lanes run one compiled program.
    per_lane = -(-len(points) // lanes)
    n_batches = -(-per_lane // batch)
    batch = -(-per_lane // n_batches)
    shares = np.resize(points, (lanes, n_batches * batch, points.shape[1]))
    errors = map_in_lanes(
        lambda share: _score(objective, share, batch, tuple(devices)), list(shares)
    )
    return np.concatenate(errors)[: len(points)]
