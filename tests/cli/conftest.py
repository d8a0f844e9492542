import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from jaxwolf.cli import main


@pytest.fixture(scope="session")
def invoke():
    """Runs a command in this process."""

    def invoke(*words):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    return invoke


@pytest.fixture(scope="session")
def fit(invoke):
    """A quick `jaxwolf fit` that must succeed. Gives its JSON."""

    def fit(*words):
        result = invoke("fit", *words, "--json", "--kernel", "rbf", "--bandwidth", "shared")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return fit


@pytest.fixture(scope="session")
def refused(invoke):
    """A mistake must end in one line and a non-zero exit. Gives that line."""

    def refused(*words):
        result = invoke(*words)
        assert result.exit_code != 0
        assert not result.stdout
        assert result.stderr.splitlines()[-1].startswith("Error: ")
        return result.stderr.splitlines()[-1]

    return refused


@pytest.fixture(scope="session")
def frame():
    random = np.random.default_rng(0)
    heat, price = random.uniform(-2, 2, (2, 100)).round(3)
    mixture = random.choice(["wet", "dry"], 100)
    strength = np.sin(2 * heat) + price / 2 + (mixture == "wet") + random.normal(0, 0.05, 100)
    columns = {"id": range(100), "温度": heat, "<b>$a_$": price, "mixture": mixture}
    return pd.DataFrame(columns | {"strength": strength.round(3)})


@pytest.fixture(scope="session")
def fitted(tmp_path_factory, frame, fit):
    """A folder with `my data.csv`, and the model and report of one fit; and that fit's JSON."""
    folder = tmp_path_factory.mktemp("fitted")
    frame.to_csv(folder / "my data.csv", index=False)
    with chdir(folder):
        return folder, fit("my data.csv", "--target", "Strength", "--report", "report.html")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
