"""Tasks on their way through the workers to the cache."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Generic, Protocol

from oneout.engine.cache import Cache
from oneout.engine.processes import deaths_named
from oneout.engine.setting import Setting
from oneout.engine.task import Result, Task

ATTEMPTS = 3


class Executor(Protocol):
    """Where tasks run."""

    @property
    def count(self) -> int:
        """How many run at once."""

    def submit(self, task: Task[Result], share: float) -> "Future[Result]":
        """Each of the task's members is this `share` of the command's work."""

    def recovers_from(self, error: BaseException) -> bool:
        """Whether a task that ended so is worth submitting again."""


class Queue(Generic[Result]):
    """Keeps only two tasks for each worker under way, so that results cannot pile up in memory."""

    def __init__(
        self,
        executor: Executor,
        tasks: Sequence[Task[Result]],
        cache: Cache,
        shares: Mapping[Setting, float],
    ) -> None:
        self._executor, self._cache, self._shares = executor, cache, shares
        self._waiting = list(tasks)
        self._running: dict[Future[Result], Task[Result]] = {}
        self._to_come = {fit for task in tasks for fit in task.gives}
        self._failures: Counter[Task[Result]] = Counter()
        self._fill()

    def finished(self) -> Iterator[tuple[Task[Result], Result]]:
        while self._running:
            done, _ = wait(self._running, return_when=FIRST_COMPLETED)
            saved = []
            # Tasks that ended well are kept before one that failed ends the run.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                task = self._running.pop(future)
                if not self._is_retried(task, future.exception()):
                    with deaths_named():
                        task.save(result := future.result(), self._cache)
                    self._to_come -= task.gives
                    saved.append((task, result))
            self._fill()
            yield from saved

    def _is_retried(self, task: Task[Result], error: BaseException | None) -> bool:
        if error is None or not self._executor.recovers_from(error):
            return False
        self._failures[task] += 1
        self._waiting.insert(0, task)
        return self._failures[task] < ATTEMPTS

    def _fill(self) -> None:
        room = max(2 * self._executor.count - len(self._running), 0)
        ready = (task for task in self._waiting if self._to_come.isdisjoint(task.needs))
        for task in list(islice(ready, room)):
            self._waiting.remove(task)
            sent, share = task.with_inputs(self._cache), self._shares[task.setting]
            self._running[self._executor.submit(sent, share)] = task
