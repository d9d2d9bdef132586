"""The cohorts, the listed people or the added rows that a perturbation needs, from any source."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.alignment import Order, is_positions
from oneout.data.arrays import (
    amounts_of,
    as_groups,
    as_words,
    checked_weights,
    joined_features,
    one_for_each,
    readable,
)
from oneout.data.dataset import Dataset
from oneout.data.matrices import comparable
from oneout.errors import InputError

LISTED = "listed people"


def with_listed(data: Dataset, ids: Iterable[object], source: str) -> Dataset:
    """Make these people the one cohort."""
    listed = list(dict.fromkeys(map(str, ids)))
    if not listed:
        raise InputError(f"{source} lists no id.")
    trained = set(data.ids[: data.train_rows])
    if absent := [name for name in listed if name not in trained]:
        held = len(set(absent) & set(data.ids))
        why = f" {held:,} of those are test rows: give other test rows with --test." * bool(held)
        raise InputError(
            f"The training data lacks {len(absent):,} of the {len(listed):,} ids in {source}, such "
            f"as {absent[0]!r}. One of its own ids is {data.ids[0]!r}.{why}"
        )
    is_listed = pd.Index(data.ids).isin(listed)
    return replace(data, cohorts=np.where(is_listed, LISTED, np.array(None)))


def with_added(data: Dataset, added: Dataset, source: str, has_ids: bool) -> Dataset:
    """Refuse rows that would let the model learn from the people whom it is tested on."""
    if has_ids and (shared := sorted(set(added.ids) & set(data.ids[data.train_rows :]))):
        raise InputError(
            f"{source} has {len(shared):,} of the test people, such as the id {shared[0]!r}. Take "
            "them out of one of the two."
        )
    features = comparable(joined_features(data.features, added.features))
    labels = np.concatenate([data.labels, added.labels])
    keys = pd.util.hash_pandas_object(features.assign(**{" label": labels}), index=False)
    known, new = keys[: len(data.labels)], keys[len(data.labels) :]
    # In a coarse table, new rows match test rows about as often as training rows do.
    by_chance = known[: data.train_rows].isin(known[data.train_rows :]).mean() * len(new)
    copies = int(new.isin(known[data.train_rows :]).sum())
    if copies > by_chance + 4 * np.sqrt(by_chance + (not known.is_unique)):
        raise InputError(
            f"{copies:,} of the rows in {source} are copies of test rows, which is more than "
            "chance explains. Take them out."
        )
    return replace(data, added=added)


def cohorts_of(given: Any, data: Dataset, order: Order) -> NDArray[np.object_]:
    """Read a Python call's `remove_by`: a column's name, or a value for each training row."""
    if isinstance(given, str):
        if given not in getattr(data.features, "columns", ()):
            raise InputError(f"remove_by names {given!r}, which is no column of X.")
        return as_groups(data.features[given])
    values = np.asarray(order.of(given, "remove_by"), object)
    if values.shape != (data.train_rows,):
        raise InputError(
            f"remove_by needs one value for each of {data.train_rows:,} training rows, "
            f"got {values.shape}."
        )
    names = as_groups(pd.Series(values))
    return np.concatenate([names, np.full(len(data.labels) - len(names), None)])


def with_added_arrays(data: Dataset, given: Any, targets: tuple[Any, ...]) -> Dataset:
    """Read a Python call's `add`. A data frame's index names its people, as that of X does."""
    wanted = "(X, y)" if data.weights is None else "(X, y, sample_weight)"
    if not isinstance(given, tuple | list) or len(given) != 2 + (data.weights is not None):
        raise InputError(f"add must be {wanted}.")
    table, y, *weights = given
    table = readable(table)
    if (
        isinstance(data.features, pd.DataFrame)
        and np.shape(table)[1:] == data.shape
        and not hasattr(table, "columns")
    ):
        table = pd.DataFrame(table, columns=data.features.columns)
    try:
        features = joined_features(data.features, table)[len(data.labels) :]
    except InputError as error:
        raise InputError(
            f"The added rows must be like the others. {error}".replace("X_test", "add")
        ) from error
    order, rows = Order(table, "the added X"), features.shape[0]
    values = one_for_each(order.of(y, "the added y"), rows, "The added y")
    labels = pd.Index(targets).get_indexer(pd.Index(values)) if targets else amounts_of(values, "y")
    if targets and (labels < 0).any():
        raise InputError(
            f"The added rows have the label {values[labels.argmin()]!r}, and y does not."
        )
    index = getattr(table, "index", None)
    has_ids = isinstance(index, pd.Index) and not is_positions(index) and not data.has_ids
    ids = tuple(as_words(index if has_ids else range(rows)))
    checked = checked_weights(weights[0], order, rows) if weights else None
    added = Dataset("added", features, labels, ids, data.classes, rows, weights=checked)
    return with_added(data, added, "add", has_ids)
