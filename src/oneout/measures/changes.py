"""What an audit keeps of its members: the decisions that they change, and the range of scores."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Decisions, Prediction, Scores
from oneout.measures.rules import TOP_CLASS, DecisionRule

STEPS = 2**32
"""Moves are summed in whole steps of the largest score, so that their order does not matter."""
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


class Reduced(NamedTuple):
    """The statistics of the members with these `keys`, as flat arrays.

    `changes` has the columns of `Changes`, with a member's key in the place of its number.
    `moved` sums each person's changes of score.
    """

    keys: NDArray[np.int64]
    changes: tuple[NDArray[Any], ...]
    low: Scores
    high: Scores
    moved: NDArray[np.int64] | int = 0

    @classmethod
    def joined(cls, parts: Sequence["Reduced"]) -> "Reduced":
        """A part that repeats a member is left out, as the sums would count that twice."""
        apart, seen = [], set[int]()
        for part in parts:
            if seen.isdisjoint(own := part.keys.tolist()):
                apart.append(part)
                seen.update(own)
        return cls.of_apart(apart)

    @classmethod
    def of_apart(cls, parts: Sequence["Reduced"]) -> "Reduced":
        """Join parts that share no member."""
        keys, changes, low, high, moved = zip(*parts, strict=True)
        ends = reduce(np.minimum, low), reduce(np.maximum, high)
        return cls(*_joined(keys, changes), *ends, sum(moved))

    @property
    def packed(self) -> bytes:
        np.savez(file := io.BytesIO(), self.keys, *self.changes, self.low, self.high, self.moved)
        return file.getvalue()

    @classmethod
    def unpacked(cls, content: bytes) -> "Reduced":
        keys, *changes, low, high, moved = np.load(io.BytesIO(content)).values()
        return cls(keys, tuple(changes), low, high, moved)


def _joined(
    keys: Sequence[NDArray[np.int64]], changes: Sequence[Sequence[NDArray[Any]]]
) -> tuple[NDArray[np.int64], tuple[NDArray[Any], ...]]:
    """Sort by member and person. A member that was read twice counts once."""
    key, person, *_ = columns = list(map(np.concatenate, zip(*changes, strict=True)))
    _, rows = np.unique(key.astype(np.int64) << 32 | person, return_index=True)
    return _distinct(keys), tuple(column[rows] for column in columns)


def _distinct(keys: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """Keys are small whole numbers, which are quicker to count than to sort."""
    return np.flatnonzero(np.bincount(np.concatenate(keys).astype(np.int64)))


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
        self._moved = np.zeros(len(self.low), np.int64)
        self._step = (float(np.abs(baseline.scores).max(initial=0)) or 1) / STEPS
        self._outcomes = rule.outcomes(baseline)
        kinds = (np.int32, np.int32, np.int16, self.low.dtype, bool)
        self._keys: list[NDArray[np.int64]] = [np.empty(0, np.int64)]
        self._changes: list[tuple[NDArray[Any], ...]] = [tuple(np.empty(0, each) for each in kinds)]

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
        scores, is_removed = prediction.scores, np.zeros(len(self.low), bool)
        is_removed[list(removed)] = True
        decisions = self.rule.against(self.baseline, prediction)
        rows = np.flatnonzero(decisions != self.baseline.decisions).astype(np.int32)
        shown = scores[rows, self._outcomes[rows]]
        member = np.full(len(rows), key, np.int32)
        changes = member, rows, decisions[rows].astype(np.int16), shown, is_removed[rows]
        scores = scores.copy()
        scores[list(removed)] = self.baseline.scores[list(removed)]
        moved = np.abs(scores - self.baseline.scores) @ np.full(
            scores.shape[1], 1 / scores.shape[1]
        )
        steps = np.rint(moved / self._step).clip(max=2**50).astype(np.int64)
        self.merge(Reduced(np.array([key]), changes, scores, scores, steps))

    def merge(self, other: Reduced) -> None:
        """Add members with the same baseline."""
        self._keys.append(other.keys)
        self._changes.append(other.changes)
        np.minimum(self.low, other.low, out=self.low)
        np.maximum(self.high, other.high, out=self.high)
        self._moved += other.moved
        vars(self).pop("changes", None)

    @property
    def reduced(self) -> Reduced:
        keys, changes = _joined(self._keys, self._changes)
        self._keys, self._changes = [keys], [changes]
        return Reduced(keys, changes, self.low, self.high, self._moved)

    @property
    def keys(self) -> NDArray[np.int64]:
        return _distinct(self._keys)

    @cached_property
    def changes(self) -> Changes:
        keys, (key, *columns), *_ = self.reduced
        member = np.searchsorted(keys, key).astype(np.int32)
        return Changes(self.baseline.decisions, len(keys), member, *columns)

    @property
    def mean_change(self) -> NDArray[np.float64]:
        """Each person's absolute change, averaged over the classes and the members."""
        return np.asarray(self._moved * self._step / len(self.keys))

    @property
    def largest_change(self) -> Scores:
        """Each person's largest change in any class's probability, by someone else's removal."""
        scores = self.baseline.scores
        return np.asarray(np.maximum(self.high - scores, scores - self.low).max(axis=1))
