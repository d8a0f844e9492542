"""Chooses the solver and the sizes of the work from the device and its memory."""

from typing import TypeAlias

from jaxwolf.lssvm.solvers import Solver
from jaxwolf.lssvm.solvers.exact import Exact
from jaxwolf.lssvm.solvers.nystrom import Nystrom
from jaxwolf.options import check_choice, check_count
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.memory import require_memory

FEWEST_CENTRES = 500
MAX_INDEFINITE_ROWS = 8_000  # one LU call, which LAPACK is not trusted with beyond this
TUNING_BYTES = 48  # for each pair of rows, with the gradient
FEWEST_TUNED = 100
TuneSize: TypeAlias = int | float | str | None


def plan_solver(
    solver: str,
    n_centers: int | None,
    shape: tuple[int, ...],
    is_definite: bool,
    seed: int,
    machine: Machine,
) -> Solver:
    """The solver that the user's options ask for. Refuses what cannot fit in memory."""
    check_choice("solver", solver, ("auto", "exact", "nystrom"))
    n_rows, n_features = shape
    if n_centers is not None:
        check_count("n_centers", n_centers)
        if solver == "exact":
            raise ValueError("n_centers is for solver='nystrom' or 'auto', and solver is 'exact'.")
    wants_low_rank = solver == "nystrom" or n_centers is not None
    if not is_definite and (wants_low_rank or n_rows > MAX_INDEFINITE_ROWS):
        raise ValueError(
            "The sigmoid kernel is indefinite, so it has no Nyström form and is limited to "
            f"{MAX_INDEFINITE_ROWS:,} rows. Choose another kernel."
        )

    exact = Exact(is_definite)
    needed = exact.bytes_needed(n_rows, n_features, machine)
    is_affordable = n_rows <= machine.profile.exact_rows and needed <= machine.budget
    if not wants_low_rank and (solver == "exact" or is_affordable or not is_definite):
        way_out = "Use solver='nystrom' or 'auto', or raise memory."
        require_memory(f"The exact solve of {n_rows:,} rows", needed, machine.budget, way_out)
        return exact

    nystrom = Nystrom(min(n_centers or _affordable_centres(shape, machine), n_rows), seed)
    require_memory(
        f"Nyström with {nystrom.n_centres:,} centres",
        nystrom.bytes_needed(n_rows, n_features, machine),
        machine.budget,
        "Lower n_centers, or raise memory.",
    )
    return nystrom


def _affordable_centres(shape: tuple[int, ...], machine: Machine) -> int:
    n_rows, n_features = shape
    in_time = int((machine.profile.nystrom_operations / n_rows) ** 0.5)
    count = min(machine.profile.centres, max(2 * FEWEST_CENTRES, in_time))
    while count > FEWEST_CENTRES:
        if Nystrom(count, 0).bytes_needed(n_rows, n_features, machine) <= machine.budget:
            break
        count = int(0.9 * count)
    return count


def tuning_size(tune_size: TuneSize, n_rows: int, machine: Machine) -> int:
    """How many rows to tune on."""
    if tune_size is None:
        return n_rows
    if isinstance(tune_size, str):
        check_choice("tune_size", tune_size, ["auto"])
        in_memory = int(0.9 * (machine.budget / TUNING_BYTES) ** 0.5)
        return min(n_rows, machine.profile.tuning_rows, max(FEWEST_TUNED, in_memory))
    if isinstance(tune_size, float) and 0 < tune_size <= 1:
        return max(2, round(tune_size * n_rows))
    check_count("tune_size", tune_size, 2)
    return min(int(tune_size), n_rows)
