"""Tuning is a list of stages, in the order of docs/methods.md."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from jaxwolf.lssvm.pack import pack_batch
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.memory import require_memory
from jaxwolf.tuning import finals, stages
from jaxwolf.tuning.hunt import hunt
from jaxwolf.tuning.mapping import learn_map
from jaxwolf.tuning.point import Point
from jaxwolf.tuning.polish import HUNTED_KERNEL, compile_polish
from jaxwolf.tuning.problem import Patched, Problem
from jaxwolf.tuning.state import Candidate, Settings, Tuning

Stage = Callable[[Tuning], Tuning]

RACES: list[Stage] = [
    hunt,
    stages.race_scalings,
    stages.walk_valley,
    stages.reweigh_rows,
    stages.free_widths,
    stages.race_kernels,
]
WITH_POLISH: list[Stage] = [
    stages.weigh_rows,
    compile_polish,
    *RACES,
    finals.on_all_rows,
    learn_map,
    stages.reweigh_rows,
    stages.widen_box,
]
HUNT_ALONE: list[Stage] = [stages.weigh_rows, hunt, stages.hunt_wider]


def tune(
    problem: Problem,
    settings: Settings,
    machine: Machine,
    *,
    smaller_problem: Problem | None = None,
    stage_list: Sequence[Stage] | None = None,
) -> Tuning:
    """The state after the last stage. The races run on `smaller_problem`, if there is one."""
    settings.plan_hunt(problem.box.sides)  # a mistake in the settings is named before any work
    needed = problem.gradient_bytes if settings.polish else problem.footprint
    way_out = "Lower tune_size, raise memory, or set n_centers."
    require_memory("Cross-validating one candidate", needed, machine.budget, way_out)
    centre = np.r_[problem.box.sides.mean(axis=1), np.zeros(problem.n_offsets)]
    point = Point.from_vector(centre, problem.box.setting_names)
    tuning = Tuning(
        problem=smaller_problem or problem,
        settings=settings,
        machine=machine.for_jobs_of(working_bytes(problem, machine)),
        box=problem.box,
        candidates=(Candidate(HUNTED_KERNEL, next(iter(problem.tables)), point),),
        larger_problem=problem if smaller_problem else None,
    )
    for stage in stage_list or (WITH_POLISH if settings.polish else HUNT_ALONE):
        tuning = stage(tuning)
    return tuning


def for_large_table(pose: Callable[[Problem, Candidate], Patched]) -> list[Stage]:
    """The final on all of the sample's rows may never run, so it is not compiled ahead."""
    compile_races = partial(compile_polish, with_larger=False)
    return [
        stages.weigh_rows,
        compile_races,
        *RACES,
        learn_map,
        partial(finals.in_patches, pose),
        finals.on_all_rows,
        stages.widen_box,
    ]


def working_bytes(problem: Problem, machine: Machine) -> float:
    """The most memory of one hunt or one polish."""
    return max(problem.gradient_bytes, problem.footprint * pack_batch(problem.footprint, machine))
