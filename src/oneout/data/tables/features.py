"""From text cells to a frame of numbers, dates and categories."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oneout.data.tables import dates, numbers
from oneout.data.tables.cells import Cells
from oneout.data.tables.form import Form
from oneout.data.tables.kinds import Column
from oneout.data.tables.words import NUMBER_BLANKS, WORD_BLANKS, is_blank, unify


@dataclass(frozen=True)
class _Grammar:
    noun: str
    fits: Callable[["pd.Series[str]"], dict[str, "pd.Series[bool]"]]
    parse: Callable[["pd.Series[str]", str], "pd.Series[Any]"]
    advice: str


_GRAMMARS = {
    "number": _Grammar("number", numbers.fits, numbers.parse, "--decimal point or --decimal comma"),
    "date": _Grammar("date", dates.fits, dates.parse, "--dates day-first or --dates month-first"),
}


def read_features(cells: Cells, columns: Sequence[Column], form: Form) -> pd.DataFrame:
    """Return the columns as floats, datetimes and strings, with NaN where a value is missing."""
    names = {column.name: cells.find(column.name, "a feature") for column in columns}
    values: dict[str, pd.Series[Any]] = {}
    for kind, given in (("number", form.decimal), ("date", form.dates)):
        wanted = [names[column.name] for column in columns if column.kind == kind]
        values |= _read_alike(cells, wanted, _GRAMMARS[kind], given)
    for column in (column for column in columns if column.kind == "category"):
        name = names[column.name]
        values[name] = unify(cells.table[name], WORD_BLANKS, column.levels)
    frame = pd.DataFrame({name: values[found] for name, found in names.items()}, copy=False)
    return frame.reset_index(drop=True)


def _read_alike(
    cells: Cells, names: Sequence[str], grammar: _Grammar, given: str | None
) -> dict[str, "pd.Series[Any]"]:
    """Read columns of one kind. Those that allow only one reading settle it for the others."""
    possible = {name: _readings(cells, name, grammar) for name in names}
    settled = {readings[0] for readings in possible.values() if len(readings) == 1}
    usual = given or (settled.pop() if len(settled) == 1 else None)
    read = {}
    for name, readings in possible.items():
        chosen = [r for r in readings if r == (usual or _presumed(cells, name))] or readings
        first, *others = (grammar.parse(_filled(cells, name), reading) for reading in chosen)
        if others and not first.equals(others[0]):
            problem = f"can be read in two ways. Say which with {grammar.advice}."
            raise cells.fault(name, first != others[0], problem)
        if (impossible := first.isna() | first.isin([np.inf, -np.inf])).any():
            raise cells.fault(name, impossible, f"is not a possible {grammar.noun}.")
        read[name] = first.reindex(cells.table.index)
    return read


def _filled(cells: Cells, name: str) -> "pd.Series[str]":
    column = cells.table[name]
    return column[~is_blank(column, NUMBER_BLANKS)]


def _readings(cells: Cells, name: str, grammar: _Grammar) -> list[str]:
    fitting = grammar.fits(_filled(cells, name))
    if readings := [reading for reading, fit in fitting.items() if fit.all()]:
        return readings
    raise cells.fault(
        name,
        ~max(fitting.values(), key=lambda fit: fit.sum()),
        f"is not a {grammar.noun} like the rest of its column. Correct it or leave it empty; or, "
        f"for an audit, pass --category or --drop with the column's name.",
    )


def _presumed(cells: Cells, name: str) -> str | None:
    """Where commas separate the cells, or none appears, a point is a decimal point."""
    if cells.separator == ";":
        return None
    has_comma = cells.table[name].str.contains(",", regex=False).any()
    return "point" if cells.separator == "," or not has_comma else None
