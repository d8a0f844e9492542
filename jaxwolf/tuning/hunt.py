"""The hunt: a pack of wolves searches the box, in one `lax.scan`."""

from dataclasses import replace
from functools import partial

import jax
import numpy as np

from jaxwolf.lssvm.pack import pack_batch
from jaxwolf.optimize.base import Result
from jaxwolf.optimize.engine.driver import Hunt
from jaxwolf.optimize.engine.runs import Task, run_stacked
from jaxwolf.runtime.machine import Machine
from jaxwolf.tuning.evaluate import batched_runs
from jaxwolf.tuning.fitness import PackFitness, error_unit, is_stepped
from jaxwolf.tuning.polish import rescore
from jaxwolf.tuning.state import Candidate, Tuning


def hunt(tuning: Tuning, from_candidates: bool = False) -> Tuning:
    """Each candidate, or the leader of a hunt with its kernel and scaling if that is better.

    With `from_candidates`, one wolf starts at the candidate's point, and all take its offsets.
    """
    one_hunt = partial(_hunt_for, tuning, from_candidates)
    leaders = tuning.machine.map(one_hunt, tuning.candidates)
    for leader in leaders:
        tuning = tuning.after(int(leader.hunts[-1].n_evals), int(leader.hunts[-1].n_failed))
    return tuning.keep(*leaders)


def as_one_hunt(hunts: tuple[Result, ...]) -> Result:
    """The hunts in the first box and in any wider ones."""
    best = min(hunts, key=lambda hunt: float(hunt.fun))
    each = Result(*zip(*hunts, strict=True))
    return best._replace(
        history=np.minimum.accumulate(np.concatenate(each.history)),
        n_evals=sum(each.n_evals),
        n_failed=sum(each.n_failed),
        positions=np.concatenate(each.positions),
        scores=np.concatenate(each.scores),
        spent=None,
    )


def _hunt_for(tuning: Tuning, from_candidate: bool, start: Candidate) -> Candidate:
    problem = tuning.problem
    sides = tuning.box.sides
    x0 = offsets = None
    if from_candidate:
        x0 = start.point.common[None]
        sides = np.c_[np.minimum(sides[:, 0], x0[0]), np.maximum(sides[:, 1], x0[0])]
        offsets = start.point.offsets
    elif problem.n_offsets and not tuning.settings.polish:  # nothing else would part the widths
        repeats = [problem.n_features if name == "sigma" else 1 for name in tuning.box.names]
        sides = np.repeat(sides, repeats, axis=0)
    else:
        offsets = np.empty(0)
    has_one_width = offsets is not None and not len(offsets)
    fitness = problem.pack_fitness(start.kernel, start.scaling, has_one_width)
    unit = error_unit(fitness.objective)
    pack_fitness = PackFitness(fitness, offsets, unit)
    planned = _plan(tuning, sides, x0, fitness.objective.footprint)
    key = np.array([len(start.hunts), problem.seed], np.uint32)
    found = _run(planned.task(pack_fitness, key), tuning.machine)
    if not np.isfinite(found.fun):
        raise ValueError(
            f"All {found.n_evals} candidates failed: their systems were too close to singular, "
            "or the score was not finite. Lower the bounds of C, or check kernel and scoring."
        )

    found = found._replace(
        fun=found.fun * unit, history=found.history * unit, scores=found.scores * unit
    )
    point = pack_fitness.point(found.x)
    if has_one_width:
        point = point._replace(offsets=np.zeros(problem.n_offsets))
    leader = start.at(point)._replace(error=float(found.fun))
    if is_stepped(problem.score):  # the pack's score holds a tie-break
        leader = rescore(tuning, leader)
    better = leader if leader.error <= start.error else start
    return better._replace(hunts=(*start.hunts, found))


def _plan(tuning: Tuning, sides: np.ndarray, x0: np.ndarray | None, footprint: int) -> Hunt:
    machine = tuning.machine
    planned = tuning.settings.plan_hunt(sides, x0)
    batch_size = min(pack_batch(footprint, machine), planned.width)
    # In a batch of fits the devices share out the fits, and otherwise the wolves.
    devices = () if machine.batch else machine.shared_devices
    return replace(planned, batch_size=batch_size, devices=devices)


def _run(task: Task, machine: Machine) -> Result:
    if machine.batch:
        return machine.batch.request(partial(_serve, machine, task.n_steps), task[:3])
    return jax.device_get(task.run(machine.monitor))


def _serve(machine: Machine, n_steps: int, requests: list[tuple]) -> list[Result]:
    assert machine.batch
    tasks = [Task(init, step, key, n_steps, "hunt") for init, step, key in requests]
    return run_stacked(tasks, machine.batch.size, machine.monitor, batched_runs(machine))
