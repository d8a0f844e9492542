"""Held-out predictions in many small patches of a large table, each solved on its own.

A scattered sample is far sparser than its table, and favours widths that are too wide. A patch has
the table's true density, and all the patches together cost about as much as that sample.
"""

from dataclasses import dataclass

import jax
import numpy as np
import scipy
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Indices
from jaxwolf.lssvm.cells import SLACK, places_of
from jaxwolf.lssvm.data import Data, Split, TrainingSet
from jaxwolf.lssvm.kernels import Kernel, Params, static
from jaxwolf.lssvm.whole_folds import WholeFolds
from jaxwolf.runtime.sharding import map_batches

N_PATCHES = 96
TRAINING_ROWS = 256
TEST_ROWS = 32  # in the middle of the patch, where its edge is far


def can_find_patches(w: np.ndarray, split: Split, n_columns: int, budget: int) -> bool:
    n_train, n_test = (int(np.count_nonzero(w[rows])) for rows in split)
    needed = 8 * N_PATCHES * (TRAINING_ROWS + TEST_ROWS) * n_columns
    return n_train >= 4 * TRAINING_ROWS and n_test >= 16 * TEST_ROWS and needed < budget


def find_patches(data: TrainingSet, split: Split, chart: np.ndarray, seed: int) -> Indices:
    """(patches, rows): around random test rows, the nearest training rows and then test rows."""
    places = places_of(data.X, chart)
    train, test = (rows[data.w[rows] > 0] for rows in split)
    seeds = places[np.random.default_rng(seed).choice(test, N_PATCHES)]

    def nearest(rows: Indices, count: int) -> Indices:
        tree = scipy.spatial.KDTree(places[rows], leafsize=64, balanced_tree=False)
        return rows[tree.query(seeds, count, eps=SLACK)[1]]

    return np.c_[nearest(train, TRAINING_ROWS), nearest(test, TEST_ROWS)]


def patch_split() -> Split:
    """The one split of the patches' rows, laid end to end."""
    rows = np.arange(N_PATCHES * (TRAINING_ROWS + TEST_ROWS)).reshape(N_PATCHES, -1)
    return rows[:, :TRAINING_ROWS].ravel(), rows[:, TRAINING_ROWS:].ravel()


def row_spacing(X: np.ndarray) -> float:
    """The usual distance of a test row from the nearest training row, in the patches' rows."""
    patches = X.reshape(N_PATCHES, -1, X.shape[1])
    gaps = [
        scipy.spatial.distance.cdist(rows[TRAINING_ROWS:], rows[:TRAINING_ROWS]).min(axis=1)
        for rows in patches
    ]
    return float(np.mean(gaps)) or 1.0


@register_dataclass
@dataclass(frozen=True)
class Patches:
    data: Data  # (patches, rows, ...)
    batch_size: int = static(1)

    @property
    def footprint(self) -> int:
        return self.batch_size * 4 * self.data.w.shape[1] ** 2 * self.data.Y.itemsize

    def with_geometry(self, kernel: Kernel) -> "Patches":
        return self

    def held_out(self, params: Params) -> Array:
        # Recomputing each patch for a gradient keeps the work in the cache.
        predict = jax.checkpoint(lambda patch: self._fold(patch).held_out(params))
        return map_batches(predict, self.data, self.batch_size)

    @staticmethod
    def _fold(patch: Data) -> WholeFolds:
        rows = np.arange(len(patch.w))[None]
        return WholeFolds(patch, rows[:, :TRAINING_ROWS], rows[:, TRAINING_ROWS:])
