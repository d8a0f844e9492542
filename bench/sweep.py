"""Every call that users make, cold and warm, on generated tables of many shapes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import jaxwolf
from bench.common import in_fresh_process, show, timed
from bench.large import peak_gb

# Rows, features, and classes or 0 for a regression.
SHAPES = [
    *((rows, *rest) for rows in (50, 500, 5000) for rest in ((3, 0), (300, 0))),
    *((rows, *rest) for rows in (500, 5000) for rest in ((3, 2), (300, 30))),
    (50_000, 3, 0),
    (50_000, 300, 30),
]
N_PREDICTED, WARM_UP_TO = 1000, 5000


def generated(n_rows: int, n_features: int, n_classes: int):
    random = np.random.default_rng(7)
    X = random.normal(size=(n_rows, n_features))
    y = np.tanh(X[:, 0] * X[:, 1]) + np.abs(X[:, 2]) + random.normal(0, 0.2, n_rows)
    return X, pd.qcut(y, n_classes, labels=False) if n_classes else y


def calls(n_rows: int, n_features: int, n_classes: int) -> dict:
    X, y = generated(n_rows + N_PREDICTED, n_features, n_classes)
    X, new, y, truth = X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:]
    model = jaxwolf.WolfClassifier() if n_classes else jaxwolf.WolfRegressor()
    row = {"rows": n_rows, "features": n_features, "classes": n_classes or None}
    row["cold fit"] = timed(lambda: model.fit(X, y))[0]
    if n_rows <= WARM_UP_TO:
        row["warm fit"] = timed(lambda: model.fit(X, y))[0]
        row["frozen fit"] = timed(lambda: model.freeze().fit(X, y))[0]
    calibrated = model.predict_proba if n_classes else model.predict_interval
    row["predict"] = timed(lambda: model.predict(new), 2)[0]
    row["first interval"] = timed(lambda: calibrated(new))[0]
    with tempfile.TemporaryDirectory() as folder:
        row["save"] = timed(lambda: jaxwolf.save(model, Path(folder, "model")))[0]
        row["load"] = timed(lambda: jaxwolf.load(Path(folder, "model")))[0]
    return row | {"peak GB": peak_gb(), "score": model.score(new, truth)}


def run() -> None:
    rows = []
    for shape in SHAPES:
        rows.append(in_fresh_process(calls, *shape))
        print(rows[-1], file=sys.stderr)
    note = (
        f"Defaults, each row in a new process. Predictions are of {N_PREDICTED:,} rows. The frozen "
        "fit is `LSSVR`'s or `LSSVC`'s. For classes the interval is `predict_proba`, and the score "
        "is accuracy in place of R²."
    )
    show("Seconds", pd.DataFrame(rows).round(3), note)
