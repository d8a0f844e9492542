"""Search spaces: from the user's bounds to the optimisers' box, and from its points back.

A plain dimension is searched as it is, a log one in log10, an integer one on [low - ½, high + ½]
and rounded, and a choice as an integer index.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from types import ModuleType
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.optimize.base import Values
from jaxwolf.runtime.tracing import is_traced


@dataclass(frozen=True)
class Log:
    """A positive number from `low` to `high`, searched on a log scale.

    Parameters
    ----------
    low, high : float

    Examples
    --------
    >>> parse_space([Log(0.01, 1)]).low.round(3).tolist()
    [-2.0]
    """

    low: Scalar
    high: Scalar


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included. `log` searches its logarithm.

    Parameters
    ----------
    low, high : int
    log : bool, default=False

    Examples
    --------
    >>> parse_space([Integer(1, 3)]).decode_for_python(np.array([[2.4]])).tolist()
    [[2.0]]
    """

    low: int
    high: int
    log: bool = False


@dataclass(frozen=True)
class Choice:
    """One of `values`. Neighbours in the list are neighbours in the search.

    Parameters
    ----------
    values : sequence

    Examples
    --------
    >>> parse_space({"mode": Choice(["fast", "fine"])}).decode_for_python(np.array([[0.9]]))
    [{'mode': 'fine'}]
    """

    values: Sequence[object]


type Side = Sequence[Scalar] | Log | Integer | Choice
type BoundsOption = Sequence[Side] | Mapping[str, Side] | Numeric


@register_dataclass
@dataclass(frozen=True)
class Space:
    """A box in search coordinates, and what its points mean. Build one with `parse_space`."""

    low: Numeric
    high: Numeric
    least: Numeric  # the limits in the user's units; for a choice, of its index
    most: Numeric
    choices: Mapping[int, Sequence[object] | Numeric]
    log: tuple[bool, ...] = field(metadata={"static": True})
    whole: tuple[bool, ...] = field(metadata={"static": True})
    names: tuple[str, ...] | None = field(metadata={"static": True})

    def decode(self, points: Array) -> Values:
        """For JAX: an array like `points`, or a dict of its columns if the bounds had names."""
        values = self._numbers(points, jnp)
        if self.names is None:
            for index in self.choices:
                picked = self._column(values, index).astype(values.dtype)
                values = values.at[..., index].set(picked)
            return values
        return {name: self._column(values, index) for index, name in enumerate(self.names)}

    def decode_for_python(self, points: np.ndarray) -> Values:
        """A list of dicts if the bounds had names. Otherwise an array, of objects if need be."""
        rows = self._numbers(points, np).astype(object)
        for index in np.flatnonzero(self.whole):
            options = self.choices.get(int(index))
            for row in rows:
                row[index] = int(row[index]) if options is None else options[int(row[index])]
        if self.names is not None:
            return [dict(zip(self.names, row, strict=True)) for row in rows]
        return rows.astype(float) if all(map(_are_numbers, self.choices.values())) else rows

    def encode(self, given: Values, option: str = "x0") -> Numeric:
        """One or several points in the user's terms, as rows of search coordinates."""
        if self.names is not None or self.choices:
            given = self._as_numbers(given, option)
        xp = _namespace((given, self.low))
        values = xp.atleast_2d(xp.asarray(given, self.low.dtype))
        if values.shape[1:] != self.low.shape:
            raise ValueError(
                f"{option} must be points of {len(self.low)} coordinates; got shape {values.shape}."
            )
        if xp is np and not ((self.least <= values) & (values <= self.most)).all():
            raise ValueError(f"{option} must lie within the bounds; got {given}.")
        return _log_where(self.log, values, xp)

    def for_jax(self) -> "Space":
        """With the choices as arrays, which a JAX function can be given."""
        for options in self.choices.values():
            if not _are_numbers(options):
                raise ValueError(
                    f"A JAX function can only be given numbers, not one of {options}. Search an "
                    "Integer index and use jax.lax.switch, or use AskTell."
                )
        tables = {index: np.asarray(options) for index, options in self.choices.items()}
        return Space(**{**vars(self), "choices": tables})

    def _numbers(self, points: Numeric, xp: ModuleType) -> Values:
        def along(flags: tuple[bool, ...]) -> np.ndarray:
            return np.broadcast_to(flags, points.shape)

        if any(self.log):
            points = xp.where(along(self.log), 10 ** xp.where(along(self.log), points, 0), points)
        if any(self.whole):
            rounded = xp.where(xp.abs(points) <= 0.5, 0, xp.round(points))  # never -0
            points = xp.where(along(self.whole), rounded, points)
        # Unlike `clip`, this keeps the whole gradient on a wall.
        points = xp.where(points < self.least, self.least, points)
        return xp.where(points > self.most, self.most, points)

    def _column(self, values: Array, index: int) -> Array:
        column = values[..., index].astype(int) if self.whole[index] else values[..., index]
        return jnp.asarray(self.choices[index])[column] if index in self.choices else column

    def _as_numbers(self, given: Values, option: str) -> list[list[object]]:
        single = isinstance(given, Mapping) or not isinstance(
            given[0], Mapping | list | tuple | np.ndarray | Array
        )
        rows = []
        for point in [given] if single else given:
            try:
                row = [point[name] for name in self.names or range(len(point))]
                for index, options in self.choices.items():
                    row[index] = list(options).index(row[index])
            except (KeyError, IndexError, TypeError, ValueError):
                raise ValueError(f"{option} must lie within the bounds; got {point}.") from None
            rows.append(row)
        return rows


def parse_space(bounds: BoundsOption) -> Space:
    """`bounds` lists, or names in a dict, (low, high) pairs, `Log`, `Integer` and `Choice`.

    The box has JAX's current precision.
    """
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):  # scipy.optimize.Bounds
        bounds = np.column_stack([bounds.lb, bounds.ub])
    names = tuple(bounds) if isinstance(bounds, Mapping) else None
    if isinstance(bounds, Array) and not is_traced(bounds):
        bounds = np.asarray(bounds)
    if not hasattr(bounds, "__len__") or not len(bounds):
        raise ValueError(f"bounds must have a (low, high) pair for each dimension; got {bounds!r}.")
    entries = cast(list[Side], [*bounds.values()] if isinstance(bounds, Mapping) else [*bounds])
    labels = names or range(len(entries))
    limits = [_limits(label, entry) for label, entry in zip(labels, entries, strict=True)]
    log = tuple(isinstance(e, Log) or (isinstance(e, Integer) and e.log) for e in entries)
    whole = tuple(isinstance(entry, Integer | Choice) for entry in entries)
    choices = {i: list(e.values) for i, e in enumerate(entries) if isinstance(e, Choice)}

    xp, dtype = _namespace(limits), jax.dtypes.canonicalize_dtype(float)
    least, most = xp.asarray(limits, dtype).T
    margin = 0.5 * np.array(whole, dtype)
    low, high = _log_where(log, xp.stack([least - margin, most + margin]), xp)
    return Space(low, high, least, most, choices, log, whole, names)


def _limits(label: object, entry: Side) -> tuple[Scalar, Scalar]:
    def refuse(rule: str) -> ValueError:
        return ValueError(f"bounds[{label!r}] must {rule}; got {entry!r}.")

    if isinstance(entry, Choice):
        if isinstance(entry.values, str) or not len(entry.values):
            raise refuse("have a list of values to choose from")
        return 0, len(entry.values) - 1
    try:
        low, high = (entry.low, entry.high) if isinstance(entry, Log | Integer) else entry
        if is_traced((low, high)):
            return low, high
        low, high = float(low), float(high)
    except (TypeError, ValueError):
        raise refuse("be a (low, high) pair of numbers, or a Log, Integer or Choice") from None
    largest = float(np.finfo(jax.dtypes.canonicalize_dtype(float)).max) / 2
    if not -largest <= low <= high <= largest:
        raise refuse("be finite, with low <= high")
    if (isinstance(entry, Log) or getattr(entry, "log", False)) and low <= 0:
        raise refuse("be positive for a log scale")
    if isinstance(entry, Integer) and not (low.is_integer() and high.is_integer()):
        raise refuse("have whole limits")
    return low, high


def _log_where(log: tuple[bool, ...], values: Numeric, xp: ModuleType) -> Numeric:
    flags = np.broadcast_to(log, values.shape)
    return xp.where(flags, xp.log10(xp.where(flags, values, 1)), values)


def _namespace(values: object) -> ModuleType:
    """NumPy while the values are known, so that they can be checked and nothing compiles."""
    return jnp if is_traced(values) else np


def _are_numbers(options: Sequence[object] | Numeric) -> bool:
    return all(isinstance(option, Real | np.bool_) for option in options)
