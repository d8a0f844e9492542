"""The one fitness: a cross-validated error, as a pytree that is callable on a point."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.lssvm.folds import Folds
from jaxwolf.lssvm.kernels import Kernel, Params, dot_products, static, unpack
from jaxwolf.lssvm.layout import (
    ENTRY_COST,
    PAD,
    Data,
    Rounding,
    Splits,
    bucket,
    even_tile,
    lay_out,
    padded,
    stack_padded,
)
from jaxwolf.lssvm.leave_out import LeaveOut
from jaxwolf.lssvm.nystrom import LowRankFolds, block_rows, tile_centres
from jaxwolf.lssvm.scores import CLASS_SCORES, REGRESSION_SCORES, Score, UserScore

CV = Splits | Literal["loo"]
BUILT_IN = {*REGRESSION_SCORES.values(), *CLASS_SCORES.values()}
FEW_ROWS = 112  # up to here a fit is as fast by one inverse, which compiles sooner than a tree
INVERSE_COST = 2.5  # in n³ operations; above its true cost, since the tree's gradient is cheaper


@register_dataclass
@dataclass(frozen=True, eq=False)  # hashable, so that it can be jitted itself
class CVObjective:
    """Call it on (log10 C, log10 sigma), or with one log10 sigma per feature. The polynomial
    kernel's degree or the sigmoid's coef0 comes last. A failed candidate scores +inf."""

    design: Folds | LeaveOut | LowRankFolds
    kernel: Kernel
    truth: Any  # (folds, test rows, targets)
    weights: Any  # (folds, test rows)
    offset: Any  # the design sees the targets less this
    score: Score | UserScore = static()
    n_features: int = static()

    @property
    def footprint(self) -> int:
        """Bytes of working memory for one candidate."""
        return self.design.footprint

    def __call__(self, point: Any) -> Array:
        params = self.unpack(point)
        return self.error(self.held_out(params), params)

    def unpack(self, point: Any) -> Params:
        dtype = jax.tree.leaves(self.design)[0].dtype
        point, extra = jnp.asarray(point, dtype), len(self.kernel.tuned)
        if point.ndim != 1 or len(point) not in (2, 2 + extra, 1 + self.n_features + extra):
            own = "".join(f", then {name}" for name in self.kernel.tuned)
            raise ValueError(
                f"A point is log10 C, then log10 of 1 or {self.n_features} widths{own}; "
                f"got shape {point.shape}."
            )
        return unpack(point, self.kernel)

    def held_out(self, params: Params) -> Array:
        with jax.default_matmul_precision("highest"):
            return self.design.held_out(params).reshape(self.truth.shape) + self.offset

    def error(self, predictions: Array, params: Params) -> Array:
        """The mean of the folds' errors. A fold with no weight to test on does not count."""
        counts = self.weights.sum(axis=1) > 0
        weights = jnp.where(counts[:, None], self.weights, 1)
        if isinstance(self.score, UserScore):
            errors = self.score.by_fold(self.truth, predictions, weights, params)
        else:
            errors = jax.vmap(self.score)(self.truth, predictions, weights)
        error = errors.mean(where=counts).astype(self.truth.dtype)
        return jnp.where(jnp.isfinite(predictions).all() & jnp.isfinite(error), error, jnp.inf)

    def with_geometry(self) -> "CVObjective":
        """The same, with the distances kept for candidates that have one shared width."""
        return replace(self, design=self.design.with_geometry(self.kernel))


def tested_rows(cv: CV, n_rows: int, rounding: Rounding) -> np.ndarray:
    """(folds, test rows), with PAD. Leave-one-out is scored as one fold."""
    tests = [np.arange(n_rows)] if isinstance(cv, str) else [test for _, test in cv]
    return stack_padded(tests, rounding)


def build_objective(
    data: Data,
    cv: CV,
    kernel: Kernel,
    score: Any,
    *,
    dtype: Any = np.float64,
    centres: np.ndarray | None = None,
    rounding: Rounding = int,
) -> CVObjective:
    """Lay NumPy data out for the cheapest exact method, or for Nyström's on these `centres`."""
    tests = tested_rows(cv, len(data.w), rounding)
    if not any(score is known for known in BUILT_IN):
        score = UserScore(score, tuple((tests != PAD).sum(axis=1).tolist()))
        if not score.asks_for("sample_weight") and np.ptp(data.w) > 0:
            raise ValueError(
                "The rows have weights, so scoring must take a `sample_weight` argument."
            )
    offset = mean_target(data)
    if kernel.geometry not in (None, dot_products) and dtype == np.float32 and centres is None:
        data = data._replace(X=data.X - data.X.mean(axis=0))  # before digits are lost
    design = _design(data._replace(Y=data.Y - offset), cv, tests, centres, rounding)
    _, truth, weights = data._replace(X=data.w).take(tests)
    design, kernel = jax.tree.map(lambda leaf: _cast(leaf, dtype), (design, kernel))
    if isinstance(score, UserScore):
        score = score.as_it_is_now(truth, weights, data.X.shape[1])
    return jax.device_put(
        CVObjective(design, kernel, truth, weights, offset, score, data.X.shape[1])
    )


def mean_target(data: Data) -> np.ndarray:
    """The weighted mean, which is exact for a constant target."""
    return data.Y[0] + np.average(data.Y - data.Y[0], axis=0, weights=data.w)


def _cast(leaf: Any, dtype: Any) -> np.ndarray:
    leaf = np.asarray(leaf)
    return leaf.astype(dtype if leaf.dtype.kind == "f" else np.int32, copy=False)


def _design(
    data: Data, cv: CV, tests: np.ndarray, centres: np.ndarray | None, rounding: Rounding
) -> Folds | LeaveOut | LowRankFolds:
    n_rows = len(data.w)
    every_row = padded(np.arange(n_rows), rounding(n_rows))
    if isinstance(cv, str):
        if centres is not None:
            raise ValueError("cv='loo' needs the exact solver. Give a number of folds instead.")
        return LeaveOut(data.take(every_row), tests.T)
    block = None if centres is None else even_tile(tests.shape[1], block_rows())
    layout = lay_out(cv, n_rows, rounding, block)
    by_inverse = (INVERSE_COST * n_rows + 2 * ENTRY_COST) * n_rows**2 + len(tests) * float(
        tests.shape[1]
    ) ** 3
    is_quick = rounding is bucket and n_rows <= FEW_ROWS
    if centres is None and (is_quick or by_inverse < layout.cost) and _complementary(cv, n_rows):
        return LeaveOut(data.take(every_row), tests)
    tiles = data.take(layout.rows)
    tiles = tiles._replace(w=tiles.w * layout.repeats)
    if centres is None:
        return Folds(tiles, layout.places(tests), layout.trains)
    return LowRankFolds(tiles, layout.places(tests), layout.membership, tile_centres(centres))


def _complementary(splits: Splits, n_rows: int) -> bool:
    return all((np.bincount(np.r_[split], minlength=n_rows) == 1).all() for split in splits)
