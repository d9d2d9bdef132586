"""Opening a user's file, by its ending."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError

from oneout.data.tables import limits
from oneout.data.tables.cells import Cells, cells_of_arrow, cells_of_rows
from oneout.data.tables.form import Form
from oneout.data.tables.workbooks import read_sheet
from oneout.data.text import read_text
from oneout.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
PARQUET = (".parquet", ".pq")


def read_cells(path: Path, wanted: Sequence[str], form: Form) -> Cells:
    """Read a workbook, a Parquet file or delimited text. `wanted` names columns that it needs."""
    source = str(path)
    if not path.is_file():
        raise InputError(f"There is no file {source}.")
    limits.check(source, path.stat().st_size, limits.BYTES, "bytes")
    try:
        if path.suffix.lower() in WORKBOOKS:
            return read_sheet(path, wanted, form.sheet)
        if path.suffix.lower() in PARQUET:
            return _read_parquet(path)
        content = path.read_bytes()
        limits.check(source, content.count(b"\n") - 1, limits.ROWS, "rows")
        rows, separator = read_text(content, form.encoding)
        return cells_of_rows(source, rows, wanted, separator)
    except InputError:
        raise
    except (
        LookupError,
        ValueError,
        OSError,
        CalamineError,
        pa.ArrowException,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"{source} cannot be read: {error}.") from error


def _read_parquet(path: Path) -> Cells:
    with parquet.ParquetFile(path) as file:
        limits.check_shape(str(path), file.metadata.num_rows, file.metadata.num_columns)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        return cells_of_arrow(str(path), file.read(names))
