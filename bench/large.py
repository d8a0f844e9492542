"""Default fits on large tables, each cold in a new process, beside tuned LightGBM."""

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from bench.common import dataset, in_fresh_process, peak_gb, rmse, show, split, timed
from jaxwolf import LSSVR, WolfRegressor

TABLES = ("california", "protein", "houston_flights")
GENERATED = [(kind, n_rows) for kind in ("smooth", "rough") for n_rows in (100_000, 1_000_000)]
LEAVES = 31, 255


def rough(n_rows: int):
    """Waves of six octaves in four of six features, with noise of 0.1."""
    random = np.random.default_rng(0)
    frequencies = np.repeat(2.0 ** np.arange(6), 8)
    directions = random.normal(size=(4, len(frequencies)))
    directions *= frequencies / np.linalg.norm(directions, axis=0)
    phases = random.uniform(0, 2 * np.pi, len(frequencies))
    X = random.random((n_rows, 6))
    waves = zip(directions.T, phases, frequencies, strict=True)
    y = sum(np.sin(np.pi * X[:, :4] @ along + phase) / f**0.5 for along, phase, f in waves)
    return X, y + 0.1 * random.normal(size=n_rows)


def parts(name: str, n_rows: int | None = None):
    if name not in ("smooth", "rough"):
        return split(*dataset(name), 42, n_rows)
    total = n_rows + 10_000
    X, y = rough(total) if name == "rough" else make_friedman1(total, noise=1, random_state=0)
    return X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:]


def describe(model) -> str:
    if model.solver_ == "local":
        size = model.cells_.members.shape[1]
        return f"{len(model.trend_.support)} centres + local {size}"
    return "exact" if model.solver_ == "exact" else f"{len(model.support_vectors_)} centres"


def fit(name: str, n_rows: int | None = None) -> dict:
    X, X_test, y, y_test = parts(name, n_rows)
    seconds, model = timed(lambda: WolfRegressor().fit(X, y))
    row = {"data": name, "rows": len(X), "solver": describe(model), "s": seconds}
    row |= {"test RMSE": rmse(y_test, model.predict(X_test)), "peak GB": peak_gb()}
    low, high = model.predict_interval(X_test[:4000]).T
    return row | {"coverage": np.mean((low <= y_test[:4000]) & (y_test[:4000] <= high))}


def boosting(name: str) -> dict:
    """The leaves and the number of trees are chosen on a tenth of the rows, and then it refits."""
    from lightgbm import LGBMRegressor, early_stopping

    X, X_test, y, y_test = parts(name)
    cut = len(X) * 9 // 10

    def tuned():
        options = {"learning_rate": 0.05, "colsample_bytree": 0.7, "verbose": -1}
        trials = [
            LGBMRegressor(n_estimators=4000, num_leaves=leaves, **options).fit(
                X[:cut],
                y[:cut],
                eval_X=X[cut:],
                eval_y=y[cut:],
                callbacks=[early_stopping(50, verbose=False)],
            )
            for leaves in LEAVES
        ]
        best = min(trials, key=lambda trial: trial.best_score_["valid_0"]["l2"])
        return best.set_params(n_estimators=best.best_iteration_).fit(X, y)

    seconds, model = timed(tuned)
    return {"LightGBM s": seconds, "LightGBM RMSE": rmse(y_test, model.predict(X_test))}


def nystrom(ours: bool) -> dict:
    X, X_test, y, y_test = parts("smooth", 200_000)
    peer = make_pipeline(Nystroem(gamma=0.5, n_components=1000, random_state=0), Ridge(0.1))
    model = LSSVR(C=10, sigma=1.0, scale=None, n_centers=1000) if ours else peer
    cold, warm = (timed(lambda: model.fit(X, y))[0] for _ in range(2))
    row = {"": "jaxwolf" if ours else "Nystroem + Ridge", "cold s": cold, "warm s": warm}
    return row | {"test RMSE": rmse(y_test, model.predict(X_test)), "peak GB": peak_gb()}


def run() -> None:
    real = [in_fresh_process(fit, name) | in_fresh_process(boosting, name) for name in TABLES]
    note = "Split 80/20 with seed 42. Times include tuning and compiling. Coverage is at 90%."
    show("Real tables", real, note)
    note = "Smooth is Friedman 1 with noise 1. Rough is waves of six octaves with noise 0.1."
    show("Generated tables", [in_fresh_process(fit, *case) for case in GENERATED], note)
    pair = [in_fresh_process(nystrom, flag) for flag in (True, False)]
    show("Nyström on 200,000 rows with 1,000 centres and equal hyper-parameters", pair)
