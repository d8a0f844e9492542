"""Maps a function over a batch: a few items at a time, on one device or on several."""

from collections.abc import Callable

import jax
import numpy as np
from jax.sharding import Mesh, PartitionSpec

from jaxwolf.arrays import round_up
from jaxwolf.runtime.devices import Devices

AXIS = "devices"


def map_batches[Items, Results](
    function: Callable[[Items], Results], items: Items, batch_size: int | None
) -> Results:
    """`vmap`, at most `batch_size` items at a time, in equal batches that share one program."""
    n_items = _count(items)
    if n_items == 1:  # a batch of one would still cost copies around LAPACK
        result = function(jax.tree.map(lambda leaf: leaf[0], items))
        return jax.tree.map(lambda leaf: leaf[None], result)
    if batch_size is None or batch_size >= n_items:
        return jax.vmap(function)(items)
    size = max(size for size in range(1, batch_size + 1) if n_items % size == 0)
    return jax.lax.map(function, items, batch_size=size if size > 1 else None)


def map_sharded[Items, Results](
    function: Callable[[Items], Results], items: Items, batch_size: int | None, devices: Devices
) -> Results:
    """`map_batches`, with an equal share of the items on each device and the result on all."""
    if not devices:
        return map_batches(function, items, batch_size)
    n_items = _count(items)
    filled = np.arange(round_up(n_items, len(devices))) % n_items

    def on_device(share: Items) -> Results:
        return jax.lax.all_gather(map_batches(function, share, batch_size), AXIS, tiled=True)

    results = _shard(on_device, jax.tree.map(lambda leaf: leaf[filled], items), devices)
    return jax.tree.map(lambda leaf: leaf[:n_items], results)


def sum_sharded[Items, Results](
    function: Callable[[Items], Results], items: Items, devices: Devices
) -> Results:
    """The sum of `function` over each device's equal share of the items."""
    if not devices:
        return function(items)
    return _shard(lambda share: jax.lax.psum(function(share), AXIS), items, devices)


def _count(items: object) -> int:
    return len(jax.tree.leaves(items)[0])


def _shard[Items, Results](
    function: Callable[[Items], Results], items: Items, devices: Devices
) -> Results:
    return jax.shard_map(
        function,
        mesh=Mesh(np.array(devices), (AXIS,)),
        in_specs=PartitionSpec(AXIS),
        out_specs=PartitionSpec(),
        check_vma=False,
    )(items)
