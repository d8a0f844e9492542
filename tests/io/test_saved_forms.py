"""One table gives one result, however it was saved."""

import gzip

import numpy as np
import pandas as pd
import pytest

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.features import choose_features
from jaxwolf.io.reader import read_table
from jaxwolf.io.table import Table

random = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "温度": random.normal(0, 2000, 30).round(2),
        "flow rate": np.where(np.arange(30) % 9, random.uniform(1, 9, 30).round(3), np.nan),
        "城市": random.choice(["北京", "上海", "New York"], 30),
        "day": pd.Timestamp("2023-01-20") + pd.to_timedelta(random.integers(0, 700, 30), "D"),
        "strength": random.uniform(10, 80, 30).round(1),
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)


def csv(frame=CLEAN, **how):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | how)


def spelled(spell):
    return CLEAN.assign(温度=CLEAN["温度"].map(spell))


TEXTS = {
    "plain": CSV,
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "spaces": csv(sep=" ", na_rep="?"),
    "aligned": csv(sep=" ", na_rep="NA").replace(" 20", " \t  20"),
    "decimal commas": csv(sep=";", decimal=","),
    "decimal commas and tabs": csv(sep="\t", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "thousands commas": csv(spelled("{:,.2f}".format)),
    "thousands points": csv(
        spelled(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,"))), sep=";", decimal=","
    ),
    "brackets": csv(spelled(lambda x: f"({-x})" if x < 0 else f"¥{x}")),
    "typographic minus": csv(spelled(lambda x: str(x).replace("-", "−").replace("1", "１"))),
    "all quoted": csv(quoting=1),
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "space after commas": CSV.replace(",", ", "),
    "title": "试验记录, 2024\n\n" + CSV,
    "padded title": "Results,,,,\nExported:,2024-05-01,,,\n,,,,\n" + CSV,
    "group names": "inputs,,,,output\n" + CSV,
    "units": f"{HEADER}\n℃,l/s,,,MPa\n{BODY}",
    "total": CSV + "合计,150.2,,,1300\n",
    "summaries": CSV + "Total,150.2,,,1300\nAverage:,1.2,,,13\nStd dev,1,,,3\nMax,2,,,30\n",
    "remark": CSV + "\nSource: the laboratory\n",
    "empty rows": CSV.replace("\n", "\n,,,,\n  \n", 3) + "\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CSV.splitlines()),
    "no header": BODY,
    "title and no header": "Results\n" + BODY,
    "question marks": csv(na_rep="?"),
    "NA": csv(na_rep="NA"),
    "spreadsheet errors": csv(na_rep="#DIV/0!"),
    "other case and spaces": HEADER.upper().replace(",", " ,") + "\n" + BODY,
    "saved index": csv(index=True),
    "index saved twice": csv(CLEAN.rename_axis("Unnamed: 0").reset_index(), index=True),
    "R row names": csv(CLEAN.set_axis(range(1, 31)), index=True, index_label=False),
    "id": csv(CLEAN.assign(sample_id=random.integers(0, 10**6, 30))),
    "day first": csv(date_format="%d.%m.%Y"),
    "month first": csv(date_format="%m/%d/%Y"),
    "month names": csv(date_format="%d %b %Y"),
    "Chinese dates": csv(CLEAN.assign(day=[f"{d.year}年{d.month}月{d.day}日" for d in CLEAN.day])),
}


def encoded(table):
    target = table.find("strength" if table.has_header else "-1")
    features, _ = choose_features(table, [target], (), ())
    return np.column_stack(
        [TableEncoder().fit(features).transform(features), table.numbers(target)]
    )


def assert_same_as_clean(path, **options):
    expected = encoded(Table.from_frame(CLEAN))
    np.testing.assert_array_equal(encoded(read_table(path, ReadOptions(**options))), expected)


def test_the_clean_table_keeps_its_values():
    matrix = encoded(Table.from_frame(CLEAN))
    np.testing.assert_array_equal(matrix[:, 0], CLEAN["温度"])
    np.testing.assert_array_equal(
        matrix[:, 1], CLEAN["flow rate"].fillna(CLEAN["flow rate"].median())
    )
    np.testing.assert_array_equal(matrix[:, -1], CLEAN["strength"])


@pytest.mark.parametrize("form", TEXTS)
def test_text(form, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(TEXTS[form].encode())
    assert_same_as_clean(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("name", ["table.csv", "TABLE.CSV.GZ"])
def test_encodings(encoding, name, tmp_path):
    data = CSV.encode(encoding)
    (path := tmp_path / name).write_bytes(gzip.compress(data) if "GZ" in name else data)
    assert_same_as_clean(path)
    assert list(read_table(path).cells) == list(CLEAN)


def test_a_named_encoding(tmp_path):
    (path := tmp_path / "table.csv").write_bytes(CSV.encode("shift_jis"))
    assert_same_as_clean(path, encoding="shift_jis")


@pytest.mark.parametrize("how", [{}, {"startrow": 2, "startcol": 1}, {"header": False}])
def test_excel(how, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "table.xlsx") as book:
        pd.DataFrame({"Notes": ["Measured in spring"]}).to_excel(book, sheet_name="a", index=False)
        CLEAN.to_excel(book, sheet_name="data", index=False, **how)
    assert_same_as_clean(path)


def test_typed_cells_ignore_the_decimal_commas_of_text_cells(tmp_path):
    spelled(lambda x: str(x).replace(".", ",")).to_excel(tmp_path / "table.xlsx", index=False)
    assert_same_as_clean(tmp_path / "table.xlsx")


@pytest.mark.parametrize(
    "frame",
    [
        CLEAN,
        CLEAN.set_axis(random.permutation(30)),
        CLEAN.convert_dtypes(),
        CLEAN.set_index("温度"),
    ],
)
def test_parquet(frame, tmp_path):
    frame.to_parquet(tmp_path / "table.parquet")
    assert_same_as_clean(tmp_path / "table.parquet")
