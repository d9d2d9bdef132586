"""The edges that each removal gives a scorecard, with no pass over the rows for each."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.edges import edges_between, quantile_ranks, ranked_values
from oneout.shortcut.intervals import Floats
from oneout.shortcut.removed import EachPerson, Marks


class Edges(NamedTuple):
    """The distinct `lists` of one column's edges, and `which` of them each removal gives."""

    lists: list[list[float]]
    which: NDArray[np.intp]

    def are(self, edges: list[float]) -> Marks:
        return np.array([each == edges for each in self.lists])[self.which]


def edges_without(numbers: Floats, removed: EachPerson) -> Edges:
    values, which = ranked_values(numbers), np.zeros(removed.people, np.intp)
    if np.isnan(values).all():
        return Edges([edges_between([])], which)
    count, remaining = removed.ranked(values)
    quantiles = np.array(list(map(remaining, quantile_ranks(len(numbers) - removed.rows, count))))
    for marks in (count > 0, *quantiles[np.ptp(quantiles, axis=1) > 0]):
        which = pd.factorize(which * removed.people + pd.factorize(marks)[0])[0]
    first = np.unique(which, return_index=True)[1].tolist()
    found = [tuple(edges_between(quantiles[:, n].tolist() if count[n] else [])) for n in first]
    distinct = {each: n for n, each in enumerate(dict.fromkeys(found))}
    return Edges(list(map(list, distinct)), np.array([distinct[each] for each in found])[which])
