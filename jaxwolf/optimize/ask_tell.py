"""Any optimiser, on an objective that is not JAX."""

from typing import Any

import jax
import numpy as np
from jax import Array

from jaxwolf.optimize.api import warn_if_all_failed
from jaxwolf.optimize.base import Optimizer, Result
from jaxwolf.optimize.catalogue import DEFAULT_OPTIMIZER, find_optimizer
from jaxwolf.optimize.draws import as_keys
from jaxwolf.optimize.engine.driver import Hunt, plan_hunt
from jaxwolf.optimize.engine.runs import result_of
from jaxwolf.optimize.space import parse_space

_init = jax.jit(Hunt.init)
_ask = jax.jit(Hunt.ask)
_tell = jax.jit(Hunt.tell)


class AskTell:
    """A hunt whose points the caller evaluates. It computes in float64, and can be pickled.

    The parameters are `minimize`'s, and so are the `options`: `max_evals`, `patience`, `tol` and
    `keep_positions`. A `Choice` may hold any objects.

    Examples
    --------
    >>> hunt = AskTell([(-5, 5)], key=0, n_wolves=10, n_iter=30)
    >>> while not hunt.done:
    ...     hunt.tell([abs(point[0] - 2) for point in hunt.ask()])
    >>> round(float(hunt.result.x[0]), 2)
    2.0
    """

    def __init__(
        self,
        bounds: Any,
        *,
        key: Array | int,
        optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
        n_wolves: int = 30,
        n_iter: int = 500,
        maximize: bool = False,
        x0: Any = None,
        **options: Any,
    ) -> None:
        with jax.enable_x64(True):
            self._space, key = parse_space(bounds), as_keys(key)
            if key.ndim:
                raise ValueError(f"AskTell takes one key; got an array of shape {key.shape}.")
            options |= {"n_wolves": n_wolves, "n_iter": n_iter}
            options["x0"] = None if x0 is None else self._space.encode(x0)
            low, high = self._space.low, self._space.high
            self._hunt = plan_hunt(find_optimizer(optimizer), low, high, **options)
            self._state = jax.device_get(_init(self._hunt, key))
        self._sign = -1.0 if maximize else 1.0
        self._asked: Any = None
        self._records: list[Any] = []

    @property
    def n_iter(self) -> int:
        """The most generations that the hunt may take."""
        return int(self._hunt.arena.n_iter)

    @property
    def done(self) -> bool:
        return bool(self._state.done)

    def ask(self) -> Any:
        """This generation's points: rows of an array, or dicts if the bounds had names.

        Asking again before `tell` gives the same points.
        """
        if self.done:
            raise RuntimeError("The hunt is over: its budget is spent or its patience ran out.")
        with jax.enable_x64(True):
            self._asked = jax.device_get(_ask(self._hunt, self._state))
        return self._space.decode_for_python(self._asked[0])

    def tell(self, values: Any) -> None:
        """One value for each point, in order. NaN or None marks a failure."""
        if self._asked is None:
            raise RuntimeError("There are no points to score: call ask before each tell.")
        (points, state), values = self._asked, np.asarray(values, float)
        if values.shape != (len(points),):
            raise ValueError(f"tell needs {len(points)} values; got shape {values.shape}.")
        with jax.enable_x64(True):
            self._state = jax.device_get(_tell(self._hunt, state, points, self._sign * values))
        self._asked = None
        self._records.append(self._state.record)

    @property
    def result(self) -> Result:
        """The outcome so far. `x` is None while every evaluation has failed."""
        if not self._records:
            raise RuntimeError("There is no result before the first tell.")
        found = result_of(self._state, jax.tree.map(lambda *r: np.stack(r), *self._records))
        warn_if_all_failed(found)
        decode = self._space.decode_for_python
        if found.positions is not None:
            positions = [decode(points) for points in found.positions]
            found = found._replace(positions=positions, scores=self._sign * found.scores)
        return found._replace(
            x=decode(found.x[None])[0] if np.isfinite(found.fun) else None,
            fun=self._sign * float(found.fun),
            history=self._sign * found.history,
            n_evals=int(found.n_evals),
            n_failed=int(found.n_failed),
        )
