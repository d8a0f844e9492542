"""Every call that users make, cold and warm, on generated tables of many shapes."""

import sys
import tempfile
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import jaxwolf
from bench.cli import seconds
from bench.common import in_fresh_process, peak_gb, show, timed
from jaxwolf.search import WolfSelector

KINDS = (3, 0), (300, 0), (3, 2), (300, 30)  # features, and classes or 0 for a regression
SHAPES = [
    *((rows, *kind) for rows in (50, 500, 5000) for kind in KINDS),
    (50_000, 3, 0),
    (50_000, 300, 30),
    (500_000, 3, 0),
    (500_000, 3, 2),
]
N_PREDICTED, WARM_UP_TO = 1000, 5000


def generated(n_rows: int, n_features: int, n_classes: int = 0):
    random = np.random.default_rng(7)
    X = random.normal(size=(n_rows, n_features))
    y = np.tanh(X[:, 0] * X[:, 1]) + np.abs(X[:, 2]) + random.normal(0, 0.2, n_rows)
    return X, pd.qcut(y, n_classes, labels=False) if n_classes else y


def series(n_steps: int) -> np.ndarray:
    steps = np.random.default_rng(7).normal(0, 0.2, n_steps)
    return steps.cumsum() + np.sin(np.arange(n_steps) * np.pi / 6)


def estimator_calls(n_rows: int, n_features: int, n_classes: int) -> dict:
    X, y = generated(n_rows + N_PREDICTED, n_features, n_classes)
    X, new, y, truth = X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:]
    model = jaxwolf.WolfClassifier() if n_classes else jaxwolf.WolfRegressor()
    row = {"rows": n_rows, "features": n_features, "classes": n_classes or None}
    row["cold fit"] = timed(lambda: model.fit(X, y))[0]
    if n_rows <= WARM_UP_TO:
        row["warm fit"] = timed(lambda: model.fit(X, y))[0]
        row["frozen fit"] = timed(lambda: model.freeze().fit(X, y))[0]
    calibrated = model.predict_proba if n_classes else model.predict_interval
    for name, call in {"predict": model.predict, "interval": calibrated}.items():
        row[f"cold {name}"], row[f"warm {name}"] = (timed(lambda c=call: c(new))[0] for _ in "cw")
    with tempfile.TemporaryDirectory() as folder:
        row["save"] = timed(lambda: jaxwolf.save(model, Path(folder, "model")))[0]
        row["load"] = timed(lambda: jaxwolf.load(Path(folder, "model")))[0]
    row |= {"peak GB": peak_gb(), "score": model.score(new, truth)}
    if not n_classes:
        boosting = HistGradientBoostingRegressor(random_state=0).fit(X, y)
        row["boosting"] = boosting.score(new, truth)
    return row


def ripples(x):
    return jnp.sum((x - 1) ** 2 + jnp.sin(5 * x))


def hunt(n_dimensions: int):
    return jaxwolf.minimize(ripples, [(-5, 5)] * n_dimensions, key=0).x.block_until_ready()


def compare(n_dimensions: int):
    return jaxwolf.study((ripples, [(-5, 5)] * n_dimensions), ["gwo", "pso"]).summary()


def forecast(n_steps: int):
    return jaxwolf.WolfForecaster(horizon=6).fit(series(n_steps)).predict_interval()


def mixed_table(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers with gaps, a label and a date."""
    X, y = generated(n_rows, 5)
    labels = pd.qcut(X[:, 2], 8, labels=list("abcdefgh")).astype(str)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta((100 * X[:, 3]).round(), "D")
    gaps = np.where(X[:, 4] > 1.5, np.nan, X[:, 1])
    return pd.DataFrame({"a": X[:, 0], "b": gaps, "label": labels, "day": days}), y


def fit_table(n_rows: int):
    X, y = mixed_table(n_rows)
    return jaxwolf.WolfRegressor().fit(X, y).predict(X[:N_PREDICTED])


def best_setting(n_rows: int):
    function = jaxwolf.LSSVR().fit(*generated(n_rows, 3)).as_function()
    found = jaxwolf.minimize(function, [(-2, 2)] * 3, key=0, constraints=jnp.sum)
    return found.x.block_until_ready()


def select(n_rows: int):
    return WolfSelector().fit(*generated(n_rows, 20))


def forecast_with_known(n_steps: int):
    known = np.random.default_rng(8).normal(size=(n_steps + 6, 1))
    y = series(n_steps) + np.tanh(known[:n_steps, 0])
    return jaxwolf.WolfForecaster(horizon=6).fit(y, known=known).predict_interval()


def forecast_many(n_series: int):
    index = pd.MultiIndex.from_product([range(n_series), range(100)])
    y = pd.Series(series(100 * n_series), index)
    return jaxwolf.WolfForecaster(horizon=6).fit(y).predict_interval()


OTHER_CALLS = {
    "`WolfRegressor` on a mixed table of {:,} rows": (fit_table, 500, 50_000),
    "`minimize` of a model of {:,} rows, with a constraint": (best_setting, 500, 5000),
    "`WolfSelector` on {:,} rows of 20 features": (select, 500, 5000),
    "`minimize` in {} dimensions": (hunt, 3, 300),
    "`study` of 2 optimisers and 30 seeds in {} dimensions": (compare, 3, 300),
    "`WolfForecaster` on {:,} steps, with an interval": (forecast, 50, 500, 5000, 500_000),
    "`WolfForecaster` on {:,} steps, with a known input": (forecast_with_known, 500),
    "`WolfForecaster` on {:,} series of 100 steps": (forecast_many, 1000),
}


def other_call(name: str, size: int) -> dict:
    cold, warm = (timed(lambda: OTHER_CALLS[name][0](size))[0] for _ in range(2))
    return {"call": name.format(size), "cold": cold, "warm": warm}


def commands(n_rows: int, n_features: int) -> list[dict]:
    X, y = generated(n_rows, n_features)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        table, steps, model = (f"{folder}/{name}" for name in ("a.csv", "b.csv", "a.wolf"))
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(table, index=False)
        pd.DataFrame({"y": series(n_rows)}).to_csv(steps, index=False)
        lines = [
            ("fit", table, "--target", "y", "--out", model),
            ("predict", model, table, "--interval", "0.9"),
            ("forecast", steps, "--target", "y", "--horizon", "6"),
        ]
        for line in lines if n_features < 10 else lines[:2]:
            row = {"command": line[0], "rows": n_rows, "features": n_features}
            rows.append(row | {run: seconds(folder, *line) for run in ("empty cache", "again")})
    return rows


def logged(result):
    print(result, file=sys.stderr)
    return result


def run() -> None:
    rows = [logged(in_fresh_process(estimator_calls, *shape)) for shape in SHAPES]
    note = (
        "Defaults, each row in a new process. The target is tanh(x₀x₁) + |x₂| and noise, and "
        f"classes are its quantiles. Predictions are of {N_PREDICTED:,} rows. The frozen fit is "
        "`LSSVR`'s or `LSSVC`'s. For classes the interval is `predict_proba`, and the score is "
        "accuracy in place of R²."
    )
    show("Estimators, in seconds", pd.DataFrame(rows).round(3), note)
    cases = [(name, size) for name, (_, *sizes) in OTHER_CALLS.items() for size in sizes]
    show("Other calls, in seconds", [logged(in_fresh_process(other_call, *c)) for c in cases])
    shapes = (100, 3), (500, 300), (5000, 3), (500_000, 3)
    show("Commands, in seconds", [row for shape in shapes for row in logged(commands(*shape))])
