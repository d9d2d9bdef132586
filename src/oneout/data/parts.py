"""Placing rows by their id or their values, so that one person's removal moves nobody else."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.matrices import comparable
from oneout.data.tables.words import word_key


def parts_of(
    features: Any, labels: NDArray[Any], ids: NDArray[Any] | None, count: int
) -> list[NDArray[np.intp]]:
    """Return each part's rows, in an order that depends on their values alone.

    A row's part comes from a hash of its id, or with no ids from one of its raw values.
    """
    order, people = _hashed(features, labels, ids)
    return [order[people % np.uint64(count) == number] for number in range(count)]


def bags_of(
    features: Any, labels: NDArray[Any], ids: NDArray[Any] | None, count: int, share: float
) -> list[NDArray[np.intp]]:
    """Return each bag's rows likewise: those whose hash with its number is under the share."""
    order, people = _hashed(features, labels, ids)
    salts = pd.util.hash_array(np.arange(1, count + 1, dtype=np.uint64))
    return [order[pd.util.hash_array(people ^ salt) / 2**64 < share] for salt in salts]


def _hashed(
    features: Any, labels: NDArray[Any], ids: NDArray[Any] | None
) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Return the rows in the order of their values' hashes, and the hash of each one's person."""
    values = _hashes([*(column for _, column in comparable(features).items()), pd.Series(labels)])
    order = np.argsort(values, kind="stable")
    return order, (values if ids is None else _hashes([pd.Series(ids).astype(str)]))[order]


def with_ids_from_values(data: Dataset, last: Sequence[int] = ()) -> Dataset:
    """Name encoded rows by their content where their ids are positions, which a deletion shifts.

    Equal rows are numbered, so that they stay different people. The rows `last` are numbered after
    their equals, which thus get the names that they would have without them.
    """
    if data.has_ids:
        return data
    seen, ids = Counter[str](), list(data.ids)
    for row in [*np.delete(np.arange(data.train_rows), list(last)).tolist(), *last]:
        name = f"{hashlib.sha256(data.features[row].tobytes()).hexdigest()[:16]}-{data.labels[row]}"
        seen[name] += 1
        ids[row] = f"{name}-{seen[name]}"
    return replace(data, ids=tuple(ids))


def has_equals(data: Dataset, rows: Sequence[int]) -> bool:
    """Whether one of these rows, which `with_ids_from_values` named, has an equal."""
    seconds = {data.ids[row].rpartition("-")[0] + "-2" for row in rows}
    return not data.has_ids and not seconds.isdisjoint(data.ids)


def _hashes(columns: list["pd.Series[Any]"]) -> NDArray[np.uint64]:
    """pandas hashes by type, and one row can decide a column's type. So there are only two."""
    plain = {
        n: column.to_numpy(float, na_value=np.nan)
        if pd.api.types.is_numeric_dtype(column)
        else _words(column)
        for n, column in enumerate(columns)
    }
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(plain), index=False), np.uint64)


def _words(column: "pd.Series[Any]") -> NDArray[np.object_]:
    """A table's reader gives a category its commonest spelling, which one row can decide too."""
    codes, words = pd.factorize(np.array(list(map(str, column)), object))
    return np.array([word_key(word) for word in words], object)[codes]
