"""The tests that compare the algebra with independent answers, on a card."""

import subprocess
import sys

from bench.card import REHEARSAL, card

TESTS = [
    "tests/estimators/test_lssvr.py::test_equals_the_bordered_system[rbf]",
    "tests/estimators/test_lssvr.py::test_many_tiles_in_either_precision",
    "tests/estimators/test_local.py::test_a_prediction_is_the_formula_of_the_manual[rbf]",
    "tests/runtime/test_gpu_profile.py::test_the_pass",
    "tests/runtime/test_gpu_profile.py::test_the_solvers",
    "tests/runtime/test_gpu_profile.py::test_a_default_fit_runs_its_races_as_one_batch",
]


def run() -> None:
    name = card()
    tests = TESTS[:1] if REHEARSAL else TESTS
    command = [sys.executable, "-m", "pytest", "-v", "-m", "slow or not slow", *tests]
    subprocess.run(command, check=True, stdout=sys.stderr)
    print(f"The tests of the algebra pass on {name}.")
