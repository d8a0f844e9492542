"""Cuts rows into equal tiles, so that every split trains on whole tiles. Indices only."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxwolf.devices import on_cpu
from jaxwolf.lssvm.fold_tree import Trains, plan_tree, strip_count

Splits = Sequence[tuple[np.ndarray, np.ndarray]]
Rounding = Callable[[int], int]
PAD = -1
ENTRY_COST = 300  # operations of a matrix product that take as long as one entry of the kernel
MAX_TILES = 14  # the program, and so its compilation, grows with the cube of this


class Data(NamedTuple):
    X: Any  # (..., features)
    Y: Any  # (..., targets)
    w: Any

    def take(self, rows: np.ndarray) -> "Data":
        """These rows. PAD gives a copy of the first of them with weight 0, which drops out."""
        real = np.where(rows == PAD, rows.flat[np.argmax(rows != PAD)], rows)
        return Data(self.X[real], self.Y[real], self.w[real] * (rows != PAD))

    def spread(self) -> float:
        """The root mean squared distance of the rows from their mean."""
        centred = self.X - np.average(self.X, axis=0, weights=self.w)
        return float(np.sqrt(np.average((centred**2).sum(axis=1), weights=self.w))) or 1.0


class Layout(NamedTuple):
    """One or more fold trees of the same shape."""

    rows: np.ndarray  # (trees, tiles, rows of a tile), with PAD
    repeats: np.ndarray  # how often a split trains on each of them
    trains: Trains
    cost: float

    @property
    def membership(self) -> np.ndarray:
        """(tiles, splits of a tree): 1 where the split trains on the tile."""
        tiles = np.arange(self.rows.shape[1])
        return np.stack([np.isin(tiles, train) for train in self.trains], axis=1).astype(float)

    def places(self, tests: np.ndarray) -> np.ndarray:
        """Where each split's test rows lie in its tree: (trees, splits of a tree, test rows)."""
        places = []
        for rows, tested in zip(self.rows, np.split(tests, len(self.rows)), strict=True):
            place = np.zeros(rows.max() + 2, np.int32)
            place[rows.ravel()] = np.arange(rows.size)
            places.append(place[tested])
        return np.stack(places)


def bucket(size: int) -> int:
    """Round a size up a little, so that similar sizes share one compiled program."""
    step = max(8 if 32 < size < 64 else 16, 2 ** (int(size).bit_length() - 4))
    return -(-int(size) // step) * step


def padded(rows: np.ndarray, size: int) -> np.ndarray:
    return np.concatenate([rows, np.full(size - len(rows), PAD)]).astype(np.intp)


def stack_padded(row_sets: Sequence[np.ndarray], rounding: Rounding) -> np.ndarray:
    size = max(map(len, row_sets))
    return np.stack([padded(rows, rounding(size) if size > 1 else 1) for rows in row_sets])


def even_tile(n_rows: int, largest: int, rounding: Rounding = bucket) -> int:
    """The size of the fewest equal tiles of about `largest` rows at most."""
    return rounding(-(-n_rows // -(-n_rows // largest)))


def cut(rows: np.ndarray, tile: int) -> np.ndarray:
    return padded(rows, -(-len(rows) // tile) * tile).reshape(-1, tile)


def lay_out(
    splits: Splits, n_rows: int, rounding: Rounding = int, block: int | None = None
) -> Layout:
    """The cheapest layout: one tree for k-fold or nested splits, several for repeated k-fold,
    and one for each split when they have too little in common."""
    layouts = (
        _layout(splits, n_rows, size, rounding, block)
        for size in range(1, min(len(splits), MAX_TILES) + 1)
        if len(splits) % size == 0
    )
    return min(filter(None, layouts), key=lambda layout: layout.cost)


def _layout(
    splits: Splits, n_rows: int, size: int, rounding: Rounding, block: int | None
) -> Layout | None:
    """Trees of `size` consecutive splits. Rows that the same splits train on form a cell."""
    cells, repeats = [], []
    for first in range(0, len(splits), size):
        code, used = np.zeros(n_rows, int), np.zeros(n_rows, bool)
        repeat = np.ones(n_rows, np.int32)
        for bit, (train, test) in enumerate(splits[first : first + size]):
            np.maximum(repeat, np.bincount(train, minlength=n_rows), out=repeat)
            code[train] |= 1 << bit
            used[train] = used[test] = True
        present = np.flatnonzero(np.bincount(code[used]))
        if size > 1 and (repeat.max() > 1 or len(present) > MAX_TILES):
            return None
        cells.append({c: np.flatnonzero(used & (code == c)) for c in present})
        repeats.append(repeat)
    codes = sorted(set().union(*cells), reverse=True)
    if len(codes) > MAX_TILES:
        return None
    sizes = np.array([max(len(tree.get(c, ())) for tree in cells) for c in codes])
    tile = block or _best_tile(sizes, rounding)
    counts = -(-sizes // tile)
    room = dict(zip(codes, (counts * tile).tolist(), strict=True))
    filled = [padded(tree.get(c, np.empty(0)), room[c]) for tree in cells for c in codes]
    rows = np.concatenate(filled).reshape(len(cells), -1, tile)
    owners = np.repeat(codes, counts)
    trains = tuple(tuple(np.flatnonzero(owners >> bit & 1).tolist()) for bit in range(size))
    # Blocks of a given size are Nyström's, whose work grows only with the rows.
    solving = 0 if block else plan_tree(trains).cost * float(tile) ** 3 / 3
    cost = len(cells) * (solving + ENTRY_COST * float(len(owners) * tile) ** 2 / 2)
    return Layout(rows, np.stack([r[i] for r, i in zip(repeats, rows, strict=True)]), trains, cost)


def _best_tile(sizes: np.ndarray, rounding: Rounding) -> int:
    """Weigh padding, the waste on diagonal tiles, and the slowness of small products."""
    half_speed_tile = 60 if on_cpu() else 600

    def cost(tile: int) -> float:
        n_tiles = int((-(-sizes // tile)).sum())
        overhead = 1.5 / strip_count(tile) / n_tiles + half_speed_tile / tile
        return np.inf if n_tiles > MAX_TILES else float(n_tiles * tile) ** 3 * (1 + overhead)

    tiles = {rounding(int(-(-size // parts))) for size in sizes for parts in range(1, MAX_TILES)}
    return min(sorted(tiles), key=cost)
