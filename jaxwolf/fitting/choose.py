"""Tunes the hyper-parameters of a table: poses the problem, and reads the answer."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from jax import Array
from sklearn.exceptions import ConvergenceWarning

from jaxwolf.arrays import Indices, round_up
from jaxwolf.fitting.dense import DenseTable
from jaxwolf.fitting.plan import TuneSize, tuning_size
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.lssvm.data import Data, mean_target
from jaxwolf.lssvm.kernels import FEATURE_STEP, Kernel, KernelOption
from jaxwolf.lssvm.patches import can_find_patches
from jaxwolf.lssvm.race import ANY_RADIAL
from jaxwolf.lssvm.scores import REGRESSION_SCORES
from jaxwolf.lssvm.solvers.local import Local
from jaxwolf.lssvm.solvers.nystrom import Nystrom
from jaxwolf.optimize.base import Result
from jaxwolf.tuning.box import default_box
from jaxwolf.tuning.hunt import as_one_hunt
from jaxwolf.tuning.point import FeatureWidths
from jaxwolf.tuning.problem import Problem, ScalingName, tuning_method
from jaxwolf.tuning.state import Settings, Tuning
from jaxwolf.tuning.tune import for_large_table, tune

RACE_SHARE = 3  # races start on one row in so many


class Search(NamedTuple):
    """What the user asked to have tuned, checked."""

    named_kernel: KernelOption  # the one that the pack hunts with
    kernel: Kernel
    scalings: tuple[ScalingName, ...]
    score: Callable[..., Array]
    bounds: Mapping[str, np.ndarray]
    widen: bool
    tune_size: TuneSize
    settings: Settings


class TuningRecord(NamedTuple):
    """How the search went."""

    cv_error: float
    hunt: Result
    n_evals: int
    n_failed: int
    bounds: Mapping[str, tuple[float, float]]
    on_edge: Mapping[str, str]


def tune_table(job: Job, search: Search) -> tuple[Choice, TuningRecord]:
    rows = tuning_rows(job, search)
    problem = pose_problem(job, search, rows)
    smaller = None
    if len(raced := hunted_rows(job, search)) < len(rows):
        smaller = replace(pose_problem(job, search, raced), box=problem.box, widths=problem.widths)
    stage_list = None
    if _may_use_patches(job, search):
        table = DenseTable(job, partial(_tables, job, search), search.settings.robust)
        stage_list = for_large_table(table.patches)
    tuning = tune(
        problem, search.settings, job.machine, smaller_problem=smaller, stage_list=stage_list
    )
    return _choice(tuning, search, job), _record(tuning)


def tuning_rows(job: Job, search: Search) -> Indices:
    """The rows that `cv_error_` is measured on."""
    return job.sample(tuning_size(search.tune_size, job.n_rows, job.machine))


def _may_use_patches(job: Job, search: Search) -> bool:
    is_large = isinstance(job.solver, Local) and job.n_rows > job.machine.profile.exact_rows
    if not (is_large and _chooses_its_rows(search)):
        return False
    copies = 3 * len(search.scalings)
    return can_find_patches(job.w, job.hold_out, job.n_features * copies, job.machine.budget)


def _chooses_its_rows(search: Search) -> bool:
    """Under a budget of evaluations, all of them are on the same rows."""
    settings = search.settings
    return search.tune_size == "auto" and bool(settings.polish) and not settings.max_evals


def hunted_rows(job: Job, search: Search) -> Indices:
    """The rows of the hunt and the races. Most candidates lose, and a part of the rows shows it."""
    rows = tuning_rows(job, search)
    profile = job.machine.profile
    if _chooses_its_rows(search) and search.kernel is ANY_RADIAL and len(rows) > profile.race_rows:
        size = np.clip(len(rows) // RACE_SHARE, 0.6 * profile.race_rows, profile.race_rows)
        fewer = job.sample(int(size))
        with suppress(ValueError):  # they may be too few for the user's splits
            job.splits_of(fewer)
            return fewer
    return rows


def pose_problem(job: Job, search: Search, rows: Indices, pads_columns: bool = True) -> Problem:
    tables = _tables(job, search, rows, pads_columns)
    cv = job.splits_of(rows)
    n_centres = job.solver.n_centres if isinstance(job.solver, Nystrom) else None
    if isinstance(job.solver, Local) and len(rows) > job.machine.profile.exact_rows:
        n_centres = job.solver.centre_counts[:3][-1]
    # With nearly as many centres as rows, the exact objective is much the same, and faster.
    if n_centres and (2 * n_centres >= len(rows) or isinstance(cv, str)):
        n_centres = None
    method = tuning_method(job.machine)
    if search.settings.bandwidth == "shared" and search.kernel is not ANY_RADIAL:
        # Its distances are kept, so the factorisations are most of the time, and the tree wins.
        method = method._replace(whole_fold_rows=method.whole_fold_rows // 4)
    if n_centres:
        method = method._replace(dtype=np.dtype(np.float64))
    box = default_box(tables[search.scalings[0]], search.kernel, search.bounds, search.widen)
    has_offsets = search.settings.bandwidth != "shared" and job.n_features > 1
    leaders = np.arange(tables[search.scalings[0]].X.shape[1], dtype=np.int32)
    if job.leaders is not None:
        leaders[: job.n_features] = job.leaders
    return Problem(
        tables=tables,
        cv=cv,
        score=search.score,
        kernel=search.kernel,
        box=box,
        widths=FeatureWidths(box.limits[1], leaders),
        n_offsets=tables[search.scalings[0]].X.shape[1] if has_offsets else 0,
        n_features=job.n_features,
        method=method,
        seed=job.seed,
        units=dict.fromkeys(tables, _target_units(job, search)),
        n_centres=n_centres,
    )


def _target_units(job: Job, search: Search) -> np.ndarray | None:
    """Factors that give several targets one spread, their mean, so that they count alike."""
    if job.Y.shape[1] == 1 or search.score not in REGRESSION_SCORES.values():
        return None
    spreads = np.average(np.abs(job.Y - mean_target(job.data(None))), axis=0, weights=job.w)
    return spreads.mean() / np.where(spreads > 0, spreads, np.inf) if spreads.any() else None


def _tables(
    job: Job, search: Search, rows: Indices, pads_columns: bool = True
) -> dict[ScalingName, Data]:
    """Columns of zeros round the features up, so that similar tables share a program."""
    n_columns = job.n_features
    if pads_columns and search.kernel.geometry:
        n_columns = round_up(n_columns, FEATURE_STEP)
    padding = (0, 0), (0, n_columns - job.n_features)
    tables = {name: job.data(name).take(rows) for name in search.scalings}
    return {name: data._replace(X=np.pad(data.X, padding)) for name, data in tables.items()}


def warn_of_edges(record: TuningRecord, search: Search) -> None:
    for name in record.on_edge.keys() & search.bounds.keys():
        warnings.warn(
            f"The best {name} lies on the {record.on_edge[name]} edge of its bounds, "
            f"{record.bounds[name]}. Wider bounds may give a better model.",
            ConvergenceWarning,
            stacklevel=5,
        )


def _choice(tuning: Tuning, search: Search, job: Job) -> Choice:
    problem = tuning.problem
    best = tuning.best
    point = best.point if tuning.has_free_widths else best.point._replace(offsets=np.empty(0))
    C, widths, kernel = problem.params(best.kernel, point)
    is_per_feature = tuning.has_free_widths or search.settings.bandwidth == "per_feature"
    sigma = np.resize(widths, problem.n_features) if is_per_feature else float(widths)
    settings = {name: float(value) for name, value in kernel.settings.items()}
    if search.named_kernel == "poly":
        settings["degree"] = float(round(settings["degree"]))
    name = best.kernel if problem.races_kernels else search.named_kernel
    optimism = tuning.optimism(job.independent_share)
    return Choice(name, settings, best.scaling, float(C), sigma, optimism, problem.metric)


def _record(tuning: Tuning) -> TuningRecord:
    best = tuning.best
    box = tuning.box
    edges = zip(box.names, box.edges(best.point.common), strict=True)
    return TuningRecord(
        cv_error=best.error,
        hunt=as_one_hunt(best.hunts),
        n_evals=tuning.n_evals,
        n_failed=tuning.n_failed,
        bounds=box.in_natural_units(),
        on_edge={name: "low" if low else "high" for name, (low, high) in edges if low or high},
    )
