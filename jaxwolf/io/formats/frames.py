"""Formats that declare their own columns: Parquet, ARFF and LIBSVM."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from jaxwolf.io.formats import limits

ARFF_DATE = re.compile(r"""(?im)^(\s*@attribute\s+('[^']*'|"[^"]*"|\S+))\s+date\b.*$""")


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with path.open("rb") as file:
        about = parquet.read_metadata(file)
        limits.check_cells(about.num_rows * about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_unpacked(sum(group.total_byte_size for group in groups))
        frame = pd.read_parquet(file)
        # Integers with nulls came as floats, which round long ones.
        whole = {each.name for each in parquet.read_schema(file) if pa.types.is_integer(each.type)}
        for name in whole & {*frame.select_dtypes(float)}:
            column = parquet.read_table(file, columns=[name])[name]
            frame[name] = pd.arrays.ArrowExtensionArray(column)
        return frame


def read_arff(text: io.TextIOWrapper) -> tuple[pd.DataFrame, list[str]]:
    """The table, and the names of its nominal columns."""
    import arff

    content = text.read().removeprefix("\ufeff")
    n_columns = content.lower().count("@attribute")
    limits.check_cells(n_columns * (content.count("\n") - n_columns))
    # The library has no dates. As text, they are read like those of any other file.
    parsed = arff.loads(ARFF_DATE.sub(r"\1 string", content))
    names = [name for name, _ in parsed["attributes"]]
    nominal = [name for name, kind in parsed["attributes"] if isinstance(kind, list)]
    return pd.DataFrame(parsed["data"], columns=names), nominal


def read_libsvm(data: bytes) -> pd.DataFrame:
    """The target is y, and the feature with index 3 is x3."""
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(io.BytesIO(data.removeprefix(b"\xef\xbb\xbf")), zero_based=True)
    limits.check_cells(X.shape[0] * X.shape[1])
    first = 0 if (X.indices == 0).any() else 1
    names = [f"x{index}" for index in range(first, X.shape[1])]
    return pd.DataFrame(np.c_[y, X[:, first:].toarray()], columns=["y", *names])
