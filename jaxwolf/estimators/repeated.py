"""One estimator fitted to many splits of one table, with all their tuning in one program."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from jaxwolf import devices
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.optimize.runs import Runs
from jaxwolf.optimize.schedule import run_together
from jaxwolf.sharding import shared_budget

BATCH_BYTES = 4e9  # a CPU gains nothing from holding more splits at once


def fit_splits(
    estimator: Any, X: Any, y: Any, trains: Sequence[Any], seeds: Sequence[int], groups: Any = None
) -> list[Any]:
    """What `fit` gives on each set of training rows, with that seed as `random_state`."""
    models = [clone(estimator).set_params(random_state=seed) for seed in seeds]

    def parts(rows: np.ndarray) -> list[Any]:
        return [None if whole is None else _safe_indexing(whole, rows) for whole in (X, y, groups)]

    if not isinstance(estimator, WolfLSSVM) or estimator.time_limit:
        tables = zip(models, map(parts, trains), strict=True)
        return [model.fit(X, y, groups=groups) for model, (X, y, groups) in tables]
    with devices.computing(estimator.device):
        budget, batch = shared_budget(estimator.memory, estimator.device), []
        room = min(budget, BATCH_BYTES) if devices.on_cpu() else budget
        for model, (X_part, y_part, groups_part) in zip(models, map(parts, trains), strict=True):
            job = model._prepare(X_part, y_part, None, groups_part)
            tuner = model._tuner(job, share_pack=False)
            batch.append((model, job, tuner))
            if model is models[-1] or (len(batch) + 1) * tuner.footprint > room:
                _fit_batch(batch, budget, devices.find_devices(estimator.device))
                batch.clear()
    return models


def _fit_batch(batch: list[Any], budget: int, chosen: list[Any]) -> None:
    models, jobs, tuners = zip(*batch, strict=True)
    lanes = min(len(batch), devices.lane_count(tuners[0].footprint, budget, chosen))
    runs = Runs(1 if devices.on_cpu() else None, tuple(chosen))
    procedures = [model._tune(job, tuner) for model, job, tuner in batch]
    choices = run_together(procedures, jobs[0].monitor, lanes, runs)
    for model, job, choice in zip(models, jobs, choices, strict=True):
        model._solve(job, choice)
