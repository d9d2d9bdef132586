"""What an audit keeps of its members: the decisions that they change, and the range of scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Decisions, Prediction, Scores
from oneout.measures.rules import TOP_CLASS, DecisionRule

COLUMNS = ("member", "person", "decision", "score", "is_removed")


@dataclass(frozen=True, eq=False)
class Changes:
    """A sparse table of the decisions in which so many `members` differ from the `baseline`.

    Its rows are sorted by member and then by person. `score` is the member's probability of the
    baseline's outcome, and `is_removed` marks the people whom that member left out.
    """

    baseline: Decisions
    members: int
    member: NDArray[np.int32]
    person: NDArray[np.int32]
    decision: NDArray[np.int16]
    score: NDArray[np.floating[Any]]
    is_removed: NDArray[np.bool_]

    def where(self, kept: NDArray[np.bool_]) -> "Changes":
        return replace(self, **{name: getattr(self, name)[kept] for name in COLUMNS})

    def decisions_of(self, member: int) -> Decisions:
        """Return one member's decisions about everyone."""
        rows = slice(*np.searchsorted(self.member, np.array([member, member + 1], np.int32)))
        decisions = self.baseline.copy()
        decisions[self.person[rows]] = self.decision[rows]
        return decisions

    def decisions_about(self, people: Sequence[int] | NDArray[np.intp]) -> Decisions:
        """Return all members' decisions about these people, who are sorted, as [member, person]."""
        found = self.where(np.isin(self.person, people))
        decisions: Decisions = np.repeat(self.baseline[None, people], self.members, axis=0)
        decisions[found.member, np.searchsorted(people, found.person)] = found.decision
        return decisions

    def also_in(self, other: "Changes") -> NDArray[np.bool_]:
        """Mark the changes that the other table's member of the same number makes too."""
        return np.isin(self._keys, other._keys)

    @property
    def _keys(self) -> NDArray[np.int64]:
        cells = self.member.astype(np.int64) * len(self.baseline) + self.person
        return np.asarray(cells * 2**16 + self.decision, np.int64)


class FlipStats:
    """Running statistics of members against a baseline, which read each member once.

    `low` and `high` bound each probability, as [person, class], over the baseline and the members
    that did not leave that person out. Members may come in any order, and be merged in any order.

    >>> scores = np.array([[0.75, 0.25], [0.5, 0.5]], np.float32)
    >>> stats = FlipStats(Prediction(scores, np.array([0, 0])))
    >>> stats.update(0, Prediction(scores[:, ::-1], np.array([1, 0])))
    >>> stats.changes.person, stats.largest_change
    (array([0], dtype=int32), array([0.5, 0. ], dtype=float32))
    """

    def __init__(self, baseline: Prediction, rule: DecisionRule = TOP_CLASS) -> None:
        self.baseline, self.rule = baseline, rule
        self.low, self.high = baseline.scores.copy(), baseline.scores.copy()
        self._outcomes = baseline.outcomes
        self._changed: dict[int, tuple[NDArray[Any], ...]] = {}

    @classmethod
    def of(
        cls,
        baseline: Prediction,
        members: Iterable[tuple[Prediction, Sequence[int]]],
        rule: DecisionRule = TOP_CLASS,
    ) -> "FlipStats":
        """Read these predictions, each with the rows that it left out."""
        stats = cls(baseline, rule)
        for key, member in enumerate(members):
            stats.update(key, *member)
        return stats

    def update(self, key: int, prediction: Prediction, removed: Sequence[int] = ()) -> None:
        """Add a member. The members are numbered in the order of their keys."""
        (scores, decisions), is_removed = prediction, np.zeros(len(self.low), bool)
        is_removed[list(removed)] = True
        rows = np.flatnonzero(self.rule.changed(self.baseline, prediction)).astype(np.int32)
        shown = scores[rows, self._outcomes[rows]]
        self._changed[key] = rows, decisions[rows].astype(np.int16), shown, is_removed[rows]
        scores = scores.copy()
        scores[list(removed)] = self.baseline.scores[list(removed)]
        self._widen(scores, scores)

    def merge(self, other: "FlipStats") -> None:
        """Add the members of other statistics with the same baseline."""
        self._changed |= other._changed
        self._widen(other.low, other.high)

    def _widen(self, low: Scores, high: Scores) -> None:
        np.minimum(self.low, low, out=self.low)
        np.maximum(self.high, high, out=self.high)
        vars(self).pop("changes", None)

    @cached_property
    def changes(self) -> Changes:
        members = [self._changed[key] for key in sorted(self._changed)]
        member = np.repeat(np.arange(len(members), dtype=np.int32), [len(m[0]) for m in members])
        empty = [np.empty(0, kind) for kind in (np.int32, np.int16, self.low.dtype, bool)]
        columns = map(np.concatenate, zip(empty, *members, strict=True))
        return Changes(self.baseline.decisions, len(members), member, *columns)

    @property
    def largest_change(self) -> Scores:
        """Each person's largest change in any class's probability, by someone else's removal."""
        scores = self.baseline.scores
        return np.asarray(np.maximum(self.high - scores, scores - self.low).max(axis=1))
