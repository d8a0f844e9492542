"""One search as data, and independent runs side by side: one state with a leading axis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
from jax.tree_util import Partial, register_static

from jaxwolf.optimize.base import Result, either
from jaxwolf.optimize.loop import iterate
from jaxwolf.progress import Monitor
from jaxwolf.sharding import map_sharded


@register_static
@dataclass(frozen=True)
class Runs:
    """How many runs advance at once, and on which devices."""

    batch_size: int | None = None
    devices: tuple[Any, ...] = ()

    def step(self, shared: Any, stacked: Any, states: Any) -> Any:
        """Each run that is not done takes the `shared` step, or else its own one of `stacked`."""

        def advance(item: tuple[Any, Any]) -> Any:
            own, state = item
            step = own if shared is None else shared
            if self.batch_size == 1:  # one at a time, a run that is done can really be skipped
                return jax.lax.cond(state.done, lambda: state, lambda: step(state))
            return either(state.done, state, step(state))

        return map_sharded(advance, (stacked, states), self.batch_size, self.devices)


class Task(NamedTuple):
    """A hunt or a polish, ready to run. `init` and `step` are pytrees."""

    init: Callable[[Any], Any]
    step: Callable[[Any], Any]
    start: Any
    n_steps: int
    stage: str

    def run(self, monitor: Monitor, runs: Runs | None = None) -> Result:
        """From `start`, or with `runs` from each of its items."""
        if runs is None:
            step, state = self.step, self.init(self.start)
        else:
            step = Partial(Runs.step, runs, self.step, None)
            state = _init_all(self.init, self.start)
        end, records = iterate(step, state, self.n_steps, monitor, self.stage)
        if runs:
            records = jax.tree.map(lambda rows: rows.swapaxes(0, 1), records)
        return result_of(end, records)


def result_of(end: Any, records: Any) -> Result:
    history, *trail = records if isinstance(records, tuple) else [records]
    return Result(end.x, end.fun, history, end.n_evals, end.n_failed, *trail)


@jax.jit
def _init_all(init: Callable[[Any], Any], starts: Any) -> Any:
    return jax.vmap(lambda start: init(start))(starts)
