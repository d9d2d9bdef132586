"""What a removal does to the removed person, and when it may be called the cause of a flip."""

import numpy as np
from numpy.typing import NDArray

from oneout.measures.changes import Changes
from oneout.measures.decisions import Decisions, is_flip


def loo_stability(
    changes: Changes, removed_rows: NDArray[np.int64], labels: Decisions
) -> float | None:
    """Return the mean absolute change in the removed person's 0-1 loss (the paper's Definition 1).

    `removed_rows` counts the scored rows that each member leaves out.
    """
    if not (has_rows := removed_rows > 0).any():
        return None
    found = changes.where(changes.is_removed)
    label = labels[found.person]
    differs = (found.decision == label) != (found.baseline[found.person] == label)
    counts = np.bincount(found.member, differs, changes.members)
    return float(np.mean(counts[has_rows] / removed_rows[has_rows]))


def caused(changes: Changes, held: Changes, fragile: NDArray[np.bool_]) -> Changes:
    """Keep the flips that also happen with the batches held, and to someone who is not fragile.

    Someone is fragile if another batch order or a rounding error flips them, with nobody removed.
    """
    flips = is_flip(changes.baseline[changes.person], changes.decision)
    return changes.where(flips & changes.also_in(held) & ~fragile[changes.person])
