"""Least-squares support vector classification: ±1 targets for all classes on one factorisation."""

from collections.abc import Hashable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from jaxwolf.estimators.base import LSSVM, FixedLSSVM, estimator
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.fitting.checks import ScoringOption, check_weights, encode_classes
from jaxwolf.fitting.prepare import Examples
from jaxwolf.lssvm.scores import CLASS_SCORES

ClassWeight: TypeAlias = str | Mapping[Hashable, float] | None


class Classifier(ClassifierMixin, LSSVM):
    class_weight: ClassWeight

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """(rows, classes), or for two classes (rows,), positive for the second."""
        values = self._predictor.values(self._checked(X))
        return values[:, 0] if values.shape[1] == 1 else values

    def predict(self, X: ArrayLike) -> np.ndarray:
        chosen = self._predictor.class_numbers(self._checked(X))
        return self.classes_[chosen]

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        return self._predictor.log_probabilities(self._checked(X))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A softmax of the decision values, which held-out rows calibrate class by class."""
        return np.exp(self.predict_log_proba(X))

    def _examples(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> Examples:
        rows, targets = self._validated(X, y, reset)
        classes, labels, Y = encode_classes(targets)
        if reset:
            self.classes_ = classes
        w = self._weigh(check_weights(sample_weight, len(rows)), labels)
        return Examples(rows, targets, Y, w, labels)

    def _weigh(self, w: np.ndarray, labels: np.ndarray) -> np.ndarray:
        if self.class_weight is None:
            return w
        present = np.bincount(labels, w) > 0
        factors = np.zeros(len(present))
        factors[present] = compute_class_weight(
            self.class_weight,
            classes=self.classes_[present],
            y=self.classes_[labels[w > 0]],
            sample_weight=w[w > 0],
        )
        return check_weights(w * factors[labels], len(w))


@estimator
class LSSVC(FixedLSSVM, Classifier):
    """An LS-SVM classifier for given hyper-parameters. Its options are those of `LSSVR`, and:

    Parameters
    ----------
    class_weight : "balanced", dict or None
        Factors on the rows' weights, as in scikit-learn.
    """

    class_weight: ClassWeight = None


@estimator
class WolfClassifier(WolfLSSVM, Classifier):
    """An LS-SVM classifier that tunes itself. Its options are those of `WolfRegressor`, and:

    Parameters
    ----------
    scoring : "squared_hinge", "accuracy", "balanced_accuracy", "f1_macro", "roc_auc", or function
        `cv_error_` is the squared hinge loss, or 1 less the score. A function gets ±1 targets and
        decision values.
    class_weight : "balanced", dict or None
        Factors on the rows' weights, in tuning too.
    """

    scoring: ScoringOption = "squared_hinge"
    class_weight: ClassWeight = None

    _scores = CLASS_SCORES
    _fixed = LSSVC
