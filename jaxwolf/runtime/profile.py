"""Every number that differs between a CPU and a GPU, each with its reason.

The CPU's values were measured. The GPU's are estimates, which `python -m bench gpu` puts to the
test. A CPU is limited by its caches and its few cores. A card is limited by the delay of each
small operation, so it wants large tiles and wide batches.
"""

import math
from typing import NamedTuple


class Profile(NamedTuple):
    threads: int
    """The most independent jobs at once. One small factorisation leaves a CPU's cores idle."""
    batch_bytes: float
    """The most working memory of one batch. A CPU is fastest while that stays in its cache."""
    race_batch: int
    """Local searches that advance in one program. On a card four cost little more than one."""
    patch_batch: int
    """Patches of a large table that are solved at once in tuning: as many as fill the device."""
    vectorises_fits: bool
    """Whether a batch of fits is computed at once. A CPU takes turns, and skips finished fits."""
    study_bytes: float
    """The most memory for a study's splits together. A CPU gains nothing from holding more."""

    whole_fold_rows: int
    """Up to here, tuning factors each fold whole: more operations, but in one batched call."""
    half_speed_tile: int
    """The tile at which a product runs at half its best rate. It steers the fold tree's tiles."""
    inverts_tiles: bool
    """Whether diagonal tiles are inverted, which turns slow triangular solves into products."""
    inverse_tile: int
    """The tile of a whole inverse. LAPACK is slower than products beyond it."""
    solve_tile: int
    """The tile of a final solve and of prediction. OpenBLAS can crash on large matrices."""
    centre_tile: int
    """The least tile of Nyström's centres. Smaller ones skip more of a symmetric product."""
    block_rows: int
    """Rows in one block of Nyström's sums: enough for the product to reach its best rate."""
    cell_tile: int
    """The least tile of a neighbourhood. A card factors a batch of whole ones at once."""

    tuning_rows: int
    """The most rows to tune on. The cost grows with their cube, and the gain levels off."""
    race_rows: int
    """The most rows that races run on. Up to here an evaluation is cheap."""
    exact_rows: int
    """The most rows that "auto" solves exactly: it takes about as long as the tuning."""
    centres: int
    """The most centres that "auto" takes. Memory grows with their square."""
    operations: float
    """The most for Nyström's sums, and for the neighbourhoods: about a minute and a half."""
    operations_per_gain: float
    """What a gain is worth: this many operations for the whole error, so a hundredth for 1%."""


CPU = Profile(
    threads=8,
    batch_bytes=24e6,
    race_batch=1,
    patch_batch=8,
    vectorises_fits=False,
    study_bytes=4e9,
    whole_fold_rows=512,
    half_speed_tile=60,
    inverts_tiles=False,
    inverse_tile=272,
    solve_tile=768,
    centre_tile=176,
    block_rows=1024,
    cell_tile=256,
    tuning_rows=2_000,
    race_rows=512,
    exact_rows=10_000,
    centres=6_000,
    operations=3e12,
    operations_per_gain=1e14,
)
GPU = Profile(
    threads=1,
    batch_bytes=math.inf,
    race_batch=4,
    patch_batch=128,
    vectorises_fits=True,
    study_bytes=math.inf,
    whole_fold_rows=1_024,
    half_speed_tile=600,
    inverts_tiles=True,
    inverse_tile=2_048,
    solve_tile=4_096,
    centre_tile=2_048,
    block_rows=16_384,
    cell_tile=2_048,
    tuning_rows=5_000,
    race_rows=1_024,
    exact_rows=60_000,
    centres=10_000,
    operations=2e14,
    operations_per_gain=5e15,
)
PROFILES = {"cpu": CPU, "gpu": GPU}


def profile_of(platform: str) -> Profile:
    """Any other accelerator is taken to behave like a GPU."""
    return PROFILES.get(platform, PROFILES["gpu"])
