"""The final solve on all rows, for the hyper-parameters that were chosen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxwolf.arrays import Indices
from jaxwolf.fitting.plan import tuning_size
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.scale import Scaling, with_bounds
from jaxwolf.lssvm import robust
from jaxwolf.lssvm.data import TrainingSet, mean_target
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.solution import Solution
from jaxwolf.lssvm.solvers import Solver
from jaxwolf.lssvm.solvers.exact import Exact
from jaxwolf.runtime.machine import Machine

SAMPLE_ROWS = 4000  # enough for a spread or a correlation
FEW_ROWS = 100


class Solved(NamedTuple):
    scaling: Scaling
    solution: Solution
    robust_weights: np.ndarray
    partial: Solution | None  # of a large table: on the training rows of `job.hold_out` alone


def solve(job: Job, choice: Choice, is_robust: bool) -> Solved:
    params = choice.params(job.n_features)
    data = job.data(choice.scale)
    factors = _robust_weights(job, data, params) if is_robust else np.ones(job.n_rows)
    data = data._replace(w=data.w * factors)
    parts = _parts(job)
    solutions = _solutions(job.solver, data, params, parts, job.machine)
    if not np.isfinite(solutions[-1].coef).all():
        raise np.linalg.LinAlgError(
            f"With C={choice.C:.3g} the system is too close to singular to solve accurately, "
            "or the kernel is not positive definite. Lower C, or scale the features."
        )
    scaling = job.scaling(choice.scale)
    if choice.scale == "bounded":
        scaling = with_bounds(scaling, job.X, job.w, data.take(job.sample(SAMPLE_ROWS)))
    partial = None if is_small(job) or obstacle(job) else solutions[0]
    return Solved(scaling, solutions[-1], factors, partial)


def is_small(job: Job) -> bool:
    """Whether all of `cv` is cheap enough to calibrate on."""
    return isinstance(job.solver, Exact) and job.n_rows <= job.machine.profile.tuning_rows


def obstacle(job: Job) -> str | None:
    """Why there are no held-out rows, if so. Too few rows for the folds need not stop a model
    that may never be calibrated."""
    try:
        _ = job.splits if is_small(job) else job.hold_out
    except ValueError as error:
        if not np.isscalar(job.cv) or job.n_rows >= FEW_ROWS:
            raise
        return str(error)
    return None


def _parts(job: Job) -> list[Indices]:
    """A large table's training rows go first, so that its held-out errors come on the way."""
    rows = np.arange(job.n_rows)
    if obstacle(job) or is_small(job):
        return [rows]
    is_trained = np.isin(rows, job.hold_out[0])
    return [part for part in (rows[is_trained], rows[~is_trained]) if len(part)]


def _solutions(
    solver: Solver, data: TrainingSet, params: Params, parts: Sequence[Indices], machine: Machine
) -> list[Solution]:
    offset = mean_target(data)
    solutions = solver.solve(data._replace(Y=data.Y - offset), params, parts, machine)
    return [solution._replace(bias=solution.bias + offset) for solution in solutions]


def _robust_weights(job: Job, data: TrainingSet, params: Params) -> np.ndarray:
    """Outliers' discounts: by leave-one-out in a sample, and by its model for the rest."""
    profile = job.machine.profile
    rows = job.sample(tuning_size("auto", job.n_rows, job.machine))
    sample = data.take(rows)
    inside = robust.reweigh(sample, params, robust.first_weights(sample, profile), profile)
    factors = np.ones(job.n_rows)
    if len(rows) < job.n_rows:
        weighted = TrainingSet(data.X[rows], data.Y[rows], data.w[rows] * inside)
        exact = Exact(params.kernel.definite)
        (model,) = _solutions(exact, weighted, params, [np.arange(len(rows))], job.machine)
        residuals = data.Y - model.predict(data.X, profile)
        others = data.w * ~np.isin(np.arange(job.n_rows), rows)
        factors = robust.robust_weights(residuals, others if others.any() else data.w)
    factors[rows] = inside
    return factors
