"""A start for the widths where a few features among many matter.

With one width, the useless features drown the distances and the error is flat in every width. A
test of each feature and pair shows where to look. Only the folds can accept what comes of it.
"""

import numpy as np
from scipy import special

from jaxwolf.lssvm.data import Data

FEWEST_FEATURES = 16
EDGES = (-0.84, -0.25, 0.25, 0.84)  # in deviations: fifths of a normal distribution
FALSE_ALARMS = 0.1  # expected in a whole table of noise
PAIR_FEATURES, PAIR_OPERATIONS = 1000, 5e9  # the second is rows × targets × features²
SIDELINED = 0.7  # log10, how much wider than the rows' spread the other features start


def sparse_start(data: Data, n_features: int, n_rows: int) -> np.ndarray | None:
    """log10 sigma and each column's offset from it, if a minority of the features stand out."""
    if n_features < FEWEST_FEATURES:
        return None
    centred = data.X - np.average(data.X, axis=0, weights=data.w)
    deviations = np.sqrt(np.average(centred**2, axis=0, weights=data.w))
    bins = np.digitize(centred / np.where(deviations > 0, deviations, 1), EDGES)
    w, Y = _standard_targets(data)
    chosen = _chances(bins, w, Y, n_rows) < FALSE_ALARMS / n_features
    if n_features <= PAIR_FEATURES and Y.size * n_features**2 <= PAIR_OPERATIONS:
        paired = chosen | (_pair_chances(bins, w, Y, n_rows) < 2 * FALSE_ALARMS / n_features**2)
        chosen = paired if paired.sum() <= n_features / 3 else chosen
    if not 0 < chosen.sum() <= n_features / 3:
        return None
    common = np.log10(data.spread()) + SIDELINED
    widths = np.log10(1.5 * chosen.sum() ** 0.5 * np.where(chosen, deviations, 1))
    return np.r_[common, np.where(chosen, widths - common, 0)]


def _standard_targets(data: Data) -> tuple[np.ndarray, np.ndarray]:
    w = np.asarray(data.w / data.w.sum())
    Y = np.asarray(data.Y - w @ data.Y)
    variances = w @ Y**2
    return w, Y[:, variances > 0] / variances[variances > 0] ** 0.5


def _pair_chances(bins: np.ndarray, w: np.ndarray, Y: np.ndarray, n_rows: int) -> np.ndarray:
    """For each column, how likely noise is to follow its product with another this closely."""
    levels = bins - w @ bins
    explained = np.zeros((bins.shape[1],) * 2)
    for y in Y.T:
        spread = (levels.T**2 * w * y**2) @ levels**2
        explained += ((levels.T * w * y) @ levels) ** 2 / np.maximum(spread, 1e-12)
    np.fill_diagonal(explained, 0)
    return special.chdtrc(max(1, Y.shape[1]), n_rows * explained.max(axis=0))


def _chances(bins: np.ndarray, w: np.ndarray, Y: np.ndarray, n_rows: int) -> np.ndarray:
    """For each column, how likely noise is to part the bins' mean targets this far."""
    explained = np.zeros(bins.shape[1])
    for number in range(len(EDGES) + 1):
        members = (bins == number).T * w
        explained += ((members @ Y) ** 2).sum(axis=1) / np.maximum(members.sum(axis=1), 1e-300)
    return special.chdtrc(len(EDGES) * max(1, Y.shape[1]), n_rows * explained)
