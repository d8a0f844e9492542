"""What GWO-LSSVM papers claim for each ingredient of the textbook recipe, measured."""

from typing import Any

import jax
import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from sklearn.preprocessing import scale

from bench.common import dataset, rmse, show, split
from jaxwolf import LSSVR, WolfRegressor, cv_objective, gwo, minimize
from jaxwolf.optimize.wolf_parts import power

DATA, N_SPLITS, N_ROWS, MORE_ROWS = ("concrete", "california"), 6, 300, 1000
LOG_BOX = np.array([(-2.0, 4.0), (-2.0, 2.0)])
TEXTBOOK = {"optimizer": gwo(schedule=power(0.7)), "n_wolves": 25, "max_evals": 2500}
VARIANTS: dict[str, dict[str, Any]] = {
    "textbook (p = 0.7)": {},
    "linear schedule": {"optimizer": gwo(schedule=power(1.0))},
    "linear coordinates": {"log": False},
    "tent start": {"optimizer": gwo(schedule=power(0.7), start="tent")},
    "Nelder-Mead finish": {"polish": "nelder-mead"},
}


def in_linear_coordinates(point: jax.Array, objective: Any) -> jax.Array:
    return objective(jax.numpy.log10(point))


def tune(X: Any, y: Any, seed: int, log: bool = True, **options: Any) -> tuple[Any, Any]:
    """C and sigma, and the hunt's result."""
    options = TEXTBOOK | options | {"key": seed}
    with jax.enable_x64(True):
        objective = cv_objective(scale(X), scale(y), cv=5, random_state=seed)
        if log:
            found = minimize(objective, LOG_BOX, **options)
        else:
            found = minimize(in_linear_coordinates, 10**LOG_BOX, args=(objective,), **options)
    return 10 ** np.asarray(found.x) if log else np.asarray(found.x), jax.device_get(found)


def held_out(parts: list[Any], C: float, sigma: float) -> float:
    X, X_test, y, y_test = parts
    return rmse(y_test, LSSVR(C=C, sigma=sigma).fit(X, y).predict(X_test))


def percent(values: Any, reference: Any) -> float:
    return round(100 * float(np.mean(np.divide(values, reference) - 1)), 4)


def ingredients(name: str) -> list[dict[str, Any]]:
    runs = []
    for seed in range(N_SPLITS):
        parts = split(*dataset(name), seed, N_ROWS)
        hunts = {v: tune(parts[0], parts[2], seed, **options) for v, options in VARIANTS.items()}
        least = min(found.fun for _, found in hunts.values())
        for variant, (best, found) in hunts.items():
            early = 25 * (1 + np.sum(found.history > 1.001 * least))
            runs.append((variant, float(found.fun), held_out(parts, *best), early))
    frame = pd.DataFrame(runs, columns=["variant", "cv", "test", "early"])
    textbook, rows = frame[frame["variant"] == next(iter(VARIANTS))], []
    for variant, own in frame.groupby("variant", sort=False):
        gaps = own["test"].to_numpy() - textbook["test"].to_numpy()
        rows.append(
            {"data": name, "variant": variant, "test RMSE": own["test"].mean()}
            | {"test, % over textbook": percent(own["test"].array, textbook["test"].array)}
            | {"p": wilcoxon(gaps).pvalue if gaps.any() else 1}
            | {"CV, % over textbook": percent(own["cv"].array, textbook["cv"].array)}
            | {"evaluations to 0.1%": own["early"].median()}
        )
    return rows


def a_tenth(name: str) -> dict[str, Any]:
    bounds = dict(zip(("C", "sigma"), map(tuple, 10**LOG_BOX), strict=True))
    full, tenth = [], []
    for seed in range(N_SPLITS):
        X, X_test, y, y_test = parts = split(*dataset(name), seed, MORE_ROWS)
        model = WolfRegressor(kernel="rbf", bandwidth="shared", bounds=bounds, random_state=seed)
        full.append(rmse(y_test, model.fit(X, y).predict(X_test)))
        tenth.append(held_out(parts, *tune(X[: len(y) // 10], y[: len(y) // 10], seed)[0]))
    row = {"data": name, "rows": len(y), "tuned on all": np.mean(full), "a tenth": np.mean(tenth)}
    return row | {"% worse": percent(tenth, full), "p": wilcoxon(tenth, full).pvalue}


def run() -> None:
    show(
        "The ingredients, one at a time",
        [row for name in DATA for row in ingredients(name)],
        f"Means of {N_SPLITS} splits with {N_ROWS} training rows. Every variant has 25 wolves, at "
        "most 2,500 evaluations, and the same box, folds and keys. p is from the signed-rank test "
        "of the test RMSE. The last column is the median cost of coming within 0.1% of the least "
        "cross-validated error that any variant found.",
    )
    show(
        "Tuning on a tenth of the rows",
        [a_tenth(name) for name in DATA],
        "Test RMSE of a model fitted on all the training rows. The tenth is tuned by the textbook "
        "recipe, and the whole by `WolfRegressor` in the same box.",
    )
