"""Thirty repeated splits of RBF tuning in one batched program."""

import numpy as np
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.preprocessing import scale

from bench import peers
from bench.common import dataset, show, timed
from jaxwolf import WolfRegressor
from jaxwolf.estimators.repeated import fit_splits

SEEDS, TEXTBOOK_EVALS, SAMPLED_EVALS = range(30), 25 * 100, 40


def measure(X, y) -> dict[str, float]:
    trains = [
        train for train, _ in ShuffleSplit(len(SEEDS), test_size=0.2, random_state=0).split(X)
    ]
    model = WolfRegressor(kernel="rbf", bandwidth="shared")

    def loop(n_splits: int) -> list[float]:
        each = zip(SEEDS[:n_splits], trains, strict=False)
        return [
            model.set_params(random_state=s).fit(X[rows], y[rows]).cv_error_ for s, rows in each
        ]

    cold, _ = timed(lambda: fit_splits(model, X, y, trains, SEEDS))
    warm, fitted = timed(lambda: fit_splits(model, X, y, trains, SEEDS))
    loop(1)
    looped, errors = timed(lambda: loop(len(SEEDS)))
    gap = np.abs(np.divide([each.cv_error_ for each in fitted], errors) - 1).max()
    row = {"training rows": len(trains[0]), "cold s": cold, "warm s": warm, "loop of fit s": looped}
    return row | {"x loop": looped / warm, "largest relative gap": gap}


def textbook_seconds(X, y) -> float:
    X, y = scale(X[: int(0.8 * len(X))]), scale(y[: int(0.8 * len(y))])
    folds, pack = list(KFold(5, shuffle=True, random_state=0).split(X)), peers.pack(SAMPLED_EVALS)
    return timed(lambda: peers.textbook(X, y, folds, pack))[0] * TEXTBOOK_EVALS / SAMPLED_EVALS


def run() -> None:
    X, y = dataset("concrete")
    few = np.random.default_rng(0).permutation(len(y))[:250]
    rows = [measure(X[few], y[few]), measure(X, y)]
    textbook = textbook_seconds(X, y)
    note = (
        f"One run of the textbook recipe on all of concrete takes {textbook:.0f} s: the time of "
        f"{SAMPLED_EVALS} evaluations, scaled to its {TEXTBOOK_EVALS:,}."
    )
    show("30 splits of concrete", rows, note)
