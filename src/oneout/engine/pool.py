"""The worker processes of one command."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Self

import loky

from oneout.engine import worker
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack, Trained, cut_stacks
from oneout.errors import FitError
from oneout.learners.protocol import Advance, Pilot
from oneout.members import Member

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
)

Keep = Callable[[Setting, Member, Trained], None]


@dataclass(frozen=True)
class Resources:
    """How to spread the work. Neither changes a score. None chooses for the machine."""

    workers: int | None = None
    stack_size: int | None = None


class Workers:
    """Processes of one thread, which start with their first task and stop at the block's end.

    Each begins by importing the modules in `preload`.
    """

    def __init__(self, resources: Resources, advance: Advance, preload: Sequence[str] = ()) -> None:
        self.count: int = resources.workers or loky.cpu_count(only_physical_cores=True)
        self._stack_size = resources.stack_size
        self._advance = advance
        self._preload = preload
        self._executor: loky.ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._sender.close()

    def try_out(self, pilots: Mapping[str, Callable[[], Pilot]]) -> list[Pilot]:
        """Run the named models' trial fits, side by side."""
        executor = self._started(self.count)
        with _deaths_named():
            futures = [executor.submit(worker.try_out, run, name) for name, run in pilots.items()]
            return [future.result() for future in futures]

    def train(self, members: Mapping[Setting, Sequence[Member]], keep: Keep) -> Iterator[Stack]:
        """Start training at once, and return an iterator over the stacks as they are kept.

        The workers go on while the caller deals with a stack.
        """
        stacks = cut_stacks(members, self.count, self._stack_size)
        if not stacks:
            return iter(())
        executor = self._started(min(self.count, len(stacks)))
        return _Queue(executor, stacks, 2 * self.count).finished(keep)

    def _started(self, count: int) -> loky.ProcessPoolExecutor:
        if self._executor is None:
            receiver, self._sender = Pipe(duplex=False)
            arguments = (os.getpid(), self._sender, self._preload)
            self._executor = loky.ProcessPoolExecutor(
                count, initializer=worker.start, initargs=arguments, env=ONE_THREAD
            )
            threading.Thread(target=_relay, args=(receiver, self._advance), daemon=True).start()
        return self._executor


class _Queue:
    """Keeps only `depth` stacks under way, so that results cannot pile up in memory."""

    def __init__(self, executor: loky.ProcessPoolExecutor, stacks: list[Stack], depth: int) -> None:
        self.executor = executor
        self.waiting = deque(stacks)
        self.running: dict[Future[list[Trained]], Stack] = {}
        for _ in range(depth):
            self._submit()

    def finished(self, keep: Keep) -> Iterator[Stack]:
        with _deaths_named():
            while self.running:
                done, _ = wait(self.running, return_when=FIRST_COMPLETED)
                # Stacks that ended well are kept before one that failed ends the run.
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    yield self._collect(future, keep)

    def _collect(self, future: Future[list[Trained]], keep: Keep) -> Stack:
        stack = self.running.pop(future)
        for member, trained in zip(stack.members, future.result(), strict=True):
            keep(stack.setting, member, trained)
        self._submit()
        return stack

    def _submit(self) -> None:
        if self.waiting:
            stack = self.waiting.popleft()
            self.running[self.executor.submit(worker.train, stack)] = stack


@contextmanager
def _deaths_named() -> Iterator[None]:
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
