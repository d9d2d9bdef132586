"""The rows of a table in the folder of an exact audit."""

import io
import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse

from oneout.data.dataset import Features
from oneout.data.tables.strings import TEXT
from oneout.serving.described import Inputs
from oneout.serving.inputs import as_audited


def rows_file(name: str, features: Features, inputs: Inputs) -> tuple[str, bytes]:
    """Return a file's name and content. It is a pickle only if Arrow would change a value."""
    if inputs["kind"] == "sparse":
        sparse.save_npz(matrix := io.BytesIO(), features)
        return f"{name}.npz", matrix.getvalue()
    frame, file = pd.DataFrame(features).reset_index(drop=True), io.BytesIO()
    with suppress(ValueError, TypeError, NotImplementedError):
        named = frame.set_axis([each["name"] for each in inputs["features"]], axis="columns")
        named.to_feather(file, compression="zstd")
        again = pd.DataFrame(read_rows(content := file.getvalue(), inputs))
        if again.equals(frame) and _types(again).equals(_types(frame)):
            return f"{name}.feather", content
    return f"{name}.pickle", pickle.dumps(features)


def _types(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas takes None for NaN and 1 for 1.0, and scikit-learn's encoders need not."""
    return frame.loc[:, (frame.dtypes == np.object_).to_numpy()].map(type)


def read_rows(content: bytes, inputs: Inputs) -> Features:
    if inputs["kind"] == "sparse":
        return sparse.load_npz(io.BytesIO(content))
    frame = pd.read_feather(io.BytesIO(content))
    if inputs["kind"] == "table":
        texts = frame.select_dtypes([object, "string"])
        return frame.astype(dict.fromkeys(texts, TEXT)).astype(dict.fromkeys(texts, object))
    for each in inputs["features"]:
        if each["dtype"] == "object":
            column, gap = frame[each["name"]].astype(object), each["gap_types"] == ["NoneType"]
            frame[each["name"]] = pd.Series(
                np.where(column.isna(), np.array(None if gap else np.nan, object), column),
                dtype=object,
            )
    return as_audited(inputs, frame)
