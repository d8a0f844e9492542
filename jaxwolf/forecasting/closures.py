"""Regular closures, such as nights and weekends. They are a calendar, and not missing data."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

type Cycle = Literal["day", "week", "year"]
RARELY_OPEN = 0.1  # of the times that a slot came round
CHANCE = 0.02  # at most, that gaps at random would close any slot
DAY_SECONDS = 86_400


class OpenTimes(NamedTuple):
    cycle: Cycle
    slots: list[int]  # seconds into the day or the week, or months of the year

    def hold(self, stamps: pd.DatetimeIndex) -> np.ndarray:
        return np.isin(_slots(stamps, self.cycle), self.slots)


def find_open_times(grid: pd.DatetimeIndex, observed: pd.DatetimeIndex) -> OpenTimes | None:
    """Of the cycle that explains the most gaps, or None if the gaps follow no cycle."""
    is_observed = pd.Series(grid.isin(observed))
    if is_observed.all() or not is_observed.any():
        return None
    found = None
    most_closed = 0
    cycles: tuple[Cycle, ...] = "day", "week", "year"
    for cycle in cycles:
        slots = _slots(grid, cycle)
        shares = is_observed.groupby(slots).mean()
        # A month has many steps, and one long gap would close it. So it must come round again.
        rounds = grid.year if cycle == "year" else np.arange(len(grid))
        n_rounds = pd.Series(rounds).groupby(slots).nunique()
        is_closed = (shares <= RARELY_OPEN) & (n_rounds >= 2)
        open_times = OpenTimes(cycle, shares.index[~is_closed].tolist())
        are_open = open_times.hold(grid)
        if (n_closed := int((~are_open).sum())) <= most_closed or not are_open.any():
            continue
        gap_rate = 1 - is_observed[are_open].mean()
        if len(shares) * gap_rate ** n_rounds[is_closed].max() <= CHANCE:
            found, most_closed = open_times, n_closed
    return found


def _slots(stamps: pd.DatetimeIndex, cycle: Cycle) -> np.ndarray:
    if cycle == "year":
        return stamps.month.to_numpy()
    seconds = 3600 * stamps.hour + 60 * stamps.minute + stamps.second
    return np.asarray(seconds + DAY_SECONDS * stamps.day_of_week * (cycle == "week"))
