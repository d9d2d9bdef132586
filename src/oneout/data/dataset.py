"""The people of one audit, encoded and split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oneout.fingerprints import array_fingerprint, fingerprint


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everyone who is scored: first the training rows in `loo_index` order, then the test rows.

    `features` is [person, feature]. `labels` holds positions in `classes`. In a report, `noun`
    names the rows ("applicants") and `unit` names what one removal takes out ("person").
    """

    name: str
    features: NDArray[np.float32]
    labels: NDArray[np.int64]
    ids: tuple[str, ...]
    classes: tuple[str, ...]
    train_rows: int
    noun: str = "people"
    unit: str = "person"

    @property
    def is_train(self) -> NDArray[np.bool_]:
        return np.arange(len(self.labels)) < self.train_rows

    @cached_property
    def fingerprint(self) -> str:
        arrays = [array_fingerprint(array) for array in (self.features, self.labels)]
        return fingerprint(arrays, self.ids, self.classes, self.train_rows)
