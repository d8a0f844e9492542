"""Finished runs on disk, a line of JSON each, filed under their names and settings."""

import functools
import inspect
import json
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from numbers import Number
from pathlib import Path
from pickle import PicklingError
from types import FunctionType
from typing import NamedTuple

import jax
import jax.numpy as jnp
import joblib
import numpy as np
from scipy.stats.distributions import rv_frozen

from jaxwolf.studies.run import Run

HEADER = b'{"jaxwolf_study": 1}\n'


class Entry(NamedTuple):
    cell: str
    signature: str | None  # of the code and data that it was made with
    seed: int
    seconds: float
    run: Run


class Journal:
    """Without a path it remembers for as long as it lives."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(path)
        self.entries: dict[tuple[str, int], Entry] = {}
        self._lock = threading.Lock()
        if self.path is None:
            return
        content = self.path.read_bytes() if self.path.exists() else b""
        if not content:
            _append(self.path, HEADER)
        elif not content.startswith(HEADER):
            raise ValueError(f"{self.path} is not a study's checkpoint. Use another name.")
        for line in content[len(HEADER) :].splitlines():
            # A line that an interruption cut short, or one of an earlier version.
            with suppress(ValueError, TypeError):
                entry = _from_json(line)
                self.entries[entry.cell, entry.seed] = entry

    def add(self, entries: list[Entry]) -> None:
        with self._lock:
            self.entries |= {(entry.cell, entry.seed): entry for entry in entries}
            if self.path:
                # Each batch starts a line, whatever state the last one was left in.
                _append(self.path, "".join(f"\n{_as_json(entry)}" for entry in entries).encode())

    def of(self, cell: str, seeds: Sequence[int]) -> list[Entry]:
        return [self.entries[cell, seed] for seed in seeds]

    def signatures(self, cell: str) -> set[str | None]:
        return {entry.signature for entry in self.entries.values() if entry.cell == cell}


def _as_json(entry: Entry) -> str:
    return json.dumps(entry._asdict() | {"run": entry.run._asdict()}, default=np.ndarray.tolist)


def _from_json(line: bytes) -> Entry:
    entry = Entry(**json.loads(line))
    run = Run(**entry.run)  # type: ignore[arg-type]
    arrays = {name: np.array(getattr(run, name)) for name in ("spent", "history", "diversity")}
    return entry._replace(run=run._replace(**arrays))  # type: ignore[arg-type]


def _append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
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
    if isinstance(part, rv_frozen):  # it holds NumPy's global generator, which moves on
        return _digest([part.dist.name, part.args, part.kwds], inner)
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
