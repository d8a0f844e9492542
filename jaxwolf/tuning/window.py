"""Tunes a forecaster. The window's length is a coordinate of the hunt that masks the older lags,
so one compiled program scores every length, on the same target rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.lssvm.kernels import Kernel, Params
from jaxwolf.lssvm.layout import Data, Splits, bucket
from jaxwolf.lssvm.objective import CVObjective, build_objective, tested_rows
from jaxwolf.lssvm.pack import pack_batch
from jaxwolf.lssvm.scores import rmse
from jaxwolf.optimize.base import Result
from jaxwolf.optimize.driver import plan_hunt
from jaxwolf.optimize.polish import polish_task
from jaxwolf.progress import Monitor

# Rows of (low, high) for log10 C and log10 sigma, on standardised columns.
HUNTED, POLISHED = [(-1.0, 4.0), (-0.3, 1.5)], [(-4.0, 8.0), (-1.5, 3.0)]
N_HUNTED = 3  # then comes each group of columns' offset from log10 sigma
MAX_OFFSET = 2.5
PRIOR = 1e-3  # the share of the error that an offset of 1 must gain
ERROR_FLOOR = 1e-6  # in the targets' unit: a series that is predicted exactly ends the polish
POLISH_EVALS, CORRECTION_EVALS, POLISH_TOL = 25, 8, 5e-4


class Columns(NamedTuple):
    """What the tuner must know of each column of a table of windows."""

    age: Any  # steps before the origin
    reach: Any  # the longest window of its series
    weight: Any  # in the squared distance, shared among the lags of its series
    group: Any  # columns of one group share a width

    def widths(self, z: Any, xp: Any = np) -> tuple[Any, Any]:
        """Each column's sigma at the point `z`, and whether it lies within the window."""
        window = window_at(z, xp)
        sharing = xp.maximum(1, xp.minimum(self.reach, window) - 1)
        sigma = 10 ** (z[1] + z[N_HUNTED:][self.group]) * xp.sqrt(sharing / self.weight)
        return sigma, self.age < window


def window_at(z: Any, xp: Any = np) -> Any:
    return xp.round(10 ** z[2])


class Table(NamedTuple):
    """Standardised windows, with targets in each row's own `unit`."""

    data: Data
    unit: np.ndarray  # (rows, 1)
    splits: Splits


@register_dataclass
@dataclass(frozen=True)
class WindowFitness:
    """The log of the forward-chained RMSE, plus a prior that pulls the groups' widths together.

    Its point is (log10 C, log10 sigma, log10 window), and then the offsets unless those are fixed.
    """

    objective: CVObjective
    columns: Columns
    unit: Any  # (folds, test rows, 1)
    offsets: Any

    @classmethod
    def of(cls, table: Table, columns: Columns, kernel: Kernel) -> "WindowFitness":
        objective = build_objective(table.data, table.splits, kernel, rmse, rounding=bucket)
        unit = table.unit[tested_rows(table.splits, len(table.unit), bucket)]
        objective = replace(objective, truth=np.asarray(objective.truth) * unit)
        return cls(objective, columns, unit, np.zeros(columns.group.max() + 1))

    def __call__(self, point: Array) -> Array:
        z = jnp.concatenate([point, self.offsets]) if len(point) == N_HUNTED else point
        sigma, inside = self.columns.widths(z, jnp)
        params = Params(10 ** z[0], jnp.where(inside, sigma, jnp.inf), self.objective.kernel)
        error = self.objective.error(self.objective.held_out(params) * self.unit, params)
        return jnp.log(error + ERROR_FLOOR) + _penalty(z)


class Tuned(NamedTuple):
    z: np.ndarray
    merit: float

    @property
    def error(self) -> float:
        return max(0.0, float(np.exp(self.merit - _penalty(self.z))) - ERROR_FLOOR)


@dataclass
class WindowTuner:
    columns: Columns
    kernel: Kernel
    windows: tuple[int, int]  # the shortest and the longest
    hunt: Mapping[str, Any]  # arguments of `plan_hunt`
    seed: int
    budget: int
    monitor: Monitor
    n_evals: int = 0

    def tune(self, table: Table, start: Tuned | None = None) -> tuple[Tuned, Result]:
        """Hunt, with the offsets of `start` if there is one, and polish the leader."""
        fitness = WindowFitness.of(table, self.columns, self.kernel)
        if start:
            fitness = replace(fitness, offsets=start.z[N_HUNTED:])
        way_out = "Lower tune_size, or raise memory."
        batch_size = pack_batch(fitness.objective.footprint, self.budget, way_out, gradient=True)
        low, high = np.r_[HUNTED, [np.log10(self.windows)]].T
        first = start.z[:N_HUNTED] if start else np.r_[(low + high)[:2] / 2, high[2]]
        hunt = plan_hunt(
            low=np.minimum(low, first),
            high=np.maximum(high, first),
            x0=first[None],
            batch_size=min(batch_size, 2 * self.hunt["n_wolves"]),
            **self.hunt,
        )
        key = np.array([self.n_evals, self.seed], np.uint32)
        hunted = jax.device_get(hunt.task(fitness, key).run(self.monitor))
        self.n_evals += int(hunted.n_evals)
        if not np.isfinite(hunted.fun):
            raise ValueError(f"All {hunted.n_evals} candidates failed. Choose another kernel.")
        leader = Tuned(np.r_[hunted.x, fitness.offsets], float(hunted.fun))
        return self._polish(fitness, leader, POLISH_EVALS), hunted

    def correct(self, larger: Table, start: Tuned) -> np.ndarray:
        """Carry on from the best point on more rows, which a subsample's widths do not suit."""
        fitness = WindowFitness.of(larger, self.columns, self.kernel)
        return self._polish(fitness, start._replace(merit=np.inf), CORRECTION_EVALS).z

    def _polish(self, fitness: WindowFitness, start: Tuned, max_evals: int) -> Tuned:
        offsets = [(-MAX_OFFSET, MAX_OFFSET)] * len(fitness.offsets)
        low, high = np.array([*POLISHED, (start.z[2], start.z[2]), *offsets]).T
        job = {"x": start.z, "low": low, "high": high, "fixed": low == high, "tol": POLISH_TOL}
        found = polish_task("lbfgs", fitness, max_evals=max_evals, **job).run(self.monitor)
        self.n_evals += int(found.n_evals)
        return Tuned(np.asarray(found.x), float(found.fun)) if found.fun < start.merit else start


def _penalty(z: Any) -> Any:
    return PRIOR * (z[N_HUNTED:] ** 2).sum()
