"""A member is one training: the rows that it gets, and its seeds."""

import random
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController


class Stream(IntEnum):
    """The independent uses of one seed."""

    WEIGHTS = 1
    ORDER = 2
    NUDGE = 3
    CONTROL = 4
    NOISE = 5
    NORMAL = 6
    UNIFORM = 7
    SMOOTHING = 8
    PAIRS = 9
    ADVERSARY = 10
    PRIVACY = 11
    VOTER = 12
    JITTER = 13


class Draw(Protocol):
    """Picks a member's rows from a data set's training rows. Its `repr` is in the cache key."""

    def rows(self, data: Any) -> NDArray[np.int64]: ...


class Edit(Protocol):
    """Gives a member a data set with other training rows. Its `repr` is in the cache key."""

    @property
    def is_control(self) -> bool: ...

    def applied(self, data: Any) -> Any: ...


@dataclass(frozen=True)
class Tuning:
    """The scalars in which the perceptrons of one stack may differ. `weight` is the fairness λ."""

    learning_rate: float
    weight_decay: float
    dropout: float
    weight: float


@dataclass(frozen=True)
class Member:
    """All that sets one training apart from the others of the same learner on the same data.

    `left_out` holds positions among the training rows. `order` picks one of the seed's batch
    orders. `nudge`, when set, picks one initial weight to move by its last bit. `reseeded` says
    that the seed also replaces any that a user's model has of its own. A `tuning` replaces
    the recipe's. An `edit` changes the training table, and a `draw` resamples it.
    """

    seed: int
    left_out: tuple[int, ...] = ()
    order: int = 0
    nudge: int | None = None
    reseeded: bool = False
    tuning: Tuning | None = None
    draw: Draw | None = None
    edit: Edit | None = None

    @property
    def is_control(self) -> bool:
        is_edited = self.edit is not None and self.edit.is_control
        return self.order > 0 or self.nudge is not None or self.reseeded or is_edited

    @property
    def sample(self) -> "Member":
        """The same for all members that train on the same rows."""
        return Member(0, self.left_out, draw=self.draw, edit=self.edit)

    def random(self, stream: int, *key: int) -> np.random.Generator:
        """Return a generator that depends on the seed, the stream and the key alone."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(stream, *key)))

    def flip_last_bit(self, weights: NDArray[np.float32]) -> None:
        """Move the one non-zero weight that `nudge` picks, if it is set."""
        if self.nudge is not None:
            drawn = self.random(Stream.NUDGE).permutation(np.flatnonzero(weights))
            weights.view(np.int32)[drawn[self.nudge % len(drawn)]] ^= 1

    def voter(self, number: int) -> "Member":
        """Return this member as one of an ensemble's, with a seed that comes from its number."""
        return self._reseeded(Stream.VOTER, number)

    def with_other_seed(self, number: int) -> "Member":
        return self._reseeded(Stream.CONTROL, number)

    def _reseeded(self, *key: int) -> "Member":
        # Some libraries keep a seed in a signed 32-bit number.
        return replace(self, seed=int(self.random(*key).integers(2**31)), reseeded=True)


def seed_globally(seed: int) -> None:
    """Seed the generators that a user's code draws from when it is given none."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed those generators for one block, after which the caller's own draws go on."""
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    seed_globally(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])


def one_thread() -> AbstractContextManager[object]:
    return cast(AbstractContextManager[object], _thread_pools(len(sys.modules)).limit(limits=1))


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """The search for them takes milliseconds, and only an import brings a new one."""
    return ThreadpoolController()


@contextmanager
def as_on_a_worker() -> Iterator[None]:
    """Compute with one thread, as more round differently, and leave the caller's draws alone."""
    with one_thread(), seeded(0):
        yield
