"""Default fits on large tables, each cold in a new process."""

import resource
import sys

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from bench.common import dataset, in_fresh_process, rmse, show, show_targets, split, timed
from bench.peers import product_rate
from jaxwolf import LSSVR, WolfRegressor

TABLES = ("california", "kin8nm", "power_plant", "protein", "houston_flights")


def peak_gb() -> float:
    unit = 1e-9 if sys.platform == "darwin" else 1024e-9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def parts(source: str | int):
    if isinstance(source, str):
        return split(*dataset(source), 42)
    X, y = make_friedman1(source + 10_000, noise=1, random_state=0)
    return X[:source], X[source:], y[:source], y[source:]


def fit(source: str | int, options: dict) -> dict:
    X, X_test, y, y_test = parts(source)
    seconds, model = timed(lambda: WolfRegressor(**options).fit(X, y))
    solver = "exact" if model.solver_ == "exact" else f"{len(model.support_vectors_)} centres"
    row = {"data": source, "rows": len(X), "solver": solver, "kernel": model.kernel_, "s": seconds}
    row |= {"test RMSE": rmse(y_test, model.predict(X_test)), "peak GB": peak_gb()}
    low, high = model.predict_interval(X_test[:4000]).T
    return row | {"coverage": np.mean((low <= y_test[:4000]) & (y_test[:4000] <= high))}


def boosting(name: str) -> float:
    X, X_test, y, y_test = parts(name)
    model = HistGradientBoostingRegressor(max_iter=2000, early_stopping=True, random_state=0)
    return rmse(y_test, model.fit(X, y).predict(X_test))


def nystrom(ours: bool) -> dict:
    X, X_test, y, y_test = parts(200_000)
    peer = make_pipeline(Nystroem(gamma=0.5, n_components=1000, random_state=0), Ridge(0.1))
    model = LSSVR(C=10, sigma=1.0, scale=None, n_centers=1000) if ours else peer
    cold, warm = (timed(lambda: model.fit(X, y))[0] for _ in range(2))
    row = {"": "jaxwolf" if ours else "Nystroem + Ridge", "cold s": cold, "warm s": warm}
    return row | {"test RMSE": rmse(y_test, model.predict(X_test)), "peak GB": peak_gb()}


def predictions() -> list[float]:
    """Seconds for a million rows, and the GB that they add to the peak of a tenth as many."""
    X, _, y, _ = parts(1_000_000)
    model = LSSVR().fit(X[:2000], y[:2000])
    model.predict(X[:100_000])
    before = peak_gb()
    return [timed(lambda: model.predict(X))[0], peak_gb() - before]


def run() -> None:
    real = {name: in_fresh_process(fit, name, {}) | {"boosting": boosting(name)} for name in TABLES}
    note = "Split 80/20 with seed 42. Boosting has up to 2,000 trees. Coverage is of 90% intervals."
    show("Real tables", real.values(), note)
    plain = [in_fresh_process(fit, name, {"tune_size": 1500}) for name in TABLES[:2]]
    note = "`tune_size=1500` takes the subsample's hyper-parameters as they are."
    show("Without the correction for the full size", plain, note)
    tenth, million = generated = [in_fresh_process(fit, n, {}) for n in (100_000, 1_000_000)]
    show("Generated rows (Friedman 1, noise 1)", generated)
    ours, peer = pair = [in_fresh_process(nystrom, flag) for flag in (True, False)]
    show("Nyström on 200,000 rows with 1,000 centres and equal hyper-parameters", pair)

    state, (seconds, added) = real["california"], in_fresh_process(predictions)
    limit, cold = 5 * state["rows"] ** 3 / 3 / product_rate(), peer["cold s"] / ours["cold s"]
    ratios = {name: row["test RMSE"] / row["boosting"] for name, row in real.items()}
    at_most = [
        ("California: test RMSE", state["test RMSE"], 0.41),
        ("California: GB", state["peak GB"], 4),
        ("California: s, within 5 x n³/3 at the product rate", state["s"], limit),
        *((f"{name}: RMSE / boosting", ratios[name], 1) for name in TABLES[1:4]),
        ("houston_flights: RMSE / boosting", ratios["houston_flights"], 1.05),
        ("a million rows: s", million["s"], 180),
        ("a million rows: GB", million["peak GB"], 4),
        ("time of a million / time of 100,000", million["s"] / tenth["s"], 10),
        (f"a million predictions ({seconds:.1f} s): GB added", added, 0.05),
    ]
    targets = [(name, value, f"at most {most:.3g}", value <= most) for name, value, most in at_most]
    show_targets(
        "Targets", [*targets, ("Nyström cold, x scikit-learn", cold, "at least 2", cold >= 2)]
    )
