"""The worker processes of one command, on this machine."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import loky

from oneout.engine import worker
from oneout.engine.task import Result, Task
from oneout.errors import FitError
from oneout.learners.protocol import Advance, Here

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
)
# Otherwise glibc hands each step's tensors back to the system, and the next step faults them in.
KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
# A large network can grow a worker by more than the 300 MB that loky takes for a leak.
GROWTH = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}


class Processes:
    """Processes of one thread, which start with their first task. Each first imports `preload`."""

    def __init__(self, count: int, advance: Advance, preload: Sequence[str]) -> None:
        self.count = count
        self._advance, self._preload = advance, preload
        self._executor: loky.ProcessPoolExecutor | None = None

    def prepare_for(self, count: int) -> None:
        """Start no more processes than the next tasks need. Too few that run are replaced."""
        if count > self.count:
            self.close()
        if self._executor is None:
            self.count = count

    def submit(self, task: Task[Result], share: float) -> "Future[Result]":
        return self._submit(worker.run, task, share)

    def try_out(
        self,
        preflights: Iterable[tuple[str, Callable[[], Result]]],
        meanwhile: Callable[[], object],
    ) -> list[Result]:
        tasks = [(partial(worker.try_out, fit, name), fit) for name, fit in preflights]
        futures = {task: self._submit(task) for task, fit in tasks if not isinstance(fit, Here)}
        done = {task: task() for task, _ in tasks if task not in futures}
        meanwhile()
        with deaths_named():
            return [done[task] if task in done else futures[task].result() for task, _ in tasks]

    def recovers_from(self, error: BaseException) -> bool:
        """One worker's death ends them all. The next task starts new ones."""
        return isinstance(error, loky.BrokenProcessPool)

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._sender.close()
            self._executor = None

    def _submit(self, *task: Any) -> "Future[Any]":
        try:
            future: Future[Any] = self._started().submit(*task)
        except loky.BrokenProcessPool:
            self.close()
            future = self._started().submit(*task)
        return future

    def _started(self) -> loky.ProcessPoolExecutor:
        if self._executor is None:
            receiver, self._sender = Pipe(duplex=False)
            self._executor = loky.ProcessPoolExecutor(
                self.count,
                initializer=worker.start,
                initargs=(os.getpid(), self._sender, self._preload),
                env=ONE_THREAD | KEPT_MEMORY | GROWTH,
            )
            threading.Thread(target=_relay, args=(receiver, self._advance), daemon=True).start()
        return self._executor


@contextmanager
def deaths_named() -> Iterator[None]:
    try:
        yield
    except loky.BrokenProcessPool as error:
        raise FitError(
            "A worker process died, perhaps for lack of memory. Finished members are kept: "
            "run the same command again, if need be with lower workers= or stack_size=."
        ) from error


def _relay(receiver: Connection, advance: Advance) -> None:
    with receiver, suppress(EOFError):
        while True:
            advance(receiver.recv())
