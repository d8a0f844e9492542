"""Errors of one fold. Each takes targets and predictions (rows, columns) and weights (rows,).

Lower is better, so a score that has 1 as its best, such as R² or accuracy, is taken from 1.
Classes are ±1 targets, one column each; two classes share one column.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.lssvm.kernels import Kernel, Params
from jaxwolf.runtime.tracing import digest

Score = Callable[[Array, Array, Array], Array]


def _mean(values: Array, w: Array) -> Array:
    return (w[:, None] * values).sum(axis=0) / w.sum()


def _ratio(above: Array, below: Array) -> Array:
    return above / jnp.where(below > 0, below, 1)


def mse(Y: Array, F: Array, w: Array) -> Array:
    return _mean((Y - F) ** 2, w).mean()


def rmse(Y: Array, F: Array, w: Array) -> Array:
    squares = _mean((Y - F) ** 2, w)  # an exact fit must not spoil the gradient
    return jnp.where(squares == 0, 0, jnp.sqrt(jnp.where(squares == 0, 1, squares))).mean()


def mae(Y: Array, F: Array, w: Array) -> Array:
    return _mean(jnp.abs(Y - F), w).mean()


def mape(Y: Array, F: Array, w: Array) -> Array:
    return _mean(_ratio(jnp.abs(Y - F), jnp.abs(Y)), w).mean()


def r2_error(Y: Array, F: Array, w: Array) -> Array:
    error = _mean((Y - F) ** 2, w)
    spread = _mean((Y - _mean(Y, w)) ** 2, w)
    varies = _mean(jnp.abs(Y - Y[:1]), w) > 0
    return jnp.where(varies, _ratio(error, spread), error > 0).mean()


def class_columns(F: Array) -> Array:
    return jnp.concatenate([-F, F], axis=-1) if F.shape[-1] == 1 else F


def _confusion(Y: Array, F: Array, w: Array) -> tuple[Array, Array, Array]:
    """For each class: the weight that is right, that belongs to it, and that is assigned to it."""
    true = class_columns(Y) > 0
    F = class_columns(F)
    chosen = jax.nn.one_hot(F.argmax(axis=1), F.shape[1], dtype=F.dtype)
    return w @ (true * chosen), w @ true.astype(w.dtype), w @ chosen


def error_rate(Y: Array, F: Array, w: Array) -> Array:
    right, true, _ = _confusion(Y, F, w)
    return 1 - right.sum() / true.sum()


def balanced_error(Y: Array, F: Array, w: Array) -> Array:
    right, true, _ = _confusion(Y, F, w)
    return 1 - _ratio(right, true).mean(where=true > 0)


def f1_error(Y: Array, F: Array, w: Array) -> Array:
    right, true, chosen = _confusion(Y, F, w)
    return 1 - _ratio(2 * right, true + chosen).mean(where=true + chosen > 0)


def auc_error(Y: Array, F: Array, w: Array) -> Array:
    """One class against the rest, averaged over those that the fold can rank."""

    def area(y: Array, f: Array) -> tuple[Array, Array]:
        positive, negative = w * (y > 0), w * (y <= 0)
        order = jnp.argsort(f)
        below = jnp.cumulative_sum(negative[order], include_initial=True)
        beaten = sum(below[jnp.searchsorted(f[order], f, side)] for side in ("left", "right")) / 2
        return positive @ beaten, positive.sum() * negative.sum()

    won, pairs = jax.vmap(area, in_axes=1)(Y, F)
    return jnp.where((pairs > 0).any(), 1 - _ratio(won, pairs).mean(where=pairs > 0), 0.5)


def squared_hinge(Y: Array, F: Array, w: Array) -> Array:
    """The squared error, but for predictions that lie beyond their target of ±1."""
    return _mean(jnp.maximum(0, 1 - Y * F) ** 2, w).mean()


REGRESSION_SCORES: dict[str, Score] = {
    "rmse": rmse,
    "mse": mse,
    "mae": mae,
    "mape": mape,
    "r2": r2_error,
}
STEP_SCORES: dict[str, Score] = {
    "accuracy": error_rate,
    "balanced_accuracy": balanced_error,
    "f1_macro": f1_error,
    "roc_auc": auc_error,
}
CLASS_SCORES: dict[str, Score] = {"squared_hinge": squared_hinge, **STEP_SCORES}


@dataclass(frozen=True)
class UserScore:
    """A user's `function(y_true, y_pred)`, which may also ask for `sample_weight`, `C` or `sigma`
    by name. It never sees padding, so the folds' sizes are part of the program."""

    function: Callable[..., Array]
    sizes: tuple[int, ...]
    digest: str = ""

    def asks_for(self, name: str) -> bool:
        return name in inspect.signature(self.function).parameters

    def as_it_is_now(self, Y: Numeric, w: Numeric, n_features: int) -> "UserScore":
        def at(sigma: Scalar) -> "UserScore":
            return replace(self, digest=digest(self.by_fold, Y, Y, w, Params(1.0, sigma, Kernel())))

        try:
            return at(1.0)
        except (IndexError, TypeError):  # it may be written for one width per feature
            return at(np.ones(n_features))

    def by_fold(self, Y: Numeric, F: Array, w: Numeric, params: Params) -> Array:
        if Y.shape[-1] == 1:
            Y, F = Y[..., 0], F[..., 0]

        def score(y: Numeric, f: Numeric, w: Numeric) -> Array:
            extras = {"sample_weight": w, "C": params.C, "sigma": params.sigma}
            return self.function(y, f, **{k: v for k, v in extras.items() if self.asks_for(k)})

        scores = jnp.zeros(len(w), F.dtype)
        for size in sorted(set(self.sizes)):
            folds = np.flatnonzero(np.equal(self.sizes, size))
            values = jax.vmap(score)(*(array[folds, :size] for array in (Y, F, w)))
            if values.ndim != 1:
                raise ValueError(f"scoring must return one number; got shape {values.shape[1:]}.")
            scores = scores.at[folds].set(values.astype(F.dtype))
        return scores
