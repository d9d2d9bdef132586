"""Leave-one-out unfairness: whose decision changes when a training row is left out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oneout.measures.changes import Changes
from oneout.measures.decisions import is_flip

NEVER = -1


@dataclass(frozen=True)
class Flips:
    """Where some members' decisions differ from the baseline's.

    As [person]: `by_others` counts the members that flip someone whom they did not leave out,
    `by_self` those that flip someone whom they did, and `first` is the position of the first of
    `by_others`, or NEVER. As [member]: `of_train` and `of_test` count the others that it flips.
    As [person, class]: `towards` splits `by_others` by the decision that they give instead.

    A move between a decision and a referral is no flip. `moves` counts those, as `by_others` does.
    """

    by_others: NDArray[np.int64]
    by_self: NDArray[np.int64]
    first: NDArray[np.int64]
    of_train: NDArray[np.int64]
    of_test: NDArray[np.int64]
    towards: NDArray[np.int64]
    moves: NDArray[np.int64]

    @property
    def luf(self) -> NDArray[np.bool_]:
        """Who is flipped by the removal of someone else."""
        return self.by_others > 0

    @property
    def luf_paper(self) -> NDArray[np.bool_]:
        """Who is flipped by any removal, their own included."""
        return self.luf | (self.by_self > 0)


def count_flips(changes: Changes, is_train: NDArray[np.bool_], classes: int) -> Flips:
    """Count a table of changed decisions by person and by member."""
    people, flipped = len(is_train), is_flip(changes.baseline[changes.person], changes.decision)
    flips, first = changes.where(flipped & ~changes.is_removed), np.full(people, NEVER)
    found, row = np.unique(flips.person, return_index=True)
    first[found] = flips.member[row]
    cells = flips.person.astype(np.int64) * classes + flips.decision
    return Flips(
        by_others=np.bincount(flips.person, minlength=people),
        by_self=np.bincount(changes.person[flipped & changes.is_removed], minlength=people),
        first=first,
        of_train=np.bincount(flips.member[is_train[flips.person]], minlength=changes.members),
        of_test=np.bincount(flips.member[~is_train[flips.person]], minlength=changes.members),
        towards=np.bincount(cells, minlength=people * classes).reshape(people, classes),
        moves=np.bincount(changes.person[~flipped & ~changes.is_removed], minlength=people),
    )
