"""The rows of one audit, split and ready for a learner."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.people import People
from oneout.fingerprints import fingerprint, table_fingerprint

Features = Any
"""[person, feature]: float32 for a network; any array, or a data frame, for an estimator."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everyone who is scored: first the training rows, then the test rows.

    `loo_indices` gives, for each training row, the `loo_index` that removes it; by default that is
    its position. `People` explains the other fields.
    """

    name: str
    features: Features
    labels: NDArray[np.int64]
    ids: tuple[str, ...]
    classes: tuple[str, ...]
    train_rows: int
    noun: str = "people"
    unit: str = "person"
    loo_indices: NDArray[np.int64] | None = None
    groups: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    favourable: int | None = None

    @property
    def people(self) -> People:
        is_train = np.arange(len(self.labels)) < self.train_rows
        described = (self.classes, self.groups, self.favourable, self.noun, self.unit)
        return People(self.ids, self.labels, is_train, *described)

    @cached_property
    def possible_removals(self) -> int:
        return self.train_rows if self.loo_indices is None else int(self.loo_indices.max()) + 1

    def rows_of(self, loo_index: int) -> tuple[int, ...]:
        """Return the training rows that one removal takes out."""
        if self.loo_indices is None:
            return (loo_index,)
        return tuple(np.flatnonzero(self.loo_indices == loo_index).tolist())

    def take(self, rows: NDArray[np.int64]) -> Features:
        """Return the features of some rows."""
        is_array = isinstance(self.features, np.ndarray)
        return self.features[rows] if is_array else self.features.iloc[rows]

    @cached_property
    def fingerprint(self) -> str:
        tables = (self.features, self.labels, self.loo_indices)
        hashes = [table_fingerprint(table) for table in tables if table is not None]
        return fingerprint(hashes, self.ids, self.classes, self.train_rows)
