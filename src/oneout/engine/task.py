"""What a worker is given to do."""

from collections.abc import Set
from typing import Protocol, Self, TypeVar

from oneout.engine.cache import Cache
from oneout.engine.setting import Fit, Setting
from oneout.learners.protocol import Advance

Result = TypeVar("Result")


class Task(Protocol[Result]):
    """It waits until no other task `gives` a fit that it `needs`."""

    @property
    def setting(self) -> Setting:
        """One with the task's data, libraries and user's code."""

    @property
    def size(self) -> int:
        """How many members it trains or scores."""

    @property
    def needs(self) -> Set[Fit]: ...

    @property
    def gives(self) -> Set[Fit]: ...

    def with_inputs(self, cache: Cache) -> Self:
        """Return it as it is sent to a worker, which has no cache."""

    def run(self, advance: Advance) -> Result: ...

    def save(self, result: Result, cache: Cache) -> None: ...
