"""How far the members of an audit differ among themselves."""

import numpy as np
from numpy.typing import NDArray

from oneout.measures.flips import Flips


def discrepancy(flips: Flips, sizes: dict[str, int]) -> dict[str, float | None]:
    """Return the largest share of each part that one member flips."""
    counts = {"all": flips.of_train + flips.of_test, "train": flips.of_train, "test": flips.of_test}
    return {
        part: float(counts[part].max() / size) if size else None for part, size in sizes.items()
    }


def disagreement(flips: Flips, members: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return, for each person, the share of pairs of models that decide differently about them.

    `members` counts each person's models: the baseline and the removals of others. Those that
    decide about someone whom the baseline refers count as agreeing with each other.
    """
    alike = members - flips.by_others - flips.moves
    votes = np.column_stack([flips.towards, flips.moves, alike])
    pairs = members * (members - 1)
    shares: NDArray[np.float64] = (pairs - (votes * (votes - 1)).sum(axis=1)) / np.maximum(pairs, 1)
    return shares
