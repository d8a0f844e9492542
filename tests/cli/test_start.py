"""What happens before a command runs, and the demo."""

import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize("words", [["--help"], ["fit", "--help"]])
def test_help_imports_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "jaxwolf", *words]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"jax", "numpy", "pandas", "sklearn", "matplotlib"}


def test_the_demo_learns_and_leaves_no_file(invoke, tmp_path):
    result = json.loads(invoke("demo", "--json").stdout)
    assert result["test"]["rmse"] < result["baselines"]["trivial"]["rmse"]
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_predict_does_without_scikit_learn(fitted):
    model, data = (fitted[0] / f"my data.{ending}" for ending in ("wolf", "csv"))
    command = [sys.executable, "-X", "importtime", "-m", "jaxwolf", "predict", model, data]
    result = subprocess.run(
        [*command, "--interval", "0.9"], capture_output=True, text=True, check=True
    )
    assert len(result.stdout.splitlines()) == 101
    assert "sklearn" not in result.stderr
    again = subprocess.run([*command[:1], *command[3:]], capture_output=True, text=True, check=True)
    assert ".cc:" not in again.stderr  # XLA's logs, on loading the programs of the first run
