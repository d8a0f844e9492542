"""The held-out metrics of `jaxwolf fit` and of studies. One that is undefined is NaN."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn import metrics

LEAST_PROBABILITY = 1e-15


def _r2(true: np.ndarray, predicted: np.ndarray) -> float:
    return metrics.r2_score(true, predicted) if len(true) > 1 else np.nan


def _mape(true: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.abs(predicted / true - 1).mean()) if true.all() else np.nan


def _f1_macro(true: np.ndarray, predicted: np.ndarray) -> float:
    return metrics.f1_score(true, predicted, average="macro", zero_division=0)


METRICS: dict[str, dict[str, Callable[[np.ndarray, np.ndarray], float]]] = {
    "regression": {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "mape": _mape,
        "r2": _r2,
    },
    "classification": {"accuracy": metrics.accuracy_score, "f1_macro": _f1_macro},
}
ERRORS = ("rmse", "mae", "mape")  # for which lower is better


def measure(task: str, y_true: ArrayLike, y_pred: ArrayLike) -> dict[str, float]:
    true = np.asarray(y_true)
    predicted = np.reshape(y_pred, true.shape)
    return {name: float(metric(true, predicted)) for name, metric in METRICS[task].items()}


def measure_probabilities(is_class: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Both are (rows, classes). The AUC is the mean over the classes, each against the rest."""
    pairs = zip(is_class.T, probabilities.T, strict=True)
    areas = [metrics.roc_auc_score(own, p) for own, p in pairs if 0 < own.sum() < len(own)]
    of_truth = (probabilities * is_class).sum(axis=1).clip(LEAST_PROBABILITY)
    return {"auc": float(np.mean(areas or np.nan)), "log_loss": float(-np.log(of_truth).mean())}


def recalls(true: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {
        str(label): float(np.mean(predicted[true == label] == label)) for label in np.unique(true)
    }
