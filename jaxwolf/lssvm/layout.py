"""Cuts rows into equal tiles, so that every split trains on whole tiles. Indices only."""

from typing import NamedTuple

import numpy as np

from jaxwolf.arrays import Indices, ceil_div
from jaxwolf.lssvm.data import Rounding, Splits, padded
from jaxwolf.lssvm.fold_tree import Trains, plan_tree, strip_count
from jaxwolf.runtime.profile import Profile

ENTRY_COST = 300  # operations of a matrix product that take as long as one entry of the kernel
MAX_TILES = 14  # the program, and so its compilation, grows with the cube of this


class Layout(NamedTuple):
    """One or more fold trees of the same shape."""

    rows: Indices  # (trees, tiles, rows of a tile), with PAD
    repeats: np.ndarray  # how often a split trains on each of them
    trains: Trains
    cost: float

    @property
    def membership(self) -> np.ndarray:
        """(tiles, splits of a tree): 1 where the split trains on the tile."""
        tiles = np.arange(self.rows.shape[1])
        return np.stack([np.isin(tiles, train) for train in self.trains], axis=1).astype(float)

    def places(self, tests: Indices) -> Indices:
        """Where each split's test rows lie in its tree: (trees, splits of a tree, test rows)."""
        places = []
        for rows, tested in zip(self.rows, np.split(tests, len(self.rows)), strict=True):
            place = np.zeros(rows.max() + 2, np.int32)
            place[rows.ravel()] = np.arange(rows.size)
            places.append(place[tested])
        return np.stack(places)


class Tree(NamedTuple):
    """The rows of some splits. A cell holds the rows that the same splits train on."""

    cells: dict[int, Indices]  # by a code with one bit for each split
    repeats: np.ndarray


def lay_out(
    splits: Splits, n_rows: int, profile: Profile, rounding: Rounding, block: int | None = None
) -> Layout:
    """The cheapest layout: one tree for k-fold or nested splits, several for repeated k-fold,
    and one for each split when they have too little in common."""
    layouts = []
    for size in range(1, min(len(splits), MAX_TILES) + 1):
        if len(splits) % size or not (trees := _trees(splits, n_rows, size)):
            continue
        codes = sorted({code for tree in trees for code in tree.cells}, reverse=True)
        if len(codes) <= MAX_TILES:
            sizes = {code: max(len(tree.cells.get(code, ())) for tree in trees) for code in codes}
            tile = block or _best_tile([*sizes.values()], profile, rounding)
            layouts.append(_tiled(trees, size, sizes, tile, is_exact=block is None))
    return min(layouts, key=lambda layout: layout.cost)


def _trees(splits: Splits, n_rows: int, size: int) -> list[Tree] | None:
    """Trees of `size` consecutive splits, if those have enough in common."""
    trees = []
    for first in range(0, len(splits), size):
        codes = np.zeros(n_rows, int)
        is_used = np.zeros(n_rows, bool)
        repeats = np.ones(n_rows, np.int32)
        for bit, (train, test) in enumerate(splits[first : first + size]):
            np.maximum(repeats, np.bincount(train, minlength=n_rows), out=repeats)
            codes[train] |= 1 << bit
            is_used[train] = is_used[test] = True
        present = np.flatnonzero(np.bincount(codes[is_used]))
        if size > 1 and (repeats.max() > 1 or len(present) > MAX_TILES):
            return None
        cells = {code: np.flatnonzero(is_used & (codes == code)) for code in present.tolist()}
        trees.append(Tree(cells, repeats))
    return trees


def _tiled(
    trees: list[Tree], n_splits: int, sizes: dict[int, int], tile: int, is_exact: bool
) -> Layout:
    n_tiles = {code: ceil_div(size, tile) for code, size in sizes.items()}
    cells = [
        padded(tree.cells.get(code, np.empty(0)), count * tile)
        for tree in trees
        for code, count in n_tiles.items()
    ]
    rows = np.concatenate(cells).reshape(len(trees), -1, tile)
    repeats = np.stack([tree.repeats[own] for tree, own in zip(trees, rows, strict=True)])
    codes = np.repeat([*n_tiles], [*n_tiles.values()])
    trains = tuple(tuple(np.flatnonzero(codes >> bit & 1).tolist()) for bit in range(n_splits))
    solving = plan_tree(trains).cost * float(tile) ** 3 / 3 if is_exact else 0
    entries = float(len(codes) * tile) ** 2 / 2
    return Layout(rows, repeats, trains, cost=len(trees) * (solving + ENTRY_COST * entries))


def _best_tile(sizes: list[int], profile: Profile, rounding: Rounding) -> int:
    """Weigh padding, the waste on diagonal tiles, and the slowness of small products."""

    def cost(tile: int) -> float:
        n_tiles = sum(ceil_div(size, tile) for size in sizes)
        if n_tiles > MAX_TILES:
            return np.inf
        waste = 1.5 / strip_count(tile) / n_tiles
        slowness = profile.half_speed_tile / tile
        return float(n_tiles * tile) ** 3 * (1 + waste + slowness)

    tiles = {rounding(ceil_div(size, parts)) for size in sizes for parts in range(1, MAX_TILES)}
    return min(sorted(tiles), key=cost)
