"""One search as data, and independent runs side by side: one state with a leading axis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial, register_static

from jaxwolf.arrays import Numeric
from jaxwolf.optimize.base import Result, either
from jaxwolf.optimize.engine.loop import Record, SearchState, iterate
from jaxwolf.runtime.devices import Devices
from jaxwolf.runtime.programs import program
from jaxwolf.runtime.progress import Monitor
from jaxwolf.runtime.sharding import map_sharded


@register_static
@dataclass(frozen=True)
class Runs:
    """How many runs advance at once, and on which devices."""

    batch_size: int | None = None
    devices: Devices = ()

    def step[State: SearchState](
        self, step: Callable[..., State], states: State, *own: object
    ) -> State:
        """Each run that is not done takes the step, with its entry of each of `own`."""

        def advance(item: tuple[State, tuple[object, ...]]) -> State:
            state, own = item
            if self.batch_size == 1:  # one at a time, a run that is done can really be skipped
                return jax.lax.cond(state.done, lambda: state, lambda: step(state, *own))
            return either(state.done, state, step(state, *own))

        return map_sharded(advance, (states, own), self.batch_size, self.devices)


class Task[State: SearchState](NamedTuple):
    """A hunt or a polish, ready to run. `init` and `step` are pytrees."""

    init: Callable[[Numeric], State]
    step: Callable[[State], State]
    start: Numeric
    n_steps: int
    stage: str

    def run(self, monitor: Monitor, runs: Runs | None = None) -> Result:
        """From `start`, or with `runs` from each of its items."""
        if runs is None:
            state = _init(self.init, self.start)
            return result_of(*iterate(self.step, state, self.n_steps, monitor, self.stage))
        step = Partial(Runs.step, runs, self.step)
        states = _init_all(self.init, self.start)
        ends, records = iterate(step, states, self.n_steps, monitor, self.stage)
        return result_of(ends, jax.tree.map(lambda rows: rows.swapaxes(0, 1), records))


def run_stacked(tasks: list[Task], height: int, monitor: Monitor, runs: Runs) -> list[Result]:
    """Hunts of one form, each on its own data, in one scan. The stack is always filled to
    `height`, so that it compiles once."""
    filled = tasks + tasks[:1] * (height - len(tasks))
    steps, states = _stack([(task.init, task.step, task.start) for task in filled], len(tasks))
    step = Partial(_step_each, runs, steps)
    n_steps = max(task.n_steps for task in tasks)
    ends, records = jax.device_get(iterate(step, states, n_steps, monitor, tasks[0].stage))

    def result(number: int) -> Result:
        end = jax.tree.map(lambda rows: rows[number], ends)
        return result_of(end, jax.tree.map(lambda rows: rows[: end.generation, number], records))

    return [result(number) for number in range(len(tasks))]


def result_of(end: SearchState, records: Record) -> Result:
    history, positions, scores, spent, diversity = records
    counts = end.n_evals, end.n_failed
    return Result(end.x, end.fun, history, *counts, positions, scores, None, spent, diversity)


@program
def _init[State: SearchState](init: Callable[[Numeric], State], start: Numeric) -> State:
    return init(start)


@program
def _init_all[State: SearchState](init: Callable[[Numeric], State], starts: Numeric) -> State:
    return jax.vmap(lambda start: init(start))(starts)


@jax.jit
def _stack(tasks: list[tuple[object, object, Array]], n_real: int) -> tuple[object, SearchState]:
    inits, steps, starts = jax.tree.map(lambda *leaves: jnp.stack(leaves), *tasks)
    states = jax.vmap(lambda init, start: init(start))(inits, starts)
    return steps, states._replace(done=jnp.arange(len(tasks)) >= n_real)


def _step_each[State: SearchState](runs: Runs, steps: object, states: State) -> State:
    return runs.step(lambda state, step: step(state), states, steps)
