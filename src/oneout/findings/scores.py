"""The outputs of an audit's members, as scores.npz holds them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oneout.findings.trials import Trials
from oneout.measures.changes import Changes
from oneout.measures.decisions import Prediction, Scores
from oneout.measures.rules import DecisionRule

DENSE_REMOVALS, DENSE_SCORES = 100, 25_000_000
"""Past both of these, only the changed decisions are kept."""


def keeps_scores(removals: int, scores_each: int) -> bool:
    return removals <= DENSE_REMOVALS or removals * scores_each <= DENSE_SCORES


def scored_removals(trials: Trials) -> int:
    """Return how many of the first removals surely have their scores in the cache."""
    return min(len(trials.removals), DENSE_REMOVALS)


@dataclass(frozen=True, eq=False)
class MemberScores:
    """The baseline's prediction, and what each removal changes.

    `removed` pairs a removal's position with each row that it leaves out. `held` has the same
    removals with the batches held, where those were trained. `dense` yields each removal's scores.
    """

    baseline: Prediction
    removed: NDArray[np.int64]
    changes: Changes
    held: Changes | None
    dense: Callable[[], Iterator[Scores]] | None
    rule: DecisionRule

    @classmethod
    def of(cls, trials: Trials, held: Changes | None) -> "MemberScores":
        is_dense = keeps_scores(len(trials.removals), trials.baseline.scores.size)
        pairs = [(n, row) for n, removal in enumerate(trials.removals) for row in removal.rows]
        removed = np.array(pairs, np.int64).reshape(-1, 2)
        dense = trials.dense_scores if is_dense else None
        return cls(trials.baseline, removed, trials.stats.changes, held, dense, trials.rule)

    def scores_of(self, row: int) -> NDArray[np.float64]:
        """Return each removal's probability of this row's outcome, or NaN where it is not kept."""
        if self.dense is not None:
            outcome = self.rule.outcomes(self.baseline)[row]
            return np.array([scores[row, outcome] for scores in self.dense()], float)
        found = self.changes.where(self.changes.person == row)
        scores = np.full(found.members, np.nan)
        scores[found.member] = found.score
        return scores
