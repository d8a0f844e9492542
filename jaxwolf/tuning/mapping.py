"""The stage that tries a learned linear map of the features in place of their widths."""

import numpy as np
from scipy.spatial.distance import pdist

from jaxwolf.lssvm.data import Data
from jaxwolf.lssvm.race import MEMBERS
from jaxwolf.tuning.metric import Metric, kurtosis, learn_metric
from jaxwolf.tuning.polish import HUNTED_KERNEL, polish, smooth_loss
from jaxwolf.tuning.stages import BRIEF, race_kernels
from jaxwolf.tuning.state import Candidate, Tuning

MOST_FEATURES = 64  # for "auto"
FEWEST_ROWS = 60
SCOUTED_ROWS, MOST_ROWS = 300, 2000
SCOUTING_EVALS, EVALS = 12, 25
PER_PENALTY, PER_NUMBER = 3.5, 1.2  # measured, on tables where the truth was known
MARGIN = 0.02  # of the error
WINNERS_LUCK = 1.3  # a map that won has overfitted more than the average one
MOST_ALLOWANCE = 0.4  # for the intervals. A map that won against more is mostly signal
PROMISING = 0.12  # the scout's gain in log evidence, for each row


def learn_map(tuning: Tuning) -> Tuning:
    """Keep the map if it wins under the user's splits, allowing for what it has fitted."""
    is_required = tuning.settings.bandwidth == "full"
    if not (is_required or _may_try(tuning)):
        return tuning
    best = tuning.best
    problem = tuning.problem
    source = tuning.larger_problem or problem
    data = source.weighted(best.scaling)
    data = data._replace(X=data.X[:, : problem.n_features])
    member = MEMBERS[best.kernel if _is_radial(tuning) else HUNTED_KERNEL][:4]
    order = np.random.default_rng(problem.seed).permutation(np.flatnonzero(data.w))
    sample = data.take(order[:SCOUTED_ROWS])
    if not np.ptp(sample.Y, axis=0).any():
        return tuning
    start = _as_metric(tuning, sample)
    if not (is_required or _is_promising(sample, member, start)):
        return tuning

    sample = data.take(order[:MOST_ROWS])
    metric = learn_metric(sample, member, start, EVALS)
    allowance = _overfit(metric, sample) / max(len(sample.w), source.n_tested)
    mapped = _with_map(tuning, metric, allowance)
    mapped = polish(mapped, mapped.candidates, BRIEF)
    handicap = (allowance + _margin(sample, member, metric)) * problem.n_tested
    if is_required or smooth_loss(mapped, mapped.best) + handicap < smooth_loss(tuning, best):
        return race_kernels(mapped)
    return tuning._replace(n_evals=mapped.n_evals, n_failed=mapped.n_failed)


def _may_try(tuning: Tuning) -> bool:
    problem = tuning.problem
    settings = tuning.settings
    is_free = settings.bandwidth == "auto" and not (
        settings.max_evals or "sigma" in settings.bounded
    )
    has_size = 1 < problem.n_features <= MOST_FEATURES and problem.n_tested >= FEWEST_ROWS
    return (
        is_free and has_size and problem.races_kernels and tuning.machine.monitor.seconds_left > 0
    )


def _is_radial(tuning: Tuning) -> bool:
    return tuning.problem.races_kernels and tuning.best.kernel != "manhattan"


def _is_promising(sample: Data, member: tuple[float, ...], start: Metric) -> bool:
    """Most tables gain nothing from a map, and a few rows show that at little cost."""
    return learn_metric(sample, member, start, SCOUTING_EVALS).gain > PROMISING * len(sample.w)


def _margin(sample: Data, member: tuple[float, ...], metric: Metric) -> float:
    """Where a few rows make most of the error, a gain is less certain."""
    try:
        spread = max(kurtosis(sample, member, metric) - 1, 2) ** 0.5 - 2**0.5
    except np.linalg.LinAlgError:
        return np.inf
    return MARGIN + spread / len(sample.w) ** 0.5


def _overfit(metric: Metric, data: Data) -> float:
    """How far a map lowers the held-out loss without predicting better.

    A small map is all noise. A large one that keeps few directions has few numbers to fit it with.
    """
    spreads = np.linalg.svdvals((data.X - data.X.mean(axis=0)) @ metric.matrix)
    n_directions = spreads.sum() ** 2 / (spreads**2).sum()
    return min(PER_PENALTY * metric.penalty, PER_NUMBER * n_directions * len(metric.matrix))


def _as_metric(tuning: Tuning, sample: Data) -> Metric:
    best = tuning.best
    C, sigma, _ = tuning.problem.params(best.kernel, best.point)
    slopes = 1 / np.resize(sigma, tuning.problem.n_features)
    if not _is_radial(tuning):  # another shape of kernel says little about the common width
        slopes /= pdist(sample.X * slopes).mean() or 1.0
        C = min(C, 100.0)
    return Metric(np.diag(slopes), 1 / float(C))


def _with_map(tuning: Tuning, metric: Metric, allowance: float) -> Tuning:
    """The map is scaled to keep the rows' spread, so that the box still suits the width."""
    best = tuning.best
    problem = tuning.problem
    before = problem.tables[best.scaling]
    after = problem.with_map(best.scaling, metric.matrix).tables[best.scaling]
    sigma = before.spread() / after.spread()
    matrix = metric.matrix * sigma
    log_C, log_sigma = np.log10([1 / metric.ridge, sigma]).clip(*tuning.box.limits[:2].T)
    point = best.point._replace(log_C=log_C, log_sigma=log_sigma, offsets=0 * best.point.offsets)
    kernel = best.kernel if _is_radial(tuning) else HUNTED_KERNEL
    larger = tuning.larger_problem
    return tuning._replace(
        problem=problem.with_map(best.scaling, matrix),
        larger_problem=larger and larger.with_map(best.scaling, matrix),
        candidates=(Candidate(kernel, best.scaling, point, hunts=best.hunts),),
        map_allowance=min(WINNERS_LUCK * allowance, MOST_ALLOWANCE),
    )
