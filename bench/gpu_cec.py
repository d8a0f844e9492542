"""CEC 2022 at D = 10 on a card: GWO with 1,000 seeds of 200,000 evaluations."""

from bench.card import REHEARSAL, card
from bench.common import in_fresh_process, show, timed

N_SEEDS, BUDGET = (3, 300) if REHEARSAL else (1000, 200_000)


def suite() -> list[dict[str, float]]:
    import jax
    import numpy as np

    from jaxwolf import minimize
    from jaxwolf.optimize.suites import cec2022

    def solve(number: int) -> float:
        f = cec2022(number, 10)
        keys = jax.random.split(jax.random.key(0), N_SEEDS)
        found = minimize(f, f.bounds, key=keys, optimizer="gwo", max_evals=BUDGET)
        return float(np.median(found.fun)) - f.f_best

    with jax.enable_x64(True):
        runs = {number: timed(lambda n=number: solve(n)) for number in range(1, 13)}
    return [{"F": n, "s": seconds, "median error": error} for n, (seconds, error) in runs.items()]


def run() -> None:
    title = f"{N_SEEDS:,} seeds of {BUDGET:,} evaluations on {card()}, compilation included"
    show(title, in_fresh_process(suite))
