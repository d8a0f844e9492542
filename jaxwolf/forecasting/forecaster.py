"""Forecasts many steps ahead with one LS-SVM, whose window length the pack tunes too."""

import hashlib
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from jaxwolf import devices
from jaxwolf.estimators import planning, validation
from jaxwolf.estimators.base import estimator
from jaxwolf.estimators.regressors import LSSVR
from jaxwolf.forecasting.backtest import Backtest, first_tested_step, seasonal_naive
from jaxwolf.forecasting.series import History, read_history
from jaxwolf.forecasting.task import Task, plan_task
from jaxwolf.forecasting.windows import following
from jaxwolf.lssvm.kernels import RADIAL, find_kernel
from jaxwolf.optimize.catalogue import find_optimizer
from jaxwolf.options import check_between, check_choice
from jaxwolf.progress import Monitor
from jaxwolf.sharding import shared_budget
from jaxwolf.tuning.window import WindowTuner, window_at

RELATIVE_ADVANTAGE = 0.03  # of the error: relative units follow growth, and adapt the intervals
TRAINING_SHARE = 0.8
SHARED_WITH_LSSVR = ("kernel", "solver", "n_centers", "device", "memory", "verbose")


@estimator
class WolfForecaster(BaseEstimator):
    """Predicts the next `horizon` values of a series from its last `window` values.

    Parameters
    ----------
    horizon : int
    window : "auto", int, or (shortest, longest)
        "auto" tunes it up to seven seasons or two horizons, as far as the series allows.
    season : "auto" or int
        Steps in a season. "auto" reads it from the timestamps, or else from the autocorrelation.
    calendar : bool
        Whether timestamps give the time of day, week and year as inputs.
    kernel : "rbf", "matern52", "matern32", "laplace" or "manhattan"
    cv : int
        The number of forward-chained validation blocks.
    optimizer, n_wolves, n_iter, patience, tune_size, random_state
    solver, n_centers, device, memory, verbose
        As for `WolfRegressor`.

    Attributes
    ----------
    window_, season_, C_, sigma_
    cv_error_ : float
        The forward-chained RMSE, averaged over the steps. A tuning score, not a test error.
    history_, n_evals_
        The best error after each generation of the chosen hunt, and all the evaluations made.
    n_missing_ : int
        Steps of the training series that had no row or no value.
    model_ : LSSVR
        The regression from windows to changes.
    """

    horizon: int
    window: Any = "auto"
    season: int | str = "auto"
    calendar: bool = True
    kernel: str = "matern52"
    cv: int = 3
    optimizer: Any = "igwo"
    n_wolves: int = 8
    n_iter: int = 6
    patience: int | None = 3
    tune_size: int | float | str | None = "auto"
    random_state: Any = 0
    solver: str = "auto"
    n_centers: int | None = None
    device: Any = None
    memory: float | str | None = None
    verbose: bool | None = None

    def fit(self, y: Any, X: Any = None) -> Self:
        """Fit to an array or a pandas Series. `X` holds other series at the same steps."""
        return self._fit(read_history(y, X))

    def predict(self, y: Any = None, X: Any = None) -> Any:
        """The steps after the training series, or after `y`: (horizon,), dated if the series is."""
        history = self._recent(y, X)
        values = self._forecasts(history, np.array([len(history) - 1]))[0]
        if not history.timeline:
            return values
        return pd.Series(values, history.timeline.stamps(0, len(values)), name=history.name)

    def predict_interval(self, y: Any = None, X: Any = None, coverage: float = 0.9) -> Any:
        """Bounds for each step of `predict`: (horizon, 2), or dated columns lower and upper."""
        history = self._recent(y, X)
        bounds = self._bounds(history, np.array([len(history) - 1]), coverage)[0]
        if not history.timeline:
            return bounds
        return pd.DataFrame(bounds, history.timeline.stamps(0, len(bounds)), ["lower", "upper"])

    def backtest(
        self, y: Any, X: Any = None, *, start: Any = TRAINING_SHARE, coverage: float = 0.9
    ) -> Backtest:
        """Forecast from every step since `start`: a row number, a share of the rows or a timestamp.

        The model tested has seen only the rows before `start`. It is this one if it was fitted on
        exactly those, and otherwise a copy that is fitted here.
        """
        check_between("coverage", coverage, 0, 1)
        history = read_history(y, X)
        first = first_tested_step(start, y, history)
        past, model = history.head(max(1, first)), self
        if getattr(self, "fingerprint_", None) != _fingerprint(past):
            model = clone(self)._fit(past)
        horizon = model.horizon_
        origins = np.arange(first - 1, len(history) - horizon)
        origins = origins[~np.isnan(history.y[origins])]
        if not len(origins):
            raise ValueError(
                f"A back-test needs {horizon} steps after start, and y has {len(history) - first}."
            )

        def table(values: np.ndarray) -> pd.DataFrame:
            steps = pd.RangeIndex(1, horizon + 1, name="step")
            return pd.DataFrame(values, history.index[origins].rename("origin"), steps)

        bounds = model._bounds(history, origins, coverage)
        forecasts = {"jaxwolf": table(bounds.mean(axis=-1))}
        for name, season in {"naive": 1, "seasonal naive": model.season_}.items():
            forecasts[name] = table(seasonal_naive(history.y, origins, horizon, season))
        truth = table(following(history.y, origins, horizon))
        return Backtest(model, truth, forecasts, table(bounds[..., 0]), table(bounds[..., 1]))

    def _fit(self, history: History) -> Self:
        check_choice("kernel", self.kernel, RADIAL)
        task = plan_task(history, self.horizon, self.window, self.season, self.calendar, self.cv)
        seed = validation.draw_seed(self.random_state)
        with devices.computing(self.device):
            task, z, record = self._tune(task, seed)
        sigma, inside = task.windows.columns().widths(z)
        task = replace(task, windows=replace(task.windows, length=int(window_at(z))))
        options = {name: getattr(self, name) for name in SHARED_WITH_LSSVR}
        model = LSSVR(
            C=10 ** z[0], sigma=sigma[inside], cv=task.splits, random_state=seed, **options
        )
        rows, targets = task.examples(task.origins)
        self.model_ = model.fit(rows.X, targets)
        self.cv_error_, self.history_, self.n_evals_ = record
        self.windows_, self.window_, self.season_ = task.windows, task.windows.length, task.season
        self.C_, self.sigma_, self.horizon_ = model.C_, model.sigma_, task.horizon
        self.n_missing_ = int(np.isnan(history.y).sum())
        self.series_, self.fingerprint_ = history, _fingerprint(history)
        return self

    def _tune(self, task: Task, seed: int) -> tuple[Task, np.ndarray, tuple[Any, ...]]:
        """Race plain against relative units, then hunt again with the winner's widths."""
        budget, n_rows = shared_budget(self.memory, self.device), len(task.origins)
        columns = task.windows.columns()
        shape = n_rows, len(columns.age)
        n_centres = planning.plan_centres(self.solver, self.n_centers, shape, True, budget)
        size = planning.tuning_rows(self.tune_size, n_rows, budget)
        hunt = {name: getattr(self, name) for name in ("n_wolves", "n_iter", "patience")}
        hunt |= {"optimizer": find_optimizer(self.optimizer), "tol": 1e-3}
        kernel, monitor = find_kernel(self.kernel, None, shape[1]), Monitor(None, self.verbose)
        tuner = WindowTuner(columns, kernel, task.lengths, hunt, seed, budget, monitor)

        tasks = [replace(task, windows=replace(task.windows, relative=r)) for r in (False, True)]
        tables = [each.table(size, seed) for each in tasks]
        results = [tuner.tune(table) for table in tables]
        winner = int(results[1][0].merit < results[0][0].merit + RELATIVE_ADVANTAGE)
        task, (best, first_hunt) = tasks[winner], results[winner]
        if task.lengths[0] < task.lengths[1]:
            best = tuner.tune(tables[winner], best)[0]
        z, larger = best.z, planning.correction_rows(n_rows, n_centres, budget)
        if self.tune_size == "auto" and larger > 1.5 * size:
            z = tuner.correct(task.table(larger, seed), best)
        unit = task.windows.volatility
        return task, z, (best.error * unit, np.exp(first_hunt.history) * unit, tuner.n_evals)

    def _recent(self, y: Any, X: Any) -> History:
        """The series to continue, checked against the one that was fitted."""
        check_is_fitted(self)
        fitted = history = self.series_
        if isinstance(y, float):
            raise ValueError(f"y must be a series; got {y}. Give coverage by name: coverage={y}.")
        if y is not None:
            step = fitted.timeline.step if fitted.timeline else None
            history = read_history(y, X, step).like(fitted)
        elif X is not None:
            raise ValueError("X holds the inputs' past, beside y's. Give both, or neither.")
        if self.windows_.cycles and not history.timeline:
            raise ValueError("This model uses the calendar, so y must be a Series with timestamps.")
        if len(history) < self.window_:
            raise ValueError(f"y needs at least {self.window_} values; got {len(history)}.")
        if np.isnan(history.y[-self.window_ :]).all():
            raise ValueError(f"The last {self.window_} values of y, a whole window, are missing.")
        if stale := np.argmax(~np.isnan(history.y[::-1])):
            warnings.warn(
                f"The last {stale} values of y are missing, and were taken to equal the one "
                "before. The intervals do not allow for that.",
                stacklevel=3,
            )
        return history

    def _forecasts(self, history: History, origins: np.ndarray) -> np.ndarray:
        rows = self.windows_.rows(history, origins)
        return rows.anchor + rows.unit * self.model_.predict(rows.X)

    def _bounds(self, history: History, origins: np.ndarray, coverage: float) -> np.ndarray:
        X, anchor, unit = self.windows_.rows(history, origins)
        return anchor[..., None] + unit[..., None] * self.model_.predict_interval(X, coverage)


def _fingerprint(history: History) -> str:
    observed = history.values[~np.isnan(history.y)]
    return hashlib.sha256(np.nan_to_num(observed).tobytes()).hexdigest()
