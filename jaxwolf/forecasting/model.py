"""A fitted forecaster's parts, and how they add up to a forecast."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jaxwolf.estimators.regressors import LSSVR
from jaxwolf.forecasting.bands import Bands, Conditions, conditions
from jaxwolf.forecasting.effects import Effects
from jaxwolf.forecasting.history import History, filled, following
from jaxwolf.forecasting.linear import LinearPart
from jaxwolf.forecasting.scales import Scale
from jaxwolf.forecasting.steady import steady_values
from jaxwolf.forecasting.windows import Rows, Windows


@dataclass(eq=False)
class KernelPart:
    """A regression from windows to the steps ahead."""

    regressor: LSSVR
    windows: Windows
    share: float = 1.0  # how far the forecast moves from the linear part's towards this one's

    def blend(self, rows: Rows, outputs: np.ndarray) -> np.ndarray:
        return rows.linear + self.share * (rows.anchor + rows.unit * outputs - rows.linear)


class View(NamedTuple):
    """A series as the linear part and the kernel part see it."""

    observed: History
    scale: Scale
    rest: History  # scaled, and without the effects of known inputs and the jumps
    effects: np.ndarray  # of each step, the steps ahead included
    levels: np.ndarray  # the jumps up to each step

    @classmethod
    def of(cls, history: History, scale: Scale, effects: np.ndarray) -> "View":
        scaled = scale.apply(history.y) - effects[: len(history)]
        levels = history.levels(scaled)
        return cls(history, scale, history.with_y(scaled - levels), effects, levels)


type Question = tuple[View, np.ndarray]  # a series, and the origins to forecast from


@dataclass(eq=False)
class Model:
    season: int
    scales: dict[Hashable, Scale]
    linear: LinearPart
    kernel: KernelPart | None = None
    effects: Effects | None = None
    bands: Bands | None = None  # without them, the kernel part's regressor gives the intervals
    steady_periods: list[int] = field(default_factory=list)
    stops_at_zero: bool = False

    @property
    def horizon(self) -> int:
        return self.linear.horizon

    @property
    def uses_calendar(self) -> bool:
        in_windows = self.kernel and self.kernel.windows.cycles
        return bool(in_windows or (self.effects and self.effects.cycles))

    def scale_of(self, label: Hashable, y: np.ndarray) -> Scale:
        """A series that the fit did not have gets a scale from its own values."""
        is_logarithmic = any(scale.floor for scale in self.scales.values())
        return self.scales.get(label) or Scale.learn(y, is_logarithmic)

    def view(self, label: Hashable, history: History, origins: np.ndarray) -> View:
        scale = self.scale_of(label, history.y)
        end = max(len(history), int(origins.max()) + 1 + self.horizon)
        effects = self.effects.of(history, end) if self.effects else np.zeros(end)
        return View.of(history, scale, effects)

    def predict(
        self, questions: Sequence[Question], coverage: float | None
    ) -> list[tuple[np.ndarray, np.ndarray | None]]:
        """For each series its forecasts (origins, horizon), and for a `coverage` their bounds
        (origins, horizon, 2). All series go through the kernel part in one call."""
        middles, windows, given = [], [], []
        kernel = self.kernel if self.kernel and self.kernel.share else None
        for view, origins in questions:
            y = filled(view.rest.y, self.season)
            middles.append(self.linear.forecasts(y, origins))
            if kernel:
                windows.append(kernel.windows.rows(view.rest, origins, middles[-1]))
            if self.bands and coverage is not None:
                given.append(conditions(self.linear, y, origins, self.season))

        middle = np.concatenate(middles)
        if kernel:
            rows = Rows(*map(np.concatenate, zip(*windows, strict=True)))
            middle = kernel.blend(rows, kernel.regressor.predict(rows.X))
        forecasts = self._by_series(questions, middle)
        if coverage is None:
            return [(each, None) for each in forecasts]

        if self.bands:
            margins = self.bands.margins(Conditions.joined(given), coverage)
            sides = middle + margins.transpose(2, 0, 1)
        else:
            assert kernel
            outputs = kernel.regressor.predict_interval(rows.X, coverage)
            sides = kernel.blend(rows, outputs.transpose(2, 0, 1))
        bounds = [each.transpose(1, 2, 0) for each in self._by_series(questions, sides)]
        return list(zip(forecasts, bounds, strict=True))

    def _by_series(self, questions: Sequence[Question], values: np.ndarray) -> list[np.ndarray]:
        """Each series' part of (..., origins, horizon), in the user's units."""
        ends = np.cumsum([len(origins) for _, origins in questions])
        parts = np.split(values, ends[:-1], axis=-2)
        return [
            self.in_users_units(view, origins, part)
            for (view, origins), part in zip(questions, parts, strict=True)
        ]

    def in_users_units(self, view: View, origins: np.ndarray, values: np.ndarray) -> np.ndarray:
        """From (..., origins, horizon) of what `view.rest` holds."""
        y = view.observed.y
        values = (
            values + view.levels[origins, None] + following(view.effects, origins, self.horizon)
        )
        values = view.scale.undo(values)
        if self.stops_at_zero or view.scale.floor:
            has_been_negative = np.fmin.accumulate(y)[origins, None] < 0
            values = np.where(has_been_negative, values, values.clip(0))
        steady = steady_values(y, origins, self.horizon, self.steady_periods)
        return np.where(np.isnan(steady), values, steady)
