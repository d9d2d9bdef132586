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


def ranked_values(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Blank out those that have no say. A mostly-zero column so gets its edges among the rest."""
    return np.where(np.isfinite(numbers) & (numbers != 0), numbers, np.nan)


def quantile_ranks(rows: Any, values: Any) -> NDArray[np.int64]:
    """Return the ranks of the quantiles among so many values, as [quantile, …].

    A smaller table has fewer steps, and repeats its last rank.

    >>> quantile_ranks(400, 11)[:7]
    array([ 0,  2,  4,  6,  8, 10, 10])
    """
    steps = np.clip(np.sqrt(rows).astype(np.int64) // 4, 4, MOST_STEPS)
    numbers = np.arange(MOST_STEPS + 1).reshape(-1, *[1] * np.ndim(steps))
    return np.asarray(np.minimum(numbers, steps) * (values - 1) // steps)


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
