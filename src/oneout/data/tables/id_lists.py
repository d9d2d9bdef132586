"""Reading a list of ids."""

from collections.abc import Collection
from itertools import zip_longest
from pathlib import Path

from oneout.data.tables.files import WORKBOOKS, read_cells
from oneout.data.tables.form import Form
from oneout.data.tables.packed import PACKED
from oneout.data.tables.spelling import spelling_key
from oneout.data.tables.typed_files import READERS
from oneout.data.text import read_text
from oneout.errors import InputError


def read_ids(path: Path, column: str | None, known: Collection[str], form: Form) -> list[str]:
    """Take the table's one column, with or without a title, or else the one that has the title."""
    titles = {spelling_key(each) for each in (column or "id", "id")}
    columns, found = [each for each in _columns(path, form.encoding) if each[1]], []
    for name, words in columns:
        has_title = spelling_key(words[0]) in titles and words[0] not in known
        if has_title or spelling_key(name) in titles or len(columns) == 1:
            found.append(words[has_title:])
    if len(found) != 1:
        raise InputError(f"{path} must have one column of ids, or one titled {column or 'id'}.")
    return found[0]


def _columns(path: Path, encoding: str | None) -> list[tuple[str, list[str]]]:
    """Return each column's cells, with any title first. Only a typed file gives it a name."""
    if path.suffix.lower() in (*WORKBOOKS, *READERS, *PACKED) or not path.is_file():
        try:
            table = read_cells(path, (), Form(encoding=encoding, no_header=True)).table
            return [(str(name), list(filter(None, cells))) for name, cells in table.items()]
        except InputError:
            table = read_cells(path, (), Form(encoding=encoding)).table
            return [("", list(filter(None, [str(n), *cells]))) for n, cells in table.items()]
    # A table's reader would take a short first or last line for a title or a note.
    try:
        rows, separator = read_text(path.read_bytes(), encoding)
        lines = [[" ".join(row)] if separator == " " else row for _, row in rows]
    except ValueError as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    columns = zip_longest(*lines, fillvalue="")
    return [("", list(filter(None, map(str.strip, cells)))) for cells in columns]
