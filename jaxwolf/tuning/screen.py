"""A start for the widths where a few features among many matter.

With one width, the useless features drown the distances and the error is flat in every width. A
test of each feature alone shows where to look. Only the folds can accept what comes of it.
"""

import numpy as np
from scipy import special

from jaxwolf.lssvm.layout import Data

FEWEST_FEATURES = 16
EDGES = (-0.84, -0.25, 0.25, 0.84)  # in deviations: fifths of a normal distribution
FALSE_ALARMS = 0.1  # expected in a whole table of noise
SIDELINED = 0.7  # log10, how much wider than the rows' spread the other features start


def sparse_start(data: Data, n_features: int, n_rows: int) -> np.ndarray | None:
    """log10 sigma and each column's offset from it, if a minority of the features stand out."""
    if n_features < FEWEST_FEATURES:
        return None
    centred = data.X - np.average(data.X, axis=0, weights=data.w)
    deviations = np.sqrt(np.average(centred**2, axis=0, weights=data.w))
    bins = np.digitize(centred / np.where(deviations > 0, deviations, 1), EDGES)
    chosen = _chances(bins, data, n_rows) < FALSE_ALARMS / n_features
    if not 0 < chosen.sum() <= n_features / 3:
        return None
    common = np.log10(data.spread()) + SIDELINED
    widths = np.log10(1.5 * chosen.sum() ** 0.5 * np.where(chosen, deviations, 1))
    return np.r_[common, np.where(chosen, widths - common, 0)]


def _chances(bins: np.ndarray, data: Data, n_rows: int) -> np.ndarray:
    """For each column, how likely noise is to part the bins' mean targets this far."""
    w = data.w / data.w.sum()
    Y = data.Y - w @ data.Y
    variances = w @ Y**2
    Y = Y[:, variances > 0] / variances[variances > 0] ** 0.5
    explained = np.zeros(bins.shape[1])
    for number in range(len(EDGES) + 1):
        members = (bins == number).T * w
        explained += ((members @ Y) ** 2).sum(axis=1) / np.maximum(members.sum(axis=1), 1e-300)
    return special.chdtrc(len(EDGES) * max(1, Y.shape[1]), n_rows * explained)
