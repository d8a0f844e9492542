"""Values whose type the user decides, such as options and class labels, as plain records."""

import inspect
from collections.abc import Callable, Iterable
from typing import Literal

import jax
import msgspec
import numpy as np

from jaxwolf.optimize.base import Optimizer

SPLITTERS = (
    *("KFold", "StratifiedKFold", "GroupKFold", "StratifiedGroupKFold", "TimeSeriesSplit"),
    *("ShuffleSplit", "StratifiedShuffleSplit", "GroupShuffleSplit", "PredefinedSplit"),
    *("LeaveOneOut", "LeavePOut", "LeaveOneGroupOut", "LeavePGroupsOut"),
    *("RepeatedKFold", "RepeatedStratifiedKFold"),
)
# Options that may be code. Only fitting again needs them, so a description stands in.
REFIT_OPTIONS = ("scoring", "optimizer", "cv")
UserKernel = Callable[..., jax.Array] | None


class Tagged(msgspec.Struct, forbid_unknown_fields=True, tag_field="type"):
    pass


class Items(Tagged, tag="items"):
    container: Literal["list", "tuple", "objects"]
    items: list["Value"]


class Pairs(Tagged, tag="dict"):
    pairs: list[tuple["Value", "Value"]]


class Array(Tagged, tag="array"):
    array: np.ndarray


class NotFinite(Tagged, tag="not_finite"):
    text: Literal["inf", "-inf", "nan"]


class RandomState(Tagged, tag="random_state"):
    state: list["Value"]


class Splitter(Tagged, tag="splitter"):
    name: str
    options: dict[str, "Value"]


class KernelFunction(Tagged, tag="kernel_function"):
    name: str


Value = (
    bool | int | float | str | None
    | Items | Pairs | Array | NotFinite | RandomState | Splitter | KernelFunction
)  # fmt: skip


class MissingKernel(ValueError):
    """A sound file, which needs the user's kernel function to open."""


def to_value(value: object, option: str = "") -> Value:
    """`option` names where it stands, which decides what becomes of code."""

    def each(items: Iterable[object]) -> list[Value]:
        return [to_value(item, option) for item in items]

    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    match value:
        case float() if not np.isfinite(value):
            return msgspec.convert({"type": "not_finite", "text": str(value)}, NotFinite)
        case None | bool() | int() | float() | str() | KernelFunction():
            return value
        case np.ndarray() if value.dtype.kind in "OT":
            return Items("objects", each(value.tolist()))
        case np.ndarray() | np.generic() | jax.Array():
            return Array(np.asarray(value))
        case list() | range():
            return Items("list", each(value))
        case tuple() if not isinstance(value, Optimizer):
            return Items("tuple", each(value))
        case dict():
            return Pairs(list(zip(each(value), each(value.values()), strict=True)))
        case np.random.RandomState():
            return RandomState(each(value.get_state()))
    return _for_code(value, option)


def from_value(value: Value, kernel: UserKernel = None) -> object:
    def each(items: list[Value]) -> list[object]:
        return [from_value(item) for item in items]

    match value:
        case Items("list", items):
            return each(items)
        case Items("tuple", items):
            return tuple(each(items))
        case Items("objects", items):
            return np.array(each(items), dtype=object)
        case Pairs(pairs):
            return {from_value(key): from_value(item) for key, item in pairs}
        case Array(array):
            return array if array.ndim else array[()]
        case NotFinite(text):
            return float(text)
        case RandomState(state):
            random = np.random.RandomState()
            random.set_state(tuple(each(state)))  # type: ignore[arg-type]
            return random
        case Splitter(name, options):
            return splitter_class(name)(**{key: from_value(item) for key, item in options.items()})
        case KernelFunction(name):
            if kernel is None:
                raise MissingKernel(
                    f"This model's kernel is the function {name}, and a file holds no code. "
                    f"Open it with jaxwolf.load(path, kernel={name})."
                )
            return kernel
    return value


def splitter_class(name: str) -> type:
    from sklearn import model_selection  # slow to import, and few models have a splitter

    if name not in SPLITTERS:
        raise ValueError(f"{name} is not a splitter.")
    return getattr(model_selection, name)


def _for_code(value: object, option: str) -> Value:
    kind = type(value)
    name = getattr(value, "__name__", kind.__name__)
    if option == "dtype":
        return np.dtype(value).name  # type: ignore[call-overload]
    if name in SPLITTERS and kind is splitter_class(name):
        held = vars(value) | getattr(value, "cvargs", {})  # a repeated splitter keeps some apart
        names = inspect.signature(kind).parameters
        return Splitter(name, {key: to_value(held[key], key) for key in names if key in held})
    if callable(value) and option == "kernel":
        return KernelFunction(name)
    if option in REFIT_OPTIONS:
        return f"<{name}, which a file cannot hold: set it again>"
    raise ValueError(f"A model file cannot hold the {kind.__name__} in {option!r}.")
