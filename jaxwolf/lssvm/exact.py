"""The exact final fit: the fold tree's elimination, run tile by tile from the host."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxwolf.devices import core_lanes, map_in_lanes
from jaxwolf.lssvm.fold_tree import Solver, cholesky_solver, pivoted_solver
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.layout import PAD, Data, cut, even_tile
from jaxwolf.lssvm.solution import Solution, largest_tile
from jaxwolf.lssvm.system import coefficients, right_hand_sides, system_tile, trusted
from jaxwolf.progress import Monitor

MAX_REFINEMENTS = 8
REFINED = 1e-8  # the residual, as a share of the right-hand side


def exact_bytes(n_rows: int, definite: bool = True) -> float:
    """Memory for the factor's lower triangle, or for a whole LU, and the tiles in flight."""
    tile = even_tile(n_rows, largest_tile())
    return 8.0 * (
        (0.53 if definite else 4) * (n_rows + tile) ** 2 + 3 * max(2, core_lanes()) * tile**2
    )


def solve_exact(
    data: Data, params: Params, parts: Sequence[np.ndarray], dtype: Any, monitor: Monitor
) -> list[Solution]:
    """One solution on the rows of the first part, one on the first two, and so on, for the work
    of the last alone. A solution that rounding would spoil is NaN."""
    size = even_tile(sum(map(len, parts)), largest_tile())
    pieces = [cut(part, size) for part in parts]
    rows = np.concatenate(pieces)
    trains = tuple(tuple(range(end)) for end in np.cumsum([len(piece) for piece in pieces]))
    tiles = data.take(rows)
    R: Any = np.asarray(_right_hand_sides(tiles, len(parts)))

    solutions = None
    if dtype == np.float32:
        solutions = _refine(
            _factor(tiles, params, trains, dtype, monitor), tiles, params, R, trains
        )
    if solutions is None:
        solutions = _factor(tiles, params, trains, np.float64, monitor)(R)
    alpha, bias = jax.device_get(_coefficients(solutions, tiles, params))

    order = np.argsort(rows, axis=None)[(rows == PAD).sum() :]
    support = tiles.X.reshape(rows.size, -1)
    coef = alpha.transpose(1, 0, 3, 2).reshape(len(parts), rows.size, -1)
    used = [order[order < len(train) * size] for train in trains]
    return [Solution(params, support[at], coef[n, at], bias[n]) for n, at in enumerate(used)]


_right_hand_sides = jax.jit(right_hand_sides, static_argnames="n_splits")


@jax.jit
def _coefficients(solutions: Array, tiles: Data, params: Params) -> tuple[Array, Array]:
    diagonal = jax.vmap(lambda x: params.matrix(x, x)[0, 0])(tiles.X.reshape(tiles.w.size, 1, -1))
    sound = trusted(diagonal, tiles.w.ravel(), params.C)
    return coefficients(jax.numpy.where(sound, solutions, np.nan), tiles.w)


@partial(jax.jit, static_argnames=("on_diagonal", "dtype"))
def _tile(params: Params, rows: Data, columns: Data, on_diagonal: bool, dtype: Any) -> Array:
    K, ridge = params.matrix(rows.X, columns.X), 1 / params.C if on_diagonal else None
    return system_tile(K, rows.w**0.5, columns.w**0.5, ridge).astype(dtype)


def _factor(tiles: Data, params: Params, trains: Any, dtype: Any, monitor: Monitor) -> Solver:
    pieces = [jax.device_put(Data(X, None, w)) for X, w in zip(tiles.X, tiles.w, strict=True)]

    def tile(i: int, j: int) -> Array:
        return _tile(params, pieces[i], pieces[j], i == j, np.dtype(dtype))

    if params.kernel.definite:
        with monitor.bar("solve", len(pieces)) as bar:

            def each(function: Any, rows: Sequence[int]) -> list[Array]:
                bar.update()
                return map_in_lanes(function, rows, core_lanes() if len(pieces) > 4 else 1)

            solve = cholesky_solver(tile, trains, each)
    else:
        solve = pivoted_solver(tile, trains)
    return lambda R: solve(R.astype(dtype))


def _refine(solve: Solver, tiles: Data, params: Params, R: Any, trains: Any) -> Any:
    """Correct float32 solutions by their float64 residuals. None if they do not converge."""
    n_tiles, n_splits, n_columns, size = R.shape
    X, s = tiles.X.reshape(n_tiles * size, -1), np.sqrt(tiles.w)[:, None, None]
    trained = np.less.outer(np.arange(n_tiles), [len(train) for train in trains])[..., None, None]
    solutions, residual, goal = np.zeros_like(R), R, REFINED * np.abs(R).max(axis=(0, 3))
    for _ in range(MAX_REFINEMENTS):
        unit = np.abs(residual).max(axis=(0, 3), keepdims=True) + np.finfo(float).tiny
        solutions += unit * np.asarray(solve(residual / unit))
        columns = (s * solutions).transpose(0, 3, 1, 2).reshape(len(X), -1)
        product = Solution(params, X, columns, np.zeros(columns.shape[1])).predict(X)
        product = product.reshape(n_tiles, size, n_splits, n_columns).transpose(0, 2, 3, 1)
        residual = trained * (R - s * product - solutions / params.C)
        if not np.isfinite(residual).all():
            break
        if (np.abs(residual).max(axis=(0, 3)) <= goal).all():
            return solutions
    return None
