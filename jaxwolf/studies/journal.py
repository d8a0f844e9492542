"""Finished runs on disk, a line of JSON each, filed under their names and settings."""

import functools
import inspect
import json
import os
from contextlib import suppress
from numbers import Number
from pathlib import Path
from pickle import PicklingError
from types import FunctionType
from typing import Any

import jax
import jax.numpy as jnp
import joblib
import numpy as np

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

    def signatures(self, cell: str) -> set[str]:
        """Of the code and data that a cell's runs were made with."""
        return {entry["signature"] for (own, _), entry in self.entries.items() if own == cell}

    def _remember(self, entry: dict[str, Any]) -> None:
        self.entries[entry["cell"], entry["seed"]] = entry

    def _append(self, data: bytes) -> None:
        if self.path is not None:
            with self.path.open("ab") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())


def fingerprint(*parts: object) -> str:
    return joblib.hash(_digest(parts, ()))


def _digest(part: object, callers: tuple[object, ...]) -> object:
    """Pickle would know a function only by its name. Here it is its code and its constants."""
    if any(part is caller for caller in callers):
        return None
    inner = (*callers, part)
    if isinstance(part, dict):
        return {name: _digest(value, inner) for name, value in part.items()}
    if isinstance(part, list | tuple):
        return [_digest(each, inner) for each in part]
    if isinstance(part, functools.partial):
        return _digest([part.func, part.args, part.keywords], inner)
    if inspect.ismethod(part):
        return _digest([part.__func__, part.__self__], inner)
    if inspect.isfunction(part):
        return _digest([part.__code__, part.__defaults__, _constants_of(part)], inner)
    if inspect.iscode(part):
        return _digest([part.co_code, part.co_names, part.co_consts], inner)
    if isinstance(part, frozenset):  # its order differs between processes
        return sorted(map(repr, part))
    if isinstance(part, jax.Array) and not jnp.issubdtype(part.dtype, jax.dtypes.prng_key):
        return np.asarray(part)
    if callable(part) and not isinstance(part, type) and hasattr(part, "__dict__"):
        return _digest([type(part).__name__, _only_constants(vars(part))], inner)
    try:
        return joblib.hash(part)
    except (PicklingError, TypeError, AttributeError):
        return type(part).__name__


def _constants_of(function: FunctionType) -> dict[str, object]:
    """What it reads from outside. Other modules' functions are taken not to change."""
    outside = inspect.getclosurevars(function)
    own = {
        name: value
        for name, value in outside.globals.items()
        if not callable(value) or getattr(value, "__module__", None) == function.__module__
    }
    return _only_constants({**own, **outside.nonlocals})


def _only_constants(values: dict[str, object]) -> dict[str, object]:
    """Without state that calls may change, such as a random generator or a list of calls."""
    kinds = Number | str | tuple | np.ndarray | jax.Array
    return {
        name: each for name, each in values.items() if isinstance(each, kinds) or callable(each)
    }
