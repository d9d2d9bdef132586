"""Moving continuous values by one unit of their last recorded digit."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from oneout.data.dataset import Dataset, Features

FEW_VALUES = 20
LEAST_SPREAD = 100
"""Whole numbers with a smaller standard deviation are taken for counts or codes."""


def jitter_units(data: Dataset) -> dict[int, float]:
    """Return the unit of each continuous column, by its position."""
    if data.image_shape is not None or not isinstance(data.features, pd.DataFrame | np.ndarray):
        return {}
    table = pd.DataFrame(data.features[: data.train_rows]).infer_objects()
    units = (_unit(column.dropna()) for _, column in table.items())
    return {position: unit for position, unit in enumerate(units) if unit}


def _unit(column: "pd.Series[Any]") -> float | None:
    """
    >>> [_unit(pd.Series(np.arange(50) * step)) for step in (1, 25, 0.25)]
    [None, 1.0, 0.01]
    """
    if not types.is_any_real_numeric_dtype(column) or column.nunique() <= FEW_VALUES:
        return None
    values = column[np.isfinite(column)].to_numpy(np.float64)
    precision = np.finfo(np.float32 if str(column.dtype).lower() == "float32" else float).eps
    for digits in range(300):
        if np.allclose(values.round(digits), values, rtol=4 * precision, atol=0):
            return 10.0**-digits if digits or values.std() >= LEAST_SPREAD else None
        if 10.0**-digits < 100 * precision * np.abs(values).max():
            break
    return 10.0**-digits


def jittered(data: Dataset, random: np.random.Generator) -> Features:
    """Add −1, 0 or 1 units to each training value. A 0, which often means none, stays."""
    features, train = data.features.copy(), slice(data.train_rows)
    cells = features.iloc if isinstance(features, pd.DataFrame) else features
    for position, unit in jitter_units(data).items():
        column = pd.Series(cells[train, position])
        values: NDArray[np.float64] = column.to_numpy(np.float64, na_value=np.nan)
        moved = values + unit * random.integers(-1, 2, len(values)) * (values != 0)
        moved = moved.round(round(-np.log10(unit)))
        cells[train, position] = pd.Series(moved).astype(column.dtype).array
    return features
