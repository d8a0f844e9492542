"""Independent runs side by side: one state with a leading axis, stepped by the same loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
from jax.tree_util import Partial, register_static

from jaxwolf.optimize.base import either
from jaxwolf.optimize.loop import iterate
from jaxwolf.progress import Monitor
from jaxwolf.sharding import map_sharded


@register_static
@dataclass(frozen=True)
class Runs:
    """How many runs advance at once, and on which devices."""

    batch_size: int | None = None
    devices: tuple[Any, ...] = ()

    def map(self, function: Callable[[Any], Any], items: Any) -> Any:
        return map_sharded(function, items, self.batch_size, self.devices)


def run_to_end(
    init: Callable[[Any], Any],
    step: Callable[[Any], Any],
    start: Any,
    n_steps: int,
    monitor: Monitor,
    stage: str,
    runs: Runs | None,
) -> tuple[Any, Any]:
    """`iterate` from `init(start)`, or with `runs` from each item of `start`, runs first."""
    if runs is None:
        return iterate(step, init(start), n_steps, monitor, stage)
    step_all = Partial(_step_all, step, runs)
    end, records = iterate(step_all, _init_all(init, start), n_steps, monitor, stage)
    return end, jax.tree.map(lambda rows: rows.swapaxes(0, 1), records)


@jax.jit
def _init_all(init: Callable[[Any], Any], starts: Any) -> Any:
    return jax.vmap(lambda start: init(start))(starts)


def _step_all(step: Callable[[Any], Any], runs: Runs, states: Any) -> Any:
    if runs.batch_size == 1:  # one at a time, a run that is done can really be skipped
        return runs.map(lambda s: jax.lax.cond(s.done, lambda: s, lambda: step(s)), states)
    return runs.map(lambda state: either(state.done, state, step(state)), states)
