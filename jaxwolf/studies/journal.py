"""Finished runs on disk, a line of JSON each, filed under everything that could change them."""

import inspect
import json
import os
from contextlib import suppress
from pathlib import Path
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np

from jaxwolf import __version__
from jaxwolf.optimize.api import minimize
from jaxwolf.optimize.base import Optimizer
from jaxwolf.optimize.functions import sphere

HEADER = b'{"jaxwolf_study": 1}\n'


class Journal:
    """Without a path it remembers for as long as it lives."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(path)
        self.entries: dict[tuple[str, int], dict[str, Any]] = {}
        if self.path is None:
            return
        content = self.path.read_bytes() if self.path.exists() else b""
        if not content:
            self._append(HEADER)
        elif not content.startswith(HEADER):
            raise ValueError(f"{self.path} is not a study's checkpoint. Use another name.")
        for line in content[len(HEADER) :].splitlines():
            with suppress(ValueError):  # a line that an interruption cut short
                self._remember(json.loads(line))

    def add(self, entries: list[dict[str, Any]]) -> None:
        for entry in entries:
            self._remember(entry)
        # Each batch starts a line, whatever state the last one was left in.
        self._append("".join(f"\n{json.dumps(entry)}" for entry in entries).encode())

    def _remember(self, entry: dict[str, Any]) -> None:
        self.entries[entry["cell"], entry["seed"]] = entry

    def _append(self, data: bytes) -> None:
        if self.path is not None:
            with self.path.open("ab") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())


def fingerprint(*parts: Any) -> str:
    return joblib.hash([__version__, *map(_digest, parts)])


def optimizer_identity(optimizer: str | Optimizer, n_wolves: int, n_dims: int) -> Any:
    """A user's optimiser is known by where it goes, which tells of edited code and settings."""
    if isinstance(optimizer, str):
        return optimizer
    hunt: dict[str, Any] = {"n_wolves": n_wolves, "n_iter": 20, "keep_positions": True}
    found = minimize(sphere, [(-1, 3)] * n_dims, key=0, optimizer=optimizer, **hunt)
    return np.asarray(found.positions)


def _digest(part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _digest(value) for name, value in part.items()}
    if isinstance(part, list | tuple):
        return [_digest(each) for each in part]
    if inspect.isfunction(part):  # pickle would see only its name
        captured = [cell.cell_contents for cell in part.__closure__ or ()]
        code = part.__code__
        return _digest([code, [each for each in captured if each is not part], part.__defaults__])
    if inspect.iscode(part):
        return _digest([part.co_code, part.co_names, part.co_consts])
    try:
        return joblib.hash(part)
    except (PicklingError, TypeError, AttributeError):
        return repr(part)
