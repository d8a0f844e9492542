"""A solved local model: a low-rank trend, plus a blend of the nearest cells' exact models."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
import scipy
from jax import Array
from jaxtyping import Float, Int

from jaxwolf.arrays import Features, Indices, RowSource, ceil_div, round_up
from jaxwolf.lssvm.cells import Blend, blend
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.solution import Expansion, slopes_of
from jaxwolf.runtime.profile import Profile
from jaxwolf.runtime.programs import program

GROUP = 16  # rows that meet one cell together
BLOCK_VALUES = 2**20  # of the rows that are sorted into cells at once
CALL_VALUES = 2**21  # of the kernel's entries or the cells' features in one call


class Cells(NamedTuple):
    """Cell c adds k(x, rows[members[c]]) coef[c] + bias[c] to the trend."""

    chart: Float[np.ndarray, "features directions"]
    centres: Float[np.ndarray, "cells directions"]
    rows: Float[np.ndarray, "rows features"]
    members: Int[np.ndarray, "cells size"]
    coef: Float[np.ndarray, "cells size targets"]
    bias: Float[np.ndarray, "cells targets"]

    def values(self, params: Params, X: np.ndarray, mix: Blend) -> np.ndarray:
        """(rows, targets)"""
        sums = self._of_pairs(partial(_values, params), X, mix.cells) + self.bias[mix.cells]
        return np.einsum("rc,rct->rt", mix.weights, sums)

    def slopes(self, params: Params, X: np.ndarray, mix: Blend) -> np.ndarray:
        """(rows, targets, features), with the blend's weights held still."""
        slopes = self._of_pairs(partial(_slopes, params), X, mix.cells)
        return np.einsum("rc,rctf->rtf", mix.weights, slopes)

    def _of_pairs(
        self, function: Callable[..., Array], X: np.ndarray, cells: Indices
    ) -> np.ndarray:
        """`function` of each row with each of its cells, in groups of rows that share a cell."""
        slots, group_cells = _group(cells.ravel())
        size, n_features = self.members.shape[1], X.shape[1]
        per_call = max(1, CALL_VALUES // (size * max(4 * GROUP, n_features)))
        group_cells = np.resize(group_cells, round_up(len(group_cells), per_call))
        grouped = np.zeros(len(group_cells) * GROUP, np.intp)
        grouped[slots] = np.arange(cells.size) // cells.shape[1]
        calls = zip(
            grouped.reshape(-1, per_call, GROUP), group_cells.reshape(-1, per_call), strict=True
        )
        results = np.concatenate(
            [
                np.asarray(function(X[rows], self.rows[self.members[own]], self.coef[own]))
                for rows, own in calls
            ]
        )
        shape = results.shape[2:]
        return results.reshape(-1, *shape)[slots].reshape(*cells.shape, *shape)


class LocalSolution(NamedTuple):
    trend: Expansion
    cells: Cells

    @property
    def params(self) -> Params:
        return self.trend.params

    @property
    def support(self) -> np.ndarray:
        return self.cells.rows

    @property
    def is_finite(self) -> bool:
        return self.trend.is_finite and bool(np.isfinite(self.cells.coef).all())

    def with_params(self, params: Params) -> "LocalSolution":
        return self._replace(trend=self.trend.with_params(params))

    def shifted(self, offset: np.ndarray) -> "LocalSolution":
        return self._replace(trend=self.trend.shifted(offset))

    def predict(self, X: RowSource, profile: Profile) -> Float[np.ndarray, "rows targets"]:
        values = self.trend.predict(X, profile)
        centres = scipy.spatial.KDTree(self.cells.centres)
        size = ceil_div(BLOCK_VALUES, max(X.shape[1], values.shape[1]))
        for start in range(0, len(X), size):
            block = X[start : start + size]
            mix = blend(centres, block @ self.cells.chart)
            values[start : start + size] += self.cells.values(self.params, block, mix)
        return values

    def slopes(self, X: np.ndarray, profile: Profile) -> Float[np.ndarray, "rows targets features"]:
        mix = blend(scipy.spatial.KDTree(self.cells.centres), X @ self.cells.chart)
        return self.trend.slopes(X, profile) + self.cells.slopes(self.params, X, mix)


def _group(cells: Indices) -> tuple[Indices, Indices]:
    """A slot for each entry, such that each GROUP slots have one cell; and each group's cell."""
    order = np.argsort(cells, kind="stable")
    present, counts = np.unique(cells, return_counts=True)
    n_groups = np.ceil(counts / GROUP).astype(int)
    gaps = n_groups * GROUP - counts
    slots = np.empty(len(cells), np.intp)
    slots[order] = np.arange(len(cells)) + np.repeat(np.cumsum(gaps) - gaps, counts)
    return slots, np.repeat(present, n_groups)


@program
def _values(params: Params, X: Features, members: Features, coef: np.ndarray) -> Array:
    return jax.vmap(params.matrix)(X, members) @ coef


@program
def _slopes(params: Params, X: Features, members: Features, coef: np.ndarray) -> Array:
    def of_group(X: Features, members: Features, coef: np.ndarray) -> Array:
        return slopes_of(lambda X: params.matrix(X, members) @ coef, X)

    return jax.vmap(of_group)(X, members, coef)
