"""Spreads a batch over several devices, in one process or many, with `shard_map`."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental.multihost_utils import process_allgather
from jax.sharding import Mesh, PartitionSpec

from jaxwolf.devices import find_devices, map_batches, memory_budget

AXIS = "devices"


def _shard(function: Callable[[Any], Any], items: Any, devices: Sequence[Any]) -> Any:
    mesh = Mesh(np.array(devices), (AXIS,))
    specs: dict[str, Any] = {"in_specs": PartitionSpec(AXIS), "out_specs": PartitionSpec()}
    return jax.shard_map(function, mesh=mesh, check_vma=False, **specs)(items)


def map_sharded(
    function: Callable[[Any], Any], items: Any, batch_size: int | None, devices: Sequence[Any]
) -> Any:
    """`map_batches`, with an equal share of the items on each device and the result on all."""
    if len(devices) < 2:
        return map_batches(function, items, batch_size)
    n_items = len(jax.tree.leaves(items)[0])
    filled = np.arange(n_items + -n_items % len(devices)) % n_items

    def local(share: Any) -> Any:
        return jax.lax.all_gather(map_batches(function, share, batch_size), AXIS, tiled=True)

    results = _shard(local, jax.tree.map(lambda leaf: leaf[filled], items), devices)
    return jax.tree.map(lambda leaf: leaf[:n_items], results)


def sum_sharded(function: Callable[[Any], Any], items: Any, devices: Sequence[Any]) -> Any:
    """The sum of `function` over each device's equal share of the items."""
    if len(devices) < 2:
        return function(items)
    return _shard(lambda share: jax.lax.psum(function(share), AXIS), items, devices)


def shared_budget(memory: Any, device: Any) -> int:
    """The least of the processes' memory budgets, so that they all plan the same programs."""
    budget = memory_budget(memory)
    if len({each.process_index for each in find_devices(device)}) == 1:
        return budget
    return int(process_allgather(np.int32(budget >> 20)).min()) << 20
