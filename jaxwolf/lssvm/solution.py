"""A solved LS-SVM, f(x) = k(x, support) coef + bias, evaluated in blocks of flat memory."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from jaxwolf.arrays import Features, RowSource, bucket, even_share
from jaxwolf.lssvm.data import Data, cut
from jaxwolf.lssvm.kernels import Params
from jaxwolf.runtime.profile import Profile
from jaxwolf.runtime.programs import program

IMPORTANCE_POINTS = 512
SMALL_BLOCKS = (16, 128)  # rows, so that a few predictions do not pay for a whole block


class Solution(Protocol):
    """What a solver gives: a function of scaled rows."""

    @property
    def params(self) -> Params: ...

    @property
    def support(self) -> Float[np.ndarray, "support features"]:
        """Points that lie as the training rows do."""

    @property
    def is_finite(self) -> bool: ...

    def with_params(self, params: Params) -> Self: ...

    def shifted(self, offset: np.ndarray) -> Self:
        """With `offset` added to every value."""

    def predict(self, X: RowSource, profile: Profile) -> Float[np.ndarray, "rows targets"]: ...

    def slopes(
        self, X: np.ndarray, profile: Profile
    ) -> Float[np.ndarray, "rows targets features"]: ...


class Expansion(NamedTuple):
    params: Params
    support: Float[np.ndarray, "support features"]
    coef: Float[np.ndarray, "support targets"]
    bias: Float[np.ndarray, " targets"]

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.coef).all())

    def with_params(self, params: Params) -> "Expansion":
        return self._replace(params=params)

    def shifted(self, offset: np.ndarray) -> "Expansion":
        return self._replace(bias=self.bias + offset)

    def predict(self, X: RowSource, profile: Profile) -> Float[np.ndarray, "rows targets"]:
        tiles = self._tiles(profile)
        size = next((size for size in SMALL_BLOCKS if len(X) <= size), profile.solve_tile)
        values = np.empty((len(X), len(self.bias)))
        for start in range(0, len(X), size):
            block = X[start : start + size]
            full = np.pad(block, ((0, size - len(block)), (0, 0)), mode="edge")
            sums = np.asarray(_kernel_sum(self.params, tiles, full))
            values[start : start + size] = sums[: len(block)]
        return values + self.bias

    def slopes(self, X: np.ndarray, profile: Profile) -> Float[np.ndarray, "rows targets features"]:
        return np.asarray(_slopes(self.params, self._tiles(profile), X))

    def _tiles(self, profile: Profile) -> Data:
        n_rows = len(self.support)
        rows = cut(np.arange(n_rows), tile_size(n_rows, profile))
        return jax.device_put(Data(self.support, self.coef, np.ones(n_rows)).take(rows))


def importances(
    solution: Solution, profile: Profile, metric: np.ndarray | None
) -> Float[np.ndarray, " features"]:
    """Each feature's share of the squared change in f between random pairs of support rows.

    The slope is taken part of the way along, as integrated gradients do: at the rows themselves,
    a narrow kernel is flat in a 0/1 feature however much that feature matters.
    """
    random = np.random.default_rng(0)
    pairs = random.integers(len(solution.support), size=(2, IMPORTANCE_POINTS))
    start, end = solution.support[pairs]
    points = start + random.random((IMPORTANCE_POINTS, 1)) * (end - start)
    slopes = solution.slopes(points, profile)
    steps = end - start
    if metric is not None:  # back to the features from before the map
        slopes = slopes @ metric.T
        steps = np.linalg.lstsq(metric.T, steps.T)[0].T
    changes = slopes * steps[:, None]
    tiny = np.finfo(float).tiny
    changes /= np.abs(changes).max(axis=(0, 2), keepdims=True).clip(tiny)  # squares could overflow
    energy = (changes**2).sum(axis=0)
    shares = (energy / energy.sum(axis=1, keepdims=True).clip(tiny)).sum(axis=0)
    return shares / shares.sum() if shares.any() else shares


def tile_size(n_rows: int, profile: Profile) -> int:
    return bucket(even_share(n_rows, profile.solve_tile))


def slopes_of(function: Callable[[Features], Array], X: Features) -> Array:
    """(rows, targets, features), of a function from rows to (rows, targets)."""
    values, pull_back = jax.vjp(function, X)

    def of_target(chosen: Array) -> Array:
        return pull_back(jnp.broadcast_to(chosen, values.shape))[0]

    return jax.lax.map(of_target, jnp.eye(values.shape[1], dtype=values.dtype)).swapaxes(0, 1)


@program
def _kernel_sum(params: Params, tiles: Data, X: Features) -> Array:
    @jax.checkpoint
    def add(total: Array, tile: Data) -> tuple[Array, None]:
        return total + params.matrix(X, tile.X) @ (tile.Y * tile.w[:, None]), None

    return jax.lax.scan(add, jnp.zeros((len(X), tiles.Y.shape[-1]), X.dtype), tiles)[0]


@program
def _slopes(params: Params, tiles: Data, X: Features) -> Array:
    return slopes_of(lambda X: _kernel_sum(params, tiles, X), X)
