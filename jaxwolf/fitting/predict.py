"""What a fitted model says about new rows of features, as (rows, columns) arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from jaxwolf.fitting.calibrate import Evidence
from jaxwolf.fitting.model import Model
from jaxwolf.fitting.scale import ScaledRows
from jaxwolf.lssvm.solution import Solution, importances
from jaxwolf.runtime.devices import DeviceOption, computing, current_device, find_devices
from jaxwolf.runtime.machine import thread_count
from jaxwolf.runtime.profile import Profile, profile_of
from jaxwolf.runtime.threads import map_in_threads
from jaxwolf.uncertainty.distance import Distance
from jaxwolf.uncertainty.intervals import Errors
from jaxwolf.uncertainty.probabilities import class_logits, log_probabilities

BLOCK_ROWS = 2048


class Predictor(NamedTuple):
    model: Model
    device: DeviceOption

    @contextmanager
    def on_device(self) -> Iterator[tuple[Solution, Profile]]:
        """A model from a GPU still predicts where there is none."""
        try:
            devices = find_devices(self.device)
        except ValueError:
            devices = None
        # A user's kernel is taken as it is now.
        params = self.model.choice.params(self.model.n_features)
        with computing(devices):
            yield self.model.solution.with_params(params), profile_of(current_device().platform)

    def values(self, X: np.ndarray) -> np.ndarray:
        """The fitted function."""
        with self.on_device() as (solution, profile):
            return solution.predict(ScaledRows(X, self.model.scaling), profile)

    def means(self, X: np.ndarray) -> np.ndarray:
        return self.model.limited(self.values(X))

    def means_and_deviations(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self.values(X)
        return self.model.limited(values), self.errors().deviations() * self._scales(X, values)

    def bounds(self, X: np.ndarray, coverage: float) -> np.ndarray:
        """(rows, targets, 2)"""
        margins = self.errors().margins(coverage)
        values = self.values(X)
        scales = self._scales(X, values)
        return np.stack([self.model.limited(values + side * scales) for side in margins.T], axis=-1)

    def class_numbers(self, X: np.ndarray) -> np.ndarray:
        return class_logits(self.values(X)).argmax(axis=1)

    def log_probabilities(self, X: np.ndarray) -> np.ndarray:
        slopes = self.evidence().slopes
        assert slopes is not None
        return log_probabilities(self.values(X), slopes)

    def importances(self) -> np.ndarray:
        with self.on_device() as (solution, profile):
            return importances(solution, profile, self.model.choice.metric)

    def evidence(self) -> Evidence:
        with self.on_device() as (solution, profile):
            return self.model.calibration.evidence(solution.params, profile)

    def errors(self) -> Errors:
        evidence = self.evidence()
        return Errors(evidence.held_out, evidence.spread.scales if evidence.spread else None)

    def _scales(self, X: np.ndarray, values: np.ndarray) -> np.ndarray:
        """With the allowance for what tuning has fitted."""
        scales = np.ones_like(values)
        if spread := self.evidence().spread:
            # A clip would make a far-out row look like one at the edge of the data.
            rows = ScaledRows(X, self.model.scaling.unclipped())
            with self.on_device() as (solution, profile):
                distance = Distance(spread.reference, solution.params)

                def fill(start: int) -> None:
                    at = slice(start, start + BLOCK_ROWS)
                    block = rows[at]
                    scales[at] = spread.scales_at(block, values[at], distance.deviation(block))

                map_in_threads(fill, range(0, len(X), BLOCK_ROWS), thread_count(profile))
        return scales * self.model.calibration.optimism
