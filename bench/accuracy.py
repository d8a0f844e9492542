"""`WolfRegressor()` beside the usual models, on every regression set."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from bench.common import REGRESSION, dataset, rmse, show, show_targets, split, timed, verdict
from jaxwolf import WolfRegressor

N_SPLITS, MOST_TESTED = 5, 4000
SVR_GRID = {"C": [0.3, 3, 30], "gamma": [0.01, 0.05, 0.25, 1], "epsilon": [0.02, 0.2]}


def gaussian_process(n_features: int):
    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(n_features), nu=1.5)
    process = GaussianProcessRegressor(kernel + kernels.WhiteKernel(0.1), normalize_y=True)
    return make_pipeline(StandardScaler(), process)


def parts(name: str, seed: int, n_rows: int):
    X, X_test, y, y_test = split(*dataset(name), seed, n_rows)
    return X, X_test[:MOST_TESTED], y, y_test[:MOST_TESTED]


def peers(name: str, seed: int, n_rows: int) -> dict[str, float]:
    X, X_test, y, y_test = parts(name, seed, n_rows)
    svr = make_pipeline(StandardScaler(), GridSearchCV(SVR(), SVR_GRID, cv=3))
    models = {
        "boosting": HistGradientBoostingRegressor(random_state=seed),
        "extra trees": ExtraTreesRegressor(random_state=seed),
        "SVR": TransformedTargetRegressor(svr, transformer=StandardScaler()),
        "GP": gaussian_process(X.shape[1]),
    }
    with warnings.catch_warnings(action="ignore"):
        return {key: rmse(y_test, model.fit(X, y).predict(X_test)) for key, model in models.items()}


def ours(name: str, seed: int, n_rows: int) -> dict[str, float]:
    X, X_test, y, y_test = parts(name, seed, n_rows)
    random = np.random.default_rng(seed)
    spoiled, rows = y.astype(float), random.permutation(len(y))[: round(0.05 * len(y))]
    spoiled[rows] = y.mean() + y.std() * random.choice([-1, 1], len(rows)) * random.uniform(
        5, 20, len(rows)
    )
    models = {
        "jaxwolf": WolfRegressor(random_state=seed).fit(X, y),
        "shared RBF": WolfRegressor(kernel="rbf", bandwidth="shared", random_state=seed).fit(X, y),
        "robust": WolfRegressor(robust=True, random_state=seed).fit(X, spoiled),
    }
    low, high = models["jaxwolf"].predict_interval(X_test).T
    errors = {key: rmse(y_test, model.predict(X_test)) for key, model in models.items()}
    return errors | {"coverage": np.mean((low <= y_test) & (y_test <= high))}


def compare(n_rows: int) -> None:
    cases = [(name, seed, n_rows) for name in REGRESSION for seed in range(N_SPLITS)]
    theirs = Parallel(-1)(delayed(peers)(*case) for case in cases)
    runs = pd.DataFrame([ours(*case) | other for case, other in zip(cases, theirs, strict=True)])
    means = runs.groupby(pd.Index([case[0] for case in cases], name="data"), sort=False).mean()
    ratio, robust = means["jaxwolf"] / means["boosting"], means.pop("robust") / means["jaxwolf"]
    means = means.assign(**{"/ boosting": ratio, "robust / clean": robust})
    means["coverage"] = coverage = means.pop("coverage")
    show(f"Test RMSE, at most {n_rows:,} training rows", means.reset_index())
    wins, worst = (ratio < 1).mean(), (means["jaxwolf"] / means["shared RBF"]).max()
    targets = [
        ("share of sets below boosting", wins, "at least 0.8", wins >= 0.8),
        ("median ratio to boosting", ratio.median(), "at most 0.9", ratio.median() <= 0.9),
        ("worst ratio to the shared RBF", worst, "at most 1.05", worst <= 1.05),
        ("mean coverage", coverage.mean(), "0.87 to 0.93", 0.87 <= coverage.mean() <= 0.93),
        ("median robust / clean", robust.median(), "at most 1.15", robust.median() <= 1.15),
    ]
    show_targets(f"Targets at {n_rows:,} rows", targets)


def speed() -> None:
    rows = []
    for name in ("california", "kin8nm", "power_plant"):
        X, _, y, _ = parts(name, 42, 1000)
        models = WolfRegressor(kernel="matern32", bandwidth="per_feature"), WolfRegressor()
        matern, default = (timed(lambda m=m, X=X, y=y: m.fit(X, y), 2)[0] for m in models)
        with warnings.catch_warnings(action="ignore"):
            process = timed(lambda X=X, y=y: gaussian_process(X.shape[1]).fit(X, y))[0]
        rows.append(
            {"data": name, "GP s": process, "Matérn s": matern, "x GP": process / matern}
            | {"target 3": verdict(process >= 3 * matern), "default s": default}
            | {"default x GP": process / default, "target 1.5": verdict(process >= 1.5 * default)}
        )
    show("Warm fits on 1,000 rows: per-feature Matérn 3/2, and the default", rows)


def run() -> None:
    print(
        f"Means of {N_SPLITS} 80/20 splits, tested on at most {MOST_TESTED:,} rows. Boosting is "
        "`HistGradientBoostingRegressor`, SVR is tuned on a grid of 24, and GP is scikit-learn's "
        "Gaussian process with a per-feature Matérn 3/2. For `robust`, 5% of the training targets "
        "are replaced by values 5 to 20 deviations out. Coverage is that of 90% intervals.\n"
    )
    compare(1000)
    compare(150)
    speed()
