"""Any optimiser, on an objective that is not JAX."""

from typing import TypedDict, Unpack

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from jaxwolf.optimize.api import warn_if_all_failed
from jaxwolf.optimize.base import Optimizer, Result, Values
from jaxwolf.optimize.catalogue import DEFAULT_OPTIMIZER, find_optimizer
from jaxwolf.optimize.draws import as_keys
from jaxwolf.optimize.engine.driver import Hunt, HuntState, plan_hunt
from jaxwolf.optimize.engine.loop import Record
from jaxwolf.optimize.engine.runs import result_of
from jaxwolf.optimize.space import BoundsOption, parse_space

_init = jax.jit(Hunt.init)
_tell = jax.jit(Hunt.tell)


@jax.jit
def _ask(hunt: Hunt, state: HuntState) -> tuple[Array, HuntState, Array | None]:
    return *hunt.ask(state), hunt.live_wolves(state)


class HuntOptions(TypedDict, total=False):
    max_evals: int | None
    patience: int | None
    tol: float
    keep_positions: bool
    keep_diversity: bool


class AskTell:
    """A hunt whose points the caller evaluates. It computes in float64, and can be pickled.

    Parameters
    ----------
    bounds, key, optimizer, n_wolves, n_iter, maximize, x0
        As for `minimize`, with one key. A `Choice` may hold any objects.
    **options
        `minimize`'s `max_evals`, `patience`, `tol`, `keep_positions` and `keep_diversity`.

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
        bounds: BoundsOption,
        *,
        key: Array | int,
        optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
        n_wolves: int | None = None,
        n_iter: int = 500,
        maximize: bool = False,
        x0: Values = None,
        **options: Unpack[HuntOptions],
    ) -> None:
        with jax.enable_x64(True):
            self._space = parse_space(bounds)
            key = as_keys(key)
            if key.ndim:
                raise ValueError(f"AskTell takes one key; got an array of shape {key.shape}.")
            self._hunt = plan_hunt(
                find_optimizer(optimizer),
                self._space.low,
                self._space.high,
                n_wolves=n_wolves,
                n_iter=n_iter,
                x0=None if x0 is None else self._space.encode(x0),
                **options,
            )
            self._state = jax.device_get(_init(self._hunt, key))
        self._sign = -1.0 if maximize else 1.0
        self._asked: tuple[np.ndarray, HuntState, int] | None = None
        self._records: list[Record] = []

    @property
    def n_iter(self) -> int:
        """The most generations that the hunt may take."""
        return int(self._hunt.arena.n_iter)

    @property
    def done(self) -> bool:
        return bool(self._state.done)

    def ask(self) -> Values:
        """This generation's points: rows of an array, or dicts if the bounds had names.

        Asking again before `tell` gives the same points.
        """
        if self.done:
            raise RuntimeError("The hunt is over: its budget is spent or its patience ran out.")
        with jax.enable_x64(True):
            points, state, is_live = jax.device_get(_ask(self._hunt, self._state))
        n_live = len(points) if is_live is None else int(is_live.sum())
        self._asked = points, state, n_live
        return self._space.decode_for_python(points[:n_live])

    def tell(self, values: ArrayLike) -> None:
        """One value for each point, in order. NaN or None marks a failure."""
        if self._asked is None:
            raise RuntimeError("There are no points to score: call ask before each tell.")
        points, state, n_live = self._asked
        scores = self._sign * np.asarray(values, float)
        if scores.shape != (n_live,):
            raise ValueError(f"tell needs {n_live} values; got shape {scores.shape}.")
        scores = np.pad(scores, (0, len(points) - n_live))
        with jax.enable_x64(True):
            self._state = jax.device_get(_tell(self._hunt, state, points, scores))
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
            positions = [decode(points[~np.isnan(points[:, 0])]) for points in found.positions]
            found = found._replace(positions=positions, scores=self._sign * found.scores)
        return found._replace(
            x=decode(found.x[None])[0] if np.isfinite(found.fun) else None,
            fun=self._sign * float(found.fun),
            history=self._sign * found.history,
            n_evals=int(found.n_evals),
            n_failed=int(found.n_failed),
        )
