"""Opening a user's file, by its ending."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from oneout.data.tables import limits
from oneout.data.tables.cells import Cells, cells_of_rows
from oneout.data.tables.form import Form
from oneout.data.tables.packed import PACKED, unpack
from oneout.data.tables.row_names import title_row_names
from oneout.data.tables.typed_files import READERS
from oneout.data.tables.workbooks import read_sheet
from oneout.data.text import read_text
from oneout.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
TABLES = (".csv", ".tsv", *WORKBOOKS, *READERS)


def read_cells(path: Path, wanted: Sequence[str], form: Form) -> Cells:
    """Read a table of any format. `wanted` names columns that it needs."""
    source = str(path)
    if not path.is_file():
        raise InputError(f"There is no file {source}.")
    limits.check(source, path.stat().st_size, limits.BYTES, "bytes")
    try:
        if path.suffix.lower() not in PACKED:
            with path.open("rb") as file:
                return _read(path, path.suffix.lower(), file, wanted, form)
        name, content = unpack(path, TABLES)
        cells = _read(path, Path(name).suffix.lower(), io.BytesIO(content), wanted, form)
        cells.notes.extend([f"Read from {name} in {path.name}."] * (name != path.stem))
        return cells
    except (InputError, MemoryError):
        raise
    # Each library has errors of its own for a broken file, and some pass on whatever they meet.
    except Exception as error:
        raise InputError(f"{source} cannot be read: {str(error).strip().rstrip('.')}.") from error


def _read(path: Path, ending: str, file: IO[bytes], wanted: Sequence[str], form: Form) -> Cells:
    source = str(path)
    if ending in WORKBOOKS:
        return read_sheet(path, file, wanted, form)
    if ending in READERS:
        return READERS[ending](source, file, form.encoding)
    content = file.read()
    if own := _workbook_ending(content):
        raise InputError(f"{source} is a workbook, and not text. Give it its own ending, {own}.")
    limits.check(source, content.count(b"\n") - 1, limits.ROWS, "rows")
    rows, separator = read_text(content, form.encoding)
    rows, has_names = (rows, False) if form.no_header else title_row_names(rows, content, separator)
    cells = cells_of_rows(source, rows, wanted, separator, form.no_header)
    note = f"The header of {path.name} is one title short, so column 1 is taken for R's row names."
    cells.notes.extend([note] * has_names)
    return cells


def _workbook_ending(content: bytes) -> str | None:
    if content.startswith(b"PK\x03\x04") and b"xl/workbook" in content:
        return ".xlsx"
    return ".xls" if content.startswith(b"\xd0\xcf\x11\xe0") else None
