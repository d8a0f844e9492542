"""One generation (ask, evaluate, tell), and a hunt made of them."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import Partial, register_dataclass

from jaxwolf.arrays import Numeric, Scalar
from jaxwolf.optimize.base import Arena, Optimizer, as_pytree
from jaxwolf.optimize.draws import fast_key, seed_words
from jaxwolf.optimize.engine.contract import first_generation, is_built_in, pack_width
from jaxwolf.optimize.engine.loop import Record
from jaxwolf.optimize.engine.runs import Task
from jaxwolf.options import check_count
from jaxwolf.runtime.devices import Devices
from jaxwolf.runtime.sharding import map_sharded
from jaxwolf.runtime.tracing import digest, is_traced

Objective = Callable[[Array], Array]
USUAL_PACK = 30
UNLIMITED = np.iinfo(np.int32).max


class HuntState(NamedTuple):
    seed: Array
    inner: object  # the optimiser's own state
    generation: Array
    x: Array
    fun: Array
    n_evals: Array
    n_failed: Array
    milestone: Array  # the best value when the hunt last gained more than `tol`
    stalled: Array  # generations since then
    done: Array
    record: Record


@register_dataclass
@dataclass(frozen=True)
class Hunt:
    """All that defines a hunt but its objective and key. Build one with `plan_hunt`."""

    optimizer: Optimizer
    arena: Arena
    x0: Numeric | None  # points that replace the first ones of generation 0
    patience: int
    tol: Scalar
    max_evals: int
    keep_positions: bool = field(metadata={"static": True})
    keep_diversity: bool = field(metadata={"static": True})
    batch_size: int | None = field(metadata={"static": True})
    devices: Devices = field(default=(), metadata={"static": True})  # share out the pack
    digest: str = field(default="", metadata={"static": True})  # of a user's own functions

    def task(self, objective: Objective, key: Numeric) -> Task:
        step = Partial(Hunt.step, self, as_pytree(objective))
        return Task(Partial(Hunt.init, self), step, key, int(self.arena.n_iter), "hunt")

    @property
    def width(self) -> int:
        """Evaluations per generation."""
        return pack_width(self.optimizer, self.arena)

    def init(self, key: Array) -> HuntState:
        seed = seed_words(key)
        low = self.arena.low
        zero = jnp.zeros((), jnp.int32)
        unknown = jnp.full((), jnp.inf, low.dtype)
        points = jnp.zeros((self.width, *low.shape), low.dtype)
        inner = self.optimizer.init(jax.random.fold_in(fast_key(seed), 0), self.arena)
        return HuntState(
            seed=seed,
            inner=inner,
            generation=zero,
            x=jnp.full_like(low, jnp.nan),
            fun=unknown,
            n_evals=zero,
            n_failed=zero,
            milestone=unknown,
            stalled=zero,
            done=jnp.array(False),
            record=self._record(unknown, zero, inner, points, jnp.full(self.width, unknown), None),
        )

    def ask(self, state: HuntState) -> tuple[Array, HuntState]:
        key = jax.random.fold_in(fast_key(state.seed), state.generation + 1)
        points, inner = self.optimizer.ask(key, state.inner, self.arena, state.generation)
        if self.x0 is not None:
            points = jnp.where(
                state.generation == 0, points.at[: len(self.x0)].set(self.x0), points
            )
        return self.arena.clip(points).astype(state.x.dtype), state._replace(inner=inner)

    def tell(self, state: HuntState, points: Array, values: Array) -> HuntState:
        failed = ~jnp.isfinite(values)
        scores = jnp.where(failed, jnp.inf, values).astype(state.fun.dtype)
        n_evals = state.n_evals + len(points)
        if (is_live := self.live_wolves(state)) is not None:
            failed &= is_live
            scores = jnp.where(is_live, scores, jnp.inf)
            n_evals = state.n_evals + is_live.sum(dtype=jnp.int32)
        best = jnp.argmin(scores)
        improved = scores[best] < state.fun
        fun = jnp.where(improved, scores[best], state.fun)
        gained = fun < state.milestone - self.tol
        stalled = jnp.where(gained, 0, state.stalled + 1)
        inner = self.optimizer.tell(state.inner, points, scores)
        return state._replace(
            inner=inner,
            generation=state.generation + 1,
            x=jnp.where(improved, points[best], state.x),
            fun=fun,
            n_evals=n_evals,
            n_failed=state.n_failed + failed.sum(dtype=jnp.int32),
            milestone=jnp.where(gained, fun, state.milestone),
            stalled=stalled,
            done=(stalled >= self.patience) | (state.generation + 1 >= self.arena.n_iter),
            record=self._record(fun, n_evals, inner, points, scores, is_live),
        )

    def live_wolves(self, state: HuntState) -> Array | None:
        """Which of this generation's points count, or None if the pack never shrinks."""
        if self.optimizer.n_live is None:
            return None
        wanted = self.optimizer.n_live(self.arena, state.generation)
        return jnp.arange(self.width) < jnp.minimum(wanted, self.max_evals - state.n_evals)

    def step(self, objective: Objective, state: HuntState) -> HuntState:
        points, state = self.ask(state)
        # XLA would repeat the optimiser's whole move inside each operation that reads the points.
        points = jax.lax.optimization_barrier(points)
        values = map_sharded(objective, points, self.batch_size, self.devices)
        return self.tell(state, points, values)

    def _record(
        self,
        fun: Array,
        n_evals: Array,
        inner: object,
        points: Array,
        scores: Array,
        is_live: Array | None,
    ) -> Record:
        record = Record(fun, spent=n_evals)
        if self.keep_diversity:
            pack = self.optimizer.members(inner) if self.optimizer.members else points
            record = record._replace(diversity=diversity(pack, self.arena.span, is_live))
        if not self.keep_positions:
            return record
        shown = points if is_live is None else jnp.where(is_live[:, None], points, jnp.nan)
        return record._replace(positions=shown, scores=scores)


def diversity(points: Array, span: Array, is_live: Array | None) -> Array:
    """The root mean square of the coordinates' deviations, as a share of the box."""
    counts = (
        jnp.ones(len(points), points.dtype) if is_live is None else is_live.astype(points.dtype)
    )
    shares = counts / counts.sum()
    offsets = (points - (shares @ points)[None]) / jnp.where(span > 0, span, 1)[None]
    return jnp.sqrt((shares @ offsets**2).mean())


def plan_hunt(
    optimizer: Optimizer,
    low: Numeric,
    high: Numeric,
    *,
    n_wolves: int | None,
    n_iter: int,
    max_evals: int | None = None,
    reserved_evals: int = 0,
    patience: int | None = None,
    tol: float = 0.0,
    x0: Numeric | None = None,
    keep_positions: bool = False,
    keep_diversity: bool = False,
    batch_size: int | None = None,
) -> Hunt:
    """Check the settings. `max_evals`, less `reserved_evals`, sets the number of generations."""
    check_count("n_iter", n_iter)
    for name, count in {
        "max_evals": max_evals,
        "patience": patience,
        "batch_size": batch_size,
    }.items():
        if count is not None:
            check_count(name, count)
    if not is_traced(tol) and not (np.ndim(tol) == 0 and tol >= 0):
        raise ValueError(f"tol must be a number of at least 0; got {tol!r}.")
    if n_wolves is None:
        n_wolves = optimizer.pack_size(len(low), max_evals) if optimizer.pack_size else USUAL_PACK
    check_count("n_wolves", n_wolves)
    arena = Arena(low, high, np.int32(n_iter), int(n_wolves))  # type: ignore[arg-type]
    optimizer = jax.tree.map(as_pytree, optimizer, is_leaf=callable)
    budget = UNLIMITED if max_evals is None else min(UNLIMITED, max_evals - reserved_evals)
    limits = patience or UNLIMITED, tol, int(budget)
    hunt = Hunt(optimizer, arena, x0, *limits, keep_positions, keep_diversity, batch_size)
    if not is_built_in(optimizer):
        hunt = replace(hunt, digest=digest(first_generation, optimizer, arena))
    if x0 is not None and len(x0) > hunt.width:
        raise ValueError(f"x0 has {len(x0)} points, and a generation only {hunt.width}.")
    if max_evals is None:
        return hunt
    if budget < hunt.width:
        polish = f" and {reserved_evals} for the polish" if reserved_evals else ""
        raise ValueError(
            f"max_evals={max_evals} does not pay for one generation of {hunt.width} evaluations"
            f"{polish}. Raise it, or lower n_wolves."
        )
    return replace(hunt, arena=_with_length(arena, _affordable_generations(hunt)))


def _with_length(arena: Arena, n_iter: int) -> Arena:
    return replace(arena, n_iter=np.int32(n_iter))  # type: ignore[arg-type]


def _affordable_generations(hunt: Hunt) -> int:
    fewest = hunt.max_evals // hunt.width
    if (n_live := hunt.optimizer.n_live) is None:
        return fewest

    def cost(n_iter: int) -> int:
        box = np.zeros(hunt.arena.low.shape, hunt.arena.low.dtype)  # the real one may be traced
        arena = _with_length(replace(hunt.arena, low=box, high=box + 1), n_iter)  # type: ignore[arg-type]
        with jax.ensure_compile_time_eval():
            return int(_total_live(n_live, arena))

    most = 2 * fewest
    while cost(most) <= hunt.max_evals and most < hunt.max_evals:
        most *= 2
    return fewest + bisect_right(range(fewest + 1, most), hunt.max_evals, key=cost)


@jax.jit
def _total_live(n_live: Callable[[Arena, Array], Array], arena: Arena) -> Array:
    def add(generation: Array, total: Array) -> Array:
        return total + n_live(arena, generation).astype(total.dtype)

    return jax.lax.fori_loop(jnp.int32(0), arena.n_iter, add, jnp.int32(0))
