"""What a forecaster learns from: the window lengths to try, the origins, and their splits."""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple, TypeAlias

import numpy as np

from jaxwolf.fitting.scale import fit_scaling
from jaxwolf.fitting.split import restrict, subsample
from jaxwolf.forecasting.cycles import calendar_cycles, correlated_season
from jaxwolf.forecasting.series import History
from jaxwolf.forecasting.windows import (
    Rows,
    Windows,
    following,
    forward_splits,
    interpolated,
    shortest_series,
    training_origins,
)
from jaxwolf.lssvm.data import CV, Data, Splits
from jaxwolf.options import check_choice, check_count

SEASONS_SEEN = 7  # a week of days
LONGEST_WINDOW = (32, 400)  # the limits of what "auto" tries, if the series is long enough
INPUT_COLUMNS = 256  # for all the other inputs' lags together


WindowOption: TypeAlias = str | int | tuple[int, int]


class Table(NamedTuple):
    """Standardised windows to tune on. Each row's targets are in a unit of its own."""

    data: Data
    units: np.ndarray  # (rows, 1)
    splits: CV


@dataclass(frozen=True)
class Task:
    history: History
    horizon: int
    season: int
    lengths: tuple[int, int]  # the shortest window to try, and the longest
    windows: Windows
    origins: np.ndarray
    splits: Splits

    def examples(self, origins: np.ndarray) -> tuple[Rows, np.ndarray]:
        rows = self.windows.rows(self.history, origins)
        future = following(interpolated(self.history.y), origins, self.horizon)
        return rows, (future - rows.anchor) / rows.unit

    def table(self, size: int, seed: int) -> Table:
        """At most `size` of the rows, to tune on."""
        chosen = subsample(size, np.ones(len(self.origins)), None, None, seed)
        rows, targets = self.examples(self.origins[chosen])
        w = np.ones(len(chosen))
        data = Data(fit_scaling("standard", rows.X, w)(rows.X), targets, w)
        splits = restrict(self.splits, chosen)
        return Table(data, rows.unit / self.windows.volatility, splits)


def plan_task(
    history: History,
    horizon: int,
    window: WindowOption,
    season: int | str,
    calendar: bool,
    n_splits: int,
) -> Task:
    check_count("horizon", horizon)
    check_count("cv", n_splits)
    check_choice("calendar", calendar, (True, False))
    given = _given_lengths(window)
    least = given[1] if given else 1
    if len(history) < (needed := shortest_series(horizon, least)):
        raise ValueError(
            f"A horizon of {horizon} with window={window!r} needs a series of at least {needed} "
            f"steps; got {len(history)}."
        )
    for name, series in zip(["y", *history.inputs], history.values.T, strict=True):
        if np.isnan(series).all():
            raise ValueError(f"Every value of the series {name!r} is missing.")
    cycles = calendar_cycles(history.index)
    if isinstance(season, str):
        check_choice("season", season, ["auto"])
        season = min(cycles.values(), default=0) or correlated_season(interpolated(history.y))
    check_count("season", season)
    wanted = np.clip(max(SEASONS_SEEN * season, 2 * horizon), *LONGEST_WINDOW)
    longest = int(min(wanted, len(history) // 4, 1 + (len(history) - needed) // 2))
    lengths = given or (1, longest)
    input_length = min(max(horizon, season, 8), INPUT_COLUMNS // max(1, len(history.inputs)))
    origins = training_origins(history.y, lengths[1], horizon)
    splits = forward_splits(history.y, origins, horizon, n_splits)
    first_tested = splits[0][1][0]
    n_early = origins[first_tested] + 1
    used = [*cycles] if calendar else []
    windows = Windows.learn(history, n_early, lengths[1], max(1, input_length), used)
    return Task(history, int(horizon), int(season), lengths, windows, origins, splits)


def _given_lengths(window: object) -> tuple[int, int] | None:
    match window:
        case str("auto"):
            return None
        case Integral():
            check_count("window", window)
            return int(window), int(window)
        case (Integral() as low, Integral() as high) if 1 <= int(low) <= int(high):
            return int(low), int(high)
    raise ValueError(f"window must be 'auto', a length, or (shortest, longest); got {window!r}.")
