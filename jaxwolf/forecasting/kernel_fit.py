"""Tunes and solves the kernel part, and decides how far to trust it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from jaxwolf.estimators.regressors import LSSVR, WolfRegressor
from jaxwolf.fitting.plan import Shape, plan_solver, tuning_size
from jaxwolf.forecasting.model import KernelPart
from jaxwolf.forecasting.task import Task
from jaxwolf.forecasting.tuning import TARGETS, tune_windows
from jaxwolf.forecasting.windows import Rows, Windows, window_at
from jaxwolf.lssvm.kernels import KERNELS
from jaxwolf.optimize.catalogue import find_optimizer
from jaxwolf.runtime.devices import computing
from jaxwolf.runtime.machine import find_machine
from jaxwolf.runtime.progress import Monitor
from jaxwolf.tuning.state import Settings

SHARED = ("kernel", "random_state", "solver", "n_centers", "device", "memory", "verbose")
LUCK = 3  # the gain that tuning finds in noise, in units of one independent error


class Tuned(NamedTuple):
    regressor: LSSVR  # not fitted yet
    windows: Windows
    history: np.ndarray  # the best error after each generation, over the final error
    n_evals: int


class Validation(NamedTuple):
    """The forecasts of the rows that forward-chaining held out."""

    series: np.ndarray
    steps: np.ndarray
    forecasts: np.ndarray


def tune_kernel(task: Task, options: WolfRegressor, seed: int) -> Tuned:
    """`options` holds the user's settings for the search and the machine."""
    machine = find_machine(options.device, options.memory, monitor=Monitor(verbose=options.verbose))
    columns = task.windows.columns()
    shape = Shape(task.n_rows, len(columns.age), task.linear.horizon)
    # A solve that cannot fit in memory is refused before the tuning, not after it.
    plan_solver(options.solver, options.n_centers, shape, True, seed, machine)
    size = tuning_size(options.tune_size, task.n_rows, machine)
    if options.tune_size == "auto":  # neighbouring windows say much the same
        size = min(size, machine.profile.tuning_rows // 2)
    optimizer = find_optimizer(options.optimizer)
    settings = Settings(optimizer, options.n_wolves, options.n_iter, options.patience)
    with computing(options.device), machine.monitor:
        tuning = tune_windows(task, size, KERNELS[str(options.kernel)], settings, seed, machine)

    best = tuning.best
    sigma = np.asarray(columns.sigma(best.point))
    regressor = LSSVR(C=float(10**best.point.log_C), sigma=sigma[np.isfinite(sigma)])
    regressor.set_params(scale="standard", **{name: getattr(options, name) for name in SHARED})
    is_left_to_us = (options.solver, options.n_centers, options.memory) == ("auto", None, None)
    if is_left_to_us and task.n_rows > machine.profile.exact_rows:
        # The future is noisy, so local solves gain under 1% for twice the time.
        regressor.set_params(n_centers=machine.profile.centres // 3)
    length = int(window_at(best.point))
    windows = replace(task.windows, length=length).correcting(TARGETS[str(best.scaling)])
    history = best.hunts[0].history / (best.error or 1) if best.hunts else np.ones(1)
    return Tuned(regressor, windows, history, tuning.n_evals)


def solve_kernel(task: Task, regressor: LSSVR, windows: Windows) -> tuple[KernelPart, Validation]:
    rows, targets = task.examples(windows, np.arange(task.n_rows))
    # Gross values were taken out of the series, so a large target here is real.
    regressor = clone(regressor).set_params(cv=task.origins.splits)
    regressor._trusts_targets = True
    regressor.fit(rows.X, targets)
    evidence = regressor._predictor.evidence()
    regressor.set_params(cv=len(task.origins.splits))  # the model file need not hold the splits

    tested = evidence.rows
    assert tested is not None
    rows = Rows(*(each[tested] for each in rows))
    part = KernelPart(regressor, windows)
    outputs = evidence.held_out.predicted
    wanted = part.blend(rows, targets[tested]) - rows.linear
    part.share = _share(part.blend(rows, outputs) - rows.linear, wanted)
    origins = task.origins
    return part, Validation(
        origins.series[tested], origins.steps[tested], part.blend(rows, outputs)
    )


def _share(offered: np.ndarray, wanted: np.ndarray) -> float:
    """The multiple of the offered corrections that would have been best, shrunk towards 0 as far
    as its gain may be luck. With few windows that leaves the linear part alone."""
    agreement = float((offered * wanted).sum())
    if agreement <= 0:
        return 0.0
    best = min(1.0, agreement / float((offered**2).sum()))
    before = float((wanted**2).sum())
    after = float(((wanted - best * offered) ** 2).sum())
    n_origins, horizon = wanted.shape
    gain = n_origins / horizon * (before - after)  # a horizon of origins is one independent error
    luck = LUCK * after
    return best * (1 - luck / gain) if gain > luck else 0.0
