"""Names for the kinds of array that the code passes around, and the rounding of their sizes."""

from typing import Protocol

import numpy as np
from jax import Array
from jaxtyping import Float, Int

# Records are built from NumPy arrays, and hold JAX's inside a compiled program.
type Numeric = Array | np.ndarray
type Scalar = float | Numeric

type Features = Float[Numeric, "*tiles rows features"]
type Targets = Float[Numeric, "*tiles rows targets"]
type Weights = Float[Numeric, "*tiles rows"]
type Indices = Int[np.ndarray, "*tiles rows"]


class RowSource(Protocol):
    """A table that is read a few rows at a time, so that it may be larger than memory."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice | np.ndarray, /) -> np.ndarray: ...


def ceil_div(total: int, divisor: int) -> int:
    return -(-int(total) // int(divisor))


def round_up(size: int, step: int) -> int:
    return ceil_div(size, step) * step


def even_share(total: int, largest: int) -> int:
    """The size of the fewest equal parts that hold `total`, with none above `largest`."""
    return ceil_div(total, ceil_div(total, largest))


def bucket(size: int) -> int:
    """Round a size up a little, so that similar sizes share one compiled program."""
    least_step = 8 if 32 < size < 64 else 16
    an_eighth = 2 ** (int(size).bit_length() - 4)
    return round_up(size, max(least_step, an_eighth))
