"""How a network is trained. This module imports no torch."""

import math
from dataclasses import dataclass
from typing import Literal

Batches = Literal["reshuffled", "held"]


@dataclass(frozen=True)
class Recipe:
    """The settings that all members of a stack share."""

    hidden: tuple[int, ...]
    epochs: int
    batch_size: int
    learning_rate: float
    adam_epsilon: float
    batches: Batches


def epochs_for(rows: int, batch_size: int) -> int:
    """Choose the epochs that come nearest to 3,000 steps, but from 5 to 100.

    >>> epochs_for(750, 64), epochs_for(5_000, 64), epochs_for(375_000, 64)
    (100, 38, 5)
    """
    return min(max(round(3_000 / math.ceil(rows / batch_size)), 5), 100)
