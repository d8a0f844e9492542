"""One estimator fitted to many splits of one table, with all their tuning in one program."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from jaxwolf import devices
from jaxwolf.estimators import planning
from jaxwolf.estimators.base import Job
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.lssvm.layout import even_tile
from jaxwolf.optimize.runs import Runs
from jaxwolf.optimize.schedule import run_together
from jaxwolf.progress import Monitor
from jaxwolf.tuning.tuner import Tuner

CPU_BATCH_BYTES = 4e9  # a CPU gains nothing from holding more splits at once


def take_rows(table: Any, rows: np.ndarray) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return (table if hasattr(table, "shape") else np.asarray(table))[rows]


def fit_splits(
    estimator: Any, X: Any, y: Any, trains: Sequence[Any], seeds: Sequence[int], groups: Any = None
) -> list[Any]:
    """What `fit` gives on each set of training rows, with that seed as `random_state`."""
    models = [clone(estimator).set_params(random_state=seed) for seed in seeds]

    def parts(rows: np.ndarray) -> list[Any]:
        return [None if whole is None else take_rows(whole, rows) for whole in (X, y, groups)]

    if not isinstance(estimator, WolfLSSVM) or estimator.time_limit:
        tables = zip(models, map(parts, trains), strict=True)
        return [model.fit(X, y, groups=groups) for model, (X, y, groups) in tables]
    monitor, chosen = Monitor(None, estimator.verbose), devices.find_devices(estimator.device)

    def start(number: int) -> tuple[Job, Tuner]:
        X, y, groups = parts(trains[number])
        job = models[number]._prepare(X, y, None, groups)
        job.monitor = monitor
        return job, models[number]._tuner(job, share_pack=False)

    def fit_batch(numbers: range) -> None:
        batch = [(models[number], *start(number)) for number in numbers]
        procedures = [model._tune(job, tuner) for model, job, tuner in batch]
        runs = Runs(1 if devices.on_cpu() else None, tuple(chosen))
        choices = run_together(procedures, monitor, height, runs)
        for (model, job, _), choice in zip(batch, choices, strict=True):
            model._solve(job, choice)

    with devices.computing(estimator.device), monitor:
        job, tuner = start(0)
        needed = max(tuner.footprint, planning.solve_bytes(job.X.shape, job.n_centres))
        lanes = devices.lane_count(needed, job.budget, chosen)
        room = min(job.budget, CPU_BATCH_BYTES) if devices.on_cpu() else job.budget
        height = even_tile(-(-len(models) // lanes), max(1, int(room / lanes / needed)), int)
        numbers = range(len(models))
        batches = [numbers[first : first + height] for first in numbers[::height]]
        devices.map_in_lanes(fit_batch, batches, lanes)
    return models
