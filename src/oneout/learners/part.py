"""The learner for one part of a partitioned model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset, Features
from oneout.fingerprints import code_fingerprint, table_fingerprint
from oneout.learners.protocol import Advance, Delegating, Learner
from oneout.measures.decisions import Prediction
from oneout.members import Member


@dataclass(frozen=True, eq=False)
class PartLearner(Delegating):
    """Trains `learner` on these `rows` alone, in this order, and scores everyone."""

    learner: Learner[Any]
    rows: NDArray[np.intp]

    def identity(self) -> Any:
        own = [table_fingerprint(self.rows), code_fingerprint("learners/part")]
        return [self.learner.identity(), *own]

    def fit(self, data: Dataset, members: Sequence[Member], advance: Advance) -> list[Any]:
        inside = (np.flatnonzero(np.isin(self.rows, member.left_out)) for member in members)
        own = [replace(m, left_out=tuple(i.tolist())) for m, i in zip(members, inside, strict=True)]
        return self.learner.fit(data.split_anew(self.rows, self.rows[:0]), own, advance)

    def predict(self, model: Any, features: Features) -> Prediction:
        return self.learner.predict(model, features)

    def workload(self, train_rows: int) -> Hashable:
        return self.learner.workload(len(self.rows))

    def seconds(self, data: Dataset, stack: int) -> float:
        others = np.arange(len(self.rows), len(data.labels))
        return self.learner.seconds(data.split_anew(self.rows, others), stack)

    def dump(self, model: Any) -> bytes:
        return self.learner.dump(model)

    def load(self, stored: bytes) -> Any:
        return self.learner.load(stored)
