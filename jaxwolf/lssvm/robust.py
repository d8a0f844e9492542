"""The reweighted LS-SVM (Suykens et al. 2002), on leave-one-out residuals.

Training residuals would not do: a flexible fit bends towards an outlier and hides it.
"""

import jax
import numpy as np

from jaxwolf.lssvm.kernels import KERNELS, Params
from jaxwolf.lssvm.layout import Data, bucket, padded
from jaxwolf.lssvm.leave_out import LeaveOut
from jaxwolf.lssvm.objective import mean_target

ROUNDS = 3
CUTOFF = 3.0  # standard deviations
NORMAL_80 = 1.2816  # 80% of normal errors are smaller than this many standard deviations
LEAST_TRUST = 1e-10

_held_out = jax.jit(LeaveOut.held_out)


def trust(residuals: np.ndarray, w: np.ndarray) -> np.ndarray:
    """1 up to the cut-off, then falling as 1/e², so that a farther outlier pulls less."""
    size = np.abs(residuals)
    deviation = np.quantile(size, 0.8, axis=0, weights=w, method="inverted_cdf") / NORMAL_80
    excess = (size / np.maximum(CUTOFF * deviation, 1e-100)).max(axis=1)
    return excess.clip(1, LEAST_TRUST**-0.5) ** -2


def first_trust(data: Data) -> np.ndarray:
    """From a stiff model, which outliers cannot lead astray."""
    stiff = Params(np.count_nonzero(data.w) / data.w.sum(), data.spread(), KERNELS["matern32"])
    return reweigh(data, stiff, np.ones(len(data.w)))


def reweigh(data: Data, params: Params, start: np.ndarray) -> np.ndarray:
    """Each row's trust, a factor on its weight, after a few rounds from `start`."""
    n_rows = len(data.w)
    factor, rows = start, padded(np.arange(n_rows), bucket(n_rows))
    for _ in range(ROUNDS):
        weighted = data._replace(w=data.w * factor)
        Y = data.Y - mean_target(weighted)
        design = LeaveOut(weighted._replace(Y=Y).take(rows), rows[:, None])
        residuals = Y - np.asarray(_held_out(design, params))[:n_rows, 0]
        if not np.isfinite(residuals).all():
            break
        factor = trust(residuals, data.w)
    return factor
