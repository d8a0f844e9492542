"""SciPy's local searches in a box, held to a budget. They call the objective from the host, so
the only program to compile is the objective itself."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.optimize import Bounds, OptimizeResult, minimize

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # the value, and its gradient
FIRST_STEP = 0.03  # of the box
FLAT = 0.01  # of `tol`: a slope that gains less across the whole box is rounding
SIMPLEX_TOL = 1e-3  # of the box


class Stop(Exception):
    """The objective raises this to end the search."""


def lbfgs(objective: Objective, x: np.ndarray, box: Bounds, tol: float) -> None:
    """Search from x until two steps in a row gain less than `tol`."""
    span = box.ub - box.lb
    first, gradient = objective(x)
    steepest = np.abs(gradient * span).max()
    if not (np.isfinite(first) and FLAT * tol < steepest < np.inf):
        return
    scale = FIRST_STEP / steepest  # SciPy's first step is the gradient itself
    start = (x - box.lb) / span
    values = [0.0]

    def scaled(unit: np.ndarray) -> tuple[float, np.ndarray]:
        is_start = np.array_equal(unit, start)
        value, slope = (first, gradient) if is_start else objective(box.lb + unit * span)
        if not (np.isfinite(value) and np.isfinite(slope).all()):
            return values[-1] + tol * scale, np.zeros(len(x))  # so that the step is shortened
        return (value - first) * scale, slope * span * scale

    def after_step(intermediate_result: OptimizeResult) -> None:
        values.append(intermediate_result.fun)
        if len(values) > 2 and values[-3] - values[-1] < tol * scale:
            raise Stop

    options = {"maxcor": 15, "ftol": 0, "gtol": 0, "maxls": 6}
    with suppress(Stop):
        minimize(
            scaled,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(0, 1),
            callback=after_step,
            options=options,
        )


def nelder_mead(objective: Objective, x: np.ndarray, box: Bounds, tol: float) -> None:
    span = box.ub - box.lb
    start = (x - box.lb) / span
    inwards = np.where(start < 0.5, 2 * FIRST_STEP, -2 * FIRST_STEP)
    simplex = np.vstack([start, start + np.diag(inwards)])
    options = {"initial_simplex": simplex, "xatol": SIMPLEX_TOL, "fatol": tol}
    with np.errstate(invalid="ignore"):  # failed points are infinite
        minimize(
            lambda unit: objective(box.lb + unit * span)[0],
            start,
            method="Nelder-Mead",
            bounds=Bounds(0, 1),
            options=options,
        )
