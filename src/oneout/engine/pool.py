"""The worker processes of one command."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Self

import loky

from oneout.engine import worker
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack, Trained, cut_stacks
from oneout.engine.store import Shelf
from oneout.engine.worker import Result
from oneout.errors import FitError
from oneout.learners.protocol import Advance
from oneout.members import Member

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
)

# Otherwise glibc hands each step's tensors back to the system, and the next step faults them in.
KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
# A large network can grow a worker by more than the 300 MB that loky takes for a leak.
GROWTH = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}

Members = Mapping[Setting, Sequence[Member]]


@dataclass(frozen=True)
class Resources:
    """How to spread the work. Neither changes a score. None chooses for the machine."""

    workers: int | None = None
    stack_size: int | None = None


class Workers:
    """Processes of one thread, which start with their first task and stop at the block's end.

    Each begins by importing the modules in `preload`. `advance` gets shares of the whole work.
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

    def try_out(self, pilots: Iterable[tuple[str, Callable[[], Result]]]) -> list[Result]:
        """Run the named models' trial fits, side by side."""
        executor = self._started()
        with _deaths_named():
            futures = [executor.submit(worker.try_out, run, name) for name, run in pilots]
            return [future.result() for future in futures]

    def seconds(self, members: Members) -> dict[Setting, float]:
        """Estimate the time for one member of each setting that has some."""
        stacks = cut_stacks(members, self.count, self._stack_size)
        if not stacks:
            return {}
        if self._executor is None:
            self.count = min(self.count, len(stacks))
        sizes = {
            stack.setting: 0 if stack.setting.base else len(stack.members) for stack in stacks[::-1]
        }
        timed = [
            (f"on {s.data.name}", partial(s.learner.seconds, s.data, n)) for s, n in sizes.items()
        ]
        return dict(zip(sizes, self.try_out(timed), strict=True))

    def train(
        self, members: Members, shelf: Shelf, seconds: Mapping[Setting, float]
    ) -> Iterator[Stack]:
        """Start training at once, and return an iterator over the stacks as they reach the shelf.

        The workers go on while the caller deals with a stack. Progress is weighed by `seconds`.
        """
        stacks = cut_stacks(members, self.count, self._stack_size)
        if not stacks:
            return iter(())
        work = sum(seconds[setting] * len(members[setting]) for setting in seconds)
        shares = {setting: each / work for setting, each in seconds.items()}
        return _Queue(self._started(), stacks, 2 * self.count, shelf, shares).finished()

    def _started(self) -> loky.ProcessPoolExecutor:
        if self._executor is None:
            receiver, self._sender = Pipe(duplex=False)
            arguments = (os.getpid(), self._sender, self._preload)
            self._executor = loky.ProcessPoolExecutor(
                self.count,
                initializer=worker.start,
                initargs=arguments,
                env=ONE_THREAD | KEPT_MEMORY | GROWTH,
            )
            threading.Thread(target=_relay, args=(receiver, self._advance), daemon=True).start()
        return self._executor


@dataclass
class _Queue:
    """Keeps only `depth` stacks under way, so that results cannot pile up in memory."""

    executor: loky.ProcessPoolExecutor
    waiting: list[Stack]
    depth: int
    shelf: Shelf
    shares: Mapping[Setting, float]

    def __post_init__(self) -> None:
        self.running: dict[Future[list[Trained]], Stack] = {}
        self.untrained = {(stack.setting, m) for stack in self.waiting for m in stack.members}
        self._fill()

    def finished(self) -> Iterator[Stack]:
        with _deaths_named():
            while self.running:
                done, _ = wait(self.running, return_when=FIRST_COMPLETED)
                # Stacks that ended well are kept before one that failed ends the run.
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    yield self._collect(future)

    def _collect(self, future: Future[list[Trained]]) -> Stack:
        stack = self.running.pop(future)
        for member, trained in zip(stack.members, future.result(), strict=True):
            self.shelf.save(stack.setting, member, trained)
            self.untrained.remove((stack.setting, member))
        self._fill()
        return stack

    def _fill(self) -> None:
        ready = list(islice(filter(self._is_ready, self.waiting), self.depth - len(self.running)))
        for stack in ready:
            self.waiting.remove(stack)
            scored = stack.members if stack.setting.base else ()
            models = tuple(self.shelf.load_model(stack.setting, member) for member in scored)
            task = (replace(stack, models=models), self.shares[stack.setting])
            self.running[self.executor.submit(worker.train, *task)] = stack

    def _is_ready(self, stack: Stack) -> bool:
        return all((stack.setting.base, member) not in self.untrained for member in stack.members)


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
