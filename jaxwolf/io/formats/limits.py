"""The largest table that is read. A small packed file can claim to hold any amount."""

import zipfile
from pathlib import Path

MOST_CELLS = 200_000_000
MOST_UNPACKED = 2_000_000_000
WAY_OUT = "Pass a table that large to the estimators in Python, as a memory-mapped array."


def check_cells(n_cells: int) -> None:
    if n_cells > MOST_CELLS:
        raise ValueError(f"it has more than the limit of {MOST_CELLS:,} cells. {WAY_OUT}")


def check_unpacked(n_bytes: int) -> None:
    if n_bytes > MOST_UNPACKED:
        raise ValueError(
            f"it unpacks to more than the limit of {MOST_UNPACKED / 1e9:g} GB. {WAY_OUT}"
        )


def check_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()))
