"""Whether a series is enough to fit on, or to forecast from."""

import warnings

import numpy as np
import pandas as pd

from jaxwolf.fitting.model import FAR_OUT
from jaxwolf.forecasting.history import History, Panel, longest
from jaxwolf.forecasting.panel import naming
from jaxwolf.forecasting.task import shortest_series

FEWEST_ORIGINS = 20


def check_length(panel: Panel, horizon: int, lengths: tuple[int, int] | None) -> None:
    history = longest(panel)
    needed = horizon + max(horizon, FEWEST_ORIGINS)
    settings = f"A horizon of {horizon}"
    if lengths:
        needed = shortest_series(horizon, lengths[1])
        settings += f" with a window of {lengths[1]}"
    if len(history) < needed:
        raise ValueError(
            f"{settings} needs a series of at least {needed} steps; got {len(history)}."
        )
    for label, each in panel.items():
        with naming(label):
            _check_not_empty(each)
    if (n_values := max(int((~np.isnan(each.y)).sum()) for each in panel.values())) < needed / 2:
        raise ValueError(
            f"{len(history) - n_values:,} of y's {len(history):,} steps are missing, which leaves "
            "too few to learn from. Resample it to a longer step, or lower the horizon."
        )


def _check_not_empty(history: History) -> None:
    for name, series in zip(["y", *history.inputs], history.values.T, strict=True):
        if np.isnan(series).all():
            raise ValueError(f"Every value of the series {name!r} is missing.")
    if history.known is not None and history.known[: len(history)].isna().all(axis=None):
        raise ValueError("known has no value at the steps of y. It needs their past too.")


def forecastable(panel: Panel, horizon: int, window: int, needs_known: bool) -> Panel:
    """Without the series that have ended, and so lack what a forecast needs."""
    last_seen = {
        label: each.times[~np.isnan(each.y)].max(initial=np.iinfo(np.int64).min)
        for label, each in panel.items()
    }
    latest = max(last_seen.values())
    kept = {}
    for label, history in panel.items():
        try:
            with naming(label):
                if needs_known:
                    _check_future(history, horizon)
                _check_recent(history, window)
            kept[label] = history
        except ValueError as error:
            if last_seen[label] == latest:
                raise
            warnings.warn(f"A series that has ended gets no forecast. {error}", stacklevel=2)
    return kept


def warn_of_unseen_inputs(panel: Panel, fitted: Panel, horizon: int) -> None:
    """The effects of known inputs do not hold far outside the values that they were learned on."""
    past = pd.concat(_known_numbers(each, 0, len(each)) for each in fitted.values())
    ahead = pd.concat(_known_numbers(each, len(each), horizon) for each in panel.values())
    for name in ahead:
        low, high = past[name].min(), past[name].max()
        margin = FAR_OUT * (high - low)
        values = ahead[name]
        if len(far := values[~values.between(low - margin, high + margin)]):
            warnings.warn(
                f"The known input {name!r} is {far.iloc[0]:g} at a future step, and was between "
                f"{low:g} and {high:g} in the fit. Its effect there is not known. Check its unit.",
                stacklevel=2,
            )


def _known_numbers(history: History, first: int, n_steps: int) -> pd.DataFrame:
    assert history.known is not None
    return history.known[first : first + n_steps].select_dtypes(float)


def _check_recent(history: History, window: int) -> None:
    if np.isnan(history.y[-(n_recent := max(window, FEWEST_ORIGINS)) :]).all():
        raise ValueError(f"The last {n_recent} values of y, a whole window, are missing.")
    if stale := np.argmax(~np.isnan(history.y[::-1])):
        warnings.warn(
            f"The last {stale} values of y are missing, and were filled from the earlier ones. "
            "The intervals do not allow for that.",
            stacklevel=2,
        )


def _check_future(history: History, horizon: int) -> None:
    """The known inputs must cover every step ahead."""
    assert history.known is not None
    future = history.known[len(history) : len(history) + horizon]
    steps = history.index_with(horizon)[len(history) :]
    if len(future) < horizon:
        raise ValueError(
            f"The forecast needs the known inputs of {horizon} future steps, up to {steps[-1]}, "
            f"and has {len(future)}. The first that lacks a row is {steps[len(future)]}."
        )
    for name, column in future.select_dtypes(float).items():
        if column.isna().any():
            step = steps[int(column.isna().argmax())]
            raise ValueError(f"The known input {name!r} is missing at the future step {step}.")
