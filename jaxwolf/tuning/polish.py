"""The polish: local searches from several candidates, side by side."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds

from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.threads import Batch
from jaxwolf.tuning.descent import Stop, lbfgs, nelder_mead
from jaxwolf.tuning.evaluate import compile_ahead, evaluate
from jaxwolf.tuning.fitness import Evaluation, is_stepped
from jaxwolf.tuning.point import MAX_OFFSET, Point
from jaxwolf.tuning.state import Candidate, Tuning, best_of

HUNTED_KERNEL = "matern32"  # in the middle of the race for smoothness
# log10, above the apex. Beyond it the hunted kernel's valley is flat, and rounding would steer.
STEADY_C = 5.5
NEAR = 0.02  # a share of the error
REACH = 0.3  # log10, how far a slope is expected to go on
SIMPLEX_EVALS = 3  # for each that L-BFGS would get


class Effort(NamedTuple):
    max_evals: int
    tol: float  # the least gain worth having, as a share of the error


def polish(
    tuning: Tuning,
    starts: Sequence[Candidate],
    effort: Effort,
    frees_widths: bool = False,
    holds: tuple[str, ...] = (),
    rival: Candidate | None = None,
) -> Tuning:
    """Keep each start, or a better point near it.

    The offsets move only with `frees_widths`, and the coordinates named in `holds` do not move.
    A search gives up once its slope shows that it cannot come near the `rival`.
    """
    goal = np.inf
    if rival and not is_stepped(tuning.problem.score):
        goal = rival.merit + NEAR * tuning.problem.n_tested
    uses_simplex = tuning.settings.polish == "nelder-mead" and not frees_widths
    max_evals = effort.max_evals * (SIMPLEX_EVALS if uses_simplex else 1)
    if tuning.settings.max_evals and starts:
        max_evals = min(max_evals, (tuning.settings.max_evals - tuning.n_evals) // len(starts))
    machine = _racing_machine(tuning)

    def search_from(start: Candidate) -> list[Candidate]:
        fitness = tuning.problem.fitness(start.kernel, start.scaling)
        low, high = _walls(tuning, start, frees_widths, holds)
        is_free = low < high
        visited: list[Candidate] = []

        def objective(free: np.ndarray) -> tuple[float, np.ndarray]:
            if len(visited) >= max_evals or machine.monitor.seconds_left <= 0:
                raise Stop
            vector = low.copy()
            vector[is_free] = free.clip(low[is_free], high[is_free])
            found, gradient = evaluate(fitness, vector, not uses_simplex, machine)
            point = Point.from_vector(vector, fitness.setting_names)
            visited.append(_scored(tuning, start.at(point), found))
            bar.update()
            if uses_simplex:
                return float(found.loss), gradient
            if found.loss - REACH * np.abs(gradient[is_free]).sum() > goal:
                raise Stop
            return float(found.loss), gradient[is_free]

        x = start.point.vector.clip(low, high)[is_free]
        search = nelder_mead if uses_simplex else lbfgs
        with suppress(Stop):
            if len(x):
                box = Bounds(low[is_free], high[is_free])
                search(objective, x, box, effort.tol * tuning.problem.n_tested)
            else:
                objective(x)
        return visited

    with machine.monitor.bar("polish", max_evals * len(starts)) as bar:
        trails = machine.map(search_from, starts)
    errors = [candidate.error for trail in trails for candidate in trail]
    ends = (best_of([start, *trail]) for start, trail in zip(starts, trails, strict=True))
    return tuning.keep(*ends).after(len(errors), int(np.isinf(errors).sum()))


def rescore(tuning: Tuning, candidate: Candidate, will_polish: bool = True) -> Candidate:
    """The candidate with its scores on the present problem, even if the time is up."""
    return _scored(tuning, candidate, _evaluation(tuning, candidate, will_polish))


def smooth_loss(tuning: Tuning, candidate: Candidate) -> float:
    """Rows × log(error), with the widths' prior, whatever the score."""
    if is_stepped(tuning.problem.score):
        return float(_evaluation(tuning, candidate, will_polish=True).loss)
    return candidate.merit


def _evaluation(tuning: Tuning, candidate: Candidate, will_polish: bool) -> Evaluation:
    fitness = tuning.problem.fitness(candidate.kernel, candidate.scaling)
    # The polish's own program serves, so that no other is compiled.
    with_gradient = will_polish and tuning.settings.polish == "lbfgs"
    return evaluate(fitness, candidate.point.vector, with_gradient, _racing_machine(tuning))[0]


def compile_polish(tuning: Tuning, with_larger: bool = True) -> Tuning:
    """Start to compile the polish's programs, which can go on while the pack hunts."""
    start = tuning.best
    with_gradient = tuning.settings.polish == "lbfgs"
    for problem in filter(None, [tuning.larger_problem if with_larger else None, tuning.problem]):
        fitness = problem.fitness(start.kernel, start.scaling)
        compile_ahead(fitness, start.point.vector, with_gradient, tuning.machine)
    return tuning


def _scored(tuning: Tuning, candidate: Candidate, found: Evaluation) -> Candidate:
    """The loss only stands in for a class score, so there the score itself decides."""
    merit = found.untied if is_stepped(tuning.problem.score) else found.loss
    return candidate._replace(error=float(found.error), merit=float(np.fmin(merit, np.inf)))


def _racing_machine(tuning: Tuning) -> Machine:
    """Where the device is bound by latency, the searches of a race share one batched program."""
    machine = tuning.machine
    size = min(machine.profile.race_batch, machine.batch_that_fits(tuning.problem.gradient_bytes))
    if machine.batch and not (machine.profile.vectorises_fits or machine.shared_devices):
        return replace(machine, batch=None)  # the fits would only take turns
    if machine.batch or size == 1:
        return machine
    return replace(machine, batch=Batch(size), shared_devices=())


def _walls(
    tuning: Tuning, start: Candidate, frees_widths: bool, holds: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest vector. They are equal in a coordinate that stays as it is."""
    problem = tuning.problem
    box = tuning.box
    low, high = box.limits.T.copy()
    is_hunted = problem.races_kernels and start.kernel == HUNTED_KERNEL
    if is_hunted and "C" not in tuning.settings.bounded:
        high[0] = min(high[0], box.apex[0] + STEADY_C)
    stays = np.isin(box.names, box.hunted_only + holds)
    low[stays] = high[stays] = start.point.common[stays]

    moves = frees_widths & (np.arange(problem.n_offsets) < problem.n_features)
    low_offsets = np.where(moves, -MAX_OFFSET, start.point.offsets)
    high_offsets = np.where(moves, MAX_OFFSET, start.point.offsets)
    return np.r_[low, low_offsets], np.r_[high, high_offsets]
