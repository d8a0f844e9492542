"""The final solve on all rows, for the hyper-parameters that were chosen."""

from typing import NamedTuple

import numpy as np

from jaxwolf.fitting.plan import tuning_size
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.scale import Scaling, with_bounds
from jaxwolf.lssvm import robust
from jaxwolf.lssvm.data import TrainingSet, mean_target
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.solvers import Answer, HoldOut, Solver
from jaxwolf.lssvm.solvers.exact import Exact
from jaxwolf.runtime.machine import Machine

SAMPLE_ROWS = 4000  # enough for a spread or a correlation
FEW_ROWS = 100


class Solved(NamedTuple):
    scaling: Scaling
    answer: Answer
    robust_weights: np.ndarray


def solve(job: Job, choice: Choice, is_robust: bool) -> Solved:
    params = choice.params(job.n_features)
    data = job.data(choice.scale, choice.metric)
    factors = robust_weights(job, data, params) if is_robust else np.ones(job.n_rows)
    data = data._replace(w=data.w * factors)
    answer = _solve_centred(job.solver, data, params, _hold_out(job), job.machine)
    if not answer.solution.is_finite:
        raise np.linalg.LinAlgError(
            f"With C={choice.C:.3g} the system is too close to singular to solve accurately, "
            "or the kernel is not positive definite. Lower C, or scale the features."
        )
    scaling = job.scaling(choice.scale)
    if choice.scale == "bounded":
        sample = job.data(choice.scale)._replace(w=data.w).take(job.sample(SAMPLE_ROWS))
        scaling = with_bounds(scaling, job.X, job.w, sample)
    return Solved(scaling.mixed(choice.metric), answer, factors)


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


def _hold_out(job: Job) -> HoldOut | None:
    """A large table gets its held-out errors on the way."""
    if obstacle(job) or is_small(job):
        return None
    train, test = (rows[job.w[rows] > 0] for rows in job.hold_out)
    if not (len(train) and len(test)):
        raise ValueError("The last split of cv needs rows with weight, to train and to test on.")
    return HoldOut(train, np.random.default_rng(job.seed).permutation(test))


def _solve_centred(
    solver: Solver, data: TrainingSet, params: Params, hold_out: HoldOut | None, machine: Machine
) -> Answer:
    """A large common level in the targets would cost digits."""
    offset = mean_target(data)
    name, solution, trial = solver.solve(
        data._replace(Y=data.Y - offset), params, hold_out, machine
    )
    if trial:
        trial = trial._replace(predicted=trial.predicted + offset)
    return Answer(name, solution.shifted(offset), trial)


def robust_weights(job: Job, data: TrainingSet, params: Params) -> np.ndarray:
    """Outliers' discounts: by leave-one-out in a sample, and by its model for the rest."""
    profile = job.machine.profile
    rows = job.sample(tuning_size("auto", job.n_rows, job.machine))
    sample = data.take(rows)
    inside = robust.reweigh(sample, params, robust.first_weights(sample, profile), profile)
    factors = np.ones(job.n_rows)
    if len(rows) < job.n_rows:
        weighted = TrainingSet(data.X[rows], data.Y[rows], data.w[rows] * inside)
        exact = Exact(params.kernel.definite)
        model = _solve_centred(exact, weighted, params, None, job.machine).solution
        residuals = data.Y - model.predict(data.X, profile)
        others = data.w * ~np.isin(np.arange(job.n_rows), rows)
        factors = robust.robust_weights(residuals, others if others.any() else data.w)
    factors[rows] = inside
    return factors
