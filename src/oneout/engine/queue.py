"""Stacks on their way through the workers to the cache."""

from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

from oneout.engine.cache import Cache
from oneout.engine.processes import deaths_named
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack
from oneout.engine.trained import Trained

ATTEMPTS = 3


class Executor(Protocol):
    """Where stacks train."""

    @property
    def count(self) -> int:
        """How many train at once."""

    def submit(self, stack: Stack, share: float) -> "Future[list[Trained]]":
        """Each of the stack's members is this `share` of the command's work."""

    def recovers_from(self, error: BaseException) -> bool:
        """Whether a stack that ended so is worth submitting again."""


@dataclass
class Queue:
    """Keeps only two stacks for each worker under way, so that results cannot pile up in memory."""

    executor: Executor
    waiting: list[Stack]
    cache: Cache
    shares: Mapping[Setting, float]

    def __post_init__(self) -> None:
        self._running: dict[Future[list[Trained]], Stack] = {}
        self._untrained = {(stack.setting, m) for stack in self.waiting for m in stack.members}
        self._failures: Counter[Stack] = Counter()
        self._fill()

    def finished(self) -> Iterator[Stack]:
        while self._running:
            done, _ = wait(self._running, return_when=FIRST_COMPLETED)
            saved = []
            # Stacks that ended well are kept before one that failed ends the run.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                stack = self._running.pop(future)
                if not self._is_retried(stack, future.exception()):
                    self._save(stack, future)
                    saved.append(stack)
            self._fill()
            yield from saved

    def _is_retried(self, stack: Stack, error: BaseException | None) -> bool:
        if error is None or not self.executor.recovers_from(error):
            return False
        self._failures[stack] += 1
        self.waiting.insert(0, stack)
        return self._failures[stack] < ATTEMPTS

    def _save(self, stack: Stack, future: "Future[list[Trained]]") -> None:
        with deaths_named():
            results = future.result()
        for member, trained in zip(stack.members, results, strict=True):
            self.cache.save(stack.setting, member, trained)
            self._untrained.remove((stack.setting, member))

    def _fill(self) -> None:
        room = max(2 * self.executor.count - len(self._running), 0)
        for stack in list(islice(filter(self._is_ready, self.waiting), room)):
            self.waiting.remove(stack)
            scored = stack.members if stack.setting.base else ()
            models = tuple(self.cache.load_model(stack.setting, member) for member in scored)
            share = self.shares[stack.setting]
            self._running[self.executor.submit(replace(stack, models=models), share)] = stack

    def _is_ready(self, stack: Stack) -> bool:
        return all((stack.setting.base, member) not in self._untrained for member in stack.members)
