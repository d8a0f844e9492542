"""What the feature selectors share, and the LASSO selector of the GSL pipeline."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import Lasso
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from jaxwolf.fitting.checks import encode_classes
from jaxwolf.options import check_between


class Selector(SelectorMixin, BaseEstimator):
    """One that learns `support_` from the targets."""

    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class LassoSelector(Selector):
    """Keeps the features that a LASSO on ±1 class targets uses, for any class.

    An `alpha` so large that it uses none keeps the feature that would enter first. Standardise
    the features before it.

    Parameters
    ----------
    alpha : float, default=0.05
        The weight of the L1 penalty. Larger values keep fewer features.

    Attributes
    ----------
    support_ : array of shape (features,)
        Whether each feature is kept.

    Examples
    --------
    >>> LassoSelector().fit([[-1, 0], [-1, 0], [1, 0], [1, 0]], [0, 0, 1, 1]).get_support()
    array([ True, False])
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose among the columns of X (rows, features), for the classes y (rows,)."""
        check_between("alpha", self.alpha)
        X, y = validate_data(self, X, y, dtype=np.float64)
        Y = encode_classes(y)[2]
        coef = Lasso(self.alpha, max_iter=20_000, tol=1e-3).fit(X, Y).coef_
        self.support_ = np.atleast_2d(coef).any(axis=0)
        if not self.support_.any():
            self.support_[np.abs((Y - Y.mean(axis=0)).T @ X).max(axis=0).argmax()] = True
        return self
