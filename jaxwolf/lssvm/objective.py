"""The one fitness: a cross-validated error, as a pytree that is callable on a point."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass
from jax.typing import ArrayLike
from jaxtyping import Float

from jaxwolf.arrays import Numeric
from jaxwolf.lssvm.data import CV, PAD, Data, mean_target
from jaxwolf.lssvm.design import Design, Method, choose_design, tested_rows
from jaxwolf.lssvm.kernels import Kernel, Params, dot_products, static, unpack
from jaxwolf.lssvm.scores import CLASS_SCORES, REGRESSION_SCORES, Score, UserScore, mse

BUILT_IN = (*REGRESSION_SCORES.values(), *CLASS_SCORES.values())


@register_dataclass
@dataclass(frozen=True, eq=False)  # hashable, so that it can be jitted itself
class CVObjective:
    """Call it on (log10 C, log10 sigma), or with one log10 sigma per feature. The polynomial
    kernel's degree or the sigmoid's coef0 comes last. A failed candidate scores +inf."""

    design: Design
    kernel: Kernel
    truth: Float[Numeric, "folds rows targets"]
    weights: Float[Numeric, "folds rows"]
    offset: Float[Numeric, " targets"]  # the design sees the targets less this
    units: Numeric | None = None  # factors on the errors
    score: Score | UserScore = static(mse)
    n_features: int = static(0)

    @property
    def footprint(self) -> int:
        """Bytes of working memory for one candidate."""
        return self.design.footprint

    @property
    def dtype(self) -> np.dtype:
        return jax.tree.leaves(self.design)[0].dtype

    def __call__(self, point: ArrayLike) -> Array:
        params = self.unpack(point)
        return self.error(self.held_out(params), params)

    def unpack(self, point: ArrayLike) -> Params:
        point = jnp.asarray(point, self.dtype)
        n_settings = len(self.kernel.tuned)
        lengths = 2, 2 + n_settings, 1 + self.n_features + n_settings
        if point.ndim != 1 or len(point) not in lengths:
            own = "".join(f", then {name}" for name in self.kernel.tuned)
            raise ValueError(
                f"A point is log10 C, then log10 of 1 or {self.n_features} widths{own}; "
                f"got shape {point.shape}."
            )
        return unpack(point, self.kernel)

    def held_out(self, params: Params) -> Float[Array, "folds rows targets"]:
        with jax.default_matmul_precision("highest"):
            return self.design.held_out(params).reshape(self.truth.shape) + self.offset

    def error(self, predictions: Array, params: Params) -> Array:
        """The mean of the folds' errors. A fold with no weight to test on does not count."""
        counts = self.weights.sum(axis=1) > 0
        weights = jnp.where(counts[:, None], self.weights, 1)
        truth = jnp.asarray(self.truth)
        if self.units is not None:
            truth, predictions = truth * self.units, predictions * self.units
        if isinstance(self.score, UserScore):
            errors = self.score.by_fold(truth, predictions, weights, params)
        else:
            errors = jax.vmap(self.score)(truth, predictions, weights)
        error = errors.mean(where=counts).astype(truth.dtype)
        return jnp.where(jnp.isfinite(predictions).all() & jnp.isfinite(error), error, jnp.inf)

    def with_geometry(self) -> "CVObjective":
        """The same, with the distances kept for candidates that have one shared width."""
        return replace(self, design=self.design.with_geometry(self.kernel))


def build_objective(
    data: Data,
    cv: CV,
    kernel: Kernel,
    score: Callable[..., Array],
    method: Method,
    units: np.ndarray | None = None,
) -> CVObjective:
    """Lay NumPy data out for cross-validation, and put them on the device.

    Errors are multiplied by `units`, which is (rows, 1) or (targets,).
    """
    tests = tested_rows(cv, len(data.w), method.rounding)
    n_features = data.X.shape[1]
    _, truth, weights = data._replace(X=data.w).take(tests)
    if not any(score is known for known in BUILT_IN):
        own = UserScore(score, sizes=tuple((tests != PAD).sum(axis=1).tolist()))
        if not own.asks_for("sample_weight") and np.ptp(data.w) > 0:
            raise ValueError(
                "The rows have weights, so scoring must take a `sample_weight` argument."
            )
        scoring: Score | UserScore = own.as_it_is_now(truth, weights, n_features)
    else:
        scoring = score

    offset = mean_target(data)
    data = data._replace(Y=data.Y - offset)
    is_radial = kernel.geometry not in (None, dot_products)
    if is_radial and method.dtype == np.float32 and method.centres is None:
        data = data._replace(X=data.X - data.X.mean(axis=0))  # before digits are lost
    design = choose_design(data, cv, tests, kernel, method)
    design, kernel = jax.tree.map(lambda leaf: _cast(leaf, method.dtype), (design, kernel))
    if units is not None and units.ndim == 2:
        units = units[tests]
    objective = CVObjective(design, kernel, truth, weights, offset, units, scoring, n_features)
    return jax.device_put(objective)


def _cast(leaf: ArrayLike, dtype: np.dtype) -> np.ndarray:
    array = np.asarray(leaf)
    return array.astype(dtype if array.dtype.kind == "f" else np.int32, copy=False)
