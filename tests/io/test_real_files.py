"""Files as people keep them give the right values, or a message that names the cause."""

import datetime
import gzip
import io
import pickle
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.encoding import read_columns
from jaxwolf.io.features import choose_features
from jaxwolf.io.formats import limits, text
from jaxwolf.io.reader import read_table

random = np.random.default_rng(0)
X = random.uniform(1, 9, (30, 3)).round(2)
y = random.uniform(10, 90, 30).round(1)
BODY = "".join(f"{a},{b}\n" for a, b in X[:, :2])
HOURS = "".join(f"2024-01-01 {hour:02}:00,{X[hour, 0]}\n" for hour in range(24))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table_of(content, name="t.csv", **options):
    if content is not None:
        with open(name, "wb") as file:  # noqa: PTH123
            file.write(content.encode() if isinstance(content, str) else content)
    return read_table(name, ReadOptions(**options))


def read(content, name="t.csv", **options):
    table = table_of(content, name, **options)
    return pd.DataFrame({name: table.column(name, table.kind(name)) for name in table.cells})


def column(cells, **options):
    return read("a,b\n" + "".join(f'"{cell}",1\n' for cell in cells), **options)["a"]


@pytest.mark.parametrize("mark", ",;\t|")
def test_spaces_inside_cells_never_separate(mark):
    rows = [f"03/13/2023 0{hour}:00 PM{mark}{hour}.5" for hour in range(1, 9)]
    frame = read("\n".join([f"Date Time{mark}Load (MW)", *rows]))
    assert frame.iloc[0].tolist() == [pd.Timestamp("2023-03-13 13:00"), 1.5]


@pytest.mark.parametrize("block", [7, 100, 10**6])
def test_quoted_paragraphs_stay_whole_across_blocks(block, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    monkeypatch.setattr(text, "BLOCK_LINES", 0)
    notes = [f'one two; 5" pipe\n\nthree, four {row}' if row % 3 else "fine" for row in range(30)]
    frame = pd.DataFrame({"x": X[:, 0], "note": notes, "y": y})
    table = table_of(frame.to_csv(index=False))
    assert table.text("note").tolist() == notes
    assert table.row_numbers.tolist() == [*range(2, 32)]


def test_any_encoding_but_ascii_is_named():
    assert not table_of("a,b\n" + BODY).notes
    assert "utf-8; --encoding" in table_of(("学校,状态\n" + BODY).encode("gbk")).notes[0]
    assert [*read(None, encoding="gbk")] == ["学校", "状态"]
    with pytest.raises(ValueError, match="--encoding"):
        read(None, encoding="ascii")


@pytest.mark.parametrize(
    "ending",
    [
        "\na: air temperature\nb: wind speed\n\n(c) Example Agency, 2020-2025\n",
        "\nLegend\n1 = male, 2 = female, 3 = other\n",
        "Source: the laboratory, 2024\n",
        "\nNotes,\na,air temperature\nb,wind speed\n",
        "End of data\n",
    ],
)
def test_a_closing_legend_is_skipped(ending):
    np.testing.assert_array_equal(read("a,b\n" + BODY + ending), X[:, :2])


@pytest.mark.parametrize("second", [",MW", "(local),(MW)", "TS,MW\n,Avg", "yyyy-mm-dd hh:mm,MW"])
def test_units_above_a_two_column_series_are_skipped(second):
    frame = read(f"time,load\n{second}\n{HOURS}")
    assert frame["load"].tolist() == X[:24, 0].tolist()


@pytest.mark.parametrize(
    ("last", "options", "n_rows"),
    [
        ("Average,170,9", {}, 4),
        ("Total,5,9", {}, 4),
        ("Average,100,2", {}, 3),
        ("Total,300,\nMax,120,3", {}, 3),
        ("Average,100,2", {"labels": frozenset(["average"])}, 4),
        ("Max,120,3", {}, 4),
    ],
)
def test_a_last_row_is_a_summary_only_if_it_sums_up(last, options, n_rows):
    assert len(read(f"grade,a,b\nGood,120,1\nPoor,80,2\nFair,100,3\n{last}\n", **options)) == n_rows


def test_merged_cells_hidden_sheets_and_errors():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Results of spring"])
    sheet.merge_cells("A1:C1")
    sheet.append(["site", "a", "b"])
    for row in range(30):
        sheet.append([None if row % 10 else "ABC"[row // 10], *X[row, :2]])
    for top in 3, 13, 23:
        sheet.merge_cells(f"A{top}:A{top + 9}")
    sheet.append(["#N/A", "#DIV/0!", "#VALUE!"])
    hidden = book.create_sheet("lookup")
    hidden.sheet_state = "hidden"
    for row in range(500):
        hidden.append([row, 7.5])
    book.save("t.xlsx")
    frame = read(None, "t.xlsx")
    assert frame["site"][:30].tolist() == [*np.repeat([*"ABC"], 10)]
    assert frame.iloc[30].isna().all()
    assert len(read(None, "t.xlsx", sheet="lookup")) == 500


def test_parquets_own_types():
    columns = {
        "price": [Decimal("1.250"), Decimal("2.500"), None],
        "code": [2**60 + 1, None, 2**60 + 2],
        "town": ["北京".encode(), b"Oslo", None],
        "short": pa.array([0.1, 0.2, None], pa.float32()),
    }
    parquet.write_table(pa.table(columns), "t.parquet")
    table = table_of(None, "t.parquet", decimal=",")
    np.testing.assert_array_equal(table.numbers("price"), [1.25, 2.5, np.nan])
    np.testing.assert_array_equal(table.numbers("short"), [0.1, 0.2, np.nan])
    assert table.labels("code").dropna().tolist() == [str(2**60 + 1), str(2**60 + 2)]
    assert table.labels("town").dropna().tolist() == ["北京", "Oslo"]


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2024-01", periods=2, freq="Q"),
        pd.Index([datetime.date(2024, 1, 1), datetime.date(2024, 4, 1)]),
    ],
)
def test_parquets_index_of_periods_or_dates(index):
    pd.DataFrame({"a": [1.5, 2.5]}, index).to_parquet("t.parquet")
    dates = read(None, "t.parquet").iloc[:, 0]
    assert dates.tolist() == [pd.Timestamp("2024-01-01"), pd.Timestamp("2024-04-01")]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["438.40K", "5.24M", "980"], [438_400, 5_240_000, 980]),
        (["12:00 AM", "1:15 PM", "12:30 p.m.", "下午3:00"], [0, 13.25, 12.5, 15]),
        (["1.5D+03", "2.0D-01"], [1500, 0.2]),
    ],
)
def test_spellings_of_numbers(cells, values):
    np.testing.assert_allclose(column(cells), values)


@pytest.mark.parametrize(
    "spelling", ["{}±0.1", "{} 3.5 7", "1:{}", "<{}", "2024~01~01~10:{:.0f}{}"]
)
def test_numbers_or_times_are_never_left_out_as_text(spelling):
    cells = [spelling.format(value, row) for row, value in enumerate(y)]
    table = table_of("a,b\n" + "".join(f"{cell},{row % 3}\n" for row, cell in enumerate(cells)))
    with pytest.raises(ValueError, match=r"column 'a'.*--drop"):
        choose_features(table, (), (), ())


@pytest.mark.parametrize("spelling", ["pump ran for {} hours today", "AB-{:.0f}-77{}", "10.0.{}"])
def test_remarks_and_codes_are_left_out(spelling):
    cells = [spelling.format(value, row) for row, value in enumerate(y)]
    table = table_of("a,b\n" + "".join(f"{cell},{row % 3}\n" for row, cell in enumerate(cells)))
    assert [*choose_features(table, (), (), ())[0]] == ["b"]


@pytest.mark.parametrize(
    ("values", "marks"),
    [
        (y, [-999] * 40),
        (20 * y, [-200] * 3),
        (y, [9999, 9999, -9999, -999, -999]),
        (X[:, 0], [99.9, 99.9]),
        (y, [-999]),
        (y / 2 - 7, [-200] * 3),
        (y, [-999.25] * 50),
        (np.zeros(30), [-999] * 3),
        (np.arange(30) % 3 - 3, [-999] * 2),
        (np.arange(30) % 4, [99, 99]),
    ],
)
def test_markers_are_missing_unless_they_are_called_real(values, marks):
    np.testing.assert_array_equal(column([*values, *marks]), [*values, *np.nan * np.array(marks)])
    assert column([*values, *marks], real=tuple(marks)).notna().all()


@pytest.mark.parametrize(
    "values",
    [
        [*(1000 + y), *[0] * 9],
        np.minimum(13 * y, 999),
        [99, 199, 499, 999] * 5,
        [-1, 0, 1] * 9,
        [-20, 20, 25] * 9,
        [*(y / 90), 1, -1, -1, -1],
        [*range(-1, 20)] * 2,
        [*(y - 50).round(), -45, -45],
    ],
)
def test_zeros_caps_and_levels_are_data(values):
    np.testing.assert_array_equal(column(values), values)


@pytest.mark.parametrize(("values", "odd"), [(y, 5000), (7 * y, 999), (y + 20, -1)])
def test_a_far_value_that_could_be_real_is_asked_about(values, odd):
    with pytest.raises(ValueError, match=rf"row 32.*--missing {odd}.*--real {odd}"):
        column([*values, odd, odd, odd])


def test_a_long_preamble_and_times_that_look_like_libsvm():
    assert read("# made by our logger\n" * 35 + "a,b\n" + BODY).shape == (30, 2)
    assert read("1 0:30 0:45\n7 1:30 2:45\n", "t.txt").iloc[0].tolist() == [1, 0.5, 0.75]


def test_a_vector_of_names_does_not_turn_a_matrix():
    savemat("t.mat", {"data": X, "names": np.array([*"abc"], object)})
    with pytest.raises(ValueError, match="--variable"):
        read(None, "t.mat")


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"res": np.c_[X, y], "n": 30, "remark": "made up"}, {}),
        ({"Y": y[:, None], "X": X}, {}),
        ({"P": X.T, "T": y[None]}, {}),
        ({"data": {"inputs": X, "output": y}}, {}),
        ({"X": X, "y": y, "X_test": X[:7], "y_test": y[:7]}, {"variable": ("X,y",)}),
    ],
)
def test_matlab(variables, options):
    savemat("t.mat", variables, do_compression=True)
    np.testing.assert_array_equal(read(None, "t.mat", **options), np.c_[X, y])


@pytest.mark.parametrize("test", [X[:7], X + 1])
def test_variables_that_may_be_separate_tables_need_a_choice(test):
    np.savez("t.npz", train=X, test=test)
    with pytest.raises(ValueError, match=r"train \(30 x 3\), test.*--variable"):
        read(None, "t.npz")
    np.testing.assert_array_equal(read(None, "t.npz", variable=("test",)), test)


def test_numpy_never_through_pickle():
    np.save("t.npy", X.astype(">f8"))
    np.testing.assert_array_equal(read(None, "t.npy"), X)
    np.savez("t.npz", X=X.astype(object))
    with pytest.raises(ValueError, match="needs pickle"):
        read(None, "t.npz")


def test_arff():
    content = (
        "% made up\n@relation t\n@attribute 'wind speed' real\n@attribute grade {1,2}\n"
        "@attribute town {Köln,'New York'}\n@data\n1.5,1,Köln\n?,2,'New York'\n2,?,Köln\n"
    )
    expected = {
        "wind speed": [1.5, np.nan, 2],
        "grade": ["1", "2", np.nan],
        "town": ["Köln", "New York", "Köln"],
    }
    pd.testing.assert_frame_equal(
        read(content, "t.arff"), pd.DataFrame(expected), check_dtype=False
    )


@pytest.mark.parametrize("name", ["t.libsvm", "t.txt", "heart_scale"])
def test_libsvm_with_a_last_feature_that_new_rows_lack(name):
    dump_svmlight_file(X, y, name, zero_based=False)
    np.testing.assert_allclose(read(None, name), np.c_[y, X])
    new = read_columns(
        table_of("0 1:4 2:5\n", name), dict.fromkeys(["x1", "x2", "x3"], "number"), []
    )
    assert new.to_numpy().tolist() == [[4, 5, 0]]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (pickle.dumps(X), "t.pkl", "unsupported format"),
        (b"\x89HDF\r\n\x1a\n" + random.bytes(999), "t.h5", "unsupported format"),
        (random.bytes(999), "t.mat", "t.mat"),
        (random.bytes(999), "t.npz", "t.npz"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(99), "t.mat", "-v7"),
        ("@relation t\n@attribute a real\n@data\nx\n", "t.arff", "ARFF.*line 4"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_other_files_are_named(content, name, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, name)


def test_files_past_the_limits_are_refused(monkeypatch):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 99)}
    )
    with zipfile.ZipFile("t.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    with pytest.raises(ValueError, match=r"t\.npz"):
        read(None, "t.npz")
    with pytest.raises(ValueError, match="limit of 200,000,000 cells"):
        read("1 1:1 999999999:1\n", "t.svm")
    with pytest.raises(ValueError, match="limit of 200,000,000 cells"):
        read("a,b\n" + "1,2\n" * 50_000 + "1," * 10_000 + "1\n")
    monkeypatch.setattr(limits, "MOST_UNPACKED", 999)
    with pytest.raises(ValueError, match="unpacks to more than the limit"):
        read(gzip.compress(b"1,2\n" * 999), "t.csv.gz")


@pytest.mark.parametrize("seed", range(40))
def test_one_table_in_a_random_dialect_or_format_reads_back_equal(seed):
    random = np.random.default_rng(seed)
    n_rows = random.integers(20, 200)
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2023-01-13", periods=n_rows, freq="31h15min", unit="us"),
            "风速": np.where(
                random.random(n_rows) < 0.1, np.nan, random.normal(0, 900, n_rows).round(2)
            ),
            "site name": random.choice(["New York", 'the "old" mill', "a,b;c", "北京"], n_rows),
            "count": random.integers(0, 50, n_rows).astype(float),
        }
    )
    frame = frame[random.permutation(frame.columns)]
    name = "t" + random.choice([".csv", ".csv", ".txt", ".csv.gz", ".xlsx", ".parquet"])
    if name == "t.xlsx":
        frame.to_excel(name, index=False, startrow=random.integers(3), startcol=random.integers(3))
    elif name == "t.parquet":
        frame.to_parquet(name)
    else:
        stamps = [
            "%Y-%m-%d %H:%M",
            "%d.%m.%Y %H:%M:%S",
            "%m/%d/%Y %I:%M %p",
            "%Y%m%d %H%M",
            "%d-%b-%Y %H:%M",
        ]
        choices = {
            "sep": [*",;\t| "],
            "decimal": [*".,"],
            "quoting": [0, 1, 2],
            "lineterminator": ["\n", "\r\n", "\r"],
            "encoding": ["utf-8", "utf-8-sig", "utf-16", "gbk"],
            "na_rep": ["NA", "?", "#N/A"],
            "date_format": stamps,
        }
        dialect = {key: random.choice(each).item() for key, each in choices.items()}
        if dialect["sep"] == " ":
            dialect["quoting"] = 2  # a bare comma would be the likelier separator
            dialect["decimal"] = "."
        frame.to_csv(name, index=False, **dialect)
    pd.testing.assert_frame_equal(read(None, name), frame, check_dtype=False)
