"""Stacks on a Dask cluster that shares no files with this machine.

Each stack is bound to one worker, beside that worker's own copy of the data. Left to itself, Dask
would drop the copies of idle workers, and send them again.
"""

import threading
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
from distributed import Client

from oneout.data.dataset import Dataset
from oneout.engine import remote
from oneout.engine.setting import Setting
from oneout.engine.task import Result, Task
from oneout.errors import FitError, InputError, OneoutError
from oneout.learners.protocol import Advance

CONNECT_SECONDS = 20
WAIT_SECONDS = 600
"""For a first worker, whose job may be in a queue."""
PAUSE_SECONDS = 120
"""A worker that pauses for longer, for lack of memory, counts as lost."""
POLL_SECONDS = 0.5
RESUMES = "Finished members are kept, and the same command resumes."


class WorkerLostError(FitError):
    """The worker that had a stack left the cluster."""


class Cluster:
    def __init__(self, address: str, advance: Advance) -> None:
        self._address, self._advance = address, advance
        self._copies: dict[tuple[str, str | None], Any] = {}
        self._running: dict[Future[Any], tuple[str, Any]] = {}
        self._last_running: dict[str, float] = {}
        self._closed = threading.Event()
        try:
            # `check` compares the workers on all that matters.
            with warnings.catch_warnings(action="ignore"):
                self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"No Dask scheduler answers at cluster={address}: {error}") from error
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def count(self) -> int:
        return max(len(self._workers()), 1)

    def check(self, settings: Iterable[Setting]) -> None:
        """Refuse any worker that would compute other bits. One that joins later checks itself."""
        workers = self._some_workers()
        for needs in {repr(each): each for each in map(remote.Needs.of, settings)}.values():
            with self._connected():
                answers = self._client.run(needs.check, on_error="return")
            for address, answer in answers.items():
                if isinstance(answer, InputError):
                    raise answer
                if answer is not None and address in self._workers():
                    name = f"The worker {workers.get(address)} at {address}"
                    raise InputError(f"{name} cannot run oneout: {answer!r}")

    def submit(self, work: Task[Result], share: float) -> "Future[Result]":
        setting, size, done = work.setting, work.size, Future[Result]()
        loads = Counter(worker for worker, _ in self._running.copy().values())
        worker = min(self._some_workers(), key=loads.__getitem__)
        pickled = remote.without_data(work)
        with self._connected():
            arguments = (remote.Needs.of(setting), pickled, self._copy(setting.data, worker))
            task = self._client.submit(remote.run, *arguments, workers=[worker], pure=False)

        def finish(_: object) -> None:
            try:
                with self._connected():
                    results = task.result()
            except BaseException as error:
                self._end(done, error)
            else:
                self._advance(share * size)
                self._end(done, results)

        self._running[done] = worker, task
        task.add_done_callback(finish)
        return done

    def recovers_from(self, error: BaseException) -> bool:
        return isinstance(error, WorkerLostError)

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _end(self, done: "Future[Any]", outcome: object) -> None:
        """The first outcome stands: the watcher and the task's callback may both have one."""
        self._running.pop(done, None)
        with suppress(InvalidStateError):
            if isinstance(outcome, BaseException):
                done.set_exception(outcome)
            else:
                done.set_result(outcome)

    def _watch(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            # A stack that is submitted during the look may be on a worker that the look missed.
            running = self._running.copy()
            with suppress(FitError):
                workers = self._workers() if running else {}
                for done, (worker, task) in running.items():
                    if worker not in workers:
                        lost = f"The worker at {worker} died, perhaps for lack of memory. {RESUMES}"
                        self._end(done, WorkerLostError(lost))
                        with self._connected():
                            task.cancel()

    def _workers(self) -> dict[str, str]:
        """Return each working worker's name, by its address."""
        with self._connected():
            scheduler = self._client.scheduler
            if scheduler is None or self._client.status != "running":
                raise OSError("the scheduler is gone.")
            # `scheduler_info` hides a failed call behind an old answer, which lists no workers.
            workers = self._client.sync(scheduler.identity, n_workers=-1)["workers"]
        now = time.monotonic()
        for address, worker in workers.items():
            if worker["status"] == "running" or address not in self._last_running:
                self._last_running[address] = now
        return {
            address: str(worker["name"])
            for address, worker in workers.items()
            if now - self._last_running[address] < PAUSE_SECONDS
        }

    def _some_workers(self) -> dict[str, str]:
        deadline = time.monotonic() + WAIT_SECONDS
        while not (workers := self._workers()):
            if time.monotonic() > deadline:
                raise FitError(f"The scheduler at {self._address} has no workers. {RESUMES}")
            time.sleep(POLL_SECONDS)
        return workers

    def _copy(self, data: Dataset, worker: str | None) -> Any:
        """The copy for no worker is the original: a task, so Dask can make it again."""
        if (key := (data.fingerprint, worker)) not in self._copies:
            with warnings.catch_warnings(action="ignore"):
                self._copies[key] = (
                    self._client.submit(cloudpickle.loads, cloudpickle.dumps(data), pure=False)
                    if worker is None
                    else self._client.submit(
                        remote.keep, self._copy(data, None), workers=[worker], pure=False
                    )
                )
        return self._copies[key]

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OneoutError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise FitError(f"The cluster at {self._address} failed. {cause} {RESUMES}") from error
