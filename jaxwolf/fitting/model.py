"""A fitted model, and the last two steps of a fit that make one."""

from typing import NamedTuple, cast

from jaxwolf.fitting.calibrate import Calibration, calibrate
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.scale import Scaling
from jaxwolf.fitting.solve import solve
from jaxwolf.lssvm.local_solution import LocalSolution
from jaxwolf.lssvm.solution import Expansion, Solution


class Model(NamedTuple):
    """All that a fit leaves, and that a model file holds."""

    choice: Choice
    solver: str
    scaling: Scaling
    solution: Solution
    calibration: Calibration
    is_flat: bool  # whether its one target came as a vector, not as a column

    @property
    def expansion(self) -> Expansion:
        """The whole function, or a local model's trend."""
        solution = self.solution
        return solution.trend if isinstance(solution, LocalSolution) else cast(Expansion, solution)

    @property
    def n_targets(self) -> int:
        return len(self.expansion.bias)


def solve_and_calibrate(job: Job, choice: Choice, is_robust: bool) -> Model:
    solved = solve(job, choice, is_robust)
    calibration = calibrate(job, choice, solved)
    is_flat = job.y.ndim == 1 and job.Y.shape[1] == 1
    solver, solution, _ = solved.answer
    return Model(choice, solver, solved.scaling, solution, calibration, is_flat)
