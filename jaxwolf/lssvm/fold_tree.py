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

from jaxwolf.devices import tuned_jit

TileOf = Callable[[int, int], Array]  # tile (i, j) of a symmetric matrix, for i >= j
Trains = tuple[tuple[int, ...], ...]  # each split's training tiles
ColumnMap = Callable[..., Iterable[Array]]  # `map` over the independent tiles of one column
Factor = dict[tuple[int, int], Array]
Solver = Callable[[Array], Array]  # right-hand sides (tiles, splits, columns, rows) -> solutions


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
        pivots, kept = shared - done, frozenset.union(*sets[first:last]) - shared
        forks = [(best(first, m, shared), best(m, last, shared)) for m in range(first + 1, last)]
        fork = min(forks, key=lambda pair: pair[0].cost + pair[1].cost, default=())
        cost = (len(pivots) + len(kept)) ** 3 - len(kept) ** 3 + sum(each.cost for each in fork)
        return Branch(tuple(sorted(pivots)), tuple(sorted(kept)), last - first, fork, cost)

    return best(0, len(sets), frozenset())


# The transposes below cost nothing: they hand LAPACK the column order that it wants.


@jax.jit
def _cholesky(tile: Array) -> Array:
    return jax.lax.linalg.cholesky(tile.T, symmetrize_input=False)


@partial(jax.jit, static_argnames="back")
def _divide(rows: Array, L: Array, back: bool = False) -> Array:
    """rows L⁻ᵀ, or rows L⁻¹ on the way back."""
    return jax.lax.linalg.triangular_solve(
        L, rows.T, left_side=True, lower=True, transpose_a=back
    ).T


@partial(tuned_jit, static_argnames="back")
def _minus_product(rows: Array, left: Array, right: Array, back: bool = False) -> Array:
    return rows - left @ (right if back else right.T)


@tuned_jit
def _minus_square(tile: Array, rows: Array) -> Array:
    """tile - rows rowsᵀ, in strips that skip most of the lower triangle: Cholesky ignores it."""
    height = -(-len(rows) // strip_count(len(rows)))
    strips = [
        jnp.pad(rows[top : top + height] @ rows[top:].T, ((0, 0), (top, 0)))
        for top in range(0, len(rows), height)
    ]
    return tile - jnp.concatenate(strips)


def strip_count(tile: int) -> int:
    return 1 if tile < 192 else 2 if tile < 640 else 4


def eliminate(tile: TileOf, branch: Branch, each: ColumnMap = map) -> tuple[Factor, TileOf]:
    """The factor's columns for the branch's pivots, and the Schur complement that they leave."""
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
        return _divide(remainder(i, p, branch.pivots[:n]), L[p, p])

    for n, p in enumerate(branch.pivots):
        L[p, p] = _cholesky(remainder(p, p, branch.pivots[:n]))
        rows = branch.after(p)
        L |= zip([(i, p) for i in rows], each(partial(below, n), rows), strict=True)
    return L, cache(lambda i, j: remainder(i, j, branch.pivots))


def _branch_solver(
    tile: TileOf, branch: Branch, each: ColumnMap
) -> Callable[[dict[int, Array]], dict[int, Array]]:
    L, schur = eliminate(tile, branch, each)
    child_solvers = [_branch_solver(schur, child, each) for child in branch.children]

    def solve(R: dict[int, Array]) -> dict[int, Array]:
        for p in branch.pivots:
            R[p] = _divide(R[p], L[p, p])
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
            R[p] = _divide(R[p], L[p, p], back=True)
        trained = branch.pivots + branch.kept
        return {i: rows if i in trained else jnp.zeros_like(rows) for i, rows in R.items()}

    return solve


def cholesky_solver(tile: TileOf, trains: Trains, each: ColumnMap = map) -> Solver:
    """Factor once; then solve each split's system on its training tiles, with zeros elsewhere."""
    solve = _branch_solver(tile, plan_tree(trains), each)

    def solve_all(R: Array) -> Array:
        rows = dict(enumerate(R.reshape(len(R), -1, R.shape[-1])))
        return jnp.stack(list(solve(rows).values())).reshape(R.shape)

    return solve_all


def pivoted_solver(tile: TileOf, trains: Trains) -> Solver:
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
        W[i, i] = _divide(jnp.eye(len(L[i, i]), dtype=L[i, i].dtype), L[i, i], back=True)
        for j in range(i):
            W[i, j] = -W[i, i] @ sum(L[i, p] @ W[p, j] for p in range(j, i))
    return W
