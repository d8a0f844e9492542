"""`jax.jit` with a memory that is bounded, and that outlasts the process.

JAX's own cache on disk is a global setting, and it still traces every function. Here a program is
known by its function and the shapes of its arguments, so a later process loads it at once.
"""

import copyreg
import inspect
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, update_wrapper
from typing import NamedTuple

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.stages import Compiled
from jax.tree_util import PyTreeDef

from jaxwolf.runtime.devices import Device, computing, current_device
from jaxwolf.runtime.identity import cpu_features, program_name
from jaxwolf.runtime.store import read_entry, write_entry
from jaxwolf.runtime.tracing import is_traced

KEPT_PROGRAMS = 96  # each maps up to hundreds of pieces of memory, and Linux allows 65,530 in all
# JAX's settings that change what a function traces to.
SETTINGS = ("jax_enable_x64", "jax_default_matmul_precision", "jax_threefry_partitionable")
# Tracing holds the interpreter. One at a time, the first program compiles while the next traces.
_tracing = threading.RLock()


class Signature(NamedTuple):
    """All that a compiled program depends on."""

    function: Callable[..., object]
    static: tuple[tuple[str, object], ...]
    structure: PyTreeDef
    types: tuple[object, ...]
    settings: tuple[object, ...]
    device: Device
    has_data_elsewhere: bool


class program[**Arguments, Output]:
    """Compiles a function. Positional arguments are data, and keyword-only ones are static."""

    def __init__(self, function: Callable[Arguments, Output]) -> None:
        update_wrapper(self, function)
        parameters = inspect.signature(function).parameters.values()
        static = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
        self._function = function
        self._nested = jax.jit(function, static_argnames=static)

    def __call__(self, *args: Arguments.args, **static: Arguments.kwargs) -> Output:
        leaves, structure = jax.tree.flatten(args)
        if is_traced(leaves) or jax.config.jax_disable_jit:
            return self._nested(*args, **static)
        built = _executable(self._signature(leaves, structure, static)).built(leaves)
        # Only an outermost `jit` may have compiler options.
        if not isinstance(built, Compiled) and _inside_jit():
            return self._nested(*args, **static)
        return built(*leaves)

    def compile_ahead(self, *args: Arguments.args, **static: Arguments.kwargs) -> None:
        """Start to compile for these arguments on another thread, and return at once."""
        leaves, structure = jax.tree.flatten(args)
        signature = self._signature(leaves, structure, static)
        executable = _executable(signature)

        def build() -> None:
            # Any error comes again, in the thread that calls the program.
            with suppress(Exception), computing(signature.device):
                built = executable.built(leaves)
                if not isinstance(built, Compiled):
                    built(*leaves)

        if not executable.is_started:
            threading.Thread(target=build).start()

    def _signature(
        self, leaves: list[object], structure: PyTreeDef, static: dict[str, object]
    ) -> Signature:
        device = current_device()
        pinned = [leaf for leaf in leaves if isinstance(leaf, jax.Array) and leaf.committed]
        return Signature(
            self._function,
            tuple(static.items()),
            structure,
            tuple(map(jax.typeof, leaves)),
            tuple(getattr(jax.config, name) for name in SETTINGS),
            device,
            any(leaf.sharding.device_set != {device} for leaf in pinned),
        )


class Executable[Output]:
    """One program for one signature. The first thread that needs it builds it."""

    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        self.is_started = False
        self._lock = threading.Lock()
        self._built: Callable[..., Output] | None = None

    def built(self, leaves: list[object]) -> Callable[..., Output]:
        with self._lock:
            self.is_started = True
            self._built = self._built or _build(self.signature, leaves)
        return self._built


@lru_cache(KEPT_PROGRAMS)
def _executable(signature: Signature) -> Executable:
    return Executable(signature)


def forget_programs() -> None:
    """Free the programs in memory. Those on disk stay."""
    _executable.cache_clear()


def _build[Output](signature: Signature, leaves: list[object]) -> Callable[..., Output]:
    function, static, structure, types, settings, device, has_data_elsewhere = signature

    def on_leaves(*leaves: object) -> object:
        return function(*structure.unflatten(leaves), **dict(static))

    on_leaves.__name__ = function.__name__
    place = function.__module__, function.__qualname__
    name = program_name((place, static, structure, repr(types), settings), device)
    is_local = not has_data_elsewhere and jax.process_count() == 1
    if name and is_local and (loaded := _load(name, device)):
        return loaded
    options = _compiler_options(device.platform, is_own_code=name is not None)
    jitted = jax.jit(on_leaves, compiler_options=options)
    if not (name and is_local):
        return jitted
    with _tracing:
        lowered = jitted.lower(*leaves)
    compiled = lowered.compile()
    with suppress(Exception):  # not every backend can write a program out
        _keep_default_layout_unique()
        write_entry(name, pickle.dumps(serialize(compiled)))
    return compiled


def _load(name: str, device: Device) -> Compiled | None:
    if entry := read_entry(name):
        with suppress(Exception):  # whatever is wrong with it, compiling again mends it
            _link_lapack(device)
            code, inputs, outputs = pickle.loads(entry)
            return deserialize_and_load(code, inputs, outputs, device.client, [device])
    return None


@cache
def _link_lapack(device: Device) -> None:
    """JAX looks up LAPACK's routines when it first lowers one, and a loaded program skips that."""
    jax.jit(jax.lax.linalg.cholesky).lower(np.ones((1, 1), np.float32))


@cache
def _keep_default_layout_unique() -> None:
    """jax 0.12 knows its default layout by identity, but pickles it as a copy. The results of a
    loaded program would then have types that match no others."""
    layout = getattr(jax.typeof(0.0), "layout", None)
    if layout is not None and pickle.loads(pickle.dumps(layout)) != layout:
        copyreg.pickle(type(layout), repr)  # pickle takes a string as the name of a global


def _inside_jit() -> bool:
    return is_traced(jax.lax.neg(np.int32(0)))


@cache
def _compiler_options(platform: str, is_own_code: bool) -> dict[str, str]:
    if platform != "cpu":
        return {}
    # XLA would cut each sum into stages and compile each apart. A user's sums keep that precision.
    wanted = {"xla_disable_hlo_passes": "tree_reduction_rewriter"} if is_own_code else {}
    # On AMD cores without AVX-512, Eigen's float64 products beat XLA's default library.
    if "AuthenticAMD" in cpu_features() and "avx512f" not in cpu_features():
        wanted["xla_cpu_experimental_ynn_fusion_type"] = ""
    with suppress(jax.errors.JaxRuntimeError):  # a later XLA may not know an option
        jax.jit(lambda: 0).lower().compile({**wanted})
        return wanted
    return {}
