"""`WolfSearchCV(SVC())` beside mealpy's GWO around `cross_val_score`, at equal evaluations."""

import os
import sys

import numpy as np
from scipy.stats import loguniform
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from bench.common import dataset, in_fresh_process, show, timed

N_WOLVES, N_ITER = 20, 10
LOG2_BOX = {"C": (-5, 15), "gamma": (-15, 3)}
SPACE = {name: loguniform(2.0**low, 2.0**high) for name, (low, high) in LOG2_BOX.items()}


def with_mealpy(name: str, n_jobs: int) -> list[float]:
    from mealpy import GWO, FloatVar

    X, y = dataset(name)
    X, (low, high) = scale(X), zip(*LOG2_BOX.values(), strict=True)

    def accuracy(point):
        model = SVC(C=2 ** point[0], gamma=2 ** point[1])
        return cross_val_score(model, X, y, n_jobs=n_jobs).mean()

    accuracy([0, 0])  # starts the workers
    problem = {"obj_func": accuracy, "bounds": FloatVar(low, high), "minmax": "max", "log_to": None}
    seconds, best = timed(lambda: GWO.OriginalGWO(N_ITER - 1, N_WOLVES).solve(problem, seed=0))
    return [seconds, best.target.fitness]


def run() -> None:
    from jaxwolf import WolfSearchCV

    python, rows = os.environ.get("MEALPY_PYTHON", sys.executable), []
    for name in ("sonar", "pima", "vehicle"):
        X, y = dataset(name)
        row = {"data": name}
        for cores, n_jobs in {"one core": 1, "all cores": -1}.items():
            search = WolfSearchCV(SVC(), SPACE, optimizer="gwo", n_wolves=N_WOLVES, n_jobs=n_jobs)
            search.set_params(n_iter=1).fit(scale(X), y)  # compiles, and starts the workers
            seconds, _ = timed(
                lambda s=search, X=X, y=y: s.set_params(n_iter=N_ITER).fit(scale(X), y)
            )
            peer, accuracy = in_fresh_process(with_mealpy, name, n_jobs, python=python)
            row |= {f"jaxwolf s, {cores}": seconds, f"mealpy s, {cores}": peer}
        ratio = np.min([row["mealpy s, one core"], peer]) / min(row["jaxwolf s, one core"], seconds)
        row |= {"best / best": ratio, "distinct": search.n_evals_}
        rows.append(row | {"jaxwolf accuracy": search.best_score_, "mealpy accuracy": accuracy})
    note = "Warm, on LIBSVM's box with 5 folds. MEALPY_PYTHON names mealpy's interpreter."
    show(f"{N_WOLVES * N_ITER} candidates of an RBF SVC", rows, note)
