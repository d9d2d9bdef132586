"""Several models' figures on the same people, and 95% intervals for their differences."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from oneout.measures.bootstrap import draws
from oneout.measures.fairness import FEWEST_ROWS
from oneout.measures.ranking import auc_of_counts
from oneout.measures.shares import Z_95
from oneout.paired import Difference, Measured

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Statistic = Callable[[Floats], Floats]
"""From how often each person is drawn, as [person, resample], to a figure for each resample."""
BLOCK = 2_000_000


class Measure(Protocol):
    def statistic(self, rows: Indices, owner: Indices) -> Statistic:
        """Return it for these rows, whose people are numbered by `owner`."""


@dataclass(frozen=True, eq=False)
class Mean:
    """The mean of a value for each row, or its root.

    `step` is the least by which two values can differ. The values' sum may lack up to `lacks`.
    """

    values: NDArray[Any]
    step: float = 1.0
    lacks: float = 0.0
    is_root: bool = False

    def statistic(self, rows: Indices, owner: Indices) -> Statistic:
        totals, sizes = np.bincount(owner, self.values[rows]), np.bincount(owner).astype(float)
        return lambda times: (totals @ times / (sizes @ times)) ** (0.5 if self.is_root else 1)


@dataclass(frozen=True, eq=False)
class Auc:
    scores: NDArray[Any]
    is_second: NDArray[np.bool_]

    def statistic(self, rows: Indices, owner: Indices) -> Statistic:
        _, level = np.unique(self.scores[rows], return_inverse=True)
        first, second = (
            sparse.csr_array((marks.astype(float), (level, owner)))
            for marks in (~self.is_second[rows], self.is_second[rows])
        )
        return lambda times: auc_of_counts(first @ times, second @ times)


def measured_in_pairs(
    measures: dict[str, Sequence[Measure | None]], rows: Indices, person: NDArray[Any]
) -> dict[str, Measured]:
    """Measure each model on some rows. All figures share the resamples, of whole people.

    >>> right = [Mean(np.arange(100) < 60), Mean(np.arange(100) < 80)]
    >>> found = measured_in_pairs({"accuracy": right}, np.arange(100), np.arange(100))["accuracy"]
    >>> found["values"], found["differences"][1]["clear"]
    ([0.6, 0.8], True)
    """
    _, owner = np.unique(person[rows], return_inverse=True)
    people = int(owner.max()) + 1
    statistics = {
        each: each.statistic(rows, owner) for models in measures.values() for each in models if each
    }
    value = {each: float(of(np.ones((people, 1)))[0]) for each, of in statistics.items()}
    drawn: dict[Measure, list[Floats]] = {each: [] for each in statistics}
    resamples = draws(people)
    while block := list(islice(resamples, max(BLOCK // len(rows), 1))):
        times = np.ascontiguousarray(np.array(block, float).T)
        for each, of in statistics.items():
            drawn[each].append(of(times))

    def difference(first: Measure | None, other: Measure | None) -> Difference | None:
        if not first or not other or math.isnan(gap := value[other] - value[first]):
            return None
        gaps = np.concatenate(drawn[other]) - np.concatenate(drawn[first])
        # An AUC that rests on so few of one class that resamples often lack it has no interval.
        if people < 2 or np.isnan(gaps).mean() > 0.005:
            return {"value": gap, "interval": None, "clear": False}
        ends = np.nanquantile(gaps, [0.025, 0.975]).tolist()
        if isinstance(first, Mean) and isinstance(other, Mean) and not first.is_root:
            by_row = other.values[rows].astype(float) - first.values[rows]
            ends += adjusted_wald(by_row, owner, first.step)
            ends = [min(ends) - first.lacks / len(rows), max(ends) + other.lacks / len(rows)]
            ends = np.clip(ends, -1, 1).tolist() if first.step else ends
        is_clear = people >= FEWEST_ROWS and (ends[0] > 0 or ends[1] < 0)
        return {"value": gap, "interval": ends, "clear": is_clear}

    return {
        name: {
            "values": [value[m] if m and not math.isnan(value[m]) else None for m in models],
            "differences": [None, *(difference(models[0], other) for other in models[1:])],
        }
        for name, models in measures.items()
    }


def adjusted_wald(differences: Floats, owner: Indices, step: float) -> list[float]:
    """Return the normal interval of a mean difference, with one more person who differs each way.

    A bootstrap alone is too narrow where few differ, and has no width where none do. For marks of
    people with one row each, this is Bonett and Price's interval for paired shares.

    >>> np.round(adjusted_wald(np.zeros(98), np.arange(98), 1), 3).tolist()
    [-0.028, 0.028]
    """
    totals, sizes = np.bincount(owner, differences), np.bincount(owner)
    usual = math.sqrt(totals @ totals / max(int(np.count_nonzero(totals)), 1))
    added = max(usual, step * sizes.mean())
    sums, rows = np.append(totals, [added, -added]), np.append(sizes, [sizes.mean()] * 2)
    centre = float(sums.sum()) / float(rows.sum())
    spread = Z_95 * float(np.linalg.norm(sums - centre * rows)) / float(rows.sum())
    return [centre - spread, centre + spread]
