"""The words and codes that --missing reads as gaps."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from oneout.data.tables import numbers
from oneout.data.tables.cells import Cells
from oneout.data.tables.form import Form
from oneout.data.tables.strings import TEXT
from oneout.data.tables.words import GAP, word_key


def with_gaps(cells: Cells, form: Form, id_column: str | None) -> Cells:
    """Put a gap in each cell that is one of the form's `missing` words. An id is never one."""
    if not form.missing:
        return cells
    ids = [cells.find(id_column, "--id")] if id_column and cells.has(id_column) else []
    table, counts = cells.table.copy(deep=False), []
    decimal = form.decimal or _mark(
        pd.Series(table.head(1000).to_numpy().ravel(), dtype=TEXT), None
    )
    for name in table.columns.drop(ids):
        spellings = _matching(table[name].drop_duplicates(), form.missing, decimal)
        if (is_gap := table[name].isin(spellings)).any():
            table[name] = table[name].mask(is_gap, GAP)
            counts.append(f"{name} ({is_gap.sum():,})")
    note = f"Gaps by --missing in {Path(cells.source).name}: {', '.join(counts) or 'none'}."
    return replace(cells, table=table, notes=[*cells.notes, note])


def _matching(cells: "pd.Series[str]", words: Sequence[str], decimal: str) -> list[str]:
    """Return the cells that are one of the words, or that have the value of one, as -9.000 has."""
    keys = [word_key(word) for word in words] + [f"{w[1:]}-" for w in words if w.startswith("-")]
    found = cells[cells.map(word_key).isin(keys)].tolist()
    if (codes := _values(pd.Series(words, dtype=TEXT), decimal)).size:
        values = _values(cells, decimal)
        found += cells[values.index[values.isin(codes)]].tolist()
    return found


def _values(cells: "pd.Series[str]", decimal: str) -> "pd.Series[float]":
    mark = _mark(cells, decimal)
    return numbers.parse(cells[numbers.fits(cells)[mark]], mark)


def _mark(cells: "pd.Series[str]", usual: str | None) -> str:
    """Return the decimal mark that most cells fit."""
    fitting = numbers.fits(cells)
    return max(fitting, key=lambda mark: (fitting[mark].sum(), mark == usual))
