"""`WolfClassifier()` beside an SVC tuned on LIBSVM's grid with all cores."""

import warnings

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from sklearn import metrics
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bench.common import CLASSIFICATION, dataset, show, split, timed
from jaxwolf import WolfClassifier

N_SPLITS = 5
GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}


def scores(name: str, model, probabilities, X_test, y_test) -> dict[str, float]:
    predicted, known = model.predict(X_test).ravel(), np.isin(y_test, model.classes_)
    return {
        f"{name} accuracy": metrics.accuracy_score(y_test, predicted),
        f"{name} log loss": metrics.log_loss(
            y_test[known], probabilities[known], labels=model.classes_
        ),
    }


def one_split(X, y, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = split(X, y, seed, 1000, stratify=y)
    ours = WolfClassifier(random_state=seed)
    peer = make_pipeline(StandardScaler(), GridSearchCV(SVC(), GRID, n_jobs=-1))
    seconds = timed(lambda: ours.fit(X, y), 1 if seed else 2)[0]
    peer_seconds = timed(lambda: peer.fit(X, y))[0]
    platt = SVC(**peer[-1].best_params_, probability=True, random_state=0)
    chances = make_pipeline(StandardScaler(), platt).fit(X, y).predict_proba(X_test)
    # Trees of full depth on colon's 2,000 features would take minutes.
    share = min(1, 60 / X.shape[1])
    boosting = CatBoostClassifier(rsm=share, verbose=0, allow_writing_files=False).fit(X, y)
    row = scores("wolf", ours, ours.predict_proba(X_test), X_test, y_test)
    return (
        row
        | scores("SVC", peer, chances, X_test, y_test)
        | scores("CatBoost", boosting, boosting.predict_proba(X_test), X_test, y_test)
        | {"wolf s": seconds, "SVC s": peer_seconds}
    )


def run() -> None:
    warnings.simplefilter("ignore")  # classes with fewer rows than folds
    rows = {}
    for name in CLASSIFICATION:
        runs = pd.DataFrame([one_split(*dataset(name), seed) for seed in range(N_SPLITS)])
        rows[name] = runs.mean().mask(runs.columns.str.endswith(" s"), runs.median())
    table = pd.DataFrame(rows).T.rename_axis("data")
    table["x SVC"] = table["SVC s"] / table["wolf s"]
    table["points over SVC"] = 100 * (table["wolf accuracy"] - table["SVC accuracy"])
    table = pd.concat([table, table.agg(["mean", "median"])]).rename_axis("data")
    note = (
        f"Means of {N_SPLITS} stratified 80/20 splits with at most 1,000 training rows; times are "
        "warm medians. The SVC's probabilities are Platt's, fitted outside its time. CatBoost has "
        "its defaults, but tries at most 60 features at a split."
    )
    show("Held-out scores and seconds", table.reset_index(), note)
