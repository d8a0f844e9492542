"""Checks of the data and settings that every estimator and `cv_objective` share."""

from collections.abc import Callable, Mapping
from numbers import Integral

import numpy as np
from jax import Array
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets

from jaxwolf.lssvm.scores import Score
from jaxwolf.options import lookup

type ScoringOption = str | Callable[..., Array]
type SeedOption = int | np.random.RandomState | None


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    w = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if w.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must have shape ({n_rows},), like the rows; got {w.shape}."
        )
    if w.min() < 0 or not w.any():
        raise ValueError(
            "sample_weight must not be negative, and the weights must not all be zero."
        )
    return w


def check_groups(groups: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    """The groups as integers."""
    if groups is None:
        return None
    names = check_array(groups, ensure_2d=False, dtype=None, input_name="groups")
    if names.shape != (n_rows,):
        raise ValueError(f"groups must have shape ({n_rows},), like the rows; got {names.shape}.")
    try:
        return np.unique(names, return_inverse=True)[1]
    except TypeError as error:
        raise ValueError("groups must be all numbers or all text, with none missing.") from error


def check_targets(y: ArrayLike) -> np.ndarray:
    """Numeric targets as columns."""
    Y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    return Y.reshape(len(Y), -1)


def encode_classes(y: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes, each row's class number, and ±1 targets. Two classes share one column."""
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]!s}; at least two are needed.")
    columns = np.arange(len(classes)) if len(classes) > 2 else np.array([1])
    return classes, labels, np.where(labels[:, None] == columns, 1.0, -1.0)


def find_score(
    scoring: ScoringOption, table: Mapping[str, Score], Y: np.ndarray
) -> Callable[..., Array]:
    if callable(scoring):
        if hasattr(scoring, "get_metadata_routing"):
            raise ValueError(
                f"scoring must be one of {', '.join(map(repr, table))}, or a JAX function of "
                "(y_true, y_pred); got a scikit-learn scorer."
            )
        return scoring
    score = lookup("scoring", scoring, table)
    if scoring == "mape" and not Y.all():
        raise ValueError("scoring='mape' divides by the targets, and some are 0. Use 'mae'.")
    return score


def draw_seed(random_state: SeedOption) -> int:
    random = check_random_state(random_state)
    return int(random_state) if isinstance(random_state, Integral) else random.randint(2**31)
