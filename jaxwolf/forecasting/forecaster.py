"""`WolfForecaster`: options in, dated forecasts out."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import NamedTuple, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from jaxwolf.estimators.base import OnDevice, estimator
from jaxwolf.estimators.regressors import WolfRegressor
from jaxwolf.fitting.checks import SeedOption, draw_seed
from jaxwolf.fitting.plan import TuneSize
from jaxwolf.forecasting import checks
from jaxwolf.forecasting.backtest import Backtest, Start, baseline_periods, first_tested, roll
from jaxwolf.forecasting.cycles import find_seasons
from jaxwolf.forecasting.fit import Plan, Record, fit_model
from jaxwolf.forecasting.history import Panel, longest
from jaxwolf.forecasting.joining import Joiner
from jaxwolf.forecasting.model import Model
from jaxwolf.forecasting.panel import read_panel, series_name
from jaxwolf.forecasting.spikes import screened
from jaxwolf.forecasting.task import WindowOption, given_lengths
from jaxwolf.io.encoding import Conventions
from jaxwolf.lssvm.kernels import RADIAL
from jaxwolf.optimize.base import Optimizer
from jaxwolf.options import check_between, check_choice, check_count
from jaxwolf.runtime.devices import DeviceOption

TRAINING_SHARE = 0.8
OWN_OPTIONS = ("horizon", "window", "season", "calendar", "cv")


class Source(NamedTuple):
    """How the command line read the series, which holds for its later rows too."""

    time: list[str]
    conventions: Conventions


@estimator
class WolfForecaster(OnDevice):
    """Predicts the next `horizon` values of one series, or of many, with intervals.

    A linear part carries trends and seasons on. An LS-SVM on the last `window` values corrects
    it, as far as validation shows a gain. Another learns the effects of inputs known in advance.

    Parameters
    ----------
    horizon : int
        The number of steps to forecast.
    window : "auto", int, or (shortest, longest), default="auto"
        The past values to use. "auto" tunes the LS-SVM's window up to seven seasons or two
        horizons, and lets the linear part read further back.
    season : "auto" or int, default="auto"
        Steps in a season. "auto" reads it from the timestamps, or else from the autocorrelation.
    calendar : bool, default=True
        Whether timestamps give the time of day, week and year as inputs.
    kernel : {"rbf", "matern52", "matern32", "laplace", "manhattan"}, default="matern52"
    cv : int, default=3
        The number of forward-chained validation blocks.
    optimizer, n_wolves, n_iter, patience, tune_size, random_state
        The search, as for `WolfRegressor`.
    solver, n_centers, device, memory, verbose
        The machine, as for `WolfRegressor`.

    Attributes
    ----------
    window_ : int
        The fewest values that `predict` needs of a series that does not continue the stored one.
    season_ : int
    model_ : LSSVR or None
        The regression on windows. None if the series was too short for one.
    C_, sigma_
        Its hyper-parameters, or None.
    kernel_share_ : float
        Its weight in the forecast, from 0 to 1. The linear part has the rest.
    cv_error_ : float
        The RMSE of forecasts of the past. A tuning score, not a test error.
    history_ : ndarray of shape (generations,)
        The best error after each generation of the chosen hunt.
    n_evals_ : int
        All the evaluations that tuning made.
    n_missing_ : int
        Steps of the training series that had no row, no value or a gross one.

    Examples
    --------
    >>> months = pd.date_range("2020-01-01", periods=60, freq="MS")
    >>> y = pd.Series(np.arange(60) + 10 * (months.month == 1), months)
    >>> WolfForecaster(horizon=2).fit(y).predict().round().tolist()
    [70.0, 61.0]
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

    _source = cast(Source | None, None)

    def fit(self, y: ArrayLike, X: ArrayLike | None = None, known: ArrayLike | None = None) -> Self:
        """Tune and fit the model, and store the series.

        Parameters
        ----------
        y : array or Series of shape (steps,)
            Timestamps in its index give dated forecasts. For many series, the index has two
            levels: the series, and the time.
        X : array or DataFrame of shape (steps, inputs), optional
            Other series that were observed at the same steps. Only their past is used.
        known : array or DataFrame of shape (steps + future steps, inputs), optional
            Inputs that are known in advance, as numbers or labels. It may reach past y's end.

        Returns
        -------
        self
        """
        return self._fit(read_panel(y, X, known), series_name(y))

    def refit(
        self, y: ArrayLike, X: ArrayLike | None = None, known: ArrayLike | None = None
    ) -> Self:
        """Add new rows to the stored series, and solve again with the tuned settings.

        It takes what `predict` takes, and is much faster than `fit`.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        panel = self._panel | self._recent(y, X, known, keeps_all=True)
        usable = self._screened(panel)
        model, record = fit_model(usable, self._plan(usable, self.season_), self._model)
        record = record._replace(history=self.history_, n_evals=self.n_evals_)
        self._keep(model, record, panel, self._series_name)
        return self

    def predict(
        self, y: ArrayLike | None = None, X: ArrayLike | None = None, known: ArrayLike | None = None
    ) -> np.ndarray | pd.Series:
        """Forecast the steps after the stored series, or after `y`.

        Parameters
        ----------
        y, X : optional
            As for `fit`. Rows that continue the stored series are enough.
        known : optional
            The known inputs of the new rows and of the steps ahead, unless `fit` had them.

        Returns
        -------
        ndarray or Series of shape (horizon,)
            A Series if y has timestamps. For many series, its index has their labels too.
        """
        table = self._ahead(self._recent(y, X, known), None)
        if self._is_bare(table):
            return table["prediction"].to_numpy()
        return table["prediction"].rename(getattr(y, "name", longest(self._panel).name))

    def predict_interval(
        self,
        y: ArrayLike | None = None,
        X: ArrayLike | None = None,
        coverage: float = 0.9,
        *,
        known: ArrayLike | None = None,
    ) -> np.ndarray | pd.DataFrame:
        """Bounds that hold `coverage` of the values that `predict` forecasts.

        Returns
        -------
        ndarray of shape (horizon, 2), or DataFrame with the columns "lower" and "upper"
        """
        check_between("coverage", coverage, 0, 1)
        table = self._ahead(self._recent(y, X, known), coverage)[["lower", "upper"]]
        return table.to_numpy() if self._is_bare(table) else table

    def backtest(
        self,
        y: ArrayLike,
        X: ArrayLike | None = None,
        known: ArrayLike | None = None,
        *,
        start: Start = TRAINING_SHARE,
        coverage: float = 0.9,
    ) -> Backtest:
        """Forecast from every step since `start`, beside the naive forecasts.

        The model tested has seen only the rows before `start`. It is this one if it was fitted on
        exactly those, and otherwise a copy that is fitted here.

        Parameters
        ----------
        y, X, known
            As for `fit`.
        start : int, float or timestamp, default=0.8
            A row number, a share of the rows, or a time.
        coverage : float, default=0.9

        Returns
        -------
        Backtest
        """
        check_between("coverage", coverage, 0, 1)
        panel = read_panel(y, X, known)
        time = first_tested(start, y, panel)
        if longest(panel).timeline:  # so that no later row decides which times are closed
            panel = read_panel(y, X, known, until=time)
        n_past = {label: int(each.index.searchsorted(time)) for label, each in panel.items()}
        past = {label: panel[label].head(size) for label, size in n_past.items() if size}
        if not past:
            raise ValueError(f"y has no rows before start, which is {time}.")
        tested = self if self._has_seen(past) else clone(self)._fit(past, series_name(y))
        baselines = baseline_periods(longest(past), tested.season_)
        forecasts_of = partial(roll, tested._model, tested._periods, baselines)
        tables = {}
        for label, history in past.items():
            if own := forecasts_of(label, panel[label], len(history), coverage):
                tables[label] = own
        if not tables:
            n_left = max(len(panel[label]) - size for label, size in n_past.items())
            raise ValueError(f"A back-test needs {self.horizon} steps after start; y has {n_left}.")
        names = next(iter(tables.values()))
        whole = {
            name: tested._stacked({label: own[name] for label, own in tables.items()})
            for name in names
        }
        truth, lower, upper = (whole.pop(name) for name in ("truth", "lower", "upper"))
        return Backtest(tested, truth, whole, lower, upper)

    def _fit(self, panel: Panel, name: Hashable) -> Self:
        check_count("horizon", self.horizon)
        checks.check_length(panel, self.horizon, given_lengths(self.window))
        periods = find_seasons(longest(panel), self.season, self.calendar).periods
        usable = {label: screened(each, periods) for label, each in panel.items()}
        self._keep(*fit_model(usable, self._plan(usable, self.season)), panel, name)
        self._source = None
        return self

    def _plan(self, panel: Panel, season: int | str) -> Plan:
        check_choice("kernel", self.kernel, RADIAL)
        check_count("cv", self.cv)
        seed = draw_seed(self.random_state)
        options = self.get_params(deep=False) | {"random_state": seed}
        shared = {name: value for name, value in options.items() if name not in OWN_OPTIONS}
        seasons = find_seasons(longest(panel), season, self.calendar)
        lengths = given_lengths(self.window)
        return Plan(int(self.horizon), seasons, lengths, self.cv, seed, WolfRegressor(**shared))

    def _keep(self, model: Model, record: Record, panel: Panel, name: Hashable) -> None:
        self._model = model
        self._panel = panel  # as it was given: later values may show that a gross one was real
        self._series_name = name
        kernel = model.kernel
        self.model_ = kernel and kernel.regressor
        self.C_ = kernel and kernel.regressor.C_
        self.sigma_ = kernel and kernel.regressor.sigma_
        self.kernel_share_ = kernel.share if kernel else 0.0
        self.season_ = model.season
        self.horizon_ = model.horizon
        self.window_ = kernel.windows.length if kernel else 1
        if self.window == "auto":
            two_seasons = min(2 * model.season, model.linear.memory, len(longest(panel)) - 1)
            self.window_ = max(self.window_, 1 + two_seasons)
        self.cv_error_, self.history_, self.n_evals_, self.n_missing_ = record

    def _has_seen(self, past: Panel) -> bool:
        if not hasattr(self, "_panel") or self._panel.keys() != past.keys():
            return False
        return all(history.is_like(self._panel[label]) for label, history in past.items())

    def _recent(
        self,
        y: ArrayLike | None,
        X: ArrayLike | None,
        known: ArrayLike | None,
        keeps_all: bool = False,
    ) -> Panel:
        """The series to continue, checked against those that were fitted."""
        check_is_fitted(self)
        model = self._model
        if isinstance(y, float):
            raise ValueError(f"y must be a series; got {y}. Give coverage by name: coverage={y}.")
        if known is not None and not model.effects:
            raise ValueError("This model was fitted without known inputs. Give them to fit too.")
        if y is None and X is not None:
            raise ValueError(
                "X holds the inputs' past, beside y's. Give both, or neither. Pass inputs that "
                "are known in advance as `known`."
            )
        panel = Joiner(self._panel, self.window_, model.linear.memory, keeps_all).read(y, X, known)
        if model.uses_calendar and not all(each.timeline for each in panel.values()):
            raise ValueError("This model uses the calendar, so y must be a Series with timestamps.")
        if model.effects and any(each.known is None for each in panel.values()):
            raise ValueError("This model was fitted with known inputs, so give `known` too.")
        return panel

    def _screened(self, panel: Panel) -> Panel:
        if not self._model.bands:  # a model from format 2 forecasts as it did
            return panel
        periods = self._periods
        return {
            label: screened(history, periods, n_reported=len(self._panel.get(label, ())))
            for label, history in panel.items()
        }

    @property
    def _periods(self) -> list[int]:
        return find_seasons(longest(self._panel), self.season_, self.calendar).periods

    def _ahead(self, panel: Panel, coverage: float | None) -> pd.DataFrame:
        """The column "prediction", and with a `coverage` also "lower" and "upper"."""
        model = self._model
        needs = model.horizon, self.window_, bool(model.effects)
        ready = checks.forecastable(self._screened(panel), *needs)
        if model.effects:
            checks.warn_of_unseen_inputs(ready, self._panel, model.horizon)
        questions = []
        for label, history in ready.items():
            origin = np.array([len(history) - 1])
            questions.append((model.view(label, history, origin), origin))
        answers = model.predict(questions, coverage)

        tables = {}
        for (label, history), (forecasts, bounds) in zip(ready.items(), answers, strict=True):
            columns = {"prediction": forecasts[0]}
            if bounds is not None:
                columns["lower"], columns["upper"] = bounds[0].T
            tables[label] = pd.DataFrame(columns, history.index_with(model.horizon)[len(history) :])
        return self._stacked(tables)

    def _stacked(self, tables: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
        return tables[None] if None in tables else pd.concat(tables, names=[self._series_name])

    @staticmethod
    def _is_bare(table: pd.DataFrame) -> bool:
        return not isinstance(table.index, pd.DatetimeIndex | pd.MultiIndex)
