"""A fitted model, and the last two steps of a fit that make one."""

from typing import NamedTuple, cast

import numpy as np

from jaxwolf.fitting.calibrate import Calibration, calibrate
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.scale import Scaling, column_ends
from jaxwolf.fitting.solve import SAMPLE_ROWS, solve
from jaxwolf.lssvm.local_solution import LocalSolution
from jaxwolf.lssvm.solution import Expansion, Solution

MANY_TARGETS = 30
FAR_OUT = 0.5  # training ranges beyond the range


class Model(NamedTuple):
    """All that a fit leaves, and that a model file holds."""

    choice: Choice
    solver: str
    scaling: Scaling
    solution: Solution
    calibration: Calibration
    is_flat: bool  # whether its one target came as a vector, not as a column
    feature_range: np.ndarray | None = None  # (2, features): the training rows' ends
    medians: np.ndarray | None = None  # of the features, for cells that new rows lack
    target_limits: np.ndarray | None = None  # (2, targets): no prediction passes them
    outliers: np.ndarray | None = None  # rows whose target was gross

    @property
    def expansion(self) -> Expansion:
        """The whole function, or a local model's trend."""
        solution = self.solution
        return solution.trend if isinstance(solution, LocalSolution) else cast(Expansion, solution)

    def limited(self, values: np.ndarray) -> np.ndarray:
        """(..., targets), on their side of zero."""
        return values if self.target_limits is None else values.clip(*self.target_limits)

    def are_far_out(self, X: np.ndarray) -> np.ndarray:
        """(rows, features): which cells lie far outside the training range."""
        if self.feature_range is None:
            return np.zeros(X.shape, bool)
        low, high = self.feature_range
        margin = np.where(high > low, FAR_OUT * (high - low), np.inf)
        return (low - margin > X) | (high + margin < X)

    @property
    def n_features(self) -> int:
        return self.expansion.support.shape[1]

    @property
    def n_targets(self) -> int:
        return len(self.expansion.bias)


def solve_and_calibrate(job: Job, choice: Choice, is_robust: bool) -> Model:
    solved = solve(job, choice, is_robust)
    calibration = calibrate(job, choice, solved)
    is_flat = job.y.ndim == 1 and job.Y.shape[1] == 1
    solver, solution, _ = solved.answer
    return Model(
        choice=choice,
        solver=solver,
        scaling=solved.scaling,
        solution=solution,
        calibration=calibration,
        is_flat=is_flat,
        feature_range=column_ends(job.X, job.w),
        medians=_medians(job),
        target_limits=_target_limits(job) if job.labels is None else None,
        outliers=job.outliers,
    )


def _medians(job: Job) -> np.ndarray:
    sample = job.sample(SAMPLE_ROWS)
    counts = job.w[sample] > 0
    rows = job.X[sample[counts]]
    return np.median(rows, axis=0).astype(float)


def _target_limits(job: Job) -> np.ndarray | None:
    """Many targets on one side of zero are a quantity that cannot cross it."""
    if max(job.w.sum(), np.count_nonzero(job.w)) < MANY_TARGETS:
        return None
    low, high = column_ends(job.Y, job.w)
    return np.array([np.where(low >= 0, 0, -np.inf), np.where(high <= 0, 0, np.inf)])
