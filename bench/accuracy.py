"""`WolfRegressor()` beside the usual models, on every regression set."""

import os
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench.common import REGRESSION, dataset, in_fresh_process, rmse, show, split, table
from jaxwolf import WolfRegressor

N_SPLITS, MOST_TESTED = 5, 4000


def gaussian_process(n_features: int):
    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(n_features), nu=1.5)
    process = GaussianProcessRegressor(kernel + kernels.WhiteKernel(0.1), normalize_y=True)
    return make_pipeline(StandardScaler(), process)


def parts(name: str, seed: int, n_rows: int):
    X, X_test, y, y_test = split(*dataset(name), seed, n_rows)
    return X, X_test[:MOST_TESTED], y, y_test[:MOST_TESTED]


def catboost(seed: int):
    from catboost import CatBoostRegressor

    return CatBoostRegressor(random_seed=seed, verbose=0, thread_count=1, allow_writing_files=False)


def peers(name: str, seed: int, n_rows: int) -> dict[str, float]:
    X, X_test, y, y_test = parts(name, seed, n_rows)
    models = {"CatBoost": catboost(seed), "GP": gaussian_process(X.shape[1])}
    with warnings.catch_warnings(action="ignore"):
        return {key: rmse(y_test, model.fit(X, y).predict(X_test)) for key, model in models.items()}


def xrfm(cases: list) -> list[float]:
    """Its defaults on standardised data, with a fifth of the rows to validate on."""
    import torch
    from xrfm import xRFM

    errors = []
    for case in cases:
        X, X_test, y, y_test = parts(*case)
        scale = StandardScaler().fit(X).transform
        arrays = scale(X), scale(X_test), (y - y.mean()) / y.std()
        U, U_test, target = (torch.tensor(each, dtype=torch.float32) for each in arrays)
        cut = len(y) * 4 // 5
        model = xRFM(device=torch.device("cpu"), verbose=False)
        model.fit(U[:cut], target[:cut], U[cut:], target[cut:])
        errors.append(rmse(y_test, y.mean() + y.std() * np.ravel(model.predict(U_test))))
    return errors


def ours(name: str, seed: int, n_rows: int) -> dict[str, float]:
    X, X_test, y, y_test = parts(name, seed, n_rows)
    random = np.random.default_rng(seed)
    spoiled, rows = y.astype(float), random.permutation(len(y))[: round(0.05 * len(y))]
    spoiled[rows] = y.mean() + y.std() * random.choice([-1, 1], len(rows)) * random.uniform(
        5, 20, len(rows)
    )
    model = WolfRegressor(random_state=seed).fit(X, y)
    errors = {"jaxwolf": rmse(y_test, model.predict(X_test))}
    if not seed:
        robust = WolfRegressor(robust=True).fit(X, spoiled)
        errors["robust / clean"] = rmse(y_test, robust.predict(X_test)) / errors["jaxwolf"]
    return errors


def compare(n_rows: int) -> None:
    cases = [(name, seed, n_rows) for name in REGRESSION for seed in range(N_SPLITS)]
    runs = pd.DataFrame([ours(*case) for case in cases])
    runs = runs.join(pd.DataFrame(Parallel(-1)(delayed(peers)(*case) for case in cases)))
    if python := os.environ.get("XRFM_PYTHON"):
        runs["xRFM"] = in_fresh_process(xrfm, cases, python=python)
    means = runs.groupby(pd.Index([case[0] for case in cases], name="data"), sort=False).mean()
    robust = means.pop("robust / clean")
    shown = means.assign(best=means.idxmin(axis=1), **{"robust / clean": robust})
    show(f"Test RMSE, at most {n_rows:,} training rows", shown.reset_index())
    ratios = means.drop(columns="jaxwolf").rdiv(means["jaxwolf"], axis=0)
    summary = {"median ratio": ratios.median(), "sets where jaxwolf is lower": (ratios < 1).sum()}
    show("jaxwolf's error over each peer's", pd.DataFrame(summary).reset_index(names="peer"))


def raw_table() -> None:
    frame = table("ames")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    texts = [*X.select_dtypes(exclude="number")]
    rows = []
    for seed in range(N_SPLITS):
        train, test, y_train, y_test = split(X, y, seed, 1000)
        model = WolfRegressor().fit(train, y_train)
        row = {"split": seed, "jaxwolf": rmse(y_test, model.predict(test))}
        train, test = (each.fillna(dict.fromkeys(texts, "")) for each in (train, test))
        peer = catboost(seed).set_params(thread_count=-1, cat_features=texts).fit(train, y_train)
        rows.append(row | {"CatBoost": rmse(y_test, peer.predict(test))})
    show("Test RMSE on ames as a raw table, with 1,000 training rows", rows)


def run() -> None:
    print(
        f"Means of {N_SPLITS} 80/20 splits, tested on at most {MOST_TESTED:,} rows. CatBoost and "
        "xRFM have their defaults. GP is scikit-learn's Gaussian process with a per-feature Matérn "
        "3/2. For `robust`, on one split, 5% of the training targets are replaced by values 5 to "
        "20 deviations out.\n"
    )
    compare(1000)
    compare(150)
    raw_table()
