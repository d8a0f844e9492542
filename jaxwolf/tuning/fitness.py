"""What the pack and the polish minimise: two monotone forms of the cross-validated error."""

from dataclasses import dataclass, replace
from types import ModuleType
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.lssvm import scores
from jaxwolf.lssvm.kernels import Params, static
from jaxwolf.lssvm.objective import CVObjective
from jaxwolf.runtime.programs import program
from jaxwolf.tuning.point import Point, WidthPrior, Widths

TIE_BREAK = 1e-5  # of the smooth loss: less than one row's worth of a class score
LOG_FLOOR = 1e-100  # errors below this count linearly, since an exact fit has no logarithm
SQUARED = (scores.mse, scores.r2_error, scores.squared_hinge)


def is_stepped(score: object) -> bool:
    """Whether it changes in steps, as accuracy does, and so has no gradient to follow."""
    return score in scores.STEP_SCORES.values()


class Evaluation(NamedTuple):
    """Lower is better in each."""

    error: Scalar  # the user's score
    untied: Scalar  # the same, with a smooth loss to break the ties of a class score
    loss: Scalar  # rows × log(error), like a negative log likelihood, plus the widths' prior


@register_dataclass
@dataclass(frozen=True)
class Fitness:
    objective: CVObjective
    widths: Widths
    prior: WidthPrior
    n_rows: Scalar
    setting_names: tuple[str, ...] = static(())

    def evaluate(self, point: Point) -> Evaluation:
        objective = self.objective
        params = point.params(objective.kernel, self.widths, jnp)
        params = jax.tree.map(lambda leaf: jnp.asarray(leaf, objective.dtype), params)
        predictions = objective.held_out(params)
        error = untied = smooth = objective.error(predictions, params)
        if is_stepped(objective.score):
            smooth = replace(objective, score=scores.squared_hinge).error(predictions, params)
            untied = error + TIE_BREAK * smooth / (1 + smooth)
        is_squared = objective.score in SQUARED or is_stepped(objective.score)
        log_error = jnp.arcsinh(smooth / LOG_FLOOR) / (2 if is_squared else 1)
        loss = self.n_rows * log_error + self.prior.penalty(point.offsets)
        return Evaluation(error, untied, loss)


@register_dataclass
@dataclass(frozen=True)
class PackFitness:
    """A wolf's score. A wolf has the coordinates of the box, and the offsets are fixed; or, if
    there are none, it has one log10 width for each feature in place of the common one."""

    fitness: Fitness
    offsets: Numeric | None
    unit: Scalar  # the error of predicting the mean

    def point(self, wolf: Numeric, xp: ModuleType = np) -> Point:
        names = self.fitness.setting_names
        if self.offsets is not None:
            return Point.from_vector(wolf, names)._replace(offsets=self.offsets)
        n_features = len(wolf) - 1 - len(names)
        widths = wolf[1 : 1 + n_features]
        settings = dict(zip(names, wolf[1 + n_features :], strict=True))
        n_padding = self.fitness.objective.n_features - n_features
        offsets = xp.pad(widths - widths.mean(), (0, n_padding))
        return Point(wolf[0], widths.mean(), settings, offsets)

    def __call__(self, wolf: Array) -> Array:
        return jnp.divide(self.fitness.evaluate(self.point(wolf, jnp)).untied, self.unit)


def error_unit(objective: CVObjective) -> float:
    """The error of predicting the mean, or 1 where that is no yardstick."""
    if is_stepped(objective.score):
        return 1.0
    unit = abs(error_of(objective, np.broadcast_to(objective.offset, objective.truth.shape)))
    return unit if 0 < unit < np.inf else 1.0


def error_of(objective: CVObjective, predictions: np.ndarray) -> float:
    """The error of another model's predictions for the test rows."""
    scorer = replace(objective, design=None)  # type: ignore[arg-type]
    shaped = predictions.reshape(objective.truth.shape)
    return float(_error(scorer, shaped, Params(1.0, 1.0, objective.kernel)))  # type: ignore[arg-type]


_error = program(CVObjective.error)
