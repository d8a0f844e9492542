"""The models that the command line sets beside the tuned one."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.multioutput import MultiOutputRegressor

from jaxwolf.estimators.classifiers import LSSVC
from jaxwolf.estimators.regressors import LSSVR
from jaxwolf.io.encoding import Encoding

RIVALS = ("untuned", "boosting", "forest", "svm", "linear")


class Encode(TransformerMixin, BaseEstimator):
    """The first step of a pipeline, which gives a rival the features that jaxwolf makes."""

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.encoding_ = Encoding.learn(X, date_trends=True)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.encoding_.encode(X)


def rival(name: str, y: np.ndarray, has_classes: bool) -> BaseEstimator:
    """scikit-learn's own models, with their defaults where nothing else is said."""
    from sklearn import compose, ensemble, linear_model, svm  # slow to import, and seldom needed
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model: BaseEstimator
    match name, has_classes:
        case "untuned", _:
            return LSSVC() if has_classes else LSSVR()
        case "forest", True:
            return ensemble.RandomForestClassifier()
        case "forest", False:
            return ensemble.RandomForestRegressor()
        case "linear", True:
            return make_pipeline(StandardScaler(), linear_model.LogisticRegression(max_iter=1000))
        case "linear", False:
            return make_pipeline(StandardScaler(), linear_model.RidgeCV())
        case "svm", True:
            return make_pipeline(StandardScaler(), svm.SVC())
        case "svm", False:  # its epsilon is meant for a standardised target
            scaled = compose.TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler())
            model = make_pipeline(StandardScaler(), scaled)
        case _:
            leaf = int(np.clip(len(y) // 40, 2, 20))  # small enough for a small table
            options = {"min_samples_leaf": leaf, "early_stopping": False, "random_state": 0}
            if has_classes:
                return ensemble.HistGradientBoostingClassifier(**options)
            model = ensemble.HistGradientBoostingRegressor(**options)
    return MultiOutputRegressor(model) if y.ndim > 1 and y.shape[1] > 1 else model
