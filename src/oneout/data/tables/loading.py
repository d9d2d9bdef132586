"""From a user's files to a data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.people import MISSING_GROUP, class_named, noun_for, numbers_as_classes
from oneout.data.tables import advice, limits
from oneout.data.tables.cells import Cells
from oneout.data.tables.census import Census
from oneout.data.tables.features import read_features
from oneout.data.tables.files import read_cells
from oneout.data.tables.form import Form, Precedent
from oneout.data.tables.gaps import with_gaps
from oneout.data.tables.kinds import FEW_LEVELS, Column, are_coded_ids
from oneout.data.tables.roles import Columns, Roles, choose_columns
from oneout.data.tables.times import Times, read_times
from oneout.data.tables.words import (
    BLANKS,
    NUMBER_BLANKS,
    WORD_BLANKS,
    as_category,
    in_order,
    is_blank,
    unify,
)
from oneout.errors import InputError


@dataclass(frozen=True)
class TableSource:
    """A user's file, and how to read it. A `test` file holds the test rows."""

    path: Path
    roles: Roles
    favourable: str | None
    test: Path | None
    form: Form

    def cells_of(self, path: Path) -> Cells:
        return with_gaps(read_cells(path, self.roles.named, self.form), self.form, self.roles.id)


@dataclass(frozen=True)
class Table:
    """A data set whose features are a frame of raw values, and what was done to make it.

    When first read, its rows are in the file's order, and all are training rows except those from a
    test file. A user's table has its `source`, and the `cells` of that and of any test file.
    """

    data: Dataset
    roles: Roles
    columns: Columns
    precedent: Precedent
    notes: list[str]
    source: TableSource | None = None
    cells: tuple[Cells, Cells | None] | None = None
    times: Times | None = None


def read_table(source: TableSource) -> Table:
    cells = source.cells_of(source.path)
    test = None if source.test is None else source.cells_of(source.test)
    return replace(table_from(source, cells, test), source=source, cells=(cells, test))


def table_from(source: TableSource, cells: Cells, test: Cells | None) -> Table:
    name = Path(source.path.name.removesuffix(".gz")).stem
    return table_of(name, cells, source.roles, source.favourable, source.form, test)


def with_target(cells: Cells, roles: Roles) -> tuple[Cells, NDArray[np.object_]]:
    """Return the rows that have a target, and their ids."""
    file = _labelled(_numbered(cells, ""), roles)
    return file.cells, _ids([file], roles)


def table_of(
    name: str,
    cells: Cells,
    roles: Roles,
    favourable: str | None,
    form: Form,
    test: Cells | None = None,
) -> Table:
    roles = roles.found_in(cells)
    files = [_labelled(_numbered(cells, ""), roles)]
    columns = choose_columns(files[0].cells, roles)
    advise = partial(advice.for_audit, files[0].cells, roles, columns)
    read = read_columns(columns, roles)
    frame, precedent = read_features(files[0].cells, read, form, None, advise)
    if cells.by_place:
        width, ends_in_target = len(cells.table.columns), cells.table.columns[-1] == roles.target
        precedent = replace(precedent, widths=(width, width - 1) if ends_in_target else (width,))
    frames = [frame]
    if test is not None:
        files.append(_labelled(_numbered(test, "test-"), roles))
        frames.append(read_features(files[1].cells, read, form, precedent, advise)[0])
    features, ids = pd.concat(frames, ignore_index=True), _ids(files, roles)
    notes = [note for file in files for note in file.cells.notes]
    if roles.is_amount:
        classes: tuple[str, ...] = ()
        labels = _amounts(features.pop(roles.target))
    else:
        words = unify(_joined(files, roles.target, "--target"), WORD_BLANKS)
        classes = _classes(files[0].cells, roles.target, words)
        labels = np.array(words.map(classes.index), np.int64)
        notes += filter(None, [numbers_as_classes(roles.target, classes, "--amount")])
    if shared := sorted(set(ids[: len(frame)]) & set(ids[len(frame) :])):
        raise InputError(
            f"The id {shared[0]!r} is in both {cells.source} and {files[1].cells.source}. "
            "A person's rows belong on one side."
        )
    data = Dataset(
        name=name,
        features=features,
        labels=labels,
        ids=tuple(ids),
        classes=classes,
        train_rows=len(frame),
        noun=noun_for(ids),
        groups={column: _group(files, column) for column in roles.groups},
        favourable=class_named(favourable, classes),
        has_ids=roles.id is not None,
        cohorts=None if roles.cohort is None else _cohorts(files, roles.cohort, len(ids)),
        weights=None
        if roles.weight is None
        else _weights(files[0].cells, roles.weight, form, len(ids)),
    )
    notes += _repeated_ids(files[0].cells, columns, roles)
    times = None if roles.time is None else read_times(files[0].cells, roles.time, form, precedent)
    return Table(data, roles, columns, precedent, notes, times=times)


def read_added(table: Table, path: Path) -> tuple[Dataset, list[str]]:
    """Read further training rows as the table's own were read, and return any notes on them."""
    assert table.source is not None and table.cells is not None
    roles, form, data, main = table.roles, table.source.form, table.data, table.cells[0]
    cells = (file := _labelled(_numbered(table.source.cells_of(path), "added-"), roles)).cells
    if odd := [name for name in cells.table.columns if not main.has(name)]:
        raise InputError(f"{cells.source} has the column {odd[0]!r}, and {main.source} does not.")
    frame = read_features(cells, read_columns(table.columns, roles), form, table.precedent)[0]
    if roles.is_amount:
        labels = frame.pop(roles.target).to_numpy(np.float64)
    else:
        column = cells.find(roles.target, "--target")
        words = unify(cells.table[column], WORD_BLANKS, data.classes)
        if (is_new := ~words.isin(data.classes)).any():
            raise cells.fault(column, is_new, f"is no class of {main.source}.")
        labels = np.array(words.map(data.classes.index), np.int64)
    weights = None if roles.weight is None else _weights(cells, roles.weight, form, len(frame))
    ids = tuple(_ids([file], roles))
    return Dataset(
        "added", frame, labels, ids, data.classes, len(frame), weights=weights
    ), cells.notes


def read_columns(columns: Columns, roles: Roles) -> list[Column]:
    """Return the columns whose cells are parsed: the features, and any amount."""
    return [*columns.features, *[Column(roles.target, "number")] * roles.is_amount]


@dataclass(frozen=True)
class _File:
    cells: Cells
    numbers: NDArray[np.object_]
    """Each row's number below the header, which is its id if the table has none."""


def _numbered(cells: Cells, prefix: str) -> _File:
    return _File(cells, np.array([f"{prefix}{n + 1}" for n in range(len(cells.table))], object))


def _labelled(file: _File, roles: Roles) -> _File:
    """Leave out the rows with no target, and say so."""
    cells = file.cells
    blanks = NUMBER_BLANKS if roles.is_amount else WORD_BLANKS
    blank = is_blank(cells.table[cells.find(roles.target, "--target")], blanks)
    if blank.all():
        raise InputError(f"The target {roles.target} is empty in every row of {cells.source}.")
    if not blank.any():
        return file
    note = (
        f"Rows left out of {Path(cells.source).name} because they have no {roles.target}: "
        f"{blank.sum():,}, of which the first is row {blank.idxmax()}."
    )
    kept = replace(cells, table=cells.table[~blank], notes=[*cells.notes, note])
    return _File(kept, file.numbers[~blank.to_numpy()])


def _joined(files: Sequence[_File], name: str, flag: str) -> "pd.Series[str]":
    return pd.concat([f.cells.table[f.cells.find(name, flag)] for f in files], ignore_index=True)


def _amounts(column: "pd.Series[float]") -> NDArray[Any]:
    if column.nunique() < 2:
        raise InputError(f"The target {column.name} is {column.iloc[0]:g} in every row.")
    return column.to_numpy(np.float64)


def _classes(cells: Cells, target: str, words: "pd.Series[str]") -> tuple[str, ...]:
    classes = in_order(words)
    if len(classes) < 2:
        raise InputError(f"The target {target} has one class, {classes[0]!r}, and needs two.")
    if len(classes) > min(limits.CLASSES, max(len(words) // 2, 2)):
        raise InputError(
            f"The target {target} has {len(classes):,} different values in {len(words):,} rows, "
            f"and a decision has at most {limits.CLASSES} classes. For a quantity, pass --amount."
        )
    if unseen := sorted(set(classes) - set(words[: len(cells.table)])):
        raise InputError(f"The test file has the class {unseen[0]!r}, and {cells.source} does not.")
    return classes


def _ids(files: Sequence[_File], roles: Roles) -> NDArray[np.object_]:
    if roles.id is None:
        return np.concatenate([file.numbers for file in files])
    for cells in (file.cells for file in files):
        column = cells.find(roles.id, "--id")
        if (blank := is_blank(cells.table[column], BLANKS - {"nan", "null"})).any():
            raise cells.fault(column, blank, "is no id. With --id, every row needs one.")
    return _joined(files, roles.id, "--id").to_numpy(object)


def _weights(cells: Cells, name: str, form: Form, rows: int) -> NDArray[np.float64]:
    """A test file needs none."""
    weights = read_features(cells, [Column(name, "number")], form)[0][name].set_axis(
        cells.table.index
    )
    if (is_bad := ~weights.between(0, np.inf, inclusive="left")).any():
        raise cells.fault(
            name, is_bad, "is no weight. With --weight, each row needs one of 0 or more."
        )
    return np.pad(weights.to_numpy(float), (0, rows - len(weights)), constant_values=1)


def _repeated_ids(cells: Cells, columns: Columns, roles: Roles) -> list[str]:
    """Name the columns that look like the ids of people who have several rows."""
    if roles.id or roles.features:
        return []
    used = (column.name for column in columns.features if not roles.insists_on(column.name))
    coded = [name for name in used if are_coded_ids(name, cells.table[name], Census())[0]]
    left_out = [
        name for name in columns.left_out if name not in (*roles.drop, *roles.groups, roles.time)
    ]
    suspects = (cells.table[name] for name in left_out + coded)
    return [
        f"Each row counts as a person. If {column.name} names people, some have several rows: "
        f"pass it as --id."
        for column in suspects
        if FEW_LEVELS < column.nunique() < len(column) and column.str.fullmatch(r"\S*\d\S*").all()
    ]


def _cohorts(files: Sequence[_File], name: str, rows: int) -> NDArray[np.object_]:
    """A test file needs none."""
    having = [file for file in files if file.cells.has(name)]
    words = as_category(_joined(having, name, "--remove-by")).fillna(MISSING_GROUP).to_numpy(object)
    return np.concatenate([words, np.full(rows - len(words), None)])


def _group(files: Sequence[_File], name: str) -> NDArray[np.object_]:
    words = as_category(_joined(files, name, "--group")).fillna(MISSING_GROUP)
    limits.check(f"The --group column {name}", words.nunique(), limits.GROUPS, "groups")
    return words.to_numpy(object)
