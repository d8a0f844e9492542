"""A table with repeated splits, as a problem of a study."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import jax
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit
from sklearn.utils import check_array, check_consistent_length

from jaxwolf.estimators.repeated import fit_splits, take_rows
from jaxwolf.estimators.tables import needs_encoding
from jaxwolf.fitting.checks import check_targets, encode_classes
from jaxwolf.fitting.copies import find_copies, with_copies_together
from jaxwolf.io.encoding import Encoding
from jaxwolf.optimize.engine.driver import diversity
from jaxwolf.options import check_between, check_choice
from jaxwolf.report.metrics import ERRORS, METRICS, measure
from jaxwolf.studies.run import Resources, Run, Settings, plain_values

_diversities = jax.jit(jax.vmap(diversity, (0, None, 0)))


@dataclass(frozen=True)
class Tuning:
    """Fitting a table on repeated random splits, scored on the held-out rows.

    Each seed fixes a split, and the folds within it.

    Parameters
    ----------
    estimator : estimator
        The model that the study's optimisers tune. It also says whether `y` holds classes.
    X : array or DataFrame of shape (rows, features)
    y : array of shape (rows,)
    groups : array of shape (rows,), optional
        Each group stays on one side of every split. Otherwise classes are stratified.
    test_size : float, default=0.2
    metric : str, optional
        The held-out score that the study compares: "rmse" (the default), "mae", "mape" or "r2";
        for classes "accuracy" (the default) or "f1_macro".
    target : float, optional
        The cross-validated error that counts as solving the problem.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> train, test = Tuning(Ridge(), np.eye(10), np.arange(10)).split(seed=0)
    >>> len(train), len(test)
    (8, 2)
    """

    estimator: BaseEstimator
    X: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    groups: ArrayLike | None = None
    test_size: float = 0.2
    metric: str | None = None
    target: float | None = None

    paired = True
    floor = optimum = None
    history_rises = False
    n_dims = 2

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, BaseEstimator):
            raise ValueError(f"A tuning problem needs an estimator; got {self.estimator!r}.")
        check_consistent_length(self.X, self.y, self.groups)
        check_between("test_size", self.test_size, 0, 1)
        check_choice("metric", self.metric, [None, *METRICS[self._task]])

    @property
    def _task(self) -> str:
        return "classification" if is_classifier(self.estimator) else "regression"

    @property
    def measure(self) -> str:
        return f"test_{self.metric or next(iter(METRICS[self._task]))}"

    @property
    def maximize(self) -> bool:
        return self.measure.removeprefix("test_") not in ERRORS

    def identity(self) -> object:
        tables = [pd.DataFrame(each) for each in (self.X, self.y, self.groups)]
        data = [pd.util.hash_pandas_object(t, index=False).to_numpy() for t in tables if t.size]
        return data, self.test_size, self.measure

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """This seed's training rows and test rows."""
        kind = StratifiedShuffleSplit if is_classifier(self.estimator) else ShuffleSplit
        kind = kind if self.groups is None else GroupShuffleSplit
        splitter = kind(1, test_size=self.test_size, random_state=seed)
        split = next(splitter.split(self.X, self.y, self.groups))
        return split if self._originals is None else with_copies_together(split, self._originals)

    @cached_property
    def _originals(self) -> np.ndarray | None:
        if self.groups is not None:
            return None
        # A pipeline may take tables that jaxwolf cannot read.
        with suppress(TypeError, ValueError):
            Y = check_targets(self.y) if self._task == "regression" else encode_classes(self.y)[2]
            X = self.X
            if needs_encoding(X):  # only to compare rows: each fit learns its own
                X = Encoding.learn(pd.DataFrame(X), date_trends=True).encode(pd.DataFrame(X))
            return find_copies(check_array(X), Y)
        return None

    def configured(self, settings: Settings) -> BaseEstimator:
        """The estimator, with a study's optimiser and budget."""
        own = self.estimator.get_params()
        given = {name: value for name, value in settings._asdict().items() if name in own}
        return clone(self.estimator).set_params(**given)

    def run(self, seeds: Sequence[int], model: BaseEstimator, resources: Resources) -> list[Run]:
        if resources.device is not None and "device" in model.get_params():
            model = clone(model).set_params(device=resources.device)
        trains, tests = zip(*map(self.split, seeds), strict=True)
        fitted = fit_splits(model, self.X, self.y, trains, seeds, self.groups, resources.n_jobs)
        return [self._tested(each, rows) for each, rows in zip(fitted, tests, strict=True)]

    def _tested(self, model: BaseEstimator, rows: np.ndarray) -> Run:
        predicted = model.predict(take_rows(self.X, rows))
        scores = measure(self._task, take_rows(self.y, rows), predicted)
        details = {f"test_{name}": score for name, score in scores.items()}
        empty = np.empty(0)
        run = Run(details[self.measure], None, 0, empty, empty, empty, details)
        if hasattr(model, "hunt_"):
            details["cv_error"] = float(model.cv_error_)
            return _with_hunt(run, model)
        if hasattr(model, "history_") and hasattr(model, "best_score_"):
            details["cv_error"] = -float(model.best_score_)  # a search's scores rise
            return _with_search(run, model)
        return run


def _with_hunt(run: Run, model: BaseEstimator) -> Run:
    positions = model.hunt_.positions
    is_live = ~np.isnan(positions[..., 0])
    # The box is not kept for every coordinate, and the points that were visited stand in for it.
    span = np.ptp(positions[is_live], axis=0)
    spreads = _diversities(np.nan_to_num(positions), span, is_live)
    return run._replace(
        x=plain_values({"kernel": model.kernel_, "scale": model.scale_, **model.params_}),
        n_evals=int(model.n_evals_),
        spent=is_live.sum(axis=1).cumsum(),
        history=np.asarray(model.history_, float),
        diversity=np.asarray(spreads, float),
    )


def _with_search(run: Run, search: BaseEstimator) -> Run:
    n_scored = np.bincount(search.cv_results_["generation"], minlength=len(search.history_))
    has_new = n_scored > 0  # no candidate is scored twice
    return run._replace(
        x=plain_values(search.best_params_),
        n_evals=int(search.n_evals_),
        spent=n_scored.cumsum()[has_new],
        history=-np.asarray(search.history_, float)[has_new],
        diversity=np.full(has_new.sum(), np.nan),
    )
