"""90% intervals beside MAPIE's conformalised quantile boosting."""

import logging

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor

from bench.common import REGRESSION, dataset, show, split
from jaxwolf import WolfRegressor

SETS = (*REGRESSION, "turbine_co")
N_SPLITS, MOST_TESTED, COVERAGE = 5, 2000, 0.9


def interval_score(y, bounds) -> float:
    """The width, plus a price for each miss that grows with its size (Gneiting and Raftery)."""
    low, high = bounds.T
    missed_by = (low - y).clip(0) + (y - high).clip(0)
    return float(np.mean(high - low + 2 / (1 - COVERAGE) * missed_by))


def is_covered(y, bounds) -> np.ndarray:
    return (bounds[:, 0] <= y) & (y <= bounds[:, 1])


def parts(name: str, seed: int, n_rows: int):
    X, X_test, y, y_test = split(*dataset(name), seed, n_rows)
    return X, X_test[:MOST_TESTED], y.astype(float), y_test[:MOST_TESTED]


def shifted_parts(name: str, feature: int, n_rows: int):
    """To train on the lower 70% of one feature, and test on the rest."""
    X, y = dataset(name)
    shuffled = np.random.default_rng(0).permutation(len(y))
    X, y = X[shuffled], y[shuffled].astype(float)
    values = X[:, feature]
    is_low = values <= np.quantile(values, 0.7)
    if is_low.all():
        is_low = values < values.max()
    return (
        X[is_low][:n_rows],
        X[~is_low][:MOST_TESTED],
        y[is_low][:n_rows],
        y[~is_low][:MOST_TESTED],
    )


def mapie(X, X_test, y, seed: int) -> np.ndarray:
    from mapie.regression import ConformalizedQuantileRegressor

    boosting = GradientBoostingRegressor(loss="quantile", random_state=seed)
    model = ConformalizedQuantileRegressor(boosting, confidence_level=COVERAGE)
    n_train = round(0.75 * len(y))
    model.fit(X[:n_train], y[:n_train]).conformalize(X[n_train:], y[n_train:])
    return np.sort(model.predict_interval(X_test)[1][..., 0], axis=1)


def measure(name: str, n_rows: int) -> dict:
    runs = []
    for seed in range(N_SPLITS):
        X, X_test, y, y_test = parts(name, seed, n_rows)
        model = WolfRegressor(random_state=seed).fit(X, y)
        bounds = model.predict_interval(X_test, COVERAGE)
        covered = is_covered(y_test, bounds)
        fifths = np.array_split(covered[np.argsort(model.predict(X_test))], 5)
        runs.append(
            {"score": interval_score(y_test, bounds)}
            | {"MAPIE": interval_score(y_test, mapie(X, X_test, y, seed))}
            | {"coverage": covered.mean()}
            | {f"fifth {n}": fifth.mean() for n, fifth in enumerate(fifths, 1)}
        )
    X, X_test, y, y_test = shifted_parts(name, model.feature_importances_.argmax(), n_rows)
    shifted = is_covered(y_test, WolfRegressor().fit(X, y).predict_interval(X_test, COVERAGE))
    return {"data": name, **pd.DataFrame(runs).mean(), "shifted": shifted.mean()}


def run() -> None:
    logging.disable(logging.INFO)  # MAPIE reports each crossing of its quantiles
    print(
        f"Means of {N_SPLITS} 80/20 splits, tested on at most {MOST_TESTED:,} rows. The interval "
        "score is the width plus 20 times the size of each miss, so lower is better. MAPIE trains "
        "`GradientBoostingRegressor` on three quarters of the rows and calibrates on the rest. "
        "The fifths are the coverage in each fifth of the predictions, from the lowest. `shifted` "
        "is the coverage after training on the lower 70% of the most important feature and "
        "testing on the rest.\n"
    )
    for n_rows in 150, 1000:
        table = pd.DataFrame([measure(name, n_rows) for name in SETS])
        table.insert(3, "/ MAPIE", table["score"] / table["MAPIE"])
        shares = table.drop(columns=["data", "score", "MAPIE"])
        summary = shares.agg(["mean", "median"]).rename_axis("data").reset_index()
        show(f"At most {n_rows:,} training rows", pd.concat([table, summary]).round(3))
