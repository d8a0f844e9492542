"""Files that released versions wrote, with their answers at the time. Never write them again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from jaxwolf import load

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
