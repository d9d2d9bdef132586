"""Stacks on a Dask cluster that shares no files with this machine."""

import time
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import cloudpickle
from distributed import Client

from oneout.data.dataset import Dataset
from oneout.engine import remote
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack, Trained
from oneout.errors import FitError, InputError, OneoutError
from oneout.learners.protocol import Advance

CONNECT_SECONDS = 20
WAIT_SECONDS = 600
"""For the first worker, whose job may be in a queue."""


class Cluster:
    """Dask itself hands a dead worker's stacks to the others."""

    def __init__(self, address: str, advance: Advance) -> None:
        self._address, self._advance = address, advance
        self._sent: dict[str, Any] = {}
        self._placed: dict[Future[list[Trained]], str] = {}
        try:
            # Workers are compared below, on what matters.
            with warnings.catch_warnings(action="ignore"):
                self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"No Dask scheduler answers at cluster={address}: {error}") from error

    @property
    def count(self) -> int:
        return max(len(self._workers()), 1)

    def check(self, settings: Iterable[Setting]) -> None:
        """Refuse any worker that would compute other bits. One that joins later checks itself."""
        deadline = time.monotonic() + WAIT_SECONDS
        while not (workers := self._workers()):
            if time.monotonic() > deadline:
                raise InputError(f"The scheduler at {self._address} has no workers.")
            time.sleep(0.2)
        for needs in {repr(each): each for each in map(remote.Needs.of, settings)}.values():
            with self._connected():
                answers = self._client.run(needs.check, on_error="return")
            for address, answer in answers.items():
                if isinstance(answer, InputError):
                    raise answer
                if answer is not None and address in self._workers():
                    name = f"The worker {workers.get(address)} at {address}"
                    raise InputError(f"{name} cannot run oneout: {answer!r}")

    def submit(self, stack: Stack, share: float) -> "Future[list[Trained]]":
        setting, done = stack.setting, Future[list[Trained]]()
        task = (
            remote.Needs.of(setting),
            cloudpickle.dumps(replace(stack, setting=_emptied(setting))),
        )
        self._placed = {each: worker for each, worker in self._placed.items() if not each.done()}
        loads = Counter(self._placed.values())
        # Left to itself, Dask would queue the stacks at the one worker that has the data already.
        worker = min(self._workers(), key=loads.__getitem__, default="")
        place = {"workers": worker, "allow_other_workers": True} if worker else {}
        with self._connected():
            future = self._client.submit(
                remote.train, *task, self._data(setting.data), pure=False, **place
            )

        def finish(_: object) -> None:
            try:
                with self._connected():
                    done.set_result(future.result())
                self._advance(share * len(stack.members))
            except BaseException as error:
                done.set_exception(error)

        future.add_done_callback(finish)
        self._placed[done] = worker
        return done

    def recovers_from(self, error: BaseException) -> bool:
        return False

    def close(self) -> None:
        self._client.close()

    def _workers(self) -> dict[str, str]:
        """Return each worker's name, by its address."""
        with self._connected():
            workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        return {address: str(worker["name"]) for address, worker in workers.items()}

    def _data(self, data: Dataset) -> Any:
        """Unlike scattered data, a task's result can be made again when its workers die."""
        if data.fingerprint not in self._sent:
            with warnings.catch_warnings(action="ignore"):
                self._sent[data.fingerprint] = self._client.submit(
                    cloudpickle.loads, cloudpickle.dumps(data), pure=False
                )
        return self._sent[data.fingerprint]

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OneoutError:
            raise
        except Exception as error:
            raise FitError(
                f"The cluster at {self._address} failed: {type(error).__name__}: {error} "
                "Finished members are kept, and the same command resumes."
            ) from error


def _emptied(setting: Setting) -> Setting:
    """The data travels apart, and once."""
    return replace(setting, data=remote.NO_DATA, base=setting.base and _emptied(setting.base))
