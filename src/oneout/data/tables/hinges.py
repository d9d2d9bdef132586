"""Finding a person whose rows alone decide how a column is read, or whether it is used.

A table is read once, before any removal. Without such a person it would be parsed differently, so
auditing their removal would not match auditing the file without them.
"""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from oneout.data.dataset import Dataset
from oneout.data.tables.advice import can_be_category
from oneout.data.tables.cells import Cells
from oneout.data.tables.census import Census
from oneout.data.tables.features import evidence
from oneout.data.tables.form import Form, Precedent
from oneout.data.tables.kinds import Column, kinds_of, reasons_to_leave_out
from oneout.data.tables.loading import Table, read_columns, table_from, with_target
from oneout.data.tables.roles import Roles
from oneout.errors import InputError

MOST_LISTED = 20


@dataclass(frozen=True)
class Hinge:
    """A parsing choice (`matter`) for a `column` that one `person` decides. `flag` settles it."""

    column: str
    person: int
    matter: str
    flag: str


def misreading(table: Table, data: Dataset) -> str | None:
    """Say so if one training person or cohort in `data` decides how a user's table is read."""
    if table.cells is None:
        return None
    cells, ids = with_target(table.cells[0], roles := table.roles)
    trained = pd.Index(pd.unique(np.array(data.ids[: data.train_rows], object)))
    owners, who = trained.get_indexer(pd.Index(ids)), "one person alone"
    if data.cohorts is not None:
        own = table.data.cohorts
        cohorts = (
            pd.Index(ids).map(dict(zip(data.ids, data.cohorts, strict=True)))
            if own is None
            else own[: len(ids)]
        )
        owners, who = (
            pd.factorize(np.where(owners < 0, np.array(None), cohorts))[0],
            "the removal with the person",
        )
    census = Census(owners, int(owners.max()) + 1)
    hinges = list(_of_kinds(cells, roles, census)) or list(_of_cells(table, cells, census))
    if not hinges:
        return None
    found = [
        f"row {cells.table.index[int(np.argmax(owners == each.person))]} decides {each.matter}"
        for each in hinges[:MOST_LISTED]
    ]
    flags = " ".join(dict.fromkeys(each.flag for each in hinges))
    return (
        f"In {cells.source}, {who} at {'; '.join(found)}. An exact or certified audit "
        f"cannot leave that to one person. Settle it with {flags}, or correct the cell."
    )


def _of_kinds(cells: Cells, roles: Roles, census: Census) -> Iterator[Hinge]:
    for name in cells.table.columns.drop([roles.target, *roles.categories], errors="ignore"):
        if roles.excludes(name) is not None:
            continue
        column, quoted = cells.table[name], shlex.quote(name)
        kinds, is_used = kinds_of(column, census, name), np.ones(1 + census.people, bool)
        if not roles.insists_on(name):
            is_used = ~np.any([*reasons_to_leave_out(name, column, kinds, census).values()], axis=0)
        if (is_used != is_used[0]).any():
            flag = "--drop" if not is_used[0] or (kinds != kinds[0]).any() else "--keep"
            person = int(np.argmax(is_used != is_used[0])) - 1
            yield Hinge(name, person, f"whether {name} is used", f"{flag} {quoted}")
        elif is_used[0] and (kinds != kinds[0]).any():
            other = int(np.argmax(kinds != kinds[0]))
            matter = f"whether {name} is a {kinds[0]} or a {kinds[other]}"
            flag = f"--category {quoted}" if can_be_category(column) else _without(name, roles)
            yield Hinge(name, other - 1, matter, flag)


def _of_cells(whole: Table, cells: Cells, census: Census) -> Iterator[Hinge]:
    """Read the table again without each person who has all the evidence for some reading."""
    assert whole.source is not None and whole.cells is not None
    source, test = whole.source, whole.cells[1]
    for column in read_columns(whole.columns, whole.roles):
        marks = evidence(cells.table[column.name], column.kind)
        counts = [census.count(each) for each in marks]
        for person in {int(n) - 1 for c in counts if c[0] for n in np.flatnonzero(c == 0)}:
            is_removed = np.asarray(census.owners == person)
            expected = whole.data.features.drop(np.flatnonzero(is_removed)).reset_index(drop=True)
            try:
                rest = table_from(source, replace(cells, table=cells.table[~is_removed]), test)
                is_same = _read_alike(rest.data.features, expected)
                if whole.roles.is_amount:
                    amounts = np.delete(whole.data.labels, np.flatnonzero(is_removed))
                    is_same &= np.array_equal(rest.data.labels, amounts)
            except InputError:
                is_same = False
            if not is_same:
                flag = _flag(column, source.form, whole.precedent) or _without(
                    column.name, whole.roles
                )
                yield Hinge(column.name, person, f"how the cells of {column.name} are read", flag)


def _read_alike(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    values = [each.select_dtypes(["number", "datetime"]) for each in (first, second)]
    return first.isna().equals(second.isna()) and values[0].equals(values[1])


def _flag(column: Column, form: Form, read: Precedent) -> str | None:
    if column.kind == "number" and form.decimal is None:
        return f"--decimal {read.decimal or 'point'}"
    if column.kind == "date" and form.dates is None and read.dates is not None:
        return f"--dates {read.dates}"
    return None


def _without(name: str, roles: Roles) -> str:
    """--drop contradicts a --feature or a --keep."""
    other = "--feature" if name in roles.features else "--keep" if name in roles.keep else None
    quoted = shlex.quote(name)
    return f"--drop {quoted}" + (f" (in the place of {other} {quoted})" if other else "")
