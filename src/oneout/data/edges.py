"""Where a scorecard cuts a column of numbers. Few removals move an edge, as each is round."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_STEPS = 24
_FIRST_CUTS = (12, 6, 18, 3, 21, 9, 15, 23, 1, 13, 7, 19, 4, 16, 10, 22, 2, 14, 8, 20, 5, 17, 11)
QUANTILES = np.array(
    [sorted([0, *_FIRST_CUTS[: max(n - 1, 0)], *[MOST_STEPS] * 25])[:25] for n in range(25)]
)
"""For each number of steps, in 24ths. One more step splits one range, and leaves the others."""


def ranked_values(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Blank out those that have no say. A mostly-zero column so gets its edges among the rest."""
    return np.where(np.isfinite(numbers) & (numbers != 0), numbers, np.nan)


def quantile_ranks(rows: Any, values: Any) -> NDArray[np.int64]:
    """Return the ranks of the quantiles among so many values, as [quantile, …].

    A smaller table has fewer steps, and repeats its last rank. At a size where it gains a step,
    every removal moves an edge, so none of those sizes is round.

    >>> quantile_ranks(400, 25)[:7]
    array([ 0,  3,  6, 12, 18, 24, 24])
    """
    steps = np.clip(np.sqrt(rows + 7).astype(np.int64) // 4, 4, MOST_STEPS)
    return np.asarray(QUANTILES[steps].T * (values - 1) // MOST_STEPS)


def edges_of(numbers: NDArray[np.float64]) -> list[float]:
    values = np.sort(ranked_values(numbers))
    count = int(np.sum(~np.isnan(values)))
    return edges_between(values[quantile_ranks(len(numbers), count)].tolist() if count else [])


def edges_between(quantiles: Sequence[float]) -> list[float]:
    """Return 0, and the roundest number between each two. Nothing lies above the last.

    >>> edges_between([3, 3, 18, 1250, 1250])
    [0.0, 3.0, 10.0, 1000.0]
    """
    return sorted(
        {0.0, *(_roundest(low, high) for low, high in pairwise(quantiles) if low < quantiles[-1])}
    )


@lru_cache(maxsize=10_000)
def _roundest(low: float, high: float) -> float:
    """Return the first multiple from `low` to under `high`, of the largest of … 10, 5, 1, 0.5 …."""
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(top, top - 17, -1):
        for step in (Decimal(10) ** power, Decimal(10) ** power / 2):
            found = float((Decimal(repr(low)) / step).to_integral_value(ROUND_CEILING) * step)
            if low <= found < high:
                return found + 0.0
    return float(low)
