"""The built-in data sets, from their files to encoded splits."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oneout.data.dataset import Dataset
from oneout.data.downloads import Download, locate
from oneout.data.paper_encoding import Scaling, encode
from oneout.data.published import LAYOUTS, read_published
from oneout.data.splits import Split, draw_split, read_split
from oneout.errors import InputError


@dataclass(frozen=True)
class Source:
    """A built-in data set with its split and encoding. A `split_file` replaces the seeded draw."""

    name: str
    download: Download
    train_rows: int
    split_seed: int
    split_file: Path | None
    scaling: Scaling
    drop_first_level: bool


def load_source(source: Source) -> tuple[Dataset, Split]:
    """Read, check, split and encode a data set."""
    table, labels = _read(source)
    ids = list(table.index)
    if source.split_file is None:
        split = draw_split(source.name, ids, source.train_rows, source.split_seed)
    else:
        split = read_split(source.split_file, source.name, ids)
    # Rows train in the file's order. In loo_index order, the first removals would be neighbours,
    # whose reshuffled batches are almost the same, and so no fair sample of all removals.
    loo_indices = np.argsort(table.index.get_indexer(pd.Index(split.train)))
    people = [split.train[index] for index in loo_indices] + split.test
    features = encode(
        table.loc[people],
        len(split.train),
        scaling=source.scaling,
        drop_first_level=source.drop_first_level,
    )
    dataset = Dataset(
        name=source.name,
        features=features,
        labels=np.array(labels.loc[people], np.int64),
        ids=tuple(people),
        classes=LAYOUTS[source.name].classes,
        train_rows=len(split.train),
        noun=LAYOUTS[source.name].noun,
        unit=LAYOUTS[source.name].unit,
        loo_indices=loo_indices,
    )
    return dataset, split


def _read(source: Source) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    if source.name not in LAYOUTS:
        raise InputError(f"dataset.name must be one of {', '.join(LAYOUTS)}, got {source.name}.")
    path = locate(source.download)
    try:
        return read_published(path, LAYOUTS[source.name])
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}. {source.download.advice}") from error
