"""What the kernel part learns from: the window lengths to try, the origins, and their splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from jaxwolf.fitting.scale import fit_scaling
from jaxwolf.fitting.split import restrict, subsample
from jaxwolf.forecasting.history import History, filled, following
from jaxwolf.forecasting.linear import LinearPart
from jaxwolf.forecasting.windows import Rows, Windows
from jaxwolf.lssvm.data import CV, Data, Splits
from jaxwolf.options import check_count

SEASONS_SEEN = 7  # a week of days
LONGEST_WINDOW = (32, 400)  # the limits of what "auto" tries, if the series is long enough
INPUT_COLUMNS = 256  # for all the other inputs' lags together
FEWEST_TRAINING, FEWEST_TESTED = 8, 12  # rows of the first split, and of all the tests together
FIRST_TRAINING_SHARE = 0.4
ENOUGH_ROWS = 40_000
MOST_MISSING_TARGETS, MOST_MISSING_LAGS = 0.25, 0.5  # shares of one row's

type WindowOption = str | int | tuple[int, int]


class Origins(NamedTuple):
    """The training rows of all series, in time order."""

    series: np.ndarray  # the number of each row's series
    steps: np.ndarray
    splits: Splits


class Table(NamedTuple):
    """Standardised windows to tune on. Each row's targets are in a unit of its own."""

    data: Data
    units: np.ndarray  # (rows, 1)
    splits: CV


@dataclass(frozen=True)
class Task:
    histories: Sequence[History]
    linear: LinearPart
    season: int
    lengths: tuple[int, int]  # the shortest window to try, and the longest
    windows: Windows
    origins: Origins

    @property
    def n_rows(self) -> int:
        return len(self.origins.steps)

    def examples(self, windows: Windows, chosen: np.ndarray) -> tuple[Rows, np.ndarray]:
        """The chosen rows, and their targets."""
        series, steps = self.origins.series[chosen], self.origins.steps[chosen]
        parts = []
        for number in np.unique(series):
            history = self.histories[number]
            origins = steps[series == number]
            y = filled(history.y, self.season)
            rows = windows.rows(history, origins, self.linear.forecasts(y, origins))
            future = following(y, origins, self.linear.horizon)
            parts.append((*rows, (future - rows.anchor) / rows.unit))
        in_time = np.argsort(np.argsort(series, kind="stable"))
        *columns, targets = (np.concatenate(each)[in_time] for each in zip(*parts, strict=True))
        return Rows(*columns), targets

    def table(self, windows: Windows, size: int, seed: int) -> Table:
        """At most `size` of the rows, to tune on."""
        chosen = subsample(size, np.ones(self.n_rows), None, None, seed)
        rows, targets = self.examples(windows, chosen)
        w = np.ones(len(chosen))
        data = Data(fit_scaling("standard", rows.X, w)(rows.X), targets, w)
        return Table(data, rows.unit, restrict(self.origins.splits, chosen))


def plan_task(
    histories: Sequence[History],
    linear: LinearPart,
    season: int,
    lengths: tuple[int, int] | None,
    cycles: list[str],
    n_splits: int,
) -> Task | None:
    """None if there are too few windows to train and validate on."""
    horizon = linear.horizon
    if lengths is None:
        n_steps = int(np.median([len(history) for history in histories]))
        wanted = np.clip(max(SEASONS_SEEN * season, 2 * horizon), *LONGEST_WINDOW)
        room = min(n_steps // 4, 1 + (n_steps - shortest_series(horizon, 1)) // 2)
        lengths = 1, int(max(1, min(wanted, room)))
    origins = find_origins(histories, lengths[1], horizon, n_splits)
    if origins is None:
        return None
    first_tested = origins.splits[0][1][0]
    validation_starts = histories[origins.series[first_tested]].times[origins.steps[first_tested]]
    early = [history.values[history.times <= validation_starts] for history in histories]
    n_inputs = len(histories[0].inputs)
    input_length = max(1, min(max(horizon, season, 8), INPUT_COLUMNS // max(1, n_inputs)))
    windows = Windows.learn(early, lengths[1], input_length, cycles)
    return Task(histories, linear, season, lengths, windows, origins)


def shortest_series(horizon: int, window: int) -> int:
    return window + 2 * (horizon - 1) + FEWEST_TRAINING + FEWEST_TESTED


def given_lengths(window: object) -> tuple[int, int] | None:
    match window:
        case str("auto"):
            return None
        case Integral():
            check_count("window", window)
            return int(window), int(window)
        case (Integral() as low, Integral() as high) if 1 <= int(low) <= int(high):
            return int(low), int(high)
    raise ValueError(f"window must be 'auto', a length, or (shortest, longest); got {window!r}.")


def find_origins(
    histories: Sequence[History], span: int, horizon: int, n_splits: int
) -> Origins | None:
    parts = []
    for number, history in enumerate(histories):
        steps = _whole_origins(history.y, span, horizon)
        # A missing target is known once the next value is observed.
        observed = np.r_[np.flatnonzero(~np.isnan(history.y)), len(history)]
        complete = observed[np.searchsorted(observed, steps + horizon)]
        times = np.r_[history.times, np.iinfo(np.int64).max]
        parts.append((np.full(len(steps), number), steps, times[steps], times[complete]))
    series, steps, times, known_at = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(times, kind="stable")
    # Neighbouring windows share most of their targets, so a long series loses little by fewer.
    share = max(ENOUGH_ROWS / max(1, len(order)), horizon**-0.5)
    order = order[np.random.default_rng(0).random(len(order)) < share]
    splits = _forward_splits(times[order], known_at[order], n_splits)
    return Origins(series[order], steps[order], splits) if splits else None


def _whole_origins(y: np.ndarray, span: int, horizon: int) -> np.ndarray:
    """The origins that are observed, as are most of their window and of their targets."""
    origins = np.arange(span - 1, len(y) - horizon)
    missing = np.r_[0, np.isnan(y).cumsum()]
    behind = missing[origins + 1] - missing[origins + 1 - span]
    ahead = missing[origins + 1 + horizon] - missing[origins + 1]
    whole = (behind <= MOST_MISSING_LAGS * span) & (ahead <= MOST_MISSING_TARGETS * horizon)
    return origins[whole & ~np.isnan(y[origins])]


def _forward_splits(times: np.ndarray, known_at: np.ndarray, n_splits: int) -> Splits:
    """Consecutive blocks of rows, each tested after training on the rows whose targets were all
    known at its first origin."""
    if len(times) < FEWEST_TRAINING:
        return []
    earliest = int(np.searchsorted(times, np.sort(known_at)[FEWEST_TRAINING - 1]))
    if len(times) - earliest < FEWEST_TESTED:
        return []
    tested = np.arange(max(earliest, int(FIRST_TRAINING_SHARE * len(times))), len(times))
    blocks = np.array_split(tested, min(n_splits, len(tested)))
    return [(np.flatnonzero(known_at <= times[block[0]]), block) for block in blocks]
