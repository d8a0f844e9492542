"""Where and how computations run: the device, its precision, its memory, and batching."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import jax
import numpy as np
import psutil
import scipy.linalg  # noqa: F401  (loads the BLAS that JAX calls, so that it can be limited)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

USABLE_SHARE = 0.7
MAX_LANES = 8
CGROUP_FILES = (
    ("memory.max", "memory.current", "memory.stat"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat"),
)
UNITS = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
UNITS |= {"ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}


def current_device() -> Any:
    chosen = jax.config.jax_default_device
    if chosen is None or isinstance(chosen, str):
        return jax.local_devices(backend=chosen)[0]
    return chosen


def on_cpu() -> bool:
    return current_device().platform == "cpu"


def find_devices(device: Any) -> list[Any]:
    """The devices that a user's `device` option names."""
    if device is None:
        return [current_device()]
    if isinstance(device, jax.Device):
        return [device]
    if isinstance(device, list | tuple) and device:
        return [found for each in device for found in find_devices(each)]
    if device == "all":
        return jax.devices()
    with suppress(RuntimeError, IndexError, ValueError):
        platform, _, index = str(device).partition(":")
        return [jax.local_devices(backend=platform)[int(index or 0)]]
    raise ValueError(
        f"device must be 'cpu', 'gpu', 'gpu:1', 'all', or JAX devices; got {device!r}, and JAX "
        f"has {jax.devices()}. For a GPU, install jaxwolf[cuda]."
    )


def home_device(device: Any) -> Any:
    """This process's first one among them."""
    return next(d for d in find_devices(device) if d.process_index == jax.process_index())


def float_type(dtype: Any) -> np.dtype:
    with suppress(TypeError):
        if np.dtype(dtype) in (np.float32, np.float64):
            return np.dtype(dtype)
    raise ValueError(f"dtype must be 'float64' or 'float32'; got {dtype!r}.")


class _OneBlasThread:
    """Holds BLAS to one thread while any fit runs: its threads would fight XLA's."""

    def __init__(self) -> None:
        self.lock, self.users, self.limits = threading.Lock(), 0, ExitStack()
        self.controller = ThreadpoolController()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limits.enter_context(self.controller.limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limits.close()


_one_blas_thread = _OneBlasThread()


@contextmanager
def computing(device: Any = None) -> Iterator[None]:
    """64-bit mode and full-precision products on `device`, for this thread and block only."""
    with (
        jax.enable_x64(True),
        jax.default_matmul_precision("highest"),
        jax.default_device(home_device(device)),
        _one_blas_thread,
    ):
        yield


def memory_budget(memory: float | str | None = None) -> int:
    """The bytes that a job may use: the user's figure, or most of what is free."""
    if memory is None:
        stats = current_device().memory_stats() or {}
        if "bytes_limit" in stats:
            return int(USABLE_SHARE * (stats["bytes_limit"] - stats["bytes_in_use"]))
        return int(USABLE_SHARE * min(psutil.virtual_memory().available, _container_room()))
    match = re.fullmatch(r"([\d.]+(?:e\+?\d+)?) *([kmgt]i?)?b?", str(memory).strip().lower())
    if not match or not float(match[1]):
        raise ValueError(f"memory must be a number of bytes or a size like '2GB'; got {memory!r}.")
    return int(float(match[1]) * UNITS[match[2] or ""])


def _container_room(root: Path = Path("/sys/fs/cgroup")) -> float:
    for names in CGROUP_FILES:
        with suppress(OSError, ValueError):  # no such controller, or a limit of "max"
            limit, used, stat = ((root / name).read_text() for name in names)
            reclaimable = re.search(r"^inactive_file (\d+)", stat, re.MULTILINE)
            return int(limit) - int(used) + (int(reclaimable[1]) if reclaimable else 0)
    return np.inf


def require_memory(job: str, needed: float, budget: int, way_out: str) -> None:
    if needed > budget:
        raise MemoryError(
            f"{job} needs about {needed / 1e6:,.0f} MB ({needed:,.0f} bytes), and the budget is "
            f"{budget / 1e6:,.0f} MB. {way_out}"
        )


def batch_that_fits(item_bytes: float, budget: int) -> int:
    """How many items to compute at once. A CPU is fastest while they stay in its cache."""
    return max(1, int((min(budget, 24e6) if on_cpu() else budget) // max(item_bytes, 1)))


def map_batches(function: Callable[[Any], Any], items: Any, batch_size: int | None) -> Any:
    """`vmap`, at most `batch_size` items at a time, in equal batches that share one program."""
    n_items = len(jax.tree.leaves(items)[0])
    if n_items == 1:  # a batch of one would still cost copies around LAPACK
        return jax.tree.map(lambda a: a[None], function(jax.tree.map(lambda a: a[0], items)))
    if batch_size is None or batch_size >= n_items:
        return jax.vmap(function)(items)
    size = max(size for size in range(1, batch_size + 1) if n_items % size == 0)
    return jax.lax.map(function, items, batch_size=size if size > 1 else None)


def is_traced(tree: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def tuned_jit(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`jax.jit` with this machine's compiler options, which only an outermost `jit` may have."""
    nested = jax.jit(function, **options)
    outermost = cache(lambda: jax.jit(function, compiler_options=_compiler_options(), **options))

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        inside_jit = is_traced(jax.lax.neg(np.int32(0)))
        return (nested if inside_jit else outermost())(*args, **kwargs)

    return call


def _compiler_options() -> dict[str, Any]:
    # On AMD cores without AVX-512, Eigen's float64 products beat XLA's default library.
    with suppress(OSError, jax.errors.JaxRuntimeError):
        cpu = Path("/proc/cpuinfo").read_text()
        if "AuthenticAMD" in cpu and "avx512f" not in cpu:
            eigen = {"xla_cpu_experimental_ynn_fusion_type": ""}
            jax.jit(lambda: 0).lower().compile(eigen)  # a later XLA may not know the option
            return eigen
    return {}


def map_in_lanes(function: Callable[[Any], Any], items: Sequence[Any], lanes: int) -> list[Any]:
    """Run independent jobs side by side on a CPU, where one factorisation leaves cores idle."""
    if min(lanes, len(items)) <= 1:
        return jax.block_until_ready([function(item) for item in items])
    device = current_device()

    def run(item: Any) -> Any:
        with computing(device):
            return jax.block_until_ready(function(item))

    pool = ThreadPoolExecutor(lanes)
    try:
        return list(pool.map(run, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the queue


def lane_count(job_bytes: float, budget: int, devices: Sequence[Any]) -> int:
    return max(1, min(core_lanes(), int(budget // job_bytes))) if len(devices) == 1 else 1


def core_lanes() -> int:
    return min(_core_count(), MAX_LANES) if on_cpu() else 1


_core_count = cache(cpu_count)
