"""Tables with text, categories, dates or missing cells, which a fit encodes for itself."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from jaxwolf.io.cells import cell_as_text
from jaxwolf.io.encoding import Encoding
from jaxwolf.io.names import list_names, match_name

BLOCK_ROWS = 2**16
# By name, so that they outlast a change in the categories that the rows hold.
type NamedWidths = Mapping[str, float]
type NamedMetric = Mapping[str, Mapping[str, float]]


class Encoded(NamedTuple):
    """In place of a table whose features were made already, as the command line's are."""

    encoding: Encoding
    features: np.ndarray

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.features, dtype, copy=copy)


def needs_encoding(X: ArrayLike) -> bool:
    if isinstance(X, pd.DataFrame):
        return any(dtype.kind not in "iufb" for dtype in X.dtypes) or bool(X.isna().any(axis=None))
    rows = np.asarray(X) if isinstance(X, list | np.ndarray) else np.empty(0)
    if rows.ndim == 2 and rows.dtype.kind == "O":
        return bool(pd.isna(rows).any()) or any(isinstance(cell, str) for cell in rows.flat)
    return rows.ndim == 2 and has_gaps(rows)


def has_gaps(rows: np.ndarray) -> bool:
    """In blocks, since the rows may be memory-mapped."""
    blocks = (rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS))
    return rows.dtype.kind == "f" and any(np.isnan(block).any() for block in blocks)


def widths_of(sigma: NamedWidths, names: list[str]) -> np.ndarray:
    """A feature that is not named takes the median width of its column, or that of all."""

    def column_of(name: str) -> str:
        return name.partition(": ")[0]

    by_column = pd.Series(sigma).groupby(column_of).median()
    usual = np.median([*sigma.values()])
    return np.array([sigma.get(name, by_column.get(column_of(name), usual)) for name in names])


def metric_of(metric: NamedMetric, names: list[str]) -> np.ndarray:
    """A feature that is not named is mixed with no other."""
    known = pd.DataFrame(metric)
    unmixed = np.median(np.linalg.norm(known, axis=1)) * np.eye(len(names))
    matrix = known.reindex(index=names, columns=names).to_numpy()
    return np.where(np.isnan(matrix), unmixed, matrix)


def placing(encoding: Encoding, held: Mapping[str, object]) -> tuple[np.ndarray, np.ndarray]:
    """The features of the held columns, and the matrix that adds those of the others."""
    encoder = encoding.encoder
    free = [name for name in encoding.inputs if name not in held]
    if others := [name for name in free if encoder.kinds.get(name, "number") != "number"]:
        raise ValueError(
            f"The function takes numbers, so give the columns {others} their values, as in "
            f"as_function(hold={{{others[0]!r}: ...}})."
        )
    for name, value in held.items():
        labels = encoder.plans.get(name, {}).get("labels")
        if labels and not match_name(cell_as_text(value), labels):
            raise ValueError(f"{name!r} has no label {value!r}; it has {list_names(labels)}.")
    features = encoding.encode(pd.DataFrame([{**dict.fromkeys(free, 0.0), **held}]))[0]
    return features, np.equal.outer(np.array(free), np.array(encoder.feature_names)).astype(float)
