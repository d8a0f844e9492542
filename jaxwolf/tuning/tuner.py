"""A tuning run: hunt, polish, race the kernels and scalings, and free the widths.

Its stages are procedures (see `optimize.schedule`), so that many fits can share one program.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxwolf.devices import lane_count
from jaxwolf.lssvm.kernels import ANY_RADIAL, Params, rbf
from jaxwolf.lssvm.pack import GRADIENT_FOOTPRINT, pack_batch
from jaxwolf.lssvm.robust import first_trust, reweigh
from jaxwolf.optimize.base import Result
from jaxwolf.optimize.driver import Hunt, plan_hunt
from jaxwolf.optimize.polish import polish_task
from jaxwolf.optimize.runs import Task
from jaxwolf.optimize.schedule import Procedure
from jaxwolf.progress import Monitor
from jaxwolf.tuning.box import default_box
from jaxwolf.tuning.fitness import PackFitness, Posterior, is_stepped
from jaxwolf.tuning.problem import Problem
from jaxwolf.tuning.screen import sparse_start

HUNTED_KERNEL = "matern32"  # in the middle of the race for smoothness
MAX_OFFSET = 2.5  # log10, between a feature's width and the common one
MAX_WIDENINGS = 4
MANHATTAN_FEATURES = 64  # it has no matrix product to lean on, so more would be slow
MANHATTAN_START = (1.5, 1.0)  # from the apex: it is nearly additive when it is wide
# log10, above the apex. Beyond it the hunted kernel's valley is flat, and rounding would steer.
STEADY_C = 5.5
CONTENDER = 1.1  # times the best error
VALLEY_SLOPE = 1 / 7  # log10 sigma per log10 C
VALLEY_HOPS = (-2, 2, 4.5)
WAY_OUT = "Lower tune_size, raise memory, or set n_centers."


class Effort(NamedTuple):
    max_evals: int
    tol: float  # the least gain worth having, as a share of the error


PRECISE, THOROUGH = Effort(40, 1e-5), Effort(30, 2e-4)
SCOUTING, BRIEF, CORRECTING = Effort(15, 5e-4), Effort(10, 1e-3), Effort(12, 3e-4)


@dataclass(frozen=True)
class Plan:
    """The user's settings, checked."""

    hunt: dict[str, Any]  # arguments of `plan_hunt`
    max_evals: int | None
    bounds: dict[str, np.ndarray]
    widen: bool
    polish: str | None
    bandwidth: str
    robust: bool
    budget: int
    devices: tuple[Any, ...]  # that share out the pack; none for one of a batch of fits


class Candidate(NamedTuple):
    kernel: Any  # its name in the race
    view: Any
    z: np.ndarray  # a point of `Posterior`
    error: float = np.inf
    merit: float = np.inf  # lower is better


class Tuner:
    """Holds the best candidate so far and the counts, as the stages improve on it."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor) -> None:
        self.problem, self.plan, self.monitor = problem, plan, monitor
        self.n_evals = self.n_failed = 0
        self.hunts: list[Result] = []
        view = next(iter(problem.views))
        self.box = default_box(problem.data(view), problem.kernel, plan.bounds, plan.widen)
        self.frees_widths = plan.bandwidth != "shared" and problem.n_features > 1
        self.hunts_widths = self.frees_widths and not plan.polish
        self.n_offsets = problem.n_columns if self.frees_widths else 0
        centre = np.r_[self.box.sides.mean(axis=1), np.zeros(self.n_offsets)]
        self.first = self.best = Candidate(HUNTED_KERNEL, view, centre)
        if plan.robust:
            self.problem = replace(problem, trust=first_trust(problem.data(view)))
        objective = self.problem.objective(HUNTED_KERNEL, view)
        self.batch_size = pack_batch(objective.footprint, plan.budget, WAY_OUT, bool(plan.polish))
        self.footprint = objective.footprint * max(GRADIENT_FOOTPRINT, self.batch_size)
        self.lanes = lane_count(self.footprint, plan.budget, plan.devices)

    def tune(self) -> Procedure[None]:
        yield from self._search()
        yield from self._widen()
        if not self.plan.polish:
            return
        yield from self._reweigh()
        others = [self._fresh(view=view) for view in list(self.problem.views)[1:]]
        shared = [self.best, *(yield from self._polish(others, BRIEF))]
        self.best = _best_of((yield from self._free_widths(shared)))
        if self.problem.kernel is ANY_RADIAL:
            yield from self._race_kernels()
        yield from self._reweigh()
        yield from self._widen()

    def correct(self, larger: Problem) -> Procedure[None]:
        """Carry on from the best point on more rows: a subsample's widths are too wide for them."""
        if self.plan.robust:
            data = larger.data(self.best.view)
            larger = replace(larger, trust=reweigh(data, self.params(), first_trust(data)))
        sample, self.problem = self.problem, larger
        (corrected,) = yield from self._polish([self._fresh()], CORRECTING, self.per_feature)
        self.problem = sample
        if np.isfinite(corrected.merit):
            corrected = self._judge(corrected)  # the reported error stays the one under `cv`
        self.best = corrected if np.isfinite(corrected.error) else self.best
        yield from self._widen()

    @property
    def per_feature(self) -> bool:
        return self.plan.bandwidth == "per_feature" or self._has_offsets

    def params(self) -> Params:
        """The best candidate's, on the padded columns."""
        z = self.best.z if self.per_feature else self.best.z[: len(self.box.names)]
        return self.problem.params(self.best.kernel, self._posterior(self.best).point(z))

    def whole_hunt(self) -> Result:
        """The hunts in the first box and in any wider ones, as one."""
        best = min(self.hunts, key=lambda hunt: hunt.fun)
        each = Result(*zip(*self.hunts, strict=True))
        history = np.minimum.accumulate(np.concatenate(each.history))
        trail = np.concatenate(each.positions), np.concatenate(each.scores)
        return Result(best.x, best.fun, history, sum(each.n_evals), sum(each.n_failed), *trail)

    def optimism(self) -> float:
        """How much too small tuning has made the held-out errors: a factor like Akaike's."""
        offsets = min(2 * self._posterior(self.best).penalty(self.best.z), self.problem.n_features)
        return float(np.exp((len(self.box.names) + offsets) / self.problem.n_tested))

    def _search(self) -> Procedure[None]:
        hunt, key = self._plan_hunt(), np.array([len(self.hunts), self.problem.seed], np.uint32)
        fitness = self.problem.pack_fitness(
            self.first.kernel, self.first.view, not self.hunts_widths
        )
        tasks = [hunt.task(fitness, key)]
        if self.plan.polish and self.lanes > 1:
            # A polish of no steps compiles while the pack hunts.
            tasks.append(self._polish_task(self.first, THOROUGH, False)._replace(n_steps=0))
        self._record_hunt((yield tasks)[0], fitness.unit)
        ends_here = self.problem.kernel is not ANY_RADIAL and not self.frees_widths
        (self.best,) = yield from self._polish([self.best], PRECISE if ends_here else THOROUGH)
        if self.problem.kernel.function is rbf and self.best.z[0] > self.box.apex[0] + 1:
            yield from self._walk_valley()

    def _plan_hunt(self) -> Hunt:
        sides, budget = self.box.sides, self.plan.max_evals
        if self.hunts_widths:
            sides = np.repeat(sides, [1, self.n_offsets] + [1] * (len(sides) - 2), axis=0)
        hunt = plan_hunt(
            low=sides[:, 0],
            high=sides[:, 1],
            max_evals=budget,
            reserved_evals=budget // 4 if budget and self.plan.polish else 0,
            keep_positions=True,
            batch_size=self.batch_size,
            **self.plan.hunt,
        )
        return replace(hunt, batch_size=min(self.batch_size, hunt.width), devices=self.plan.devices)

    def _record_hunt(self, hunt: Result, unit: float) -> None:
        self._count(hunt)
        if not np.isfinite(hunt.fun):
            raise ValueError(
                f"All {hunt.n_evals} candidates failed: their systems were too close to singular, "
                "or the score was not finite. Lower the bounds of C, or check kernel and scoring."
            )
        errors = {name: getattr(hunt, name) * unit for name in ("fun", "history", "scores")}
        self.hunts.append(hunt._replace(**errors))
        z = np.r_[hunt.x, np.zeros(self.n_offsets)]
        if self.hunts_widths:
            widths, rest = np.split(hunt.x[1:], [self.n_offsets])
            common = widths[: self.problem.n_features].mean()
            z = np.r_[hunt.x[0], common, rest, widths - common]
        found = self.first._replace(z=z, error=float(errors["fun"]))
        if self._stepped:
            found = self._judge(found)
        if found.error <= self.best.error:
            self.best = found

    def _widen(self) -> Procedure[None]:
        """The polish ranges over the limits, so the box just follows. Without one, hunt again."""
        for _ in range(MAX_WIDENINGS):
            wider = self.box.widened(self.best.z[: len(self.box.names)])
            if np.array_equal(wider.sides, self.box.sides):
                return
            if not self.plan.polish and (self.plan.max_evals or self.monitor.seconds_left <= 0):
                return
            self.box = wider
            if not self.plan.polish:
                yield from self._search()

    def _walk_valley(self) -> Procedure[None]:
        """An RBF's error has one long valley, from its apex towards large C and wide kernels, with
        several dips and flat side arms. A polish ends in the nearest, so try the others too."""
        found, starts = self.best, [self.box.apex]
        if found.z[0] > self.box.apex[0] + 2:
            starts += [found.z[:2] + hop * np.array([1, VALLEY_SLOPE]) for hop in VALLEY_HOPS]
        inside = np.unique(np.clip(starts, *self.box.limits.T), axis=0)
        scouts = [self._fresh(z=np.r_[start, found.z[2:]]) for start in inside]
        rival = _best_of((yield from self._polish(scouts, SCOUTING)))
        if rival.error < 1.005 * found.error:
            self.best = _best_of([found, *(yield from self._polish([rival], PRECISE))])

    def _free_widths(self, shared: list[Candidate]) -> Procedure[list[Candidate]]:
        if not self.frees_widths:
            return shared
        starts, problem = [*shared], self.problem
        sparse = sparse_start(problem.data(self.best.view), problem.n_features, problem.n_tested)
        if sparse is not None:
            common = np.r_[self.box.apex[0], sparse[0], self.best.z[2 : len(self.box.names)]]
            z = np.r_[common.clip(*self.box.limits.T), sparse[1:].clip(-MAX_OFFSET, MAX_OFFSET)]
            starts, shared = [*starts, self._fresh(z=z)], [*shared, _best_of(shared)]
        freed = yield from self._polish(starts, THOROUGH, free=True)
        if self.plan.bandwidth == "per_feature" or self._stepped:
            return freed
        # Widths that only follow noise gain about what their prior costs.
        return [
            free if one.merit > free.merit + self._posterior(free).penalty(free.z) + 1 else one
            for one, free in zip(shared, freed, strict=True)
        ]

    def _race_kernels(self) -> Procedure[None]:
        """A sum of distances is another shape of model, which gets widths of its own."""
        rivals = [self._fresh(kernel=name) for name in ("rbf", "matern52", "laplace")]
        if self.problem.n_features <= MANHATTAN_FEATURES:
            z = self.best.z.copy()
            z[:2] = np.clip(self.box.apex + MANHATTAN_START, *self.box.limits.T)
            rivals.append(self._fresh(kernel="manhattan", z=z))
        scouts = yield from self._polish(rivals, BRIEF)
        finalists = [_best_of(scouts[:3]), *scouts[3:]]
        close = [each for each in finalists if each.error < CONTENDER * self.best.error]
        polished = yield from self._polish(close, THOROUGH, self.per_feature)
        self.best = _best_of([self.best, *polished, *scouts])

    def _reweigh(self) -> Procedure[None]:
        if self.plan.robust:
            trust = reweigh(self.problem.data(self.best.view), self.params(), self.problem.trust)
            self.problem = replace(self.problem, trust=trust)
            start = self.best._replace(merit=np.inf)
            (self.best,) = yield from self._polish([start], THOROUGH, self._has_offsets)

    def _polish(
        self, starts: list[Candidate], effort: Effort, free: bool = False
    ) -> Procedure[list[Candidate]]:
        """Each start, or a better point near it. Only with `free` do the features' widths part."""
        if not starts or not self.plan.polish or self.monitor.seconds_left <= 0:
            return starts
        tasks = [self._polish_task(start, effort, free) for start in starts]
        if self.plan.max_evals:
            share = (self.plan.max_evals - self.n_evals) // len(tasks)
            if share < 1:
                return starts
            tasks = [task._replace(n_steps=min(task.n_steps, share)) for task in tasks]
        return list(map(self._polished, starts, (yield tasks)))

    def _polish_task(self, start: Candidate, effort: Effort, free: bool) -> Task:
        posterior, offsets = self._posterior(start), np.full(self.n_offsets, MAX_OFFSET)
        low, high = self.box.limits.T.copy()
        is_hunted = self.problem.kernel is ANY_RADIAL and start.kernel == HUNTED_KERNEL
        if is_hunted and "C" not in self.plan.bounds:
            high[0] = min(high[0], self.box.apex[0] + STEADY_C)
        nelder_mead = self.plan.polish == "nelder-mead" and not free
        return polish_task(
            "nelder-mead" if nelder_mead else "lbfgs",
            posterior,
            start.z,
            np.r_[low, -offsets],
            np.r_[high, offsets],
            fixed=np.r_[low == high, np.full(self.n_offsets, not free)],
            max_evals=effort.max_evals * (3 if nelder_mead else 1),
            tol=effort.tol * float(posterior.rows),
        )

    def _polished(self, start: Candidate, result: Result) -> Candidate:
        self._count(result)
        error = self._posterior(start).error(result.x, result.fun)
        found = start._replace(z=result.x, error=error, merit=float(result.fun))
        return _best_of([start, self._judge(found) if self._stepped else found])

    def _judge(self, candidate: Candidate) -> Candidate:
        """Rescore a point on the user's own score, which the polish may only have stood in for."""
        fitness = self.problem.pack_fitness(candidate.kernel, candidate.view, not self.n_offsets)
        error, merit = map(float, _evaluate(fitness, self._posterior(candidate).point(candidate.z)))
        return candidate._replace(error=error, merit=merit)

    def _fresh(self, **changes: Any) -> Candidate:
        return self.best._replace(error=np.inf, merit=np.inf, **changes)

    def _posterior(self, candidate: Candidate) -> Posterior:
        return self.problem.posterior(
            candidate.kernel, candidate.view, self.box, not self.n_offsets
        )

    def _count(self, result: Result) -> None:
        self.n_evals += int(result.n_evals)
        self.n_failed += int(result.n_failed)

    @property
    def _has_offsets(self) -> bool:
        return bool(self.best.z[len(self.box.names) :].any())

    @property
    def _stepped(self) -> bool:
        return is_stepped(self.problem.score)


def _best_of(candidates: list[Candidate]) -> Candidate:
    return min(candidates, key=lambda candidate: candidate.merit)


@jax.jit
def _evaluate(fitness: PackFitness, point: jax.Array) -> tuple[jax.Array, jax.Array]:
    return fitness.objective(point), fitness(point)
