"""What a study asks of one run, and what it gets back."""

from typing import NamedTuple

import numpy as np

from jaxwolf.optimize.base import Optimizer, Values
from jaxwolf.runtime.devices import DeviceOption


class Settings(NamedTuple):
    """Of one optimiser on one problem. `minimize` and the estimators take the same names."""

    optimizer: str | Optimizer
    n_wolves: int
    n_iter: int
    max_evals: int | None
    polish: bool | str
    patience: int | None
    widen: bool


class Resources(NamedTuple):
    device: DeviceOption
    n_jobs: int | None


class Run(NamedTuple):
    """One optimiser or model on one problem with one seed."""

    score: float  # what the study compares; NaN if no feasible point was found
    x: Values  # the best point, or the tuned hyper-parameters
    n_evals: int
    spent: np.ndarray  # the evaluations made by the end of each generation
    history: np.ndarray  # the best value of the tuned objective by then
    diversity: np.ndarray
    details: dict[str, float]


def plain_values(point: object) -> object:
    """Numbers, lists and dicts, as a checkpoint holds them. Other choices become their text."""
    if isinstance(point, dict):
        return {name: plain_values(value) for name, value in point.items()}
    if isinstance(point, np.ndarray | np.generic):
        return plain_values(point.tolist())
    if isinstance(point, list):
        return [plain_values(value) for value in point]
    return point if isinstance(point, int | float | str | None) else repr(point)
