"""The rows of a workbook's sheet, as text."""

import datetime
import re
import zipfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from oneout.data.tables import limits
from oneout.data.tables.cells import HEADER_SEARCH_ROWS, LIKE_THOUSANDS, header_matches
from oneout.data.text import Rows
from oneout.errors import InputError

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_sheet(path: Path, wanted: Sequence[str], sheet: str | None) -> Rows:
    """Read the named sheet, or else the one whose header has most of the `wanted` columns."""
    if zipfile.is_zipfile(path):
        _check_size(path)
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if sheet is not None and sheet not in names:
        raise InputError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(names)}.")
    chosen = names if sheet is None else [sheet]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
    ranks = [_rank(each, wanted) for each in sheets]
    best = [each for each, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1 and max(ranks)[0]:
        listed = ", ".join(each.name for each in best)
        raise InputError(f"{path} has these columns in the sheets {listed}. Choose with --sheet.")
    limits.check_shape(str(path), best[0].height, best[0].width)
    return _rows(best[0])


def _rank(sheet: CalamineSheet, wanted: Sequence[str]) -> tuple[int, bool]:
    head = islice(_rows(sheet), HEADER_SEARCH_ROWS)
    return max((header_matches(row, wanted) for _, row in head), default=0), sheet.height > 0


def _rows(sheet: CalamineSheet) -> Rows:
    for number, values in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
        row = [_text(value) for value in values]
        if "".join(row).strip():
            yield number, row


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        return _text(value.total_seconds())
    if isinstance(value, float):
        return re.sub(LIKE_THOUSANDS, r"\g<0>0", str(value).removesuffix(".0"))
    return str(value)


def _check_size(path: Path) -> None:
    """A sheet is read into one block, up to its furthest cell, however empty the rest is."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.check(str(path), unpacked, limits.BYTES, "bytes when unpacked")
        for name in (n for n in archive.namelist() if "/worksheets/" in n and n.endswith(".xml")):
            rows = columns = 0
            with archive.open(name) as sheet:
                while piece := sheet.read(1 << 22) + sheet.readline(1 << 22):
                    if found := _FILLED_CELL.findall(piece):
                        letters, numbers = map(set, zip(*found, strict=True))
                        rows = max(rows, *map(int, numbers))
                        columns = max(columns, *map(_column_number, letters))
                        limits.check_shape(f"A sheet of {path}", rows, columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
