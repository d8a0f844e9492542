"""Checks of users' options, with errors that say what is allowed and what was given."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real


def check_choice(option: str, value: object, allowed: Collection[object]) -> None:
    if not (isinstance(value, str | bool | None) and value in allowed):
        raise ValueError(f"{option} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")


def lookup[T](option: str, name: str, table: Mapping[str, T]) -> T:
    check_choice(option, name, table)
    return table[name]


def polish_method(polish: bool | str | None) -> str | None:
    """The local search that a user's `polish` option names, if any."""
    check_choice("polish", polish, [True, False, None, "lbfgs", "nelder-mead"])
    return "lbfgs" if polish is True else polish or None


def check_count(option: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{option} must be an integer of at least {least}; got {value!r}.")


def check_between(option: str, value: object, low: float = 0, high: float = math.inf) -> None:
    if not isinstance(value, Real) or not low < float(value) < high:
        limits = f"above {low}" if high == math.inf else f"strictly between {low} and {high}"
        raise ValueError(f"{option} must be a finite number {limits}; got {value!r}.")
