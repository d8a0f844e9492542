"""Held-out predictions, and the intervals and probabilities that they calibrate."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from jaxwolf.arrays import bucket
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.solve import Solved, obstacle
from jaxwolf.lssvm.data import CV, Data
from jaxwolf.lssvm.design import Method, tested_rows
from jaxwolf.lssvm.objective import CVObjective, build_objective
from jaxwolf.lssvm.scores import mse
from jaxwolf.lssvm.solution import Solution
from jaxwolf.options import check_between
from jaxwolf.runtime.profile import Profile
from jaxwolf.runtime.programs import program

_held_out = program(CVObjective.held_out)


@dataclass(eq=False)
class HeldOut:
    """Predictions for rows that the predicting model had not seen."""

    truth: np.ndarray
    predicted: np.ndarray
    w: np.ndarray

    def half_widths(self, coverage: float) -> np.ndarray:
        """The conformal quantile of each target's absolute errors."""
        check_between("coverage", coverage, 0, 1)
        count = max(self.w.sum(), np.count_nonzero(self.w))
        if coverage * (count + 1) > count + 1e-9:
            needed = np.ceil(coverage / (1 - coverage) - 1e-9)
            raise ValueError(
                f"coverage={coverage} needs at least {needed:.0f} held-out rows, and the model "
                f"has {count:.0f}."
            )
        level = min(1, coverage * (count + 1) / count)
        errors = np.abs(self.truth - self.predicted)
        return np.quantile(errors, level, axis=0, weights=self.w, method="inverted_cdf")

    def sharpness(self) -> float:
        """The inverse temperature of the softmax with the least log loss."""
        logits = class_logits(self.predicted)
        true = class_logits(self.truth) > 0
        # Platt's smoothing: held-out rows that are all right do not prove certainty.
        doubt = 1 / (max(self.w.sum(), np.count_nonzero(self.w)) + 2)
        targets = (1 - doubt) * true + doubt / true.shape[1]

        def loss(log_sharpness: float) -> float:
            return -self.w @ (targets * log_softmax(np.exp(log_sharpness) * logits, axis=1)).sum(1)

        best = minimize_scalar(loss, bounds=(-4, 12), method="bounded", options={"xatol": 1e-9})
        return float(np.exp(best.x))


def class_logits(F: np.ndarray) -> np.ndarray:
    return np.c_[-F, F] if F.shape[1] == 1 else F


@dataclass(eq=False)
class Pending:
    """What it takes to cross-validate a small model, whose support vectors are all its rows."""

    Y: np.ndarray
    w: np.ndarray
    robust_weights: np.ndarray
    splits: CV

    def cross_validate(self, solution: Solution, profile: Profile) -> HeldOut | str:
        data = Data(solution.support, self.Y, self.w * self.robust_weights)
        method = Method(profile, shares_programs=True, whole_fold_rows=profile.whole_fold_rows)
        objective = build_objective(data, self.splits, solution.params.kernel, mse, method)
        predicted = np.asarray(_held_out(objective, solution.params))
        tested = data._replace(w=self.w).take(tested_rows(self.splits, len(self.w), bucket))
        _, truth, w = map(np.asarray, tested)
        is_usable = (w > 0) & np.isfinite(predicted).all(axis=-1)
        if not is_usable.any():
            return "No split of cv could be solved."
        return HeldOut(truth[is_usable], predicted[is_usable], w[is_usable])


@dataclass(eq=False)
class Calibration:
    """A large fit finds its held-out predictions on the way. A small one cross-validates when
    they are first wanted, or when it is saved."""

    source: HeldOut | Pending | str  # text says why there are none
    optimism: float = 1.0

    def settle(self, solution: Solution, profile: Profile) -> HeldOut | str:
        source = self.source
        if isinstance(source, Pending):
            source = self.source = source.cross_validate(solution, profile)
        return source

    def held_out(self, solution: Solution, profile: Profile) -> HeldOut:
        if isinstance(found := self.settle(solution, profile), str):
            raise ValueError(f"Intervals and probabilities need held-out rows. {found}")
        return found


def calibrate(job: Job, choice: Choice, solved: Solved) -> Calibration:
    if reason := obstacle(job):
        return Calibration(reason)
    if (trial := solved.answer.trial) is None:
        pending = Pending(job.Y.copy(), job.w.copy(), solved.robust_weights, job.splits)
        return Calibration(pending, choice.optimism)
    held_out = HeldOut(job.Y[trial.rows], trial.predicted, job.w[trial.rows])
    return Calibration(held_out, choice.optimism)
