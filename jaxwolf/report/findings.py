"""A tuned model's held-out scores beside its rivals', for the terminal, JSON and the page."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxwolf.estimators.classifiers import WolfClassifier
from jaxwolf.estimators.regressors import WolfRegressor
from jaxwolf.estimators.tables import Encoded
from jaxwolf.report.metrics import measure, measure_probabilities, recalls

TITLES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE",
    "r2": "R²",
    "accuracy": "Accuracy",
    "f1_macro": "Macro F1",
    "auc": "AUC",
    "log_loss": "Log loss",
}
NAMES = {"tuned": "jaxwolf", "boosting": "gradient boosting", "untuned": "untuned LS-SVM"}
RESAMPLES = 60
MOST_RESAMPLED = 2000


def show_score(score: float) -> str:
    """Four significant digits, and every whole digit of a price or a load."""
    return f"{score:,.0f}" if 1000 <= abs(score) < 1e12 else f"{score:#.4g}"


def as_text(scores: pd.DataFrame) -> str:
    return scores.to_string(float_format=show_score, col_space=10, na_rep="")


class Answers(NamedTuple):
    """One model's, for the test rows."""

    predicted: np.ndarray
    probabilities: np.ndarray | None = None


@dataclass
class Findings:
    """`answers` are those of "tuned", "untuned", "trivial" and perhaps "boosting"."""

    source: str
    task: str
    targets: list[str]
    model: WolfRegressor | WolfClassifier
    train: Encoded
    y_train: np.ndarray
    groups: np.ndarray | None
    test: Encoded
    y_test: np.ndarray
    answers: dict[str, Answers]
    notes: list[str]

    def scores(
        self, name: str, target: str | None = None, rows: np.ndarray | slice = slice(None)
    ) -> dict[str, float]:
        """Without a target, the mean of the targets' scores."""
        predicted, probabilities = self.answers[name]
        true = self.pick(target, self.y_test)[rows]
        scores = measure(self.task, true, self.pick(target, predicted)[rows])
        if probabilities is not None:
            is_class = np.equal.outer(true.astype(object), self.model.classes_.astype(object))
            scores |= measure_probabilities(is_class, probabilities[rows])
        return scores

    def standard_errors(self, name: str, target: str | None = None) -> dict[str, float]:
        """By the bootstrap over the test rows."""
        n_rows = len(self.y_test)
        size = min(n_rows, MOST_RESAMPLED)
        resamples = np.random.default_rng(0).integers(n_rows, size=(RESAMPLES, size))
        scores = pd.DataFrame([self.scores(name, target, rows) for rows in resamples])
        return (scores.std() * (size / n_rows) ** 0.5).to_dict()

    @property
    def recalls(self) -> dict[str, float]:
        if self.task == "regression":
            return {}
        return recalls(self.y_test, self.answers["tuned"].predicted)

    def pick(self, target: str | None, values: np.ndarray) -> np.ndarray:
        is_all = target is None or len(self.targets) == 1
        return values if is_all else values[:, self.targets.index(str(target))]

    def score_table(self, target: str) -> pd.DataFrame:
        scores = self._titled({name: self.scores(name, target) for name in self.answers})
        return scores.dropna(axis=1, how="all")

    def error_table(self, target: str) -> pd.DataFrame:
        return self._titled({name: self.standard_errors(name, target) for name in self.answers})

    def describe_model(self) -> dict[str, str]:
        model = self.model
        described = {"kernel": str(model.kernel_)}
        for name, value in model.params_.items():
            if np.ndim(value):
                described[name] = f"{np.min(value):.3g} to {np.max(value):.3g} (one per feature)"
            else:
                described[name] = f"{value:.4g}"
        scaling = str(model.scale_) + " with a learned map" * (model.metric_ is not None)
        return described | {"scaling": scaling, "solver": model.solver_}

    def _titled(self, by_model: dict[str, dict[str, float]]) -> pd.DataFrame:
        trivial = "always the mean" if self.task == "regression" else "always the commonest class"
        return pd.DataFrame(by_model).T.rename(index=NAMES | {"trivial": trivial}, columns=TITLES)
