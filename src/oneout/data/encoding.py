"""From a frame of numbers, dates and categories, with gaps, to a matrix that any model takes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from oneout.data.dataset import Dataset, Scaling
from oneout.data.public_encoding import public_block, public_width
from oneout.data.tables.words import word_key

MOST_LEVELS = 100
Learned = dict[str, Any]


def as_numbers(column: "pd.Series[Any]") -> NDArray[np.float64] | None:
    """Return numbers as they are and dates as days, with NaN for gaps; or None for categories."""
    if types.is_datetime64_any_dtype(column):
        days = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        return np.asarray(days / 86_400, np.float64)
    if types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return None


@dataclass(frozen=True)
class Encoding:
    """How each column becomes numbers, as JSON values, so that it can be stored with no pickle.

    >>> frame = pd.DataFrame({"age": [20, 40, None], "job": ["a", "b", "a"]})
    >>> Encoding.of(frame).apply(frame)
    array([[-1.,  0.,  1.,  0.],
           [ 1.,  0.,  0.,  1.],
           [ 0.,  1.,  1.,  0.]])
    """

    columns: list[Learned]

    @classmethod
    def of(cls, table: Any, scaling: Scaling | None = None, drop_first: bool = False) -> "Encoding":
        """Standardise numbers and dates, and give each of a category's commonest levels a column.

        A missing number becomes the mean, with a column that marks it. A missing category is a
        level. A rare or unseen level is all zeros.

        A `scaling` is the paper's, and applies to the one-hot columns too. The levels then come
        from a column's type, as from a codebook, so every split has the same number of features.
        """
        columns = (column for _, column in pd.DataFrame(table).items())
        if scaling is None:
            return cls(list(map(_learn, columns)))
        return cls([_learn_as_paper(column, scaling, drop_first) for column in columns])

    @property
    def width(self) -> int:
        return sum(map(_width, self.columns))

    def apply(self, table: Any) -> NDArray[np.float64]:
        matrix, start = np.zeros((len(table), self.width), order="F"), 0
        for (_, column), learned in zip(pd.DataFrame(table).items(), self.columns, strict=True):
            _fill(matrix[:, start : start + _width(learned)], column, learned)
            start += _width(learned)
        return matrix

    def for_network(self, table: Any) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.apply(table), np.float32)


def encoding_of(data: Dataset) -> Encoding | None:
    """Fit an encoding on the training rows. Images need none."""
    if data.image_shape is not None:
        return None
    return Encoding.of(data.take(np.arange(data.train_rows)), data.scaling, data.drop_first_level)


def encoded(data: Dataset, encoding: Encoding | None = None) -> Dataset:
    """Return the data as a network takes it, by default under its own encoding."""
    encoding = encoding or encoding_of(data)
    if encoding is None:
        return data
    return replace(data, features=encoding.for_network(data.features))


def _learn(column: "pd.Series[Any]") -> Learned:
    numbers = as_numbers(column)
    if numbers is None:
        codes, levels = _levels(column)
        # Which spelling a level has can hang on one row, so it has no say in their order.
        ranked = sorted(zip(-np.bincount(codes), map(word_key, levels), levels, strict=True))
        commonest = sorted((key, level) for _, key, level in ranked[:MOST_LEVELS])
        return {"levels": list(dict.fromkeys(level for _, level in commonest))}
    known = numbers[~np.isnan(numbers)]
    scales = _scales(known if len(known) else np.zeros(1), "standard")
    return scales | {"gaps": len(known) < len(numbers)}


def _learn_as_paper(column: "pd.Series[Any]", scaling: Scaling, drop_first: bool) -> Learned:
    if (numbers := as_numbers(column)) is not None:
        return _scales(numbers, scaling) | {"gaps": False}
    levels = list(column.cat.categories)
    marks = np.eye(len(levels))[column.cat.codes, drop_first:]
    return {"levels": levels[drop_first:]} | _scales(marks, scaling)


def _scales(values: NDArray[np.float64], scaling: Scaling) -> Learned:
    if scaling == "none":
        return {"centre": 0.0, "scale": 1.0}
    span, is_standard = np.ptp(values, axis=0), scaling == "standard"
    return {
        "centre": (values.mean(axis=0) if is_standard else values.min(axis=0)).tolist(),
        "scale": np.where(span > 0, values.std(axis=0) if is_standard else span, 1).tolist(),
    }


def _levels(column: "pd.Series[Any]") -> tuple[NDArray[np.intp], list[str]]:
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    return codes, ["" if pd.isna(level) else str(level) for level in levels]


def _width(learned: Learned) -> int:
    if "public" in learned:
        return public_width(learned)
    return len(learned["levels"]) if "levels" in learned else 1 + int(learned["gaps"])


def _fill(block: NDArray[np.float64], column: "pd.Series[Any]", learned: Learned) -> None:
    if learned.get("public") == "category":
        codes, levels = _levels(column)
        block[:] = public_block(learned, levels)[codes]
    elif "levels" in learned:
        codes, levels = _levels(column)
        places = pd.Index(learned["levels"]).get_indexer(pd.Index(levels))[codes]
        block[places >= 0, places[places >= 0]] = 1
        if "scale" in learned:
            block[:] = (block - learned["centre"]) / learned["scale"]
    elif (numbers := as_numbers(column)) is None:
        raise ValueError(f"{column.name} held numbers in training, and now holds {column.dtype}")
    elif "public" in learned:
        block[:] = public_block(learned, numbers)
    else:
        gaps = np.isnan(numbers)
        block[:, 0] = np.where(gaps, 0, (numbers - learned["centre"]) / learned["scale"])
        block[:, 1:] = gaps[:, None]
