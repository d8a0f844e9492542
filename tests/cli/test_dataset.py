"""Tasks and splits, which need no fit."""

import numpy as np
import pandas as pd
import pytest

from jaxwolf.cli.dataset import Roles, prepare
from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.table import Table

ROWS = np.arange(60)


def dataset(y=ROWS / 7, test=None, columns=None, **roles):
    frame = pd.DataFrame({"x": ROWS / 4, "y": y} | (columns or {}))
    test_table = None if test is None else Table.from_frame(pd.DataFrame(test))
    return prepare(Table.from_frame(frame), Roles(**{"target": ("y",)} | roles), test_table)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (ROWS / 7, "regression"),
        (ROWS % 30, "regression"),
        (ROWS % 6 + 3, "regression"),
        (ROWS % 4, "classification"),
        (ROWS % 2 * 2 + 2, "classification"),
        (ROWS % 2 == 0, "classification"),
        (np.array(["甲", "乙", "丙"])[ROWS % 3], "classification"),
    ],
)
def test_the_task_is_recognised_and_said(y, task):
    found = dataset(y)
    assert found.task == task
    assert any(note.startswith(f"Task: {task}") for note in found.notes)


@pytest.mark.parametrize(
    ("name", "task"),
    [
        *((name, "regression") for name in ("n_visits", "Number of kids", "stars", "故障次数")),
        *((name, "classification") for name in ("country", "stage", "noise", "score_class")),
    ],
)
def test_small_whole_numbers_go_by_their_name(name, task):
    assert dataset(columns={name: ROWS % 5}, target=(name,)).task == task


def test_na_among_region_codes_is_never_dropped_unasked():
    regions = np.array(["EU", "NA", "APAC"])[ROWS % 3]
    with pytest.raises(ValueError, match="NA may be a class or a missing value"):
        dataset(regions)
    test = {"x": [1.5, 2.5, 3.5], "y": ["NA", "EU", ""]}
    kept = dataset(regions, test, categorical=("y",))
    assert kept.train.y.tolist() == regions.tolist()
    assert kept.test.y.tolist() == ["NA", "EU"]
    assert kept.encoder.sources == ["x"]

    frame = pd.DataFrame({"x": ROWS / 4, "y": regions})
    marked = Table.from_frame(frame, ReadOptions(missing=("NA",)))
    assert set(prepare(marked, Roles(("y",))).whole.y) == {"EU", "APAC"}
    assert set(dataset(np.array(["yes", "NA", "no"])[ROWS % 3]).whole.y) == {"yes", "no"}


def test_the_task_can_be_overridden():
    assert dataset(ROWS % 4, task="regression").task == "regression"
    assert set(dataset(ROWS % 6 + 3, task="classification").train.y) == set(range(3, 9))


def test_rows_without_a_target_are_counted_and_left_out():
    found = dataset(np.where(ROWS < 5, np.nan, ROWS / 7))
    assert len(found.whole.y) == 55
    assert any("5 rows" in note for note in found.notes)


def test_test_rows_do_not_reach_the_encoder():
    is_test = np.isin(ROWS / 4, dataset().test.X[:, 0])
    columns = {"z": np.where(is_test, 1e6, ROWS % 3), "c": np.where(is_test, "new", "ab")}
    columns["c"][~is_test & (ROWS % 2 == 0)] = "cd"
    plans = dataset(columns=columns).encoder.plans
    assert plans["z"]["fill"] == [np.median((ROWS % 3)[~is_test])]
    assert set(plans["c"]["labels"]) == {"ab", "cd"}


def test_every_class_trains_even_with_one_row():
    found = dataset(["rare", "pair", "pair"] + ["common"] * 57)
    assert set(found.train.y) == {"rare", "pair", "common"}


def test_groups_stay_whole_and_are_no_feature():
    found = dataset(columns={"site": ROWS // 5}, group="site")
    assert not set(found.train.groups) & set(found.test.groups)
    assert found.encoder.sources == ["x"]


def test_in_time_order_the_last_rows_are_tested_and_ties_stay_together():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(ROWS[::-1] // 5, "D")
    found = dataset(columns={"day": days}, time=("day",))
    assert sorted(found.test.X[:, 0]) == list(ROWS[:15] / 4)
    assert found.train.X[0, 0] == 55 / 4
    assert "day" not in found.encoder.feature_names  # the trend, which a kernel cannot continue
    assert list(dataset(in_order=True).test.X[:, 0]) == list(ROWS[48:] / 4)


def test_a_test_file_is_matched_by_name_and_all_rows_train():
    found = dataset(np.array(["Yes", "No"])[ROWS % 2], {"Y": ["yes", None, "NO"], "X": [1, 2, 3]})
    assert len(found.train.y) == 60
    assert (found.test.X.tolist(), found.test.y.tolist()) == ([[1], [3]], ["Yes", "No"])


def test_lists_of_columns():
    found = dataset(columns={"z": ROWS / 3, "w": ROWS / 9}, target=("y,z",), drop=("W",))
    assert (found.targets, found.encoder.sources) == (["y", "z"], ["x"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": ["oops", *ROWS[1:] / 7]}, "'oops' is not a number"),
        ({"y": [f"name {row}" for row in ROWS]}, "must repeat"),
        ({"y": np.where(ROWS < 55, np.nan, 1.5)}, "5 usable rows"),
        ({"drop": ("x",)}, "no column to learn from"),
        ({"group": "y"}, "cannot be the target"),
        ({"group": "x", "in_order": True}, "not both"),
        ({"columns": {"t": "spring"}, "time": ("t",)}, "'spring' is not a time"),
        ({"test": {"x": [1.0]}}, "lacks the column 'y'"),
    ],
)
def test_mistakes(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        dataset(**arguments)


def test_a_repeating_id_groups_the_rows_unless_it_is_dropped():
    patients = {"patient_id": np.where(ROWS < 57, ROWS // 3, np.nan)}
    found = dataset(columns=patients)
    assert not set(found.train.groups) & set(found.test.groups)
    assert len(set(found.whole.groups)) == 19 + 3
    assert found.encoder.sources == ["x"]
    assert dataset(columns=patients, drop=("patient_id",)).train.groups is None
    assert dataset(columns={"id": ROWS}).train.groups is None


def test_an_id_of_few_values_is_a_category_and_a_sweep_is_a_feature():
    found = dataset(columns={"store_id": ROWS % 3, "temperature": ROWS + 20})
    assert found.encoder.kinds == {"x": "number", "store_id": "text", "temperature": "number"}
