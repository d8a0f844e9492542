"""Least-squares SVMs that tune themselves with grey wolf optimisers, on JAX."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `jaxwolf --help` does not wait for JAX and scikit-learn.
_HOMES = {
    "LSSVC": "estimators.classifiers",
    "LSSVR": "estimators.regressors",
    "Optimizer": "optimize.base",
    "Result": "optimize.base",
    "Study": "studies.results",
    "WolfClassifier": "estimators.classifiers",
    "WolfForecaster": "forecasting.forecaster",
    "WolfRegressor": "estimators.regressors",
    "WolfSearchCV": "search.wolf_search",
    "cv_error": "estimators.fitness",
    "cv_objective": "estimators.fitness",
    "gwo": "optimize.wolves",
    "load": "io.model_file",
    "minimize": "optimize.api",
    "save": "io.model_file",
    "study": "studies.runner",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jaxwolf' has no attribute {name!r}")
    return getattr(import_module(f"jaxwolf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
