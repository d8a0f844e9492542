"""Four published systems on stand-in data, at equal budgets and on untouched test rows."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from scipy.stats import loguniform, wilcoxon
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.model_selection import StratifiedShuffleSplit, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from bench.common import dataset, show, split, table, timed
from bench.search import SPACE
from jaxwolf import WolfClassifier, WolfSearchCV, gwo
from jaxwolf.search import LassoSelector

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "gsl-roc.png"
SVM_SPACE = {f"svc__{name}": values for name, values in SPACE.items()}
HUNTERS = {
    "gwo": "gwo",
    "gwo + logistic start": gwo(start="logistic"),
    "gwo + chaotic schedule": gwo(schedule="chaotic"),
    "gwo + fitness weights": gwo(weights="fitness"),
    "igwo (all three)": "igwo",
    **{name: name for name in ("pso", "grid", "random")},
}


def in_parallel(job, cases) -> pd.DataFrame:
    return pd.DataFrame(Parallel(-1)(delayed(job)(*case) for case in cases))


def settled(search) -> int:
    return 1 + int(np.argmax(search.history_ == search.history_[-1]))


def igwo_svm_run(name: str, hunter: str, seed: int) -> dict:
    X, y = dataset(name)
    X, X_test, y, y_test = split(X, y, seed, stratify=y)
    scaler = StandardScaler().fit(X)
    options = {"optimizer": HUNTERS[hunter], "n_wolves": 20, "n_iter": 10, "random_state": seed}
    search = WolfSearchCV(SVC(), SPACE, **options).fit(scaler.transform(X), y)
    row = {
        "data": name,
        "optimiser": hunter,
        "test": search.score(scaler.transform(X_test), y_test),
    }
    return row | {"cross-validated": search.best_score_, "last gain in generation": settled(search)}


def igwo_svm() -> None:
    cases = [
        (name, hunter, s) for name in ("sonar", "glass") for hunter in HUNTERS for s in range(6)
    ]
    runs = in_parallel(igwo_svm_run, cases)
    tests = {hunter: own["test"].to_numpy() for hunter, own in runs.groupby("optimiser")}
    means = runs.drop(columns="data").groupby("optimiser", sort=False).mean()
    gaps = [tests[hunter] - tests["gwo"] for hunter in means.index]
    means["p against gwo"] = [wilcoxon(gap).pvalue if gap.any() else 1 for gap in gaps]
    note = "Mean accuracy on 6 splits each of sonar and glass. 20 wolves, 10 generations."
    note += " The papers take 50."
    show("IGWO-SVM", means.reset_index(), note)


def photovoltaic_run(hunter: str, seed: int) -> dict:
    (X, y), (X_test, y_test) = dataset("pv_farm_train"), dataset("pv_farm_test")
    model = Pipeline([("scale", MinMaxScaler()), ("svc", SVC())])
    space = dict.fromkeys(SVM_SPACE, loguniform(0.1, 100))
    options = {"optimizer": hunter, "n_wolves": 10, "n_iter": 30, "random_state": seed}
    cv = StratifiedShuffleSplit(1, test_size=0.3, random_state=seed)
    search = WolfSearchCV(model, space, cv=cv, **options).fit(X, y)
    recalls = metrics.recall_score(y_test, search.predict(X_test), average=None)
    row = {"optimiser": hunter, "last gain in generation": settled(search)}
    row |= {"hold-out": search.best_score_, "test": search.score(X_test, y_test)}
    return row | {
        f"class {label}": share for label, share in zip(search.classes_, recalls, strict=True)
    }


def photovoltaic() -> None:
    runs = in_parallel(photovoltaic_run, [(h, s) for h in ("gwo", "igwo-random") for s in range(8)])
    note = "Mean accuracy of 8 runs. A 30% hold-out scores the candidates; a separate file tests."
    show("Photovoltaic faults", runs.groupby("optimiser").mean().reset_index(), note)


def gsl_run(name: str, seed: int) -> dict:
    X, y = dataset(name)
    y = y == np.unique(y)[0]
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.4, stratify=y, random_state=seed)

    def tuned(step, space, optimizer="gwo"):
        model = Pipeline([("scale", StandardScaler()), ("reduce", step), ("svc", SVC())])
        options = {"optimizer": optimizer, "n_wolves": 5, "n_iter": 30, "random_state": seed}
        with warnings.catch_warnings(action="ignore"):
            return WolfSearchCV(model, space, cv=3, **options).fit(X, y)

    together = SVM_SPACE | {"reduce__alpha": loguniform(0.02, 0.5)}
    models = {
        "GSL": tuned(LassoSelector(), together),
        "LASSO-SVM": tuned(LassoSelector(), together, "grid"),
    }
    kept = models["GSL"].best_estimator_["reduce"].get_support(indices=True)
    size = min(len(kept), len(y) // 2)
    models["PCA-SVM"] = tuned(PCA(size, random_state=0), SVM_SPACE)
    embedding = LocallyLinearEmbedding(
        n_components=size, n_neighbors=size + 2, eigen_solver="dense"
    )
    models["LLE-SVM"] = tuned(embedding, SVM_SPACE)
    values = {system: model.decision_function(X_test) for system, model in models.items()}
    return {"truth": y_test, "values": values, "kept": kept}


def gsl() -> None:
    figure, rows, chosen = Figure(figsize=(9, 4), layout="constrained"), [], []
    for name, ax in zip(("z_alizadeh_sani", "colon"), figure.subplots(1, 2), strict=True):
        runs, rates = (
            in_parallel(gsl_run, [(name, seed) for seed in range(5)]),
            np.linspace(0, 1, 101),
        )
        for system in runs["values"][0]:
            pairs = [(run.truth, run.values[system]) for run in runs.itertuples()]
            scores = [
                (
                    metrics.accuracy_score(y, f > 0),
                    metrics.f1_score(y, f > 0),
                    metrics.roc_auc_score(y, f),
                )
                for y, f in pairs
            ]
            means = dict(zip(("accuracy", "F1", "AUC"), np.mean(scores, axis=0), strict=True))
            rows.append({"data": name, "system": system, **means})
            curves = [np.interp(rates, *metrics.roc_curve(*pair)[:2]) for pair in pairs]
            ax.plot(rates, np.mean(curves, axis=0), label=system)
        ax.set(title=name, xlabel="false positive rate", ylabel="true positive rate")
        ax.legend()
        names = pd.get_dummies(table(name).iloc[:, :-1]).columns
        counts = pd.Series(names[np.concatenate(runs["kept"])]).value_counts()
        usual = ", ".join(counts.index[counts >= 3])
        chosen.append({"data": name, "mean kept": counts.sum() / 5, "kept in most splits": usual})
    figure.savefig(PICTURE, dpi=80)
    note = (
        "Means of five 60/40 splits, 150 candidates each, with selection inside each of 3 folds. "
        "LASSO-SVM searches a grid. PCA and LLE get as many dimensions as GSL kept.\n\n"
        f"![Mean ROC curves](../images/{PICTURE.name})"
    )
    show("GSL", rows, note)
    show("The features that GSL chose", chosen)


def ga_lssvm() -> None:
    (X, y), rows = dataset("vehicle"), []
    for kernel in ("rbf", "poly", "linear", "sigmoid"):
        for hunter in ("ga", "grid"):
            runs = []
            for seed in range(10):
                X_fit, X_test, y_fit, y_test = train_test_split(
                    X, y, test_size=0.4, random_state=seed
                )
                model = WolfClassifier(
                    kernel=kernel, bandwidth="shared", scoring="accuracy", optimizer=hunter,
                    cv=[np.array_split(np.arange(len(y_fit)), 2)], n_wolves=20, max_evals=220,
                    polish=False, patience=None, widen=False, random_state=seed,
                )  # fmt: skip
                seconds, _ = timed(lambda m=model, X=X_fit, y=y_fit: m.fit(X, y))
                runs.append((model.score(X_test, y_test), seconds))
            accuracy, seconds = np.transpose(runs)
            row = {"kernel": kernel, "optimiser": hunter, "test accuracy": accuracy.mean()}
            rows.append(row | {"deviation": accuracy.std(ddof=1), "median s": np.median(seconds)})
    note = "Vehicle, 10 runs of 220 candidates. 30% of the rows train and 30% score them."
    note += " The winner is refitted on both, and 40% test it."
    show("GA-LSSVM", rows, note)


def run() -> None:
    for system in (igwo_svm, photovoltaic, gsl, ga_lssvm):
        system()
