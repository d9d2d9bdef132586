"""Running stacks on worker processes, and putting their scores in the store."""

import os
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import loky

from oneout.engine import worker
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack, cut_stacks
from oneout.engine.store import Store
from oneout.errors import FitError
from oneout.learners.protocol import Advance, Scores
from oneout.members import Member

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Resources:
    """How to spread the work. Neither changes a score. None chooses for the machine."""

    workers: int | None = None
    stack_size: int | None = None


@contextmanager
def training(
    members: Mapping[Setting, Sequence[Member]],
    store: Store,
    resources: Resources,
    advance: Advance,
) -> Iterator[Iterator[Stack]]:
    """Start training at once, and yield an iterator over the stacks as they reach the store.

    The workers go on while the caller deals with a stack. Leaving the block stops them.
    """
    workers = resources.workers or loky.cpu_count(only_physical_cores=True)
    stacks = cut_stacks(members, workers, resources.stack_size)
    if not stacks:
        yield iter(())
        return
    workers = min(workers, len(stacks))
    receiver, sender = Pipe(duplex=False)
    executor = loky.ProcessPoolExecutor(
        workers, initializer=worker.start, initargs=(os.getpid(), sender), env=ONE_THREAD
    )
    threading.Thread(target=_relay, args=(receiver, advance), daemon=True).start()
    try:
        yield _Queue(executor, stacks, 2 * workers).finished(store)
    finally:
        executor.shutdown(kill_workers=True)
        sender.close()


class _Queue:
    """Keeps only `depth` stacks under way, so that results cannot pile up in memory."""

    def __init__(self, executor: loky.ProcessPoolExecutor, stacks: list[Stack], depth: int) -> None:
        self.executor = executor
        self.waiting = deque(stacks)
        self.running: dict[Future[list[Scores]], Stack] = {}
        for _ in range(depth):
            self._submit()

    def finished(self, store: Store) -> Iterator[Stack]:
        try:
            while self.running:
                done, _ = wait(self.running, return_when=FIRST_COMPLETED)
                stacks = [self._keep(future, store) for future in done]
                yield from stacks
        except loky.BrokenProcessPool as error:
            raise FitError(
                "A worker process died, perhaps for lack of memory. Finished members are kept: "
                "run the same command again, if need be with lower workers= or stack_size=."
            ) from error

    def _keep(self, future: Future[list[Scores]], store: Store) -> Stack:
        stack = self.running.pop(future)
        for member, scores in zip(stack.members, future.result(), strict=True):
            store.save(stack.setting, member, scores)
        self._submit()
        return stack

    def _submit(self) -> None:
        if self.waiting:
            stack = self.waiting.popleft()
            self.running[self.executor.submit(worker.train, stack)] = stack


def _relay(receiver: Connection, advance: Advance) -> None:
    with receiver, suppress(EOFError):
        while True:
            advance(receiver.recv())
