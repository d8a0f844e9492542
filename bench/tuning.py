"""Tuning C and sigma of an RBF on 1,000 California rows, beside the usual tools."""

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from bench.common import dataset, in_fresh_process, rmse, show, split, timed

FOLDS, SCORING = KFold(5, shuffle=True, random_state=0), "neg_root_mean_squared_error"
ALPHAS, GAMMAS = np.logspace(-4, 2, 20), 0.5 / np.logspace(-1, 2, 20) ** 2


def rows(n_rows: int = 1000):
    """Standardised, with a centred target: the peers have no bias."""
    X, X_test, y, y_test = split(*dataset("california"), 42, n_rows)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), scaler.transform(X_test), y - y.mean(), y_test - y.mean()


def wolves() -> list[float]:
    import jax

    from jaxwolf import WolfRegressor

    (X, X_test, y, y_test), compiled = rows(), []
    model = WolfRegressor(kernel="rbf", bandwidth="shared")
    cold, _ = timed(lambda: model.fit(X, y))
    warm, _ = timed(lambda: model.fit(X, y), 3)
    error = rmse(y_test, model.predict(X_test))
    jax.monitoring.register_event_duration_secs_listener(
        lambda name, *_, **__: compiled.append(name)
    )
    model.fit(X[:-17], y[:-17])
    return [cold, warm, error, sum("backend_compile" in name for name in compiled)]


def with_optuna(X, y):
    import optuna

    def objective(trial):
        alpha = trial.suggest_float("alpha", ALPHAS.min(), ALPHAS.max(), log=True)
        gamma = trial.suggest_float("gamma", GAMMAS.min(), GAMMAS.max(), log=True)
        model = KernelRidge(alpha=alpha, kernel="rbf", gamma=gamma)
        return cross_val_score(model, X, y, cv=FOLDS, scoring=SCORING).mean()

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    search.optimize(objective, n_trials=60)
    return KernelRidge(kernel="rbf", **search.best_params).fit(X, y)


def with_himalaya(X, y):
    from himalaya.kernel_ridge import KernelRidgeCV

    options = {"alphas": ALPHAS, "kernel": "rbf", "cv": FOLDS, "warn": False}
    fits = [KernelRidgeCV(kernel_params={"gamma": g}, **options).fit(X, y) for g in GAMMAS]
    return max(fits, key=lambda model: model.cv_scores_.item())


def with_grid(X, y):
    grid = {"alpha": ALPHAS, "gamma": GAMMAS}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=FOLDS, scoring=SCORING, n_jobs=-1)
    return search.fit(X, y)


def run() -> None:
    cold, warm, error, n_compiled = in_fresh_process(wolves)
    X, X_test, y, y_test = rows()
    table = [{"tuner": "jaxwolf, warm", "s": warm}, {"tuner": "jaxwolf, cold", "s": cold}]
    table = [row | {"test RMSE": error} for row in table]
    peers = {  # the search, and its BLAS threads
        "Optuna, 60 trials of KernelRidge": (with_optuna, None),
        "the same, BLAS held to one thread": (with_optuna, 1),
        "himalaya, 20 widths": (with_himalaya, None),
        "GridSearchCV 20 x 20, all cores": (with_grid, None),
    }
    for name, (tune, threads) in peers.items():
        with threadpool_limits(threads):
            seconds, model = timed(lambda tune=tune: tune(X, y))
        row = {"tuner": name, "s": seconds, "test RMSE": rmse(y_test, model.predict(X_test))}
        table.append(row | {"x warm": seconds / warm, "x cold": seconds / cold})
    note = (
        "Cold is the first fit in a new process, after the imports. A further fit on 983 rows "
        f"compiled {n_compiled} programs."
    )
    show("Tuning a shared RBF on 1,000 California rows", table, note)
