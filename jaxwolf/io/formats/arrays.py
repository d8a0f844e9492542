"""MATLAB and NumPy files: one matrix, or inputs and outputs as separate variables."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import matlab

from jaxwolf.io.formats import limits
from jaxwolf.io.names import list_names

Variables = Mapping[str, np.ndarray]


def read_matlab(path: Path) -> Variables:
    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            raise ValueError("MATLAB's format 7.3 is unsupported. Save it again with '-v7'.")
        limits.check_cells(sum(math.prod(shape) for _, shape, _ in matlab.whosmat(file)))
        return dict(_flattened(matlab.loadmat(file, simplify_cells=True)))


def read_numpy(path: Path) -> Variables:
    limits.check_archive(path)
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {path.stem: loaded}
    with loaded:
        return dict(loaded)


def as_frame(
    variables: Variables, wanted: tuple[str, ...], notes: list[str]
) -> tuple[pd.DataFrame, bool]:
    """The variables side by side, and whether the columns' names tell them apart."""
    usable = {name: array for name, array in variables.items() if _is_tabular(array)}
    if not usable:
        raise ValueError(
            "it holds no matrix or vector. Turn a MATLAB table into one with table2array, or write "
            "it with writetable."
        )
    names = [name.strip() for each in wanted for name in each.split(",")]
    if unknown := [name for name in names if name not in usable]:
        raise ValueError(
            f"it has no matrix or vector {list_names(unknown)}, only {_describe(usable)}."
        )
    limits.check_cells(sum(usable[name].size for name in names or usable))
    arrays = _with_equal_rows({name: usable[name] for name in names or usable})
    if not names:
        arrays = _inputs_first(arrays, usable)
    if len(arrays) == 1:
        frame = pd.DataFrame(*arrays.values())
        return frame, not isinstance(frame.columns, pd.RangeIndex)
    parts = [_named(name, array) for name, array in arrays.items()]
    frame = pd.concat(parts, axis=1)
    joined = {name: usable[name] for name in arrays}
    how = ", with one sample in each of their columns," * any(
        len(a) != len(frame) for a in joined.values()
    )
    notes.append(f"Joined {_describe(joined)}{how} as the columns {list_names(frame)}.")
    return frame, all(part.shape[1] == 1 for part in parts)


def _flattened(fields: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """A struct's fields are variables too."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, sparse.spmatrix | sparse.sparray):
            limits.check_cells(math.prod(value.shape))
            yield prefix + name, value.toarray()
        elif type(value) is np.ndarray and not name.startswith("__"):
            yield prefix + name, value


def _is_tabular(array: np.ndarray) -> bool:
    if array.ndim not in (1, 2) or array.size < 2 or array.dtype.kind == "c":
        return False
    return array.dtype.kind != "O" or all(map(np.isscalar, array.flat))


def _with_equal_rows(arrays: Variables) -> Variables:
    """MATLAB's toolboxes keep one sample in each column, so the size that all share is the rows."""
    shared = set.intersection(*(set(array.shape) for array in arrays.values()))
    if not shared:
        raise _ambiguous(arrays, "have no number of rows in common")
    if len(arrays) == 1 and 1 not in shared:
        return arrays
    n_rows = max(shared)
    if any(len(array) > n_rows for array in arrays.values()) and len(arrays) > 1:
        raise _ambiguous(arrays, "have no number of rows in common")
    return {name: array if len(array) == n_rows else array.T for name, array in arrays.items()}


def _inputs_first(arrays: Variables, as_saved: Variables) -> Variables:
    """Two matrices are inputs and outputs only if one is much the narrower, and has few columns."""
    widths = {name: array.size // len(array) for name, array in arrays.items()}
    n_rows = len(next(iter(arrays.values())))
    matrices = sorted(width for width in widths.values() if width > 1)
    is_pair = len(arrays) == 2 == len(matrices) and matrices[0] + 1 < matrices[1] < n_rows
    if len(matrices) > 1 and not is_pair:
        raise _ambiguous(as_saved, "may be separate tables")
    return {name: arrays[name] for name in sorted(widths, key=lambda name: -widths[name])}


def _named(name: str, array: np.ndarray) -> pd.DataFrame:
    frame = pd.DataFrame(array)
    if array.dtype.names:
        return frame
    names = [f"{name}{place + 1}" for place in frame] if frame.shape[1] > 1 else [name]
    return frame.set_axis(names, axis=1)


def _ambiguous(arrays: Variables, problem: str) -> ValueError:
    return ValueError(
        f"its variables {_describe(arrays)} {problem}. Choose one, or the inputs and the outputs, "
        "with --variable."
    )


def _describe(arrays: Variables) -> str:
    return ", ".join(f"{name} ({' x '.join(map(str, a.shape))})" for name, a in arrays.items())
