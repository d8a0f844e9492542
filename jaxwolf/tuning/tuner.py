"""A tuning run: hunt, polish, race the kernels and scalings, and free the widths."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxwolf.lssvm.kernels import ANY_RADIAL, RADIAL, Params
from jaxwolf.lssvm.pack import pack_batch
from jaxwolf.lssvm.robust import first_trust, reweigh
from jaxwolf.optimize.base import Result
from jaxwolf.optimize.driver import Hunt, plan_hunt, run_hunt
from jaxwolf.optimize.polish import run_polish
from jaxwolf.progress import Monitor
from jaxwolf.tuning.box import default_box
from jaxwolf.tuning.fitness import PackFitness, Posterior, is_stepped
from jaxwolf.tuning.problem import Problem

HUNTED_KERNEL = "matern32"  # in the middle of the race for smoothness
MAX_OFFSET = 2.5  # log10, between a feature's width and the common one
MAX_WIDENINGS = 4
GRADIENT_FOOTPRINT = 2.5
WAY_OUT = "Lower tune_size, raise memory, or set n_centers."


class Effort(NamedTuple):
    max_evals: int
    tol: float  # the least gain worth having, as a share of the error


PRECISE, THOROUGH, BRIEF = Effort(40, 1e-5), Effort(30, 2e-4), Effort(10, 1e-3)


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
    devices: tuple[Any, ...]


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
        self.first = self.best = Candidate(HUNTED_KERNEL, view, self.box.sides.mean(axis=1))
        if plan.robust:
            self.problem = replace(problem, trust=first_trust(problem.data(view)))

    # The first two stages. `tuning.repeated` runs them for many tuners in one program.

    def hunt_job(self) -> tuple[Hunt, PackFitness]:
        fitness = self.problem.pack_fitness(self.first.kernel, self.first.view)
        objective, sides = fitness.objective, self.box.sides
        share = GRADIENT_FOOTPRINT if self.plan.polish else 1
        batch_size = pack_batch(objective, int(self.plan.budget / share), WAY_OUT)
        if self.hunts_widths:
            sides = np.repeat(sides, [1, self.n_offsets] + [1] * (len(sides) - 2), axis=0)
        else:
            fitness = replace(fitness, objective=objective.with_geometry())
        budget = self.plan.max_evals and self.plan.max_evals - self.n_evals
        hunt = plan_hunt(
            low=sides[:, 0],
            high=sides[:, 1],
            max_evals=budget,
            reserved_evals=budget // 4 if budget and self.plan.polish else 0,
            keep_positions=True,
            batch_size=min(batch_size, self.plan.hunt["n_wolves"] * 2),
            **self.plan.hunt,
        )
        return hunt, fitness

    def record_hunt(self, hunt: Result, unit: float) -> None:
        self._count(hunt)
        if not np.isfinite(hunt.fun):
            raise ValueError(
                f"All {hunt.n_evals} candidates failed: their systems were too close to singular, "
                "or the score was not finite. Lower the bounds of C, or check kernel and scoring."
            )
        self.hunts.append(
            hunt._replace(
                fun=hunt.fun * unit, history=hunt.history * unit, scores=hunt.scores * unit
            )
        )
        z = np.r_[hunt.x, np.zeros(self.n_offsets)]
        if self.hunts_widths:
            widths, rest = np.split(hunt.x[1:], [self.n_offsets])
            common = widths[: self.problem.n_features].mean()
            z = np.r_[hunt.x[0], common, rest, widths - common]
        found = self.first._replace(z=z, error=float(hunt.fun * unit))
        if self._stepped:
            found = self._judge(found)
        if found.error <= self.best.error:
            self.best = found

    def polish_job(self, start: Candidate, effort: Effort, free: bool = False) -> dict[str, Any]:
        posterior, offsets = self._posterior(start), np.full(self.n_offsets, MAX_OFFSET)
        low, high = self.box.limits.T
        if not free and not self.n_offsets:
            posterior = replace(posterior, objective=posterior.objective.with_geometry())
        left = np.inf if self.plan.max_evals is None else self.plan.max_evals - self.n_evals
        nelder_mead = self.plan.polish == "nelder-mead" and not free
        return {
            "method": "nelder-mead" if nelder_mead else "lbfgs",
            "objective": posterior,
            "x": start.z,
            "low": np.r_[low, -offsets],
            "high": np.r_[high, offsets],
            "fixed": np.r_[low == high, np.full(self.n_offsets, not free)],
            "max_evals": int(min(effort.max_evals * (3 if nelder_mead else 1), left)),
            "tol": np.array(effort.tol * posterior.rows),
        }

    def polished(self, start: Candidate, result: Result) -> Candidate:
        self._count(result)
        error = self._posterior(start).error(result.x, result.fun)
        found = start._replace(z=result.x, error=error, merit=float(result.fun))
        return min(start, self._judge(found) if self._stepped else found, key=_merit)

    # The whole run.

    def search(self) -> None:
        hunt, fitness = self.hunt_job()
        key = jax.random.key(self.problem.seed + len(self.hunts))
        self.record_hunt(jax.device_get(run_hunt(hunt, fitness, key, self.monitor)), fitness.unit)
        self.best = self._polish(self.best, self.first_effort)

    @property
    def first_effort(self) -> Effort:
        return THOROUGH if self.problem.kernel is ANY_RADIAL or self.frees_widths else PRECISE

    def refine(self) -> None:
        """Everything after `search`."""
        self._widen()
        if not self.plan.polish:
            return
        self._reweigh_and_polish()
        shared = [self.best]
        shared += [
            self._polish(self._fresh(view=view), BRIEF) for view in list(self.problem.views)[1:]
        ]
        self.best = min(map(self._free_widths, shared), key=_merit)
        if self.problem.kernel is ANY_RADIAL:
            self._race_kernels()
        self._reweigh_and_polish()
        self._widen()

    def correct(self, larger: Problem) -> None:
        """Carry on from the best point on more rows: a subsample's widths are too wide for them."""
        if self.plan.robust:
            data = larger.data(self.best.view)
            larger = replace(larger, trust=reweigh(data, self.params(), first_trust(data)))
        sample, start, self.problem = self.problem, self.best, larger
        corrected = self._polish(self._fresh(), Effort(12, 3e-4), self.per_feature)
        self.problem = sample
        # The reported error stays the one under `cv`.
        if np.isfinite(corrected.merit):
            self.best = self._judge(corrected)
        self.best = self.best if np.isfinite(self.best.error) else start
        self._widen()

    @property
    def per_feature(self) -> bool:
        return self.plan.bandwidth == "per_feature" or bool(
            self.best.z[len(self.box.names) :].any()
        )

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

    def _widen(self) -> None:
        """The polish ranges over the limits, so the box just follows it. Without one, hunt again."""
        for _ in range(MAX_WIDENINGS):
            wider = self.box.widened(self.best.z[: len(self.box.names)])
            if np.array_equal(wider.sides, self.box.sides):
                return
            if not self.plan.polish and (self.plan.max_evals or self.monitor.seconds_left <= 0):
                return
            self.box = wider
            if not self.plan.polish:
                self.search()

    def _free_widths(self, shared: Candidate) -> Candidate:
        if not self.frees_widths or shared.merit == np.inf:
            return shared
        free = self._polish(shared, THOROUGH, free=True)
        if self.plan.bandwidth == "per_feature" or self._stepped:
            return free
        # Widths that only follow noise gain about what their prior costs.
        return (
            free
            if shared.merit - free.merit > self._posterior(free).penalty(free.z) + 1
            else shared
        )

    def _race_kernels(self) -> None:
        rivals = [
            self._polish(self._fresh(kernel=name), BRIEF)
            for name in RADIAL
            if name != HUNTED_KERNEL
        ]
        rival = min(rivals, key=_merit)
        self.best = min(self.best, self._polish(rival, THOROUGH, self.per_feature), key=_merit)

    def _reweigh_and_polish(self) -> None:
        if self.plan.robust:
            trust = reweigh(self.problem.data(self.best.view), self.params(), self.problem.trust)
            self.problem = replace(self.problem, trust=trust)
            self.best = self._polish(
                self.best._replace(merit=np.inf), THOROUGH, self.best.z[len(self.box.names) :].any()
            )

    def _polish(self, start: Candidate, effort: Effort, free: bool = False) -> Candidate:
        if not self.plan.polish or self.monitor.seconds_left <= 0:
            return start
        job = self.polish_job(start, effort, free)
        if job["max_evals"] < 1:
            return start
        return self.polished(start, jax.device_get(run_polish(**job, monitor=self.monitor)))

    def _judge(self, candidate: Candidate) -> Candidate:
        """Score a candidate on the user's own score, which the polish may only have stood in for."""
        fitness = self.problem.pack_fitness(candidate.kernel, candidate.view)
        error, merit = map(float, _evaluate(fitness, self._posterior(candidate).point(candidate.z)))
        return candidate._replace(error=error, merit=merit)

    def _fresh(self, **changes: Any) -> Candidate:
        return self.best._replace(error=np.inf, merit=np.inf, **changes)

    def _posterior(self, candidate: Candidate) -> Posterior:
        return self.problem.posterior(candidate.kernel, candidate.view, self.box)

    def _count(self, result: Result) -> None:
        self.n_evals += int(result.n_evals)
        self.n_failed += int(result.n_failed)

    @property
    def _stepped(self) -> bool:
        return is_stepped(self.problem.score)


def _merit(candidate: Candidate) -> float:
    return candidate.merit


@jax.jit
def _evaluate(fitness: PackFitness, point: jax.Array) -> tuple[jax.Array, jax.Array]:
    return fitness.objective(point), fitness(point)
