"""Aligning series and data frames by their index, so that each row stays with its person."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oneout.data.tables.words import word_key
from oneout.errors import InputError

Labelled = pd.Series | pd.DataFrame


class Order:
    """Aligns inputs to one row order: that of the first input that has an index.

    An index of 0, 1, 2, … may be true labels, or what `reset_index` left. If another input has the
    same numbers in another order it is refused, unless `trusts_positions` treats them as labels.

    >>> order = Order(pd.Series([1, 2], ["ann", "bo"]), "X")
    >>> order.of(pd.Series(["m", "f"], ["bo", "ann"]), "groups").tolist()
    ['f', 'm']
    """

    def __init__(self, first: Any, name: str, trusts_positions: bool = False) -> None:
        self._index = first.index if isinstance(first, Labelled) else None
        self._name, self._trusts_positions = name, trusts_positions

    def of(self, values: Any, name: str) -> Any:
        """Return the values in this order. Those with no labels are taken to be in it."""
        if isinstance(values, Mapping):
            return {key: self.of(column, f"{name}[{key!r}]") for key, column in values.items()}
        if not isinstance(values, Labelled):
            return values
        if self._index is None:
            self._index, self._name = values.index, name
        ours, theirs = self._index, values.index
        is_unlabelled = is_positions(ours) or is_positions(theirs)
        if (positions := places_of(ours, theirs)) is None:
            # Whoever reads the values refuses another length.
            if is_unlabelled or len(ours) != len(theirs):
                # Positions say nothing of the order, so the next labels are checked against these.
                if is_positions(ours) and len(ours) == len(theirs):
                    self._index, self._name = theirs, name
                return values
            raise InputError(
                f"{name} and {self._name} have different labels in their index, so their rows "
                "cannot be matched. Give them one index, or pass arrays in one order."
            )
        if is_unlabelled and len(ours) != len(theirs):
            return values
        if is_unlabelled and not self._trusts_positions and (np.diff(positions) != 1).any():
            raise InputError(
                f"{name} and {self._name} have the same index in different orders, and one may "
                f"have been reset. To match by label, pass {name}.loc[{self._name}.index]. "
                "To match by position, pass an array."
            )
        return values.iloc[positions]


def places_of(wanted: pd.Index, labels: pd.Index) -> Any:
    """Return each wanted label's position, or None if one is missing or ambiguous. 2 is "2"."""
    if wanted.equals(labels):
        return np.arange(len(wanted))
    first, second = (
        pd.Index([word_key(str(label)) for label in each]) for each in (wanted, labels)
    )
    if first.equals(second):
        return np.arange(len(wanted))
    if wanted.is_unique and labels.is_unique and wanted.isin(labels).all():
        return labels.get_indexer(wanted)
    if not (first.is_unique and second.is_unique and first.isin(second).all()):
        return None
    return second.get_indexer(first)


def is_positions(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))
