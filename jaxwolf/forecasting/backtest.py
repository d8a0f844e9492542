"""A rolling back-test: where it starts, the forecasts that it is held against, and its scores."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jaxwolf.forecasting.cycles import calendar_cycles
from jaxwolf.forecasting.history import History, Panel, following, longest
from jaxwolf.forecasting.model import Model
from jaxwolf.forecasting.panel import row_times
from jaxwolf.forecasting.spikes import screened
from jaxwolf.forecasting.steady import last_cycle
from jaxwolf.io.markers import are_classic
from jaxwolf.options import check_between

if TYPE_CHECKING:
    from jaxwolf.forecasting.forecaster import WolfForecaster

type Start = float | str | pd.Timestamp


@dataclass(eq=False, repr=False)
class Backtest:
    """The outcome of `WolfForecaster.backtest`.

    Each table has a row for each origin, or each series and origin, and a column for each step
    ahead.

    Attributes
    ----------
    model : WolfForecaster
        The forecaster that was tested, fitted on the rows before the start.
    truth : DataFrame
        NaN where the series is missing. Those steps are not scored.
    forecasts : dict of DataFrame
        By the names "jaxwolf", "naive" (the last value) and "seasonal naive" (the last `season_`
        values). If a season is not a week, a series of hours or days also has "last week".
    lower, upper : DataFrame
        The bounds of jaxwolf's intervals.

    Examples
    --------
    >>> from jaxwolf import WolfForecaster
    >>> result = WolfForecaster(horizon=3).backtest(np.arange(30.0) % 4)
    >>> result.truth.shape[1], [*result.forecasts]
    (3, ['jaxwolf', 'naive', 'seasonal naive'])
    """

    model: "WolfForecaster"
    truth: pd.DataFrame
    forecasts: dict[str, pd.DataFrame]
    lower: pd.DataFrame
    upper: pd.DataFrame

    @property
    def scores(self) -> pd.DataFrame:
        """Each forecast's RMSE and MAE over all origins and steps, and the intervals' coverage."""
        return self._scores(slice(None))

    @property
    def scores_by_series(self) -> pd.DataFrame:
        """`scores` for each series of a panel."""
        if self.truth.index.nlevels == 1:
            raise ValueError("There is only one series. Its scores are in `scores`.")
        places = self.truth.groupby(level=0, sort=False).indices
        scores = {label: self._scores(rows) for label, rows in places.items()}
        return pd.concat(scores, names=[self.truth.index.names[0], "forecast"])

    @property
    def rmse_by_step(self) -> pd.DataFrame:
        """Each forecast's RMSE at each step ahead."""
        errors = {name: forecast - self.truth for name, forecast in self.forecasts.items()}
        return pd.DataFrame({name: (each**2).mean() ** 0.5 for name, each in errors.items()})

    def __repr__(self) -> str:
        n_origins, horizon = self.truth.shape
        return f"Back-test of {n_origins:,} forecasts, {horizon} steps ahead\n{self.scores}"

    def _scores(self, rows: slice | np.ndarray) -> pd.DataFrame:
        def flat(table: pd.DataFrame) -> pd.Series:
            return pd.Series(table.to_numpy()[rows].ravel())

        truth = flat(self.truth)
        errors = pd.DataFrame({name: flat(each) - truth for name, each in self.forecasts.items()})
        is_inside = truth.between(flat(self.lower), flat(self.upper))[truth.notna()]
        columns = {"rmse": (errors**2).mean() ** 0.5, "mae": errors.abs().mean()}
        return pd.DataFrame(columns).assign(coverage=pd.Series({"jaxwolf": is_inside.mean()}))


def first_tested(start: Start, y: ArrayLike, panel: Panel) -> pd.Timestamp | int:
    """The time or the step number that `start` names. It is the same for all series."""
    last = max(history.index[-1] for history in panel.values())
    rows = row_times(y).sort_values()
    rows = rows[rows <= last]
    if isinstance(start, Real) and not isinstance(start, Integral):
        check_between("start, as a share of the rows,", start, 0, 1)
        start = int(float(start) * len(rows))
    if isinstance(start, Integral):
        if not -len(rows) < int(start) < len(rows):
            raise ValueError(f"start must be one of y's {len(rows):,} rows; got {start}.")
        return rows[start]
    if not longest(panel).timeline:
        raise ValueError(f"y has no timestamps, so start must be a row or a share; got {start!r}.")
    stamp = pd.Timestamp(start)
    return stamp if stamp.tz else stamp.tz_localize(rows.tz)


def baseline_periods(history: History, season: int) -> dict[str, int]:
    """Each simple forecast repeats the values of this many steps before."""
    periods = {"naive": 1, "seasonal naive": season}
    week = calendar_cycles(history.index).get("week", season)
    return periods if week == season else periods | {"last week": week}


def roll(
    model: Model,
    periods: list[int],
    baselines: dict[str, int],
    label: Hashable,
    given: History,
    n_past: int,
    coverage: float,
) -> dict[str, pd.DataFrame]:
    """One series' tables, or none if it has no origin to forecast from."""
    horizon = model.horizon
    history = screened(given, periods, n_past, n_reported=n_past)
    origins = np.arange(n_past - 1, len(history) - horizon)
    origins = origins[~np.isnan(history.y[origins])]
    if not len(origins):
        return {}
    question = model.view(label, history, origins), origins
    [(forecasts, bounds)] = model.predict([question], coverage)
    assert bounds is not None
    # A far-out value may be a real peak, so it is scored, unless it is a number such as 9999.
    truth = given.y.copy()
    (dropped,) = np.nonzero(np.isnan(history.y))
    truth[dropped[are_classic(truth[dropped])]] = np.nan
    arrays = {
        "truth": following(truth, origins, horizon),
        "lower": bounds[..., 0],
        "upper": bounds[..., 1],
        "jaxwolf": forecasts,
    }
    for name, period in baselines.items():
        arrays[name] = seasonal_naive(history.y, origins, horizon, period)
    index = history.index[origins].rename("origin")
    steps = pd.RangeIndex(1, horizon + 1, name="step")
    return {name: pd.DataFrame(values, index, steps) for name, values in arrays.items()}


def seasonal_naive(y: np.ndarray, origins: np.ndarray, horizon: int, season: int) -> np.ndarray:
    """Each step's value in the last season before the origin: (origins, horizon). Where that is
    missing it is the season before, or failing that the origin's. A season of 1 is the naive."""
    latest = pd.Series(y).groupby(np.arange(len(y)) % season).ffill().to_numpy()
    values = last_cycle(latest, origins, horizon, season)
    return np.where(np.isnan(values), y[origins, None], values)
