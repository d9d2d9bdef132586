"""A quota: the best of the people who are decided about together get the favourable class."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.measures.decisions import NEARLY_EVERYONE, Decisions, Prediction, Scores
from oneout.measures.rules import DecisionRule


@dataclass(frozen=True)
class Quota(DecisionRule):
    """Gives `outcome` to the `top` share of each pool, or from 1 on to so many of the test rows.

    The training rows are a pool of their own, with the same share. `ties` has a hash of each id.
    """

    outcome: int
    top: float
    is_train: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool), compare=False)
    ties: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64), compare=False)

    name = "quota"
    predicts_class = False

    def among(self, ids: Sequence[str], is_train: NDArray[np.bool_] | None = None) -> "Quota":
        is_train = np.zeros(len(ids), bool) if is_train is None else is_train
        if self.top > (pool := int(np.sum(~is_train))):
            raise InputError(f"The quota is {self.top:,.0f}, and its pool has only {pool:,} rows.")
        if not 0 < (places := self.places(pool, pool)) < pool:
            raise InputError(
                f"The quota takes {places:,} of its pool of {pool:,}, so it decides nothing."
            )
        hashes = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in ids)
        return replace(self, is_train=is_train, ties=np.frombuffer(hashes, "<u8"))

    def places(self, pool: int, test_rows: int) -> int:
        """Return how many of a pool it takes.

        >>> Quota(1, 0.3).places(15, 10), Quota(1, 2).places(15, 10)
        (5, 3)
        """
        return int(pool * (self.top if self.top < 1 else self.top / test_rows) + 0.5 + 1e-9)

    def apply(self, prediction: Prediction) -> Prediction:
        is_in = self._from_line(prediction.scores) < 0
        return Prediction(prediction.scores, np.where(is_in, self.outcome, 1 - self.outcome))

    def confidence(self, scores: Scores) -> NDArray[np.float64]:
        """Return the share of their pool that lies between each person and the line."""
        return np.abs(self._from_line(scores))

    def tied(self, scores: Scores) -> int:
        """Count the test rows that have the last place's score, if they lie on both sides of it."""
        values = scores[~self.is_train]
        is_in = (self._from_line(scores) < 0)[~self.is_train]
        is_tied = (values == values[is_in][values[is_in, self.outcome].argmin()]).all(axis=1)
        return int(is_tied.sum() * (is_tied & ~is_in).any())

    def is_nearly_constant(self, prediction: Prediction, labels: Decisions | None) -> bool:
        """Where nearly all scores are equal, the ids decide."""
        counts = np.unique(prediction.scores[:, self.outcome], return_counts=True)[1]
        return bool(counts.max() >= NEARLY_EVERYONE * counts.sum())

    def _from_line(self, scores: Scores) -> NDArray[np.float64]:
        found, test_rows = np.zeros(len(scores)), int(np.sum(~self.is_train))
        for pool in map(np.flatnonzero, (self.is_train, ~self.is_train)):
            # Near 1 a probability runs out of digits, and its complement does not.
            keys = self.ties[pool], scores[pool, 1 - self.outcome], -scores[pool, self.outcome]
            ranks = np.arange(len(pool)) + 0.5 - self.places(len(pool), test_rows)
            found[pool[np.lexsort(keys)]] = ranks / max(len(pool), 1)
        return found
