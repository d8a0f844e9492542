"""Cuts a table into cells of nearby rows, finds each cell's neighbourhood, and blends the cells.

Nearness is measured on a chart: the features over their widths, in at most a few directions. So
k-d trees stay fast, and no step compares every row with every cell.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np
import scipy
from jaxtyping import Float

from jaxwolf.arrays import Indices, Numeric, RowSource, Scalar, ceil_div
from jaxwolf.lssvm.data import TrainingSet

CHART_DIRECTIONS = 12
SAMPLE_ROWS = 4096
BLOCK_VALUES = 2**21
OVERLAP = 4  # a neighbourhood has this many times the rows of its cell
ROWS_PER_CENTRE = 64
LLOYD_STEPS = 3
SLACK = 0.3  # a neighbour may be this much farther than the true one, which is much faster
BLENDED = 3  # cells for each prediction
SHARPNESS = 8  # a cell's weight falls with this power of its distance
Places = Float[np.ndarray, "rows directions"]


def fit_chart(data: TrainingSet, sigma: Scalar) -> Float[np.ndarray, "features directions"]:
    """The matrix that takes a row to its place: the main directions of X / sigma."""
    slopes = np.ones(data.X.shape[1]) / np.asarray(sigma)
    if len(slopes) <= CHART_DIRECTIONS:
        return np.diag(slopes)
    sample = data.X[_thinned(np.flatnonzero(data.w), SAMPLE_ROWS)] * slopes
    _, _, directions = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)
    return slopes[:, None] * directions[:CHART_DIRECTIONS].T


def places_of(X: RowSource, chart: np.ndarray) -> Places:
    size = ceil_div(BLOCK_VALUES, len(chart))
    return np.concatenate([X[start : start + size] @ chart for start in range(0, len(X), size)])


def _thinned(rows: Indices, most: int) -> Indices:
    return rows[:: ceil_div(len(rows), most)]


def _equal_cells(places: Places, n_cells: int) -> list[Indices]:
    """Cells of equal size, by cutting across the widest direction again and again."""
    cells = []
    pieces = [(np.arange(len(places)), n_cells)]
    while pieces:
        rows, count = pieces.pop()
        if count == 1:
            cells.append(rows)
            continue
        sample = places[_thinned(rows, SAMPLE_ROWS)]
        centred = sample - sample.mean(axis=0)
        widest = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
        half = count // 2
        cut = len(rows) * half // count
        order = rows[np.argpartition(places[rows] @ widest, cut)]
        pieces += [(order[:cut], half), (order[cut:], count - half)]
    return cells


class Partition:
    """Rows in cells, and for each cell the neighbourhood of `size` rows that it is solved on."""

    def __init__(self, X: np.ndarray, chart: np.ndarray, size: int) -> None:
        places = X @ chart
        self.chart = chart
        self.size = min(size, len(X))
        n_cells = 1 if len(X) <= size else ceil_div(OVERLAP * len(X), size)
        self.centres = _k_means(places, n_cells)
        self._tree = scipy.spatial.KDTree(places, leafsize=64, balanced_tree=False)
        # A row's own cell is the one that will count most in a prediction there.
        distances, owners = scipy.spatial.KDTree(self.centres).query(places, eps=SLACK, workers=-1)
        ends = np.bincount(owners, minlength=len(self.centres)).cumsum()
        self._own_rows = np.split(np.lexsort((distances, owners)), ends[:-1])

    def members(self, cells: Indices) -> Indices:
        """(cells, size): each cell's own rows, and then the nearest others."""
        _, nearest = self._tree.query(self.centres[cells], self.size, eps=SLACK)
        members = nearest.reshape(len(cells), self.size)
        for rows, cell in zip(members, cells, strict=True):
            own = self._own_rows[cell]
            rows[:] = np.r_[own, rows[~np.isin(rows, own)]][: self.size]
        return members


def _k_means(places: Places, n_cells: int) -> Places:
    """Distinct centres, from cells of equal size in a sample."""
    random = np.random.default_rng(0)
    sample = places[np.sort(random.permutation(len(places))[: ROWS_PER_CENTRE * n_cells])]
    centres = np.array([sample[rows].mean(axis=0) for rows in _equal_cells(sample, n_cells)])
    for _ in range(LLOYD_STEPS):
        _, nearest = scipy.spatial.KDTree(centres).query(sample, eps=SLACK, workers=-1)
        counts = np.bincount(nearest)
        sums = np.column_stack([np.bincount(nearest, column) for column in sample.T])
        centres = sums[counts > 0] / counts[counts > 0, None]
    return centres


class Blend(NamedTuple):
    cells: Indices  # (rows, BLENDED)
    weights: Float[np.ndarray, "rows blended"]  # they sum to 1


def blend(centres: "scipy.spatial.KDTree", places: Places) -> Blend:
    """The nearest cells of each place. A cell's weight falls to 0 just as the next one overtakes
    it, so predictions do not jump at borders."""
    distances, cells = centres.query(places, np.arange(BLENDED + 1) + 1)
    distances = distances.clip(np.finfo(float).tiny, np.finfo(float).max)
    cells = np.where(cells < centres.n, cells, 0)[:, :-1]  # there may be fewer cells
    return Blend(cells, np.asarray(blend_weights(distances, np)))


def blend_weights(distances: Numeric, xp: ModuleType) -> Numeric:
    """From (rows, BLENDED + 1) distances in order."""
    closeness = (distances[:, :1] / distances) ** SHARPNESS
    tie_break = 1e-12 * (xp.arange(BLENDED) == 0)  # where all are equally far
    weights = closeness[:, :-1] - closeness[:, -1:] + tie_break
    return weights / weights.sum(axis=1, keepdims=True)
