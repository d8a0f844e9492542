"""The grey wolf papers' experiments on the classic functions, as published and shifted."""

from typing import Any

import jax
import numpy as np
import pandas as pd

from bench.common import show
from jaxwolf import Study, study
from jaxwolf.optimize.catalogue import DEFAULT_OPTIMIZER
from jaxwolf.optimize.functions import FUNCTIONS, landscape
from jaxwolf.studies import Function

SHIFT = 0.1
# The means that Mirjalili, Mirjalili & Lewis (2014) publish for F1 to F13.
PAPER = {"sphere": 6.6e-28, "schwefel_2_22": 7.2e-17, "schwefel_1_2": 3.3e-6}
PAPER |= {"schwefel_2_21": 5.6e-7, "rosenbrock": 26.8, "offset_sphere": 0.82}
PAPER |= {"noisy_quartic": 0.0022, "schwefel_2_26": -6123, "rastrigin": 0.31, "ackley": 1.1e-13}
PAPER |= {"griewank": 0.0045, "penalized_1": 0.053, "penalized_2": 0.65}
# The same equations, in a separate implementation with JAX's own random numbers.
PROTOTYPE = {"sphere": 4.6e-31, "schwefel_2_22": 1.1e-18, "schwefel_1_2": 1.9e-4}
PROTOTYPE |= {"schwefel_2_21": 2.5e-6, "rosenbrock": 27.0, "offset_sphere": 0.71}
PROTOTYPE |= {"schwefel_2_26": -5720, "rastrigin": 11.2, "ackley": 3.4e-14}
PROTOTYPE |= {"griewank": 0.0027, "penalized_1": 0.045}
SONG = ["sphere", "different_powers", "schwefel_1_2", "schwefel_2_21", "schwefel_2_26"]
SONG += ["rosenbrock", "step", "noisy_quartic", "rastrigin", "penalized_1"]
VARIANTS = ["gwo", "igwo", "igwo-random"]


def any_classic(x: jax.Array, index: jax.Array, shift: jax.Array) -> jax.Array:
    """All the functions in one program, which saves compiling each."""
    return jax.lax.switch(index, [classic.formula for classic in FUNCTIONS.values()], x - shift)


def study_of(names: Any, optimizers: list[str], shift: float) -> Study:
    problems = {}
    for name in names:
        f = landscape(name, shift=shift)
        args = list(FUNCTIONS).index(name), f.x_best - landscape(name).x_best
        problems[name] = Function(any_classic, f.bounds, args=args)
    with jax.enable_x64(True):
        return study(problems, optimizers, n_seeds=30, n_wolves=30, n_iter=500)


def against_the_paper() -> None:
    centred = study_of(PAPER, ["gwo"], 0).summary().set_index("problem")["mean"]
    shifted = study_of(PAPER, ["gwo", DEFAULT_OPTIMIZER], SHIFT).summary()
    shifted = shifted.set_index(["problem", "optimizer"])["mean"]
    rows = []
    for number, (name, paper) in enumerate(PAPER.items(), 1):
        known = np.array([paper, PROTOTYPE.get(name, np.nan)])
        decades = np.abs(np.log10(centred[name] / known))
        rows.append(
            {"function": f"F{number} {name}", "paper": paper, "prototype": known[1]}
            | {"gwo": centred[name], "decades from paper": round(decades[0], 1)}
            | {"within one of either": "yes" if (decades <= 1).any() else "no"}
            | {f"shifted: {each}": shifted[name, each] for each in ("gwo", DEFAULT_OPTIMIZER)}
        )
    show(
        "GWO against its paper",
        rows,
        "Means of 30 runs of 30 wolves x 500 generations at D = 30. The prototype is a separate "
        "implementation of the same equations. Shifted, the optimum moves by a tenth of the box "
        "along every axis.",
    )


def song(shift: float) -> None:
    found = study_of(SONG, VARIANTS, shift)
    tests = found.compare("gwo")[["problem", "optimizer", "outcome"]]
    table = found.summary()[["problem", "optimizer", "best", "worst", "mean", "std"]]
    table = pd.merge(table, tests, how="left").fillna({"outcome": ""})
    ranks = found.ranks()
    means = ", ".join(f"{row.optimizer} {row.mean_rank:.2f}" for row in ranks.itertuples())
    show(
        f"The ten functions of Song et al., {'shifted' if shift else 'as published'}",
        table.rename(columns={"outcome": "against gwo"}),
        f"Rank-sum tests at 0.05 with Holm's correction. Friedman's mean ranks: {means} "
        f"(p = {ranks['p_value'][0]:.2g}).",
    )


def run() -> None:
    against_the_paper()
    song(0)
    song(SHIFT)
