"""Detecting duplicates of training rows that are more frequent than chance explains.

A removal leaves the copies of a row behind, and a test row that the model has trained on is no new
person. Both hide flips. A coarse table has duplicates naturally, and each test allows for that.
"""

import math
from typing import NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.matrices import comparable
from oneout.errors import InputError

FEWEST_COPIES = 10
LEAST_SHARE = 0.02
"""The least share of the test rows that must be copies. Fewer copies cannot lower LUF by much."""
DEVIATIONS = 3
UNLIKELY = 1e-3
SAME_LABEL = 0.95
FINE = 0.3
"""A fine-grained column has at least this many distinct values for each distinct row."""

Codes = NDArray[np.intp]


def check_copies(data: Dataset) -> None:
    table, train = comparable(data.features), slice(data.train_rows)
    values = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
    keys = pd.factorize(values * len(values) + pd.factorize(data.labels)[0])[0]
    is_test = np.arange(len(keys)) >= data.train_rows
    is_copy = is_test & np.isin(keys, keys[train])
    fewest = max(FEWEST_COPIES, LEAST_SHARE * is_test.sum())
    # One person's equal rows stay on one side and leave together, so they count once.
    is_first = ~pd.DataFrame({"key": keys, "id": data.ids}).duplicated().to_numpy()
    first, unseen = keys[is_first], is_test[is_first]
    is_alike = is_test & np.isin(values, values[train])
    if is_copy.sum() >= fewest and (
        _pasted_rows(first) * is_test.mean() >= fewest
        or _missing_novelty(first[~unseen], first[unseen]) >= fewest
        or _unlikely_copies(table, values, is_alike, is_copy) >= fewest
    ):
        _refuse(
            f"{is_copy.sum():,} of the {is_test.sum():,} test rows are copies of a training row"
        )
    if _pasted_rows(trained := first[~unseen]) >= max(FEWEST_COPIES, LEAST_SHARE * len(trained)):
        copies = len(trained) - len(np.unique(trained))
        _refuse(f"{copies:,} of the {data.train_rows:,} training rows are copies of another")


def _refuse(found: str) -> NoReturn:
    raise InputError(
        f"{found}, which is more than chance explains. A removal leaves the copies behind, so "
        "flips would be missed. Take the copies out, or give each person's rows one --id. If they "
        "really are different people, say so with dataset.natural_repeats=true."
    )


def _pasted_rows(keys: Codes) -> float:
    """Count the rows that occur just k times, beyond what any population gives.

    Of independent draws, the numbers f of values seen k times have k! × f log-convex in k. So a
    peak, such as many values seen three times and none twice, comes from pasting.
    """
    seen = np.pad(np.bincount(np.bincount(keys)), (0, 2)).astype(float)
    times, noise = np.arange(2, len(seen) - 1), DEVIATIONS * np.sqrt(seen + 1)
    high = seen + noise
    most = np.sqrt((times + 1) / times * high[times - 1] * high[times + 1])
    return float(times @ np.maximum(seen[times] - noise[times] - most, 0))


def _missing_novelty(train: Codes, test: Codes) -> float:
    """Count how far the number of novel test rows falls below half of the expected number.

    A novel row matches no training row. By Good-Turing, such rows should be as common as unique
    training rows.
    """
    alone = float(np.sum(np.bincount(train) == 1))
    expected = max(alone - DEVIATIONS * math.sqrt(alone), 0) / len(train) * len(test)
    return expected / 2 - float(np.sum(~np.isin(test, train)))


def _unlikely_copies(
    table: pd.DataFrame, values: Codes, is_alike: NDArray[np.bool_], is_copy: NDArray[np.bool_]
) -> int:
    """Count the distinct test rows whose values are too rare to match a training row by chance.

    Correlated columns match more often than that. So the labels must agree too, and some column
    must be fine-grained, as an amount is.
    """
    rows = np.flatnonzero(is_alike)
    equals, chance = np.bincount(values)[values[rows]], np.full(len(rows), math.log(len(values)))
    finest = 0
    for _, column in table.items():
        codes = pd.factorize(pd.util.hash_pandas_object(column, index=False))[0]
        chance += np.log((np.bincount(codes)[codes[rows]] - equals + 0.5) / len(values))
        finest = max(finest, codes.max())
    rare = rows[(chance < math.log(UNLIKELY)) & (finest >= FINE * values.max())]
    return len(np.unique(values[rare])) if len(rare) and is_copy[rare].mean() >= SAME_LABEL else 0
