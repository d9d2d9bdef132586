"""Logging on a thread of its own, so that no delay or failure of MLflow costs a result."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Self

from oneout.errors import TrackingError

if TYPE_CHECKING:
    from oneout.tracking.backend import Backend
    from oneout.tracking.runs import ParentRun

PARTING_SECONDS = 20
"""How long a command that has failed or was stopped waits for its runs to be marked so."""


class Tracker:
    """Does the jobs that it is given in order, up to the first that fails.

    By default the runs go to a database in `workspace`. At the block's end none is left running.
    `models` has the address of each logged model, by its audit's label.
    """

    def __init__(self, workspace: Path) -> None:
        self.failure: TrackingError | None = None
        self.models: dict[str, str] = {}
        self._workspace = _outside_dvc_copy(workspace)
        self._jobs: SimpleQueue[Callable[[], object] | threading.Event | None] = SimpleQueue()
        self._runs: dict[str, ParentRun] = {}
        self._stop: BaseException | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: object, stop: BaseException | None, trace: object) -> None:
        self._stop = stop
        self._jobs.put(None)
        self._thread.join(PARTING_SECONDS if stop or self.failure else None)

    def warm_up(self) -> None:
        """MLflow takes seconds to import, which can pass while the workers make their imports."""
        self.submit(lambda: import_module("oneout.tracking.runs"))

    def submit(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)

    def wait(self, seconds: float | None = None) -> bool:
        """Return whether the jobs so far are over."""
        self._jobs.put(over := threading.Event())
        return over.wait(seconds)

    def run(self, experiment: str, key: str, name: str) -> "ParentRun":
        """Return the parent run with this key. Only a job may call this."""
        from oneout.tracking.runs import ParentRun

        if key not in self._runs:
            self._runs[key] = ParentRun(self._backend, experiment, key, name)
        return self._runs[key]

    @cached_property
    def _backend(self) -> "Backend":
        from oneout.tracking.backend import open_backend

        return open_backend(self._workspace)

    def _work(self) -> None:
        while (job := self._jobs.get()) is not None:
            if isinstance(job, threading.Event):
                job.set()
            elif self.failure is None and isinstance(self._stop, Exception | None):
                self._do(job)
        if cause := self._stop or self.failure:
            with suppress(Exception):
                for run in self._runs.values():
                    run.abandon(cause)

    def _do(self, job: Callable[[], object]) -> None:
        try:
            job()
        except BaseException as error:
            # SQLAlchemy adds its statement and a link, on further lines.
            cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
            self.failure = TrackingError(
                f"{cause}. The results are written, and the same command logs what is missing."
            )


def _outside_dvc_copy(workspace: Path) -> Path:
    """`dvc exp run --temp` works in a copy of the project, which it deletes afterwards."""
    project = Path(os.environ.get("DVC_ROOT", workspace)).resolve()
    if not workspace.resolve().is_relative_to(project / ".dvc"):
        return workspace
    copy = next(each for each in (workspace, *workspace.parents) if (each / ".dvc").is_dir())
    return project / workspace.relative_to(copy)
