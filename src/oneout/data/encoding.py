"""Encoding a frame of numbers, dates and categories, with missing values, as a numeric matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from oneout.data.dataset import Dataset, Rescaling, Scaling
from oneout.data.edges import edges_of
from oneout.data.matrices import as_table
from oneout.data.moments import Moments
from oneout.data.public_encoding import Learned, public_block, public_width
from oneout.data.sparse_rows import SparseRows
from oneout.data.tables.words import word_key

MOST_LEVELS = 100
FURTHEST = 1e30
CACHED_ROWS = 4096
"""How many rows of a matrix are filled at a time, so that they stay in the CPU cache."""
DENSE_COLUMNS, DENSE_CELLS = 2_000, 150_000_000
"""A matrix of mostly zeros that exceeds both is not held dense."""


def as_numbers(column: "pd.Series[Any]") -> NDArray[np.float64] | None:
    """Return numbers as they are and dates as days, with NaN if missing; or None for categories."""
    if types.is_datetime64_any_dtype(column):
        days = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        return np.asarray(days / 86_400, np.float64)
    if types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return None


@dataclass(frozen=True, eq=False)
class Parsed:
    """A column as arrays. It is read once, however many encodings learn from it or apply to it."""

    column: "pd.Series[Any]"

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        return as_numbers(self.column)

    @cached_property
    def coded(self) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's code, and each code's level. A missing value is the level ""."""
        codes, levels = pd.factorize(self.column, use_na_sentinel=False)
        return codes, ["" if pd.isna(level) else str(level) for level in levels]

    @cached_property
    def keys(self) -> list[str]:
        return list(map(word_key, self.coded[1]))


def parse(table: Any) -> list[Parsed]:
    return [Parsed(column) for _, column in as_table(table).items()]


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

        A `scaling` selects the paper's encoding, which scales the one-hot columns too. The levels
        then come from a column's type, as from a codebook, so every split has the same number of
        features.
        """
        if scaling is None:
            return cls(list(map(_learn, parse(table))))
        return cls([_learn_as_paper(each.column, scaling, drop_first) for each in parse(table)])

    @classmethod
    def of_steps(
        cls, table: Any, edges: Sequence[Sequence[float] | None] | None = None
    ) -> "Encoding":
        """Give each number a column for each of its `edges`, which marks the values above that.

        A gap starts from the middle range, so that a gap which training lacked is no extreme.
        """
        columns = []
        for position, column in enumerate(parse(table)):
            if column.numbers is None:
                columns.append(_learn(column))
            else:
                own = edges_of(column.numbers) if edges is None else edges[position]
                steps, has_gaps = list(own or ()), bool(np.isnan(column.numbers).any())
                columns.append(
                    {"edges": steps, "gap_steps": (len(steps) + 1) // 2, "gaps": has_gaps}
                )
        return cls(columns)

    @cached_property
    def width(self) -> int:
        return sum(map(_width, self.columns))

    @cached_property
    def is_mostly_zeros(self) -> bool:
        """The papers' encoding scales its zeros, and DP-SGD's has no levels."""
        if any("public" in each or {"levels", "scale"} <= set(each) for each in self.columns):
            return False
        return 3 * sum(map(_entries, self.columns)) <= self.width

    def is_too_large(self, rows: int) -> bool:
        is_large = self.width > DENSE_COLUMNS and rows * self.width > DENSE_CELLS
        return is_large and self.is_mostly_zeros

    def sparse(self, table: Sequence[Parsed], dtype: type[np.floating[Any]]) -> SparseRows:
        """Return the `unscaled` matrix with one entry for each category."""
        shape = len(table[0].column), sum(map(_entries, self.columns))
        columns, values = np.zeros(shape, np.uint32), np.zeros(shape, dtype)
        starts = accumulate(map(_width, self.columns), initial=0)
        edges = pairwise(accumulate(map(_entries, self.columns), initial=0))
        for column, learned, start, edge in zip(table, self.columns, starts, edges, strict=False):
            block = slice(*edge)
            if "levels" in learned:
                codes, levels = column.coded
                chosen = _positions(learned, levels)[codes, None]
                columns[:, block], values[:, block] = start + chosen.clip(min=0), chosen >= 0
            else:
                columns[:, block] = start + np.arange(_width(learned))
                _filler(column, learned)(values[:, block], slice(None))
        return SparseRows(columns, values, self.width)

    def apply(self, table: Any) -> NDArray[np.float64]:
        parsed, matrix = parse(table), np.zeros((np.shape(table)[0], self.width), order="F")
        self._fill(matrix, parsed, len(matrix))
        return matrix

    def for_network(self, table: Sequence[Parsed]) -> NDArray[np.float32] | SparseRows:
        unscaled, rescaling = self.unscaled(table), self.rescaling
        if isinstance(unscaled, SparseRows):
            return unscaled if rescaling is None else unscaled.rescaled(rescaling)
        return unscaled if rescaling is None else rescaling.apply(unscaled)

    def unscaled(self, table: Sequence[Parsed]) -> NDArray[np.float32] | SparseRows:
        """Return the matrix before its `rescaling`. Encodings of one `layout` give the same."""
        if self.is_too_large(len(table[0].column)):
            return self.sparse(table, np.float32)
        matrix = np.zeros((len(table[0].column), self.width), np.float32)
        self._fill(matrix, table, CACHED_ROWS)
        return matrix

    @cached_property
    def layout(self) -> list[Learned]:
        return [
            each | {"centre": 0, "scale": 1} if "origin" in each else each for each in self.columns
        ]

    @cached_property
    def rescaling(self) -> Rescaling | None:
        """The standardisation still to apply to numbers measured from an `origin`, if any."""
        starts = accumulate(map(_width, self.columns), initial=0)
        found = {n: each for n, each in zip(starts, self.columns, strict=False) if "origin" in each}
        centre, factor = np.zeros(self.width, np.float32), np.ones(self.width, np.float32)
        for position, each in found.items():
            centre[position], factor[position] = each["centre"], min(1 / each["scale"], FURTHEST)
        return Rescaling(centre, factor) if found else None

    def _fill(self, matrix: NDArray[Any], table: Sequence[Parsed], at_once: int) -> None:
        fillers = [_filler(*each) for each in zip(table, self.columns, strict=True)]
        edges = list(accumulate(map(_width, self.columns), initial=0))
        for first in range(0, len(matrix), max(at_once, 1)):
            rows = slice(first, first + at_once)
            for fill, (start, end) in zip(fillers, pairwise(edges), strict=True):
                fill(matrix[rows, start:end], rows)


class Encodings:
    """A network's encodings of a table's first `rows` rows, with any of them deleted.

    They differ from `Encoding.of` only in how numbers are standardised: each is a 32-bit offset
    from its column's first number, and the sums are exact. So a deletion needs no pass over the
    rows, and nearly all deletions share one `unscaled` matrix.
    """

    def __init__(self, table: Sequence[Parsed], rows: int) -> None:
        self._columns = [
            _Levels(column, rows) if column.numbers is None else _Numbers(column.numbers[:rows])
            for column in table
        ]

    def without(self, left_out: Sequence[int] = ()) -> Encoding:
        return Encoding([column.without(list(left_out)) for column in self._columns])

    def of(self, rows: NDArray[np.int64]) -> Encoding:
        """Return that of a table of these rows, which may repeat."""
        return Encoding([column.of(rows) for column in self._columns])


class _Levels:
    def __init__(self, column: Parsed, rows: int) -> None:
        self._column, (self._codes, levels) = column, column.coded
        self._counts = np.bincount(self._codes[:rows], minlength=len(levels))

    def without(self, left_out: list[int]) -> Learned:
        return self._learned(self._counts - self._count(left_out))

    def of(self, rows: NDArray[np.int64]) -> Learned:
        return self._learned(self._count(rows))

    def _count(self, rows: Any) -> NDArray[np.intp]:
        return np.bincount(self._codes[rows], minlength=len(self._counts))

    def _learned(self, counts: NDArray[np.intp]) -> Learned:
        # A level's spelling can depend on one row, so it must not affect the levels' order.
        found = zip(counts.tolist(), self._column.keys, self._column.coded[1], strict=True)
        ranked = sorted((-count, key, level) for count, key, level in found if count)
        commonest = sorted((key, level) for _, key, level in ranked[:MOST_LEVELS])
        return {"levels": list(dict.fromkeys(level for _, level in commonest))}


class _Numbers:
    def __init__(self, numbers: NDArray[np.float64]) -> None:
        self._numbers = numbers
        self._first = int(np.isnan(self._numbers).argmin())
        self._origin = float(np.nan_to_num(self._numbers[self._first]))
        self._moments = Moments.of(_from(self._origin, self._numbers))

    def without(self, left_out: list[int]) -> Learned:
        if self._first in left_out:
            return _Numbers(np.delete(self._numbers, left_out)).without([])
        moments = self._moments - Moments.of(_from(self._origin, self._numbers[left_out]))
        return {
            "origin": self._origin,
            "centre": moments.mean,
            "scale": moments.deviation or 1.0,
            "gaps": moments.count < len(self._numbers) - len(left_out),
        }

    def of(self, rows: NDArray[np.int64]) -> Learned:
        return _Numbers(self._numbers[rows]).without([])


def _from(origin: float, numbers: NDArray[np.float64]) -> NDArray[np.float32]:
    return (numbers - origin).clip(-FURTHEST, FURTHEST).astype(np.float32)


def encoding_of(data: Dataset) -> Encoding | None:
    """Fit a network's encoding on the training rows. Images need none."""
    if data.image_shape is not None:
        return None
    if data.encoded_once or data.scaling is not None:
        train = data.take(np.arange(data.train_rows))
        return Encoding.of(train, data.scaling, data.drop_first_level)
    return Encodings(parse(data.features), data.train_rows).without()


def encoded(data: Dataset, encoding: Encoding | None = None) -> Dataset:
    """Return the data as a network takes it, by default with an encoding fitted on it."""
    encoding = encoding or encoding_of(data)
    if encoding is None:
        return data
    return replace(data, features=encoding.for_network(parse(data.features)))


def _learn(column: Parsed) -> Learned:
    if column.numbers is None:
        return _Levels(column, len(column.column)).without([])
    known = column.numbers[~np.isnan(column.numbers)]
    scales = _scales(known if len(known) else np.zeros(1), "standard")
    return scales | {"gaps": len(known) < len(column.numbers)}


def _learn_as_paper(column: "pd.Series[Any]", scaling: Scaling, drop_first: bool) -> Learned:
    if (numbers := as_numbers(column)) is not None:
        return _scales(numbers, scaling) | {"gaps": False}
    levels = list(column.cat.categories)
    marks = np.eye(len(levels))[column.cat.codes, drop_first:]
    return {"levels": levels[drop_first:], **_scales(marks, scaling)}


def _scales(values: NDArray[np.float64], scaling: Scaling) -> Learned:
    if scaling == "none":
        return {"centre": 0.0, "scale": 1.0}
    span, is_standard = np.ptp(values, axis=0), scaling == "standard"
    return {
        "centre": (values.mean(axis=0) if is_standard else values.min(axis=0)).tolist(),
        "scale": np.where(span > 0, values.std(axis=0) if is_standard else span, 1).tolist(),
    }


def _width(learned: Learned) -> int:
    if "public" in learned:
        return public_width(learned)
    if "levels" in learned:
        return len(learned["levels"])
    return len(learned.get("edges", [0])) + int(learned["gaps"])


def _entries(learned: Learned) -> int:
    return min(_width(learned), 1) if "levels" in learned else _width(learned)


def _filler(column: Parsed, learned: Learned) -> Callable[[NDArray[Any], slice], None]:
    """Return the function that writes some rows of the column into their block of zeros."""
    if "levels" in learned or learned.get("public") == "category":
        codes, levels = column.coded
        blocks = public_block(learned, levels) if "public" in learned else _marks(learned, levels)

        def fill_levels(block: NDArray[Any], rows: slice) -> None:
            block[:] = blocks.astype(block.dtype, copy=False).take(codes[rows], axis=0)

        return fill_levels
    if (numbers := column.numbers) is None:
        name, kind = column.column.name, column.column.dtype
        raise ValueError(f"{name} held numbers in training, and now holds {kind}")

    def fill_numbers(block: NDArray[Any], rows: slice) -> None:
        if "public" in learned:
            block[:] = public_block(learned, numbers[rows])
            return
        gaps = np.isnan(numbers[rows])
        block[:, 1:] = gaps[:, None]
        if "edges" in learned:
            block[:, : len(learned["edges"])] = numbers[rows, None] > learned["edges"]
            block[gaps, : learned["gap_steps"]] = 1
        elif "origin" in learned:
            block[:, 0] = _from(learned["origin"], numbers[rows])
        else:
            block[:, 0] = np.where(gaps, 0, (numbers[rows] - learned["centre"]) / learned["scale"])

    return fill_numbers


def _positions(learned: Learned, levels: Sequence[str]) -> NDArray[np.intp]:
    """Return each level's column, or -1 if it has none."""
    positions = {level: position for position, level in enumerate(learned["levels"])}
    return np.array([positions.get(level, -1) for level in levels], np.intp)


def _marks(learned: Learned, levels: Sequence[str]) -> NDArray[Any]:
    """Return the encoding of each level, as [level, column]."""
    marks: NDArray[Any] = _positions(learned, levels)[:, None] == np.arange(_width(learned))
    if "scale" in learned:
        return np.asarray((marks - np.asarray(learned["centre"])) / learned["scale"])
    return marks.astype(np.float32)
