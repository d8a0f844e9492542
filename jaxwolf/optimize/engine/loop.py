"""The one `lax.scan` that runs every hunt and polish, and the thin host loop around it."""

import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.runtime.programs import program
from jaxwolf.runtime.progress import Monitor
from jaxwolf.runtime.tracing import is_traced

CHUNK_STEPS = 128
CHUNK_SECONDS = 1.0  # each call maps its working memory anew, so shorter ones waste time


class Record(NamedTuple):
    """What one step leaves behind. A polish has only the first."""

    best: Array  # the value so far
    positions: Array | None = None
    scores: Array | None = None
    spent: Array | None = None
    diversity: Array | None = None


class SearchState(Protocol):
    """What every hunt and polish carries from step to step."""

    @property
    def x(self) -> Array: ...
    @property
    def fun(self) -> Array: ...
    @property
    def n_evals(self) -> Array: ...
    @property
    def n_failed(self) -> Array: ...
    @property
    def done(self) -> Array: ...
    @property
    def record(self) -> Record: ...


@program
def _scan[State: SearchState](
    step: Callable[[State], State], state: State, n_steps: int, *, length: int
) -> tuple[State, tuple[Array, Record]]:
    def advance(state: State, index: Array) -> tuple[State, tuple[Array, Record]]:
        is_active = (index < n_steps) & ~jnp.all(state.done)
        state = jax.lax.cond(is_active, lambda state: step(state), lambda state: state, state)
        return state, (is_active, state.record)

    return jax.lax.scan(advance, state, jnp.arange(length))


def iterate[State: SearchState](
    step: Callable[[State], State], state: State, n_steps: int, monitor: Monitor, stage: str
) -> tuple[State, Record]:
    """Apply the pytree `step` until `state.done`; return the last state and each `state.record`.

    On the host the scan runs in short chunks, which gives progress, the time limit and Ctrl-C
    without a callback, and returns NumPy records that end with the last step taken. Inside a JAX
    transformation it is one scan of `n_steps`, whose records repeat once the state is done.
    """
    if not is_traced((step, state)) and (run := _chunks(step, state, n_steps, monitor, stage)):
        return run
    state, (_, records) = _scan(step, state, n_steps, length=n_steps)
    return state, records


def _chunks[State: SearchState](
    step: Callable[[State], State], state: State, n_steps: int, monitor: Monitor, stage: str
) -> tuple[State, Record] | None:
    leaves, structure = jax.tree.flatten(step)
    form = structure, *map(np.shape, leaves)
    records = []
    taken = size = 0
    with monitor.bar(stage, n_steps) as bar:
        while True:
            if jax.process_count() > 1:  # all must make the same calls, whatever their clocks say
                affordable = 2.0 * size
            else:
                affordable = monitor.paces.get(form, 0) * min(monitor.seconds_left, CHUNK_SECONDS)
            size = min(int(max(1, affordable)), CHUNK_STEPS, n_steps - taken)
            started = time.monotonic()
            state, chunk = _scan(step, state, size, length=CHUNK_STEPS)
            if is_traced(state):  # the step closes over a traced value
                return None
            active, record = jax.device_get(chunk)
            records.append(jax.tree.map(lambda rows, active=active: rows[active], record))
            if n_active := active.sum():
                monitor.paces[form] = n_active / max(time.monotonic() - started, 1e-6)
            taken += size
            bar.update(size)
            if taken >= n_steps or np.all(np.asarray(state.done)) or monitor.seconds_left <= 0:
                return state, jax.tree.map(lambda *parts: np.concatenate(parts), *records)
