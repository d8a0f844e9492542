"""A tuned model's held-out scores beside its baselines, for the terminal, JSON and the page."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jaxwolf.report.metrics import measure

TITLES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "accuracy": "Accuracy", "f1_macro": "Macro F1"}


def show_score(score: float) -> str:
    """Four significant digits, and every whole digit of a price or a load."""
    return f"{score:,.0f}" if 1000 <= abs(score) < 1e12 else f"{score:#.4g}"


def as_text(scores: pd.DataFrame) -> str:
    return scores.to_string(float_format=show_score, col_space=10, na_rep="")


@dataclass
class Findings:
    """`predictions` holds the test predictions of "tuned", "untuned" and "trivial"."""

    source: str
    task: str
    targets: list[str]
    feature_names: list[str]
    feature_sources: list[str]
    model: Any
    X_train: np.ndarray
    y_train: np.ndarray
    groups: np.ndarray | None
    X_test: np.ndarray
    y_test: np.ndarray
    predictions: dict[str, np.ndarray]
    notes: list[str]

    @cached_property
    def scores(self) -> dict[str, dict[str, float]]:
        """With several targets, the mean of their scores."""
        return {n: measure(self.task, self.y_test, y) for n, y in self.predictions.items()}

    def target_scores(self, target: str) -> dict[str, dict[str, float]]:
        true = self.pick(target, self.y_test)
        return {
            n: measure(self.task, true, self.pick(target, y)) for n, y in self.predictions.items()
        }

    def pick(self, target: str, values: np.ndarray) -> np.ndarray:
        return values if len(self.targets) == 1 else values[:, self.targets.index(target)]

    def score_table(self, target: str) -> pd.DataFrame:
        trivial = "the mean" if self.task == "regression" else "the commonest class"
        rows = {"tuned": "jaxwolf", "untuned": "untuned LS-SVM", "trivial": f"always {trivial}"}
        return pd.DataFrame(self.target_scores(target)).T.rename(index=rows, columns=TITLES)

    @property
    def kernel(self) -> str:
        return str(self.model.kernel_)

    def describe_model(self) -> dict[str, str]:
        described = {"kernel": self.kernel}
        for name, value in self.model.params_.items():
            if np.ndim(value):
                described[name] = f"{np.min(value):.3g} to {np.max(value):.3g} (one per feature)"
            elif not isinstance(value, str):
                described[name] = f"{value:.4g}"
        return described | {"scaling": str(self.model.scale_), "solver": self.model.solver_}
