"""LUF for a randomised learning rule, with probabilities estimated as shares of seeds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

PERMUTATIONS = 20


def randomised_luf(decisions: NDArray[Any]) -> NDArray[np.float64]:
    """Return each person's largest change in the share of seeds that give them a class.

    `decisions` is [seed, member, person], with the baseline as each seed's first member.

    >>> randomised_luf(np.array([[[0, 0], [1, 1]], [[0, 1], [1, 0]]]))
    array([1., 0.])
    """
    largest = np.zeros(decisions.shape[2])
    for decision in np.unique(decisions):
        seeds = (decisions == decision).sum(axis=0, dtype=np.int16)
        largest = np.maximum(largest, np.abs(seeds[1:] - seeds[0]).max(axis=0))
    return largest / len(decisions)


def chance_luf(decisions: NDArray[Any]) -> NDArray[np.float64]:
    """Return what `randomised_luf` gives on average once each seed's members are permuted.

    A removal then has no effect that holds across seeds, so all that is left is noise.
    """
    random, (seeds, members, _) = np.random.RandomState(0), decisions.shape
    total = np.zeros(decisions.shape[2])
    for _ in range(PERMUTATIONS):
        orders = [random.permutation(members) for _ in range(seeds)]
        total += randomised_luf(decisions[np.arange(seeds)[:, None], orders])
    return total / PERMUTATIONS
