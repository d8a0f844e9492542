"""One estimator fitted to many splits of one table, with their tuning in batched programs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from jaxwolf.arrays import Indices, ceil_div, even_share
from jaxwolf.estimators.base import LSSVM
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.fitting.choose import pose_problem, tuning_rows
from jaxwolf.fitting.model import solve_and_calibrate
from jaxwolf.fitting.prepare import Job
from jaxwolf.runtime.devices import computing
from jaxwolf.runtime.progress import Monitor
from jaxwolf.runtime.threads import Batch
from jaxwolf.tuning.tune import working_bytes


def take_rows(table: ArrayLike, rows: Indices) -> ArrayLike:
    if isinstance(table, pd.DataFrame | pd.Series):
        return table.iloc[rows]
    return (table if hasattr(table, "shape") else np.asarray(table))[rows]  # type: ignore[index]


def fit_splits[Estimator: BaseEstimator](
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    trains: Sequence[Indices],
    seeds: Sequence[int],
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> list[Estimator]:
    """What `fit` gives on each set of training rows, with that seed as `random_state`."""
    names = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    models = [clone(estimator).set_params(**dict.fromkeys(names, seed)) for seed in seeds]

    def rows_of(number: int) -> tuple[ArrayLike, ArrayLike, None, ArrayLike | None]:
        rows = trains[number]
        own_groups = None if groups is None else take_rows(groups, rows)
        return take_rows(X, rows), take_rows(y, rows), None, own_groups

    if not isinstance(estimator, WolfLSSVM) or estimator.time_limit:
        fits = (delayed(_fit_alone)(model, *rows_of(n)) for n, model in enumerate(models))
        return Parallel(1 if isinstance(estimator, LSSVM) else n_jobs)(fits)

    monitor = Monitor(verbose=estimator.verbose)
    with computing(estimator.device), monitor:
        first = models[0]._prepare(*rows_of(0))
        needed = _bytes_of_one_fit(models[0], first)
        machine = replace(first.machine, monitor=monitor).for_jobs_of(needed)
        room = min(machine.budget, machine.profile.study_bytes) / machine.threads
        height = even_share(ceil_div(len(models), machine.threads), max(1, int(room / needed)))

        def fit_batch(numbers: range) -> None:
            batch = Batch(height)
            alone = replace(machine, threads=1)
            together = replace(alone, batch=batch)
            jobs = {n: models[n]._prepare(*rows_of(n)) if n else first for n in numbers}
            choices = batch.map(
                lambda n: models[n]._choose(replace(jobs[n], machine=together)), numbers
            )
            for n, choice in zip(numbers, choices, strict=True):
                job = replace(jobs[n], machine=alone)
                models[n]._keep(solve_and_calibrate(job, choice, models[n]._is_robust()))

        everyone = range(len(models))
        machine.map(fit_batch, [everyone[start : start + height] for start in everyone[::height]])
    return models


def _fit_alone[Estimator: BaseEstimator](
    model: Estimator, X: ArrayLike, y: ArrayLike, _: None, groups: ArrayLike | None
) -> Estimator:
    takes_groups = isinstance(model, LSSVM) or hasattr(model, "refit")  # a search has `refit`
    return model.fit(X, y, **({"groups": groups} if takes_groups and groups is not None else {}))


def _bytes_of_one_fit(model: WolfLSSVM, job: Job) -> float:
    search = model._search(job)
    tuning = working_bytes(pose_problem(job, search, tuning_rows(job, search)), job.machine)
    return max(
        tuning, job.solver.bytes_needed(job.n_rows, job.n_features, job.Y.shape[1], job.machine)
    )
