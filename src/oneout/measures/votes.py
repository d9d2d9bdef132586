"""What an ensemble's votes, as [person, class], allow one to claim."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

Votes = NDArray[np.int64]


def certified_radius(votes: Votes) -> NDArray[np.int64]:
    """Return how many votes can change, in any way, with the winner still the same.

    A tie goes to the lower class (Levine and Feizi).

    >>> certified_radius(np.array([[3, 1], [1, 3], [2, 2], [0, 5]]))
    array([1, 0, 0, 2])
    """
    winner, classes = votes.argmax(axis=1)[:, None], np.arange(votes.shape[1])
    rivals = np.where(classes == winner, 0, votes + (classes < winner))
    return np.asarray((votes.max(axis=1) - rivals.max(axis=1)) // 2)


def is_referred(votes: Votes, alpha: float) -> NDArray[np.bool_]:
    """Mark whose top two counts a two-sided binomial test cannot tell apart at the level alpha.

    >>> is_referred(np.array([[9, 1], [2, 8], [5, 0]]), 0.05)
    array([False,  True,  True])
    """
    second, first = np.sort(votes, axis=1)[:, -2:].T
    return np.asarray(2 * binom.cdf(second, first + second, 0.5) > alpha)


def fewest_models(alpha: float) -> int:
    """Return the size of the smallest ensemble that does not refer everyone.

    >>> fewest_models(0.05)
    6
    """
    return int(np.ceil(np.log2(2 / alpha)))
