"""Least-squares support vector classification: ±1 targets for all classes on one factorisation."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from jaxwolf.estimators.base import LSSVM, FixedLSSVM, estimator
from jaxwolf.estimators.reference import FITTED, TUNED, documented
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.fitting.checks import ScoringOption, check_weights, encode_classes
from jaxwolf.fitting.prepare import Examples
from jaxwolf.lssvm.scores import CLASS_SCORES

type ClassWeight = str | Mapping[Hashable, float] | None


class Classifier(ClassifierMixin, LSSVM):
    class_weight: ClassWeight

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The fitted values (rows, classes). For two classes: (rows,), positive for the second."""
        values = self._predictor.values(self._checked(X))
        return values[:, 0] if values.shape[1] == 1 else values

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each row of X (rows, columns), as an array (rows,)."""
        chosen = self._predictor.class_numbers(self._checked(X))
        return self.classes_[chosen]

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """The logarithm of `predict_proba`: (rows, classes)."""
        return self._predictor.log_probabilities(self._checked(X))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's probability (rows, classes), calibrated on held-out rows."""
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


@documented(FITTED)
@estimator
class LSSVC(FixedLSSVM, Classifier):
    """An LS-SVM classifier for given hyper-parameters.

    Parameters
    ----------

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)

    Examples
    --------
    >>> X = np.linspace(0, 9, 40)[:, None]
    >>> model = LSSVC().fit(X, np.where(X[:, 0] > 5, "high", "low"))
    >>> model.predict([[1], [8]]).tolist()
    ['low', 'high']
    """

    class_weight: ClassWeight = None


@documented(FITTED, TUNED)
@estimator
class WolfClassifier(WolfLSSVM, Classifier):
    """An LS-SVM classifier that tunes itself by cross-validation.

    Parameters
    ----------
    scoring : {"squared_hinge", "accuracy", "balanced_accuracy", "f1_macro", "roc_auc"} or callable
        Tuning minimises the squared hinge loss, or 1 less the score. A function is a JAX function
        of ±1 targets and decision values.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)

    Examples
    --------
    >>> X = np.linspace(0, 9, 40)[:, None]
    >>> model = WolfClassifier().fit(X, np.where(X[:, 0] > 5, "high", "low"))
    >>> model.predict([[1], [8]]).tolist()
    ['low', 'high']
    """

    scoring: ScoringOption = "squared_hinge"
    class_weight: ClassWeight = None

    _scores = CLASS_SCORES
    _fixed = LSSVC
