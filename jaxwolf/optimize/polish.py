"""A local search from the pack's best point."""

from typing import Any

from jax.tree_util import Partial

from jaxwolf.optimize import lbfgs, nelder_mead
from jaxwolf.optimize.base import Result, as_pytree
from jaxwolf.optimize.driver import Objective
from jaxwolf.optimize.loop import iterate
from jaxwolf.options import check_choice
from jaxwolf.progress import Monitor

# Each has `init(x, low, high)` and `step(objective, low, high, tol, state)`.
METHODS: dict[str, Any] = {"lbfgs": lbfgs, "nelder-mead": nelder_mead}


def polish_method(polish: bool | str | None) -> str | None:
    """The method that a user's `polish` option names, if any."""
    check_choice("polish", polish, [True, False, None, *METHODS])
    return "lbfgs" if polish is True else polish or None


def run_polish(
    method: str,
    objective: Objective,
    x: Any,
    low: Any,
    high: Any,
    *,
    max_evals: int,
    tol: float,
    monitor: Monitor,
) -> Result:
    """The best point evaluated, which includes `x`. Gains below `tol` end the search."""
    search = METHODS[method]
    step = Partial(search.step, as_pytree(objective), low, high, tol)
    end, history = iterate(step, search.init(x, low, high), max_evals, monitor, "polish")
    return Result(end.x, end.fun, history, end.n_evals, end.n_failed)
