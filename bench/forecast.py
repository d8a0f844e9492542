"""Rolling back-tests on the last 20% of two hourly series, 24 hours ahead."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV

from bench.common import dataset, show, show_targets, table, timed
from jaxwolf import WolfForecaster, WolfRegressor

HORIZON, LAGS = 24, 168


def series(name: str) -> pd.Series:
    frame = table(name)
    return pd.Series(frame.iloc[:, -1].to_numpy(), pd.to_datetime(frame.iloc[:, 0]))


def on_lags(y: pd.Series, truth: pd.DataFrame) -> dict[str, float]:
    """The peers' RMSE on the back-test's own origins, with one model for each step ahead."""
    origins, values = y.index.get_indexer(truth.index), y.ffill().to_numpy()
    windows = sliding_window_view(values[: origins[0] + 1], LAGS + HORIZON)
    X, Y = windows[:, :LAGS], windows[:, LAGS:]
    X_test = sliding_window_view(values, LAGS)[origins - LAGS + 1]
    boosted = [HistGradientBoostingRegressor(random_state=0).fit(X, y).predict(X_test) for y in Y.T]
    forecasts = {"ridge": RidgeCV().fit(X, Y).predict(X_test), "boosting": np.transpose(boosted)}
    return {
        name: np.nanmean((each - truth.to_numpy()) ** 2) ** 0.5 for name, each in forecasts.items()
    }


def backtest(name: str) -> dict[str, float]:
    y = series(name)
    seconds, found = timed(lambda: WolfForecaster(horizon=HORIZON).backtest(y))
    row = {"data": name, **found.scores["rmse"], **on_lags(y, found.truth)}
    row |= {"coverage": found.scores["coverage"]["jaxwolf"], "window": found.model.window_}
    return row | {"fit and test s": seconds}


def run() -> None:
    load, oil = rows = [backtest(name) for name in ("pjm_east_load", "etth1")]
    show("RMSE over all origins and steps", rows, f"Ridge and boosting see the last {LAGS} values.")
    (X, y), points = dataset("california"), series("pjm_east_load")[:2000]
    forecaster = timed(lambda: WolfForecaster(horizon=HORIZON).fit(points), 2)[0]
    regressor = timed(lambda: WolfRegressor().fit(X[::10][:2000], y[::10][:2000]), 2)[0]
    at_most = [
        ("pjm_east_load: RMSE / seasonal naive", load["jaxwolf"] / load["seasonal naive"], 0.7),
        ("pjm_east_load: RMSE / ridge", load["jaxwolf"] / load["ridge"], 1),
        ("etth1: RMSE / naive", oil["jaxwolf"] / oil["naive"], 1),
        (
            f"warm fit on 2,000 points ({forecaster:.1f} s) / WolfRegressor's",
            forecaster / regressor,
            2,
        ),
    ]
    targets = [(name, value, f"at most {most}", value <= most) for name, value, most in at_most]
    for row in rows:
        share = row["coverage"]
        targets.append(
            (f"{row['data']}: 90% intervals", share, "0.85 to 0.95", 0.85 <= share <= 0.95)
        )
    show_targets("Targets", targets)
