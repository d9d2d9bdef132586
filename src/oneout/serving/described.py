"""What saved models remember of their features, so that they can read new people."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal, NotRequired, TypedDict

import pandas as pd
from pandas.api import types

from oneout.data.dataset import Dataset
from oneout.data.encoding import as_numbers
from oneout.data.matrices import is_sparse
from oneout.data.tables import limits
from oneout.data.tables.form import Precedent
from oneout.data.tables.kinds import Column, Kind
from oneout.data.tables.words import as_category


class Feature(TypedDict):
    """`usual` spans the numbers within one width of the column's range.

    A column from Python has its `dtype`, and the `values` that its levels are the words for.
    One of objects has the `gap_types`, as scikit-learn takes None and NaN for two categories.
    """

    name: str
    kind: Kind
    levels: Sequence[str]
    gaps: bool
    usual: list[float] | None
    dtype: NotRequired[str]
    gap_types: NotRequired[list[str]]
    values: NotRequired[list[str | float] | None]


class Inputs(TypedDict):
    """A `table` was read from a file, and a `frame`, an `array` or a `sparse` one given in Python.

    Of a frame, `labels` has the columns' labels. `shape` is that of one row.
    """

    kind: Literal["table", "images", "frame", "array", "sparse"]
    id: NotRequired[str | None]
    features: NotRequired[list[Feature]]
    precedent: NotRequired[dict[str, Any]]
    labels: NotRequired[list[object]]
    shape: NotRequired[Sequence[int]]


def table_inputs(
    data: Dataset, id_column: str | None, columns: Sequence[Column], precedent: Precedent
) -> Inputs:
    seen = (values for _, values in pd.DataFrame(data.features).items())
    features = list(map(_feature, columns, seen))
    return {"kind": "table", "id": id_column, "features": features, "precedent": asdict(precedent)}


def built_in_inputs(data: Dataset) -> Inputs:
    columns = [
        Column(str(name), "number")
        if as_numbers(column) is not None
        else Column(str(name), "category", tuple(sorted(map(str, column.dropna().unique()))))
        for name, column in pd.DataFrame(data.features).items()
    ]
    return table_inputs(data, None, columns, Precedent())


def python_inputs(data: Dataset) -> Inputs:
    if is_sparse(data.features):
        return {"kind": "sparse"}
    frame = pd.DataFrame(data.features)
    return {
        "kind": "frame" if isinstance(data.features, pd.DataFrame) else "array",
        "id": None if frame.index.name is None else str(frame.index.name),
        "features": [_typed(str(name), column) for name, column in frame.items()],
        "precedent": asdict(Precedent()),
        "labels": list(map(_label, frame.columns)),
    }


def is_readable(feature: Feature) -> bool:
    """Whether the words in a file can stand for this column's values."""
    has_one_gap = feature.get("gap_types", []) in ([], ["float"], ["NoneType"])
    if (values := feature.get("values", ())) is None or not has_one_gap:
        return False
    levels = list(feature["levels"])
    return not values or as_category(pd.Series(levels, dtype=object), levels).tolist() == levels


def kind_in_python(column: "pd.Series[Any]") -> Kind:
    if types.is_datetime64_dtype(column):
        return "date"
    is_number = types.is_numeric_dtype(column) and not types.is_bool_dtype(column)
    return "number" if is_number else "category"


def _typed(name: str, column: "pd.Series[Any]") -> Feature:
    typed: Feature
    if (kind := kind_in_python(column)) != "category":
        typed = _feature(Column(name, kind), column.astype(float) if kind == "number" else column)
    else:
        is_coded = isinstance(column.dtype, pd.CategoricalDtype)
        values = (
            column.cat.categories if is_coded else pd.Index(column.dropna().unique())
        ).tolist()
        # Free text has no levels, and would fill the file with people's words.
        levels = values if is_coded or len(values) <= limits.CATEGORIES else []
        typed = _feature(Column(name, kind, tuple(map(str, levels))), column)
        typed["values"] = levels if levels and all(map(_is_plain, levels)) else None
    if column.dtype == object:
        typed["gap_types"] = sorted({type(gap).__name__ for gap in column[column.isna()]})
    is_ordered = getattr(column.dtype, "ordered", False)
    typed["dtype"] = "ordered category" if is_ordered else str(column.dtype)
    return typed


def _label(label: object) -> object:
    if isinstance(label, tuple):
        return list(map(_label, label))
    return label if _is_plain(label) else str(label)


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _feature(column: Column, values: "pd.Series[Any]") -> Feature:
    usual = None
    if types.is_float_dtype(values) and (finite := values[values.abs() < 1e300]).size:
        low, high = float(finite.min()), float(finite.max())
        usual = [2 * low - high, 2 * high - low]
    gaps = bool(values.isna().any())
    return Feature(name=column.name, kind=column.kind, levels=column.levels, gaps=gaps, usual=usual)
