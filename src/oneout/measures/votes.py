"""Counting an ensemble's votes, as [person, class], and what they allow one to claim."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import REFERRED, Decisions, Prediction, decide
from oneout.measures.rules import TOP_CLASS, DecisionRule

Votes = NDArray[np.int64]
Model = TypeVar("Model")


@dataclass(frozen=True)
class Vote:
    """With an `alpha`, the voters differ in their seeds, and refer those they do not agree on.

    Without one, they learned from disjoint parts of the rows, so their votes give a proof.
    """

    alpha: float | None = None

    def decide(self, votes: Votes) -> Prediction:
        """A class's score is its share of the votes."""
        decisions = decide(votes)
        if self.alpha is not None:
            decisions[is_referred(votes, self.alpha)] = REFERRED
        return Prediction((votes / votes.sum(axis=1, keepdims=True)).astype(np.float32), decisions)

    def radius(self, votes: Votes) -> NDArray[np.int64] | None:
        return certified_radius(votes) if self.alpha is None else None

    def last_rule(self, rule: DecisionRule) -> DecisionRule:
        """The rule applies to each voter."""
        return TOP_CLASS

    def panel(
        self, ask: Callable[[Any], Prediction], rule: DecisionRule, people: int, classes: int
    ) -> "Counted":
        return Counted(self, Count(lambda model: rule.apply(ask(model)).decisions, people, classes))


class Count(Generic[Model]):
    """Counts ballots: each is a model, the one class that a voter knows, or None for no vote.

    It keeps its first count, so that for a removal it asks only the voters that changed.

    >>> count = Count(np.array, people=2, classes=2)
    >>> count([(0, 1), 1, None]).tolist(), count([(0, 1), 0, (1, 1)]).tolist()
    ([[1, 1], [0, 2]], [[2, 1], [1, 2]])
    """

    def __init__(self, ask: Callable[[Model], Decisions], people: int, classes: int) -> None:
        self._ask, self._shape = ask, (people, classes)
        self._first: tuple[Sequence[Model | int | None], Votes] | None = None

    def __call__(self, ballots: Sequence[Model | int | None]) -> Votes:
        if self._first is None:
            self._first = ballots, self._votes(ballots)
        first, votes = self._first
        changed = [n for n, ballot in enumerate(ballots) if ballot != first[n]]
        if 2 * len(changed) > len(ballots):
            return self._votes(ballots)
        old, new = (self._votes([each[n] for n in changed]) for each in (first, ballots))
        return votes - old + new

    def _votes(self, ballots: Sequence[Model | int | None]) -> Votes:
        votes, people = np.zeros(self._shape, np.int64), np.arange(self._shape[0])
        for ballot in ballots:
            if ballot is not None:
                votes[people, ballot if isinstance(ballot, int) else self._ask(ballot)] += 1
        return votes


@dataclass(frozen=True)
class Counted:
    """Decides from ballots."""

    vote: Vote
    count: Count[Any]

    def decide(self, ballots: Sequence[Any]) -> Prediction:
        return self.vote.decide(self.count(ballots))

    def radius(self, ballots: Sequence[Any]) -> NDArray[np.int64] | None:
        return self.vote.radius(self.count(ballots))


def certified_radius(votes: Votes) -> NDArray[np.int64]:
    """Return how many votes can change, in any way, with the winner still the same.

    A tie goes to the lower class (Levine and Feizi).

    >>> certified_radius(np.array([[3, 1], [1, 3], [2, 2], [0, 5]]))
    array([1, 0, 0, 2])
    """
    winner, classes = votes.argmax(axis=1)[:, None], np.arange(votes.shape[1])
    rivals = np.where(classes == winner, 0, votes + (classes < winner))
    return np.asarray((votes.max(axis=1) - rivals.max(axis=1)) // 2)


def is_referred(votes: Votes, alpha: float) -> NDArray[np.bool_]:
    """Mark whose top two counts a two-sided binomial test cannot tell apart at the level alpha.

    >>> is_referred(np.array([[9, 1], [2, 8], [5, 0]]), 0.05)
    array([False,  True,  True])
    """
    second, first = np.sort(votes, axis=1)[:, -2:].T
    totals, total = np.unique(first + second, return_inverse=True)
    allowed = np.array([_most_dissent(each, alpha) for each in totals.tolist()], int)
    return np.asarray(second > allowed[total])


def _most_dissent(total: int, alpha: float) -> int:
    """Return the most votes that the runner-up may have in a decision, or −1 if none will do."""
    dissent, outcomes = 0, 1
    while 2 * outcomes / 2**total <= alpha:
        dissent += 1
        outcomes += math.comb(total, dissent)
    return dissent - 1


def fewest_models(alpha: float) -> int:
    """Return the size of the smallest ensemble that does not refer everyone.

    >>> fewest_models(0.05)
    6
    """
    return math.ceil(math.log2(2 / alpha))
