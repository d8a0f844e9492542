"""Forecasts many steps ahead with one LS-SVM, whose window length the pack tunes too."""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from jaxwolf.estimators.base import OnDevice, estimator
from jaxwolf.estimators.regressors import LSSVR
from jaxwolf.fitting.checks import SeedOption, draw_seed
from jaxwolf.fitting.plan import Shape, TuneSize, plan_solver, tuning_size
from jaxwolf.forecasting.backtest import Backtest, first_tested_step, seasonal_naive
from jaxwolf.forecasting.series import History, read_history
from jaxwolf.forecasting.task import Task, WindowOption, plan_task
from jaxwolf.forecasting.tuning import UNITS, tune_windows
from jaxwolf.forecasting.windows import Windows, following, window_at
from jaxwolf.lssvm.kernels import KERNELS, RADIAL
from jaxwolf.optimize.base import Optimizer
from jaxwolf.optimize.catalogue import find_optimizer
from jaxwolf.options import check_between, check_choice
from jaxwolf.runtime.devices import DeviceOption, computing
from jaxwolf.runtime.machine import find_machine
from jaxwolf.runtime.progress import Monitor
from jaxwolf.tuning.state import Settings, Tuning

TRAINING_SHARE = 0.8
SHARED_WITH_LSSVR = ("kernel", "solver", "n_centers", "device", "memory", "verbose")


@estimator
class WolfForecaster(OnDevice):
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
    window: WindowOption = "auto"
    season: int | str = "auto"
    calendar: bool = True
    kernel: str = "matern52"
    cv: int = 3
    optimizer: str | Optimizer = "igwo"
    n_wolves: int = 8
    n_iter: int = 6
    patience: int | None = 3
    tune_size: TuneSize = "auto"
    random_state: SeedOption = 0
    solver: str = "auto"
    n_centers: int | None = None
    device: DeviceOption = None
    memory: float | str | None = None
    verbose: bool | None = None

    def fit(self, y: ArrayLike, X: ArrayLike | None = None) -> Self:
        """Fit to an array or a pandas Series. `X` holds other series at the same steps."""
        return self._fit(read_history(y, X))

    def predict(
        self, y: ArrayLike | None = None, X: ArrayLike | None = None
    ) -> np.ndarray | pd.Series:
        """The steps after the training series, or after `y`: (horizon,), dated if the series is."""
        history = self._recent(y, X)
        values = self._forecasts(history, np.array([len(history) - 1]))[0]
        if not history.timeline:
            return values
        return pd.Series(values, history.timeline.stamps(0, len(values)), name=history.name)

    def predict_interval(
        self, y: ArrayLike | None = None, X: ArrayLike | None = None, coverage: float = 0.9
    ) -> np.ndarray | pd.DataFrame:
        """Bounds for each step of `predict`: (horizon, 2), or dated columns lower and upper."""
        history = self._recent(y, X)
        bounds = self._bounds(history, np.array([len(history) - 1]), coverage)[0]
        if not history.timeline:
            return bounds
        return pd.DataFrame(bounds, history.timeline.stamps(0, len(bounds)), ["lower", "upper"])

    def backtest(
        self,
        y: ArrayLike,
        X: ArrayLike | None = None,
        *,
        start: float | str | pd.Timestamp = TRAINING_SHARE,
        coverage: float = 0.9,
    ) -> Backtest:
        """Forecast from every step since `start`: a row number, a share of the rows or a timestamp.

        The model tested has seen only the rows before `start`. It is this one if it was fitted on
        exactly those, and otherwise a copy that is fitted here.
        """
        check_between("coverage", coverage, 0, 1)
        history = read_history(y, X)
        first = first_tested_step(start, y, history)
        past = history.head(max(1, first))
        has_seen_past = hasattr(self, "series_") and _are_alike(self.series_, past)
        model = self if has_seen_past else clone(self)._fit(past)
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
        forecasts = {"jaxwolf": table(model._forecasts(history, origins))}
        for name, season in {"naive": 1, "seasonal naive": model.season_}.items():
            forecasts[name] = table(seasonal_naive(history.y, origins, horizon, season))
        truth = table(following(history.y, origins, horizon))
        return Backtest(model, truth, forecasts, table(bounds[..., 0]), table(bounds[..., 1]))

    def _fit(self, history: History) -> Self:
        check_choice("kernel", self.kernel, RADIAL)
        task = plan_task(history, self.horizon, self.window, self.season, self.calendar, self.cv)
        seed = draw_seed(self.random_state)
        with computing(self.device):
            tuning = self._tune(task, seed)
        best = tuning.best
        sigma = np.asarray(task.windows.columns().sigma(best.point))
        length = int(window_at(best.point))
        windows = replace(task.windows, length=length, relative=UNITS[str(best.scaling)])
        rows, targets = replace(task, windows=windows).examples(task.origins)
        model = LSSVR(
            C=float(10**best.point.log_C),
            sigma=sigma[np.isfinite(sigma)],
            scale="standard",
            cv=task.splits,
            random_state=seed,
            **{name: getattr(self, name) for name in SHARED_WITH_LSSVR},
        ).fit(rows.X, targets)
        # Neighbouring windows share most of their values, so they count as fewer rows.
        model._model.calibration.optimism = tuning.optimism(independent_share=0.5)
        self._keep(model, windows, history, task.season)
        self.cv_error_ = best.error * windows.volatility
        self.history_ = best.hunts[0].history * windows.volatility
        self.n_evals_ = tuning.n_evals
        return self

    def _tune(self, task: Task, seed: int) -> Tuning:
        machine = find_machine(self.device, self.memory, monitor=Monitor(verbose=self.verbose))
        n_rows = len(task.origins)
        shape = Shape(n_rows, len(task.windows.columns().age), task.horizon)
        # A solve that cannot fit in memory is refused before the tuning, not after it.
        plan_solver(self.solver, self.n_centers, shape, True, seed, machine)
        size = tuning_size(self.tune_size, n_rows, machine)
        optimizer = find_optimizer(self.optimizer)
        settings = Settings(optimizer, self.n_wolves, self.n_iter, self.patience)
        with machine.monitor:
            return tune_windows(task, size, KERNELS[self.kernel], settings, seed, machine)

    def _keep(self, model: LSSVR, windows: Windows, history: History, season: int) -> None:
        self.model_ = model
        self.windows_ = windows
        self.series_ = history
        self.season_ = season
        self.window_ = windows.length
        self.horizon_ = model._model.n_targets
        self.C_ = model.C_
        self.sigma_ = model.sigma_
        self.n_missing_ = int(np.isnan(history.y).sum())

    def _recent(self, y: ArrayLike | None, X: ArrayLike | None) -> History:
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


def _are_alike(first: History, second: History) -> bool:
    one, other = (each.values[~np.isnan(each.y)] for each in (first, second))
    return np.array_equal(one, other, equal_nan=True)
