"""Runs procedures made of hunts and polishes: one alone, or many in step as one batched program.

A procedure is a generator. It yields a list of independent tasks, and is sent their results.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax.tree_util import Partial

from jaxwolf.devices import map_in_lanes
from jaxwolf.optimize.base import Result
from jaxwolf.optimize.loop import iterate
from jaxwolf.optimize.runs import Runs, Task, result_of
from jaxwolf.progress import Monitor

T = TypeVar("T")
Procedure = Generator[list[Task], list[Result], T]


def run_alone(procedure: Procedure[T], monitor: Monitor, lanes: int) -> T:
    def run(tasks: list[Task]) -> list[Result]:
        return jax.device_get(map_in_lanes(lambda task: task.run(monitor), tasks, lanes))

    with monitor:
        return _drive([procedure], run)[0]


def run_together(
    procedures: Sequence[Procedure[T]], monitor: Monitor, height: int, runs: Runs
) -> list[T]:
    """Tasks of one form are stacked, always to the same height, so each form compiles once."""

    def run(tasks: list[Task]) -> list[Result]:
        alike = defaultdict(list)
        results: dict[int, Result] = {}
        for number, task in enumerate(tasks):
            leaves, form = jax.tree.flatten((task.init, task.step, task.start))
            alike[form, task.n_steps, *map(np.shape, leaves)].append(number)
        for numbers in alike.values():
            for first in range(0, len(numbers), height):
                stack = numbers[first : first + height]
                found = _run_stack([tasks[number] for number in stack], height, monitor, runs)
                results |= zip(stack, found, strict=True)
        return [results[number] for number in range(len(tasks))]

    return _drive(procedures, run)


def _drive(
    procedures: Sequence[Procedure[T]], run: Callable[[list[Task]], list[Result]]
) -> list[T]:
    answers: dict[int, Any] = dict.fromkeys(range(len(procedures)))
    outcomes: dict[int, T] = {}
    while answers:
        asked = {}
        for number, answer in answers.items():
            try:
                asked[number] = procedures[number].send(answer)
            except StopIteration as end:
                outcomes[number] = end.value
        results = iter(run([task for tasks in asked.values() for task in tasks]))
        answers = {number: [next(results) for _ in tasks] for number, tasks in asked.items()}
    return [outcomes[number] for number in range(len(procedures))]


def _run_stack(tasks: list[Task], height: int, monitor: Monitor, runs: Runs) -> list[Result]:
    filled = tasks + tasks[:1] * (height - len(tasks))
    parts = [(task.init, task.step, task.start) for task in filled]
    inits, steps, starts = jax.tree.map(lambda *leaves: np.stack(leaves), *parts)
    states = _init_each(inits, starts, len(tasks))
    step = Partial(Runs.step, runs, None, jax.device_put(steps))
    ends, records = jax.device_get(iterate(step, states, tasks[0].n_steps, monitor, tasks[0].stage))
    results = []
    for n in range(len(tasks)):
        end = jax.tree.map(lambda rows, n=n: rows[n], ends)
        taken = slice(getattr(end, "generation", end.n_evals))
        results.append(result_of(end, jax.tree.map(lambda r, at=(taken, n): r[at], records)))
    return results


@jax.jit
def _init_each(inits: Any, starts: Any, n_real: int) -> Any:
    states = jax.vmap(lambda init, start: init(start))(inits, starts)
    return states._replace(done=np.arange(len(states.done)) >= n_real)
