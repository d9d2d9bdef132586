"""A user's data set, from a function that a config names."""

import numpy as np
import pandas as pd

from oneout.data.arrays import as_words, classes_of, one_for_each
from oneout.data.dataset import Dataset
from oneout.data.repeats import check_copies
from oneout.data.source import Source, arranged
from oneout.data.splits import Split
from oneout.errors import InputError


def load_from_function(source: Source) -> tuple[Dataset, Split]:
    """Call the user's loader for features and labels. An index with no repeats gives the ids."""
    assert source.loader is not None
    try:
        features, outcomes = source.loader()
        table = pd.DataFrame(features)
    except Exception as error:
        raise InputError(
            f"dataset.loader {source.loader} must return features and labels. "
            f"{type(error).__name__}: {error}"
        ) from error
    values = one_for_each(outcomes, len(table), f"The labels of {source.loader}")
    targets, classes = classes_of(values)
    if len(classes) < 2:
        raise InputError(f"{source.loader} gives one class, and a model needs two.")
    ids = list(as_words(table.index if table.index.is_unique else range(len(table))))
    split = source.split(ids)
    rows, loo_indices = arranged(ids, split)
    data = Dataset(
        name=source.name,
        features=table.iloc[rows],
        labels=np.searchsorted(targets, values[rows]),
        ids=tuple(ids[row] for row in rows),
        classes=classes,
        train_rows=len(split.train),
        loo_indices=loo_indices,
    )
    if not source.natural_repeats:
        check_copies(data)
    return data, split
