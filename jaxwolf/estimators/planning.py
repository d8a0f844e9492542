"""Chooses the solver and the sizes of the work from the device and its memory."""

from typing import Any, NamedTuple

from jaxwolf.devices import on_cpu, require_memory
from jaxwolf.lssvm.exact import exact_bytes
from jaxwolf.lssvm.low_rank import low_rank_bytes
from jaxwolf.options import check_choice, check_count


class Sizes(NamedTuple):
    exact_rows: int  # "auto" is exact up to here
    centres: int  # the most that it chooses
    operations: float  # rows × centres², which it stays under
    tune_all: int  # it tunes on every row up to here,
    tune_rows: int  # and else on this many,
    correct_rows: int  # then corrects on at most this many


CPU = Sizes(40_000, 6_000, 3e12, 2_000, 1_500, 8_000)
GPU = Sizes(100_000, 10_000, 2e14, 5_000, 4_000, 20_000)
FEWEST_CENTRES = 500
MAX_INDEFINITE_ROWS = 8_000  # one LU call, which LAPACK is not trusted with beyond this
TUNING_BYTES = 48  # for each pair of rows, with the gradient
CORRECTION_SHARE = 0.35  # a dozen gradients on this share of the rows cost half a final solve


def sizes() -> Sizes:
    return CPU if on_cpu() else GPU


def solve_bytes(shape: tuple[int, ...], n_centres: int | None, definite: bool = True) -> float:
    n_rows, n_features = shape
    if n_centres is None:
        return exact_bytes(n_rows, definite) + 32 * n_rows * n_features
    return low_rank_bytes(n_centres, n_features)


def plan_centres(
    solver: str, n_centers: int | None, shape: tuple[int, ...], definite: bool, budget: int
) -> int | None:
    """The number of Nyström centres, or None for the exact solver. Refuses what cannot fit."""
    check_choice("solver", solver, ("auto", "exact", "nystrom"))
    n_rows, limits = shape[0], sizes()
    if n_centers is not None:
        check_count("n_centers", n_centers)
        if solver == "exact":
            raise ValueError("n_centers is for solver='nystrom' or 'auto', and solver is 'exact'.")
    low_rank = solver == "nystrom" or n_centers is not None
    if not definite and (low_rank or n_rows > MAX_INDEFINITE_ROWS):
        raise ValueError(
            "The sigmoid kernel is indefinite, so it has no Nyström form and is limited to "
            f"{MAX_INDEFINITE_ROWS:,} rows. Choose another kernel."
        )
    needed = solve_bytes(shape, None, definite)
    affordable = n_rows <= limits.exact_rows and needed <= budget
    if not low_rank and (solver == "exact" or affordable or not definite):
        way_out = "Use solver='nystrom' or 'auto', or raise memory."
        require_memory(f"The exact solve of {n_rows:,} rows", needed, budget, way_out)
        return None
    if n_centers is None:
        n_centers = min(
            limits.centres, max(2 * FEWEST_CENTRES, int((limits.operations / n_rows) ** 0.5))
        )
        while n_centers > FEWEST_CENTRES and solve_bytes(shape, n_centers) > budget:
            n_centers = int(0.9 * n_centers)
    n_centers = min(n_centers, n_rows)
    needed = solve_bytes(shape, n_centers)
    require_memory(
        f"Nyström with {n_centers:,} centres", needed, budget, "Lower n_centers, or raise memory."
    )
    return n_centers


def tuning_rows(tune_size: Any, n_rows: int, budget: int) -> int:
    if tune_size is None:
        return n_rows
    if isinstance(tune_size, str):
        check_choice("tune_size", tune_size, ["auto"])
        wanted = n_rows if n_rows <= sizes().tune_all else sizes().tune_rows
        return min(wanted, max(100, _rows_that_fit(budget)))
    if isinstance(tune_size, float) and 0 < tune_size <= 1:
        return max(2, round(tune_size * n_rows))
    check_count("tune_size", tune_size, 2)
    return min(tune_size, n_rows)


def correction_rows(n_rows: int, n_centres: int | None, budget: int) -> int:
    as_costly = n_rows if n_centres is None else min(n_rows, (3 * n_rows * n_centres**2) ** (1 / 3))
    return min(int(CORRECTION_SHARE * as_costly), sizes().correct_rows, _rows_that_fit(budget))


def _rows_that_fit(budget: int) -> int:
    return int(0.9 * (budget / TUNING_BYTES) ** 0.5)
