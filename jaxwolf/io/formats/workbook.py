"""A sheet of an Excel or OpenDocument workbook, as blocks of rows."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from jaxwolf.io.cells import cell_as_text
from jaxwolf.io.formats import limits
from jaxwolf.io.grid import Block

BLOCK_ROWS = 20_000
RIVAL_SHARE = 0.1  # of the largest sheet's cells


def sheet_blocks(path: Path, wanted: str | None, notes: list[str]) -> Iterator[Block]:
    limits.check_archive(path)
    try:
        with path.open("rb") as file:
            sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), wanted, notes)
    except CalamineError as error:
        raise ValueError(f"not a workbook that can be opened ({error}).") from error
    last_row, last_column = sheet.end or (0, 0)
    limits.check_cells((last_row + 1) * (last_column + 1))
    rows = cast(list[list[object]], sheet.to_python(skip_empty_area=False, preserve_errors=True))
    for (top, left), (bottom, right) in _merged_ranges(sheet, path):
        if top < len(rows) and left <= last_column:
            value = rows[top][left]
            # Text across columns is a title, or the name of a group of columns.
            width = 1 if isinstance(value, str) else min(right, last_column) - left + 1
            for row in rows[top : bottom + 1]:
                row[left : left + width] = [value] * width
    for start in range(0, len(rows), BLOCK_ROWS):
        block = [list(map(_as_text, row)) for row in rows[start : start + BLOCK_ROWS]]
        yield Block.of_rows(block)


def _as_text(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else cell_as_text(cell)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, notes: list[str]) -> CalamineSheet:
    if wanted:
        if wanted not in book.sheet_names:
            raise ValueError(f"no sheet is called {wanted!r}; the sheets are {book.sheet_names}.")
        return book.get_sheet_by_name(wanted, load_merged_cells=True)
    sheets = {
        each.name: book.get_sheet_by_name(each.name, load_merged_cells=True)
        for each in book.sheets_metadata
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
    }
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items() if sheet.height}
    if not sizes:
        raise ValueError(f"its visible sheets are empty. --sheet takes any of {book.sheet_names}.")
    name = max(sizes, key=sizes.__getitem__)
    rivals = [other for other, size in sizes.items() if size > RIVAL_SHARE * sizes[name]]
    rivals = [other for other in rivals if other == name or sheets[other].width > 1]
    if len(rivals) > 1:
        raise ValueError(f"the sheets {rivals} all hold tables. Choose one with --sheet.")
    if len(sizes) > 1 or len(sheets) < len(book.sheet_names):
        notes.append(f"Read the largest visible sheet, {name!r}; --sheet chooses another.")
    return sheets[name]


def _merged_ranges(
    sheet: CalamineSheet, path: Path
) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        with zipfile.ZipFile(path) as archive:
            if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
                raise ValueError(
                    "it has cells that are merged across rows, which cannot be read from an .ods "
                    "file. Save it as .xlsx."
                ) from None
        return []
