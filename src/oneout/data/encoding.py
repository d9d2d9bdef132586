"""From a frame of numbers, dates and categories, with gaps, to a matrix that any model takes."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from sklearn.base import BaseEstimator, TransformerMixin

from oneout.data.dataset import Dataset

MOST_LEVELS = 100


def as_numbers(column: "pd.Series[Any]") -> NDArray[np.float64] | None:
    """Return numbers as they are and dates as days, with NaN for gaps; or None for categories."""
    if types.is_datetime64_any_dtype(column):
        days = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        return np.asarray(days / 86_400, np.float64)
    if types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return None


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Standardises numbers and dates, and gives each of a category's commonest levels a column.

    A missing number becomes the mean, with a column that marks it. A missing category is a level.
    A rare or unseen level is all zeros. All that is learned lies in `columns_` as JSON values, so
    that a network can be stored with its encoding and no pickle.

    >>> frame = pd.DataFrame({"age": [20, 40, None], "job": ["a", "b", "a"]})
    >>> TableEncoder().fit_transform(frame)
    array([[-1.,  0.,  1.,  0.],
           [ 1.,  0.,  0.,  1.],
           [ 0.,  1.,  1.,  0.]])
    """

    columns_: list[dict[str, Any]]

    @classmethod
    def restored(cls, columns: list[dict[str, Any]]) -> Self:
        encoder = cls()
        encoder.columns_ = columns
        return encoder

    @property
    def width(self) -> int:
        return sum(map(_width, self.columns_))

    def fit(self, table: Any, labels: object = None) -> Self:
        self.columns_ = [_learn(column) for _, column in pd.DataFrame(table).items()]
        return self

    def transform(self, table: Any) -> NDArray[np.float64]:
        matrix, start = np.zeros((len(table), self.width), order="F"), 0
        for (_, column), learned in zip(pd.DataFrame(table).items(), self.columns_, strict=True):
            _fill(matrix[:, start : start + _width(learned)], column, learned)
            start += _width(learned)
        return matrix


def _learn(column: "pd.Series[Any]") -> dict[str, Any]:
    numbers = as_numbers(column)
    if numbers is None:
        codes, levels = _levels(column)
        ranked = sorted(zip(-np.bincount(codes), levels, strict=True))
        return {"levels": sorted({level for _, level in ranked[:MOST_LEVELS]})}
    known = numbers[~np.isnan(numbers)]
    varies = len(known) > 0 and known.min() < known.max()
    return {
        "mean": float(known.mean()) if len(known) else 0.0,
        "scale": float(known.std()) if varies else 1.0,
        "gaps": len(known) < len(numbers),
    }


def _levels(column: "pd.Series[Any]") -> tuple[NDArray[np.intp], list[str]]:
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    return codes, ["" if pd.isna(level) else str(level) for level in levels]


def _width(learned: dict[str, Any]) -> int:
    return len(learned["levels"]) if "levels" in learned else 1 + int(learned["gaps"])


def _fill(block: NDArray[np.float64], column: "pd.Series[Any]", learned: dict[str, Any]) -> None:
    if "levels" in learned:
        codes, levels = _levels(column)
        places = pd.Index(learned["levels"]).get_indexer(pd.Index(levels))[codes]
        block[places >= 0, places[places >= 0]] = 1
        return
    numbers = as_numbers(column)
    if numbers is None:
        raise ValueError(f"{column.name} held numbers in training, and now holds {column.dtype}")
    gaps = np.isnan(numbers)
    block[:, 0] = np.where(gaps, 0, (numbers - learned["mean"]) / learned["scale"])
    block[:, 1:] = gaps[:, None]


def encoded(data: Dataset) -> tuple[Dataset, TableEncoder]:
    """Return a table as a network takes it, and the encoder, fitted on its training rows."""
    encoder = TableEncoder().fit(data.take(np.arange(data.train_rows)))
    return replace(
        data, features=np.ascontiguousarray(encoder.transform(data.features), np.float32)
    ), encoder
