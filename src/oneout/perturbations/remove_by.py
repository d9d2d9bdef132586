"""One cohort, such as a hospital or a month, is left out of the training data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.errors import InputError
from oneout.fingerprints import fingerprint
from oneout.members import Member
from oneout.perturbations.base import Perturbation
from oneout.summary import Settings


class RemoveBy(Perturbation):
    column: str = "cohort"

    label = "One cohort left out"
    usual = None
    only_removes = True

    def settings(self, data: Dataset) -> Settings:
        return self.own_keys | {"perturbation.hash": _hash(data)}

    def check(self, data: Dataset) -> None:
        if data.cohorts is None:
            raise InputError(f"The perturbation {self.name} needs a table, and its flag.")
        if len(_cohorts(data)[0].rows) == data.train_rows:
            raise InputError(self._nothing_left())
        outcomes = np.bincount(data.strata[: data.train_rows], minlength=len(data.classes))
        for each in _cohorts(data):
            left = outcomes - np.bincount(data.strata[list(each.rows)], minlength=len(outcomes))
            if data.classes and (gone := np.flatnonzero((left == 0) & (outcomes > 0))).size:
                raise InputError(
                    f"The class {data.classes[gone[0]]!r} would have no training row "
                    f"{self.under(each.id)}, so no such model could be trained."
                )

    def possible(self, data: Dataset) -> int:
        return len(_cohorts(data))

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        return replace(baseline, left_out=self.removal(data, index).rows)

    def removal(self, data: Dataset, index: int) -> Removal:
        return _cohorts(data)[index]

    def takes_all(self, data: Dataset, rows: Sequence[int]) -> str | None:
        return next(
            (each.id for each in _cohorts(data) if rows and set(rows) <= set(each.rows)), None
        )

    def had(self, unit: str) -> str:
        return f"any one {self.column} been left out of the training data, with all its rows"

    def done(self, unit: str) -> str:
        return f"each time without all the rows that have one value of {self.column}"

    def under(self, name: str) -> str:
        return f"without {self.column} {name}"

    def _nothing_left(self) -> str:
        return f"{self.column} has one value in the training rows, so without it none is left."


@lru_cache(maxsize=2)
def _cohorts(data: Dataset) -> list[Removal]:
    """They come in the order of their names' hashes."""
    assert data.cohorts is not None
    names = pd.Series(data.cohorts[: data.train_rows])
    rows = {str(name): each for name, each in names.groupby(names).indices.items()}
    ordered = enumerate(sorted(rows, key=fingerprint))
    return [Removal(index, name, tuple(np.asarray(rows[name]).tolist())) for index, name in ordered]


def _hash(data: Dataset) -> str:
    return fingerprint([(each.id, each.rows) for each in _cohorts(data)])[:12]
