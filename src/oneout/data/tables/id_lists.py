"""Reading a list of ids."""

from collections.abc import Collection
from pathlib import Path

from oneout.data.tables.files import read_cells
from oneout.data.tables.form import Form
from oneout.data.tables.spelling import spelling_key
from oneout.errors import InputError


def read_ids(path: Path, column: str | None, known: Collection[str], form: Form) -> list[str]:
    """Take the table's one column, with or without a title, or else the one that has the title."""
    titles = {spelling_key(each) for each in (column or "id", "id")}
    try:
        cells = read_cells(path, (), Form(encoding=form.encoding, no_header=True))
        columns = [(str(name), values.tolist()) for name, values in cells.table.items()]
    except InputError:
        cells = read_cells(path, (), Form(encoding=form.encoding))
        columns = [("", [str(name), *values]) for name, values in cells.table.items()]
    found = []
    for name, values in columns:
        words = list(filter(None, values))
        has_title = bool(words) and spelling_key(words[0]) in titles and words[0] not in known
        if has_title or spelling_key(name) in titles or len(columns) == 1:
            found.append(words[has_title:])
    if len(found) != 1:
        raise InputError(f"{path} must have one column of ids, or one titled {column or 'id'}.")
    return found[0]
