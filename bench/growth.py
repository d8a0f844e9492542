"""The error as a table grows by half at a time, across the sizes where the method switches."""

from bench.common import rmse, show
from bench.large import describe, parts
from jaxwolf import WolfRegressor

TABLES = ("california", "protein", "turbine_co", "houston_flights")
SIZES = 2000, 3000, 4500, 6750, 10_000, 15_000, 22_500, 34_000, 51_000, 76_000, 114_000, 180_000


def run() -> None:
    for name in TABLES:
        X, X_test, y, y_test = parts(name)
        rows = []
        for n_rows in sorted({min(size, len(X)) for size in SIZES}):
            model = WolfRegressor().fit(X[:n_rows], y[:n_rows])
            error = rmse(y_test, model.predict(X_test))
            change = 100 * (error / rows[-1]["test RMSE"] - 1) if rows else None
            row = {"rows": n_rows, "solver": describe(model)}
            rows.append(row | {"test RMSE": error, "change, %": change})
        show(name, rows)
