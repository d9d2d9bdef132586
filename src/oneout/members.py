"""A member is one training: the rows that it leaves out, and its seeds."""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

import numpy as np


class Stream(IntEnum):
    """The independent uses of one seed."""

    WEIGHTS = 1
    ORDER = 2
    NUDGE = 3
    CONTROL = 4


class Control(StrEnum):
    """A disturbance of training that removes nobody."""

    ORDER = "order"
    ROUNDING = "rounding"
    SEED = "seed"


@dataclass(frozen=True)
class Member:
    """All that sets one training apart from the others of the same learner on the same data.

    `left_out` holds positions among the training rows. `order` picks one of the seed's batch
    orders. `nudge`, when set, picks one initial weight to move by its last bit.
    """

    seed: int
    left_out: tuple[int, ...] = ()
    order: int = 0
    nudge: int | None = None

    def random(self, stream: Stream, *key: int) -> np.random.Generator:
        """Return a generator that depends on the seed, the stream and the key alone."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(stream, *key)))

    def disturbed(self, control: Control, number: int) -> "Member":
        """Return the control's member of that number, counted from 0.

        >>> Member(seed=0).disturbed(Control.ORDER, 0)
        Member(seed=0, left_out=(), order=1, nudge=None)
        """
        match control:
            case Control.ORDER:
                return replace(self, order=number + 1)
            case Control.ROUNDING:
                return replace(self, nudge=number)
            case Control.SEED:
                return replace(self, seed=int(self.random(Stream.CONTROL, number).integers(2**32)))
