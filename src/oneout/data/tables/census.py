"""Leave-one-out counts over a column's cells: for all rows, and then without each person."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Counts = NDArray[Any]
"""The figure for all rows, followed by that without each person."""
NOBODY = -1


@dataclass(frozen=True)
class Census:
    """Counts cells over all rows, and again without each of the `people`.

    `owners` numbers each row's person, or has NOBODY for a row that always stays.

    >>> census, cells = Census(np.array([0, 0, 1]), 2), pd.Series(["a", "b", "b"])
    >>> census.count(cells == "b"), census.distinct(cells, cells != "")
    (array([2, 1, 1]), array([2, 1, 2]))
    """

    owners: NDArray[np.intp] | None = None
    people: int = 0

    def count(self, marked: Any) -> Counts:
        marked = np.asarray(marked)
        return self._less(int(marked.sum()), None if self.owners is None else self.owners[marked])

    def distinct(self, cells: "pd.Series[Any]", marked: Any) -> Counts:
        if self.owners is None:
            return self._less(cells[np.asarray(marked)].nunique(), None)
        codes, values = pd.factorize(cells[np.asarray(marked)])
        owners, sole = self.owners[np.asarray(marked)], np.empty(len(values), np.intp)
        sole[codes] = owners
        sole[codes[sole[codes] != owners]] = NOBODY
        return self._less(len(values), sole)

    def span(self, values: NDArray[Any]) -> Counts:
        """Return the largest value less the smallest. NaN does not count."""
        spans = np.full(1 + self.people, np.nanmax(values) - np.nanmin(values))
        if self.owners is not None:
            for person in {*self.owners[[np.nanargmin(values), np.nanargmax(values)]]} - {NOBODY}:
                rest = values[(self.owners != person) & ~np.isnan(values)]
                spans[1 + person] = np.ptp(rest) if len(rest) else 0
        return spans

    def _less(self, total: int, owners: NDArray[np.intp] | None) -> Counts:
        removed = (
            np.zeros(1, int)
            if owners is None
            else np.bincount(owners + 1, minlength=1 + self.people)
        )
        removed[0] = 0
        return total - removed
