"""Rows with their targets and weights, and their cutting into tiles of one size."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from jaxwolf.arrays import Features, Indices, RowSource, Targets, Weights, round_up

type Split = tuple[Indices, Indices]  # training rows, test rows
type Splits = Sequence[Split]
type CV = Splits | Literal["loo"]
type Rounding = Callable[[int], int]
PAD = -1  # in place of a row's number, where a tile is not full


class Data(NamedTuple):
    X: Features
    Y: Targets
    w: Weights

    def take(self, rows: Indices) -> "Data":
        return _take(self, rows)

    def spread(self) -> float:
        """The root mean squared distance of the rows from their mean."""
        centred = self.X - np.average(self.X, axis=0, weights=self.w)
        return float(np.sqrt(np.average((centred**2).sum(axis=1), weights=self.w))) or 1.0


class TrainingSet(NamedTuple):
    """All the rows of a fit. Their features are read only when they are taken."""

    X: RowSource
    Y: np.ndarray
    w: np.ndarray

    def take(self, rows: Indices) -> Data:
        return _take(self, rows)


def _take(whole: Data | TrainingSet, rows: Indices) -> Data:
    """These rows. PAD gives a copy of the first of them with weight 0, which drops out."""
    is_real = rows != PAD
    first = rows.flat[np.argmax(is_real)]
    filled = np.where(is_real, rows, first)
    return Data(whole.X[filled], whole.Y[filled], whole.w[filled] * is_real)


def mean_target(data: Data | TrainingSet) -> np.ndarray:
    """The weighted mean, which is exact for a constant target."""
    first = np.asarray(data.Y[0])
    return first + np.average(data.Y - first, axis=0, weights=data.w)


def padded(rows: Indices, size: int) -> Indices:
    return np.concatenate([rows, np.full(size - len(rows), PAD)]).astype(np.intp)


def stack_padded(row_sets: Sequence[Indices], rounding: Rounding) -> Indices:
    longest = max(map(len, row_sets))
    size = rounding(longest) if longest > 1 else 1
    return np.stack([padded(rows, size) for rows in row_sets])


def cut(rows: Indices, tile: int) -> Indices:
    """(tiles, rows of a tile)"""
    return padded(rows, round_up(len(rows), tile)).reshape(-1, tile)
