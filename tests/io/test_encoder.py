import numpy as np
import pandas as pd
import pytest

from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.encoding import read_columns
from jaxwolf.io.features import choose_features
from jaxwolf.io.output import as_csv
from jaxwolf.io.table import Table

random = np.random.default_rng(0)
COUNTER, LARGE = np.arange(1, 41), random.permutation(10**6)[:40] + 10**5


def chosen(name, values, **options):
    table = Table.from_frame(pd.DataFrame({name: values, "z": random.normal(size=40)}))
    return name in choose_features(table, [], **{"keep": (), "categorical": ()} | options)[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Unnamed: 0", LARGE),
        ("ID", LARGE),
        ("PassengerId", LARGE),
        ("patient_id", COUNTER // 4),
        ("Sample code number", LARGE),
        ("样本编号", [f"S{i}" for i in COUNTER]),
        ("学号", LARGE),
        ("n", COUNTER),
        ("n", random.permutation(COUNTER)),
        ("n", COUNTER + 5000),
        ("owner", [f"person {i}" for i in COUNTER]),
    ],
)
def test_ids_are_not_features_unless_kept(name, values):
    assert not chosen(name, values)
    assert chosen(name, values, keep=[name])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ID", COUNTER / 7),
        ("Reynolds number", LARGE),
        ("uric acid", LARGE),
        ("NO", LARGE),
        ("index", COUNTER % 5),
        ("built", COUNTER + 1980),
        ("day", COUNTER),
    ],
)
def test_quantities_that_resemble_ids_stay(name, values):
    assert chosen(name, values)


def test_new_rows_are_filled_and_encoded_from_the_training_rows():
    train = pd.DataFrame({"x": [1.0, 2, 9, 4], "c": ["red", "red", "blue", "tan"], "same": 1.0})
    new = pd.DataFrame({"x": [np.nan, 100, 100], "c": ["BLUE", "green", None]})
    encoder = TableEncoder().fit(train)
    assert encoder.feature_names == ["x", "c: red", "c: blue", "c: tan"]
    average = [100, 0.5, 0.25, 0.25]
    np.testing.assert_array_equal(encoder.transform(new), [[3, 0, 1, 0], average, average])
    filled, unknown = encoder.describe_gaps(new)
    assert "1 missing cell of 'x'" in filled
    assert "2 cells of 'c'" in unknown


def test_a_column_that_is_often_missing_is_flagged():
    frame = pd.DataFrame({"x": [1, np.nan, 3]})
    assert TableEncoder().fit(frame).transform(frame).tolist() == [[1, 0], [2, 1], [3, 0]]


@pytest.mark.parametrize(
    ("step", "count", "cycles"),
    [
        ("h", 60, ["time of day"]),
        ("D", 30, ["day of week"]),
        ("MS", 30, ["time of year"]),
        ("YS", 30, []),
    ],
)
def test_dates_get_only_the_cycles_that_they_cover(step, count, cycles):
    frame = pd.DataFrame({"t": pd.date_range("1990-01-01", periods=count, freq=step)})
    encoder = TableEncoder().fit(frame)
    assert encoder.plans["t"]["cycles"] == cycles
    assert np.isfinite(encoder.transform(frame.shift(1))).all()


def test_a_label_that_looks_like_a_number_stays_a_label():
    table = Table.from_frame(pd.DataFrame({"Code ": ["007", "2.0"]}))
    assert read_columns(table, {"code": "text"}, [])["code"].tolist() == ["007", "2"]


def test_a_name_in_another_case_does_not_stand_in_for_a_missing_column():
    table = Table.from_frame(pd.DataFrame({"t": [1.0]}))
    with pytest.raises(ValueError, match="lacks the column 'T'"):
        read_columns(table, {"T": "number", "t": "number"}, [])


def test_output_holds_no_formula():
    frame = pd.DataFrame({"=name": ["=1+1", "@a", "-2.5", "-", "-2+3"], "x": -1.5})
    cells = [line.split(",")[0] for line in as_csv(frame).splitlines()]
    assert cells == ["'=name", "'=1+1", "'@a", "-2.5", "-", "'-2+3"]
    assert as_csv(frame).endswith(",-1.5\n")
