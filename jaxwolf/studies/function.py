"""A function in a box, as a problem of a study."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import jax
import numpy as np
from jax.typing import ArrayLike

from jaxwolf.optimize.api import minimize
from jaxwolf.optimize.base import Result
from jaxwolf.optimize.space import BoundsOption, parse_space
from jaxwolf.runtime.tracing import digest
from jaxwolf.studies.plain import run_in_python
from jaxwolf.studies.run import Resources, Run, Settings, plain_values


@dataclass(frozen=True)
class Function:
    """A function to minimise in a study. It is computed in float64.

    Parameters
    ----------
    fun : callable
        `fun(x, *args)` gives one number. It may be written in JAX or in plain Python.
    bounds, args, constraints, maximize
        As for `minimize`.
    optimum : float, optional
        The best value, if it is known. Results then show the error above it.
    target : float, optional
        Reaching it counts as solving the problem.
    floor : float, optional
        Scores at or beyond it count as equal in the tests and the ranks.
    jit : bool, optional
        Whether to compile `fun`. By default it is compiled if JAX can trace it, and gets the same
        program twice. Otherwise it is called once for each point, with NumPy values.

    Examples
    --------
    >>> from jaxwolf import study
    >>> problem = Function(lambda x: float(abs(x[0] - 2)), [(0, 5)], optimum=0, target=0.1)
    >>> study(problem, "pso", n_seeds=2, n_iter=10).summary()["solved"].tolist()
    [1.0]
    """

    fun: Callable[..., ArrayLike]
    bounds: BoundsOption
    _: KW_ONLY
    args: tuple[object, ...] = ()
    constraints: Callable[..., ArrayLike] | None = None
    maximize: bool = False
    optimum: float | None = None
    target: float | None = None
    floor: float | None = None
    jit: bool | None = None

    paired = False
    measure = "best value"

    @property
    def history_rises(self) -> bool:
        return self.maximize

    @property
    def n_dims(self) -> int:
        return len(parse_space(self.bounds).low)

    @cached_property
    def is_compiled(self) -> bool:
        """Tracing would freeze the noise of a function that draws it in Python."""
        if self.jit is not None:
            return self.jit
        try:
            return self._program() == self._program()
        except Exception:  # libraries refuse a tracer in many ways, and a real fault comes again
            return False

    def identity(self) -> object:
        """Its values show changes that its code does not. A simulator is too costly to probe."""
        values = None
        if self.is_compiled:
            probe = self._minimize(key=0, optimizer="random", n_iter=1, keep_positions=True)
            values = probe.scores.astype(np.float32)
        return self.fun, self.constraints, self.bounds, self.args, self.maximize, values

    def run(self, seeds: Sequence[int], settings: Settings, resources: Resources) -> list[Run]:
        if not self.is_compiled:
            return [
                _as_run(each) for each in run_in_python(self, seeds, settings, resources.n_jobs)
            ]
        options = settings._asdict()
        del options["widen"]
        keys = jax.vmap(jax.random.key)(np.array(seeds, np.uint32))
        found = self._minimize(key=keys, keep_diversity=True, device=resources.device, **options)
        return [_as_run(jax.tree.map(lambda rows, n=n: rows[n], found)) for n in range(len(seeds))]

    def _minimize(self, **options: object) -> Result:
        options |= {"args": self.args, "constraints": self.constraints, "maximize": self.maximize}
        with jax.enable_x64(True):
            found = minimize(self.fun, self.bounds, verbose=False, **options)  # type: ignore[arg-type]
            return jax.device_get(found)

    def _program(self) -> list[str]:
        with jax.enable_x64(True):
            space = parse_space(self.bounds).for_jax()
            return [
                digest(lambda point, own=own: own(space.decode(point), *self.args), space.low)
                for own in (self.fun, self.constraints)
                if own is not None
            ]


def _as_run(result: Result) -> Run:
    # A run that stopped early repeats its last record while the others of its batch go on.
    has_run = np.diff(result.spent, prepend=0) > 0
    score = float(result.fun)
    details: dict[str, float] = {"n_failed": int(result.n_failed)}
    if result.violation is not None:
        details |= {"violation": float(result.violation), "feasible": bool(result.violation == 0)}
        score = score if details["feasible"] else np.nan
    spent, history, diversity = (
        each[has_run] for each in (result.spent, result.history, result.diversity)
    )
    return Run(
        score, plain_values(result.x), int(result.n_evals), spent, history, diversity, details
    )
