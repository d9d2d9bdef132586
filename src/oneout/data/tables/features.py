"""From text cells to a frame of numbers, dates and categories."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oneout.data.tables import dates, numbers
from oneout.data.tables.advice import Misfits
from oneout.data.tables.cells import Cells
from oneout.data.tables.form import Form, Precedent
from oneout.data.tables.kinds import Column
from oneout.data.tables.words import NUMBER_BLANKS, as_category, is_blank, is_no_code
from oneout.errors import InputError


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


def read_features(
    cells: Cells,
    columns: Sequence[Column],
    form: Form,
    precedent: Precedent | None = None,
    advice: Callable[[Misfits], str] = lambda misfits: "",
) -> tuple[pd.DataFrame, Precedent]:
    """Return the columns as floats, datetimes and strings, with NaN where a value is missing.

    `advice` ends the error about cells that do not fit their column.
    """
    precedent, width = precedent or Precedent(), len(cells.table.columns)
    if cells.by_place and precedent.widths and width not in precedent.widths:
        raise InputError(
            f"{cells.source} has {width} columns, and the audited file {precedent.widths[0]}. With "
            "no header, each column must be in its place. One that is no feature may be empty."
        )
    names = {column.name: cells.find(column.name, "a feature") for column in columns}
    # A file with another separator was saved in another way, and may have another decimal mark.
    earlier_decimal = precedent.decimal if precedent.separator == cells.separator else None
    hints = {"number": (form.decimal, earlier_decimal), "date": (form.dates, precedent.dates)}
    possible = _readings(cells, {names[column.name]: column.kind for column in columns}, advice)
    values: dict[str, pd.Series[Any]] = {}
    usual = {}
    for kind, (given, earlier) in hints.items():
        grammar = _GRAMMARS[kind]
        wanted = [names[column.name] for column in columns if column.kind == kind]
        usual[kind] = given or _settled(possible[name] for name in wanted) or earlier
        values |= {n: _read(cells, n, grammar, possible[n], usual[kind]) for n in wanted}
    for column in (column for column in columns if column.kind == "category"):
        name = names[column.name]
        values[name] = as_category(cells.table[name], column.levels)
    frame = pd.DataFrame({name: values[found] for name, found in names.items()}, copy=False)
    precedent = Precedent(cells.separator, usual["number"], usual["date"], form.missing)
    return frame.reset_index(drop=True), precedent


def evidence(cells: "pd.Series[str]", kind: str) -> list["pd.Series[bool]"]:
    """Mark each set of cells that favours one way of parsing a column over another."""
    if kind == "category":
        return [is_no_code(cells)] if is_blank(cells, ["na"]).any() else []
    filled = ~is_blank(cells, NUMBER_BLANKS)
    misfits = [filled & ~fit for fit in _GRAMMARS[kind].fits(cells).values()]
    return [*misfits, cells.str.contains(",", regex=False)]


def _settled(possible: Iterable[list[str]]) -> str | None:
    """Columns that allow only one reading settle it for the others, if they agree."""
    only = {readings[0] for readings in possible if len(readings) == 1}
    return only.pop() if len(only) == 1 else None


def _read(
    cells: Cells, name: str, grammar: _Grammar, readings: list[str], usual: str | None
) -> "pd.Series[Any]":
    chosen = [r for r in readings if r == (usual or _presumed(cells, name))] or readings
    first, *others = (grammar.parse(_filled(cells, name), reading) for reading in chosen)
    if others and not first.equals(others[0]):
        problem = f"can be read in two ways. Say which with {grammar.advice}."
        raise cells.fault(name, first != others[0], problem)
    if (impossible := first.isna() | first.isin([np.inf, -np.inf])).any():
        raise cells.fault(name, impossible, f"is not a possible {grammar.noun}.")
    return first.reindex(cells.table.index)


def _filled(cells: Cells, name: str) -> "pd.Series[str]":
    column = cells.table[name]
    return column[~is_blank(column, NUMBER_BLANKS)]


def _readings(
    cells: Cells, kinds: dict[str, str], advice: Callable[[Misfits], str]
) -> dict[str, list[str]]:
    """Return the readings that fit all cells of each column of numbers or dates."""
    readings, misfits = {}, {}
    for name in (name for name in kinds if kinds[name] in _GRAMMARS):
        fitting = _GRAMMARS[kinds[name]].fits(filled := _filled(cells, name))
        readings[name] = [reading for reading, fit in fitting.items() if fit.all()]
        if not readings[name]:
            misfits[name] = filled[~max(fitting.values(), key=lambda fit: fit.sum())]
    if not misfits:
        return readings
    first, *others = misfits
    too = f", and there are odd cells in {', '.join(others)} too" if others else ""
    problem = f"is not a {kinds[first]} like the rest of its column{too}. Correct or empty it."
    raise cells.fault(first, misfits[first] != "", problem + advice(misfits))


def _presumed(cells: Cells, name: str) -> str | None:
    """Where commas separate the cells, or none appears, a point is a decimal point."""
    if cells.separator == ";":
        return None
    has_comma = cells.table[name].str.contains(",", regex=False).any()
    return "point" if cells.separator == "," or not has_comma else None
