"""Rows that repeat others, exactly or nearly. In different folds they would test a model on what
it has seen, so tuning would favour memorising and the intervals would be far too narrow."""

import numpy as np
import scipy

from jaxwolf.arrays import Indices
from jaxwolf.fitting.scale import ScaledRows, fit_scaling
from jaxwolf.lssvm.cells import CHART_DIRECTIONS, SLACK, fit_chart, places_of
from jaxwolf.lssvm.data import Split, TrainingSet

NEIGHBOURS = 11
GAP = 0.25  # near-copies are closer than this share of the distance to the next row
PROBED_ROWS = 256
LEAST_NEAR_SHARE = 0.1  # of the rows, beyond what chance gives
LUCKY_ROWS = 4  # two close pairs prove nothing in a small table
LEAST_SHARE = 0.01  # fewer copies do no harm
FEWEST_ORIGINALS = 20
MOST_COPIES = 12  # on average. More are patterns of a small set, which new rows will repeat too


def find_copies(X: np.ndarray, Y: np.ndarray) -> Indices | None:
    """For each row, the first row that it is a copy of, or itself. None if copies are rare.

    The targets count too: rows that differ in them share no noise that a model could memorise.
    """
    n_rows = len(X)
    if n_rows <= FEWEST_ORIGINALS:
        return None
    everyone = np.ones(n_rows)
    rows = ScaledRows(X, fit_scaling("bounded", X, everyone))
    random = np.random.default_rng(0)
    mixture = random.normal(size=X.shape[1] + Y.shape[1])
    targets = fit_scaling("bounded", Y, everyone)(Y)
    # Equal rows give equal sums. A matrix product may round them differently.
    blocks = (slice(start, start + 2**14) for start in range(0, n_rows, 2**14))
    sums = np.concatenate([(np.c_[rows[at], targets[at]] * mixture).sum(axis=1) for at in blocks])
    _, distinct, same = np.unique(sums, return_index=True, return_inverse=True)

    chart = fit_chart(TrainingSet(rows, Y, everyone), 1.0)
    places = np.c_[places_of(rows, chart), targets[:, :CHART_DIRECTIONS] / len(targets.T) ** 0.5]
    clusters = _near_clusters(places[distinct], random)[same]
    _, firsts, clusters = np.unique(clusters, return_index=True, return_inverse=True)
    is_worthwhile = max(FEWEST_ORIGINALS, n_rows / MOST_COPIES) <= len(firsts)
    return firsts[clusters] if is_worthwhile and len(firsts) <= (1 - LEAST_SHARE) * n_rows else None


def with_copies_together(split: Split, originals: Indices) -> Split:
    """A split of all the rows, in which each copy has followed its original."""
    is_tested = np.isin(originals, split[1])
    return np.flatnonzero(~is_tested), np.flatnonzero(is_tested)


def _near_clusters(places: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A number for each row, shared by rows that a wide gap parts from all the others."""
    n_rows = len(places)
    alone = np.arange(n_rows)
    if n_rows <= FEWEST_ORIGINALS:
        return alone
    tree = scipy.spatial.KDTree(places, leafsize=32, balanced_tree=False)

    def links(rows: Indices) -> tuple[np.ndarray, np.ndarray]:
        workers = -1 if len(rows) > PROBED_ROWS else 1
        distances, others = tree.query(places[rows], NEIGHBOURS + 1, eps=SLACK, workers=workers)
        is_gap = distances[:, 1:-1] < GAP * distances[:, 2:]
        is_before_gap = np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1]
        return is_before_gap, others[:, 1:-1]

    # Rows along a curve or a surface have such gaps by chance.
    by_chance = 1.5 * GAP ** max(1, places.shape[1] - 1) / (1 - GAP)
    probed, _ = links(random.permutation(n_rows)[:PROBED_ROWS])
    if probed[:, 0].sum() < (LEAST_NEAR_SHARE + by_chance) * len(probed) + LUCKY_ROWS:
        return alone
    is_linked, others = links(alone)
    pairs = np.nonzero(is_linked)[0], others[is_linked]
    graph = scipy.sparse.coo_array((np.ones(len(pairs[0])), pairs), (n_rows, n_rows))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
