"""New rows join the training data, after the others."""

from dataclasses import dataclass, field, replace

import numpy as np

from oneout.data.arrays import joined_features
from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.errors import InputError
from oneout.members import Member
from oneout.perturbations.base import Perturbation
from oneout.summary import Settings


@dataclass(frozen=True)
class WithRows:
    key: str
    rows: Dataset = field(compare=False, repr=False)

    is_control = False

    def applied(self, data: Dataset) -> Dataset:
        train, added = data.bare.only(np.arange(data.train_rows)), self.rows
        weights = [each.weights for each in (train, added) if each.weights is not None]
        return replace(
            train,
            features=joined_features(train.features, added.features),
            labels=np.concatenate([train.labels, added.labels]),
            weights=np.concatenate(weights) if weights else None,
            ids=train.ids + added.ids,
            train_rows=train.train_rows + added.train_rows,
            loo_indices=None,
        )


class Add(Perturbation):
    file: str | None = None

    label = "The rows added"
    noun = "addition"

    def settings(self, data: Dataset) -> Settings:
        assert data.added is not None
        found = {"size": data.added.train_rows, "hash": data.added.fingerprint[:12]}
        return self.own_keys | {f"perturbation.{key}": found[key] for key in found}

    def check(self, data: Dataset) -> None:
        if data.added is None:
            raise InputError("The perturbation add needs a table, and --add.")

    def possible(self, data: Dataset) -> int:
        return 1

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        assert data.added is not None
        return replace(baseline, edit=WithRows(data.added.fingerprint, data.added))

    def removal(self, data: Dataset, index: int) -> Removal:
        return Removal(index, "added rows", ())

    def had(self, unit: str) -> str:
        return f"{self._rows} been in the training data"

    def done(self, unit: str) -> str:
        return f"with {self._rows}"

    def under(self, name: str) -> str:
        return self.done("")

    @property
    def _rows(self) -> str:
        return "the added row" if self.size == 1 else f"the {self.size:,} added rows"
