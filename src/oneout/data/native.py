"""oneout works on pandas frames and arrays. A user's model gets the kind that they gave."""

import base64
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa

SERIES = "pandas series"


@dataclass(frozen=True)
class Native:
    """A `library` of data frames with the Arrow `schema` in base 64, or a SERIES and its `name`."""

    library: str
    schema: str = ""
    name: str | None = None

    @classmethod
    def of(cls, features: Any) -> "Native | None":
        if isinstance(features, pd.Series) and not pd.api.types.is_numeric_dtype(features):
            return cls(SERIES, name=features.name if isinstance(features.name, str) else None)
        if (frame := _foreign(features)) is None:
            return None
        schema = base64.b64encode(frame.to_arrow().schema.serialize()).decode()
        return cls(frame.implementation.value, schema)

    def restored(self, features: Any) -> Any:
        if self.library == SERIES:
            return pd.Series(features, name=self.name)
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.schema)))
        table = pa.table([_typed(features[each.name], each.type) for each in schema], schema=schema)
        return nw.from_arrow(table, backend=self.library).to_native()  # type: ignore[arg-type]


def as_pandas(table: Any) -> Any:
    """Convert another library's data frame, and leave anything else as it is.

    Words become objects with None for a gap, which is how scikit-learn reads them there.

    >>> as_pandas(pa.table({"job": ["cook", None]}))["job"].tolist()
    ['cook', None]
    """
    if (frame := _foreign(table)) is None:
        return table
    arrow = frame.to_arrow()
    columns = {
        name: pd.Series(arrow[name].to_pylist(), dtype=object)
        if dtype in (nw.String, nw.Categorical, nw.Enum)
        else arrow[name].to_pandas(date_as_object=False)
        for name, dtype in frame.schema.items()
    }
    return pd.DataFrame(columns)


def is_frame(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) or _foreign(table) is not None


def taken(table: Any, rows: Any) -> Any:
    """Return some rows of an array, a sparse matrix or another library's data frame."""
    return table[rows] if (frame := _foreign(table)) is None else frame[rows].to_native()


def _typed(column: "pd.Series[Any]", kind: pa.DataType) -> pa.Array:
    if pa.types.is_dictionary(kind):
        return _typed(column, kind.value_type).dictionary_encode().cast(kind)
    return pa.array(column, kind, from_pandas=True)


def _foreign(table: Any) -> "nw.DataFrame[Any] | None":
    if isinstance(table, pd.DataFrame):
        return None
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None
