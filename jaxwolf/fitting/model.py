"""A fitted model, and the last two steps of a fit that make one."""

from typing import NamedTuple

from jaxwolf.fitting.calibrate import Calibration, calibrate
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.scale import Scaling
from jaxwolf.fitting.solve import solve
from jaxwolf.lssvm.solution import Solution


class Model(NamedTuple):
    """All that a fit leaves, and that a model file holds."""

    choice: Choice
    solver: str
    scaling: Scaling
    solution: Solution
    calibration: Calibration
    is_flat: bool  # whether its one target came as a vector, not as a column


def solve_and_calibrate(job: Job, choice: Choice, is_robust: bool) -> Model:
    solved = solve(job, choice, is_robust)
    calibration = calibrate(job, choice, solved)
    is_flat = job.y.ndim == 1 and job.Y.shape[1] == 1
    return Model(choice, job.solver.name, solved.scaling, solved.solution, calibration, is_flat)
