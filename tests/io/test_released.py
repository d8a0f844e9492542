"""Files that released versions wrote, with their answers at the time. Never write them again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from jaxwolf import load, save

FOLDER = Path(__file__).parent / "released"
ROWS = pd.DataFrame({"a": [0.1, -1.2], "b": [2.0, 0.5], "c": [0.0, 1.0]})


def answers(model):
    rows = () if hasattr(model, "horizon") else (ROWS,)
    calibrated = model.predict_proba if hasattr(model, "classes_") else model.predict_interval
    return np.ravel(model.predict(*rows)).tolist(), np.ravel(calibrated(*rows)).tolist()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.wolf")), ids=lambda path: path.stem)
def test_a_released_file_gives_the_answers_that_it_gave(path):
    expected = json.loads((FOLDER / "answers.json").read_text())[path.stem]
    for found, then in zip(answers(load(path)), expected, strict=True):
        assert found == (then if isinstance(then[0], str) else pytest.approx(then, rel=1e-6))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.wolf")), ids=lambda path: path.stem)
def test_a_released_file_is_saved_whole_in_the_present_format(path, tmp_path):
    model = load(path)
    save(model, tmp_path / "again.wolf")
    again = load(tmp_path / "again.wolf")
    assert answers(again) == answers(model) and vars(again).keys() == vars(model).keys()


def test_options_and_the_tunings_record_are_migrated():
    model = load(FOLDER / "v2-regressor.wolf")
    assert repr(model.cv) == "RepeatedKFold(n_repeats=2, n_splits=3, random_state=1)"
    assert (model.robust, model.bounds, model.on_edge_) == (True, {"C": (1, 1e6)}, {"C": "high"})
    assert (model.n_evals_, model.hunt_.scores.size) == (128, 32)
    assert model.cv_error_ == 0.07035676223800151
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
