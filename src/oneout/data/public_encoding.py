"""Encodings that learn nothing from any row, as the bound of differential privacy needs."""

import hashlib
from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from oneout.data.tables.words import word_key
from oneout.errors import InputError

CODE_BITS = 16
FREQUENCIES = (0.75, 2.5)
DAYS = 365.25
EPOCH_YEARS = 50
"""Dates count from 2020."""


class Learned(TypedDict, total=False):
    """One column's encoding. Scaled levels have a list in `centre` and in `scale`."""

    levels: list[str]
    origin: float
    centre: Any
    scale: Any
    gaps: bool
    edges: list[float]
    gap_steps: int
    public: str
    bounds: tuple[float, float] | None


def public_columns(table: Any, bounds: Mapping[str, tuple[float, float]]) -> list[Learned]:
    """Describe each column by its type alone, and by any public bounds of its numbers."""
    kinds = {str(name): _kind(column) for name, column in pd.DataFrame(table).items()}
    if odd := [name for name in bounds if kinds.get(name) != "number"]:
        numbers = ", ".join(name for name, kind in kinds.items() if kind == "number")
        raise InputError(f"remedy.bounds names {odd[0]}, and the number features are: {numbers}.")
    return [{"public": kind, "bounds": bounds.get(name)} for name, kind in kinds.items()]


def public_width(column: Learned) -> int:
    if column["public"] == "category":
        return CODE_BITS
    return 2 if column["bounds"] else 2 + 2 * len(FREQUENCIES)


def public_block(column: Learned, values: Any) -> NDArray[np.float64]:
    """Encode a category's levels, or numbers and days with NaN where one is missing.

    A level gets the signs of its name's hash, however that is spelled. A number within bounds runs
    from −1 to 1. Any other gets its logarithm and a few sines and cosines of that, which tell near
    values apart at any magnitude.

    >>> public_block({"public": "number", "bounds": (0, 100)}, np.array([25, 400, np.nan]))
    array([[-0.5,  0. ],
           [ 1. ,  0. ],
           [ 0. ,  1. ]])
    """
    if column["public"] == "category":
        hashes = b"".join(
            hashlib.sha256(word_key(v).encode()).digest()[: CODE_BITS // 8] for v in values
        )
        bits = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(-1, CODE_BITS)
        return np.asarray((2.0 * bits - 1) / CODE_BITS**0.5)
    if column["bounds"]:
        low, high = column["bounds"]
        known = [2 * (values.clip(low, high) - low) / (high - low) - 1]
    else:
        size = np.arcsinh(values / DAYS - EPOCH_YEARS if column["public"] == "date" else values)
        known = [size / 8, *(wave(f * size) / 2 for f in FREQUENCIES for wave in (np.sin, np.cos))]
    return np.asarray(np.nan_to_num(np.column_stack([*known, np.isnan(values)])))


def _kind(column: "pd.Series[Any]") -> str:
    if types.is_datetime64_any_dtype(column):
        return "date"
    return "number" if types.is_numeric_dtype(column) else "category"
