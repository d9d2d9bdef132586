"""The learner for one part of a partitioned model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset, Features
from oneout.data.encoding import Encoding, encoded
from oneout.fingerprints import code_fingerprint, table_fingerprint
from oneout.learners.protocol import Advance, Learner
from oneout.learners.user_code import UserCode
from oneout.measures.decisions import Prediction
from oneout.members import Member
from oneout.training.devices import Device

CODE = ("learners/part", "data/encoding", "data/tables/spelling", "data/tables/words")


@dataclass(frozen=True, eq=False)
class PartLearner:
    """Trains `learner` on these `rows` alone, in this order, and scores everyone.

    A network has the part's own `encoding`.
    """

    learner: Learner[Any]
    rows: NDArray[np.intp]
    encoding: Encoding | None
    _last_fed: list[Features] = field(default_factory=list, init=False)

    @property
    def stack_size(self) -> int:
        return self.learner.stack_size

    @property
    def stack_step(self) -> int:
        return self.learner.stack_step

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.learner.libraries

    @property
    def device(self) -> Device:
        return self.learner.device

    @property
    def code(self) -> UserCode:
        return self.learner.code

    def identity(self) -> Any:
        own = [table_fingerprint(self.rows), self.encoding and self.encoding.columns]
        return [self.learner.identity(), *own, code_fingerprint(*CODE)]

    def fit(self, data: Dataset, members: Sequence[Member], advance: Advance) -> list[Any]:
        inside = (np.flatnonzero(np.isin(self.rows, member.left_out)) for member in members)
        own = [replace(m, left_out=tuple(i.tolist())) for m, i in zip(members, inside, strict=True)]
        return self.learner.fit(self._part(data), own, advance)

    def predict(self, model: Any, features: Features) -> Prediction:
        if self.encoding is not None:
            # The members of a stack score the same people, who are encoded once.
            if not self._last_fed or self._last_fed[0] is not features:
                self._last_fed[:] = features, self.encoding.for_network(features)
            features = self._last_fed[1]
        return self.learner.predict(model, features)

    def workload(self, train_rows: int) -> Hashable:
        return self.learner.workload(len(self.rows))

    def seconds(self, data: Dataset, stack: int) -> float:
        everyone = np.arange(len(data.labels))
        return self.learner.seconds(self._part(data, everyone[len(self.rows) :]), stack)

    def dump(self, model: Any) -> bytes:
        return self.learner.dump(model)

    def load(self, stored: bytes) -> Any:
        return self.learner.load(stored)

    def _part(self, data: Dataset, others: NDArray[np.intp] | None = None) -> Dataset:
        part = data.split_anew(self.rows, self.rows[:0] if others is None else others)
        return part if self.encoding is None else encoded(part, self.encoding)
