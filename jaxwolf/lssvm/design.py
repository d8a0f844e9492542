"""Chooses the cheapest way to get the held-out predictions of some splits."""

from typing import NamedTuple, Protocol

import numpy as np
from jax import Array

from jaxwolf.arrays import Indices, bucket, even_share
from jaxwolf.lssvm.data import CV, Data, Rounding, Splits, padded, stack_padded
from jaxwolf.lssvm.folds import Folds
from jaxwolf.lssvm.kernels import Kernel, Params
from jaxwolf.lssvm.layout import ENTRY_COST, Layout, lay_out
from jaxwolf.lssvm.leave_out import LeaveOut
from jaxwolf.lssvm.low_rank import LowRankFolds, tile_centres
from jaxwolf.lssvm.patches import N_PATCHES, Patches
from jaxwolf.lssvm.whole_folds import WholeFolds
from jaxwolf.runtime.profile import Profile

INVERSE_COST = 2.5  # in n³ operations; above its true cost, since the tree's gradient is cheaper
MOST_WHOLE_FOLDS = 6  # their work grows with their number, and the tree's does not


class Design(Protocol):
    """Rows that are laid out for cross-validation, as a pytree."""

    @property
    def footprint(self) -> int:
        """Bytes of working memory for one candidate."""

    def with_geometry(self, kernel: Kernel) -> "Design":
        """With whatever all candidates of one shared width can reuse."""

    def held_out(self, params: Params) -> Array:
        """(splits, test rows, targets), or NaN where the solve would not be accurate."""


class Method(NamedTuple):
    """How to cross-validate."""

    profile: Profile
    dtype: np.dtype = np.dtype(np.float64)
    centres: np.ndarray | None = None  # for Nyström's form
    shares_programs: bool = False  # round sizes up, so that similar tables compile once
    whole_fold_rows: int = 0  # up to here a short wait for compilation counts most
    has_patches: bool = False  # the rows are those of `find_patches`

    @property
    def rounding(self) -> Rounding:
        return bucket if self.shares_programs else int


def tested_rows(cv: CV, n_rows: int, rounding: Rounding) -> Indices:
    """(folds, test rows), with PAD. Leave-one-out is scored as one fold."""
    tests = [np.arange(n_rows)] if isinstance(cv, str) else [test for _, test in cv]
    return stack_padded(tests, rounding)


def choose_design(data: Data, cv: CV, tests: Indices, kernel: Kernel, method: Method) -> Design:
    n_rows = len(data.w)
    profile = method.profile
    if method.has_patches:
        patches = data.take(np.arange(n_rows).reshape(N_PATCHES, -1))
        return Patches(patches, profile.patch_batch)
    if method.centres is not None:
        if isinstance(cv, str):
            raise ValueError("cv='loo' needs the exact solver. Give a number of folds instead.")
        block = bucket(even_share(tests.shape[1], profile.block_rows))
        layout = lay_out(cv, n_rows, profile, method.rounding, block)
        centres = tile_centres(method.centres, profile)
        return LowRankFolds(_tiles(data, layout), layout.places(tests), layout.membership, centres)

    every_row = data.take(padded(np.arange(n_rows), method.rounding(n_rows)))
    if isinstance(cv, str):
        return LeaveOut(every_row, tests.T, profile.inverse_tile)
    if n_rows <= method.whole_fold_rows and len(cv) <= MOST_WHOLE_FOLDS and kernel.definite:
        trains = stack_padded([train for train, _ in cv], method.rounding)
        return WholeFolds(every_row, trains, tests)
    layout = lay_out(cv, n_rows, profile, method.rounding)
    if _inverse_cost(n_rows, tests) < layout.cost and _are_complementary(cv, n_rows):
        return LeaveOut(every_row, tests, profile.inverse_tile)
    return Folds(_tiles(data, layout), layout.places(tests), layout.trains, profile.inverts_tiles)


def _tiles(data: Data, layout: Layout) -> Data:
    tiles = data.take(layout.rows)
    return tiles._replace(w=tiles.w * layout.repeats)


def _inverse_cost(n_rows: int, tests: Indices) -> float:
    n_folds, fold_size = tests.shape
    inverse = (INVERSE_COST * n_rows + 2 * ENTRY_COST) * n_rows**2
    return inverse + n_folds * float(fold_size) ** 3


def _are_complementary(splits: Splits, n_rows: int) -> bool:
    return all((np.bincount(np.r_[split], minlength=n_rows) == 1).all() for split in splits)
