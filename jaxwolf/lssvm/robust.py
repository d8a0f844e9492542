"""The reweighted LS-SVM (Suykens et al. 2002), on leave-one-out residuals.

Training residuals would not do: a flexible fit bends towards an outlier and hides it.
"""

import numpy as np

from jaxwolf.arrays import Weights, bucket
from jaxwolf.lssvm.data import Data, mean_target, padded
from jaxwolf.lssvm.kernels import KERNELS, Params
from jaxwolf.lssvm.leave_out import LeaveOut
from jaxwolf.runtime.profile import Profile
from jaxwolf.runtime.programs import program

ROUNDS = 3
CUTOFF = 3.0  # standard deviations
NORMAL_80 = 1.2816  # 80% of normal errors are smaller than this many standard deviations
LEAST_WEIGHT = 1e-10

_held_out = program(LeaveOut.held_out)


def robust_weights(residuals: np.ndarray, w: Weights) -> np.ndarray:
    """1 up to the cut-off, then falling as 1/e², so that a farther outlier pulls less."""
    size = np.abs(residuals)
    deviation = np.quantile(size, 0.8, axis=0, weights=w, method="inverted_cdf") / NORMAL_80
    excess = (size / np.maximum(CUTOFF * deviation, 1e-100)).max(axis=1)
    return excess.clip(1, LEAST_WEIGHT**-0.5) ** -2


def first_weights(data: Data, profile: Profile) -> np.ndarray:
    """From a stiff model, which outliers cannot lead astray."""
    C = np.count_nonzero(data.w) / data.w.sum()
    stiff = Params(C, data.spread(), KERNELS["matern32"])
    return reweigh(data, stiff, np.ones(len(data.w)), profile)


def reweigh(data: Data, params: Params, start: np.ndarray, profile: Profile) -> np.ndarray:
    """A factor on each row's weight, after a few rounds from `start`."""
    n_rows = len(data.w)
    rows = padded(np.arange(n_rows), bucket(n_rows))
    factors = start
    for _ in range(ROUNDS):
        weighted = data._replace(w=data.w * factors)
        Y = np.asarray(data.Y) - mean_target(weighted)
        design = LeaveOut(weighted._replace(Y=Y).take(rows), rows[:, None], profile.inverse_tile)
        residuals = Y - np.asarray(_held_out(design, params))[:n_rows, 0]
        if not np.isfinite(residuals).all():
            break
        factors = robust_weights(residuals, data.w)
    return factors
