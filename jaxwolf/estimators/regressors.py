"""Least-squares support vector regression, with given or with tuned hyper-parameters."""

import warnings
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from jaxwolf.estimators.base import LSSVM, FixedLSSVM, estimator
from jaxwolf.estimators.reference import FITTED, TUNED, documented
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.fitting.checks import ScoringOption, check_targets, check_weights
from jaxwolf.fitting.gross import describe_gross, gross_targets
from jaxwolf.fitting.prepare import Examples
from jaxwolf.lssvm.scores import REGRESSION_SCORES


class Regressor(MultiOutputMixin, RegressorMixin, LSSVM):
    robust: bool
    _trusts_targets = False  # set by a caller that has dealt with gross values

    @property
    def outliers_(self) -> np.ndarray:
        """The training rows that were left out, because their target was gross."""
        check_is_fitted(self)
        return np.empty(0, np.intp) if self._model.outliers is None else self._model.outliers

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> np.ndarray: ...

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[np.ndarray, np.ndarray]: ...

    def predict(
        self, X: ArrayLike, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the targets.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
        return_std : bool, default=False
            Whether to give the standard deviation of a new observation too.

        Returns
        -------
        mean : ndarray of shape (rows,), or (rows, targets) if `y` had columns
        deviation : ndarray of the same shape
            Only with `return_std`.
        """
        rows = self._checked(X)
        if not return_std:
            return self._shaped(self._predictor.means(rows))
        means, deviations = self._predictor.means_and_deviations(rows)
        return self._shaped(means), self._shaped(deviations)

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> np.ndarray:
        """Conformal bounds, which are wider far from the data and where the errors are larger.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
        coverage : float, default=0.9
            The share of new rows that the bounds should hold.

        Returns
        -------
        ndarray of shape (rows, 2), or (rows, targets, 2)
        """
        return self._shaped(self._predictor.bounds(self._checked(X), coverage))

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] if self._model.is_flat else values

    def _examples(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> Examples:
        rows, targets = self._validated(X, y, reset, multi_output=True, y_numeric=True)
        w = check_weights(sample_weight, len(rows))
        Y = check_targets(targets)
        if self.robust or self._trusts_targets or not len(outliers := gross_targets(rows, Y, w)):
            return Examples(rows, targets, Y, w)
        if reset:
            warnings.warn(f"{describe_gross(Y[outliers])}. See outliers_.", stacklevel=4)
        w = w.copy()
        w[outliers] = 0
        # A value such as 1e300 would do harm even at weight 0.
        Y = np.where(w[:, None] > 0, Y, Y[w.argmax()])
        return Examples(rows, targets, Y, w, outliers=outliers)

    def _is_robust(self) -> bool:
        return self.robust


@documented(FITTED)
@estimator
class LSSVR(FixedLSSVM, Regressor):
    """An LS-SVM regression with a true bias, for given hyper-parameters.

    Parameters
    ----------

    Attributes
    ----------
    outliers_ : ndarray of shape (outliers,)
        The training rows that were left out, because their target was gross.

    Examples
    --------
    >>> model = LSSVR(C=1e4, sigma=2.0).fit([[0], [1], [2], [3]], [0, 1, 4, 9])
    >>> model.predict([[2]]).round(1)
    array([4.])
    """

    robust: bool = False


@documented(FITTED, TUNED)
@estimator
class WolfRegressor(WolfLSSVM, Regressor):
    """An LS-SVM regression that tunes itself by cross-validation.

    Parameters
    ----------
    scoring : {"rmse", "mse", "mae", "mape", "r2"} or callable
        What tuning minimises; for "r2" that is 1 - R². A function is a JAX function of (y_true,
        y_pred). It may also ask for `sample_weight`, `C` and `sigma` by name.

    Attributes
    ----------
    outliers_ : ndarray of shape (outliers,)
        The training rows that were left out, because their target was gross.

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)[:, None]
    >>> model = WolfRegressor().fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    scoring: ScoringOption = "rmse"
    robust: bool = False

    _scores = REGRESSION_SCORES
    _fixed = LSSVR
