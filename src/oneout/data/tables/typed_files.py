"""Files that store their columns' names and types: Parquet, JSON lines, Stata, SAS, SPSS, ARFF."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

import arff
import pandas as pd
from pyarrow import parquet

from oneout.data.tables import limits
from oneout.data.tables.cells import Cells, cells_of_arrow, cells_of_frame
from oneout.errors import InputError

# liac-arff refuses dates, and cuts the decimals from what Weka calls an integer.
_ARFF_AS_TEXT = r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(?:date|integer)\b.*"""


def _parquet(source: str, file: IO[bytes], encoding: str | None) -> Cells:
    with parquet.ParquetFile(file) as table:
        limits.check_shape(source, table.metadata.num_rows, table.metadata.num_columns)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        return cells_of_arrow(source, table.read(names))


def _json_lines(source: str, file: IO[bytes], encoding: str | None) -> Cells:
    text = file.read().decode(encoding or "utf-8-sig")
    limits.check(source, text.count("\n"), limits.ROWS, "rows")
    # pandas' own reader guesses dates from a column's name, month first.
    records = ",\n".join(filter(str.strip, re.split("[\r\n]", text)))
    try:
        frame = pd.DataFrame(json.loads(f"[{records}]"))
    except json.JSONDecodeError as error:
        raise ValueError(f"row {error.lineno} is not one JSON object") from error
    nested = [name for name, each in frame.items() if each.map(type).isin([list, dict]).any()]
    notes = [f"{name} holds lists or objects, which cannot be used." for name in nested]
    cells = _cells(source, frame.drop(columns=nested))
    return replace(cells, notes=cells.notes + notes)


def _stata(source: str, file: IO[bytes], encoding: str | None) -> Cells:
    reader: Any = pd.read_stata(file, iterator=True)
    with reader:
        limits.check_shape(source, 0, columns := len(reader.variable_labels()))
        frame = reader.read(min(limits.ROWS, limits.CELLS // columns) + 1)
    limits.check_shape(f"The start of {source}", *frame.shape)
    return _cells(source, frame)


def _sas(source: str, file: IO[bytes], encoding: str | None) -> Cells:
    reader: Any = pd.read_sas(file, format="sas7bdat", encoding=encoding or "infer", iterator=True)
    limits.check_shape(source, reader.row_count, reader.column_count)
    return _cells(source, reader.read())


def _spss(source: str, file: Any, encoding: str | None) -> Cells:
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(f"{source} needs pyreadstat: install oneout's `spss` extra.") from error
    _, about = pyreadstat.read_sav(file, metadataonly=True, encoding=encoding)
    limits.check_shape(source, about.number_rows or 0, about.number_columns or 0)
    file.seek(0)
    return _cells(source, pyreadstat.read_sav(file, apply_value_formats=True, encoding=encoding)[0])


def _arff(source: str, file: IO[bytes], encoding: str | None) -> Cells:
    text = re.sub(_ARFF_AS_TEXT, r"\1STRING", file.read().decode(encoding or "utf-8-sig"))
    content = arff.loads(text, return_type=arff.DENSE_GEN)
    names = [name for name, _ in content["attributes"]]
    limits.check_shape(source, text.count("\n") - len(names), len(names))
    return _cells(source, pd.DataFrame(content["data"], columns=names))


def _cells(source: str, frame: pd.DataFrame) -> Cells:
    """These formats store whole numbers as floats, which would spell a long id with an exponent."""
    coded = frame.select_dtypes("category")
    frame = frame.astype(dict.fromkeys(coded, object))
    floats = frame.select_dtypes(["float32", "float64"]).fillna(0)
    whole = [name for name, each in floats.items() if ((each % 1 == 0) & (each.abs() < 1e18)).all()]
    return cells_of_frame(source, frame.astype(dict.fromkeys(whole, "Int64")))


READERS: dict[str, Callable[[str, IO[bytes], str | None], Cells]] = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".jsonl": _json_lines,
    ".dta": _stata,
    ".sas7bdat": _sas,
    ".sav": _spss,
    ".arff": _arff,
}
