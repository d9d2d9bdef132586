"""When a removal may be called the cause of a flip."""

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Decisions, is_flip


def is_caused(
    baseline: Decisions, without: Decisions, held: Decisions, fragile: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Mark the flips that also happen with the batches held, and to someone who is not fragile.

    Someone is fragile if another batch order or a rounding error flips them, with nobody removed.

    >>> flipped, held = np.array([1, 1, 1]), np.array([1, 0, 1])
    >>> is_caused(np.zeros(3, int), flipped, held, fragile=np.array([False, False, True]))
    array([ True, False, False])
    """
    caused: NDArray[np.bool_] = is_flip(baseline, without) & (held == without) & ~fragile
    return caused
