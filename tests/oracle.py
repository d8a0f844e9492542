"""The LS-SVM as textbooks write it, in NumPy and SciPy. It shares no code with jaxwolf."""

import numpy as np
from scipy.spatial.distance import cdist


def kernel_matrix(X, Z, sigma, kernel="rbf", degree=3, coef0=None):
    r, dot = cdist(X / sigma, Z / sigma), (X / sigma) @ (Z / sigma).T
    return {
        "rbf": lambda: np.exp(-(r**2) / 2),
        "laplace": lambda: np.exp(-r),
        "manhattan": lambda: np.exp(-cdist(X / sigma, Z / sigma, "cityblock")),
        "matern32": lambda: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
        "matern52": lambda: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
        "linear": lambda: dot,
        "poly": lambda: (dot + (1 if coef0 is None else coef0)) ** degree,
        "sigmoid": lambda: np.tanh(dot + (coef0 or 0)),
    }[kernel]()


def fit_predict(X, y, X_new, C, sigma, w=None, **kernel):
    """Solve the bordered system."""
    w = np.ones(len(X)) if w is None else w
    X, y, w = X[w > 0], y[w > 0], w[w > 0]
    system = np.ones((len(X) + 1, len(X) + 1))
    system[0, 0], system[1:, 1:] = 0, kernel_matrix(X, X, sigma, **kernel) + np.diag(1 / (C * w))
    solution = np.linalg.solve(system, np.concatenate([0 * y[:1], y]))
    return kernel_matrix(X_new, X, sigma, **kernel) @ solution[1:] + solution[0]


def rmse(y, predicted, sample_weight=None):
    return np.sqrt(np.average((y - predicted) ** 2, axis=0, weights=sample_weight)).mean()


def refitted_error(X, y, splits, C, sigma, w=None, metric=rmse, **kernel):
    w = np.ones(len(X)) if w is None else w
    return np.mean(
        [
            metric(
                y[b], fit_predict(X[a], y[a], X[b], C, sigma, w[a], **kernel), sample_weight=w[b]
            )
            for a, b in splits
        ]
    )


def nystrom_predict(X, y, X_new, centres, C, sigma, w=None, **kernel):
    """Least squares on the stacked system, which never forms normal equations."""
    s = np.sqrt(np.ones(len(X)) if w is None else w)
    values, vectors = np.linalg.eigh(kernel_matrix(centres, centres, sigma, **kernel))
    penalty = np.c_[(vectors * np.sqrt(values.clip(0) / C)).T, np.zeros(len(centres))]
    design = np.c_[kernel_matrix(X, centres, sigma, **kernel), np.ones(len(X))] * s[:, None]
    beta = np.linalg.lstsq(np.r_[design, penalty], np.r_[s * y, np.zeros(len(centres))])[0]
    return kernel_matrix(X_new, centres, sigma, **kernel) @ beta[:-1] + beta[-1]


def wave(n_rows=80, n_features=3, noise=0.1, seed=0):
    """A smooth function of the first two features."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features))
    return X, np.sin(1.5 * X[:, 0]) + 0.5 * X[:, 1] + noise * random.normal(size=n_rows)
