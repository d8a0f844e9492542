"""Whether a series is enough to fit on, or to forecast from."""

import warnings
from dataclasses import replace

import numpy as np

from jaxwolf.forecasting.history import History, Panel, longest
from jaxwolf.forecasting.panel import naming
from jaxwolf.forecasting.spikes import find_spikes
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


def without_spikes(history: History, periods: list[int], n_past: int | None = None) -> History:
    spikes = find_spikes(history, periods, n_past or len(history))
    if not len(spikes):
        return history
    counted = "1 value" if len(spikes) == 1 else f"{len(spikes)} values"
    warnings.warn(
        f"Took {counted} of y as missing, far from all the others: the first is "
        f"{history.y[spikes[0]]:g} at {history.index[spikes[0]]}.",
        stacklevel=2,
    )
    values = history.values.copy()
    values[spikes, 0] = np.nan
    return replace(history, values=values)


def check_recent(history: History, window: int) -> None:
    if np.isnan(history.y[-window:]).all() and np.isnan(history.y[-FEWEST_ORIGINS:]).all():
        raise ValueError(f"The last {window} values of y, a whole window, are missing.")
    if stale := np.argmax(~np.isnan(history.y[::-1])):
        warnings.warn(
            f"The last {stale} values of y are missing, and were filled from the earlier ones. "
            "The intervals do not allow for that.",
            stacklevel=2,
        )


def check_future(panel: Panel, horizon: int) -> None:
    """The known inputs must cover every step ahead."""
    for label, history in panel.items():
        with naming(label):
            _check_future(history, horizon)


def _check_future(history: History, horizon: int) -> None:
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
