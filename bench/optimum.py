"""Does the default hunt find the best C and sigma of a shared RBF, whatever the seed?"""

import jax
import numpy as np
from scipy.ndimage import minimum_filter
from scipy.optimize import minimize
from sklearn.preprocessing import scale

from bench.common import REGRESSION, dataset, show, split
from jaxwolf import WolfRegressor, cv_error, cv_objective

LOG_C, LOG_SIGMA = np.linspace(-2, 10, 13), np.linspace(-2, 3, 16)
slope = jax.jit(lambda objective, point: jax.value_and_grad(objective)(point))


def basins(X, y):
    """The lowest local minima on a grid far wider than the default box."""
    points = np.stack(np.meshgrid(LOG_C, LOG_SIGMA, indexing="ij"), axis=-1)
    errors = cv_error(X, y, C=10 ** points[..., 0].ravel(), sigma=10 ** points[..., 1].ravel())
    errors = errors.reshape(points.shape[:2])
    local = (errors == minimum_filter(errors, 3)) & (errors < 1.05 * errors.min())
    return points[local][np.argsort(errors[local])[:3]]


def least_error(X, y, seed, starts):
    with jax.enable_x64(True):
        objective = cv_objective(X, y, random_state=seed)

        def log_error(point):
            value, gradient = jax.device_get(slope(objective, point))
            return np.log(value), gradient / value

        options = {"jac": True, "bounds": [(-4, 10), (-3, 4)], "tol": 1e-6}
        return np.exp(min(minimize(log_error, start, **options).fun for start in starts))


def run(n_rows=1000, n_seeds=10) -> None:
    rows = []
    for name in REGRESSION:
        X, _, y, _ = split(*dataset(name), 42, n_rows)
        starts, gaps, evals = basins(scale(X), y), [], []
        for seed in range(n_seeds):
            model = WolfRegressor(kernel="rbf", bandwidth="shared", random_state=seed).fit(X, y)
            best = least_error(scale(X), y, seed, starts)
            gaps.append(100 * max(0, model.cv_error_ / best - 1))
            evals.append(model.n_evals_)
        rows.append(
            {
                "data": name,
                "rows": len(X),
                "basins": len(starts),
                "evaluations": np.mean(evals),
                "worst gap, %": round(max(gaps), 4),
                "seeds within 0.1%": f"{sum(gap <= 0.1 for gap in gaps)}/{n_seeds}",
            }
        )
    note = (
        "The optimum is SciPy's L-BFGS-B from each basin of a wide grid, on each seed's own folds."
    )
    show("Cross-validated error of the default hunt, above the optimum", rows, note)
