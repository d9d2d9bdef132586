"""The data sets of the fairness search, read as tables with protected attributes."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oneout.data.dataset import Dataset
from oneout.data.downloads import reading
from oneout.data.published import ADULT_MARGINALISED, LAYOUTS, adult_groups, read_published
from oneout.data.source import Source
from oneout.data.splits import Split
from oneout.data.tables.cells import Cells, cells_of_frame, cells_of_rows
from oneout.data.tables.files import read_cells
from oneout.data.tables.form import Form
from oneout.data.tables.kinds import Column
from oneout.data.tables.loading import Table, table_of
from oneout.data.tables.roles import Columns, Roles
from oneout.data.tables.splitting import TEST, arranged_by
from oneout.data.text import read_text
from oneout.errors import InputError

COMPAS_FEATURES = (
    "age",
    "juv_fel_count",
    "juv_misd_count",
    "juv_other_count",
    "priors_count",
    "c_charge_degree",
)
COMPAS_RACES = {"African-American": "Black", "Caucasian": "White", "Hispanic": "Hispanic"}
BANK_FILE = "bank-additional/bank-additional-full.csv"
HEALTH_AGES = {f"age_{tens}5": f"{tens * 10}–{tens * 10 + 9}" for tens in range(8)} | {
    "age_85": "80+"
}
HEALTH_SEXES = {"sexMALE": "male", "sexFEMALE": "female"}
HEALTH_LEFT_OUT = ("CharlsonIndexI_", "YEAR_t", "trainset", "age_", "sex")


def read_fairness_table(source: Source) -> Table:
    if source.name not in READERS:
        raise InputError(
            f"A search takes a file, or the dataset {', '.join(READERS)}; got {source.name}."
        )
    with reading(source.downloads[0]) as path:
        table = _with(READERS[source.name](path), encoded_once=True)
    return _seeing_groups(table) if source.groups_are_features else table


def load_fairness_table(source: Source) -> tuple[Dataset, Split]:
    """Split one for a sweep. The split lists people, each with all their rows."""
    data = read_fairness_table(source).data
    split, ids = source.split(list(dict.fromkeys(data.ids))), pd.Index(data.ids)
    data = data.only(np.flatnonzero(ids.isin(split.train + split.test)))
    data = arranged_by(data, TEST * pd.Index(data.ids).isin(split.test), split.seed)
    loo_indices = pd.Index(split.train).get_indexer(pd.Index(data.ids[: data.train_rows]))
    return replace(data, loo_indices=loo_indices.astype(np.int64)), split


def _compas(path: Path) -> Table:
    roles = Roles("two_year_recid", "id", ("race", "sex"), COMPAS_FEATURES)
    cells = read_cells(path, roles.named, Form())
    cells.table["race"] = (
        cells.table[cells.find("race", "a group")].map(COMPAS_RACES).fillna("other")
    )
    table = _checked(table_of("compas", cells, roles, "0", Form()), [3_963, 3_251])
    return _with(table, noun="defendants", marginalised={"race": "Black", "sex": "Female"})


def _bank(path: Path) -> Table:
    with zipfile.ZipFile(path) as archive:
        if BANK_FILE not in archive.namelist():
            raise ValueError(f"it holds no {BANK_FILE}")
        rows, separator = read_text(archive.read(BANK_FILE))
    cells = cells_of_rows(str(path), rows, ["y"], separator)
    age, marital = (cells.table[cells.find(name, "a group")] for name in ("age", "marital"))
    cells.table["age"] = np.where(
        age.astype(float).between(25, 60), "25 to 60", "under 25 or over 60"
    )
    cells.table["marital"] = np.where(marital == "married", "married", "not married")
    roles = Roles("y", groups=("age", "marital"), drop=("duration",))
    return _with(
        _checked(table_of("bank", cells, roles, "yes", Form(decimal="point")), [36_548, 4_640]),
        noun="clients",
    )


def _adult(path: Path) -> Table:
    layout = LAYOUTS["adult"]
    frame, labels = read_published(path, layout)
    frame = frame.assign(
        **adult_groups(frame), income=np.array(layout.classes)[labels], id=frame.index
    )
    roles = Roles("income", "id", tuple(ADULT_MARGINALISED), drop=("native_country",))
    table = table_of("adult", cells_of_frame(str(path), frame), roles, ">50K", Form())
    return _with(table, marginalised=ADULT_MARGINALISED, has_ids=False)


def _health(path: Path) -> Table:
    cells = read_cells(path, ["MemberID_t", "Charlson>0"], Form())
    left_out = tuple(name for name in cells.table if str(name).startswith(HEALTH_LEFT_OUT))
    groups = {"sex": _marked(cells, HEALTH_SEXES), "age": _marked(cells, HEALTH_AGES)}
    roles = Roles("Charlson>0", "MemberID_t", tuple(groups), drop=tuple(map(str, left_out)))
    table = table_of(
        "health", replace(cells, table=cells.table.assign(**groups)), roles, None, Form()
    )
    return _with(table, favourable=0)


def _marked(cells: Cells, words: dict[str, str]) -> "pd.Series[str]":
    """Undo a one-hot encoding. A row with no mark is empty."""
    marks = [
        cells.table[cells.find(name, "a group")].str.fullmatch(r"(?i:1(\.0*)?|true)")
        for name in words
    ]
    return pd.Series(np.select(marks, list(words.values()), ""), cells.table.index, str)


def _seeing_groups(table: Table) -> Table:
    groups, before = table.data.groups, table.columns
    added = [Column(name, "category", tuple(sorted(set(each)))) for name, each in groups.items()]
    left_out = {name: why for name, why in before.left_out.items() if name not in groups}
    table = replace(table, columns=Columns([*before.features, *added], left_out))
    return _with(table, features=table.data.features.assign(**groups))


def _checked(table: Table, sizes: list[int]) -> Table:
    if (found := np.bincount(table.data.labels).tolist()) != sizes:
        raise ValueError(f"its classes have {found} rows, where {sizes} belong")
    return table


def _with(table: Table, **changes: Any) -> Table:
    return replace(table, data=replace(table.data, **changes))


READERS: dict[str, Callable[[Path], Table]] = {
    "adult": _adult,
    "bank": _bank,
    "compas": _compas,
    "health": _health,
}
