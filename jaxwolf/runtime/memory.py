"""How much memory a job may use: on the card, or in this process's control groups."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import bitmath
import numpy as np
import psutil

from jaxwolf.runtime.devices import Device, Devices, home_device

USABLE_SHARE = 0.7


class CgroupFiles(NamedTuple):
    folder: str
    limits: tuple[str, ...]
    usage: str
    file_cache: str  # the line of memory.stat for what the kernel can take back


CGROUP_V1 = CgroupFiles(
    "memory", ("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_inactive_file"
)
CGROUP_V2 = CgroupFiles("", ("memory.max", "memory.high"), "memory.current", "inactive_file")


def memory_budget(memory: float | str | None, devices: Devices) -> int:
    """The bytes that a job may use: the user's figure, or most of what is free.

    Several processes take the least of their budgets, so that they all plan the same programs.
    """
    if memory is None:
        budget = int(USABLE_SHARE * free_memory(home_device(devices)))
    else:
        budget = _parse_size(memory)
    if len({device.process_index for device in devices}) == 1:
        return budget
    from jax.experimental.multihost_utils import process_allgather

    megabytes = process_allgather(np.int32(budget >> 20))
    return int(megabytes.min()) << 20


def require_memory(job: str, needed: float, budget: int, way_out: str) -> None:
    if needed > budget:
        raise MemoryError(
            f"{job} needs about {needed / 1e6:,.0f} MB ({needed:,.0f} bytes), and the budget is "
            f"{budget / 1e6:,.0f} MB. {way_out}"
        )


def free_memory(device: Device) -> float:
    stats = device.memory_stats() or {}
    if "bytes_limit" not in stats:
        return min(psutil.virtual_memory().available, cgroup_room())
    # JAX's pool may not have grown to its limit, and another process may hold that part.
    pool = stats.get("pool_bytes", stats["bytes_in_use"])
    reachable = min(stats["bytes_limit"], pool + _unclaimed_on_card(device))
    return reachable - stats["bytes_in_use"]


def _unclaimed_on_card(device: Device) -> float:
    """What NVIDIA's driver has given to no process. The CUDA extras install its bindings."""
    try:
        import pynvml
    except ImportError:
        return math.inf
    with suppress(pynvml.NVMLError, ValueError, IndexError):
        pynvml.nvmlInit()
        name = _card_name(device)
        if name.isdigit():
            card = pynvml.nvmlDeviceGetHandleByIndex(int(name))
        else:
            card = pynvml.nvmlDeviceGetHandleByUUID(name)
        return pynvml.nvmlDeviceGetMemoryInfo(card).free
    return math.inf


def _card_name(device: Device) -> str:
    """The driver numbers all the cards, and CUDA only the visible ones."""
    if visible := os.environ.get("CUDA_VISIBLE_DEVICES"):
        return visible.split(",")[device.local_hardware_id].strip()
    return str(device.local_hardware_id)


def cgroup_room(root: Path = Path("/")) -> float:
    """The least room under the limit of this process's control group, or of any group above it."""
    return min((_room(folder, files) for folder, files in _cgroups(root)), default=math.inf)


def _cgroups(root: Path) -> Iterator[tuple[Path, CgroupFiles]]:
    with suppress(OSError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            files = CGROUP_V1 if controllers else CGROUP_V2
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                yield root / "sys/fs/cgroup" / files.folder / group, files


def _room(folder: Path, files: CgroupFiles) -> float:
    limit = min(_read_bytes(folder / name, math.inf) for name in files.limits)
    used = _read_bytes(folder / files.usage, 0)
    with suppress(OSError):
        stat = (folder / "memory.stat").read_text()
        if cached := re.search(rf"^{files.file_cache} (\d+)", stat, re.MULTILINE):
            used -= int(cached[1])
    return max(0, limit - used)


def _read_bytes(path: Path, default: float) -> float:
    with suppress(OSError, ValueError):  # no such controller, or a limit of "max"
        return int(path.read_text())
    return default


def _parse_size(memory: float | str) -> int:
    with suppress(ValueError, OverflowError):
        size = bitmath.parse_string(memory, system=bitmath.SI, strict=False).bytes
        if size > 0:
            return int(size)
    raise ValueError(f"memory must be a number of bytes or a size like '2GB'; got {memory!r}.")
