"""The fold tree: tiled Cholesky factors of several training sets, sharing what they have in common.

Splits that share training tiles eliminate them once, and then part ways on the Schur complement.
That takes about two factorisations' work for any number of folds. A tree with one split is the
ordinary tiled Cholesky.

Inside `jit` these loops unroll into one program. Outside it they run tile by tile, which is how a
large final fit stays interruptible and never gives LAPACK a large matrix.
"""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import lu_factor, lu_solve

from jaxwolf.arrays import ceil_div
from jaxwolf.runtime.programs import program

TileOf = Callable[[int, int], Array]  # tile (i, j) of a symmetric matrix, for i >= j
Trains = tuple[tuple[int, ...], ...]  # each split's training tiles
ColumnMap = Callable[..., Iterable[Array]]  # `map` over the independent tiles of one column
Factor = dict[tuple[int, int], Array]
LinearSolve = Callable[
    [Array], Array
]  # right-hand sides (tiles, splits, columns, rows) -> solutions


class Branch(NamedTuple):
    pivots: tuple[int, ...]  # tiles that all its splits train on, eliminated here
    kept: tuple[int, ...]  # tiles that only some do
    n_splits: int
    children: tuple["Branch", ...]
    cost: int  # with its children's, in Cholesky factorisations of one tile

    def after(self, pivot: int) -> tuple[int, ...]:
        return self.pivots[self.pivots.index(pivot) + 1 :] + self.kept


@lru_cache(maxsize=64)
def plan_tree(trains: Trains) -> Branch:
    """The tree over these splits, in their order, that takes the fewest operations."""
    sets = [frozenset(train) for train in trains]

    @cache
    def best(first: int, last: int, done: frozenset[int]) -> Branch:
        shared = frozenset.intersection(*sets[first:last])
        pivots = shared - done
        kept = frozenset.union(*sets[first:last]) - shared
        forks = [(best(first, m, shared), best(m, last, shared)) for m in range(first + 1, last)]
        fork = min(forks, key=lambda pair: pair[0].cost + pair[1].cost, default=())
        cost = (len(pivots) + len(kept)) ** 3 - len(kept) ** 3 + sum(each.cost for each in fork)
        return Branch(tuple(sorted(pivots)), tuple(sorted(kept)), last - first, fork, cost)

    return best(0, len(sets), frozenset())


# The transposes below cost nothing: they hand LAPACK the column order that it wants.


@program
def _cholesky(tile: Array, *, inverts: bool) -> Array:
    """The factor L, or L⁻¹."""
    L = jax.lax.linalg.cholesky(tile.T, symmetrize_input=False)
    return _inverse_of(L) if inverts else L


def _inverse_of(L: Array) -> Array:
    return _divide(jnp.eye(len(L), dtype=L.dtype), L, back=True)


@program
def _divide(rows: Array, L: Array, *, back: bool = False, inverts: bool = False) -> Array:
    """rows L⁻ᵀ, or rows L⁻¹ on the way back. With `inverts`, `L` holds L⁻¹."""
    if inverts:
        return rows @ (L if back else L.T)
    return jax.lax.linalg.triangular_solve(
        L, rows.T, left_side=True, lower=True, transpose_a=back
    ).T


@program
def _minus_product(rows: Array, left: Array, right: Array, *, back: bool = False) -> Array:
    return rows - left @ (right if back else right.T)


@program
def _minus_square(tile: Array, rows: Array) -> Array:
    """tile - rows rowsᵀ, in strips that skip most of the lower triangle: Cholesky ignores it."""
    height = ceil_div(len(rows), strip_count(len(rows)))
    strips = [
        jnp.pad(rows[top : top + height] @ rows[top:].T, ((0, 0), (top, 0)))
        for top in range(0, len(rows), height)
    ]
    return tile - jnp.concatenate(strips)


def strip_count(tile: int) -> int:
    return 1 if tile < 192 else 2 if tile < 640 else 4


def eliminate(
    tile: TileOf, branch: Branch, inverts: bool = False, each: ColumnMap = map
) -> tuple[Factor, TileOf]:
    """The factor's columns for the branch's pivots, and the Schur complement that they leave.

    With `inverts`, the factor holds the inverses of its diagonal tiles.
    """
    L: Factor = {}

    def remainder(i: int, j: int, columns: tuple[int, ...]) -> Array:
        rest = tile(i, j) if i >= j else tile(j, i).T
        for p in columns:
            rest = (
                _minus_square(rest, L[i, p]) if i == j else _minus_product(rest, L[i, p], L[j, p])
            )
        return rest

    def below(n: int, i: int) -> Array:
        p = branch.pivots[n]
        return _divide(remainder(i, p, branch.pivots[:n]), L[p, p], inverts=inverts)

    for n, p in enumerate(branch.pivots):
        L[p, p] = _cholesky(remainder(p, p, branch.pivots[:n]), inverts=inverts)
        rows = branch.after(p)
        L |= zip([(i, p) for i in rows], each(partial(below, n), rows), strict=True)
    return L, cache(lambda i, j: remainder(i, j, branch.pivots))


def _branch_solver(
    tile: TileOf, branch: Branch, inverts: bool, each: ColumnMap
) -> Callable[[dict[int, Array]], dict[int, Array]]:
    L, schur = eliminate(tile, branch, inverts, each)
    child_solvers = [_branch_solver(schur, child, inverts, each) for child in branch.children]

    def solve(R: dict[int, Array]) -> dict[int, Array]:
        for p in branch.pivots:
            R[p] = _divide(R[p], L[p, p], inverts=inverts)
            for i in branch.after(p):
                R[i] = _minus_product(R[i], R[p], L[i, p])
        if branch.kept:
            cut = len(R[branch.kept[0]]) // branch.n_splits * branch.children[0].n_splits
            left, right = (
                solve_child({i: R[i][rows] for i in branch.kept})
                for solve_child, rows in zip(
                    child_solvers, (slice(cut), slice(cut, None)), strict=True
                )
            )
            R |= {i: jnp.concatenate([left[i], right[i]]) for i in branch.kept}
        for p in reversed(branch.pivots):
            for i in branch.after(p):
                R[p] = _minus_product(R[p], R[i], L[i, p], back=True)
            R[p] = _divide(R[p], L[p, p], back=True, inverts=inverts)
        trained = branch.pivots + branch.kept
        return {i: rows if i in trained else jnp.zeros_like(rows) for i, rows in R.items()}

    return solve


def cholesky_solver(
    tile: TileOf, trains: Trains, inverts: bool = False, each: ColumnMap = map
) -> LinearSolve:
    """Factor once; then solve each split's system on its training tiles, with zeros elsewhere."""
    solve = _branch_solver(tile, plan_tree(trains), inverts, each)

    def solve_all(R: Array) -> Array:
        solved = solve(dict(enumerate(_unstack(R))))
        return _stack([*solved.values()], shape=R.shape)

    return solve_all


@program
def _unstack(R: Array) -> list[Array]:
    return list(R.reshape(len(R), -1, R.shape[-1]))


@program
def _stack(tiles: list[Array], *, shape: tuple[int, ...]) -> Array:
    return jnp.stack(tiles).reshape(shape)


def pivoted_solver(tile: TileOf, trains: Trains) -> LinearSolve:
    """The same for an indefinite matrix, by one LU factorisation for each split."""
    factors = [lu_factor(assemble(tile, train)) for train in trains]

    def solve_all(R: Array) -> Array:
        X = jnp.zeros_like(R)
        for split, (train, factor) in enumerate(zip(trains, factors, strict=True)):
            columns = jnp.concatenate([R[i, split].T for i in train])
            solution = lu_solve(factor, columns).reshape(len(train), R.shape[-1], -1)
            X = X.at[jnp.array(train), split].set(solution.mT)
        return X

    return solve_all


def assemble(tile: TileOf, tiles: tuple[int, ...]) -> Array:
    return jnp.block([[tile(i, j) if i >= j else tile(j, i).T for j in tiles] for i in tiles])


def invert_factor(tile: TileOf, n_tiles: int) -> Factor:
    """W = L⁻¹, where L is the Cholesky factor of the whole matrix. Its inverse is Wᵀ W."""
    L, _ = eliminate(tile, plan_tree((tuple(range(n_tiles)),)))
    W: Factor = {}
    for i in range(n_tiles):
        W[i, i] = _inverse_of(L[i, i])
        for j in range(i):
            W[i, j] = -W[i, i] @ sum(L[i, p] @ W[p, j] for p in range(j, i))
    return W
