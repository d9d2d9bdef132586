"""Shares of people, over each part of the split, and their intervals."""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from oneout.measures.bootstrap import RESAMPLES
from oneout.summary import Intervals, Shares

Z_95 = 1.959963984540054
Marks = NDArray[np.bool_]


@dataclass(frozen=True)
class Population:
    """Some rows of an audit. `person` numbers their ids, since one id can have several rows.

    Each method takes a value for every row of the audit, and gives a figure for `all`, `train`
    and `test`. A part with no rows has no share.

    >>> everyone = Population(np.arange(3), np.arange(3) < 2, np.arange(3))
    >>> everyone.shares(np.array([True, False, True]))
    {'all': 0.6666666666666666, 'train': 0.5, 'test': 1.0}
    """

    rows: NDArray[np.intp]
    is_train: Marks
    person: NDArray[np.intp]

    @property
    def parts(self) -> dict[str, NDArray[np.intp]]:
        train = self.is_train[self.rows]
        return {"all": self.rows, "train": self.rows[train], "test": self.rows[~train]}

    def sizes(self) -> dict[str, int]:
        return {part: len(rows) for part, rows in self.parts.items()}

    def counts(self, marked: Marks) -> dict[str, int]:
        return {part: int(marked[rows].sum()) for part, rows in self.parts.items()}

    def shares(self, values: NDArray[Any]) -> Shares:
        found = {p: float(values[r].mean()) if len(r) else None for p, r in self.parts.items()}
        return cast(Shares, found)

    def intervals(self, marked: Marks) -> Intervals:
        found = {
            part: interval(marked[rows], self.person[rows]) if len(rows) else None
            for part, rows in self.parts.items()
        }
        return cast(Intervals, found)


def interval(marked: Marks, person: NDArray[np.intp]) -> list[float]:
    """Return a 95% interval for the share of marked rows.

    It is Wilson's where each person has one row. Otherwise it also covers a bootstrap over people,
    which alone is too narrow where few are marked. A bootstrap of people who all have the same
    share has no width, so there Wilson's counts each person once.
    """
    _, owner, rows = np.unique(person, return_inverse=True, return_counts=True)
    hits, share = np.bincount(owner, marked), float(marked.mean())
    if len(rows) == len(marked) or np.ptp(hits / rows) == 0:
        return wilson(share, len(rows))
    kinds, people = np.unique(np.stack([hits, rows], axis=1), axis=0, return_counts=True)
    drawn = np.random.RandomState(0).multinomial(len(rows), people / len(rows), RESAMPLES) @ kinds
    ends = [*np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975]), *wilson(share, len(marked))]
    return [float(min(ends)), float(max(ends))]


def wilson(share: float, size: int) -> list[float]:
    """Return Wilson's 95% interval.

    >>> np.round(wilson(0.2, 200), 2).tolist()
    [0.15, 0.26]
    """
    centre = share * size + Z_95**2 / 2
    spread = Z_95 * math.sqrt(size * share * (1 - share) + Z_95**2 / 4)
    low, high = ((centre + sign * spread) / (size + Z_95**2) for sign in (-1, 1))
    return [0.0 if share == 0 else low, 1.0 if share == 1 else high]
