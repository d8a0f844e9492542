"""The model file: a zip of one JSON document and NumPy arrays. Opening it runs no code."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable
from importlib import import_module
from typing import Any

import jax
import numpy as np
from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from jaxwolf import __version__
from jaxwolf.io.atomic import atomic_write
from jaxwolf.optimize.base import Optimizer, Result

FORMAT_VERSION = 2
DOCUMENT = "model.json"

# The only classes that a file may name, and their modules.
CLASSES = {
    "LSSVR": "estimators.regressors",
    "WolfRegressor": "estimators.regressors",
    "LSSVC": "estimators.classifiers",
    "WolfClassifier": "estimators.classifiers",
    "WolfForecaster": "forecasting.forecaster",
    "History": "forecasting.series",
    "Timeline": "forecasting.series",
    "Windows": "forecasting.windows",
    "TableModel": "io.table_model",
    "TableEncoder": "io.encoder",
    "Calibration": "estimators.calibration",
    "HeldOut": "estimators.calibration",
    "Scaling": "estimators.scaling",
    "Affine": "estimators.scaling",
    "Clip": "estimators.scaling",
    "Unskew": "estimators.scaling",
    "SoftTails": "estimators.scaling",
}
SPLITTERS = (
    *("KFold", "StratifiedKFold", "GroupKFold", "StratifiedGroupKFold", "TimeSeriesSplit"),
    *("ShuffleSplit", "StratifiedShuffleSplit", "GroupShuffleSplit", "PredefinedSplit"),
    *("LeaveOneOut", "LeavePOut", "LeaveOneGroupOut", "LeavePGroupsOut"),
    *("RepeatedKFold", "RepeatedStratifiedKFold"),
)
# Options that may be code. Only fitting again needs them, so a description stands in.
REFIT_OPTIONS = ("scoring", "optimizer", "cv")


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one file, atomically and without pickle."""
    if type(model).__name__ not in CLASSES:
        raise ValueError(f"save takes a jaxwolf LS-SVM or forecaster; got {type(model).__name__}.")
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    arrays: list[np.ndarray] = []
    header = {"format": "jaxwolf", "version": FORMAT_VERSION, "written_by": __version__}
    document = json.dumps({**header, "model": _encode(model, arrays)}, ensure_ascii=False)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(DOCUMENT, document)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str], *, kernel: Callable[..., Any] | None = None) -> Any:
    """Read a model that `save` wrote. One with a kernel function of your own needs it again."""
    try:
        with zipfile.ZipFile(path) as archive:
            document = json.loads(archive.read(DOCUMENT))
            if document["format"] != "jaxwolf":
                raise KeyError("format")
            if document["version"] > FORMAT_VERSION:
                raise _Unreadable(
                    f"{path} was written by jaxwolf {document['written_by']} in format "
                    f"{document['version']}; this version reads up to {FORMAT_VERSION}. "
                    "Upgrade jaxwolf."
                )
            return _decode(_migrated(document), archive, kernel)
    except _Unreadable:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a jaxwolf model file, or it is cut or damaged.") from error


class _Unreadable(ValueError):
    """A sound file that cannot be opened as things are."""


def _migrated(document: dict[str, Any]) -> Any:
    name, state = document["model"]["object"]
    if document["version"] < 2 and name == "TableModel":
        state |= {"missing": {"tuple": []}, "decimal_commas": False}
    return document["model"]


def _find_class(name: str) -> type:
    if name in SPLITTERS:
        return getattr(model_selection, name)
    return getattr(import_module(f"jaxwolf.{CLASSES[name]}"), name)


def _is_listed(kind: type) -> bool:
    return kind.__name__ in (*CLASSES, *SPLITTERS) and _find_class(kind.__name__) is kind


def _encode(value: Any, arrays: list[np.ndarray], name: str = "") -> Any:
    """JSON's own values stay as they are. Any other becomes {kind: content}."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays, name) for item in items]

    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray | np.generic | jax.Array):
        if value.dtype.kind in "OT":
            return {"objects": each(value.tolist())}
        arrays.append(np.asarray(value))
        return {"array": len(arrays) - 1}
    if isinstance(value, Result):
        return {"result": {field: _encode(item, arrays) for field, item in value._asdict().items()}}
    if isinstance(value, list | range):
        return each(value)
    if isinstance(value, tuple) and not isinstance(value, Optimizer):
        return {"tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(pair) for pair in value.items()]}
    if isinstance(value, np.random.RandomState):
        return {"random": each(value.get_state())}
    if isinstance(value, jax.Device):
        return value.platform
    if name == "dtype":
        return np.dtype(value).name
    if isinstance(value, type) and _is_listed(value):
        return {"class": value.__name__}
    if _is_listed(type(value)):
        state = {key: _encode(item, arrays, key) for key, item in vars(value).items()}
        return {"object": [type(value).__name__, state]}
    label = getattr(value, "__name__", type(value).__name__)
    if callable(value) and "kernel" in name:
        return {"kernel": label}
    if name in REFIT_OPTIONS:
        return f"<{label}, which a file cannot hold: set it again>"
    raise ValueError(f"A model file cannot hold the {type(value).__name__} in {name!r}.")


def _decode(node: Any, archive: zipfile.ZipFile, kernel: Any) -> Any:
    def read(node: Any) -> Any:
        return _decode(node, archive, kernel)

    match node:
        case list():
            return [read(item) for item in node]
        case {"float": text}:
            return float(text)
        case {"array": number}:
            with archive.open(f"{number}.npy") as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
            return array if array.ndim else array[()]
        case {"objects": items}:
            return np.array(read(items), dtype=object)
        case {"result": fields}:
            return Result(**{field: read(item) for field, item in fields.items()})
        case {"tuple": items}:
            return tuple(read(items))
        case {"dict": pairs}:
            return dict(read(pairs))
        case {"random": state}:
            random = np.random.RandomState()
            random.set_state(tuple(read(state)))
            return random
        case {"class": name}:
            return _find_class(name)
        case {"object": [name, dict(state)]}:
            instance: Any = object.__new__(_find_class(name))
            vars(instance).update({key: read(item) for key, item in state.items()})
            return instance
        case {"kernel": label}:
            if kernel is None:
                raise _Unreadable(
                    f"This model's kernel is the function {label}, and a file holds no code. "
                    f"Open it with jaxwolf.load(path, kernel={label})."
                )
            return kernel
        case dict():
            raise KeyError(node)
    return node
