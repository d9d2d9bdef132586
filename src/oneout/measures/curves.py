"""LUF against the number of removals, and against confidence."""

import numpy as np
from numpy.typing import NDArray


def luf_by_removals(flips: NDArray[np.int64], removals: int) -> NDArray[np.float64]:
    """Return the LUF that 1, 2, … of the audited removals find, averaged over all such subsets.

    Someone with f flips among n removals is missed by k of them with chance C(n−f, k) / C(n, k).

    >>> luf_by_removals(np.array([0, 1, 2, 2]), removals=2)
    array([0.625, 0.75 ])
    """
    left = removals - np.arange(removals)
    found = np.zeros(removals)
    for count, people in zip(*np.unique(flips, return_counts=True), strict=True):
        found += people * (1 - np.cumprod(np.maximum(left - count, 0) / left))
    return found / len(flips)


def luf_by_confidence(
    confidence: NDArray[np.float64], luf: NDArray[np.bool_], edges: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return how many people are flipped, and how many there are, in each band of confidence.

    >>> luf_by_confidence(np.array([0.1, 0.2, 0.5]), np.array([True, False, False]),
    ...                   np.array([0, 0.25, 0.5]))
    (array([1, 0]), array([2, 1]))
    """
    return np.histogram(confidence[luf], edges)[0], np.histogram(confidence, edges)[0]


def flipped_above(
    confidence: NDArray[np.float64], flipped: NDArray[np.bool_], levels: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the share of everyone who is flipped and has at least each level of confidence.

    >>> flipped_above(np.array([0.1, 0.4]), np.array([True, True]), np.array([0, 0.25, 0.5]))
    array([1. , 0.5, 0. ])
    """
    return np.array([np.mean(flipped & (confidence >= level)) for level in levels])
