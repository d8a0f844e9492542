"""Chooses the solver and the sizes of the work from the device and its memory."""

from typing import NamedTuple

from jaxwolf.lssvm.solvers import Solver
from jaxwolf.lssvm.solvers.exact import Exact
from jaxwolf.lssvm.solvers.local import Local, cell_operations
from jaxwolf.lssvm.solvers.nystrom import Nystrom
from jaxwolf.options import check_choice, check_count
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.memory import require_memory
from jaxwolf.runtime.profile import Profile

FEWEST_CENTRES = 500
CENTRE_COUNTS = (512, 1024, 2048, 4096, 8192)
NEIGHBOURHOODS = (512, 1024, 2048)
WAYS_OUT = {
    "exact": "Use solver='local', 'nystrom' or 'auto', or raise memory.",
    "local": "Use solver='nystrom', which holds no rows, or raise memory.",
    "nystrom": "Lower n_centers, or raise memory.",
    "auto": "Set a small n_centers, or raise memory.",
}
MAX_INDEFINITE_ROWS = 8_000  # one LU call, which LAPACK is not trusted with beyond this
TUNING_BYTES = 48  # for each pair of rows, with the gradient
FEWEST_TUNED = 100
type TuneSize = int | float | str | None


class Shape(NamedTuple):
    n_rows: int
    n_features: int
    n_targets: int


def plan_solver(
    solver: str, n_centers: int | None, shape: Shape, is_definite: bool, seed: int, machine: Machine
) -> Solver:
    """The solver that the user's options ask for. Refuses what cannot fit in memory."""
    check_choice("solver", solver, ("auto", "exact", "nystrom", "local"))
    if n_centers is not None:
        check_count("n_centers", n_centers)
        if solver == "exact":
            raise ValueError("n_centers is for Nyström's centres, and solver is 'exact'.")
        solver = "nystrom" if solver == "auto" else solver
    if not is_definite:
        if solver in ("nystrom", "local") or shape.n_rows > MAX_INDEFINITE_ROWS:
            raise ValueError(
                "The sigmoid kernel is indefinite, so it has no Nyström or local form and is "
                f"limited to {MAX_INDEFINITE_ROWS:,} rows. Choose another kernel."
            )
        solver = "exact"

    # In order of preference, so that a tight budget takes a later one.
    choices: list[Solver] = []
    if solver == "exact" or (solver == "auto" and shape.n_rows <= machine.profile.exact_rows):
        choices.append(Exact(is_definite))
    if solver in ("auto", "local"):
        choices += _local_solvers(n_centers, shape.n_rows, solver == "local", seed, machine.profile)
    if solver in ("auto", "nystrom"):
        counts = [n_centers] if n_centers else _shrinking_counts(shape.n_rows, machine.profile)
        choices += [Nystrom(min(count, shape.n_rows), seed) for count in counts]
    fitting = (each for each in choices if each.bytes_needed(*shape, machine) <= machine.budget)
    chosen = next(fitting, choices[-1])
    needed = chosen.bytes_needed(*shape, machine)
    job = f"Solving {shape.n_rows:,} rows with solver={solver!r}"
    require_memory(job, needed, machine.budget, WAYS_OUT[solver])
    return chosen


def most_centres(n_rows: int, profile: Profile) -> int:
    in_time = int((profile.operations / n_rows) ** 0.5)
    return min(profile.centres, max(2 * FEWEST_CENTRES, in_time))


def _shrinking_counts(n_rows: int, profile: Profile) -> list[int]:
    counts = [most_centres(n_rows, profile)]
    while counts[-1] > FEWEST_CENTRES:
        counts.append(int(0.9 * counts[-1]))
    return counts


def _local_solvers(
    n_centers: int | None, n_rows: int, is_required: bool, seed: int, profile: Profile
) -> list[Local]:
    """The one that may grow most, and then ones that leave out the largest sizes."""
    most = min(most_centres(n_rows, profile), n_rows // 4)
    counts = [n_centers] if n_centers else [each for each in CENTRE_COUNTS if each <= most]
    counts = [min(each, n_rows) for each in counts or [max(1, most)]]
    sizes = [each for each in NEIGHBOURHOODS if cell_operations(n_rows, each) <= profile.operations]
    sizes = sizes or [NEIGHBOURHOODS[0]]
    return [
        Local(tuple(counts[:kept]), tuple(sizes[:kept]), is_required, seed)
        for kept in range(len(CENTRE_COUNTS), 0, -1)
    ]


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
