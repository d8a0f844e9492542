"""The one `lax.scan` that runs every hunt and polish, and the thin host loop around it."""

import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxwolf.devices import is_traced, tuned_jit
from jaxwolf.progress import Monitor

KEPT_PROGRAMS = 48  # each maps hundreds of pieces of memory, and Linux allows 65,530 in all
CHUNK_STEPS = 128
CHUNK_SECONDS = 1.0  # each call maps its working memory anew, so shorter ones waste time


def _scan(step: Callable[[Any], Any], state: Any, n_steps: int, length: int) -> Any:
    def advance(state: Any, index: jax.Array) -> Any:
        active = (index < n_steps) & ~jnp.all(state.done)
        state = jax.lax.cond(active, lambda state: step(state), lambda state: state, state)
        return state, (active, state.record)

    return jax.lax.scan(advance, state, jnp.arange(length))


@lru_cache(maxsize=KEPT_PROGRAMS)
def _compiled_scan(*form: Any) -> Callable[..., Any]:
    """A `jit` of its own for each form of step, so that an old program can be let go."""
    return tuned_jit(partial(_scan), static_argnames="length")


def iterate(
    step: Callable[[Any], Any], state: Any, n_steps: int, monitor: Monitor, stage: str
) -> tuple[Any, Any]:
    """Apply the pytree `step` until `state.done`; return the last state and each `state.record`.

    On the host the scan runs in short chunks, which gives progress, the time limit and Ctrl-C
    without a callback, and returns NumPy records that end with the last step taken. Inside a JAX
    transformation it is one scan of `n_steps`, whose records repeat once the state is done.
    """
    leaves, form = jax.tree.flatten((step, state))
    scan = partial(_compiled_scan(form, *map(np.shape, leaves)), step)
    if not is_traced(leaves) and (run := _chunks(scan, state, n_steps, monitor, stage)):
        return run
    state, (_, records) = scan(state, n_steps, length=n_steps)
    return state, records


def _chunks(
    scan: partial[Any], state: Any, n_steps: int, monitor: Monitor, stage: str
) -> tuple[Any, Any] | None:
    records, taken, size = [], 0, 0
    with monitor.bar(stage, n_steps) as bar:
        while True:
            affordable = monitor.paces.get(scan.func, 0) * np.clip(
                monitor.seconds_left, 0, CHUNK_SECONDS
            )
            if jax.process_count() > 1:  # all must make the same calls, whatever their clocks say
                affordable = 2 * size
            size = min(int(max(1, affordable)), CHUNK_STEPS, n_steps - taken)
            started = time.monotonic()
            state, chunk = scan(state, size, length=CHUNK_STEPS)
            if is_traced(state):  # the step closes over a traced value
                return None
            active, record = jax.device_get(chunk)
            records.append(jax.tree.map(lambda rows, active=active: rows[active], record))
            if n_active := active.sum():
                monitor.paces[scan.func] = n_active / max(time.monotonic() - started, 1e-6)
            taken += size
            bar.update(size)
            if taken >= n_steps or np.all(np.asarray(state.done)) or monitor.seconds_left <= 0:
                return state, jax.tree.map(lambda *parts: np.concatenate(parts), *records)
