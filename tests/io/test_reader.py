"""An unclear or broken file is named with its cause, and an option settles it."""

import gzip

import numpy as np
import pandas as pd
import pytest

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.reader import read_table
from jaxwolf.io.table import Table


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(tmp_path / name, ReadOptions(**options))
        return pd.DataFrame({name: table.column(name, table.kind(name)) for name in table.cells})

    return read


@pytest.mark.parametrize(
    ("text", "cause", "options", "first"),
    [
        ('a,b\n"1,234",1\n"5,678",2\n', "row 2.*'1,234'.*--decimal", {"decimal": "."}, 1234),
        ('a,b\n"1,234",1\n"5,678",2\n', "--decimal", {"decimal": ","}, 1.234),
        ("a,b\n01/02/2024,1\n", "--date-order", {"date_order": "dmy"}, pd.Timestamp(2024, 2, 1)),
        ("a,b\n01/02/2024,1\n", "--date-order", {"date_order": "mdy"}, pd.Timestamp(2024, 1, 2)),
        ("a,b\n1,1\n\nbroken,2\n3,3\n", "row 4.*'broken'.*--missing", {"missing": ("broken",)}, 1),
        ("a,b\n1,1\ninf,2\n3,3\n", "'inf' is not a number", {"missing": ("inf",)}, 1),
        ("5,2,9,y\n7,2,3,4\n1,5,2,6\n", "--header-row 1", {"header_row": 1}, 7),
    ],
)
def test_an_option_settles_it(read, text, cause, options, first):
    with pytest.raises(ValueError, match=cause):
        read(text)
    assert read(text, **options).iloc[0, 0] == first


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "t.csv: the file is empty"),
        (" \n\n", "t.csv", "empty"),
        ("a,b\n", "t.csv", "no rows of data"),
        ("a,b,c\n1,2,3\n4,5,6\n1,234,5,6\n", "t.csv", "row 4 has 4 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "t.csv", "row 4 has 2 cells"),
        ("a b c\n1 2 3\n4   6\n7 8 9\n", "t.txt", "row 3 has 2 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,x\n', "t.csv", "quotes do not pair up"),
        ("a,a\n1,2\n", "t.csv", "more than one column is called 'a'"),
        ("a,b\n13/01/2024,1\n01/13/2024,2\n", "t.csv", "disagree"),
        ("a,b\n2024-01-01,1\n2024-02-30,2\n", "t.csv", "row 3.*not a date"),
        ("a,b\n" + "".join(f"{i}.5 kg,1\n" for i in range(20)), "t.csv", "all in one unit"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "t.csv.gz", "gzip"),
        ("a,b\n1,2\n", "t.xlsx", "not a workbook"),
        ("a,b\n1,2\n", "t.parquet", "t.parquet.*Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_broken_file_is_named(read, content, name, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1.234;0,5\n2.500;1,25\n", {"a": [1234, 2500], "b": [0.5, 1.25]}),
        ("a;b\n1.234;1\n2.500;2\n", {"a": [1.234, 2.5], "b": [1, 2]}),
        ("a,b\n45%,08:30\n2.5 %,9:45:00\n", {"a": [0.45, 0.025], "b": [8.5, 9.75]}),
        ("engine size\n1.5\n2.5\n", {"engine size": [1.5, 2.5]}),
        ("x\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("温度，压力\n1，2\n3，5\n", {"温度": [1, 3], "压力": [2, 5]}),
        ("Our own data\n# a b\n1 2\n3 5\n", {"a": [1, 3], "b": [2, 5]}),
        ("red,x\nblue,x\nred,z\n", {"c1": ["red", "blue", "red"], "c2": ["x", "x", "z"]}),
        ("Lab data, 2024\n\na,b\nx,1\nz,2\n", {"a": ["x", "z"], "b": [1, 2]}),
        ("0,1,2\n5,3,8\n1,9,2\n", {"0": [5, 1], "1": [3, 9], "2": [8, 2]}),
        ("400,410,y\n5,3,8\n1,9,2\n", {"400": [5, 1], "410": [3, 9], "y": [8, 2]}),
        ("a,b\nNA,NA\n1,2\n3,4\n", {"a": [np.nan, 1, 3], "b": [np.nan, 2, 4]}),
        ("?,?\n1,2\n3,4\n", {"c1": [np.nan, 1, 3], "c2": [np.nan, 2, 4]}),
        ("a,b\n-,none\n+,Na\n-,none\n", {"a": ["-", "+", "-"], "b": ["none", "Na", "none"]}),
        ("a,b\nYes,1\nyes,2\nYes,3\n", {"a": ["Yes"] * 3, "b": [1, 2, 3]}),
        ('1.0  8\t"a b"\n2.5  4\t"c"\n', {"c1": [1, 2.5], "c2": [8, 4], "c3": ["a b", "c"]}),
    ],
)
def test_values(read, text, expected):
    pd.testing.assert_frame_equal(read(text), pd.DataFrame(expected), check_dtype=False)


def test_every_digit_survives(read):
    values = np.random.default_rng(0).normal(size=(50, 2)) * [1e-9, 1e9]
    text = pd.DataFrame(values, columns=["a", "b"]).to_csv(index=False, sep=";", decimal=",")
    np.testing.assert_array_equal(read(text), values)


def test_a_numeric_marker_of_missing(read):
    assert read("a,b\n-999.0,1\n2,3\n", missing=("-999",))["a"].isna().tolist() == [True, False]


def test_two_sheets_with_tables_need_a_choice(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        for sheet, value in (("train", 1), ("test", 2)):
            pd.DataFrame({"a": [value] * 3, "b": 5}).to_excel(book, sheet_name=sheet, index=False)
    with pytest.raises(ValueError, match=r"'train', 'test'.*--sheet"):
        read_table(path)
    assert read_table(path, ReadOptions(sheet="test")).numbers("a").tolist() == [2, 2, 2]


def test_finding_a_column(tmp_path):
    (path := tmp_path / "t.csv").write_text("T,t,Flow Rate\n1,2,3\n")
    table = read_table(path)
    wanted = ["T", "t", "flow_rate", "1", "-1"]
    assert [table.find(name) for name in wanted] == ["T", "t", "Flow Rate", "T", "Flow Rate"]
    with pytest.raises(ValueError, match="Did you mean 'Flow Rate'"):
        table.find("Flow Rote")


@pytest.mark.parametrize("name", ["Veë Dôvä-Naçtöfä", "Süd", "µ°é", "温度"])
def test_utf_8_is_never_taken_for_another_encoding(name, tmp_path):
    (tmp_path / "t.csv").write_text("site,y\n" + f"{name},1\nSüd,2\nnorth,3\n" * 14, "utf-8")
    assert read_table(tmp_path / "t.csv").text("site")[0] == name


def test_two_digit_years_are_never_guessed_to_be_days():
    days = pd.Series(pd.date_range("2024-01-01", periods=90))

    def read(layout, **options):
        frame = pd.DataFrame({"day": days.dt.strftime(layout)})
        return Table.from_frame(frame, ReadOptions(**options)).dates("day").tolist()

    with pytest.raises(ValueError, match="year first"):
        read("%y/%m/%d")
    assert read("%y/%m/%d", date_order="ymd") == read("%d/%m/%y") == days.tolist()


def test_points_that_may_group_thousands_are_never_guessed():
    def read(cells, **options):
        table = Table.from_frame(pd.DataFrame({"n": cells}), ReadOptions(**options))
        return table.numbers("n").tolist()

    with pytest.raises(ValueError, match="--decimal"):
        read(["1.250", "980"])
    assert read(["1.250", "980"], decimal=",") == [1250, 980]
    assert read(["1.250", "980", "0.5"]) == [1.25, 980, 0.5]


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("31/01/65", "1965-01-31"),
        ("31/01/2065", "2065-01-31"),
        ("2024-01-31 08:00 GMT+8", "2024-01-31"),
        ("2024-01-31 09:00 UTC+08:00", "2024-01-31 01:00"),
        ("03/2014", "2014-03-01"),
    ],
)
def test_centuries_zones_and_periods(cell, meant):
    assert Table.from_frame(pd.DataFrame({"at": [cell]})).dates("at")[0] == pd.Timestamp(meant)


def test_minutes_are_not_taken_for_hours():
    with pytest.raises(ValueError, match="59:30"):
        Table.from_frame(pd.DataFrame({"race": ["59:30", "1:00:10"]})).numbers("race")


def test_a_last_row_about_max_is_data(read):
    assert len(read("name,age\nAnn,31\nBo,45\nCy,27\nMax,52\n")) == 4
