"""One long-lived process: the memory of 200 fits of varying sizes, and then parallel workers."""

import numpy as np
import psutil
from sklearn.datasets import make_friedman1
from sklearn.model_selection import cross_val_score

from bench.common import show
from jaxwolf import WolfRegressor

N_FITS, N_REPORTS = 200, 8


def run() -> None:
    X, y = make_friedman1(400, 12, noise=1, random_state=0)
    random = np.random.default_rng(0)

    def fit_some() -> None:
        for _ in range(N_FITS // N_REPORTS):
            n_rows, n_features = random.integers((40, 5), (400, 13))
            model = WolfRegressor().fit(X[:n_rows, :n_features], y[:n_rows])
            model.predict_interval(X[:10, :n_features])

    rows = []
    for report in range(1, N_REPORTS + 1):
        fit_some()
        memory = psutil.Process().memory_info().rss / 1e9
        rows.append({"fits": report * N_FITS // N_REPORTS, "resident GB": memory})
    note = "Default fits with an interval, on 40 to 400 generated rows of 5 to 12 features."
    show("Memory as the fits go on", rows, note)

    rows = []
    for n_jobs in 1, 2:
        scores = cross_val_score(WolfRegressor(), X[:100], y[:100], n_jobs=n_jobs)
        rows.append({"n_jobs": n_jobs, "mean R²": scores.mean()})
    show("`cross_val_score` in the same process", rows)
