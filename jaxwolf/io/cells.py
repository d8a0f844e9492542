"""Any supported file as rows of text cells, so that one set of rules serves every format."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
SEPARATORS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}
SAMPLE_LINES = 50
CHUNK_ROWS = 20_000
ROW = pa.list_(pa.large_string())
# A typed 1.234 gets a fourth decimal, so that its point is never taken for a thousands mark.
THREE_DECIMALS = r"^(-?\d{1,3}\.\d{3})$"
SPACED_NUMBERS = re.compile(r"(?!-?\d{1,3}( \d{3})+(\.\d+)?$) *-?\d[\d.]*( +(-?\d[\d.]*|\?))+ *")


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file that can be read in more than one way. See docs/files.md."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()


def read_rows(path: Path, options: ReadOptions, notes: list[str]) -> pa.Array:
    """One list of cells for each row of a text file or a sheet, the empty rows included."""
    if not (data := path.read_bytes()):
        raise ValueError("the file is empty.")
    if path.suffix.lower() in WORKBOOKS:
        rows = _sheet_rows(data, options.sheet, notes)
    else:
        text = _decode(_unzip(data) if path.suffix.lower() == ".gz" else data, options, notes)
        rows = _text_rows(text, options.separator)
    chunks = iter(lambda: list(islice(rows, CHUNK_ROWS)), [])
    return pa.chunked_array([pa.array(chunk, ROW) for chunk in chunks], ROW).combine_chunks()


def column_as_text(column: pd.Series) -> pa.Array:
    """A column of a DataFrame or a Parquet file, spelled as a clean text file would have it."""
    if column.dtype.kind in "iuf":
        text = pa.array(column).cast(pa.large_string())
        text = pc.replace_substring_regex(text, THREE_DECIMALS, r"\10")
    else:
        cells = column.astype(object).where(column.notna(), "")
        text = pa.array(map(_cell_as_text, cells), pa.large_string())
    return tidy(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text)


def tidy(cells: pa.Array) -> pa.Array:
    """Without the differences that nobody can see: outer spaces, and how accents are stored."""
    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    return pa.array(cells.to_pandas().str.normalize("NFC").tolist(), pa.large_string())


def _cell_as_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell / timedelta(hours=1)
    if isinstance(cell, float):
        return re.sub(THREE_DECIMALS, r"\g<1>0", str(cell).removesuffix(".0"))
    return str(cell)


def _unzip(data: bytes) -> bytes:
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"not a whole gzip file ({error}).") from error


def _decode(data: bytes, options: ReadOptions, notes: list[str]) -> str:
    if options.encoding:
        try:
            return data.decode(options.encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding {options.encoding} does not fit: {error}.") from error
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0)
    # Other encodings are hardly ever valid UTF-8, while UTF-8 is often valid GBK.
    match = max(matches, key=lambda each: "utf_8" in each.could_be_from_charset, default=None)
    if match is None:
        raise ValueError(
            "not text in UTF-8, UTF-16, GBK or Windows-1252. Name its encoding with --encoding; "
            "Excel, Parquet and gzip files need their usual extension."
        )
    if not match.encoding.startswith(("utf", "ascii")):
        notes.append(f"Read the text as {match.encoding}; --encoding names another.")
    return str(match)


def _text_rows(text: str, separator_name: str | None) -> Iterator[list[str]]:
    separator = SEPARATORS[separator_name] if separator_name else _find_separator(text)
    lines: Iterable[str] = io.StringIO(text.replace("\0", ""), newline=None)
    if separator == " ":
        # NumPy's savetxt puts "# " before the header.
        lines = (line.replace("\t", " ").removeprefix("# ").strip() for line in lines)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from rows
    except csv.Error as error:
        raise ValueError(f"quotes do not pair up by line {rows.line_num} ({error}).") from error


def _find_separator(text: str) -> str:
    """A tab for a single column. A title that an empty line sets apart has no say."""
    paragraphs = re.split(r"\n\s*\n", "\n".join(text[:200_000].splitlines()).strip())
    lines = max(paragraphs, key=lambda each: each.count("\n") * 100 + len(each)).split("\n")
    lines = lines[:SAMPLE_LINES]
    sample = "\n".join(lines).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=[*SEPARATORS.values(), "，"])
    separator = (dialect.delimiter or "\t") if dialect else ","
    if separator == "\t" and any(map(SPACED_NUMBERS.fullmatch, lines[-1].split("\t"))):
        return " "  # numbers aligned with both spaces and tabs
    is_one_name = separator not in lines[0] and not lines[0].isdigit()
    has_decimal_commas = is_one_name and all(re.fullmatch(r"-?\d+(,\d+)?", n) for n in lines[1:])
    return "\t" if has_decimal_commas or (separator == " " and " " not in lines[-1]) else separator


def _sheet_rows(data: bytes, wanted: str | None, notes: list[str]) -> Iterator[list[str]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(f"not a workbook that can be opened ({error}).") from error
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    name = wanted or max(sizes, key=sizes.__getitem__)
    if name not in sheets:
        raise ValueError(f"no sheet is called {name!r}; the sheets are {list(sheets)}.")
    rivals = [other for other, size in sizes.items() if size * 10 > sizes[name]]
    rivals = [other for other in rivals if other == name or sheets[other].width > 1]
    if not wanted and len(rivals) > 1:
        raise ValueError(f"the sheets {rivals} all hold tables. Choose one with --sheet.")
    if not wanted and sum(map(bool, sizes.values())) > 1:
        notes.append(f"Read the largest sheet, {name!r}; --sheet chooses another.")
    return (list(map(_cell_as_text, row)) for row in sheets[name].to_python(skip_empty_area=False))
