"""Loading the rows that a spec names, with what an audit says and stores about them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oneout.data.catalogue import load_source
from oneout.data.changes import with_added, with_listed
from oneout.data.dataset import Dataset
from oneout.data.fairness_tables import read_fairness_table
from oneout.data.images.folders import load_folder
from oneout.data.repeats import check_copies
from oneout.data.tables.hinges import misreading
from oneout.data.tables.id_lists import read_ids
from oneout.data.tables.loading import Table, read_added, read_table
from oneout.data.tables.splitting import split_for_audit, split_for_search
from oneout.data.tables.time_notes import time_notes
from oneout.data.tables.times import Times
from oneout.errors import InputError
from oneout.formatting import amount
from oneout.grouping import required_grouping
from oneout.perturbations.add import Add
from oneout.perturbations.remove import Remove
from oneout.perturbations.remove_by import RemoveBy
from oneout.reports.columns import column_lines, leak_sentence
from oneout.serving.described import Inputs, built_in_inputs, table_inputs
from oneout.spec.audit import AuditSpec
from oneout.spec.data import DataSet, UserFile
from oneout.summary import About, Columns, Settings

LISTED_GROUPS = 12


@dataclass(frozen=True)
class AuditData:
    """The rows of an audit, and their description.

    `inputs` tells the saved models how to read new people. `lines` are said before training, and
    `settings` and `about` go into the summary. `leaks` are columns that give away the target.
    `targets` has a Python call's label for each class, and a `misreading` rules out a proof. The
    first `dev_rows` of those held out are a search's.
    """

    rows: Dataset
    inputs: Callable[[], Inputs] | None = None
    lines: Sequence[str] = ()
    settings: Settings = field(default_factory=Settings)
    about: About = field(default_factory=About)
    leaks: Sequence[str] = ()
    targets: tuple[object, ...] | None = None
    is_users_table: bool = False
    misreading: str | None = None
    dev_rows: int = 0

    def check(self, spec: AuditSpec, claims_proof: bool) -> None:
        """Refuse a user's rows if their audit would miss flips, or they do not suit its rule."""
        spec.decision_rule(self.rows)
        if (weights := self.rows.weights) is not None:
            train = slice(self.rows.train_rows)
            if len(np.unique(self.rows.labels[train][weights[train] > 0])) < 2:
                raise InputError("The weights leave fewer than two classes or amounts to train on.")
        if (self.is_users_table or self.targets is not None) and not spec.dataset.natural_repeats:
            check_copies(self.rows)
        if claims_proof and self.misreading:
            raise InputError(self.misreading)

    def without_dev_rows(self) -> "AuditData":
        if not self.dev_rows:
            return self
        rows = self.rows
        dev = np.arange(rows.train_rows, rows.train_rows + self.dev_rows)
        sizes = required_grouping(rows.people, "A search").sizes(dev)
        audited = rows.only(np.delete(np.arange(len(rows.labels)), dev))
        return replace(self, rows=replace(audited, dev_sizes=sizes), dev_rows=0)


def load_data(spec: AuditSpec) -> AuditData:
    source, folder = spec.dataset, spec.base_folder
    if isinstance(source, UserFile):
        return _user_file(spec, source, folder)
    if not isinstance(source, DataSet):
        raise InputError("This audit was made of arrays in Python, which its folder does not hold.")
    if source.dev_share is None:
        return _data_set(source, folder)
    table = read_fairness_table(source.source(folder))
    data = with_dev_rows(spec, table.data)
    return _table(table, replace(data, settings=data.settings | _group_features(source)))


def with_dev_rows(spec: AuditSpec, rows: Dataset, times: Times | None = None) -> AuditData:
    """Split a table for a search for fairness."""
    if not rows.groups:
        raise InputError("A search needs --group, a column with the groups to treat alike.")
    source = spec.dataset
    assert source.dev_share is not None and source.test_share is not None
    rows, dev_rows = split_for_search(
        rows, source.dev_share, source.test_share, source.split_seed, times
    )
    favourable = rows.classes[required_grouping(rows.people, "A search").favourable]
    shares = {"dev_share": source.dev_share, "test_share": source.test_share}
    return AuditData(rows, settings={"favourable": favourable, **shares}, dev_rows=dev_rows)


def _data_set(source: DataSet, folder: Path) -> AuditData:
    rows, split = load_source(source.source(folder))
    keys = ("loader", "test_rows", "scaling", "drop_first_level", "pairs")
    settings = {
        "scale": source.scale,
        "dataset.train_rows": len(split.train) if source.pairs is None else rows.train_rows,
        "dataset.split_seed": split.seed,
        **{f"dataset.{key}": getattr(source, key) for key in keys},
        **_group_features(source),
    }
    if rows.image_shape is not None:
        return replace(_images(rows), settings=settings)
    return AuditData(
        rows, partial(built_in_inputs, rows), [_sizes(rows, "rows", "the class")], settings
    )


def _group_features(source: DataSet) -> Settings:
    return {"dataset.groups_are_features": source.groups_are_features or None}


def _user_file(spec: AuditSpec, source: UserFile, folder: Path) -> AuditData:
    path = folder / source.file
    if source.dev_share is not None:
        table = _user_table(spec, source, folder)
        return _table(table, with_dev_rows(spec, table.data, table.times))
    assert source.test_share is not None
    split = (source.test_share, source.split_seed)
    if path.is_dir():
        if any(
            (
                source.target,
                source.id,
                source.weight,
                spec.is_amount,
                source.time,
                *source.columns.values(),
                *vars(source.form).values(),
            )
        ):
            raise InputError(
                f"{path} is a folder of images, whose sub-folders are the classes. "
                "It takes no flag about columns or cells."
            )
        test = None if source.test is None else folder / source.test
        data = _images(load_folder(path, test, source.favourable, source.image_size, *split))
        data = replace(data, rows=_with_files(spec, source, data.rows, None))
    elif not path.exists():
        raise InputError(f"There is no file {path}, and no such folder.")
    elif source.image_size is not None:
        raise InputError("The key dataset.image_size applies only to a folder of images.")
    else:
        table = _user_table(spec, source, folder)
        rows = split_for_audit(table.data, *split, table.times)
        data = _table(table, AuditData(_with_files(spec, source, rows, table)))
    rows = data.rows
    settings = {
        "favourable": None if rows.favourable is None else rows.classes[rows.favourable],
        "test": source.test and Path(source.test).name,
        "dataset.test_share": None if source.test else source.test_share,
    }
    return replace(data, settings=data.settings | settings)


def _with_files(spec: AuditSpec, source: UserFile, rows: Dataset, table: Table | None) -> Dataset:
    """Read the file that the perturbation names."""
    change = spec.perturbation
    if isinstance(change, Remove) and change.file:
        ids = read_ids(spec.base_folder / change.file, source.id, rows.ids, source.form)
        return with_listed(rows, ids, change.file)
    if isinstance(change, Add) and change.file and table is not None:
        added, notes = read_added(table, spec.base_folder / change.file)
        table.notes.extend(notes)
        return with_added(rows, added, change.file, rows.has_ids)
    return rows


def _user_table(spec: AuditSpec, source: UserFile, folder: Path) -> Table:
    assert source.test_share is not None
    change = spec.perturbation
    cohort = change.column if type(change) is RemoveBy else None
    table = read_table(source.table(folder, spec.is_amount, cohort))
    return replace(table, notes=[*table.notes, *time_notes(table, source.test_share)])


def _table(table: Table, split: AuditData) -> AuditData:
    """Add the description of the table that these rows were split from."""
    # A sweep has no use for scikit-learn, which is slow to import.
    from oneout.data.tables.leaks import leaking_columns

    roles, rows = table.roles, split.rows
    columns: Columns = {
        "target": roles.target,
        "features": {column.name: column.kind for column in table.columns.features},
        "left_out": table.columns.left_out,
        "giveaways": (leaks := leaking_columns(rows, roles.keep)),
        "notes": table.notes,
    }
    if roles.keep:
        columns["kept"] = list(roles.keep)
    lines = [_sizes(rows, "rows", roles.target), *column_lines(columns)]
    lines += [_groups(name, values) for name, values in rows.groups.items()]
    lines += [leak_sentence(columns)] if leaks else []
    named = {
        "target": roles.target,
        "id": roles.id,
        "weight": roles.weight,
        "time": roles.time,
        "groups": list(roles.groups) or None,
    }
    return replace(
        split,
        inputs=partial(table_inputs, rows, roles.id, table.columns.features, table.precedent),
        lines=lines,
        settings=named | split.settings,
        about={"columns": columns},
        leaks=list(leaks),
        is_users_table=table.source is not None,
        misreading=misreading(table, rows),
    )


def _images(rows: Dataset) -> AuditData:
    channels, side, _ = rows.shape
    form = f"Each is taken as {side} × {side} pixels, in {'grey' if channels == 1 else 'colour'}."
    lines = [_sizes(rows, "images", "the class"), form]
    if copies := len(rows.ids) - len(set(rows.ids)):
        lines.append(f"Copies of another image: {copies:,}. Each shares its id, side and removal.")
    return AuditData(rows, lambda: {"kind": "images"}, lines, {"dataset.image_size": side})


def _sizes(rows: Dataset, noun: str, target: str) -> str:
    sizes = [f"{name} ({np.sum(rows.labels == k):,})" for k, name in enumerate(rows.classes)]
    if rows.is_amount:
        sizes = [f"an amount from {amount(rows.labels.min())} to {amount(rows.labels.max())}"]
    return (
        f"{rows.train_rows:,} {noun} to train on and {len(rows.labels) - rows.train_rows:,} "
        f"held out; {target} is {' or '.join(sizes)}."
    )


def _groups(name: str, values: NDArray[np.object_]) -> str:
    """Two spellings of one group, such as F and Female, show here before anything trains."""
    sizes = Counter(values.tolist())
    listed = [f"{group} ({size:,})" for group, size in sizes.most_common(LISTED_GROUPS)]
    return f"Groups by {name}: {', '.join(listed)}{', …' * (len(sizes) > LISTED_GROUPS)}"
