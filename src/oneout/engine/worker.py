"""The life of a worker process."""

import os
import signal
import threading
import time
from multiprocessing.connection import Connection

from oneout.engine.stacks import Stack, train_stack
from oneout.learners.protocol import Scores

_progress: Connection


def start(parent: int, progress: Connection) -> None:
    global _progress
    _progress = progress
    # Ctrl-C reaches the whole process group, and it is the parent that decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def train(stack: Stack) -> list[Scores]:
    return train_stack(stack, _progress.send)


def _end_with(parent: int) -> None:
    """A parent that was killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
