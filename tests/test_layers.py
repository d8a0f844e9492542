"""Imports point down the list in docs/architecture.md."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "jaxwolf"
LAYERS = [
    {"cli", "__main__", "__init__"},
    {"drawing", "plots", "report", "storage", "studies"},
    {"estimators", "forecasting", "search"},
    {"fitting", "io"},
    {"tuning", "uncertainty"},
    {"optimize", "lssvm"},
    {"runtime"},
    {"arrays", "options"},
]


def imported(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    text = "\n".join(path.read_text("utf-8") for path in files)
    return set(re.findall(r"(?m)^ *(?:from|import) ((?:jaxwolf\.)?\w+)", text))


@pytest.mark.parametrize("depth", range(1, len(LAYERS)))
def test_no_part_imports_one_above_it(depth):
    above = {f"jaxwolf.{part}" for layer in LAYERS[:depth] for part in layer}
    assert not above & set().union(*map(imported, LAYERS[depth]))


def test_wolves_and_kernels_do_not_know_each_other_or_scikit_learn():
    assert not imported("optimize") & {"jaxwolf.lssvm", "sklearn"}
    assert not imported("lssvm") & {"jaxwolf.optimize", "sklearn"}
