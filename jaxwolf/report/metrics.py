"""The held-out metrics of `jaxwolf fit` and of studies."""

from typing import Any

import numpy as np
from sklearn import metrics

METRICS = {
    "regression": {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": lambda true, predicted: (
            metrics.r2_score(true, predicted) if len(true) > 1 else np.nan
        ),
    },
    "classification": {
        "accuracy": metrics.accuracy_score,
        "f1_macro": lambda *pair: metrics.f1_score(*pair, average="macro", zero_division=0),
    },
}


def measure(task: str, y_true: Any, y_pred: Any) -> dict[str, float]:
    return {name: float(metric(y_true, y_pred)) for name, metric in METRICS[task].items()}
