"""Least-squares support vector regression, with given or with tuned hyper-parameters."""

import warnings
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from jaxwolf.estimators.base import LSSVM, FixedLSSVM, estimator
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
        """(rows,), or (rows, targets) if `y` had columns.

        With `return_std`, also the standard deviation of a new observation at each row.
        """
        rows = self._checked(X)
        if not return_std:
            return self._shaped(self._predictor.means(rows))
        means, deviations = self._predictor.means_and_deviations(rows)
        return self._shaped(means), self._shaped(deviations)

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> np.ndarray:
        """Conformal bounds that hold `coverage` of new rows: (rows, 2), or (rows, targets, 2).

        They are wider far from the training rows, and where the errors are larger.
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


@estimator
class LSSVR(FixedLSSVM, Regressor):
    """An LS-SVM regression with a true bias, for given hyper-parameters.

    Parameters
    ----------
    C : float
        The weight of the squared errors. Larger values fit more closely.
    sigma : float, array (features,) or None
        The kernel's width in scaled units: RBF is exp(-|x - z|² / (2 sigma²)). None takes the
        rows' root mean squared distance from their mean, or 1 for "linear" and "poly". A dict
        gives widths by the names in `encoded_names_`.
    metric : array (features, features) or None
        A linear map of the scaled features, such as a tuned model's `metric_`.
    kernel, kernel_params, scale, robust, solver, n_centers, device, dtype, memory, verbose
        As for `WolfRegressor`, without `kernel="auto"`.
    cv, random_state
        The folds that calibrate `predict_interval`.

    Examples
    --------
    >>> model = LSSVR(C=1e4, sigma=2.0).fit([[0], [1], [2], [3]], [0, 1, 4, 9])
    >>> model.predict([[2]]).round(1)
    array([4.])
    """

    robust: bool = False


@estimator
class WolfRegressor(WolfLSSVM, Regressor):
    """An LS-SVM regression that tunes itself by cross-validation.

    Parameters
    ----------
    kernel : name or function
        "auto" races "rbf", "matern52", "matern32", "laplace" and "manhattan". There are also
        "linear", "poly" and "sigmoid". A function is JAX's, of two rows that are divided by sigma.
    kernel_params : dict
        Fixed values of the kernel's own parameters, such as "degree" and "coef0".
    bandwidth : "auto", "shared", "per_feature" or "full"
        "full" learns a linear map of the features. "auto" keeps one width per feature, or with
        `kernel="auto"` a map, if that gains more than noise would.
    scale : "auto", "standard", "bounded", "minmax", "log" or None
        "bounded" standardises, and holds gross cells and new rows near the training range. "log"
        evens out skewed columns. "auto" is "bounded", or with `kernel="auto"` a race of the two.
    robust : bool
        Discount rows whose target is an outlier, in tuning and in the fit.
    cv : int, "loo", scikit-learn splitter, or list of (train, test) indices
    scoring : "rmse", "mse", "mae", "mape", "r2", or function
        A JAX function of (y_true, y_pred) to minimise. It may also ask for `sample_weight`, `C`
        and `sigma` by name.
    optimizer : name or `Optimizer`
    n_wolves, n_iter : int
        The size of the pack, and the most generations.
    max_evals : int
        A budget for all stages together, in place of `n_iter`.
    patience, tol
        The hunt stops after `patience` generations that gain less than `tol` times the error of
        predicting the mean. None turns that off.
    time_limit : float
        Seconds after which tuning stops with the best model so far.
    bounds : dict
        (low, high) for "C", "sigma" or a parameter of the kernel. They are never widened.
    widen : bool
        Whether the default bounds widen when the best point lies on their edge.
    polish : True, "lbfgs", "nelder-mead" or False
        The local search after the hunt. Without it, "auto" means an RBF with one width.
    tune_size : "auto", int, share of the rows, or None for all
    random_state : int, RandomState or None
    solver : "auto", "exact", "local" or "nystrom"
    n_centers : int
        Use Nyström's approximation with this many centres, alone or as the trend of "local".
    device : None, "cpu", "gpu", "gpu:1", "all", or JAX devices
    dtype : "float64" or "float32"
    memory : bytes, or a size such as "2GB"
    verbose : bool or None
        Progress bars. None shows them on a terminal for stages that take long.

    Attributes
    ----------
    C_, sigma_, kernel_, kernel_params_, scale_, params_
        What was chosen. `sigma_` is in scaled units.
    metric_ : array (features, features) or None
        The learned linear map, which is the last step of `scaling_`.
    encoded_names_ : list of str
        The features that the columns became.
    cv_error_ : float
        Its score under `cv` (1 - R² for "r2"). A tuning score, not an estimate of test error.
    history_, hunt_
        The best error after each generation, and the hunt's whole `Result`, in log10 coordinates.
    bounds_, on_edge_, n_evals_, n_failed_
    solver_ : "exact", "local" or "nystrom"
    support_vectors_, dual_coef_, intercept_
        f(x) = k(scaling_(x), support_vectors_) @ dual_coef_ + intercept_
    trend_, cells_
        What a local model has in place of those three.
    outliers_
        The training rows that were left out, because their target was gross.
    feature_importances_
    """

    scoring: ScoringOption = "rmse"
    robust: bool = False

    _scores = REGRESSION_SCORES
    _fixed = LSSVR
