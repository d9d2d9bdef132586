"""The cells of a workbook's sheet, as text."""

import datetime
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from oneout.data.tables import limits
from oneout.data.tables.cells import LIKE_THOUSANDS, Cells, cells_of_rows
from oneout.data.tables.form import Form
from oneout.data.tables.margins import MARGIN_ROWS, find_header, header_matches
from oneout.data.text import Rows
from oneout.errors import InputError

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_sheet(path: Path, file: IO[bytes], wanted: Sequence[str], form: Form) -> Cells:
    """Read the named sheet, or else the one whose header has most of the `wanted` columns."""
    if zipfile.is_zipfile(file):
        _check_size(path, file)
    file.seek(0)
    workbook, sheet = CalamineWorkbook.from_filelike(file), form.sheet
    names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if sheet is not None and sheet not in names:
        raise InputError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(names)}.")
    chosen = names if sheet is None else [sheet]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
    if form.no_header and len(filled := [each.name for each in sheets if each.height]) > 1:
        raise InputError(f"{path} has the sheets {', '.join(filled)}. Choose with --sheet.")
    best = _best(path, sheets, wanted)
    limits.check_shape(str(path), best.height, best.width)
    cells = cells_of_rows(str(path), _rows(best, _code_widths(best)), wanted, None, form.no_header)
    cells.notes.extend([f"Read from the sheet {best.name} of {path.name}."] * (len(names) > 1))
    return cells


def _best(path: Path, sheets: Sequence[CalamineSheet], wanted: Sequence[str]) -> CalamineSheet:
    """Choose the best match. Ties go to the widest, so that an error can name what it lacks."""
    matches = [_matches(each, wanted) for each in sheets]
    best = [each for each, found in zip(sheets, matches, strict=True) if found == max(matches)]
    if len(best) > 1 and max(matches) == header_matches(wanted, wanted):
        listed = ", ".join(each.name for each in best)
        raise InputError(f"{path} has these columns in the sheets {listed}. Choose with --sheet.")
    return max(best, key=lambda each: each.width)


def _matches(sheet: CalamineSheet, wanted: Sequence[str]) -> int:
    head = [row for _, row in islice(_rows(sheet, {}), MARGIN_ROWS)]
    return header_matches(find_header(head, wanted)[0], wanted) if head else 0


def _code_widths(sheet: CalamineSheet) -> dict[int, int]:
    """Return the code length of each column with zero-padded texts, such as 007, of one length.

    A cell format can make the number 7 look the same, and people mix the two.
    """
    lengths = defaultdict(set)
    for values in _values(sheet):
        for column, value in enumerate(values):
            if isinstance(value, str) and re.fullmatch(r"0[0-9]+", value):
                lengths[column].add(len(value))
    return {column: found.pop() for column, found in lengths.items() if len(found) == 1}


def _values(sheet: CalamineSheet) -> Iterable[Sequence[object]]:
    return sheet.iter_rows() if sheet.height else ()


def _rows(sheet: CalamineSheet, widths: Mapping[int, int]) -> Rows:
    for number, values in enumerate(_values(sheet), start=1):
        row = [_text(value) for value in values]
        for column, width in widths.items():
            if not isinstance(values[column], str) and row[column].isdecimal():
                row[column] = row[column].zfill(width)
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


def _check_size(path: Path, file: IO[bytes]) -> None:
    """Refuse huge sheets first: one is loaded densely up to its furthest cell, however empty."""
    with zipfile.ZipFile(file) as archive:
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
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))
