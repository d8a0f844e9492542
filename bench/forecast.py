"""Forecasts beside a pretrained model, exponential smoothing and boosting."""

import os

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from bench import series
from bench.common import in_fresh_process, rmse, show, table, timed
from jaxwolf import WolfForecaster

PEERS = os.environ.get("FORECAST_PYTHON")
DAYS_AHEAD, DAYS_BACK = 7, 14
MONTHS_AHEAD = 24


def hourly(name: str, n_last: int | None) -> dict[str, object]:
    y = series.hourly(name, n_last)
    seconds, found = timed(lambda: WolfForecaster(horizon=series.HOURS_AHEAD).backtest(y))
    origins = y.index[series.scored_origins(y)]
    forecasts = {key: found.forecasts[key].loc[origins] for key in ("jaxwolf", "seasonal naive")}
    if PEERS:
        forecasts["Chronos-Bolt"] = in_fresh_process(series.chronos, name, n_last, python=PEERS)
    truth = found.truth.loc[origins].to_numpy()
    errors = {
        key: np.nanmean((truth - np.array(each)) ** 2) ** 0.5 for key, each in forecasts.items()
    }
    coverage = found.scores["coverage"]["jaxwolf"]
    return {"data": name, "values": len(y), **errors, "coverage": coverage, "s": seconds}


def boosted(y: pd.Series, known: pd.DataFrame, truth: pd.DataFrame) -> float:
    """One model for each step ahead, on the last two weeks and on that step's own inputs."""
    lags = pd.concat([y.shift(lag) for lag in range(DAYS_BACK)], axis=1)
    own = known.join(known.shift(), rsuffix=" before")
    own = own.assign(weekday=y.index.day_of_week, day=y.index.day_of_year)
    first = y.index.get_loc(truth.index[0])
    forecasts = []
    for step in truth.columns:
        X = np.c_[lags, own.shift(-step)]
        past = slice(DAYS_BACK, first - step + 1)
        model = HistGradientBoostingRegressor(random_state=0).fit(X[past], y.shift(-step)[past])
        forecasts.append(model.predict(X[first : first + len(truth)]))
    return rmse(truth.to_numpy(), np.transpose(forecasts))


def known_weather() -> None:
    known = table("victoria_daily")
    known.index = pd.to_datetime(known.pop("date"))
    y = known.pop("demand_gwh")
    rows = []
    for name, inputs in {"jaxwolf": None, "jaxwolf, with the weather": known}.items():
        found = WolfForecaster(horizon=DAYS_AHEAD).backtest(y, known=inputs)
        rows.append({"forecast": name, **found.scores.loc["jaxwolf", ["rmse", "coverage"]]})
    rows.append({"forecast": "boosting, with the weather", "rmse": boosted(y, known, found.truth)})
    note = "The observed temperatures and the holidays stand in for a weather forecast."
    show("victoria_daily, 7 days ahead", rows, note)


def one_at_a_time(cases: list) -> list:
    forecasts = []
    for _, past, future in cases:
        model = WolfForecaster(horizon=len(future), season=12).fit(past)
        forecasts.append([model.predict(), *model.predict_interval().T])
    return forecasts


def pooled(cases: list) -> list:
    """The series end together."""
    pasts = {n: pd.Series(past, range(-len(past), 0)) for n, (_, past, _) in enumerate(cases)}
    model = WolfForecaster(horizon=MONTHS_AHEAD, season=12).fit(pd.concat(pasts))
    whole = pd.concat([model.predict(), model.predict_interval()], axis=1)
    return [whole.loc[n].to_numpy()[: len(future)].T for n, (_, _, future) in enumerate(cases)]


def monthly() -> None:
    cases = series.monthly(0)
    runs = {"jaxwolf, one at a time": timed(lambda: one_at_a_time(cases))}
    runs["jaxwolf, pooled"] = timed(lambda: pooled(cases))
    if PEERS:
        runs["AutoETS"] = in_fresh_process(series.auto_ets, 0, python=PEERS)
    rows = []
    for name, (seconds, forecasts) in runs.items():
        errors, coverages = [], []
        for (_, past, future), (middle, lower, upper) in zip(cases, forecasts, strict=True):
            errors.append(np.abs(future - middle).mean() / np.abs(past[12:] - past[:-12]).mean())
            coverages.append(np.mean((lower <= future) & (future <= upper)))
        scores = {"mean MASE": np.mean(errors), "coverage": np.mean(coverages)}
        rows.append({"forecast": name, **scores, "s": seconds})
    note = (
        "A seeded sample of 100 series, with the competitions' own test periods. The linear "
        "part's priors were chosen on two other samples."
    )
    show("Monthly series of M3 and Tourism", rows, note)


def run() -> None:
    note = (
        f"The RMSE over 24 hours ahead, from up to {series.MOST_ORIGINS} origins in the last 20%. "
        "Chronos-Bolt is `amazon/chronos-bolt-small`, as published, with 2,048 values "
        "of context. Coverage is of 90% intervals. The seconds are a fit and a back-test from "
        "every origin; the first row's are cold."
    )
    cases = [(name, n_last) for name in ("pjm_east_load", "etth1") for n_last in (None, 2500)]
    show("Hourly series", [hourly(*case) for case in cases], note)
    known_weather()
    monthly()
