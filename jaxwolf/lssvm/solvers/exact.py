"""The exact final fit: the fold tree's elimination, run tile by tile from the host."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.arrays import Indices, Numeric
from jaxwolf.lssvm.data import PAD, Data, TrainingSet, cut
from jaxwolf.lssvm.fold_tree import Trains, cholesky_solver, pivoted_solver
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.solution import Expansion, tile_size
from jaxwolf.lssvm.solvers import NestedSolver
from jaxwolf.lssvm.system import (
    coefficients,
    diagonal_of,
    is_accurate,
    lower_tiles,
    right_hand_sides,
    system_tile,
    system_tiles,
)
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.programs import program

MAX_REFINEMENTS = 8
REFINED = 1e-8  # the residual, as a share of the right-hand side
FEW_TILES = 3  # up to here the whole solve is one program


@dataclass(frozen=True)
class Exact(NestedSolver):
    is_definite: bool = True
    name = "exact"

    def bytes_needed(self, n_rows: int, n_features: int, n_targets: int, machine: Machine) -> float:
        tile = tile_size(n_rows, machine.profile)
        # A Cholesky factor is half a matrix. An LU takes the whole, and copies of it.
        factor = (0.53 if self.is_definite else 4) * (n_rows + tile) ** 2
        in_flight = 3 * max(2, machine.threads) * tile**2
        return 8.0 * (factor + in_flight + 4 * n_rows * (n_features + 2 * n_targets))

    def solve_nested(
        self, data: TrainingSet, params: Params, parts: Sequence[Indices], machine: Machine
    ) -> list[Expansion]:
        size = tile_size(sum(map(len, parts)), machine.profile)
        pieces = [cut(part, size) for part in parts]
        ends = np.cumsum([len(piece) for piece in pieces])
        trains = tuple(tuple(range(end)) for end in ends)
        rows = np.concatenate(pieces)
        tiles = data.take(rows)
        alpha, bias = jax.device_get(_solve_tiles(tiles, params, trains, machine))

        support = np.reshape(tiles.X, (rows.size, -1))
        coef = alpha.transpose(1, 0, 3, 2).reshape(len(parts), rows.size, -1)
        in_order = np.argsort(rows, axis=None)[(rows == PAD).sum() :]
        used = [in_order[in_order < end * size] for end in ends]
        return [Expansion(params, support[at], coef[n, at], bias[n]) for n, at in enumerate(used)]


def _solve_tiles(
    tiles: Data, params: Params, trains: Trains, machine: Machine
) -> tuple[Array, Array]:
    is_small = len(tiles.w) <= FEW_TILES and 4 * tiles.w.size**2 * 8 < machine.budget
    if is_small and params.kernel.definite:
        return solve_small(tiles, params, trains=trains)
    R = np.asarray(_right_hand_sides(tiles, n_splits=len(trains)))
    solutions: Numeric | None = None
    if machine.dtype == np.float32:
        rough = _factor(tiles, params, trains, machine.dtype, machine)
        solutions = _refine(rough, tiles, params, R, trains, machine)
        del rough  # its memory may be needed below
    if solutions is None:
        solutions = _factor(tiles, params, trains, np.dtype(np.float64), machine)(R)
    return _coefficients(solutions, tiles, params)


@program
def solve_small(tiles: Data, params: Params, *, trains: Trains) -> tuple[Array, Array]:
    """A small system as one program, which compiles sooner than its pieces."""
    K = lower_tiles(params.matrix, tiles.X)
    solve = cholesky_solver(system_tiles(K, tiles.w, 1 / params.C), trains)
    solutions = solve(right_hand_sides(tiles, len(trains)))
    is_sound = is_accurate(diagonal_of(K, len(tiles.w)), tiles.w, params.C)
    return coefficients(jnp.where(is_sound, solutions, jnp.nan), tiles.w)


@program
def _right_hand_sides(tiles: Data, *, n_splits: int) -> Array:
    return right_hand_sides(tiles, n_splits)


@program
def _coefficients(solutions: Numeric, tiles: Data, params: Params) -> tuple[Array, Array]:
    diagonal = jax.vmap(lambda x: params.matrix(x, x)[0, 0])(tiles.X.reshape(tiles.w.size, 1, -1))
    is_sound = is_accurate(diagonal, tiles.w.ravel(), params.C)
    return coefficients(jnp.where(is_sound, solutions, jnp.nan), tiles.w)


@program
def _tile(
    params: Params, rows: Data, columns: Data, *, on_diagonal: bool, dtype: np.dtype
) -> Array:
    K = params.matrix(rows.X, columns.X)
    ridge = 1 / params.C if on_diagonal else None
    return system_tile(K, jnp.sqrt(rows.w), jnp.sqrt(columns.w), ridge).astype(dtype)


def _factor(
    tiles: Data, params: Params, trains: Trains, dtype: np.dtype, machine: Machine
) -> Callable[[np.ndarray], Array]:
    pieces = jax.device_put([Data(*piece) for piece in zip(*tiles, strict=True)])

    def tile(i: int, j: int) -> Array:
        return _tile(params, pieces[i], pieces[j], on_diagonal=i == j, dtype=dtype)

    if params.kernel.definite:
        with machine.monitor.bar("solve", len(pieces)) as bar:

            def each(function: Callable[[int], Array], rows: Sequence[int]) -> list[Array]:
                bar.update()
                return machine.map(function, rows)

            solve = cholesky_solver(tile, trains, each=each)
    else:
        solve = pivoted_solver(tile, trains)
    return lambda R: solve(jax.device_put(R.astype(dtype)))


def _refine(
    solve: Callable[[np.ndarray], Array],
    tiles: Data,
    params: Params,
    R: np.ndarray,
    trains: Trains,
    machine: Machine,
) -> np.ndarray | None:
    """Correct float32 solutions by their float64 residuals. None if they do not converge."""
    n_tiles, n_splits, n_columns, size = R.shape
    X = np.reshape(tiles.X, (n_tiles * size, -1))
    s = np.sqrt(tiles.w)[:, None, None]
    trained = np.less.outer(np.arange(n_tiles), [len(train) for train in trains])[..., None, None]
    goal = REFINED * np.abs(R).max(axis=(0, 3))
    solutions = np.zeros_like(R)
    residual = R
    for _ in range(MAX_REFINEMENTS):
        unit = np.abs(residual).max(axis=(0, 3), keepdims=True) + np.finfo(float).tiny
        solutions += unit * np.asarray(solve(residual / unit))
        columns = (s * solutions).transpose(0, 3, 1, 2).reshape(len(X), -1)
        expansion = Expansion(params, X, columns, np.zeros(columns.shape[1]))
        product = expansion.predict(X, machine.profile)
        product = product.reshape(n_tiles, size, n_splits, n_columns).transpose(0, 2, 3, 1)
        residual = trained * (R - s * product - solutions / params.C)
        if not np.isfinite(residual).all():
            break
        if (np.abs(residual).max(axis=(0, 3)) <= goal).all():
            return solutions
    return None
