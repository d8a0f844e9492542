"""The stages of tuning. Each takes the state of the search and gives the next, and does nothing
where it does not apply."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from jaxwolf.lssvm import robust
from jaxwolf.lssvm.kernels import rbf
from jaxwolf.tuning.box import Box
from jaxwolf.tuning.fitness import is_stepped
from jaxwolf.tuning.hunt import hunt
from jaxwolf.tuning.point import MAX_OFFSET, Point
from jaxwolf.tuning.polish import Effort, polish
from jaxwolf.tuning.sparse import sparse_start
from jaxwolf.tuning.state import Candidate, Tuning, best_of

PRECISE = Effort(max_evals=40, tol=1e-5)
THOROUGH = Effort(max_evals=30, tol=2e-4)
SCOUTING = Effort(max_evals=15, tol=5e-4)
SOUNDING = Effort(max_evals=3, tol=2e-3)
BRIEF = Effort(max_evals=10, tol=1e-3)

MAX_WIDENINGS = 4
RIVAL_KERNELS = ("rbf", "matern52", "laplace")
MANHATTAN_FEATURES = 64  # it has no matrix product to lean on, so more would be slow
MANHATTAN_START = (1.5, 1.0)  # from the apex: it is nearly additive when it is wide
CONTENDER = 1.1  # times the best error
VALLEY_SLOPE = 1 / 6  # log10 sigma per log10 C
VALLEY_STATIONS = (0, 1.2, 2.5, 4, 5.7, 7.5, 9.5)  # log10 C above the apex
SAME_DIP = 0.3  # log10 C
TIED = 1.002
SHALLOW = 1.03  # times the best error


def weigh_rows(tuning: Tuning) -> Tuning:
    """Discount the outliers that a stiff model shows, before they can steer anything."""
    if not tuning.settings.robust:
        return tuning
    data = tuning.problem.tables[tuning.best.scaling]
    weights = robust.first_weights(data, tuning.machine.profile)
    return tuning._replace(problem=replace(tuning.problem, robust_weights=weights))


def reweigh_rows(tuning: Tuning) -> Tuning:
    """Discount the outliers that the best model shows, and polish again."""
    if not tuning.settings.robust:
        return tuning
    frees_widths = bool(tuning.best.point.offsets.any())
    starts = [each._replace(merit=np.inf) for each in tuning.candidates]
    return polish(with_new_weights(tuning), starts, THOROUGH, frees_widths)


def hunt_wider(tuning: Tuning) -> Tuning:
    """While the leader lies on an edge of the box, widen the box and hunt again."""
    for _ in range(MAX_WIDENINGS):
        wider = tuning.box.widened(tuning.best.point.common)
        is_spent = tuning.settings.max_evals or tuning.machine.monitor.seconds_left <= 0
        if is_spent or np.array_equal(wider.sides, tuning.box.sides):
            break
        tuning = hunt(tuning._replace(box=wider))
    return tuning


def widen_box(tuning: Tuning) -> Tuning:
    """The polish ranges over the limits, so the box only has to follow it."""
    return tuning._replace(box=tuning.box.widened(tuning.best.point.common))


def race_scalings(tuning: Tuning) -> Tuning:
    """Polish the hunt's leader under each scaling."""
    problem = tuning.problem
    leader = tuning.best
    others = [name for name in problem.tables if name != leader.scaling]
    starts = [leader, *(leader.unscored()._replace(scaling=name) for name in others)]
    is_last_polish = not (problem.races_kernels or problem.n_offsets)
    return polish(tuning, starts, PRECISE if is_last_polish else SCOUTING)


def walk_valley(tuning: Tuning) -> Tuning:
    """An RBF's error has one long valley, from its apex towards large C and wide kernels, with
    several dips and flat side arms. A polish ends in the nearest. So find the valley's floor at
    several values of C, and polish from each dip that may be deeper."""
    if tuning.problem.kernel.function is not rbf:
        return tuning
    found = tuning.best
    places = _valley_stations(tuning.box, found.point)
    starts = [_moved(found, at) for at in places if abs(at[0] - found.point.log_C) > SAME_DIP]
    tuning = polish(tuning, starts, SOUNDING, holds=("C",), rival=found)

    floor = sorted([found, *tuning.candidates], key=lambda each: float(each.point.log_C))
    errors = np.array([each.error for each in floor])
    is_dip = errors <= np.minimum(minimum_filter1d(errors, 3), SHALLOW * errors.min())
    dips = [
        each for each, chosen in zip(floor, is_dip, strict=True) if chosen and each is not found
    ]
    tuning = polish(tuning, dips, THOROUGH, rival=found)
    close = [each for each in tuning.candidates if each.error < TIED * found.error]
    tuning = polish(tuning, sorted(close, key=lambda each: each.merit)[:1], PRECISE)
    return tuning.keep(best_of([found, *tuning.candidates]))


def free_widths(tuning: Tuning) -> Tuning:
    """Give each feature a width of its own, and keep those if they gain more than noise would."""
    if not tuning.problem.n_offsets:
        return tuning
    shared = list(tuning.candidates)
    starts = list(shared)
    if sparse := _sparse_candidate(tuning):
        starts.append(sparse)
        shared.append(tuning.best)
    tuning = polish(tuning, starts, THOROUGH, frees_widths=True)
    chosen = [
        _simpler_unless_worse(tuning, *pair) for pair in zip(shared, tuning.candidates, strict=True)
    ]
    return tuning.keep(*chosen)


def race_kernels(tuning: Tuning) -> Tuning:
    """Every other kernel gets a brief polish from the best point, and the close ones a longer one.

    A sum of distances is another shape of model, which has a start and a final of its own.
    """
    if not tuning.problem.races_kernels:
        return tuning
    holders = tuning.candidates
    best = tuning.best
    frees_widths = tuning.has_free_widths
    rivals = [best.unscored()._replace(kernel=name) for name in RIVAL_KERNELS]
    if tuning.problem.n_features <= MANHATTAN_FEATURES:
        place = np.clip(tuning.box.apex + MANHATTAN_START, *tuning.box.limits.T)
        rivals.append(_moved(best, place)._replace(kernel="manhattan"))
    tuning = polish(tuning, rivals, BRIEF)

    radial = sorted(tuning.candidates[: len(RIVAL_KERNELS)], key=lambda each: each.merit)
    challengers = [radial[0], *tuning.candidates[len(RIVAL_KERNELS) :]]
    close = [each for each in challengers if each.error < CONTENDER * best.error]
    beaten = [each for each in challengers if not each.error < CONTENDER * best.error]
    tuning = polish(tuning, close, THOROUGH, frees_widths)
    return tuning.keep(*holders, *tuning.candidates, *radial[1:], *beaten)


def _valley_stations(box: Box, found: Point) -> np.ndarray:
    """Rows of (log10 C, log10 sigma) along the valley.

    The side arms lie above it. So a point that was found below it shows that it lies lower.
    """
    found_C, found_sigma = found.common[:2]
    apex_C, apex_sigma = box.apex
    log_C = apex_C + np.array(VALLEY_STATIONS)
    from_apex = apex_sigma + VALLEY_SLOPE * (log_C - apex_C)
    from_found = found_sigma + VALLEY_SLOPE * (log_C - found_C)
    log_sigma = np.minimum(from_apex, from_found).clip(min(apex_sigma, found_sigma))
    return np.unique(np.c_[log_C, log_sigma].clip(*box.limits.T), axis=0)


def _moved(candidate: Candidate, place: np.ndarray) -> Candidate:
    log_C, log_sigma = place
    return candidate.at(candidate.point._replace(log_C=log_C, log_sigma=log_sigma))


def with_new_weights(tuning: Tuning) -> Tuning:
    problem = tuning.problem
    best = tuning.best
    assert problem.robust_weights is not None
    params = problem.params(best.kernel, best.point)
    data = problem.tables[best.scaling]
    weights = robust.reweigh(data, params, problem.robust_weights, tuning.machine.profile)
    return tuning._replace(problem=replace(problem, robust_weights=weights))


def _sparse_candidate(tuning: Tuning) -> Candidate | None:
    problem = tuning.larger_problem or tuning.problem  # the test is cheap, and gains from rows
    best = tuning.best
    widths = sparse_start(problem.tables[best.scaling], problem.n_features, problem.n_tested)
    if widths is None:
        return None
    place = np.clip([tuning.box.apex[0], widths[0]], *tuning.box.limits[:2].T)
    offsets = widths[1:].clip(-MAX_OFFSET, MAX_OFFSET)
    return _moved(best.at(best.point._replace(offsets=offsets)), place)


def _simpler_unless_worse(tuning: Tuning, shared: Candidate, freed: Candidate) -> Candidate:
    if tuning.settings.bandwidth == "per_feature" or is_stepped(tuning.problem.score):
        return freed
    # Widths that only follow noise gain about what their prior costs.
    luck = tuning.problem.prior.penalty(freed.point.offsets) + 1
    return freed if shared.merit > freed.merit + luck else shared
