"""What a job may use: devices, memory, threads and time. It is passed down to every step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from joblib import cpu_count
from numpy.typing import DTypeLike

from jaxwolf.runtime.devices import DeviceOption, Devices, find_devices, float_type, sharing
from jaxwolf.runtime.memory import memory_budget
from jaxwolf.runtime.profile import Profile, profile_of
from jaxwolf.runtime.progress import Monitor
from jaxwolf.runtime.threads import Batch, map_in_threads

_core_count = cache(cpu_count)


@dataclass(frozen=True)
class Machine:
    profile: Profile
    shared_devices: Devices  # those that share out the work; none if one device does it all
    budget: int  # bytes
    threads: int
    dtype: np.dtype
    monitor: Monitor
    batch: Batch | None = None  # if searches advance in step

    def for_jobs_of(self, job_bytes: float) -> "Machine":
        """With no more threads than the budget has room for."""
        room = int(self.budget // max(job_bytes, 1))
        return replace(self, threads=max(1, min(self.threads, room)))

    def batch_that_fits(self, item_bytes: float) -> int:
        """How many items to compute at once."""
        room = min(self.budget, self.profile.batch_bytes)
        return max(1, int(room // max(item_bytes, 1)))

    def map[Item, Answer](
        self, function: Callable[[Item], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """Run independent jobs side by side."""
        if self.batch:
            return self.batch.map(function, items)
        return map_in_threads(function, items, self.threads)


def thread_count(profile: Profile) -> int:
    return min(_core_count(), profile.threads)


def find_machine(
    device: DeviceOption = None,
    memory: float | str | None = None,
    dtype: DTypeLike = "float64",
    monitor: Monitor | None = None,
) -> Machine:
    """The machine that a user's options describe."""
    devices = find_devices(device)
    profile = profile_of(devices[0].platform)
    # Devices that share work must all get their calls in one order.
    threads = 1 if sharing(devices) else thread_count(profile)
    budget = memory_budget(memory, devices)
    return Machine(
        profile, sharing(devices), budget, threads, float_type(dtype), monitor or Monitor()
    )
