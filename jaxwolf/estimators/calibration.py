"""Held-out predictions, and the intervals and probabilities that they calibrate."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.layout import Data, bucket
from jaxwolf.lssvm.objective import CVObjective, build_objective, tested_rows
from jaxwolf.lssvm.scores import mse
from jaxwolf.options import check_between

_held_out = jax.jit(CVObjective.held_out)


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
        level, errors = min(1, coverage * (count + 1) / count), np.abs(self.truth - self.predicted)
        return np.quantile(errors, level, axis=0, weights=self.w, method="inverted_cdf")

    def sharpness(self) -> float:
        """The inverse temperature of the softmax with the least log loss."""
        logits, true = class_logits(self.predicted), class_logits(self.truth) > 0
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
class Calibration:
    """A large fit finds its held-out predictions on the way. A small one keeps what it takes to
    cross-validate, and does that when they are first wanted."""

    held_out: HeldOut | None = None
    Y: Any = None
    w: Any = None
    trust: Any = 1.0
    splits: Any = None
    obstacle: str | None = None  # why `cv` gave no splits
    optimism: float = 1.0

    def resolve(self, support: np.ndarray, params: Params) -> HeldOut:
        if self.held_out is None:
            if self.obstacle:
                raise ValueError(f"Intervals and probabilities need held-out rows. {self.obstacle}")
            data = Data(support, self.Y, self.w * self.trust)
            objective = build_objective(data, self.splits, params.kernel, mse, rounding=bucket)
            rows = tested_rows(self.splits, len(self.w), bucket)
            tested = data._replace(w=self.w).take(rows)
            predicted = np.asarray(_held_out(objective, params))
            usable = (tested.w > 0) & np.isfinite(predicted).all(axis=-1)
            if not usable.any():
                raise ValueError("No split of cv could be solved, so nothing can be calibrated.")
            self.held_out = HeldOut(tested.Y[usable], predicted[usable], tested.w[usable])
        return self.held_out
