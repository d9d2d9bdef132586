"""The paper's three tables: the layout of each published file, and reading and checking one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.downloads import reading
from oneout.data.source import Source, arranged
from oneout.data.splits import Split
from oneout.data.text import read_text
from oneout.fingerprints import fingerprint


@dataclass(frozen=True)
class Layout:
    """How to read one published file.

    `kinds` has one letter for each column: `i` an id, `n` a whole number, `c` a category and `y`
    the label. `labels` gives the class of each label in the file. `content` is the fingerprint of
    the published cells: it is the same however a mirror or an editor has saved them. `titles` names
    the features.
    """

    kinds: str
    rows: int
    labels: dict[str, str]
    content: str
    noun: str
    titles: tuple[str, ...]
    unit: str = "person"

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.labels.values()))


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


LAYOUTS = {
    "german": Layout(
        kinds="cnccnccnccncnccncnccy",
        rows=1_000,
        labels={"2": "bad", "1": "good"},
        content="b1f159874f30397952d6c8d338817d38d4010080bb6e06ec557eabb07d3a6a27",
        noun="applicants",
        titles=_words(
            "account months history purpose amount savings employment instalment status_and_sex "
            "guarantors residence property age other_plans housing credits job dependants "
            "telephone foreign"
        ),
    ),
    "adult": Layout(
        kinds="ncncncccccnnncy",
        rows=32_561,
        labels={"<=50K": "<=50K", ">50K": ">50K"},
        content="b8b7dda821cca6a789bffbf3f4f90916f86e35170b0237def07668c3a9eaddcc",
        noun="people",
        titles=_words(
            "age workclass fnlwgt education education_num marital_status occupation relationship "
            "race sex capital_gain capital_loss hours_per_week native_country"
        ),
    ),
    "seizure": Layout(
        kinds="i" + "n" * 178 + "y",
        rows=11_500,
        labels={**dict.fromkeys("2345", "no seizure"), "1": "seizure"},
        content="2dc9a6344185daa2eef877273481e1f1437e1b67ce5ff54e9076beaec85eb616",
        noun="EEG segments",
        titles=tuple(f"X{number}" for number in range(1, 179)),
        unit="segment",
    ),
}
MISSING = "?"
SHOWN_COLUMNS = 20
ADULT_RACES = {"Black": "Black", "White": "White", "Asian-Pac-Islander": "Asian-Pacific"}
ADULT_MARGINALISED = {"race": "Black", "sex": "Female", "born": "elsewhere"}


def adult_groups(table: pd.DataFrame) -> dict[str, NDArray[np.object_]]:
    """Return Adult's protected attributes."""
    is_native = table["native_country"] == "United-States"
    return {
        "race": np.array([ADULT_RACES.get(race, "other") for race in table["race"]], object),
        "sex": table["sex"].to_numpy(object),
        "born": np.where(is_native, "US", "elsewhere").astype(object),
    }


def load_published(source: Source) -> tuple[Dataset, Split]:
    layout = LAYOUTS[source.name]
    with reading(source.downloads[0]) as path:
        table, labels = read_published(path, layout)
    split = source.split(list(table.index))
    rows, loo_indices = arranged(list(table.index), split)
    table = table.iloc[rows]
    data = Dataset(
        name=source.name,
        features=table.reset_index(drop=True),
        labels=np.array(labels.iloc[rows], np.int64),
        ids=tuple(table.index),
        classes=layout.classes,
        train_rows=len(split.train),
        noun=layout.noun,
        unit=layout.unit,
        loo_indices=loo_indices,
        shown={title: table[title].to_numpy() for title in layout.titles[:SHOWN_COLUMNS]},
        has_ids="i" in layout.kinds,
        scaling=source.scaling or "standard",
        drop_first_level=bool(source.drop_first_level),
    )
    if source.name == "adult":
        groups = adult_groups(table)
        data = replace(data, groups=groups, favourable=1, marginalised=ADULT_MARGINALISED)
    return data, split


def read_published(path: Path, layout: Layout) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    """Return the features and class numbers of the complete rows, indexed by id.

    A file with no ids gets its row numbers, from 1. Raises ValueError, with the cause, when the
    content is not the published one.
    """
    rows, _ = read_text(path.read_bytes())
    cells = _checked_cells({line: [cell.strip() for cell in row] for line, row in rows}, layout)
    columns = [f"{kind}{number}" for number, kind in enumerate(layout.kinds)]
    table = pd.DataFrame(cells, columns=columns, index=[str(n + 1) for n in range(len(cells))])
    if "i0" in columns:
        table = table.set_index("i0")
    table = table[(table != MISSING).all(axis="columns")]
    labels = table.pop(columns[-1]).map(layout.labels).map(layout.classes.index)
    types = {column: "category" if column[0] == "c" else "float64" for column in table.columns}
    return table.astype(types).set_axis(layout.titles, axis="columns"), labels


def _checked_cells(lines: dict[int, list[str]], layout: Layout) -> list[list[str]]:
    width = len(layout.kinds)
    rows = {n: cells[:width] if not any(cells[width:]) else cells for n, cells in lines.items()}
    # Titles and headers come before the first row that ends in a label.
    first = next((n for n, cells in rows.items() if cells[-1] in layout.labels), None)
    rows = {n: cells for n, cells in rows.items() if first is not None and n >= first}
    if fingerprint(list(rows.values())) != layout.content:
        raise ValueError(_first_fault(rows, layout))
    return list(rows.values())


def _first_fault(rows: dict[int, list[str]], layout: Layout) -> str:
    for line, cells in rows.items():
        if len(cells) != len(layout.kinds):
            return f"line {line} has {len(cells)} values, where {len(layout.kinds)} belong"
        for column, (kind, cell) in enumerate(zip(layout.kinds, cells, strict=True), start=1):
            if kind == "n" and not cell.removeprefix("-").isdigit():
                return f"line {line}, column {column} holds {cell!r}, where a whole number belongs"
            if kind == "y" and cell not in layout.labels:
                return f"line {line} has the unknown label {cell!r}"
    if len(rows) != layout.rows:
        return f"it has {len(rows):,} rows of data, where {layout.rows:,} belong"
    return "its values, or the order of its rows, differ from the published file's"
