"""Statistics of a column's training rows without some people, with no pass for each removal."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.errors import NoShortcutError
from oneout.shortcut.intervals import Figure, Floats, Interval, value_or_size

MOST_FILLS = 50
Marks = NDArray[np.bool_]


class Removed(ABC):
    """Some ways to remove people. `owner` has each training row's person, and NaN is no value."""

    def __init__(self, owner: NDArray[np.int64]) -> None:
        self.owner, self.people = owner, int(owner.max()) + 1
        self.rows = self.total(np.ones(len(owner)))

    def by_person(self, values: NDArray[Any]) -> Floats:
        return np.asarray(np.bincount(self.owner, values, self.people), float)

    @abstractmethod
    def total(self, values: NDArray[Any]) -> Figure:
        """Sum the values of the removed rows."""

    @abstractmethod
    def spares(self, codes: NDArray[Any], spare: NDArray[Any]) -> Marks:
        """Mark the removals that take no more of any code's rows than it has to `spare`."""

    @abstractmethod
    def quantiles(
        self, values: Floats, shares: Sequence[float], gaps: Marks | None = None, shift: Any = 0
    ) -> list[Figure]:
        """Return those of the remaining values, once those in the `gaps` have moved by `shift`."""

    def mean_shift(self, values: Floats) -> Figure:
        known, deviations = _deviations(values)
        left: Any = known.sum() - self.total(known)
        shift: Figure = self.total(-deviations) / left
        return shift

    def variance(self, values: Floats, gaps: Marks | None = None, shift: Any = 0) -> Figure:
        """Return that of the remaining values, once those in the `gaps` have moved by `shift`."""

        def left(each: NDArray[Any]) -> Any:
            return each.sum() - self.total(each)

        known, deviations = _deviations(values)
        count, first, second = left(known), left(deviations), left(deviations**2)
        if gaps is not None:
            moved = shift * left(gaps)
            first, second = first + moved, second + shift * (2 * left(gaps * deviations) + moved)
        variance: Figure = (second - first * first / count) / count
        return variance


def _deviations(values: Floats) -> tuple[Marks, Floats]:
    known = ~np.isnan(values)
    return known, np.where(known, values - values[known].mean(), 0)


class EachPerson(Removed):
    """The removal of each person by themselves."""

    def total(self, values: NDArray[Any]) -> Floats:
        return self.by_person(values)

    def spares(self, codes: NDArray[Any], spare: NDArray[Any]) -> Marks:
        rows = np.flatnonzero(spare[codes] < value_or_size(self.rows)[self.owner])
        pairs, taken = np.unique(self.owner[rows] * len(spare) + codes[rows], return_counts=True)
        person, code = np.divmod(pairs, len(spare))
        return np.asarray(np.bincount(person[taken > spare[code]], minlength=self.people) == 0)

    def quantiles(
        self, values: Floats, shares: Sequence[float], gaps: Marks | None = None, shift: Any = 0
    ) -> list[Figure]:
        if gaps is None or not gaps.any():
            return list(self._quantiles(values, shares))
        shifts, which = np.unique(np.nan_to_num(shift), return_inverse=True)
        if len(shifts) > MOST_FILLS:
            raise NoShortcutError(
                "the proof does not cover a RobustScaler after a fill that moves in so many ways"
            )
        found = np.zeros((len(shares), self.people))
        for n, each in enumerate(shifts):
            found[:, which == n] = self._quantiles(values + each * gaps, shares)[:, which == n]
        return list(found)

    def _quantiles(self, values: Floats, shares: Sequence[float]) -> Floats:
        count, remaining = self.ranked(values)
        found = []
        for place in np.outer(shares, count - 1):
            low, high = remaining(np.floor(place)), remaining(np.ceil(place))
            found.append(low + (high - low) * (place % 1))
        return np.array(found)

    def ranked(self, values: Floats) -> tuple[NDArray[np.intp], Callable[[NDArray[Any]], Floats]]:
        """Return how many values each removal leaves, and a function from their ranks to them."""
        order = np.argsort(values)[: np.sum(~np.isnan(values))]
        ranked, owner = values[order], self.owner[order]
        ranks, taken = np.argsort(owner, kind="stable"), np.bincount(owner, minlength=self.people)
        owner = owner[ranks]
        # How many of other people's values lie before each of a person's own.
        before = ranks - np.arange(len(ranks)) + (np.cumsum(taken) - taken)[owner]

        def remaining(rank: Floats) -> Floats:
            skipped = np.bincount(owner, before <= rank[owner], self.people)
            return np.asarray(ranked.take((rank + skipped).astype(np.intp), mode="clip"))

        return len(ranked) - taken, remaining


class AnyPeople(Removed):
    """The removal of any set of up to 1, 2, … `most` people. Its figures are intervals."""

    def __init__(self, owner: NDArray[np.int64], most: int) -> None:
        self._most = most
        super().__init__(owner)

    def largest(self, by_person: Floats) -> Floats:
        """Return the largest sum that each size of set can have."""
        return np.sort(by_person.clip(min=0))[::-1][: self._most].cumsum()

    def total(self, values: NDArray[Any]) -> Interval:
        sums = self.by_person(values)
        return Interval(-self.largest(-sums), self.largest(sums))

    def spares(self, codes: NDArray[Any], spare: NDArray[Any]) -> Marks:
        is_scarce = spare < np.bincount(codes, minlength=len(spare))
        return np.asarray(value_or_size(self.rows) <= spare[is_scarce].min(initial=len(codes)))

    def quantiles(
        self, values: Floats, shares: Sequence[float], gaps: Marks | None = None, shift: Any = 0
    ) -> list[Figure]:
        ranked, taken = np.sort(values[~np.isnan(values)]), value_or_size(self.rows)
        moved = 0 if gaps is None else value_or_size(shift)

        def at(rank: Floats) -> Floats:
            return np.asarray(ranked.take(rank.astype(np.intp), mode="clip"))

        places = np.outer(shares, len(ranked) - taken - 1)
        return [Interval(at(np.floor(p)) - moved, at(np.ceil(p) + taken) + moved) for p in places]
