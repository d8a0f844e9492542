"""`l-shade` and `cma-es` beside their reference libraries, and the four design problems."""

import warnings

import cma  # first, because it imports matplotlib, which fails once minionpy is loaded
import minionpy
import numpy as np
from joblib import Parallel, delayed
from scipy.stats import mannwhitneyu

from bench.cec import BOX, BUDGET, N_DIMS, N_SEEDS, NUMBERS, official
from bench.common import show

FLOOR = 1e-8


def optimum(number: int) -> float:
    return minionpy.CEC2022Functions(number, N_DIMS).f_opt


def minionpy_l_shade(number: int, seed: int) -> float:
    """With the paper's pack, and no early stop."""
    options = {"population_size": 18 * N_DIMS, "x_tol": -1.0}
    return (
        minionpy.LSHADE(official(number), BOX, maxevals=BUDGET, seed=seed, options=options)
        .optimize()
        .fun
    )


def pycma(number: int, seed: int) -> float:
    """IPOP: it restarts with a pack twice as large, until the budget is spent."""
    function = official(number)
    random = np.random.default_rng(seed)
    options = {"bounds": BOX[0], "maxfevals": BUDGET, "ftarget": optimum(number) + FLOOR}
    options |= {"seed": seed + 1, "verbose": -9, "verb_log": 0, "verb_disp": 0}
    seen = []

    def start():
        return random.uniform(-80, 80, N_DIMS)

    def evaluate(points):
        values = function(np.array(points).tolist())
        seen.extend(values)
        return values

    with warnings.catch_warnings(action="ignore"):
        cma.fmin2(None, start, 50, options, restarts=20, parallel_objective=evaluate)
    return min(seen[:BUDGET])  # its own result is that of the last restart


def compare(name: str, peer_name: str, peer) -> None:
    from jaxwolf import study
    from jaxwolf.studies.statistics import holm

    runs = study("cec2022", name, n_seeds=N_SEEDS, max_evals=BUDGET).runs
    ours = runs["error"].to_numpy().reshape(len(NUMBERS), N_SEEDS)
    found = Parallel(-1)(delayed(peer)(n, seed) for n in NUMBERS for seed in range(N_SEEDS))
    theirs = (
        np.reshape(found, (len(NUMBERS), N_SEEDS)) - np.array([*map(optimum, NUMBERS)])[:, None]
    )
    # Runs that end in the same local minimum differ only by rounding.
    ours, theirs = (np.where(each > FLOOR, each, 0).round(7) for each in (ours, theirs))
    tests = mannwhitneyu(ours, theirs, axis=1)
    rows = []
    for place, p_value in enumerate(holm(np.nan_to_num(tests.pvalue, nan=1.0))):
        leader = "jaxwolf" if tests.statistic[place] < N_SEEDS**2 / 2 else peer_name
        means = {"jaxwolf": ours[place].mean(), peer_name: theirs[place].mean()}
        rows.append({"F": place + 1, **means, "p": p_value, "better": leader * int(p_value < 0.05)})
    show(f"{name}: mean error", rows)


def designs() -> None:
    from jaxwolf import study
    from jaxwolf.optimize.suites.designs import DESIGNS

    summary = study([*DESIGNS], ["leader-de-cma", "l-shade", "gwo"], max_evals=30_000).summary()
    best = summary["problem"].map({name: each.f_best for name, each in DESIGNS.items()})
    summary["median above the best known, %"] = (100 * (summary["median"] / best - 1)).round(
        6
    ) + 0.0
    shown = summary[["problem", "optimizer", "median above the best known, %", "feasible"]]
    show("Design problems", shown, "30 seeds of 30,000 evaluations.")


def run() -> None:
    print(
        f"CEC 2022 at D = {N_DIMS}, with {N_SEEDS} seeds of {BUDGET:,} evaluations. p is from the "
        "rank-sum test, with Holm's correction over the 12 functions. pycma restarts with packs of "
        "growing size (IPOP), and takes about an hour of one core.\n"
    )
    compare("l-shade", "minionpy", minionpy_l_shade)
    compare("cma-es", "pycma", pycma)
    designs()
