"""The forecaster's tuning, as one more problem for the same stages.

The window's length is a coordinate of the hunt that masks the older lags. So one compiled program
scores every length, on the same target rows.
"""

from functools import partial

import numpy as np

from jaxwolf.forecasting.task import Task
from jaxwolf.lssvm.kernels import Kernel
from jaxwolf.lssvm.scores import rmse
from jaxwolf.runtime.machine import Machine
from jaxwolf.tuning.box import Box
from jaxwolf.tuning.hunt import hunt
from jaxwolf.tuning.point import WidthPrior
from jaxwolf.tuning.polish import Effort, compile_polish, polish
from jaxwolf.tuning.problem import Problem, tuning_method
from jaxwolf.tuning.state import Settings, Tuning
from jaxwolf.tuning.tune import Stage, tune

# What the kernel part predicts: changes from the last value, or the linear part's errors. Relative
# errors are in units of the window's own volatility, and so follow growth.
TARGETS = {
    "changes": False,
    "errors": True,
}
# Rows of (low, high) for log10 C and log10 sigma, on standardised columns.
HUNTED = [(-1.0, 4.0), (-0.3, 1.5)]
POLISHED = [(-4.0, 8.0), (-1.5, 3.0)]
FEWEST_HORIZONS = 4  # of validation rows. With fewer, tuning would only follow noise
OFFSET_COST = 1e-3  # the share of the error that an offset of 1 must gain
EFFORT = Effort(max_evals=25, tol=5e-4)


def tune_windows(
    task: Task, n_rows: int, kernel: Kernel, settings: Settings, seed: int, machine: Machine
) -> Tuning:
    """Errors are in units of the series' usual step, and windows in log10."""
    tables = {
        name: task.table(task.windows.correcting(corrects), n_rows, seed)
        for name, corrects in TARGETS.items()
    }
    lengths = np.log10([task.lengths])
    box = Box(
        names=("C", "sigma", "window"),
        sides=np.r_[HUNTED, lengths],
        limits=np.r_[POLISHED, lengths],
        apex=np.mean(HUNTED, axis=1),
        hunted_only=("window",),
    )
    columns = task.windows.columns()
    problem = Problem(
        tables={name: table.data for name, table in tables.items()},
        units={name: table.units for name, table in tables.items()},
        cv=tables["changes"].splits,
        score=rmse,
        kernel=kernel,
        box=box,
        widths=columns,
        n_offsets=columns.n_groups,
        n_features=columns.n_groups,
        prior_for=_prior,
        method=tuning_method(machine),
        seed=seed,
    )
    stages = RACE + HUNT_AGAIN * (task.lengths[0] < task.lengths[1])
    if sum(len(test) for _, test in task.origins.splits) < FEWEST_HORIZONS * task.linear.horizon:
        stages = [_enter_both, _keep_untuned]
    return tune(problem, settings, machine, stage_list=stages)


def _prior(n_rows: int) -> WidthPrior:
    return WidthPrior(deviation=(2 * OFFSET_COST * n_rows) ** -0.5, knee=100.0)


def _enter_both(tuning: Tuning) -> Tuning:
    """Each starts with the longest window."""
    start = tuning.best
    longest = start.point._replace(settings={"window": tuning.box.sides[-1, 1]})
    return tuning.keep(*(start.at(longest)._replace(scaling=name) for name in TARGETS))


def _polish_widths(tuning: Tuning) -> Tuning:
    return polish(tuning, tuning.candidates, EFFORT, frees_widths=True)


def _keep_best(tuning: Tuning) -> Tuning:
    return tuning.keep(tuning.best)


def _keep_untuned(tuning: Tuning) -> Tuning:
    """A stiff correction of the linear part."""
    errors = tuning.candidates[-1]
    return tuning.keep(errors.at(errors.point._replace(log_C=0.0)))


_hunt = partial(hunt, from_candidates=True)
RACE: list[Stage] = [_enter_both, compile_polish, _hunt, _polish_widths, _keep_best]
HUNT_AGAIN: list[Stage] = [_hunt, _polish_widths]  # the tuned widths may suit another window
