"""How a network is trained. This module imports no torch."""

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
