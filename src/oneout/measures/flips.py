"""Leave-one-out unfairness: whose decision changes when a training row is left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Decisions, is_flip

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

    def directions(self, baseline: Decisions, favourable: int) -> dict[str, NDArray[np.bool_]]:
        """Who is flipped `from_favourable`, and who `to_favourable`."""
        return {
            "from_favourable": self.luf & (baseline == favourable),
            "to_favourable": self.towards[:, favourable] > 0,
        }


def count_flips(
    baseline: Decisions,
    members: Iterable[tuple[Decisions, Sequence[int]]],
    is_train: NDArray[np.bool_],
    classes: int,
) -> Flips:
    """Compare each member's decisions, given with the people it left out, with the baseline's.

    Members are read one at a time, so memory does not grow with their number.

    >>> without_first = (np.array([1, 0, 0]), [0])
    >>> flips = count_flips(np.array([0, 0, 1]), [without_first], np.arange(3) < 2, classes=2)
    >>> flips.luf, flips.luf_paper
    (array([False, False,  True]), array([ True, False,  True]))
    """
    by_others, by_self, moves = np.zeros((3, len(baseline)), np.int64)
    first = np.full(len(baseline), NEVER)
    towards = np.zeros((len(baseline), classes), np.int64)
    of_train, of_test = [], []
    for position, (decisions, left_out) in enumerate(members):
        flipped, own = is_flip(baseline, decisions), list(left_out)
        moved = (decisions != baseline) & ~flipped
        by_self[own] += flipped[own]
        flipped[own] = moved[own] = False
        moves += moved
        first[flipped & (by_others == 0)] = position
        by_others += flipped
        towards[flipped, decisions[flipped]] += 1
        of_train.append(np.sum(flipped & is_train))
        of_test.append(np.sum(flipped & ~is_train))
    counts = (np.array(of_train, np.int64), np.array(of_test, np.int64))
    return Flips(by_others, by_self, first, *counts, towards, moves)
