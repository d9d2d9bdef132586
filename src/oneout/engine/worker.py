"""The life of a worker process."""

import gc
import importlib
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection

from oneout.engine.task import Result, Task
from oneout.errors import InputError
from oneout.learners.user_code import place_in_users_code

REPORT_SECONDS = 0.2

_progress: Connection


def start(parent: int, progress: Connection, preload: Sequence[str]) -> None:
    global _progress
    _progress = progress
    # Ctrl-C reaches the whole process group, and it is the parent that decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    # Some models print as they fit, from C too, and would do so for every member.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # Imports make millions of objects that stay, and each collection would walk through them.
    gc.disable()
    for module in preload:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()


def run(task: Task[Result], share: float) -> Result:
    """Run a task, each of whose members is this `share` of the command's work."""
    unsent, last = 0.0, time.monotonic()

    def advance(members: float) -> None:
        nonlocal unsent, last
        unsent += members
        if time.monotonic() - last > REPORT_SECONDS:
            _progress.send(unsent * share)
            unsent, last = 0, time.monotonic()

    result = task.run(advance)
    _progress.send(unsent * share)
    return result


def try_out(preflight: Callable[[], Result], name: str) -> Result:
    """A model that fails its very first fits is bad input."""
    try:
        return preflight()
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}{place_in_users_code(error)}: {error}"
        raise InputError(f"The model {name} cannot be trained. {cause}") from error


def _end_with(parent: int) -> None:
    """A parent that was killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
