"""The model file: a zip of one JSON document and NumPy arrays. Opening it runs no code."""

import io
import math
import os
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from jaxwolf import __version__
from jaxwolf.runtime.atomic import atomic_write
from jaxwolf.storage import schema
from jaxwolf.storage.migration import migrate
from jaxwolf.storage.values import MissingKernel, UserKernel

if TYPE_CHECKING:
    from jaxwolf.estimators.base import LSSVM
    from jaxwolf.forecasting.forecaster import WolfForecaster

    type Savable = LSSVM | WolfForecaster

DOCUMENT = "model.json"
MOST_EXPANSION = 100  # jaxwolf does not compress, but a user's zip tool may have


class _TooNew(ValueError):
    """A sound file from a later version."""


def save(model: "Savable", path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one file, atomically and without pickle.

    Parameters
    ----------
    model : LS-SVM estimator or WolfForecaster
    path : str or path

    Examples
    --------
    >>> import tempfile
    >>> from jaxwolf import LSSVR
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(LSSVR(C=5).fit([[0], [1]], [0, 1]), f"{folder}/model.wolf")
    ...     load(f"{folder}/model.wolf").C_
    5.0
    """
    from jaxwolf.forecasting.forecaster import WolfForecaster
    from jaxwolf.storage.forecasts import forecaster_record
    from jaxwolf.storage.records import estimator_record

    arrays: list[np.ndarray] = []

    def number_of(value: np.ndarray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(value)
        return len(arrays) - 1

    record = (
        forecaster_record(model) if isinstance(model, WolfForecaster) else estimator_record(model)
    )
    document = schema.Document("jaxwolf", schema.VERSION, __version__, record)
    text = msgspec.json.format(msgspec.json.encode(document, enc_hook=number_of), indent=0)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(DOCUMENT, text)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str], *, kernel: UserKernel = None) -> "Savable":
    """Read a model that `save` wrote, in this version or an earlier one.

    Parameters
    ----------
    path : str or path
    kernel : callable, optional
        The model's kernel function, if it was your own. A file holds no code.

    Returns
    -------
    LS-SVM estimator or WolfForecaster

    Examples
    --------
    >>> model = load("model.wolf")  # doctest: +SKIP
    >>> model.predict(X)  # doctest: +SKIP
    """
    from jaxwolf.storage.forecasts import forecaster_of
    from jaxwolf.storage.records import estimator_of

    def build(record: schema.Estimator | schema.Forecaster) -> "Savable":
        if isinstance(record, schema.Forecaster):
            return forecaster_of(record)
        return estimator_of(record, kernel)

    return read_model(path, build)


def read_model[Built](
    path: str | os.PathLike[str], build: Callable[[schema.Estimator | schema.Forecaster], Built]
) -> Built:
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
                if unpacked > MOST_EXPANSION * max(file.seek(0, os.SEEK_END), 2**20):
                    raise ValueError("It claims to hold far more than it can.")
                return build(_read_record(archive, path))
        except (_TooNew, MissingKernel, MemoryError):
            raise
        except Exception as error:  # zip, JSON and NumPy each fail in many ways of their own
            raise ValueError(
                f"{path} is not a jaxwolf model file, or it is cut or damaged."
            ) from error


def _read_record(
    archive: zipfile.ZipFile, path: str | os.PathLike[str]
) -> schema.Estimator | schema.Forecaster:
    text = archive.read(DOCUMENT)
    header = msgspec.json.decode(text, type=schema.Header)
    if header.version > schema.VERSION:
        raise _TooNew(
            f"{path} was written by jaxwolf {header.written_by} in format {header.version}; "
            f"this version reads up to {schema.VERSION}. Upgrade jaxwolf."
        )
    read_array = partial(_read_array, archive)
    if header.version < schema.VERSION:
        return migrate(msgspec.json.decode(text)["model"], read_array)
    document = msgspec.json.decode(
        text, type=schema.Document, dec_hook=lambda _, number: read_array(number)
    )
    return document.model


def _read_array(archive: zipfile.ZipFile, number: int) -> np.ndarray:
    """Nothing is allocated for an array until its header agrees with its size."""
    content = archive.read(f"{number:d}.npy")
    member = io.BytesIO(content)
    np.lib.format.read_magic(member)
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    if math.prod(shape) * max(1, dtype.itemsize) != len(content) - member.tell():
        raise ValueError(f"Array {number} has another size than its header says.")
    member.seek(0)
    return np.lib.format.read_array(member, allow_pickle=False)
