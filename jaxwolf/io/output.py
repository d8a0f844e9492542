"""Results as CSV that a spreadsheet opens safely, and the check that an output destroys nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pandas as pd
import pyarrow as pa

from jaxwolf.io.numbers import matches, read_numbers
from jaxwolf.runtime.atomic import atomic_write


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Called before the work starts, so that a long fit never ends with nowhere to write."""
    taken = [(path, "an input") for path in inputs if path]
    for path in filter(None, outputs):
        for other, role in taken:
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise ValueError(
                    f"{path} is also {role}, and would be overwritten. Use another name."
                )
        if not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        if not os.access(path.parent, os.W_OK):
            raise ValueError(f"Cannot write {path}: no permission for {path.parent.resolve()}.")
        taken.append((path, "another output"))


def as_csv(frame: pd.DataFrame) -> str:
    guarded = frame.apply(lambda each: each if each.dtype.kind in "iufbM" else _as_text(each))
    header = _as_text(pd.Series(frame.columns)).tolist()
    return guarded.to_csv(index=False, header=header, lineterminator="\n")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    text = as_csv(frame)
    with atomic_write(path) as file:
        # Excel takes a file for UTF-8 only if it starts with the mark.
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _as_text(cells: pd.Series) -> pd.Series:
    """An apostrophe before whatever a spreadsheet would run as a formula."""
    cells = cells.astype(str)
    text = pa.array(cells.tolist(), pa.string())
    is_formula = matches(text, r"(?s)^\s*[-+=@].") & ~read_numbers(text).is_number
    return cells.mask(is_formula, "'" + cells)


def model_names(data: Path) -> Iterator[Path]:
    """Names in the current folder for a model that the user did not name, each still free."""
    stem = Path(data.name.removesuffix(".gz")).stem
    names = (Path(f"{stem}-{n}.wolf" if n > 1 else f"{stem}.wolf") for n in count(1))
    return (name for name in names if not name.exists())


@contextmanager
def claimed(names: Path | Iterator[Path]) -> Iterator[Path]:
    """The one name, or the first of several that this process creates before any other does."""
    if isinstance(names, Path):
        yield names
        return
    for name in names:
        with suppress(FileExistsError):
            name.touch(exist_ok=False)
            break
    try:
        yield name
    except BaseException:
        name.unlink(missing_ok=True)
        raise
