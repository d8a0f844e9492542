"""Delimited text, as blocks of rows."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from jaxwolf.io.formats import limits
from jaxwolf.io.grid import Block

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp1252")
MARKS = [",", ";", "\t", "|", "，"]
NAMED_MARKS = {"tab": "\t", "space": " "}
BLOCK_CHARACTERS = 2**21
BLOCK_LINES = 2000  # at least, so that a wide table does not fall into many short columns
SAMPLE_LINES = 30
SAMPLE_CHARACTERS = 50_000
SAMPLE_WIDTH = 400
QUOTED = re.compile(r'"[^"]*("|\Z)')
_NUMBER = r"-?\d+([.,]\d*)?"
SPACED_NUMBERS = re.compile(
    rf"(?!-?\d{{1,3}}( \d{{3}})+([.,]\d+)?$){_NUMBER}(?<!,)( +({_NUMBER}|\?))+"
)


def read_bytes(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            limits.check_unpacked(file.seek(limits.MOST_UNPACKED + 1))  # seeking keeps nothing
            file.rewind()
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"not a whole gzip file ({error}).") from error


def open_text(data: bytes, encoding: str | None, notes: list[str]) -> io.TextIOWrapper:
    if not encoding:
        encoding = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)[
            "encoding"
        ]
        if not encoding:
            raise ValueError(
                "it is a binary file of an unsupported format. jaxwolf reads text, Excel, Parquet, "
                "MATLAB, NumPy, ARFF and LIBSVM files, under their usual extensions."
            )
        if encoding != "ascii":
            notes.append(f"Read the text as {encoding}; --encoding names another.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding)
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is not known.") from error


def text_blocks(data: bytes, text: io.TextIOWrapper, separator: str | None) -> Iterator[Block]:
    sample = text.read(SAMPLE_CHARACTERS) + text.readline()
    text.seek(0)
    mark = NAMED_MARKS.get(separator, separator) if separator else _find_separator(sample)
    if mark != " " and len(data) > limits.MOST_CELLS:  # runs of spaces count once
        limits.check_cells(data.count(mark.encode()) + data.count(b"\n"))
    size = max(BLOCK_CHARACTERS, BLOCK_LINES * len(sample) // (1 + sample.count("\n")))
    n_rows = 0
    while lines := _clean(text.read(size) + text.readline(), mark):
        following = (_clean(line, mark) for line in iter(text.readline, ""))
        block = _parse_even_rows(lines, mark) or _parse_any_rows(lines, following, mark, n_rows)
        n_rows += len(block.lengths)
        yield block


def _find_separator(sample: str) -> str:
    """One for a single column is a tab. What stands in quotes has no say."""
    sample = QUOTED.sub("x", _clean(sample, ""))
    lines = [line[:SAMPLE_WIDTH] for line in sample.splitlines() if line.strip()]
    lines = ([line for line in lines if not line.startswith("# ")] or lines)[:SAMPLE_LINES]
    if not lines:
        raise ValueError("the file is empty.")
    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=MARKS)
    mark = (dialect.delimiter or "") if dialect else ","
    if _is_spaced(lines, mark):
        return " "
    return "\t" if not mark or _is_one_column_of_decimals(lines) else mark


def _is_spaced(lines: list[str], mark: str) -> bool:
    """Spaces also stand inside cells, so they separate only where nothing else explains a row."""
    row = lines[len(lines) // 2].strip()
    if mark == "\t":
        cells = [cell.strip() for cell in row.split("\t")]
        return any(
            SPACED_NUMBERS.fullmatch(cell) or (" " in cell and "\t  " in row) for cell in cells
        )
    has_decimal_commas = " " in lines[0] and "." not in row and SPACED_NUMBERS.fullmatch(row)
    return bool(has_decimal_commas) if mark else " " in row


def _is_one_column_of_decimals(lines: list[str]) -> bool:
    has_one_name = "," not in lines[0] and not lines[0].isdigit()
    return has_one_name and all(re.fullmatch(_NUMBER, line) for line in lines[1:])


def _clean(lines: str, mark: str) -> str:
    lines = lines.removeprefix("\ufeff").replace("\0", "")
    if mark != " " or not lines:
        return lines
    # NumPy's savetxt puts "# " before the header.
    each = lines.replace("\t", " ").removesuffix("\n").split("\n")
    tidied = str.strip if '"' in lines else lambda line: " ".join(line.split())
    return "".join([tidied(line.removeprefix("# ")) + "\n" for line in each])


def _parse_even_rows(lines: str, mark: str) -> Block | None:
    """The quick way, if every line is one row and all have the same length."""
    is_padded = mark + mark in lines if mark == " " else '"' in lines and f'{mark} "' in lines
    if is_padded or not mark.isascii():
        return None
    content = lines.encode()
    width = 1 + QUOTED.sub("", lines[: lines.find("\n")]).count(mark)
    names = [str(place) for place in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names, block_size=len(content) // 2 + 2**16),
            arrow_csv.ParseOptions(delimiter=mark, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if '"' in lines and (lines.count('"') % 2 or len(table) != lines.count("\n", 0, -1) + 1):
        return None
    columns = [column.combine_chunks() for column in table.columns]
    return Block(columns, np.full(len(table), width, np.int32))


def _parse_any_rows(lines: str, following: Iterator[str], mark: str, n_before: int) -> Block:
    """A quoted cell may go on into the following lines."""
    each = io.StringIO(lines).readlines()
    reader = csv.reader(chain(each, following), delimiter=mark, skipinitialspace=True, strict=True)
    rows = []
    try:
        while reader.line_num < len(each):
            rows.append(next(reader))
    except csv.Error as error:
        raise ValueError(
            f"quotes do not pair up from row {n_before + len(rows) + 1} on ({error}). Mend them, "
            "or give --separator."
        ) from error
    return Block.of_rows(rows)
