"""A table whose cells are all text. Every kind of file becomes one, so all are parsed alike."""

import difflib
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oneout.data.tables import limits
from oneout.data.tables.margins import (
    MARGIN_ROWS,
    end_of_data,
    find_header,
    is_like_titles,
    lacks_header,
)
from oneout.data.tables.spelling import spelling_key
from oneout.data.tables.strings import TEXT
from oneout.data.text import Rows
from oneout.errors import InputError

CHUNK_CELLS = 500_000
# A stored number such as 1.234 gets one more zero, so its point cannot pass for thousands.
LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"


@dataclass(frozen=True)
class Cells:
    """A table of trimmed text, with "" in empty cells, indexed by the row numbers a user sees.

    `separator` is None unless the cells come from delimited text. If the file has no header,
    `by_place` is true.
    """

    source: str
    table: pd.DataFrame
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    by_place: bool = False

    def has(self, name: str) -> bool:
        return spelling_key(name) in map(spelling_key, self.table.columns)

    def find(self, name: str, role: str) -> str:
        """Return the column that a user means by `name`."""
        names = list(self.table.columns)
        same = [each for each in names if spelling_key(each) == spelling_key(name)]
        if name in names or len(same) == 1:
            return name if name in names else same[0]
        close = same or difflib.get_close_matches(name, names)
        shown = ", ".join(close or names[:30]) + (", …" if not close and len(names) > 30 else "")
        hint = f"Did you mean {shown}?" if close else f"Its columns are {shown}."
        raise InputError(f"{self.source} has no column {name!r} ({role}). {hint}")

    def fault(self, column: str, bad: "pd.Series[bool]", problem: str) -> InputError:
        """Return an error that names the first of the bad cells."""
        row, others = bad.idxmax(), int(bad.sum()) - 1
        cell = str(self.table[column].reindex([row]).iloc[0])[:60]
        more = f" (and {others:,} more)" if others else ""
        return InputError(f"{self.source}, row {row}, column {column!r}: {cell!r}{more} {problem}")


def cells_of_rows(
    source: str, rows: Rows, wanted: Sequence[str], separator: str | None, no_header: bool = False
) -> Cells:
    """Build the cells, without titles, totals or notes. `wanted` names expected columns."""
    head = list(islice(rows, MARGIN_ROWS))
    if not head:
        raise InputError(f"{source} is empty.")
    limits.check_shape(source, 0, max(len(row) for _, row in head))
    top = [row for _, row in head]
    # New people may come with the names that an audit gave to a file without any.
    by_place = no_header and not any(re.fullmatch(r"column \d+", cell) for cell in top[0])
    header, start = (_numbered(source, top), 0) if by_place else find_header(top, wanted)
    data, lines = chain(head[start:], rows), []
    pieces: list[list[pa.Array]] = [[] for _ in header]
    while chunk := list(islice(data, CHUNK_CELLS // len(header))):
        _check_widths(source, chunk, len(header))
        lines += [line for line, _ in chunk]
        limits.check_shape(source, len(lines), len(header))
        padded = [
            row + [""] * (len(header) - len(row)) if len(row) < len(header) else row
            for _, row in chunk
        ]
        block = pa.array(padded, pa.list_(pa.large_string()))
        for position, piece in enumerate(pieces):
            piece.append(pc.list_element(block, position))
    arrays = [pa.chunked_array(piece, pa.large_string()) for piece in pieces]
    recurs = partial(_recurs, header, arrays)
    if lines and not by_place and lacks_header(header, top[start:], wanted, recurs):
        place = header.index(wanted[0]) + 1 if set(wanted[:1]) & set(header) else len(header)
        raise InputError(
            f"{source} seems to have no header: row {head[start - 1][0]} is like the rows below "
            "it. Add a first row that names the columns. Or audit with --no-header, and name the "
            f"columns by their places, as in --target 'column {place}'."
        )
    cells = _assemble(source, header, arrays, lines, separator)
    return _without_footer(replace(cells, by_place=by_place))


def _numbered(source: str, top: Sequence[list[str]]) -> list[str]:
    if is_like_titles(top[0], top[1:]):
        raise InputError(
            f"{source} is read with --no-header, but its first row is like a header or a title. "
            "Delete that row, or audit without the flag."
        )
    return [f"column {n + 1}" for n in range(statistics.mode(map(len, top)))]


def cells_of_arrow(source: str, table: pa.Table) -> Cells:
    limits.check_shape(source, table.num_rows, table.num_columns)
    names, arrays, notes = [], [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            text = column.cast(pa.large_string()).fill_null("")
            if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
                text = pc.replace_substring_regex(text, LIKE_THOUSANDS, r"\00")
            arrays.append(text)
            names.append(name)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            notes.append(f"{name} holds {column.type}, which cannot be used.")
    cells = _assemble(source, names, arrays, range(1, table.num_rows + 1), None)
    cells.notes.extend(notes)
    return cells


def cells_of_frame(source: str, frame: pd.DataFrame) -> Cells:
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype == np.dtype(object)}
    return cells_of_arrow(source, pa.Table.from_pandas(frame.astype(mixed), preserve_index=False))


def _recurs(header: Sequence[str], arrays: Sequence[pa.ChunkedArray], position: int) -> bool:
    return bool(pc.any(pc.equal(arrays[position], header[position])).as_py())


def _without_footer(cells: Cells) -> Cells:
    table = cells.table
    if (end := end_of_data(table)) == len(table):
        return cells
    note = f"Left out as totals or notes: {Path(cells.source).name} from row {table.index[end]} on."
    return replace(cells, table=table.iloc[:end], notes=[*cells.notes, note])


def _check_widths(source: str, chunk: Sequence[tuple[int, list[str]]], width: int) -> None:
    for line, row in chunk:
        if len(row) > width and "".join(row[width:]).strip():
            raise InputError(
                f"{source}, row {line} has {len(row)} cells, but the table has {width} columns. "
                "A cell that holds the separator needs quotes around it."
            )


def _assemble(
    source: str,
    header: Sequence[str],
    arrays: Sequence[pa.ChunkedArray],
    lines: Sequence[int],
    separator: str | None,
) -> Cells:
    if not lines:
        raise InputError(f"{source} has no rows below its header.")
    index = pd.Index(lines)
    columns: dict[str, pd.Series[str]] = {}
    notes = []
    for position, (title, array) in enumerate(zip(header, arrays, strict=True), start=1):
        name = " ".join(title.split())
        column = pd.Series(pd.array(pc.utf8_trim_whitespace(array), TEXT), index)
        if (not name and (column == "").all()) or (
            name in columns and column.equals(columns[name])
        ):
            continue
        unique = _unused(name or f"column {position}", columns)
        if name in columns:
            notes.append(f"Two different columns are called {name}. The later one is {unique}.")
        columns[unique] = column
    return Cells(source, pd.DataFrame(columns, copy=False), separator, notes)


def _unused(name: str, taken: Mapping[str, object]) -> str:
    candidates = chain([name], (f"{name}.{number}" for number in range(1, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
