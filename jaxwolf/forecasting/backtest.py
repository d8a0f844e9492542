"""A rolling back-test: where it starts, the forecasts that it is held against, and its scores."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from jaxwolf.forecasting.series import History, time_index
from jaxwolf.options import check_between


@dataclass(eq=False, repr=False)
class Backtest:
    """Tables have a row for each origin and a column for each step ahead. `truth` is NaN where
    the series is missing, and those steps are not scored."""

    model: Any  # the forecaster that was tested, fitted on the rows before the start
    truth: pd.DataFrame
    forecasts: dict[str, pd.DataFrame]  # "jaxwolf", "naive" and "seasonal naive"
    lower: pd.DataFrame
    upper: pd.DataFrame

    @property
    def scores(self) -> pd.DataFrame:
        """Each forecast's RMSE and MAE over all origins and steps, and the intervals' coverage."""
        errors = pd.DataFrame({name: np.ravel(each) for name, each in self._errors().items()})
        inside = (self.lower <= self.truth) & (self.truth <= self.upper)
        coverage = {"jaxwolf": inside.sum().sum() / self.truth.count().sum()}
        columns = {"rmse": (errors**2).mean() ** 0.5, "mae": errors.abs().mean()}
        return pd.DataFrame(columns).assign(coverage=pd.Series(coverage))

    @property
    def rmse_by_step(self) -> pd.DataFrame:
        return pd.DataFrame({name: (e**2).mean() ** 0.5 for name, e in self._errors().items()})

    def __repr__(self) -> str:
        n_origins, horizon = self.truth.shape
        return f"Back-test of {n_origins:,} forecasts, {horizon} steps ahead\n{self.scores}"

    def _errors(self) -> dict[str, pd.DataFrame]:
        return {name: forecast - self.truth for name, forecast in self.forecasts.items()}


def first_tested_step(start: Any, y: Any, history: History) -> int:
    """Where `start` lies on the history's even grid. It counts y's rows, which may skip steps."""
    rows = time_index(y).sort_values()
    if isinstance(start, Real) and not isinstance(start, Integral):
        check_between("start, as a share of the rows,", start, 0, 1)
        start = int(float(start) * len(rows))
    if isinstance(start, Integral):
        if not -len(rows) < int(start) < len(rows):
            raise ValueError(f"start must be one of y's {len(rows):,} rows; got {start}.")
        start = rows[start]
    elif not history.timeline:
        raise ValueError(f"y has no timestamps, so start must be a row or a share; got {start!r}.")
    if not history.timeline:
        return int((start - rows[0]) * (len(history) - 1) // (rows[-1] - rows[0]))
    stamp = pd.Timestamp(start)
    return int(history.index.searchsorted(stamp if stamp.tz else stamp.tz_localize(rows.tz)))


def seasonal_naive(y: np.ndarray, origins: np.ndarray, horizon: int, season: int) -> np.ndarray:
    """Each step's value in the last season before the origin: (origins, horizon). Where that is
    missing it is the season before, or failing that the origin's. A season of 1 is the naive."""
    latest = pd.Series(y).groupby(np.arange(len(y)) % season).ffill().to_numpy()
    steps = origins[:, None] + 1 - season + np.arange(horizon) % season
    values = np.where(steps >= 0, latest[steps.clip(0)], np.nan)
    return np.where(np.isnan(values), y[origins, None], values)
